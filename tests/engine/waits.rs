//! Why a thread waited.

use pollster::block_on;
use std::collections::BTreeMap;

use analysis::{
    context::Context,
    event::details,
    flows::{path_breakdown, rerouted_flows},
    trace_info::trace_info,
    waits::{threads::thread_times, wait_flame, wakeup::wakeup_details},
};
use api::{
    flame::{Flame, FlameNode, FlameRequest},
    flows::PathTarget,
    trace::{CauseKind, EventId, Interval, ThreadState, Window},
    waits::{Blocker, FlameStyle, WaitFlame, WaitQuery},
};
use fastrand::Rng;
use view::{
    layout::{Arrangement, Layout},
    verdict::{breakdown_as_tsv, total, verdict},
};

use crate::{
    kernel::{Form, Tick, blame, micros, perf, simulate, text, track_of, waits},
    support::{ids, try_open},
};

/// 1 and 2 wait for a lock that 3 holds. 2 gets it first, and passes it on.
const CONVOY: [&str; 13] = [
    "0 0 0 out R 3",
    "0 1 0 out R 1",
    "10 1 1 out S 2 @ main;lock;k.futex",
    "20 1 2 out S 0 @ main;lock;k.futex",
    "30 0 3 sample @ main;rebuild",
    "60 0 3 sample @ main;rebuild",
    "80 0 3 sample @ main;unlock",
    "90 0 3 wake 2 @ main;unlock;k.futex_wake",
    "92 1 0 out R 2",
    "100 1 2 wake 1 @ main;unlock",
    "110 1 2 out S 1",
    "120 1 1 out X 0",
    "130 0 3 out S 0",
];

fn flame(context: &Context, tid: i64, style: FlameStyle, window: Option<Window>) -> Flame {
    let of = WaitFlame { waiter: WaitQuery { track: track_of(&context.trace, tid), range: None }, style, window };
    let (query, zoom, search) = Default::default();
    let request =
        FlameRequest { query, is_inverted: false, zoom, min_share: 1e-4, max_rows: 500, search, waits: Some(of) };
    block_on(wait_flame(context, of, &request)).unwrap()
}

/// Each box with time of its own, as "outermost;…;leaf microseconds", from left to right.
fn leaves(flame: &Flame) -> Vec<String> {
    let mut boxes: Vec<_> = flame.nodes.iter().filter(|node| node.self_weight > 0.0).collect();
    boxes.sort_by(|a, b| a.left.total_cmp(&b.left));
    let path = |leaf| {
        let upward = std::iter::successors(Some(leaf), |node: &&FlameNode| flame.nodes.get(node.parent as usize));
        let mut names: Vec<_> =
            upward.take_while(|node| node.depth > 0).map(|node| &*flame.row_keys[node.heading as usize].name).collect();
        names.reverse();
        format!("{} {}", names.join(";").replace(" -[x]", ""), leaf.self_weight / 1000.0)
    };
    boxes.into_iter().map(path).collect()
}

#[test]
fn a_convoy_is_blamed_on_the_end_of_the_chain() {
    let context = perf(&CONVOY);
    assert_eq!(waits(&context, 1), ["t:3 70", "t:2 20"]);
    let whole = blame(&context, 1, None);
    assert_eq!(
        (whole.waits[0].via.clone(), whole.waits[0].blocked_in.clone()),
        (Some(("t:2 -[x]".into(), 1.0)), Some(("lock".into(), 1.0)))
    );
    assert_eq!(
        verdict(&whole).replace(" -[x]", ""),
        "t:1 was blocked 90.0 µs; 70.0 µs of that waiting for t:3, mostly in rebuild. It also waited 10.0 µs for a CPU; all of that behind t:2."
    );
    assert_eq!(
        breakdown_as_tsv(&blame(&context, 1, Some(micros(85, 105)))),
        "category\tseconds\nRunnable, behind other threads\t0.000005000\nBlocked on a running thread\t0.000013000\n\
         Blocked on a thread that had no CPU\t0.000002000\nTotal\t0.000020000\n"
    );
}

