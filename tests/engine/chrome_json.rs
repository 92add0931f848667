//! A part of a trace, written as Trace Event JSON and read again.

use std::collections::BTreeMap;

use analysis::{chrome_json::to_chrome_json, context::Context, event::details::event_details, trace_info::trace_info};
use api::{
    export::{ChromeJsonRequest, ExportError},
    query::{Function, QueryError, Scope, TimeKind, TimeKinds, Transform},
    trace::{Interval, TrackId},
};
use fastrand::Rng;
use model::Trace;
use pollster::block_on;
use view::state::ViewState;

use crate::{generate::*, support::*};

fn all_tracks(trace: &Trace) -> Vec<TrackId> {
    trace.tracks().map(|(id, _)| id).collect()
}

fn text_of(context: &Context, request: &ChromeJsonRequest) -> Result<String, ExportError> {
    let mut bytes = Vec::new();
    block_on(to_chrome_json(context, request, &mut bytes)).map(|()| String::from_utf8(bytes).unwrap())
}

fn written(context: &Context, range: Interval, tracks: Vec<TrackId>) -> Result<String, ExportError> {
    text_of(context, &ChromeJsonRequest { range, tracks, scope: Scope::default() })
}

/// All the time and all the listed tracks.
fn whole(context: &Context, scope: Scope) -> Result<String, ExportError> {
    let tracks = trace_info(&context.trace).tracks().map(|track| track.id).collect();
    text_of(context, &ChromeJsonRequest { range: Interval { start: 0, end: context.trace.duration() }, tracks, scope })
}

/// The self and total of each name that has any, without async and unfinished time.
fn sums(context: &Context, scope: Scope) -> BTreeMap<String, Vec<f64>> {
    let mut request = table_of(scope, "name");
    request.query.excluded = TimeKinds::from(TimeKind::Async).with(TimeKind::Unfinished);
    let rows = lines(context, &request);
    rows.iter()
        .map(|row| (row.row_key.name.clone(), numbers(row)[1..].to_vec()))
        .filter(|(_, values)| values[1] > 0.0)
        .collect()
}

#[test]
fn an_excerpt_is_strict_json_and_adds_up_as_its_range_did() {
    for seed in 0..60 {
        let mut rng = Rng::with_seed(seed);
        let context = Context::new(trace(&messy_events(&mut rng, 200)));
        let trace = &context.trace;
        let start = rng.i64(0..trace.duration() / 2);
        let range = Interval { start, end: rng.i64(start + 50_000..=trace.duration()) };
        let text = written(&context, range, all_tracks(trace)).unwrap();
        serde_json::from_str::<serde_json::Value>(&text).unwrap();
        let copy = open(&text);
        // Unfinished slices and flows that go back in time are copied as they are.
        let is_damage = |note: &&String| !note.starts_with("unfinished") && !note.starts_with("mismatched-flow");
        assert_eq!(diagnostics(&copy).iter().find(is_damage), None, "seed {seed}");
        let scope = Scope { range: Some(range), ..Scope::default() };
        assert_eq!(sums(&Context::new(copy), Scope::default()), sums(&context, scope), "seed {seed}");
    }
}

