//! Threads spend much of their time waiting for a lock.

use api::{
    trace::Operation,
    units::{counted, duration},
};

use crate::{
    draft::{Draft, MIN_SHARE, Outcome, Skipped},
    run::Run,
    tally::Tally,
    wait_sites::{WaitSite, WaitSource, can_show},
    words::{name, percent, threads, track_name, with},
};

const MIN_SHARE_OF_THREAD: f64 = 0.15;
const MIN_UNCERTAIN_WAITS: u64 = 10;
const MAX_FINDINGS: usize = 3;

fn describe(run: &Run, site: &WaitSite) -> Option<Draft> {
    let (time, worst) = (site.threads.total(), site.worst_share(run));
    let stake = Some(site.stake(run)).filter(|stake| stake.is_at_least(MIN_SHARE) && worst >= MIN_SHARE_OF_THREAD)?;
    // A profiler that cannot tell a lock from a join or a semaphore reports those too, but they are seldom repeated.
    let is_certain = site.call.callee.is_some()
        || site.holders.total() > 0.0
        || matches!(site.longest.source, WaitSource::States(_));
    if !is_certain && (site.count < MIN_UNCERTAIN_WAITS || site.threads.iter().len() < 2) {
        return None;
    }
    let by_thread: Tally<_> = site.holders.iter().map(|((track, _), time)| (track, time)).collect();
    let by_function: Tally<_> =
        site.holders.iter().filter_map(|((_, function), time)| Some((function?, time))).collect();
    // Threads that take turns have no one holder.
    let holder = by_thread.dominant(0.5, time).filter(|&holder| site.threads.get(holder) < 0.2 * time);
    let held_in = by_function.dominant(0.4, time);
    let lock = match (holder, held_in) {
        (Some(holder), _) => format!("held by {}{}", track_name(run.trace, holder), with("in", held_in)),
        (None, Some(function)) => format!("that is held during {}", name(function)),
        (None, None) => with("in", site.call.caller.or(site.call.callee)).trim_start().into(),
    };
    let waiters = threads(run.trace, site.threads.iter().map(|(track, _)| track));
    let calls = match site.are_calls_known() {
        true => format!(
            "There {} {}{}, of up to {}. ",
            if site.count > 1 { "were" } else { "was" },
            counted(site.count, "wait"),
            with("in", site.call.caller),
            duration(site.longest.interval.duration() as f64)
        ),
        false => String::new(),
    };
    let doubt =
        if is_certain { "" } else { " If it is a semaphore or a condition variable, the threads may only be idle." };
    let text = format!(
        "{calls}One thread lost {} of its time waiting. Do less while holding the lock, or split it so that fewer threads share it.{doubt}",
        percent(worst),
    );
    Some(Draft {
        title: format!("{waiters} waited {} for a lock {lock}", duration(time)).trim_end().into(),
        text,
        stake,
        names: [held_in, site.call.caller, site.call.callee].into_iter().flatten().map(String::from).collect(),
        when: site.when.clone(),
        evidence: site.evidence(run),
    })
}

pub async fn check(run: &Run<'_>) -> Outcome {
    if run.has_requests() || run.is_build() {
        return Err(Skipped::NotApplicable);
    }
    if !can_show(run, |operation| operation == Operation::Lock) {
        return Err(Skipped::Needs(
            "Record waits with their stacks: perf record -a -g -e sched:sched_switch -e sched:sched_waking, or gprofng collect app -s all.",
        ));
    }
    let locks = run.wait_sites().await.iter().filter(|site| site.call.operation == Operation::Lock);
    Ok(locks.filter_map(|site| describe(run, site)).take(MAX_FINDINGS).collect())
}
