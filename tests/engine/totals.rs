//! What the screen adds up by default: work, each moment once.

use analysis::{
    compare::diff::diff, context::Context, event::search::cached_matches, flows::path_breakdown,
    parallelism::parallelism, trace_info::trace_info, work::uncounted::uncounted_time,
};
use api::{
    flows::PathTarget,
    parallelism::WorkDefinition,
    query::{AggregateQuery, Comparison, Scope, TimeKind, TimeKinds},
    search::{Direction, SearchAnchor, SearchMode, SearchQuery},
    table::{TableRequest, TableRow},
    trace::Interval,
};
use fastrand::Rng;
use model::Trace;
use pollster::block_on;
use serde_json::json;

use crate::{kernel::track_of, support::*};

fn on_screen(scope: Scope, excluded: TimeKinds) -> TableRequest {
    let mut request = table_of(scope, "name");
    request.query.excluded = excluded;
    request
}

/// Each row's name, count, self and total, with times in microseconds.
fn rows_of(context: &Context, request: &TableRequest) -> Vec<String> {
    let text = |line: &TableRow| {
        let numbers = numbers(line);
        format!("{} {} {} {}", line.row_key.name, numbers[0], numbers[1] / 1e3, numbers[2] / 1e3)
    };
    lines(context, request).iter().map(text).collect()
}

fn default_rows(context: &Context) -> Vec<String> {
    rows_of(context, &on_screen(Scope::default(), TimeKinds::ALL))
}

fn self_sum(context: &Context, request: &TableRequest) -> f64 {
    lines(context, request).iter().map(|line| numbers(line)[1]).sum()
}

const PAGE: [&str; 6] = [
    "X Layout 0+30",
    r#"b Visible 0 "id":1"#,
    r#"e Visible 100 "id":1"#,
    r#"B RunTask 10 "tid":2"#,
    r#"X Parse 20+5 "tid":2"#,
    "X Paint 90+10",
];

#[test]
fn async_slices_and_invented_lengths_are_left_out_until_they_are_counted() {
    let context = Context::new(trace(&PAGE));
    assert_eq!(default_rows(&context), ["Layout 1 30 30", "Paint 1 10 10", "Parse 1 5 5", "RunTask 1 0 5"]);
    let first =
        |counted: TimeKind| rows_of(&context, &on_screen(Scope::default(), TimeKinds::ALL.without(counted))).remove(0);
    assert_eq!([first(TimeKind::Async), first(TimeKind::Unfinished)], ["Visible 1 100 100", "RunTask 1 85 90"]);

    let uncounted = block_on(uncounted_time(&context, &[]));
    let amounts = TimeKind::ALL.map(|kind| uncounted.amount("wall", kind.into()) / 1e3);
    assert_eq!(amounts, [0.0, 0.0, 100.0, 85.0, 0.0]);
    assert_eq!(trace_info(&context.trace).summary.metrics[0].total, 230_000.0);
    assert_eq!(self_sum(&context, &table_of(Scope::default(), "name")), 230_000.0);

    let busy = |counts_unfinished| {
        block_on(parallelism(&context, &WorkDefinition { counts_unfinished, ..WorkDefinition::default() }, None))
            .unwrap()
            .busy()
    };
    assert_eq!([busy(false), busy(true)], [45_000.0, 130_000.0]);
}

