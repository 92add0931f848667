//! Which tracks come first, which are folded, and what the filters of tracks and events hide.

use std::{fs, path::Path, rc::Rc};

use analysis::{context::Context, trace_info::trace_info};
use api::{
    query::Scope,
    scene::PrepareRequest,
    trace::{Prominence, TraceInfo},
};
use view::layout::{Arrangement, Entry, Layout};

use crate::{
    first_views::first_view_of_version_1,
    support::{ask, filtered, listed, open, table_of, trace},
};

/// Twenty idle threads and a helper come before the main thread, which is in the last process.
fn events() -> Vec<String> {
    let idle = (1..=20).map(|tid| format!(r#"X tick 0+1 "tid":{tid}"#));
    let rest = [
        r#"X decode 0+9000 "pid":2,"tid":50"#,
        r#"X paint 0+5000 "pid":3,"tid":60"#,
        r#"M thread_name 0 "pid":3,"tid":60,"args":{"name":"CrRendererMain"}"#,
    ];
    idle.chain(rest.map(String::from)).collect()
}

fn lines(info: &TraceInfo, arrangement: &Arrangement) -> Vec<String> {
    let layout = Layout::new(info, arrangement);
    let line = |entry: &Entry| match entry.near_idle {
        Some(count) => Some(format!("{count} near-idle")),
        None => Some(info.track(entry.track?.id)?.name.clone()),
    };
    layout.main.between(0.0..f64::MAX).iter().filter_map(line).collect()
}

#[test]
fn the_main_thread_comes_first_and_near_idle_ones_are_folded_but_not_in_version_1() {
    let info = trace_info(&trace(&events()));
    let mut arrangement = Arrangement::initial(&info);
    assert_eq!(lines(&info, &arrangement), ["CrRendererMain", "Thread 50", "20 near-idle"]);

    arrangement.reveal(&info, info.groups[0].tracks[0].id, 0);
    assert_eq!(lines(&info, &arrangement)[2..4], ["20 near-idle", "Thread 1"]);
    let searched = Arrangement { filter: "thread 7".into(), ..Arrangement::initial(&info) };
    assert_eq!(lines(&info, &searched), ["Thread 7", "Thread 17"]);
    let old = lines(&info, &first_view_of_version_1(&info).arrangement);
    assert_eq!((old.len(), &*old[0]), (22, "Thread 1"));
}

#[test]
fn in_a_recording_of_the_whole_system_only_the_tracer_s_command_is_prominent() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/findings/cpu.perf.txt.gz");
    let info = trace_info(&open(fs::read(path).unwrap()));
    let busy: Vec<_> =
        info.tracks().filter(|track| track.prominence <= Prominence::Busy).map(|track| &*track.name).collect();
    assert_eq!(busy, ["hasher"; 12]);
}

#[test]
fn the_table_follows_the_filter_of_the_tracks() {
    let scope = Scope { track_filter: "renderer, thread 50".into(), ..Scope::default() };
    let rows = listed(&Context::new(trace(&events())), &table_of(scope, "name"));
    assert_eq!(rows, ["decode 1 9000000 9000000", "paint 1 5000000 5000000"]);
}

#[test]
fn a_filter_that_hides_lists_only_the_tracks_that_it_keeps() {
    let context = Rc::new(Context::new(trace(&events())));
    let info = trace_info(&context.trace);
    let kept =
        ask(&context, PrepareRequest { scope: Some(filtered("name == \"decode\"")), ..PrepareRequest::default() });
    let layout = Layout::ordered(&info, &Arrangement::initial(&info), &[], kept.as_deref());
    assert_eq!(Vec::from_iter(layout.tracks().iter().map(|&id| &*info.track(id).unwrap().name)), ["Thread 50"]);
}

#[test]
fn only_groupings_that_the_trace_has_values_for_are_offered() {
    let groupings = |events: &[&str]| trace_info(&trace(events)).summary.groupings.join(" ");
    assert_eq!(groupings(&["X a 0+1"]), "function duration");
    let rich = ["X a 0+2000000", r#"X b 0+1 "cat":"io","args":{"bytes":4}"#, r#"X c 0+1 "tid":2"#];
    assert_eq!(groupings(&rich), "function stack category thread second duration size");
}
