//! How parallel a trace is: how many threads are busy at each moment, and where only one is.

mod levels;
mod serial;
mod thread;

use std::rc::Rc;

use serde::{Deserialize, Serialize};

pub use self::serial::Serial;
use self::{
    levels::{Change, Levels},
    serial::Ranking,
    thread::{KeptEvents, Surveyor, Waiting},
};
use super::{
    Analyzer, Lens, Refusal, episodes,
    lit::observe_all,
    observer::Seen,
    refusal::MOST_CHANGES,
    work::{IntervalSet, TimeKind},
};
use crate::{
    model::{Interval, Trace, Track, TrackId},
    store::{Pace, Sorter, for_each, sorted_by},
};

const MOST_WAITS_LISTED: usize = 100;

/// What counts as work, at whatever time.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Workload {
    /// Without a range. None keeps all.
    pub lens: Option<Lens>,
    /// Names, and whether the user says that they wait.
    pub said_to_wait: Vec<(String, bool)>,
    /// A slice that never ends keeps its thread busy to the end of the trace.
    pub counts_unfinished: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Parallelism {
    pub elapsed: i64,
    /// For how long no thread was busy, one was, and so on.
    pub by_count: Vec<i64>,
    /// How many were busy at all, without the coordinators.
    pub threads: u32,
    /// Threads that wait while the others work, and so add nothing to what could run at once.
    pub coordinators: u32,
    /// How many CPUs they had, or zero if the trace does not say.
    pub cpus: u32,
    /// The longest first.
    pub serial: Vec<Serial>,
    /// The names whose time is left out, in any part of the trace.
    pub waits: Vec<String>,
}

impl Parallelism {
    /// Of all threads together.
    pub fn busy(&self) -> f64 {
        (0..).zip(&self.by_count).map(|(count, &time)| f64::from(count) * time as f64).sum()
    }

    pub fn average(&self) -> f64 {
        self.busy() / self.elapsed.max(1) as f64
    }
}

struct Thread {
    first: TrackId,
    /// The track that says best what it did.
    telling: TrackId,
    levels: Levels,
    waiting: Waiting,
    is_coordinator: bool,
}

#[derive(Default)]
struct Occupancy {
    /// In the order of their tracks.
    threads: Vec<Thread>,
    all: Levels,
    peak: u32,
    waits: Vec<String>,
}

impl Occupancy {
    /// A coordinator waits for other threads, and is hardly ever busy beside them. Threads that take turns at a lock
    /// are like that too, so a wait that is known only by its name needs several others at work at once.
    fn find_coordinators(&mut self) {
        /// It is busy beside others for no more than one part in this many.
        const PARTS: i64 = 10;
        let mut alone = vec![0; self.threads.len()];
        let serial = self.all.within(Interval::ALL).filter(|(_, level)| level.count == 1);
        for_each(serial, |(part, level)| alone[level.threads as usize] += part.duration());
        for (thread, alone) in self.threads.iter_mut().zip(alone) {
            let (busy, Waiting { for_workers, other }) = (thread.levels.area_until(Interval::ALL.end), thread.waiting);
            let beside_others = (busy - alone).saturating_mul(PARTS);
            thread.is_coordinator =
                for_workers > beside_others || self.peak > 1 && other > 0 && other.min(busy) >= beside_others;
        }
    }
}

/// The time that a workload is about, without what importers put between runs.
fn elapsed_times(trace: &Trace, lens: &Lens) -> IntervalSet {
    let gaps = trace
        .own_sources()
        .flat_map(|(id, source)| source.particulars.gaps.iter().map(move |gap| gap.shifted(-trace.origin(id))));
    // Another log's build may run during a gap.
    let builds = IntervalSet::new(trace.episodes().map(|(_, _, interval)| interval).collect());
    IntervalSet::new(episodes::times(trace, lens)).without(&IntervalSet::new(gaps.collect()).without(&builds))
}

impl Analyzer {
    async fn kept_events(&self, lens: &Lens) -> Result<KeptEvents, Refusal> {
        let mut kept = KeptEvents::default();
        observe_all(self, lens, &mut |Seen { id, .. }| kept.entry((id.track, id.row)).or_default().push(id.index))
            .await?;
        Ok(kept.into_iter().map(|(row, indexes)| (row, indexes.seal())).collect())
    }