#[test]
fn it_keeps_the_clock_names_args_counters_and_whole_flows_of_its_tracks() {
    let context = Context::new(trace(&[
        r#"M thread_name 0 "args":{"name":"ma\"in"}"#,
        r#"B outer 1700000000000000 "cat":"io","args":{"a":1,"b":NaN}"#,
        r#"E outer 1700000000000100 "args":{"a":[2]}"#,
        "X inner 1700000000000030.001+10",
        r#"X there 1700000000000035+10 "tid":2"#,
        r#"X hidden 1700000000000035+10 "tid":3"#,
        r#"s kept 1700000000000031 "id":1"#,
        r#"f kept 1700000000000036 "id":1,"tid":2,"bp":"e""#,
        r#"s cut 1700000000000031 "id":2"#,
        r#"f cut 1700000000000036 "id":2,"tid":3,"bp":"e""#,
        r#"C queue 1700000000000005 "args":{"value":7}"#,
        r#"C queue 1700000000000090 "args":{"value":8}"#,
    ]));
    let trace = &context.trace;
    let hidden = named(trace, "hidden").track;
    let tracks: Vec<_> = all_tracks(trace).into_iter().filter(|&id| id != hidden).collect();
    let text = written(&context, Interval { start: 20_000, end: 50_000 }, tracks).unwrap();
    assert!(text.contains(r#""ts":1700000000000020,"dur":30,"cat":"io","args":{"b":"NaN","a":[2]}"#), "{text}");
    let copy = open(text);
    let summary = trace_info(&copy).summary;
    assert_eq!((summary.slices, summary.flows, summary.counter_points), (3, 1, 1));
    assert_eq!(titles(&copy)[0], titles(trace)[0]);
    assert_eq!(event_details(&copy, named(&copy, "inner")).unwrap().clock_time, 1_700_000_000_000_030_001);

    assert_eq!(written(&context, Interval { start: 60_000, end: 70_000 }, vec![hidden]), Err(ExportError::Empty));
}

#[test]
fn a_gap_in_a_counter_is_left_out() {
    // The query goes on after its last heartbeat.
    let heartbeat = r#"{"clk":1800000000000050,"state":"ping","cpuload":[0.5,1.0]}"#;
    let log = format!("{}\n{heartbeat}\n", include_str!("../fixtures/formats/monetdb.json").trim_end());
    let context = Context::new(open(log));
    let trace = &context.trace;
    let mut points = trace.tracks().filter_map(|(_, track)| track.counter()).flat_map(|counter| counter.iter());
    assert!(points.any(|point| point.value.is_nan()));
    let text = written(&context, Interval { start: 0, end: trace.duration() }, all_tracks(trace)).unwrap();
    assert_eq!(serde_json::from_str::<serde_json::Value>(&text).err().map(|error| error.to_string()), None);
}

#[test]
fn nothing_that_the_filter_leaves_out_is_in_the_file() {
    let context = Context::new(trace(&[
        r#"M process_name 0 "pid":2,"args":{"name":"secret process"}"#,
        r#"M thread_name 0 "tid":3,"args":{"name":"secret thread"}"#,
        r#"X secret_parent 0+100 "args":{"token":"secret arg"}"#,
        r#"X public 10+20 "args":{"size":7}"#,
        "X secret_child 12+5",
        "i secret_instant 14",
        r#"X public 40+10 "tid":2"#,
        r#"X secret_other 60+10 "tid":2"#,
        r#"X secret_alone 0+10 "tid":3"#,
        r#"X secret_elsewhere 0+10 "pid":2"#,
        r#"b secret_async 0 "id":9"#,
        r#"e secret_async 50 "id":9"#,
        r#"s between 20 "id":1"#,
        r#"f between 45 "id":1,"tid":2,"bp":"e""#,
        r#"s secret_flow 25 "id":2"#,
        r#"f secret_flow 65 "id":2,"tid":2,"bp":"e""#,
        r#"C secret_counter 5 "args":{"value":7}"#,
    ]));
    let text = whole(&context, filtered(r#"name == "public""#)).unwrap();
    assert!(!text.contains("secret"), "{text}");
    let copy = open(text);
    assert_eq!(rows(&copy), ["public 10-30", "public 40-50"]);
    assert_eq!((flows(&copy), args_of(&copy, "public")), (vec!["public>public".into()], vec!["size=7".into()]));

    let dropped = Transform::Drop(Function { name: "secret_parent".into(), location: None });
    let text = whole(&context, Scope { transforms: vec![dropped], ..Scope::default() }).unwrap();
    assert_eq!(["secret_parent", "secret_child", "secret_other"].map(|name| text.contains(name)), [false, false, true]);
    assert_eq!(whole(&context, filtered("dur > 1s")), Err(ExportError::Empty));
    assert!(matches!(whole(&context, filtered("name ==")), Err(ExportError::Refused(QueryError::Filter(_)))));
}

#[test]
fn a_process_with_no_event_in_the_range_is_not_named() {
    let context = Context::new(trace(&[
        r#"M process_name 0 "pid":2,"args":{"name":"secret"}"#,
        "X early 0+10",
        r#"X late 50+10 "pid":2"#,
        r#"C later 55 "pid":2,"args":{"value":1}"#,
    ]));
    let text = written(&context, Interval { start: 0, end: 20_000 }, all_tracks(&context.trace)).unwrap();
    assert!(text.contains("early") && !text.contains("secret") && !text.contains("late"), "{text}");
}

#[test]
fn a_flame_chart_keeps_only_the_time_of_the_samples_that_pass() {
    let context = Context::new(open(
        r#"{"shared":{"frames":[{"name":"main"},{"name":"a"},{"name":"b"}]},"profiles":[{"type":"sampled",
        "unit":"microseconds","samples":[[0,1],[0,1],[0,2],[0,1]],"weights":[10,10,10,10]}]}"#,
    ));
    let copy = open(whole(&context, filtered(r#"name == "a""#)).unwrap());
    assert_eq!(rows(&copy), ["main 0-20, main 30-40", ".a 0-20, a 30-40"]);
}

/// The name, start and end of every slice on a listed track, from the start of the first.
fn placed_slices(trace: &Trace) -> Vec<(String, i64, i64)> {
    let listed: Vec<_> = trace_info(trace).tracks().map(|track| track.id).collect();
    let placed = ids(trace).into_iter().filter(|id| listed.contains(&id.track)).filter_map(|id| {
        let (slice, interval) = (trace.slice(id)?, trace.interval(id)?);
        Some((trace.file(id.track).frame_table.name(slice.frame).to_owned(), interval.start, interval.end))
    });
    let mut placed: Vec<_> = placed.collect();
    let first = placed.iter().map(|(_, start, _)| *start).min().unwrap();
    placed.iter_mut().for_each(|(_, start, end)| (*start, *end) = (*start - first, *end - first));
    placed.sort();
    placed
}

#[test]
fn merged_files_keep_their_offsets_and_their_names() {
    let build = include_bytes!("../../assets/examples/build.tar.gz");
    let context = Context::new(merge(&[("build.tar.gz", 1, &build[..])]));
    let copy = open(whole(&context, Scope::default()).unwrap());
    assert_eq!((copy.duration() + 50_000_000) / 100_000_000, 178);
    assert!(placed_slices(&copy) == placed_slices(&context.trace));
    assert!(titles(&copy).iter().any(|title| title.starts_with("build/router.cpp.json · ")), "{:?}", titles(&copy));
}

#[test]
fn a_shifted_baseline_and_ranks_are_labelled() {
    let rank = |rank| format!(r#"{{"distributedInfo":{{"rank":{rank}}},"traceEvents":{}}}"#, file(&["X step 500+10"]));
    let mut trace = merge(&[("a.json", 1, rank(0)), ("b.json", 1, rank(1)), ("old.json", 0, file(&["X step 7+30"]))]);
    let mut file_settings = trace_info(&trace).file_settings();
    file_settings[2].shift = 4000;
    trace.arrange(&file_settings);
    let context = Context::new(trace);
    let copy = open(whole(&context, Scope::default()).unwrap());
    assert_eq!(placed_slices(&copy), placed_slices(&context.trace));
    let names: Vec<_> = trace_info(&copy).groups.into_iter().map(|group| group.name).collect();
    assert_eq!(
        names,
        ["Baseline · old.json · Process 1", "Current · Rank 0 · Process 1", "Current · Rank 1 · Process 1"]
    );
}

#[test]
fn async_and_unfinished_slices_stay_out_of_the_totals_of_the_copy() {
    let context = Context::new(trace(&[
        r#"X work 10+20 "tdur":15"#,
        r#"B stuck 5 "tid":2"#,
        r#"b loading 0 "id":1"#,
        r#"e loading 100 "id":1"#,
    ]));
    let text = written(&context, Interval { start: 0, end: 50_000 }, all_tracks(&context.trace)).unwrap();
    let copy = Context::new(open(text));
    assert_eq!(rows(&copy.trace), ["loading 0-50", "work 10-30", "stuck 5-50?"]);
    assert_eq!(sums(&copy, Scope::default()), BTreeMap::from([("work".into(), vec![20e3, 20e3])]));
    assert_eq!(copy.trace.slice(named(&copy.trace, "work")).unwrap().thread_time, Some(15_000));
}

/// The sum of the self times in `wall` that the first view counts.
fn default_total(context: &Context) -> f64 {
    let mut request = table_of(Scope::default(), "name");
    request.query.metrics = vec!["wall".into()];
    request.query.excluded = TimeKinds::ALL.without(ViewState::initial(&trace_info(&context.trace)).counted);
    lines(context, &request).iter().map(|row| numbers(row)[1]).sum()
}

fn copy_of(context: &Context) -> Context {
    Context::new(open(whole(context, Scope::default()).unwrap()))
}

#[test]
fn a_flame_chart_counts_in_the_copy_only_if_no_slice_is_written() {
    let chunk = r#"{"cpuProfile":{"nodes":[{"id":1,"callFrame":{"functionName":"spin"}}],"samples":[1,1,1]},"timeDeltas":[0,10,10]}"#;
    let context = Context::new(trace(&[
        "X task 0+100".into(),
        r#"P Profile 10 "id":1,"args":{"data":{"startTime":7000000}}"#.into(),
        format!(r#"P ProfileChunk 90 "id":1,"args":{{"data":{chunk}}}"#),
    ]));
    let copy = copy_of(&context);
    assert!(rows(&copy.trace).contains(&"spin 10-40".into()));
    assert_eq!([&context, &copy].map(default_total), [100e3; 2]);

    let chart = ids(&context.trace).last().unwrap().track;
    let text = written(&context, Interval { start: 0, end: 100_000 }, vec![chart]).unwrap();
    assert_eq!(default_total(&Context::new(open(text))), 30e3);
}

#[test]
fn states_and_cpus_stay_out_of_the_totals_of_the_copy() {
    let context = Context::new(open(include_str!("../fixtures/formats/ftrace.txt")));
    let total = default_total(&context);
    assert!(total > 0.0 && trace_info(&context.trace).summary.switches > 0);
    assert_eq!(default_total(&copy_of(&context)), total);
}

#[test]
fn the_copy_of_a_real_file_is_led_by_the_same_function() {
    let first_row = |context: &Context| {
        let mut request = table_of(Scope::default(), "name");
        request.query.metrics = vec![trace_info(&context.trace).summary.default_metric];
        request.query.excluded = TimeKinds::ALL;
        lines(context, &request).remove(0).row_key.name
    };
    let query = Context::new(open(include_bytes!("../../assets/examples/join.monetdb.json.gz")));
    assert_eq!([&query, &copy_of(&query)].map(first_row), ["algebra.join"; 2]);
    assert_eq!(default_total(&copy_of(&query)), default_total(&query));
    let service = Context::new(open(include_bytes!("../../assets/examples/service.perf.txt.gz")));
    assert_eq!([&service, &copy_of(&service)].map(first_row), ["rebuild_cache"; 2]);
}

#[test]
fn overlapping_slices_join_their_thread_again_with_their_flows() {
    let context = Context::new(trace(&[
        "X first 0+60",
        "X second 40+60",
        "X third 50+70",
        r#"X other 130+10 "tid":2"#,
        r#"s wake 110 "id":1"#,
        r#"f wake 135 "id":1,"tid":2,"bp":"e""#,
    ]));
    let copy = copy_of(&context);
    assert_eq!((copy.trace.tracks().count(), rows(&copy.trace)), (2, rows(&context.trace)));
    assert_eq!(flows(&copy.trace), ["third>other"]);
    assert_eq!([&context, &copy].map(default_total), [130e3; 2]);
}

#[test]
fn overlapping_firefox_markers_count_once_in_the_copy() {
    let context = Context::new(open(
        r#"{"meta":{"version":27,"preprocessedProfileVersion":47,"interval":1,"startTime":0},"libs":[],"threads":[{
        "name":"GeckoMain","pid":1,"tid":1,"stringArray":["a","b"],"markers":{"length":2,"name":[0,1],
        "startTime":[0,4],"endTime":[6,10],"phase":[1,1],"category":[0,0],"data":[null,null]}}]}"#,
    ));
    assert_eq!([&context, &copy_of(&context)].map(default_total), [10e6; 2]);
}