#[test]
fn what_is_all_that_a_trace_has_counts() {
    let cases: [(&[&str], _); 4] = [
        (&[r#"b fetch 0 "id":1"#, r#"e fetch 9 "id":1"#, "B hang 0"], "fetch 1 9 9"),
        (&["B hang 0", "i end 9"], "hang 1 9 9"),
        (&["X sleep 0+9"], "sleep 1 9 9"),
        (&[r#"b fetch 0 "id":1"#, "i end 9"], "fetch 1 9 9"),
    ];
    for (events, first) in cases {
        assert_eq!(default_rows(&Context::new(trace(events)))[0], first);
    }
}

#[test]
fn async_slices_count_when_a_filter_or_a_tick_asks_for_just_them() {
    let context = Context::new(trace(&PAGE));
    let track = named(&context.trace, "Visible").track;
    for scope in [filtered(r#"name == "Visible""#), Scope { tracks: vec![track], ..Scope::default() }] {
        assert_eq!(rows_of(&context, &on_screen(scope, TimeKinds::ALL)), ["Visible 1 100 100"]);
    }
    assert_eq!(rows_of(&context, &on_screen(filtered("dur > 20us"), TimeKinds::ALL))[0], "Layout 1 30 30");
}

#[test]
fn a_thread_is_counted_once_at_each_moment_and_what_is_left_out_is_the_rest() {
    for seed in 0..300 {
        let (mut rng, mut events, mut owners) = (Rng::with_seed(seed), vec!["i origin 0".to_owned()], [None; 200]);
        let mut starts: Vec<_> = (0..100).collect();
        rng.shuffle(&mut starts);
        starts.truncate(rng.usize(1..20));
        starts.sort_unstable();
        for start in starts {
            let (length, name) = (rng.usize(1..60), rng.usize(..4));
            events.push(format!("X f{name} {start}+{length}"));
            owners[start..start + length].fill(Some(name));
        }
        let context = Context::new(trace(&events));
        let (start, end) = if seed % 2 == 0 { (0, 200) } else { (rng.usize(..50), rng.usize(50..200)) };
        let range = Some(Interval { start: 1000 * start as i64, end: 1000 * end as i64 });
        let found = lines(&context, &on_screen(Scope { range, ..Scope::default() }, TimeKinds::ALL));
        for name in 0..4 {
            let own =
                found.iter().find(|line| line.row_key.name == format!("f{name}")).map_or(0.0, |row| numbers(row)[1]);
            let moments = owners[start..end].iter().filter(|&&owner| owner == Some(name)).count();
            assert_eq!(own, 1e3 * moments as f64, "seed {seed}");
        }
    }
}

#[test]
fn the_total_less_what_is_left_out_is_the_sum_of_the_table() {
    for seed in 0..200 {
        let (mut rng, mut events) = (Rng::with_seed(seed), Vec::new());
        for id in 0..rng.usize(1..25) {
            let (name, tid) = (["a", "b", "sleep", "(idle)"][rng.usize(..4)], rng.u32(..2));
            let (start, length) = (rng.u32(..100), rng.u32(1..50));
            match rng.u32(..8) {
                0 => events.push(format!(r#"B {name} {start} "tid":{tid}"#)),
                1 => events.extend(
                    [("b", start), ("e", start + length)].map(|(ph, ts)| format!(r#"{ph} {name} {ts} "id":{id}"#)),
                ),
                _ => events.push(format!(r#"X {name} {start}+{length} "tid":{tid}"#)),
            }
        }
        let context = Context::new(trace(&events));
        let excluded = TimeKind::ALL.into_iter().filter(|_| rng.bool()).fold(TimeKinds::NONE, TimeKinds::with);
        let left_out = block_on(uncounted_time(&context, &[])).amount("wall", excluded);
        let total = trace_info(&context.trace).summary.metrics[0].total;
        assert_eq!(self_sum(&context, &on_screen(Scope::default(), excluded)), total - left_out, "seed {seed}");
    }
}

fn compilation() -> String {
    file(&[
        "X ExecuteCompiler 0+2000",
        "X Frontend 0+1500",
        r#"b Source 100 "id":0,"cat":"Source","args":{"detail":"a.h"}"#,
        r#"e Source 1100 "id":0,"cat":"Source""#,
        r#"X _ 0+2000 "tid":2,"name":"Total ExecuteCompiler""#,
    ])
}

#[test]
fn a_compilation_takes_its_own_time_and_its_headers_are_still_found() {
    let context = Context::new(open(compilation()));
    assert_eq!(default_rows(&context), ["Frontend 1 1500 1500", "ExecuteCompiler 1 500 2000"]);
    let headers = trace_info(&context.trace).summary.presets.remove(0);
    let mut request = on_screen(Scope { is_preset: true, ..filtered(&headers.filter) }, TimeKinds::ALL);
    request.query.by = headers.by;
    assert_eq!(rows_of(&context, &request), ["a.h 1 1000 1000"]);
}

fn build() -> Trace {
    let log = "# ninja log v5\n0\t2\t0\ta.c.o\t1\n0\t3\t0\tb.c.o\t2\n3\t7\t0\tapp\t3\n".to_owned();
    merge(&[(".ninja_log", 1, log), ("a.c.json", 1, compilation())])
}

#[test]
fn a_step_does_not_count_beside_its_compilation() {
    let expected = ["app 1 4000 4000", "b.c.o 1 3000 3000", "Frontend 1 1500 1500", "ExecuteCompiler 1 500 2000"];
    assert_eq!(default_rows(&Context::new(build())), expected);
}

#[test]
fn a_search_finds_only_what_is_drawn() {
    let context = Context::new(build());
    let matches =
        block_on(cached_matches(&context, &SearchQuery { text: "ExecuteCompiler".into(), mode: SearchMode::InName }));
    let (found, _) = matches.step(&context.trace, SearchAnchor::Time(0), Direction::Backward).unwrap();
    assert_eq!((matches.count(), found), (1, named(&context.trace, "ExecuteCompiler")));
}

#[test]
fn the_gap_between_two_builds_is_no_elapsed_time() {
    let log = "# ninja log v5\n0\t900\t0\ta.o\t1\n0\t900\t0\tb.o\t2\n5\t105\t0\ta.o\t1\n5\t105\t0\tb.o\t2\n";
    let found = block_on(parallelism(&Context::new(open(log)), &WorkDefinition::default(), None)).unwrap();
    assert_eq!((found.elapsed, found.average()), (1_000_000_000, 2.0));
}

/// The path to the end of the trace on thread 1, and how much of it is waiting.
fn path(context: &Context, wait_overrides: &[(String, bool)]) -> (Vec<String>, i64) {
    let path_target = PathTarget { track: track_of(&context.trace, 1), time: context.trace.duration(), row: None };
    let shares = block_on(path_breakdown(context, path_target, None, wait_overrides));
    (shares.list.iter().map(|share| format!("{} {}", share.what, share.time / 1000)).collect(), shares.waiting / 1000)
}

fn autograd(times: &str, tid: u32) -> String {
    format!(r#"X _ {times} "tid":{tid},"cat":"cpu_op","name":"autograd::engine::evaluate_function: Mm""#)
}

#[test]
fn a_thread_waits_while_the_autograd_thread_works_whatever_its_slice_is_called() {
    let flow = [r#"s fwdbwd 1 "id":1"#.into(), r#"f fwdbwd 60 "id":1,"tid":2,"bp":"e""#.into()];
    let events = ["X step 0+100".into(), "X forward 0+12".into(), autograd("15+40", 2), autograd("60+35", 2)];
    let context = Context::new(trace(&[&events[..], &flow].concat()));
    let engine = "autograd::engine::evaluate_function: Mm";
    assert_eq!(default_rows(&context), [&format!("{engine} 2 75 75"), "forward 1 12 12", "step 1 8 20"]);
    assert_eq!(path(&context, &[]).0, [&format!("{engine} 75"), "forward 12", "step 8", "(between slices) 5"]);
    assert_eq!(block_on(parallelism(&context, &WorkDefinition::default(), None)).unwrap().by_count, [5000, 95_000]);
}

#[test]
fn a_backward_pass_on_the_calling_thread_makes_no_other_thread_wait() {
    let events = ["X forward 0+10".into(), autograd("15+40", 1), r#"X load 0+100 "tid":2"#.into()];
    assert_eq!(default_rows(&Context::new(trace(&events)))[0], "load 1 100 100");
}

#[test]
fn a_call_that_blocks_for_the_gpu_is_no_work_and_the_path_goes_through_the_gpu() {
    let gpu = |blocking: &str| {
        let events = [
            r#"X cudaLaunchKernel 0+4 "cat":"cuda_runtime""#,
            r#"s ac2g 0 "id":1"#,
            r#"X gemm 6+80 "cat":"kernel","pid":0,"tid":7"#,
            r#"f ac2g 6 "id":1,"pid":0,"tid":7,"bp":"e""#,
            &format!(r#"X {blocking} 5+90 "cat":"cuda_runtime""#),
            r#"s ac2g 5 "id":2"#,
            r#"X DtoH 86+7 "cat":"gpu_memcpy","pid":0,"tid":7"#,
            r#"f ac2g 86 "id":2,"pid":0,"tid":7,"bp":"e""#,
        ];
        Context::new(trace(&events))
    };
    let (sync, copy) = (gpu("cudaStreamSynchronize"), gpu("cudaMemcpyAsync"));
    let work = ["gemm 1 80 80", "DtoH 1 7 7", "cudaLaunchKernel 1 4 4"];
    assert_eq!(default_rows(&sync), work);
    assert_eq!(default_rows(&copy), [&work[..], &["cudaMemcpyAsync 1 2 2"]].concat());
    let (shares, waiting) = path(&sync, &[]);
    assert_eq!(shares, ["gemm 80", "DtoH 7", "(flow latency) 6", "waiting in cudaStreamSynchronize 2"]);
    assert_eq!((waiting, &path(&copy, &[]).0[..2]), (2, &shares[..2]));
}

#[test]
fn a_path_follows_a_flow_that_ends_a_wait() {
    let slices = ["X main 0+100", "X cond_wait 10+70", "X use 80+20", r#"X make 0+75 "tid":2"#];
    let flow = [r#"s done 75 "id":1,"tid":2"#, r#"f done 80 "id":1,"bp":"e""#];
    let context = Context::new(trace(&[&slices[..], &flow].concat()));
    assert_eq!(path(&context, &[]).0, ["make 75", "use 20", "(flow latency) 5"]);
}

#[test]
fn the_users_list_of_waits_holds_for_the_table_the_path_and_parallelism() {
    let context = Context::new(trace(&["X poll 0+60", "X sleep 60+30", "X run 90+10"]));
    for (wait_overrides, work) in [(vec![], 70), (vec![("poll".into(), true), ("sleep".into(), false)], 40)] {
        let mut request = on_screen(Scope::default(), TimeKinds::ALL);
        request.query.wait_overrides.clone_from(&wait_overrides);
        let on_path = 100 - path(&context, &wait_overrides).1;
        let busy =
            block_on(parallelism(&context, &WorkDefinition { wait_overrides, ..WorkDefinition::default() }, None))
                .unwrap();
        assert_eq!([self_sum(&context, &request) as i64 / 1000, on_path, busy.busy() as i64 / 1000], [work; 3]);
    }
}

#[test]
fn a_thread_that_only_joins_its_workers_is_a_coordinator_but_turns_at_a_lock_make_none() {
    let threads = |events: &[&str]| {
        let found = block_on(parallelism(&Context::new(trace(events)), &WorkDefinition::default(), None)).unwrap();
        (found.threads, found.coordinators)
    };
    let pool =
        ["X main 0+100", "X pthread_join 5+90", r#"X a 5+90 "tid":2"#, r#"X b 5+9 "tid":3"#, r#"X wait 14+81 "tid":3"#];
    assert_eq!(threads(&pool), (2, 1));
    assert_eq!(threads(&["X a 0+5", "X wait 5+5", r#"X wait 0+5 "tid":2"#, r#"X a 5+5 "tid":2"#]), (2, 0));
}

#[test]
fn a_cpu_sample_is_work_whatever_its_function_is_called() {
    assert_eq!(
        listed(&Context::new(open("main;futex_wait 9\nmain 1\n")), &on_screen(Scope::default(), TimeKinds::ALL)).len(),
        2
    );
}

#[test]
fn firefox_counts_overlapping_markers_once_and_no_samples_of_a_sleeping_thread() {
    let thread = json!({
        "name": "GeckoMain", "pid": "1", "tid": 1, "stringArray": ["paint", "kevent", "Load", "Reflow"],
        "samples": {"stack": [0, 0, 1], "time": [0, 1, 2], "threadCPUDelta": [900, 900, 0], "length": 3},
        "markers": {"name": [2, 3], "startTime": [0, 0.5], "endTime": [1.5, 3], "phase": [1, 1], "category": [0, 0], "data": [null, null], "length": 2},
        "stackTable": {"prefix": [null, null], "frame": [0, 1]}, "frameTable": {"func": [0, 1]}, "funcTable": {"name": [0, 1]},
    });
    let meta = json!({"interval": 1, "startTime": 0, "preprocessedProfileVersion": 48, "sampleUnits": {"threadCPUDelta": "µs"}});
    let context = Context::new(open(json!({"meta": meta, "libs": [], "threads": [thread]}).to_string()));
    let mut request = on_screen(Scope::default(), TimeKinds::ALL);
    assert_eq!(listed(&context, &request), ["paint 2 2 2"]);
    request.query.metrics = vec!["wall".into()];
    assert_eq!(rows_of(&context, &request), ["Reflow 1 1500 1500", "Load 1 500 500"]);
}

fn firefox(threads: &[serde_json::Value]) -> Context {
    let meta = json!({"interval": 1, "startTime": 0, "preprocessedProfileVersion": 48, "sampleUnits": {"threadCPUDelta": "µs"}});
    Context::new(open(json!({"meta": meta, "libs": [], "threads": threads}).to_string()))
}

#[test]
fn a_firefox_thread_that_never_ran_is_no_work_but_one_that_was_not_measured_is() {
    let thread = |tid: u32, leaf: &str, cpu: Option<u32>| {
        json!({
            "name": leaf, "pid": "1", "tid": tid, "stringArray": [leaf],
            "samples": {"stack": [0, 0], "time": [0, 1], "threadCPUDelta": [cpu, cpu], "length": 2},
            "stackTable": {"prefix": [null], "frame": [0]}, "frameTable": {"func": [0]}, "funcTable": {"name": [0]},
        })
    };
    let mut threads = [thread(1, "compute", Some(900)), thread(2, "poll", Some(0)), thread(3, "unmeasured", None)];
    for _ in 0..2 {
        let mut rows = listed(&firefox(&threads), &on_screen(Scope::default(), TimeKinds::ALL));
        rows.sort();
        assert_eq!(rows, ["compute 2 2 2", "unmeasured 2 2 2"]);
        threads.reverse();
    }
}

#[test]
fn the_awake_marker_of_firefox_only_encloses_work() {
    let context = firefox(&[json!({
        "name": "GeckoMain", "pid": "1", "tid": 1, "stringArray": ["Awake", "Reflow"],
        "markers": {"name": [0, 1], "startTime": [0, 1], "endTime": [9, 2], "phase": [1, 1], "category": [0, 0], "data": [null, null], "length": 2},
    })]);
    let mut request = on_screen(Scope::default(), TimeKinds::ALL);
    request.query.metrics = vec!["wall".into()];
    assert_eq!(rows_of(&context, &request)[0], "Reflow 1 1000 1000");
    assert_eq!(self_sum(&context, &request), 1e6);
}

#[test]
fn thread_time_outweighs_a_name() {
    let events = [r#"X SpinnerWait 0+100 "tdur":51"#, r#"X Wait 100+100 "tdur":50"#, "X ProcessWaitQueue 200+9"];
    assert_eq!(default_rows(&Context::new(trace(&events))), ["SpinnerWait 1 100 100", "ProcessWaitQueue 1 9 9"]);
}

#[test]
fn a_build_step_is_work_whatever_its_output_is_called() {
    let log = "# ninja log v5\n0\t2\t0\ta.o\t1\n2\t7\t0\tsleep\t2\n";
    assert_eq!(default_rows(&Context::new(open(log))), ["sleep 1 5000 5000", "a.o 1 2000 2000"]);
}

#[test]
fn both_sides_of_a_comparison_count_the_same_kinds_of_time() {
    let wholes = |before: &[&str], added: &str, filter: &str| {
        let trace = merge(&[("after", 1, file(&[before, &[added]].concat())), ("before", 0, file(before))]);
        let comparison = Some(Comparison::default());
        let query = AggregateQuery {
            scope: filtered(filter),
            comparison,
            excluded: TimeKinds::ALL,
            ..AggregateQuery::default()
        };
        block_on(diff(&Context::new(trace), &query)).unwrap().whole.self_weight.map(|time| time / 1e3)
    };
    let waits = ["X main 0+5", "X io_wait 5+10"];
    assert_eq!(wholes(&waits, "X io_read 15+1", r#"name ~ "^io""#), [0.0, 1.0]);
    assert_eq!(wholes(&waits, "X io_wait 15+1", r#"name ~ "^io""#), [10.0, 11.0]);
    assert_eq!(wholes(&[r#"b fetch 0 "id":1"#, r#"e fetch 9 "id":1"#], "X tick 0+1", ""), [0.0, 1.0]);
}

#[test]
fn a_path_follows_a_flow_that_ends_a_wait_of_the_users_list() {
    let slices = ["X main 0+100", "X poll 10+70", "X use 80+20", r#"X make 0+75 "tid":2"#];
    let flow = [r#"s done 75 "id":1,"tid":2"#, r#"f done 80 "id":1,"bp":"e""#];
    let context = Context::new(trace(&[&slices[..], &flow].concat()));
    assert_eq!(
        [&[][..], &[("poll".into(), true)]].map(|list| path(&context, list).0.remove(0)),
        ["poll 70", "make 75"]
    );
}