    async fn survey(
        &self,
        Workload { lens, said_to_wait, counts_unfinished }: &Workload,
    ) -> Result<Occupancy, Refusal> {
        let kept = if let Some(lens) = lens { Some(self.kept_events(lens).await?) } else { None };
        let (mut occupancy, mut all, mut count, mut pace) =
            (Occupancy::default(), Sorter::default(), 0, Pace::default());
        let work = self.work(said_to_wait).await;
        for (id, source) in self.trace.own_sources().filter(|it| !self.trace.member(it.0).is_in_step) {
            let work = &work[id as usize];
            let counts_unfinished =
                *counts_unfinished || work.excluded_from_slices(TimeKind::Unfinished.into()).is_empty();
            let mut surveyor = Surveyor::new(source, work, self.trace.origin(id), kept.as_ref(), counts_unfinished);
            surveyor.count = count;
            // Beside a scheduler's states, a thread with none is the idle task.
            let has_states = source.tracks.iter().any(|it| it.history().is_some());
            let (has_threads, family) = (source.tracks.iter().any(|it| it.thread.is_some()), self.family(id).await);
            let family = family.as_deref().map(|it| (it, it.by_track(source)));
            let is_thread = |it: &Track| match has_threads {
                true => it.thread.is_some() && it.history().is_some() == has_states,
                false => it.has_own_slices(),
            };
            for own in source.threads_and_others().filter(|own| is_thread(&source.tracks[own.start])) {
                let track_id = |index: usize| TrackId { source: id, index: index as u32 };
                // A thread's tracks are its states, its slices and its samples, and the first that it has is the most exact.
                let is_ticked = |&index: &usize| {
                    lens.as_ref().is_none_or(|it| it.tracks.is_empty() || it.tracks.contains(&track_id(index)))
                };
                let index = own.clone().find(is_ticked).unwrap_or(own.start);
                let (others, mut telling) = (Vec::from_iter((index + 1..own.end).map(track_id)), track_id(index));
                match (&family, source.tracks[index].history()) {
                    (Some((family, by_track)), _) => surveyor.add_family(family, &by_track[index], &mut pace).await,
                    (_, Some(history)) => {
                        surveyor.add_states(telling, history, &others, &mut pace).await;
                        telling = others.first().copied().unwrap_or(telling);
                    }
                    _ => {
                        surveyor.add_track(telling, &source.tracks[index], &mut pace).await;
                        // A filter may name a function that only the thread's samples have.
                        if let Some(&samples) = others.last().filter(|_| kept.is_some() && !surveyor.has_changes()) {
                            surveyor.add_track(samples, &source.tracks[own.end - 1], &mut pace).await;
                            telling = samples;
                        }
                    }
                }
                count = surveyor.count;
                if count > MOST_CHANGES {
                    return Err(Refusal::TooManyChanges);
                }
                let ((levels, waiting), thread) =
                    (surveyor.finish_thread(&mut pace).await, occupancy.threads.len() as u32);
                for_each(levels.0.iter(), |it| {
                    all.push(Change { time: it.time, by: 2 * i64::from(it.count) - 1, thread })
                });
                let first = track_id(own.start);
                occupancy.threads.push(Thread { first, telling, levels, waiting, is_coordinator: false });
            }
            occupancy.waits.extend(surveyor.waited.into_iter().map(|label| source.labels.name(label).to_owned()));
        }
        occupancy.all = Levels::new(all, u32::MAX, &mut pace).await;
        for_each(occupancy.all.0.iter(), |level| occupancy.peak = occupancy.peak.max(level.count));
        occupancy.find_coordinators();
        occupancy.waits = sorted_by(occupancy.waits, Ord::cmp);
        occupancy.waits.dedup();
        occupancy.waits.truncate(MOST_WAITS_LISTED);
        Ok(occupancy)
    }

    /// A refusal is kept too, since scenes would meet it again and again.
    async fn occupancy(&self, workload: &Workload) -> Rc<Result<Occupancy, Refusal>> {
        self.shelf.last(2).surely(workload, self.survey(workload)).await
    }

    pub(crate) async fn prepare_workload(&self, workload: &Workload) {
        self.occupancy(workload).await;
    }

    /// Gives `take` each of the tracks that has a curve, with the area under it up to a time, and its top. If they are refused, none has.
    pub(crate) async fn each_curve(
        &self,
        workload: &Workload,
        tracks: Vec<TrackId>,
        mut take: impl FnMut(TrackId, &dyn Fn(i64) -> i64, u32),
    ) {
        let occupancy = self.occupancy(workload).await;
        let Ok(Occupancy { threads, all, peak, .. }) = &*occupancy else { return };
        for track in tracks {
            if track == TrackId::BUSY_THREADS {
                take(track, &|time| all.area_until(time), *peak);
            } else if let Ok(place) = threads.binary_search_by_key(&track, |it| it.first) {
                take(track, &|time| threads[place].levels.area_until(time), 1);
            }
        }
    }

    pub async fn parallelism(&self, workload: &Workload, range: Option<Interval>) -> Result<Parallelism, Refusal> {
        let kept = self.occupancy(workload).await;
        let occupancy = kept.as_ref().as_ref().map_err(Clone::clone)?;
        let times = elapsed_times(&self.trace, &Lens { range, ..workload.lens.clone().unwrap_or_default() });
        let times = times.intervals();
        let (elapsed, mut pace) = (times.iter().map(|it| it.duration()).sum(), Pace::default());
        let (mut by_count, mut ranking) = (vec![elapsed], Ranking::new(elapsed));
        for &interval in times {
            let mut parts = occupancy.all.within(interval).peekable();
            while parts.peek().is_some() {
                for_each(parts.by_ref().take(4096), |(part, level)| {
                    by_count.resize(by_count.len().max(level.count as usize + 1), 0);
                    by_count[level.count as usize] += part.duration();
                    by_count[0] -= part.duration();
                    ranking.add(part, level);
                });
                pace.after(4096).await;
            }
            ranking.close();
        }
        let has_worked = |thread: &&Thread| times.iter().any(|&it| thread.levels.within(it).next().is_some());
        let (coordinators, workers): (Vec<_>, Vec<_>) =
            occupancy.threads.iter().filter(has_worked).partition(|thread| thread.is_coordinator);
        // No fewer than were busy at once.
        let threads = workers.len().max(by_count.len() - 1) as u32;
        let coordinators = (coordinators.len() + workers.len()) as u32 - threads;
        let serial = ranking.describe(&self.trace, occupancy, &mut pace).await;
        let cpus = self.trace.own_sources().map(|it| it.1.schedule.cpus.iter().flatten().count() as u32).sum();
        Ok(Parallelism { elapsed, by_count, threads, coordinators, cpus, serial, waits: occupancy.waits.clone() })
    }
}
