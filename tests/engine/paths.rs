//! What is read from flows of any kind: the order of rows, the summary view and the critical path.

use std::cmp::Reverse;

use analysis::{
    context::Context,
    flows::{order_by_flows, path_breakdown, path_in, rerouted_flows},
    trace_info::trace_info,
};
use api::{
    flows::{PathBreakdown, PathTarget},
    trace::{FlowKind, Interval, TrackId, Window},
};
use fastrand::Rng;
use model::{Flows, RecordedId, Trace};
use pollster::block_on;
use view::layout::{Arrangement, Layout};

use crate::{
    kernel::{Form, micros, perf, simulate, text, track_of},
    support::{open, trace},
};

fn tid(trace: &Trace, track: TrackId) -> String {
    let track = trace.track(track).unwrap();
    if let Some(RecordedId::Number(tid)) = track.thread { tid.to_string() } else { track.name.clone() }
}

fn path(context: &Context, track: TrackId, time: i64) -> Vec<String> {
    let segments = block_on(path_in(
        context,
        PathTarget { row: None, track, time: time * 1000 },
        Window { start: 0.0, end: 1e6 },
        1 << 20,
        &[],
    ));
    segments
        .iter()
        .map(|segment| {
            format!(
                "{} {}-{}",
                tid(&context.trace, segment.track),
                segment.interval.start / 1000,
                segment.interval.end / 1000
            )
        })
        .collect()
}

fn listed(trace: &Trace, flows: &Flows) -> Vec<(String, i64, String, FlowKind)> {
    let all = flows.touching(Interval::ALL, usize::MAX).0;
    all.map(|flow| {
        (
            tid(trace, flow.from(0).track),
            (flow.from_time - trace.origin(0)) / 1000,
            tid(trace, flow.to(0).track),
            flow.kind,
        )
    })
    .collect()
}

