//! What each kind of event means.

mod embedded_samples;
mod other_formats;

use analysis::{event::details::event_details, trace_info::trace_info};
use api::trace::Color;
use model::{Trace, Track};

use crate::support::*;

fn args(trace: &Trace, name: &str) -> Vec<String> {
    let nodes = event_details(trace, named(trace, name)).unwrap().args.nodes;
    nodes
        .into_iter()
        .map(|node| format!("{}{}={}", " ".repeat(node.depth as usize), node.key, node.value.unwrap_or_default()))
        .collect()
}

#[test]
fn times_are_exact_at_the_size_of_the_epoch() {
    let trace = trace(&["X a 1760000000000001.001+0.002", "B b 1.760000000000002e15", r#"E b "1760000000000003""#]);
    let [a, b] = ["a", "b"].map(|name| trace.slice(named(&trace, name)).unwrap());
    assert_eq!((a.start, a.duration, b.duration), (1_760_000_000_000_001_001, 2, 1000));
    assert_eq!(trace.duration(), 1999);
}

#[test]
fn metadata_does_not_stretch_the_trace_and_negative_times_are_kept() {
    let trace = trace(&[r#"M thread_name 0 "args":{"name":"main"}"#, "X a -500+100"]);
    assert_eq!((rows(&trace), trace.duration()), (vec!["a -500--400".into()], 100_000));
}

#[test]
fn instants_go_where_their_scope_says() {
    let trace = trace(&["i t 1", r#"I p 2 "s":"p""#, r#"i g 3 "s":"g""#, "R mark 4", r#"n tick 5 "id":1"#]);
    assert_eq!(
        titles(&trace),
        ["All processes / Global events", "Process 1 / Process events", "Process 1 / Thread 1", "Process 1 / tick"]
    );
    assert_eq!(rows(&trace), ["g@3", "p@2", "t@1, mark@4", "tick@5"]);
    assert_eq!((trace_info(&trace).summary.instants, trace_info(&trace).summary.slices), (5, 0));
}

#[test]
fn each_series_of_a_counter_is_a_track() {
    let trace = trace(&[
        r#"C heap 2 "args":{"used":"0.97","free":3,"unit":"MB"}"#,
        r#"C heap 1 "args":{"used":5}"#,
        r#"C queue 1 "id":"0x1","args":{"value":1e3}"#,
    ]);
    let series = |(_, track): (_, &Track)| {
        (track.name.clone(), track.counter().unwrap().iter().map(|point| point.value).collect::<Vec<_>>())
    };
    let expected = [("heap free", vec![3.0]), ("heap used", vec![5.0, 0.97]), ("queue [0x1]", vec![1000.0])];
    assert_eq!(trace.tracks().map(series).collect::<Vec<_>>(), expected.map(|(name, values)| (name.into(), values)));
    assert_eq!(diagnostics(&trace), ["bad-counter×1"]);
}

#[test]
fn async_slices_nest_by_id_and_take_a_lane_each() {
    let trace = trace(&[
        r#"b request 0 "id":1"#,
        r#"b request 1 "id":"0xffffffffffffffff""#,
        r#"b parse 2 "id":1,"tid":9"#,
        r#"n chunk 3 "id":1"#,
        r#"e _ 4 "id":1"#,
        r#"e request 5 "id":1"#,
        r#"b request 6 "id":"0xfffffffffffffffe""#,
        r#"e request 7 "id":"0xffffffffffffffff""#,
    ]);
    assert_eq!(titles(&trace), ["Process 1 / request"]);
    assert_eq!(rows(&trace), ["chunk@3", "request 0-5, request 6-7?", ".parse 2-4", "request 1-7"]);
}

#[test]
fn async_ids_are_told_apart_by_process_and_category() {
    let trace = trace(&[
        r#"b a 0 "id2":{"local":"0x1"}"#,
        r#"e a 1 "id2":{"local":"0x1"},"pid":2"#,
        r#"b b 0 "id2":{"global":"0x2"}"#,
        r#"e b 2 "id2":{"global":"0x2"},"pid":2"#,
        r#"b c 0 "id":3"#,
        r#"b c 1 "id":3,"pid":2"#,
        r#"e c 2 "id":3,"cat":"other""#,
        r#"e c 3 "id":3"#,
        r#"e c 4 "id":3,"pid":2"#,
    ]);
    assert_eq!(rows(&trace), ["a 0-4?", "b 0-2", "c 0-3", "c 1-4"]);
    assert_eq!(diagnostics(&trace), ["unmatched-end×2", "unfinished×1"]);
}

#[test]
fn a_step_of_an_old_async_slice_is_shown_but_is_neither_slice_nor_instant() {
    let trace = trace(&[r#"S load 0 "id":1"#, r#"T load 1 "id":1,"args":{"step":"dns"}"#, r#"F load 2 "id":1"#]);
    assert_eq!(rows(&trace), ["load@1", "load 0-2"]);
    assert_eq!((trace_info(&trace).summary.slices, trace_info(&trace).summary.instants), (1, 0));
}

#[test]
fn colours_follow_the_name_unless_the_file_chooses() {
    let trace = trace(&["X plain 0+1", r#"X red 1+1 "cname":"terrible""#, r#"X odd 2+1 "cname":"mauve""#]);
    let colors = ["plain", "red", "odd"].map(|name| event_details(&trace, named(&trace, name)).unwrap().summary.color);
    assert_eq!(colors, [Color::of_name("plain"), Color::RED, Color::of_name("odd")]);
    assert_eq!(diagnostics(&trace), ["unknown-color×1"]);
}

#[test]
fn args_become_a_tree_with_numbers_as_written() {
    let trace = trace(&[
        r#"B a 0 "args":{"id":18446744073709551615,"dims":[[8, 512], []],"deep":{"list":[{"x":NaN}],"s":"a\n\"b"}}"#,
        r#"E a 1 "args":{"result":true}"#,
    ]);
    let expected = [
        "id=18446744073709551615",
        "dims=[[8, 512], []]",
        "deep=",
        " list=",
        "  0=",
        "   x=NaN",
        " s=a\n\"b",
        "at the end=",
        " result=true",
    ];
    assert_eq!(args(&trace, "a"), expected);
}

#[test]
fn every_event_keeps_its_own_args_across_many_blocks() {
    let events: Vec<_> =
        (0..9000).map(|n| format!(r#"X s{n} {n}+1 "args":{{"n":{n},"padding":"{}"}}"#, "x".repeat(n % 90))).collect();
    let trace = trace(&events);
    for n in [0, 1, 2047, 4500, 8999] {
        assert_eq!(args(&trace, &format!("s{n}"))[0], format!("n={n}"));
    }
}

#[test]
fn what_is_not_shown_is_counted_and_named() {
    let trace = trace(&["X a 0+1", "v dump 1", "O object 1", "v dump 2", r#"M num_cpus 0 "args":{"number":2}"#]);
    let messages: Vec<_> = trace_info(&trace)
        .summary
        .diagnostics
        .iter()
        .map(|diagnostic| (diagnostic.count, diagnostic.examples.join(", ")))
        .collect();
    assert_eq!(messages, [(3, "phase v (memory dumps), phase O (objects)".into()), (1, "num_cpus".into())]);
}

#[test]
fn events_with_bad_times_are_reported() {
    let trace = trace(&["X a 0+1", "X b null+1", "X c 1e17+1", "X d 2+-5", "X e 3+1e300"]);
    assert_eq!(rows(&trace), ["a 0-1, d 2-2"]);
    assert_eq!(diagnostics(&trace), ["bad-time×1", "time-out-of-range×2", "bad-duration×1"]);
}

#[test]
fn a_null_id_is_no_id() {
    let events = ["b a 0 \"id\":1", "b a 1 \"id\":2", "e a 2 \"id\":1", "e a 3 \"id\":2"]
        .map(|short| format!(r#"{short},"id2":null"#));
    assert_eq!(rows(&trace(&events)), ["a 0-2", "a 1-3"]);
    assert_eq!(diagnostics(&trace(&[r#"b a 0 "id":null"#, "e a 1"])), ["async-without-id×2"]);
}

#[test]
fn counter_args_that_break_off_are_reported() {
    assert_eq!(
        diagnostics(&trace(&[r#"C a 0 "args":{"x":1 "y":2}"#, r#"C a 1 "args":{ "x":1, }"#])),
        ["bad-counter×1"]
    );
}

#[test]
fn only_what_is_shown_starts_the_trace_and_a_far_outlier_is_pointed_out() {
    assert_eq!(trace(&["E stray 0", "X a 1760000000000000+5"]).duration(), 5000);
    assert_eq!(diagnostics(&trace(&["i zero 0", "X a 1760000000000000+5"])), ["long-trace×1"]);
}
