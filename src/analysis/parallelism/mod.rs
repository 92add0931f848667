//! How parallel a trace is: how many threads are busy at each moment, and where only one is.

mod levels;
pub mod occupancy;
pub mod serial;
mod thread;

use std::rc::Rc;

use api::{
    parallelism::{Parallelism, WorkDefinition},
    query::{MAX_CHANGES, QueryError, Scope, TimeKind},
    trace::{Interval, TrackId},
};
use itertools::Itertools;
use model::{Trace, Track};
use store::{InOrder, Sorter, YieldBudget, for_each};

use self::{
    levels::{Change, Levels},
    occupancy::{Occupancy, Thread},
    serial::Ranking,
    thread::{BusyTimeBuilder, KeptEvents},
};
use crate::{
    aggregate::observer::ObservedEvent,
    batches::Boxed,
    cache::cached,
    context::Context,
    event::{kept::observe_all, span_tree::cached_span_tree},
    jobs,
    work::{cached_work, intervals::IntervalSet},
};

const MAX_WAITS_LISTED: usize = 100;

/// The time that a workload is about, without what importers put between runs.
pub fn elapsed_times(trace: &Trace, scope: &Scope) -> IntervalSet {
    let gaps = trace
        .own_files()
        .flat_map(|(id, file)| file.metadata.gaps.iter().map(move |gap| gap.shifted(-trace.origin(id))));
    // Another log's build may run during a gap.
    let builds = IntervalSet::new(trace.jobs().map(|(_, _, interval)| interval).collect());
    IntervalSet::new(jobs::times(trace, scope)).without(&IntervalSet::new(gaps.collect()).without(&builds))
}

async fn kept_events(context: &Context, scope: &Scope) -> Result<KeptEvents, QueryError> {
    let mut kept = KeptEvents::default();
    observe_all(context, scope, &mut |ObservedEvent { id, .. }| {
        kept.entry((id.track, id.row)).or_default().push(id.index)
    })
    .await?;
    Ok(kept.into_iter().map(|(row, indexes)| (row, indexes.seal())).collect())
}

async fn measure_occupancy(
    context: &Context,
    WorkDefinition { scope, wait_overrides, counts_unfinished }: &WorkDefinition,
) -> Result<Occupancy, QueryError> {
    let kept = if let Some(scope) = scope { Some(kept_events(context, scope).await?) } else { None };
    let (mut occupancy, mut all, mut count, mut budget) =
        (Occupancy::default(), Sorter::default(), 0, YieldBudget::default());
    let work = cached_work(context, wait_overrides).await;
    for (id, file) in context.trace.own_files().filter(|&(id, _)| !context.trace.file_info(id).is_in_step) {
        let work = &work[id as usize];
        let counts_unfinished = *counts_unfinished || work.excluded_from_slices(TimeKind::Unfinished.into()).is_empty();
        let mut busy_time =
            BusyTimeBuilder::new(file, work, context.trace.origin(id), kept.as_ref(), counts_unfinished);
        busy_time.count = count;
        // Beside a scheduler's states, a thread with none is the idle task.
        let has_states = file.tracks.iter().any(|track| track.thread_states().is_some());
        let (has_threads, span_tree) =
            (file.tracks.iter().any(|track| track.thread.is_some()), cached_span_tree(context, id).await);
        let span_tree = span_tree.as_deref().map(|tree| (tree, tree.by_track(file)));
        let is_thread = |track: &Track| match has_threads {
            true => track.thread.is_some() && track.thread_states().is_some() == has_states,
            false => track.has_own_slices(),
        };
        for own in file.threads_and_others().filter(|own| is_thread(&file.tracks[own.start])) {
            let track_id = |index: usize| TrackId { file: id, index: index as u32 };
            // A thread's tracks are its states, its slices and its samples, and the first that it has is the most exact.
            let is_checked = |&index: &usize| {
                scope.as_ref().is_none_or(|scope| scope.tracks.is_empty() || scope.tracks.contains(&track_id(index)))
            };
            let index = own.clone().find(is_checked).unwrap_or(own.start);
            let (others, mut telling) = (Vec::from_iter((index + 1..own.end).map(track_id)), track_id(index));
            match (&span_tree, file.tracks[index].thread_states()) {
                (Some((span_tree, by_track)), _) => {
                    busy_time.add_span_tree(span_tree, &by_track[index], &mut budget).await
                }
                (_, Some(thread_states)) => {
                    busy_time.add_states(telling, thread_states, &others, &mut budget).await;
                    telling = others.first().copied().unwrap_or(telling);
                }
                _ => {
                    busy_time.add_track(telling, &file.tracks[index], &mut budget).await;
                    // Its slices may all be waits, or a filter may name a function that only its samples have.
                    if let Some(&samples) = others.last().filter(|_| !busy_time.has_changes()) {
                        busy_time.add_track(samples, &file.tracks[own.end - 1], &mut budget).await;
                        telling = samples;
                    }
                }
            }
            count = busy_time.count;
            if count > MAX_CHANGES {
                return Err(QueryError::TooManyChanges);
            }
            let ((levels, waiting), thread) =
                (busy_time.finish_thread(&mut budget).await, occupancy.threads.len() as u32);
            for_each(levels.0.iter(), |level| {
                all.push(Change { time: level.time, by: 2 * i64::from(level.count) - 1, thread })
            });
            let first = track_id(own.start);
            occupancy.threads.push(Thread { first, telling, levels, waiting, is_coordinator: false });
        }
        occupancy.waits.extend(busy_time.waited.into_iter().map(|frame| file.frame_table.name(frame).to_owned()));
    }
    occupancy.all = Levels::new(all, u32::MAX, &mut budget).await;
    for_each(occupancy.all.0.iter(), |level| occupancy.peak = occupancy.peak.max(level.count));
    occupancy.find_coordinators();
    occupancy.waits = occupancy.waits.into_iter().in_order_by(Ord::cmp).collect_vec();
    occupancy.waits.dedup();
    occupancy.waits.truncate(MAX_WAITS_LISTED);
    Ok(occupancy)
}