#[test]
fn in_time_order_each_wakers_stack_stands_on_the_sleepers() {
    let (context, window) = (perf(&CONVOY), Window { start: 40e3, end: 100e3 });
    let chain = "t:1 (1);main;lock;t:2 (2);main;lock";
    assert_eq!(
        leaves(&flame(&context, 1, FlameStyle::default(), Some(window))),
        [
            format!("{chain};… t:3 (3);main;rebuild 30"),
            format!("{chain};… t:3 (3);main;unlock 20"),
            format!("{chain};waiting for a CPU;CPU idle 2"),
            "t:1 (1);main;lock;t:2 (2);running, no samples 8".into()
        ]
    );
}

#[test]
fn the_merged_graph_can_show_the_kernel_and_drop_the_tids() {
    let merged = flame(&perf(&CONVOY), 1, FlameStyle { has_kernel_frames: true, merges_threads: true }, None);
    assert_eq!(leaves(&merged)[0], "t:1;main;lock;futex;t:2;main;lock;futex;t:3;main;rebuild 50");
    assert_eq!(merged.nodes[0].total, 120e3);
}

#[test]
fn a_polling_loop_is_one_wait() {
    let polled = |frame: &str, first_ending: &str, awake: u32| {
        let sleep = |time| format!("{time} 0 1 out S 0 @ main;k.{frame}");
        let lines = [
            "0 0 0 out R 1".into(),
            "0 1 0 out R 2".into(),
            sleep(0),
            format!("500 0 0 wake 1 @ k.{first_ending}"),
            "500 0 0 out R 1".into(),
            sleep(500 + awake),
            "900 1 2 wake 1".into(),
            "900 0 0 out R 1".into(),
        ];
        waits(&perf(&lines), 1)
    };
    assert_eq!(polled("schedule_hrtimeout_range_clock", "hrtimer_wakeup", 100), ["t:2 800"]);
    assert_eq!(polled("schedule_hrtimeout_range_clock", "hrtimer_wakeup", 101), ["timer 500", "t:2 299"]);
    assert_eq!(polled("do_nanosleep", "hrtimer_wakeup", 100), ["timer 500", "t:2 300"]);
    assert_eq!(polled("schedule_hrtimeout_range", "net_rx_action", 100), ["network 500", "t:2 300"]);
}

#[test]
fn the_time_before_a_waker_was_forked_is_its_parents() {
    let context =
        perf(&["0 0 0 out R 1", "0 0 1 out S 2", "30 0 2 new 3", "30 0 2 out S 3", "40 0 3 wake 1", "40 0 3 out X 1"]);
    assert_eq!(waits(&context, 1), ["t:2 30", "t:3 10"]);
}

#[test]
fn a_cpu_that_the_file_says_nothing_of_was_not_idle() {
    let context = perf(&["0 0 1 wake 2", "50 1 3 out S 2"]);
    let cpu_contenders = blame(&context, 2, None).cpu_contenders;
    assert_eq!(
        cpu_contenders.iter().map(|wait| (wait.blocker, wait.time)).collect::<Vec<_>>(),
        [(Blocker::Unknown, 50_000)]
    );
}

#[test]
fn a_thread_that_hangs_is_said_to() {
    let context = perf(&["0 0 0 out R 1", "5 0 1 out S 2", "100 0 2 out S 0"]);
    assert!(
        verdict(&blame(&context, 1, None)).ends_with("It was still blocked when the recording ended, after 95.0 µs.")
    );
}

#[test]
fn a_sample_serves_only_its_own_run() {
    let context = perf(&["0 0 0 out R 1", "5 0 1 out S 0", "6 0 0 out R 1", "8 0 1 sample @ main", "9 0 1 out X 0"]);
    assert!(
        breakdown_as_tsv(&blame(&context, 1, None))
            .contains("Running, sampled\t0.000003000\nRunning, not sampled\t0.000005000")
    );
}

#[test]
fn a_run_tells_who_woke_it_and_whom_it_then_waited_behind() {
    let trace = perf(&CONVOY).trace;
    let told = wakeup_details(&trace, EventId::new(track_of(&trace, 1), 0, 3)).unwrap();
    assert_eq!((told.waker.clone().unwrap().id.track, told.cpu), (track_of(&trace, 2), Some(1)));
    assert_eq!((&*told.wake_stack[0].0, told.stack[0].clone()), ("unlock", ("futex".into(), true)));
    assert_eq!((told.queued.clone().unwrap().interval, told.cpu_contenders[0].1), (micros(100, 110), 10_000));
    let cpu = trace.tracks().find(|&(_, track)| track.name == "CPU 1").unwrap().0;
    assert_eq!(wakeup_details(&trace, EventId::new(cpu, 0, 3)), Some(told));
}

