//! How many threads are busy, and the colours that a legend explains.

use analysis::{context::Context, parallelism, scene::legend::legend};
use api::{
    legend::{ColorRule, Coloring},
    parallelism::{Parallelism, SerialInterval, WorkDefinition},
    query::{Scope, TimeKind},
    trace::{Color, Interval},
};
use fastrand::Rng;
use pollster::block_on;
use view::verdict;

use crate::{generate::*, support::*};

fn parallelism(events: &[impl AsRef<str>], workload: &WorkDefinition, range: Option<Interval>) -> Parallelism {
    block_on(parallelism::parallelism(&Context::new(trace(events)), workload, range)).unwrap()
}

#[test]
fn parallelism_equals_a_count_of_every_nanosecond() {
    for seed in 0..200 {
        let mut rng = Rng::with_seed(seed);
        let (threads, mut events) = (rng.usize(1..6), vec!["i origin 0".to_owned()]);
        let mut busy = vec![Vec::new(); threads];
        for (tid, busy) in busy.iter_mut().enumerate() {
            let (count, shift) = (rng.usize(1..40), rng.u32(..100));
            // Parents come first, so the innermost slice has the last word.
            for Call { name, start, end, .. } in call_tree(&mut rng, count) {
                let (name, start, end) = (if name == "f0" { "lock_wait" } else { &name }, start + shift, end + shift);
                events.push(format!(r#"X {name} {start}e-3+{}e-3 "tid":{tid}"#, end - start));
                busy.resize(busy.len().max(end as usize), false);
                busy[start as usize..end as usize].fill(name != "lock_wait" && name != "f1");
            }
        }
        let whole = busy.iter().map(Vec::len).max().unwrap();
        let start = rng.usize(..whole);
        let times = if seed % 3 == 0 { 0..whole } else { start..rng.usize(start + 1..=whole) };

        let is_busy = |thread: &Vec<bool>, time: usize| thread.get(time) == Some(&true);
        let counts = times.clone().map(|time| busy.iter().filter(|thread| is_busy(thread, time)).count());
        let mut by_count = vec![0; counts.clone().max().unwrap() + 1];
        counts.for_each(|count| by_count[count] += 1);
        let workers = busy.iter().filter(|thread| times.clone().any(|time| is_busy(thread, time))).count();

        let range = Interval { start: times.start as i64, end: times.end as i64 };
        let found = parallelism(
            &events,
            &WorkDefinition { wait_overrides: vec![("f1".into(), true)], ..WorkDefinition::default() },
            Some(range),
        );
        assert_eq!(
            (&found.by_count, (found.threads + found.coordinators) as usize),
            (&by_count, workers),
            "seed {seed}"
        );
        assert!(
            found.serial.iter().map(|interval| interval.busy).sum::<i64>() <= *by_count.get(1).unwrap_or(&0),
            "seed {seed}"
        );
    }
}

const BUILD: [&str; 6] = [
    r#"X plan 0+100 "cat":"setup""#,
    r#"X compile 100+200 "cat":"cc","args":{"lang":"c"}"#,
    r#"X compile 100+300 "tid":2,"cat":"cc","args":{"lang":"rust"}"#,
    r#"X assemble 300+100 "cat":"cc""#,
    r#"X link 400+600 "tid":2,"cat":"ld""#,
    r#"X strip 900+100 "tid":2,"cat":"ld""#,
];

#[test]
fn serial_stretches_are_ranked_and_name_what_ran() {
    let found = parallelism(&BUILD, &WorkDefinition::default(), None);
    let ran = |stretch: &SerialInterval| {
        let names: Vec<_> = stretch.ran.iter().map(|(name, _, time)| format!("{} {}", *name, *time / 1000)).collect();
        format!("{} on {}: {}", stretch.interval.start / 1000, stretch.thread, names.join(", "))
    };
    let stretches: Vec<_> = found.serial.iter().map(ran).collect();
    assert_eq!(stretches, ["400 on Thread 2: link 500, strip 100", "0 on Thread 1: plan 100"]);
    assert_eq!(found.average(), 1.3);
}

#[test]
fn slices_that_overlap_on_one_thread_count_once_and_a_filter_chooses_the_work() {
    assert_eq!(parallelism(&["X a 0+6", "X b 4+6"], &WorkDefinition::default(), None).by_count, [0, 10_000]);
    let workload = WorkDefinition { scope: Some(filtered(r#"name == "compile""#)), ..WorkDefinition::default() };
    assert_eq!(parallelism(&BUILD, &workload, None).by_count, [700_000, 100_000, 200_000]);
}

#[test]
fn the_summaries_that_bazel_and_clang_write_are_not_busy_time() {
    let clang = r#"{"ph":"X","name":"Total ExecuteCompiler","ts":0,"dur":9,"pid":1,"tid":3}"#;
    let text =
        file(&["X a 0+9", r#"X b 0+9 "tid":2,"cat":"critical path component""#]).replace(']', &format!(",{clang}]"));
    let found =
        block_on(parallelism::parallelism(&Context::new(open(text)), &WorkDefinition::default(), None)).unwrap();
    assert_eq!((found.by_count, found.threads), (vec![0, 9000], 1));
}

#[test]
fn a_legend_follows_its_grouping_its_range_and_the_users_colours() {
    let context = Context::new(trace(&BUILD));
    let legend = |scope: &Scope, by: &str, rules| {
        block_on(legend(&context, scope, &Coloring { by: by.into(), is_adaptive: true, rules })).unwrap().entries
    };
    let totals = |scope, by| {
        Vec::from_iter(
            legend(&scope, by, vec![])
                .iter()
                .map(|entry| format!("{} {} {}", entry.name, entry.count, entry.total / 1e3)),
        )
    };
    let early = Scope { range: Some(Interval { start: 50_000, end: 250_000 }), ..Scope::default() };
    assert_eq!(totals(early.clone(), ""), ["compile 2 300", "plan 1 50"]);
    assert_eq!(totals(early.clone(), "category"), ["cc 2 300", "setup 1 50"]);
    assert_eq!(totals(filtered(r#"name == "compile""#), "args.lang"), ["rust 1 300", "c 1 200"]);

    let colors = legend(&early, "", vec![ColorRule { pattern: "p*n".into(), rgb: [1, 2, 3] }]);
    assert_eq!([colors[0].color, colors[1].color].map(Some), [Color::distinct(1), Color::custom(0)]);
}

#[test]
fn a_longer_baseline_leaves_the_parallelism_as_it_is() {
    let (after, before) = (file(&["X a 0+10"]), file(&["X a 0+40"]));
    let context = Context::new(merge(&[("after", 1, after), ("before", 0, before)]));
    let found = block_on(parallelism::parallelism(&context, &WorkDefinition::default(), None)).unwrap();
    assert_eq!((found.elapsed, found.average()), (10_000, 1.0));
}

#[test]
fn the_share_is_of_the_cpus_where_threads_outnumber_them() {
    let sentence = |threads, cpus| {
        let found = Parallelism { elapsed: 100, by_count: vec![0, 50, 50], threads, cpus, ..Parallelism::default() };
        verdict::parallelism(&found)[0].clone()
    };
    assert_eq!(sentence(10, 2), "On average 1.50 of 10 threads were busy, on 2 CPUs: 75% parallelism.");
    assert_eq!(sentence(3, 8), "On average 1.50 of 3 threads were busy, and at most 2: 50% parallelism.");
    assert_eq!(sentence(3, 0), sentence(3, 8));
}

#[test]
fn without_idle_time_a_wrapper_has_no_row_and_what_it_holds_is_whole() {
    let wrapper = r#"{"ph":"X","cat":"Trace","name":"PyTorch Profiler (0)","pid":1,"tid":1,"ts":0,"dur":100}"#;
    let text = format!(r#"[{wrapper},{{"ph":"X","name":"step","pid":1,"tid":1,"ts":10,"dur":30}}]"#);
    let (context, mut request) = (Context::new(open(text)), table_of(Scope::default(), ""));
    let all = listed(&context, &request);
    request.query.excluded = TimeKind::Idle.into();
    assert_eq!((all.len(), &all[1..]), (2, &listed(&context, &request)[..]));
}

#[test]
fn without_idle_time_the_samples_of_a_halted_cpu_are_left_out() {
    let (context, mut request) =
        (Context::new(open("do_idle;pv_native_safe_halt 9\nwork 1\n")), table_of(Scope::default(), ""));
    request.query.excluded = TimeKind::Idle.into();
    assert_eq!(listed(&context, &request), ["work 1 1 1"]);
}

#[test]
fn work_within_an_idle_slice_stays_in_the_total_of_what_a_filter_keeps() {
    let context = Context::new(trace(&["X outer 0+100", "X (idle) 10+50", "X inner 20+10"]));
    let totals = ["", r#"name == "outer""#].map(|filter| {
        let mut request = table_of(filtered(filter), "");
        request.query.excluded = TimeKind::Idle.into();
        listed(&context, &request).remove(0)
    });
    assert_eq!(totals, ["outer 1 50000 60000"; 2]);
}

/// Thread 1 runs for 60 µs of 100, with a sample of `hash` and then two of `spin`.
fn scheduled() -> Context {
    let head = |time: u32| format!("app 1 [000] 1.{time:06}:");
    let switch = |time, from, to| {
        let states = format!("prev_comm=app prev_pid={from} prev_prio=120 prev_state=S");
        format!(
            "app {from} [000] 1.{time:06}: sched:sched_switch: {states} ==> next_comm=app next_pid={to} next_prio=120\n\n"
        )
    };
    let sample = |time, name| format!("{} 20000 cpu-clock:\n\t1 {name} (app)\n\t2 main (app)\n\n", head(time));
    let text = [
        switch(0, 0, 1),
        sample(0, "hash"),
        sample(20, "spin"),
        sample(40, "spin"),
        switch(60, 1, 0),
        switch(100, 0, 2),
    ];
    Context::new(open(text.concat()))
}

#[test]
fn beside_a_schedulers_states_the_samples_say_what_a_filter_keeps_and_what_waits() {
    let context = scheduled();
    let busy = |workload| block_on(parallelism::parallelism(&context, &workload, None)).unwrap().busy() / 1e3;
    let with_filter = |filter| busy(WorkDefinition { scope: Some(filtered(filter)), ..WorkDefinition::default() });
    assert_eq!([r#"name == "hash""#, r#"stack ~ "main""#, "tid == 1"].map(with_filter), [20.0, 60.0, 60.0]);
    assert_eq!(busy(WorkDefinition { wait_overrides: vec![("spin".into(), true)], ..WorkDefinition::default() }), 20.0);
}

#[test]
fn a_deep_stack_that_waits_at_every_level_is_described() {
    let depth = 20_000;
    let level =
        |level| [format!("X work {}+{}", 2 * level, 4 * (depth - level)), format!("X wait {}+1", 2 * level + 1)];
    let found = parallelism(&(0..depth).flat_map(level).collect::<Vec<_>>(), &WorkDefinition::default(), None);
    assert_eq!((&*found.serial[0].ran[0].0, found.serial[0].ran[0].2), ("work", 3000 * depth));
}
