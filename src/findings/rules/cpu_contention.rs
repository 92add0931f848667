//! Threads are ready to run, but other threads have the CPUs.

use analysis::{batches::for_each_paced, waits::wait_analysis};
use api::{
    findings::{Evidence, EvidenceKind},
    trace::{ThreadState, TrackId, TrackRole},
    units::{counted, duration},
    waits::{Blocker, WaitQuery},
};
use store::YieldBudget;

use crate::{
    draft::{Draft, MIN_CLEAR_SHARE, Outcome, Skipped},
    moments::MomentSet,
    run::Run,
    tally::Tally,
    words::{name, percent, pool_name, threads, track_name},
};

const MIN_SHARE_OF_THREAD: f64 = 0.15;
/// A thread that hardly runs is not what the recording is about.
const MIN_RUNNING_SHARE: f64 = 0.02;

/// By thread, its time in the run queue, if that is much of its life.
async fn starved_threads(run: &Run<'_>) -> (Tally<TrackId>, MomentSet) {
    let (mut starved, mut when, mut budget) = (Tally::default(), MomentSet::default(), YieldBudget::default());
    for (id, _, track) in run.tracks().filter(|(.., track)| track.role != TrackRole::Background) {
        let (Some(states), range) = (track.thread_states(), run.range_in(id.file)) else { continue };
        let (mut runnable, mut running, mut moments) = (0.0, 0.0, Vec::new());
        for_each_paced(states.row().overlapping(range), 2, &mut budget, |index| {
            let (slice, span) = states.state_span(index);
            let during = slice.interval().clipped(range);
            if span.state == ThreadState::Runnable && !slice.is_open() {
                runnable += during.duration() as f64;
                moments.extend(run.moments.within(during.shifted(-run.trace.origin(id.file))));
            } else if span.state == ThreadState::Running {
                running += during.duration() as f64;
            }
        })
        .await;
        let lifetime = run.lifetime(id);
        if runnable > 0.0 && runnable >= MIN_SHARE_OF_THREAD * lifetime && running >= MIN_RUNNING_SHARE * lifetime {
            starved.add(id, runnable);
            moments.into_iter().for_each(|moment| when.add(moment, false));
        }
    }
    (starved, when)
}

async fn describe(run: &Run<'_>) -> Option<Draft> {
    let (starved, when) = starved_threads(run).await;
    let ((worst, worst_time), time) = (starved.largest()?, starved.total());
    let stake = Some(run.stake(time, &when)).filter(|stake| stake.is_at_least(MIN_CLEAR_SHARE))?;
    let contenders =
        wait_analysis(run.context, WaitQuery { track: worst, range: run.query.scope.range }).await?.cpu_contenders;
    let behind: Tally<_> = contenders
        .iter()
        .filter(|wait| matches!(wait.blocker, Blocker::Thread { .. }))
        .map(|wait| (pool_name(&wait.name), wait.time as f64))
        .collect();
    // The rest is the latency of waking an idle CPU.
    let (contender, _) = behind.largest().filter(|_| behind.total() >= worst_time / 2.0)?;
    let thread = track_name(run.trace, worst);
    let contender = if contender == pool_name(&thread) {
        "threads of the same name".into()
    } else {
        format!("“{}”", name(contender))
    };
    let cpus = run.trace.file(worst).schedule.cpus.iter().flatten().count() as u32;
    let with_idle_cpu = when.moments().filter(|&moment| run.moments.busy[moment] < cpus).count();
    let advice = if 2 * with_idle_cpu > when.moments().count() {
        "Other CPUs were idle meanwhile, so check the threads' affinity and their CPU quota.".into()
    } else {
        format!(
            "The recording has {}. Run fewer busy threads or programs at once, or use more CPUs.",
            counted(cpus.into(), "CPU")
        )
    };
    let pool = pool_name(&thread);
    let (alike, others): (Vec<_>, Vec<_>) =
        starved.iter().map(|(track, _)| track).partition(|&track| pool_name(&track_name(run.trace, track)) == pool);
    let others =
        if others.is_empty() { String::new() } else { format!(" and {}", counted(others.len() as u64, "other")) };
    let waiters = threads(run.trace, alike.into_iter()) + &others;
    let share = percent(worst_time / run.lifetime(worst));
    let evidence =
        Evidence { interval: run.moments.span(&when), place: Some((worst, 0)), ..EvidenceKind::Waits(worst).into() };
    let text = format!("{thread} was ready to run for {share} of its time, mostly behind {contender}. {advice}");
    Some(Draft { stake, when, ..Draft::new(format!("{waiters} waited {} for a CPU", duration(time)), text, evidence) })
}

pub async fn check(run: &Run<'_>) -> Outcome {
    if run.has_requests() || run.is_build() {
        return Err(Skipped::NotApplicable);
    }
    if !run.has_thread_states() {
        return Err(Skipped::Needs(
            "Record scheduler events: perf sched record, or sched in Perfetto, atrace or trace-cmd.",
        ));
    }
    if run.trace.own_files().all(|(_, file)| file.schedule.has_user_threads) {
        return Err(Skipped::NotApplicable);
    }
    Ok(Vec::from_iter(describe(run).await))
}