cached!(Occupancies: WorkDefinition => Result<Occupancy, QueryError>, |_| 2);

/// An error is kept too, since scenes would meet it again and again.
#[inline(never)]
pub fn cached_occupancy<'a>(
    context: &'a Context,
    workload: &'a WorkDefinition,
) -> Boxed<'a, Rc<Result<Occupancy, QueryError>>> {
    Box::pin(async move { context.cache::<Occupancies>().get(workload, measure_occupancy(context, workload)).await })
}

pub async fn prepare_workload(context: &Context, workload: &WorkDefinition) {
    cached_occupancy(context, workload).await;
}

/// Gives `take` each of the tracks that has a curve, with the area under it up to a time, and its top. If they are refused, none has.
pub async fn each_curve(
    context: &Context,
    workload: &WorkDefinition,
    tracks: Vec<TrackId>,
    mut take: impl FnMut(TrackId, &dyn Fn(i64) -> i64, u32),
) {
    let occupancy = cached_occupancy(context, workload).await;
    let Ok(Occupancy { threads, all, peak, .. }) = &*occupancy else { return };
    for track in tracks {
        if track == TrackId::BUSY_THREADS {
            take(track, &|time| all.area_until(time), *peak);
        } else if let Ok(place) = threads.binary_search_by_key(&track, |thread| thread.first) {
            take(track, &|time| threads[place].levels.area_until(time), 1);
        }
    }
}

pub async fn parallelism(
    context: &Context,
    workload: &WorkDefinition,
    range: Option<Interval>,
) -> Result<Parallelism, QueryError> {
    let kept = cached_occupancy(context, workload).await;
    let occupancy = kept.as_ref().as_ref().map_err(Clone::clone)?;
    let times = elapsed_times(&context.trace, &Scope { range, ..workload.scope.clone().unwrap_or_default() });
    let times = times.intervals();
    let (elapsed, mut budget) = (times.iter().map(|interval| interval.duration()).sum(), YieldBudget::default());
    let (mut by_count, mut ranking) = (vec![elapsed], Ranking::new(elapsed, 1, serial::MAX_RANKED));
    for &interval in times {
        let mut parts = occupancy.all.within(interval).peekable();
        while parts.peek().is_some() {
            for_each(parts.by_ref().take(4096), |(part, level)| {
                by_count.resize(by_count.len().max(level.count as usize + 1), 0);
                by_count[level.count as usize] += part.duration();
                by_count[0] -= part.duration();
                ranking.add(part, level);
            });
            budget.after(4096).await;
        }
        ranking.close();
    }
    let has_worked = |thread: &&Thread| times.iter().any(|&interval| thread.levels.within(interval).next().is_some());
    let (coordinators, workers): (Vec<_>, Vec<_>) =
        occupancy.threads.iter().filter(has_worked).partition(|thread| thread.is_coordinator);
    // No fewer than were busy at once.
    let threads = workers.len().max(by_count.len() - 1) as u32;
    let coordinators = (coordinators.len() + workers.len()) as u32 - threads;
    let serial = ranking.describe(&context.trace, occupancy, &mut budget).await;
    let cpus = context.trace.own_files().map(|(_, file)| file.schedule.cpus.iter().flatten().count() as u32).sum();
    Ok(Parallelism { elapsed, by_count, threads, coordinators, cpus, serial, waits: occupancy.waits.clone() })
}
