//! A program that otherwise keeps several threads busy has few of them at work for a long time.

use analysis::parallelism::{
    occupancy::Occupancy,
    serial::{Ranking, Stretch},
};
use api::{
    findings::{Evidence, EvidenceKind},
    trace::{Interval, TrackRole},
    units::{duration, interval_text},
};
use model::Track;
use store::{InOrder, YieldBudget, for_each};

use crate::{
    draft::{Draft, MIN_SHARE, Outcome, Skipped},
    moments::{MomentSet, MomentStack},
    run::Run,
    tally::{Tally, largest_first},
    words::{name, percent, track_name},
};

/// The usual number of busy threads is the most that are reached for this part of the busy time.
const USUAL_SHARE: f64 = 0.2;
const MIN_LENGTH_SHARE: f64 = 0.05;
/// A program with two busy threads is often meant to have one.
const MIN_LENGTH_SHARE_OF_TWO: f64 = 0.25;
/// A stretch counts from one part in this many of the run.
const MAX_STRETCHES: usize = 100;
const MAX_FINDINGS: usize = 3;

fn usual_threads(run: &Run) -> u32 {
    let busy = largest_first(run.moments.busy.iter().copied().filter(|&busy| busy > 0).collect(), |&busy| busy.into());
    busy.get((busy.len() as f64 * USUAL_SHARE) as usize).copied().unwrap_or(0)
}

async fn stretches(run: &Run<'_>, occupancy: &Occupancy, usual: u32) -> Vec<Stretch> {
    let mut ranking = Ranking::new(run.elapsed, ((usual - 1) / 2).max(1), MAX_STRETCHES);
    let mut budget = YieldBudget::default();
    for &interval in run.times.intervals() {
        let mut parts = occupancy.all.within(interval).peekable();
        while parts.peek().is_some() {
            for_each(parts.by_ref().take(4096), |(part, level)| ranking.add(part, level));
            budget.after(4096).await;
        }
        ranking.close();
    }
    ranking.longest
}

fn stacks_in<'r>(run: &'r Run, interval: Interval) -> impl Iterator<Item = &'r MomentStack> + Clone {
    let moments = run.moments.within(interval);
    run.moments.stacks.iter().filter(move |stack| moments.contains(&stack.moment))
}

/// The innermost function that is on the stack for most of a stretch, and those around it.
fn functions<'a>(run: &Run<'a>, interval: Interval) -> Vec<&'a str> {
    let (mut counts, mut depths) = (Tally::default(), Tally::default());
    for MomentStack { track, frames, .. } in stacks_in(run, interval) {
        let frame_table = &run.trace.file(*track).frame_table;
        let is_own = |&(_, &frame): &(usize, _)| run.class(track.file, frame).is_own_function();
        let mut seen = Vec::new();
        for (depth, &frame) in frames.iter().rev().enumerate().filter(is_own) {
            let function = frame_table.name(frame);
            if !seen.contains(&function) {
                seen.push(function);
                counts.add(function, 1.0);
                depths.add(function, depth as f64);
            }
        }
    }
    let enough = 0.6 * run.moments.within(interval).len() as f64;
    let common = counts
        .iter()
        .filter(|&(_, count)| count >= enough)
        .map(|(function, _)| function)
        .in_order_by(Ord::cmp)
        .collect();
    largest_first(common, |function| depths.get(function) / counts.get(function))
}

