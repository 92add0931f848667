//! Ftrace text within Trace Event JSON, and JSON that turns out to be of another format.

use analysis::trace_info::trace_info;
use import::{Decompressor, Format, Importer, Registry};
use model::Trace;
use pollster::block_on;
use serde_json::json;
use view::{panel::Panel, state::ViewState};

use crate::{first_views, kernel::state_spans, support::*};

const FTRACE: &str = "# tracer: nop
          <idle>-0     [000] d... 5.000010: sched_switch: prev_comm=swapper prev_pid=0 prev_prio=120 prev_state=R ==> next_comm=CrRendererMa next_pid=8 next_prio=120
    CrRendererMa-8     [000] .... 5.000020: tracing_mark_write: B|7|marker
    CrRendererMa-8     [000] .... 5.000030: tracing_mark_write: E
    CrRendererMa-8     [000] d... 5.000050: sched_switch: prev_comm=CrRendererMa prev_pid=8 prev_prio=120 prev_state=S ==> next_comm=helper next_pid=9 next_prio=120
          helper-9     [000] d... 5.000060: sched_switch: prev_comm=helper prev_pid=9 prev_prio=120 prev_state=S ==> next_comm=swapper next_pid=0 next_prio=120
";

fn with_ftrace(start: u32, ftrace: &str) -> String {
    let events = file(&[
        r#"M thread_name 0 "pid":7,"tid":8,"args":{"name":"CrRendererMain"}"#.into(),
        r#"M thread_name 0 "pid":7,"tid":9,"args":{"name":"Helper"}"#.into(),
        format!(r#"X task {start}+30 "pid":7,"tid":8"#),
    ]);
    format!(r#"{{"traceEvents":{events},"systemTraceEvents":{}}}"#, json!(ftrace))
}

fn slices(trace: &Trace) -> Vec<String> {
    rows(trace).into_iter().filter(|row| row.contains("task") || row.contains("marker")).collect()
}

#[test]
fn system_trace_events_join_the_threads_of_the_trace() {
    let text = with_ftrace(5_000_015, FTRACE);
    let trace = open(&text);
    assert_eq!(slices(&trace), ["task 5000015-5000045", ".marker 5000020-5000030"]);
    assert_eq!(state_spans(&trace, 8), state_spans(&open(FTRACE), 8));
    let main = "Process 7 / CrRendererMain · tid 8";
    let titles: Vec<_> = titles(&trace).iter().map(|title| title.replace(" (CrRendererMa)", "")).collect();
    assert_eq!(titles, ["CPUs / CPU 0", main, main, "Process 7 / Helper · tid 9"]);
    assert_eq!(everything(&try_open_in_chunks(text.as_bytes(), 7).unwrap()), everything(&trace));
    assert!(crate::support::chunk(text.as_bytes(), 0).into_file().is_none(), "a helper cannot read it alone");

    let alone = open(json!({"systemTraceEvents": FTRACE}).to_string());
    assert_eq!(rows(&alone), rows(&open(FTRACE)));
    let cut = open(&text[..text.len() - 50]);
    assert_eq!((slices(&cut), &*diagnostics(&cut)[0]), (slices(&trace), "cut-short×1"));
}

#[test]
fn a_view_of_version_1_opens_as_it_did_when_system_trace_events_were_not_read() {
    let choices = |view: ViewState| (view.panel, view.all_arrows, view.arrangement.hides_stacks);
    let text = with_ftrace(5_000_015, FTRACE);
    let alone = trace_info(&open(&text));
    let view = first_views::first_view_of_version_1(&alone);
    first_views::assert_opens_as("1", &view, &alone);
    assert_eq!(choices(view), (Panel::Table, false, false));

    let merged = trace_info(&merge(&[("a.json", 1, &*text), ("b.txt", 1, FTRACE)]));
    assert_eq!(choices(first_views::first_view_of_version_1(&merged)), (Panel::Waits, true, true));
}

#[test]
fn the_clock_sync_marker_moves_system_trace_events_unless_they_fit_already() {
    let ftrace = format!(
        "{FTRACE} atrace-3 [000] .... 5.000070: tracing_mark_write: trace_event_clock_sync: parent_ts=2.000070\n"
    );
    assert_eq!(slices(&open(with_ftrace(2_000_015, &ftrace))), ["task 2000015-2000045", ".marker 2000020-2000030"]);
    assert_eq!(slices(&open(with_ftrace(5_000_015, &ftrace))), ["task 5000015-5000045", ".marker 5000020-5000030"]);
}

/// As the worker's helpers read it.
fn open_with_helpers(text: &[u8]) -> Trace {
    let mut importer = Importer::new(Format::TRACE_EVENT);
    for (index, text) in text.chunks(30_000).enumerate() {
        if let Some(rest) = importer.push_chunk(crate::support::chunk(text, 30_000 * index as u64)).unwrap() {
            importer.push(&text[rest]).unwrap();
        }
    }
    block_on(importer.end(Registry::linked)).unwrap();
    Trace::new(String::new(), importer.finish(Decompressor::default()).unwrap())
}

#[test]
fn the_keys_that_tell_a_format_may_follow_any_amount_of_other_data() {
    let (padding, mut formats) = (json!(vec![json!({"name": "padding"}); 5000]), Vec::new());
    for entry in std::fs::read_dir("tests/fixtures/formats").unwrap() {
        let bytes = std::fs::read(entry.unwrap().path()).unwrap();
        let first_brace = bytes.iter().take(8).position(|&byte| byte == b'{').filter(|_| !bytes.contains(&0));
        let Some((start, rest)) = first_brace.map(|at| bytes.split_at(at + 1)) else { continue };
        let padded = [start, format!(r#""padding":{padding},"#).as_bytes(), rest].concat();
        let expected = open(&bytes);
        for trace in [open(&padded), try_open_in_chunks(&padded, 5000).unwrap(), open_with_helpers(&padded)] {
            assert_eq!((trace.file_at(0).format, rows(&trace)), (expected.file_at(0).format, rows(&expected)));
        }
        formats.push(expected.file_at(0).format);
    }
    for format in ["chrome-json", "cpuprofile", "firefox", "monetdb", "otel", "speedscope"] {
        assert!(formats.contains(&format), "{format} was not tried");
    }
}

#[test]
fn spans_are_found_after_more_objects_than_a_trace_may_start_with() {
    let span = |id: u32| json!({"traceId": "a", "id": id.to_string(), "name": "get", "timestamp": id, "duration": 1});
    let spans: Vec<_> = (1..=10_100).map(span).collect();
    let text = json!(spans).to_string().replacen('{', &format!(r#"{{"tags":{{"body":"{}"}},"#, "x".repeat(70_000)), 1);
    assert_eq!(open_with_helpers(text.as_bytes()).file_at(0).totals.slices, 10_100);
}

#[test]
fn a_trace_is_not_taken_for_spans_because_of_its_metadata() {
    let metadata = format!(r#"{{"id":1,"traceId":"a","text":"{}"}}"#, "x".repeat(70_000));
    let trace = open(format!(r#"{{"metadata":{metadata},"traceEvents":{}}}"#, file(&["X a 0+1"])));
    assert_eq!(rows(&trace), ["a 0-1"]);
}
