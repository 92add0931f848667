//! What resembles a problem and is none, beside the nearest case that is one.

use api::findings::Rule;

use super::titles_of;
use crate::support::{open, trace};

fn count(rule: Rule, events: &[String]) -> usize {
    titles_of(rule, trace(events)).len()
}

#[test]
fn a_condition_variable_is_no_contended_lock() {
    let waits_in = |outer: &str| {
        let round =
            |n: usize| [format!("X {outer} {}+9000", n * 10_000), format!("X pthread_mutex_lock {}+8000", n * 10_000)];
        Vec::from_iter((0..20).flat_map(round))
    };
    assert_eq!(
        titles_of(Rule::LockContention, trace(&waits_in("update"))),
        ["Thread 1 waited 160 ms for a lock in update"]
    );
    assert_eq!(count(Rule::LockContention, &waits_in("pthread_cond_wait")), 0);
}

#[test]
fn a_timer_is_no_blocking_call() {
    let blocked_in = |callee: &str| ["X save 0+500000".into(), format!("X {callee} 1+400000")];
    assert_eq!(titles_of(Rule::BlockingCall, trace(&blocked_in("fsync"))), ["Thread 1 waited 400 ms for I/O in save"]);
    assert_eq!(count(Rule::BlockingCall, &blocked_in("nanosleep")), 0);
}

#[test]
fn a_wrapper_or_a_nearly_idle_program_has_no_hot_spot() {
    let tasks = |name: &str, period: usize| Vec::from_iter((0..50).map(|n| format!("X {name} {}+1000", n * period)));
    assert_eq!(count(Rule::HotSpot, &tasks("decode", 1000)), 1);
    assert_eq!(count(Rule::HotSpot, &tasks("RunTask", 1000)), 0);
    assert_eq!(count(Rule::HotSpot, &tasks("decode", 100_000)), 0);
}

#[test]
fn time_in_the_standard_library_is_the_caller_s() {
    let stacks = (0..10)
        .map(|n| format!("main;validate;std::regex::step{n} 60\n"))
        .chain((0..10).map(|n| format!("main;other{n} 40\n")));
    let titles = titles_of(Rule::HotSpot, open(stacks.collect::<String>()));
    assert_eq!(titles, ["validate, with its library calls, accounts for 60% of the samples (600)"]);
}

#[test]
fn a_first_call_or_inputs_of_many_sizes_make_no_outlier() {
    let calls = |length: fn(usize) -> usize| {
        let starts = (0..40).scan(0, |start, n| Some(std::mem::replace(start, *start + length(n))));
        Vec::from_iter(starts.enumerate().map(|(n, start)| format!("X step {start}+{}", length(n))))
    };
    assert_eq!(count(Rule::Outlier, &calls(|n| if n == 20 { 50_000 } else { 1000 })), 1);
    assert_eq!(count(Rule::Outlier, &calls(|n| if n == 0 { 50_000 } else { 1000 })), 0);
    assert_eq!(count(Rule::Outlier, &calls(|n| 300 << (n % 8))), 0);
}

#[test]
fn a_running_total_a_filling_cache_or_a_sawtooth_is_no_growth() {
    let counter = |name: &str, value: fn(usize) -> usize| {
        Vec::from_iter((0..200).map(|n| format!(r#"C {name} {} "args":{{"value":{}}}"#, n * 10_000, value(n))))
    };
    assert_eq!(count(Rule::Growth, &counter("heap", |n| 1000 + 10 * n + 300 * (n % 7))), 1);
    assert_eq!(count(Rule::Growth, &counter("queue", |n| n)), 1);
    assert_eq!(count(Rule::Growth, &counter("requests", |n| n)), 0);
    assert_eq!(count(Rule::Growth, &counter("heap", |n| 1000 + 100 * n.min(60))), 0);
    assert_eq!(count(Rule::Growth, &counter("heap", |n| 1000 + 300 * (n % 7))), 0);
}

#[test]
fn a_collector_that_runs_beside_the_program_is_no_pause() {
    let collections = |name: &str| {
        Vec::from_iter((0..10).flat_map(|n| {
            [format!("X work {}+90000", n * 100_000), format!("X {name} {}+10000", n * 100_000 + 90_000)]
        }))
    };
    let titles = titles_of(Rule::RuntimePauses, trace(&collections("MinorGC")));
    assert_eq!(titles, ["Garbage collection paused Thread 1 for 100 ms, 10% of the time"]);
    assert_eq!(count(Rule::RuntimePauses, &collections("V8.GC_MC_BACKGROUND_MARKING")), 0);
}

#[test]
fn a_brief_overlap_does_not_split_a_serial_stretch_and_a_user_interface_has_none() {
    let mut events = Vec::from_iter((1..=4).map(|tid| format!(r#"X map 0+500000 "tid":{tid}"#)));
    events.push("X reduce 500000+500000".into());
    events.extend((1..10).map(|n| format!(r#"X log {}+100 "tid":2"#, 500_000 + n * 50_000)));
    assert_eq!(titles_of(Rule::SerialStretch, trace(&events)), ["Only one thread was busy for 499 ms, in reduce"]);
    events.push(r#"M thread_name 0 "args":{"name":"CrRendererMain"}"#.into());
    assert_eq!(count(Rule::SerialStretch, &events), 0);
}