/// Of the stretches in which one function ran, the longest first.
fn describe(run: &Run, occupancy: &Occupancy, usual: u32, functions: &[&str], stretches: &[Stretch]) -> Option<Draft> {
    let (longest, mut when) = (stretches[0].interval, MomentSet::default());
    stretches.iter().flat_map(|stretch| run.moments.within(stretch.interval)).for_each(|moment| when.add(moment, true));
    let length: f64 = stretches.iter().map(|stretch| stretch.busy as f64).sum();
    let area: f64 = stretches
        .iter()
        .map(|Stretch { interval, .. }| {
            (occupancy.all.area_until(interval.end) - occupancy.all.area_until(interval.start)) as f64
        })
        .sum();
    let stake = run.elapsed_stake(length - area / f64::from(usual));
    let min_share = if usual > 2 { MIN_LENGTH_SHARE } else { MIN_LENGTH_SHARE_OF_TWO };
    let by_thread: Tally<_> = occupancy
        .threads
        .iter()
        .map(|thread| {
            (thread.first, (thread.levels.area_until(longest.end) - thread.levels.area_until(longest.start)) as f64)
        })
        .collect();
    let (track, _) = by_thread.largest()?;
    let is_long = |length: f64, share: f64| length >= share * run.elapsed as f64;
    let is_material = is_long(length, min_share)
        && (is_long(stretches[0].busy as f64, MIN_LENGTH_SHARE) || is_long(length, 3.0 * MIN_LENGTH_SHARE));
    if !is_material || !stake.is_at_least(MIN_SHARE) || run.trace.track(track)?.role == TrackRole::Background {
        return None;
    }
    let average = area / length;
    let who =
        if average < 1.5 { "Only one thread was".into() } else { format!("Only {average:.0} of {usual} threads were") };
    // A command line says less than the step around it.
    let function = functions.first().filter(|function| !name(function).ends_with('…')).or(functions.last());
    let what = format!(
        ", {}",
        function.map_or_else(
            || format!("on {}", track_name(run.trace, track)),
            |function| format!("in {}", name(function))
        )
    );
    let outer = functions
        .last()
        .filter(|&outer| Some(outer) != function && run.trace.track(track).is_some_and(Track::has_own_slices));
    let outer = outer.map_or(String::new(), |function| format!(" It is part of {}.", name(function)));
    let place =
        if stretches.len() > 1 { format!(" in {} stretches, the longest", stretches.len()) } else { ",".into() };
    let text = format!(
        "That is {} of the time{place} from {}. Elsewhere {usual} threads are busy at once.{outer} Split this work among the threads, or start it earlier, beside other work.",
        percent(length / run.elapsed as f64),
        interval_text(longest),
    );
    Some(Draft {
        title: format!("{who} busy for {}{what}", duration(length)),
        text,
        stake,
        names: functions.iter().map(|&function| function.into()).collect(),
        when,
        evidence: Evidence { interval: Some(longest), place: Some((track, 0)), ..EvidenceKind::Parallelism.into() },
    })
}

pub async fn check(run: &Run<'_>) -> Outcome {
    // A device's streams are not threads that could share the host's work.
    let has_devices = run.has_devices();
    // The work of a user interface is on one thread by design, however many helpers are busy at times.
    let is_interactive = run.tracks().any(|(.., track)| track.role == TrackRole::Interactive);
    if run.has_requests() || has_devices || is_interactive || run.has_global_lock() {
        return Err(Skipped::NotApplicable);
    }
    let occupancy = run.occupancy().ok_or(Skipped::Needs(
        "It takes a trace with times and threads, which do not start and stop too often to follow.",
    ))?;
    if occupancy.threads.len() < 2 {
        return Err(Skipped::NotApplicable);
    }
    if !run.has_thread_states() && run.has_few_samples() {
        return Err(Skipped::Needs("Record for longer, or sample more often."));
    }
    let (usual, mut groups) = (usual_threads(run), Vec::<(Vec<&str>, Vec<Stretch>)>::new());
    let all = if usual > 1 { stretches(run, occupancy, usual).await } else { Vec::new() };
    for stretch in all.into_iter().filter(|stretch| stretch.busy >= run.elapsed / MAX_STRETCHES as i64) {
        let functions = functions(run, stretch.interval);
        match groups.iter_mut().find(|(known, _)| !known.is_empty() && known.first() == functions.first()) {
            Some((_, stretches)) => stretches.push(stretch),
            None => groups.push((functions, vec![stretch])),
        }
    }
    Ok(groups
        .iter()
        .filter_map(|(functions, stretches)| describe(run, occupancy, usual, functions, stretches))
        .take(MAX_FINDINGS)
        .collect())
}