/// The slow twin: for each microsecond alone, the tid at the end of the chain, 0 for a timer, or none.
fn blockers(ticks: &[Vec<Tick>], tid: usize, range: Interval) -> BTreeMap<Option<usize>, i64> {
    let first_run = ticks[tid].iter().position(|tick| !tick.state.is_blocked()).unwrap_or(0);
    let mut found = BTreeMap::new();
    for time in (first_run..ticks[tid].len()).filter(|&time| (range.start..range.end).contains(&(1000 * time as i64))) {
        if ticks[tid][time].state.is_blocked() && ticks[tid][time].waker.is_some() {
            let mut end = Some(tid);
            while let Some(tick) = end
                .filter(|&thread| thread != 0)
                .map(|thread| ticks[thread][time])
                .filter(|tick| tick.state.is_blocked())
            {
                end = tick.waker;
            }
            *found.entry(end).or_default() += 1000;
        }
    }
    found
}

#[test]
fn blame_agrees_with_following_each_microsecond_alone() {
    for seed in 0..40 {
        let mut rng = Rng::with_seed(seed);
        let (threads, cpus) = (rng.usize(2..9), rng.usize(1..4));
        let simulation = simulate(&mut rng, threads, cpus, 400);
        let (context, range) = (perf(&simulation.lines), micros(rng.i64(0..100), rng.i64(200..500)));
        for tid in 1..=threads {
            let found = blame(&context, tid as i64, Some(range)).waits.into_iter().map(|wait| match wait.blocker {
                Blocker::Thread { tid, .. } => (Some(tid as usize), wait.time),
                Blocker::Cause(CauseKind::Timer) => (Some(0), wait.time),
                _ => (None, wait.time),
            });
            assert_eq!(found.collect::<BTreeMap<_, _>>(), blockers(&simulation.ticks, tid, range), "seed {seed}");
            let lived: i64 = blame(&context, tid as i64, Some(range)).time_breakdown.iter().map(|line| line.time).sum();
            assert_eq!(lived, range.clipped(micros(0, 399)).duration(), "seed {seed}");
        }
    }
}

/// Lines are lost, repeated, retimed and given to other tasks, which also makes rings of wakers.
fn damaged(rng: &mut Rng) -> Context {
    let whole = simulate(rng, 5, 2, 300).lines;
    let mut lines = Vec::new();
    for line in &whole {
        let (time, cpu, tid) = (line.split(' ').next().unwrap(), rng.u32(..3), rng.u32(..6));
        let other = rng.u32(..6);
        let extra = [
            format!("wake {other} @ k.schedule_hrtimeout_range"),
            format!("out {} {other} @ k.schedule_hrtimeout_range", ["S", "X", "R"][rng.usize(..3)]),
            format!("new {other}"),
            "sample @ main;a".into(),
            format!("sched:sched_process_exec: filename=x pid={other} old_pid={tid}"),
            format!(
                "block:block_rq_{}: 8,0 W 0 () {} + 8 [x]",
                ["insert", "issue", "complete"][rng.usize(..3)],
                other % 2
            ),
            format!("wake {other} @ k.bio_endio"),
            format!("probe:{}: sk=1", ["tcp_sendmsg", "tcp_rcv_established"][rng.usize(..2)]),
        ];
        match rng.u32(..8) {
            0 => {}
            1 | 2 => lines.push(format!("{time} {cpu} {tid} {}", extra[rng.usize(..extra.len())])),
            3 => lines.push(format!("{} {}", rng.u32(..300), line.split_once(' ').unwrap().1)),
            _ => lines.push(line.clone()),
        }
    }
    let text = text(&lines, Form::Perf);
    Context::new(
        try_open(if rng.u32(..4) == 0 { text.replace(" [000]", "").replace(" [001]", "") } else { text }).unwrap(),
    )
}

