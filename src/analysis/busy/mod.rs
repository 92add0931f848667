//! How parallel a trace is: how many threads are busy at each moment, and where only one is.

mod levels;
mod serial;
mod thread;

use std::rc::Rc;

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

pub use self::serial::Serial;
use self::{
    levels::{Change, Levels},
    serial::Ranking,
    thread::{KeptEvents, Surveyor, waiting_labels},
};
use super::{Analyzer, Lens, Refusal, episodes, lit::observe_all, observer::Seen, refusal::MOST_CHANGES};
use crate::{
    model::{Interval, Track, TrackId},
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
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Parallelism {
    pub elapsed: i64,
    /// For how long no thread was busy, one was, and so on.
    pub by_count: Vec<i64>,
    /// How many were busy at all.
    pub threads: u32,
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
}

#[derive(Default)]
struct Occupancy {
    /// In the order of their tracks.
    threads: Vec<Thread>,
    all: Levels,
    peak: u32,
    waits: Vec<String>,
}

impl Analyzer {
    async fn kept_events(&self, lens: &Lens) -> Result<KeptEvents, Refusal> {
        let mut kept = KeptEvents::default();
        observe_all(self, lens, &mut |Seen { id, .. }| kept.entry((id.track, id.row)).or_default().push(id.index))
            .await?;
        Ok(kept.into_iter().map(|(row, indexes)| (row, indexes.seal())).collect())
    }

    async fn survey(&self, Workload { lens, said_to_wait }: &Workload) -> Result<Occupancy, Refusal> {
        let kept = if let Some(lens) = lens { Some(self.kept_events(lens).await?) } else { None };
        let (mut occupancy, mut all, mut count, mut pace) =
            (Occupancy::default(), Sorter::default(), 0, Pace::default());
        for (id, source) in self.trace.own_sources().filter(|it| !self.trace.member(it.0).is_in_step) {
            let (waits, mut waited) =
                (waiting_labels(source, &said_to_wait.iter().map(|it| (&*it.0, it.1)).collect()), HashSet::default());
            let (origin, any_waits, kept) = (self.trace.origin(id), waits.contains(&true), kept.as_ref());
            // Beside a scheduler's states, a thread with none is the idle task.
            let has_states = source.tracks.iter().any(|it| it.history().is_some());
            let (has_threads, family) = (source.tracks.iter().any(|it| it.thread.is_some()), self.family(id).await);
            let family = family.as_deref().map(|it| (it, it.by_track(source)));
            let is_thread = |it: &Track| match has_threads {
                true => it.thread.is_some() && it.history().is_some() == has_states,
                false => it.has_own_slices(),
            };
            for own in source.threads_and_others().filter(|own| is_thread(&source.tracks[own.start])) {
                let (changes, waits, waited) = (Sorter::default(), &waits[..], &mut waited);
                let mut surveyor = Surveyor { source, origin, waits, any_waits, kept, changes, count, waited };
                let track_id = |index: usize| TrackId { source: id, index: index as u32 };
                // A thread's tracks are its states, its slices and its samples, and the first that it has is the most exact.
                let is_ticked = |&index: &usize| {
                    lens.as_ref().is_none_or(|it| it.tracks.is_empty() || it.tracks.contains(&track_id(index)))
                };
                let index = own.clone().find(is_ticked).unwrap_or(own.start);
                match &family {
                    Some((family, by_track)) => surveyor.add_family(family, &by_track[index], &mut pace).await,
                    None => surveyor.add_track(track_id(index), &source.tracks[index], &mut pace).await,
                }
                count = surveyor.count;
                if count > MOST_CHANGES {
                    return Err(Refusal::TooManyChanges);
                }
                let (levels, thread) =
                    (Levels::new(surveyor.changes, 1, &mut pace).await, occupancy.threads.len() as u32);
                for_each(levels.0.iter(), |it| {
                    all.push(Change { time: it.time, by: 2 * i64::from(it.count) - 1, thread })
                });
                let has_more = source.tracks[index].history().is_some() && own.contains(&(index + 1));
                let (first, telling) = (track_id(own.start), track_id(index + usize::from(has_more)));
                occupancy.threads.push(Thread { first, telling, levels });
            }
            occupancy.waits.extend(waited.into_iter().map(|label| source.labels.name(label).to_owned()));
        }
        occupancy.all = Levels::new(all, u32::MAX, &mut pace).await;
        for_each(occupancy.all.0.iter(), |level| occupancy.peak = occupancy.peak.max(level.count));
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
        let times = episodes::times(&self.trace, &Lens { range, ..workload.lens.clone().unwrap_or_default() });
        let (elapsed, mut pace) = (times.iter().map(|it| it.duration()).sum(), Pace::default());
        let (mut by_count, mut ranking) = (vec![elapsed], Ranking::new(elapsed));
        for &interval in &times {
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
        let threads = occupancy.threads.iter().filter(has_worked).count() as u32;
        let serial = ranking.describe(&self.trace, occupancy, &mut pace).await;
        let cpus = self.trace.own_sources().map(|it| it.1.schedule.cpus.iter().flatten().count() as u32).sum();
        Ok(Parallelism { elapsed, by_count, threads, cpus, serial, waits: occupancy.waits.clone() })
    }
}