fn flow(id: u32, (from, start): (u32, u32), (to, end): (u32, u32)) -> [String; 2] {
    [format!(r#"s go {start} "tid":{from},"id":{id}"#), format!(r#"f go {end} "tid":{to},"id":{id},"bp":"e""#)]
}

/// Thread 1 launches three kernels on stream 7. The second is queued long before the first ends.
fn launches() -> Context {
    let slices = ["X step 0+100", "X launch 10+2", "X launch 14+2", "X launch 90+2"].map(String::from);
    let kernels = ["a 15+30", "b 45+20", "c 95+10"].map(|kernel| format!(r#"X {kernel} "tid":7"#));
    let flows = [flow(1, (1, 10), (7, 15)), flow(2, (1, 14), (7, 45)), flow(3, (1, 90), (7, 95))];
    Context::new(trace(&[&slices[..], &kernels, flows.as_flattened()].concat()))
}

#[test]
fn a_kernel_waited_for_its_launch_only_if_its_stream_was_free() {
    let context = launches();
    let stream = track_of(&context.trace, 7);
    assert_eq!(path(&context, stream, 105), ["1 0-90", "7 95-105"]);
    assert_eq!(path(&context, stream, 65), ["1 0-10", "7 15-65"]);
    let shares =
        |time, range| block_on(path_breakdown(&context, PathTarget { row: None, track: stream, time }, range, &[]));
    let listed = |shares: PathBreakdown| {
        shares.list.iter().map(|share| format!("{} {}", share.what, share.time / 1000)).collect::<Vec<_>>()
    };
    assert_eq!(listed(shares(65_000, None)), ["a 30", "b 20", "step 10", "(flow latency) 5"]);
    assert_eq!(listed(shares(105_000, Some(micros(5, 92)))), ["step 81", "launch 4", "(flow latency) 2"]);
    let hops: Vec<_> = shares(105_000, None).hops.into_iter().map(|(hop, _)| hop.name).collect();
    assert_eq!(hops, ["c", "launch"]);
}

#[test]
fn a_path_goes_through_wakers_and_disks_but_stays_with_a_timer() {
    let context = perf(&[
        "0 0 0 out R 2",
        "5 0 2 out S 0",
        "10 0 0 wake 2 @ k.hrtimer_wakeup",
        "10 0 0 out R 2",
        "12 0 2 block:block_rq_issue: 8,0 R 512 () 64 + 1 [a]",
        "13 0 2 out D 0",
        "30 0 0 block:block_rq_complete: 8,0 R () 64 + 1 [0]",
        "30 0 0 wake 2 @ k.bio_endio",
        "31 0 0 out R 2",
        "40 0 2 wake 1",
        "44 0 2 out S 1",
        "50 0 1 out S 0",
    ]);
    let expected = ["2 0-12", "disk 8,0 12-30", "2 30-40", "1 40-50"];
    assert_eq!(path(&context, track_of(&context.trace, 1), 50), expected);
    assert_eq!(path(&context, context.trace.tracks().next().unwrap().0, 50), expected);
}

#[test]
fn a_moment_inside_a_sleep_leads_to_who_is_holding_it_up() {
    let context = perf(&["0 0 0 out R 1", "5 0 1 out S 2", "20 0 2 wake 1", "21 0 2 out S 1"]);
    assert_eq!(path(&context, track_of(&context.trace, 1), 15), ["2 5-15", "1 15-15"]);
}

#[test]
fn a_thread_that_never_leaves_its_cpu_is_the_busiest() {
    let trace = perf(&["0 1 9 sample", "1 0 0 out R 1", "50 0 1 out S 0", "99 1 9 sample"]).trace;
    let info = trace_info(&trace);
    assert_eq!((&*info.groups[1].tracks[0].name, info.groups[1].tracks[0].busy), ("t:9 -[x]", Some(99_000)));
}

#[test]
fn flows_in_a_circle_give_a_path_that_ends() {
    let slices = [r#"X a 0+9 "tid":1"#, r#"X b 0+9 "tid":2"#].map(String::from);
    let context = Context::new(trace(&[slices, flow(1, (1, 5), (2, 5)), flow(2, (2, 5), (1, 5))].concat()));
    assert_eq!(path(&context, track_of(&context.trace, 1), 9), ["1 0-5", "2 5-5", "1 5-9"]);
}

#[test]
fn the_summary_reroutes_flows_through_threads_that_it_hides() {
    let relay = |first_leaves: u32, second_wake: &str| {
        let context = perf(&[
            "0 0 0 out R 1",
            "1000 0 1 wake 2 @ main",
            "1001 1 0 out R 2",
            "1002 1 2 out R 4",
            "1002 1 4 out S 2",
            second_wake,
            "1004 1 2 out S 3",
            &format!("{first_leaves} 0 1 out S 0"),
            "3000 1 3 out S 0",
        ]);
        let (info, trace) = (trace_info(&context.trace), &context.trace);
        let layout = Layout::new(&info, &Arrangement { idle_divisor: Some(300), ..Default::default() });
        assert_eq!([1, 2, 3].map(|tid| layout.has(track_of(trace, tid))), [true, false, true]);
        listed(trace, &block_on(rerouted_flows(&context, 300))[0])
    };
    assert_eq!(relay(1010, "1003 1 2 wake 3"), [("1".into(), 1000, "3".into(), FlowKind::SyncWakeup)]);
    assert_eq!(relay(1500, "1003 1 2 wake 3"), [("1".into(), 1000, "3".into(), FlowKind::Wakeup)]);
    assert_eq!(relay(1010, "1003 1 2 wake 3 @ k.hrtimer_wakeup"), []);
}

#[test]
fn the_summary_reroutes_flows_only_within_one_task() {
    let slices =
        [r#"X a 0+1000 "tid":1"#, r#"X pass 100+2 "tid":2"#, r#"X own 200+2 "tid":2"#, r#"X b 0+1000 "tid":3"#]
            .map(String::from);
    let flows = [flow(1, (1, 90), (2, 100)), flow(2, (2, 101), (3, 110)), flow(3, (2, 201), (3, 210))];
    let context = Context::new(trace(&[&slices[..], flows.as_flattened()].concat()));
    assert_eq!(
        listed(&context.trace, &block_on(rerouted_flows(&context, 100))[0]),
        [("1".into(), 90, "3".into(), FlowKind::Flow)]
    );
}

/// The slow twin: it compares each row with every other.
fn slow_order(trace: &Trace) -> Vec<TrackId> {
    let flows: Vec<_> = trace.files().next().unwrap().1.flows.touching(Interval::ALL, usize::MAX).0.collect();
    let mut left: Vec<_> = trace.tracks().filter(|&(_, track)| track.thread_states().is_some()).collect();
    let mut order: Vec<(TrackId, &str)> = Vec::new();
    while let Some(best) = (0..left.len()).max_by_key(|&place| {
        let (id, track) = left[place];
        let affinity = order.last().map_or(0, |&(last, name)| {
            let joins = |ends: [TrackId; 2]| ends == [id, last] || ends == [last, id];
            let bonus = if name.split('/').next() == track.name.split('/').next() { 40 } else { 0 };
            bonus + flows.iter().filter(|flow| joins([flow.from(0).track, flow.to(0).track])).count()
        });
        (affinity, track.thread_states().unwrap().running, Reverse(tid(trace, id).parse::<u32>().unwrap()))
    }) {
        let (id, track) = left.remove(best);
        order.push((id, &track.name));
    }
    order.into_iter().map(|(track, _)| track).collect()
}

#[test]
fn the_order_by_flows_is_that_of_comparing_all_rows() {
    for seed in 0..30 {
        let mut rng = Rng::with_seed(seed);
        let (threads, length) = (rng.usize(2..30), rng.usize(20..4000));
        let lines = text(&simulate(&mut rng, threads, 3, length).lines, Form::Perf);
        let context = Context::new(open(lines.replace("t:1", "pool/").replace("t:2", "io/")));
        assert_eq!(block_on(order_by_flows(&context, None)), slow_order(&context.trace), "seed {seed}");
    }
}
