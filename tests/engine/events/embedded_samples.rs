//! Samples and stacks inside Trace Event files.

use analysis::{context::Context, trace_info::trace_info};
use api::query::Scope;
use model::Trace;
use serde_json::{Value, json};

use crate::{first_views, support::*};

/// Each function with its self and its total.
fn by_metric(trace: Trace, metric: &str) -> Vec<String> {
    let mut request = table_of(Scope::default(), "name");
    request.query.metrics = vec![metric.into()];
    request.columns.remove(0);
    listed(&Context::new(trace), &request)
}

/// A profile of one function, with a sample every `step` microseconds. V8's clock is far from the trace's.
fn v8_profile(id: u32, source: &str, function: &str, start: u32, count: usize, step: usize) -> [String; 2] {
    let deltas: Vec<_> = (0..count).map(|index| if index == 0 { 0 } else { step }).collect();
    let nodes = json!([{"id": 1, "callFrame": {"functionName": function}}]);
    let chunk = json!({"cpuProfile": {"nodes": nodes, "samples": vec![1; count]}, "timeDeltas": deltas});
    [
        format!(r#"P Profile {start} "id":{id},"args":{{"data":{{"startTime":7000000,"source":"{source}"}}}}"#),
        format!(r#"P ProfileChunk 900 "id":{id},"tid":9,"args":{{"data":{chunk}}}"#),
    ]
}

#[test]
fn a_v8_profile_starts_at_its_events_time_and_its_end_moves_with_it() {
    let [start, chunk] = v8_profile(1, "Internal", "spin", 100, 3, 10);
    assert_eq!(rows(&trace(&[&start, &chunk])), ["spin 100-130"]);
    let end = r#"P ProfileChunk 901 "id":1,"args":{"data":{"endTime":7000024}}"#;
    assert_eq!(rows(&trace(&[&*start, &*chunk, end])), ["spin 100-124"]);
}

#[test]
fn time_that_several_profilers_sampled_is_counted_once_from_the_tracers_own() {
    let profiles = [
        v8_profile(1, "SelfProfiling", "page", 0, 10, 10),
        v8_profile(2, "Inspector", "console", 30, 4, 10),
        v8_profile(3, "Internal", "tracer", 25, 5, 5),
    ];
    let trace = trace(&profiles.concat());
    assert_eq!(rows(&trace), ["page 0-25, tracer 25-50, console 50-70, page 70-100"]);
    assert_eq!(diagnostics(&trace), ["overlapping-profiles×6"]);
    assert_eq!(by_metric(trace, "cpu"), ["page 55000 55000", "tracer 25000 25000", "console 20000 20000"]);
}

#[test]
fn profiles_that_follow_each_other_on_a_thread_are_all_kept() {
    let trace = trace(&[v8_profile(1, "Inspector", "a", 0, 2, 10), v8_profile(2, "Internal", "b", 20, 2, 10)].concat());
    assert_eq!((rows(&trace), diagnostics(&trace)), (vec!["a 0-20, b 20-40".into()], vec![]));
}

/// As Hermes writes it: numbers in strings, an empty slice for each thread, and the position of the call in each name.
fn hermes() -> Value {
    let sample = |(time, frame): (u32, u32)| json!({"cpu": "-1", "name": "", "ts": time.to_string(), "pid": 7, "tid": "8", "weight": "1", "sf": frame});
    let frame = |name: &str, line: u32, parent: u32| json!({"name": format!("{name}(app (1).js:{line}:3)"), "line": line.to_string(), "column": "3", "funcLine": "2", "funcColumn": "1", "category": "JavaScript", "parent": parent});
    json!({
        "traceEvents": [
            {"ph": "M", "name": "thread_name", "pid": 7, "tid": "8", "args": {"name": "js"}},
            {"ph": "X", "name": "js", "pid": 7, "tid": "8", "ts": "10", "dur": 0},
        ],
        "samples": ([(10, 3), (20, 4), (35, 2), (45, 1)].map(sample)),
        "stackFrames": {"1": {"name": "[root]"}, "2": frame("press", 4, 1), "3": frame("sort", 8, 2), "4": frame("sort", 9, 2)},
    })
}

#[test]
fn a_hermes_profile_opens_on_its_samples() {
    let trace = open(hermes().to_string());
    assert_eq!(titles(&trace), ["Process 7 / js · tid 8"; 2]);
    assert_eq!(rows(&trace)[1..], ["[root] 10-55", ".press 10-45", "..sort 10-35"]);
    assert_eq!((&*trace_info(&trace).summary.default_metric, diagnostics(&trace)), ("cpu", vec![]));
    let (frame_table, sort) = (&trace.file_at(0).frame_table, trace.slice(named(&trace, "sort")).unwrap().frame);
    assert_eq!(frame_table.text(frame_table.location(sort).file), "app (1).js");
    assert_eq!(by_metric(trace, "samples"), ["sort 2 2", "[root] 1 4", "press 1 3"]);
}

#[test]
fn sections_may_come_in_any_order_alone_or_cut_short() {
    let section = |key: &str| format!(r#""{key}":{}"#, hermes()[key]);
    let [events, samples, frames] = ["traceEvents", "samples", "stackFrames"].map(section);
    let expected = by_metric(open(hermes().to_string()), "cpu");
    for text in [format!("{{{events},{frames},{samples}}}"), format!("{{{samples},{frames}}}")] {
        assert_eq!(by_metric(open(&text), "cpu"), expected);
        survives_damage(text.as_bytes(), |at| at > text.len() - 2);
    }
    let text = format!("{{{events},{frames},{samples}}}");
    let trace = open(&text[..text.len() - 10]);
    assert_eq!((trace_info(&trace).summary.samples(), diagnostics(&trace)), (3.0, vec!["cut-short×1".into()]));
}

#[test]
fn a_sample_without_a_pid_finds_its_thread_and_its_weight_is_a_metric() {
    let profile = json!({
        "traceEvents": [{"ph": "M", "name": "thread_name", "pid": 7, "tid": 8, "args": {"name": "main"}}],
        "stackFrames": {"a": {"name": "hot"}, "b": {"name": "loop", "parent": "c"}, "c": {"name": "cycle", "parent": "b"}},
        "samples": [
            {"tid": 8, "ts": 0, "name": "cycles", "weight": 900, "sf": "a"},
            {"tid": 8, "ts": 1, "name": "cycles", "weight": 100, "stack": ["0x1", "0x2"]},
            {"tid": 8, "ts": 2, "name": "cycles", "weight": -1, "sf": "b"},
            {"tid": 8, "ts": 500, "name": "cycles", "weight": 0, "sf": "a"},
            {"tid": 8, "sf": "a"},
        ],
    });
    let trace = open(profile.to_string());
    assert_eq!(titles(&trace), ["Process 7 / main · tid 8"]);
    assert_eq!(rows(&trace)[0], "hot 0-1, 0x1 1-2, (unknown) 2-3, hot 500-501", "a pause is no sample's time");
    assert_eq!(diagnostics(&trace), ["unknown-frame×1", "bad-weight×1", "bad-sample×1"]);
    assert_eq!(trace_info(&trace).summary.default_metric, "cycles");
    assert_eq!(by_metric(trace, "cycles")[..2], ["hot 900 900", "0x2 100 100"]);
}

fn with_frames(events: &[&str], leaf: &str) -> String {
    let frames = json!({"1": {"name": "main"}, "2": {"name": leaf, "parent": "1"}});
    format!(r#"{{"traceEvents":{},"stackFrames":{frames}}}"#, file(events))
}

#[test]
fn events_of_phase_p_are_samples_and_each_joined_file_has_its_own_frames() {
    let first = with_frames(&[r#"P tick 0 "sf":2"#, r#"P tick 1 "stack":["main","listed"]"#, "P named 2"], "one");
    let trace = open(first + &with_frames(&[r#"P tick 3 "sf":"2","args":{"n":1}"#], "two"));
    assert_eq!(rows(&trace), ["main 0-2, named 2-3, main 3-4", ".one 0-1, listed 1-2, two 3-4"]);
    assert_eq!(diagnostics(&trace), [""; 0]);
}

#[test]
fn the_stack_of_an_event_is_among_its_args() {
    let events = [
        r#"X whole 0+1 "sf":2,"esf":"1","args":{"n":1}"#,
        r#"i listed 2 "stack":["0x1","0x2"]"#,
        r#"X plain 3+1 "args":{"sf":2}"#,
    ];
    let trace = open(with_frames(&events, "one") + &with_frames(&[r#"X later 5+1 "sf":2"#], "two"));
    let args = |name| args_of(&trace, name).join(" ").replace('"', "");
    assert_eq!(args("whole"), "stack=[main,one] endStack=[main] n=1");
    assert_eq!(["listed", "plain", "later"].map(args), ["stack=[0x1,0x2]", "sf=2", "stack=[main,two]"]);
}

#[test]
fn a_trace_whose_slices_have_a_length_opens_on_them_despite_a_samples_section() {
    let mut text = hermes();
    text["traceEvents"][1]["dur"] = json!(5);
    let info = trace_info(&open(text.to_string()));
    assert_eq!(info.summary.default_metric, "wall");
    assert_eq!(first_views::first_view_of_version_1(&info).metrics, ["wall"]);
}