#[test]
fn the_account_sums_to_the_lifetime_whatever_was_lost() {
    for seed in 0..150 {
        let mut rng = Rng::with_seed(seed);
        let context = damaged(&mut rng);
        let (trace, range) = (&context.trace, rng.bool().then(|| micros(rng.i64(0..150), rng.i64(150..320))));
        for thread in block_on(thread_times(trace, range)) {
            let within = range.unwrap_or(Interval::ALL).shifted(trace.origin(0));
            let slices: Vec<_> = trace.track(thread.track).unwrap().rows()[0].iter().collect();
            assert!(slices.windows(2).all(|pair| pair[0].end() <= pair[1].start), "seed {seed}");
            let lifetime: i64 = slices.iter().map(|slice| slice.interval().clipped(within).duration()).sum();
            let blame = blame(&context, thread.tid, range);
            assert_eq!(blame.time_breakdown.iter().map(|line| line.time).sum::<i64>(), lifetime, "seed {seed}");
            assert_eq!(
                (total(&blame.waits), total(&blame.cpu_contenders)),
                (thread.blocked, thread.runnable),
                "seed {seed}"
            );
        }
    }
}

#[test]
fn a_child_never_exceeds_its_parent() {
    for seed in 0..60 {
        let context = damaged(&mut Rng::with_seed(seed));
        for window in [None, Some(Window { start: 20e3, end: 250e3 })] {
            let Flame { nodes: boxes, .. } = flame(&context, 1, FlameStyle::default(), window);
            let mut in_children = vec![0.0; boxes.len()];
            for child in &boxes[1..] {
                let parent = boxes[child.parent as usize];
                in_children[child.parent as usize] += child.total;
                assert!(
                    child.left > parent.left - 1e-5 && child.left + child.width < parent.left + parent.width + 1e-5
                );
            }
            assert!(
                boxes.len() > 3 && boxes.iter().zip(in_children).all(|(node, sum)| sum <= node.total),
                "seed {seed}"
            );
        }
    }
}

#[test]
fn every_event_of_a_damaged_recording_has_details_and_a_path() {
    for seed in 0..12 {
        let context = damaged(&mut Rng::with_seed(seed));
        let trace = &context.trace;
        for id in ids(trace) {
            let end = details::event_details(trace, id).unwrap().summary.interval.end;
            assert!(
                wakeup_details(trace, id).is_some()
                    || id.row > 0
                    || trace.track(id.track).unwrap().thread_states().is_none()
            );
            let shares =
                block_on(path_breakdown(&context, PathTarget { row: None, track: id.track, time: end }, None, &[]));
            assert!(shares.list.iter().map(|share| share.time).sum::<i64>() <= end, "seed {seed}");
        }
        let layout = Layout::new(&trace_info(trace), &Arrangement { idle_divisor: Some(4), ..Default::default() });
        for flow in block_on(rerouted_flows(&context, 4))[0].touching(Interval::ALL, usize::MAX).0 {
            assert!(layout.has(flow.from(0).track) && layout.has(flow.to(0).track), "seed {seed}");
        }
    }
}

#[test]
fn a_ring_of_wakers_ends() {
    // 2 sleeps through 1's first poll, and 1 wakes it. Then 2 ends 1's polling, which makes it the waker of that poll too.
    let poll = "out S 2 @ k.poll_schedule_timeout";
    let context = perf(&[
        "0 0 0 out R 1",
        &format!("0 0 1 {poll}"),
        "0 0 2 out S 0",
        "50 0 0 wake 1 @ k.hrtimer_wakeup",
        "50 0 0 out R 1",
        "55 0 1 wake 2",
        &format!("60 0 1 {poll}"),
        "70 0 2 wake 1",
        "70 0 2 out S 1",
    ]);
    assert_eq!(waits(&context, 1), ["unknown 50", "t:2 10"]);
}

#[test]
fn a_chain_of_thousands_of_threads_needs_no_deep_recursion() {
    const LAST: usize = 5000;
    let asleep = (0..LAST).map(|tid| format!("0 0 {tid} out S {}", tid + 1));
    let woken = (2..=LAST)
        .rev()
        .flat_map(|tid| [format!("9 0 {tid} wake {}", tid - 1), format!("9 0 {tid} out X {}", tid - 1)]);
    let context = perf(&asleep.chain(woken).collect::<Vec<_>>());
    assert_eq!(waits(&context, 1), [format!("t:{LAST} 9")]);
    assert_eq!(
        context.trace.track(track_of(&context.trace, 1)).unwrap().thread_states().unwrap().state_span(1).1.state,
        ThreadState::Sleeping
    );
}
