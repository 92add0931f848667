//! The names and the order of processes and threads, and how the list of them is laid out.

use analysis::trace_info::trace_info;
use api::trace::TraceInfo;
use view::layout::{Arrangement, Entry, Layout, List};

use crate::support::*;

fn thread(tid: u32, name: &str, sort_index: Option<i32>) -> Vec<String> {
    let mut events = vec![format!(r#"X work 0+1 "tid":{tid}"#)];
    events.extend((!name.is_empty()).then(|| format!(r#"M thread_name 0 "tid":{tid},"args":{{"name":"{name}"}}"#)));
    events.extend(
        sort_index.map(|index| format!(r#"M thread_sort_index 0 "tid":{tid},"args":{{"sort_index":{index}}}"#)),
    );
    events
}

#[test]
fn threads_sort_by_index_then_named_first_then_by_name_and_tid() {
    let threads = [
        (20, "", None),
        (9, "", None),
        (31, "w 10", None),
        (33, "w 2 ", None),
        (32, "w 2", None),
        (40, "", Some(-1)),
        (50, "a", Some(1)),
    ];
    let mut events: Vec<_> = threads.into_iter().flat_map(|(tid, name, index)| thread(tid, name, index)).collect();
    events.push(r#"M thread_name 0 "tid":77,"args":{"name":"empty"}"#.into());
    let names: Vec<_> = trace(&events).tracks().map(|(_, track)| track.title()).collect();
    assert_eq!(
        names,
        ["Thread 40", "w 2 · tid 32", "w 2 · tid 33", "w 10 · tid 31", "Thread 9", "Thread 20", "a · tid 50"]
    );
}

#[test]
fn processes_have_names_labels_an_order_and_ids_of_any_type() {
    let trace = trace(&[
        r#"X a 0+1 "pid":"Spans","tid":"Profiler""#,
        r#"X a 0+1 "pid":7"#,
        r#"X a 2+1 "pid":"7","tid":1.0"#,
        r#"X a 0+1 "pid":8"#,
        r#"M process_name 0 "pid":8,"args":{"name":"Renderer"}"#,
        r#"M process_labels 0 "pid":8,"args":{"labels":"Shop"}"#,
        r#"M process_sort_index 0 "pid":7,"args":{"sort_index":-1}"#,
    ]);
    assert_eq!(titles(&trace), ["Process 7 / Thread 1", "Renderer (Shop) · pid 8 / Thread 1", "Spans / Profiler"]);
}

#[test]
fn a_missing_tid_is_the_main_thread_and_names_filed_under_a_tid_are_found() {
    let trace = open(
        r#"[{"ph":"M","name":"thread_name","pid":5,"args":{"name":"main"}}, {"ph":"X","ts":0,"dur":1,"pid":5},
            {"ph":"M","name":"thread_name","pid":6,"args":{"name":"worker"}}, {"ph":"X","ts":0,"dur":1,"pid":5,"tid":6}]"#,
    );
    assert_eq!(titles(&trace), ["Process 5 / main · tid 5", "Process 5 / worker · tid 6"]);
}

fn shown(trace_info: &TraceInfo, list: &List) -> Vec<String> {
    let name = |entry: &Entry| match entry.track {
        Some(track) => trace_info.groups[entry.group].tracks[track.position].name.clone(),
        None => format!("[{}]", trace_info.groups[entry.group].name),
    };
    list.between(0.0..list.height()).iter().map(name).collect()
}

#[test]
fn tracks_are_pinned_filtered_collapsed_and_revealed() {
    let info = trace_info(&trace(
        &[thread(2, "io", None), thread(3, "main", None), vec![r#"X a 0+1 "pid":2"#.into()]].concat(),
    ));
    let [io, main] = [0, 1].map(|position| info.groups[0].tracks[position].id);
    let mut arrangement = Arrangement { pinned: vec![main], filter: "PROCESS io".into(), ..Arrangement::default() };
    let layout = Layout::new(&info, &arrangement);
    assert_eq!(shown(&info, &layout.pinned), ["main"]);
    assert_eq!(shown(&info, &layout.main), ["[Process 1]", "io"]);

    arrangement = Arrangement { collapsed_groups: (0..2).collect(), filter: "main".into(), ..Arrangement::default() };
    assert_eq!(shown(&info, &Layout::new(&info, &arrangement).main), ["[Process 1]"]);
    arrangement.reveal(&info, io, 0);
    assert_eq!(shown(&info, &Layout::new(&info, &arrangement).main), ["[Process 1]", "io", "main", "[Process 2]"]);
}
