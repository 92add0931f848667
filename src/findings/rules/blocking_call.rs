//! A thread spends much of its time waiting for a disk, a database or a server.

use api::{
    trace::Operation,
    units::{counted, duration},
};

use crate::{
    draft::{Draft, MIN_CLEAR_SHARE, Outcome, Skipped},
    run::Run,
    wait_sites::{WaitSite, WaitSource, can_show},
    words::{percent, threads, with},
};

const MIN_SHARE_OF_THREAD: f64 = 0.1;
/// One call of this length is enough, as in JDK Mission Control.
const SLOW_CALL: i64 = 275_000_000;
const MAX_FINDINGS: usize = 3;

fn is_blocking(operation: Operation) -> bool {
    matches!(operation, Operation::Io | Operation::Query | Operation::Request)
}

fn describe(run: &Run, site: &WaitSite) -> Option<Draft> {
    let (time, longest) = (site.threads.total(), site.longest.interval.duration());
    let worst = if run.has_requests() { run.elapsed_stake(time).share } else { site.worst_share(run) };
    // A service is meant to spend its time in queries.
    let is_slow = worst >= MIN_SHARE_OF_THREAD && !run.has_requests() || site.are_calls_known() && longest >= SLOW_CALL;
    let stake = Some(site.stake(run)).filter(|stake| is_slow && stake.is_at_least(MIN_CLEAR_SHARE))?;
    let is_unexplained = matches!(site.longest.source, WaitSource::States(_))
        && site.call.callee.is_none()
        && site.call.caller.is_none();
    let (target, advice) = match site.call.operation {
        Operation::Query => ("for the database", "Look at the query's plan, or fetch more in fewer queries."),
        Operation::Request => {
            ("for a server or a process", "Make fewer calls, cache their results, or make them concurrently.")
        }
        _ if is_unexplained => {
            ("in the kernel", "Such waits are usually disk I/O. Record stacks to see which call it is.")
        }
        _ => (
            "for I/O",
            "Do fewer, larger operations, flush less often, or keep them off the path that others wait for.",
        ),
    };
    let who = if run.has_requests() {
        "Requests".into()
    } else {
        threads(run.trace, site.threads.iter().map(|(track, _)| track))
    };
    let callee = with("in", site.call.callee);
    let calls = match site.are_calls_known() {
        true if site.count == 1 => format!("It was one wait{callee}."),
        true => format!("There were {}{callee}, of up to {}.", counted(site.count, "wait"), duration(longest as f64)),
        false => format!("The time is spent{callee}."),
    };
    let whose = if run.has_requests() {
        "all requests'"
    } else if site.threads.iter().len() > 1 {
        "one thread's"
    } else {
        "the thread's"
    };
    Some(Draft {
        title: format!("{who} waited {} {target}{}", duration(time), with("in", site.call.caller.or(site.call.callee))),
        text: format!("{calls} That is {} of {whose} time. {advice}", percent(worst)),
        stake,
        names: [site.call.callee, site.call.caller].into_iter().flatten().map(String::from).collect(),
        when: site.when.clone(),
        evidence: site.evidence(run),
    })
}

pub async fn check(run: &Run<'_>) -> Outcome {
    if run.is_build() {
        return Err(Skipped::NotApplicable);
    }
    if !run.has_thread_states() && !can_show(run, is_blocking) {
        return Err(Skipped::Needs(
            "Record I/O calls or waits: perf record -a -g -e sched:sched_switch -e sched:sched_waking, or gprofng collect app -i on.",
        ));
    }
    let calls = run.wait_sites().await.iter().filter(|site| is_blocking(site.call.operation));
    Ok(calls.filter_map(|site| describe(run, site)).take(MAX_FINDINGS).collect())
}
