//! When one thread is busy: while it runs or, where the file does not say, while it is in a slice or a sample that is work.

use foldhash::{HashMap, HashSet};

use super::levels::{Change, Levels};
use crate::{
    analysis::{
        batches::for_each_paced,
        family::Family,
        observer::SAMPLES_ROW,
        refusal::MOST_CHANGES,
        walk::Walk,
        work::{Activity, LaneId, TimeKind, Work, lanes},
    },
    model::{History, Interval, LabelId, Metric, Row, Samples, Slice, Source, ThreadState, Track, TrackId},
    store::{Pace, Packed, Sorter, for_each},
};

/// By track and row, the indexes of the events that a lens keeps.
pub type KeptEvents = HashMap<(TrackId, u32), Packed<u32>>;

/// It serves the threads of one source, one after another.
pub struct Surveyor<'a> {
    source: &'a Source,
    work: &'a Work,
    origin: i64,
    /// None if all are.
    kept: Option<&'a KeptEvents>,
    counts_unfinished: bool,
    changes: Sorter<Change>,
    /// Of all changes so far.
    pub count: usize,
    /// The labels whose time was left out for their waiting.
    pub waited: HashSet<LabelId>,
    waiting: Waiting,
}

/// The self time of a thread's slices that is no work.
#[derive(Clone, Copy, Default)]
pub struct Waiting {
    /// It is known to be for work that other threads do.
    pub for_workers: i64,
    pub other: i64,
}

/// What a slice hands down.
#[derive(Clone, Copy, Default)]
struct State {
    is_kept: bool,
    is_busy: bool,
    /// If it is kept, and is no work.
    waits_as: Option<Activity>,
}

impl<'a> Surveyor<'a> {
    pub fn new(
        source: &'a Source,
        work: &'a Work,
        origin: i64,
        kept: Option<&'a KeptEvents>,
        counts_unfinished: bool,
    ) -> Self {
        let (changes, waited, waiting) = Default::default();
        Self { source, work, origin, kept, counts_unfinished, changes, count: 0, waited, waiting }
    }

    /// Ends the thread whose tracks were added.
    pub async fn finish_thread(&mut self, pace: &mut Pace) -> (Levels, Waiting) {
        (Levels::new(std::mem::take(&mut self.changes), 1, pace).await, std::mem::take(&mut self.waiting))
    }

    pub fn has_changes(&self) -> bool {
        !self.changes.is_empty()
    }

    #[inline(always)]
    fn add(&mut self, Interval { start, end }: Interval, by: i64) {
        if end > start {
            self.changes.push(Change { time: start - self.origin, by, thread: 0 });
            self.changes.push(Change { time: end - self.origin, by: -by, thread: 0 });
            self.count += 2;
        }
    }

    /// It must be asked about a row's events in their order.
    fn keeper(&self, track: TrackId, row: u32) -> impl FnMut(usize) -> bool + use<'a> {
        let (kept, mut next) = (self.kept.map(|all| all.get(&(track, row))), 0);
        move |index| {
            kept.is_none_or(|kept| {
                kept.is_some_and(|kept| {
                    next = kept.partition_point(next, |it| (it as usize) < index);
                    kept.get(next) == Some(index as u32)
                })
            })
        }
    }

    /// For a track of slices or of samples.
    pub async fn add_track(&mut self, id: TrackId, track: &Track, pace: &mut Pace) {
        if let Some(samples) = track.samples() {
            let (source, work, metrics) = (self.source, self.work, &self.source.metrics);
            let Some(count) = metrics.position(Metric::SAMPLES).filter(|_| samples.is_timed) else { return };
            // Beside those of a CPU clock, the samples of other counters stand for no time.
            let clock = metrics.position(Metric::CPU).filter(|_| !metrics.list[count].is_wall_clock).unwrap_or(count);
            let is_wait = work.sample_test(source, samples);
            let is_running = |this: &mut Self, index| {
                let sample = samples.list.at(index);
                let has = |place: usize| metrics.weights(&sample).get(place).is_some_and(|&weight| weight > 0.0);
                let is_work = work.leaf_activity(source, &sample) != Activity::Idle && !is_wait(&sample);
                if let Some(leaf) = source.leaf(&sample).filter(|_| !is_work) {
                    this.is_wait(leaf);
                }
                has(count) && has(clock) && is_work
            };
            self.add_samples(id, samples, is_running, pace).await;
        }
        for (first_row, lane) in lanes(track) {
            self.add_lane(id, first_row, lane, pace).await;
        }
    }

    /// A thread with a scheduler's states is busy while it runs. What it runs is known from `others`, its tracks of
    /// slices and samples, so they decide what a filter keeps and what the user calls a wait.
    pub async fn add_states(&mut self, id: TrackId, history: &History, others: &[TrackId], pace: &mut Pace) {
        let (source, work, samples) = (self.source, self.work, &history.samples);
        let is_running = |this: &mut Self, index| {
            let label = history.row().slices.at(index).label;
            history.phases.at(index).state == ThreadState::Running
                && !(work.activity(label) == Activity::UserWait && this.is_wait(label))
        };
        let kept = self.kept.take();
        if kept.is_some() {
            self.kept = kept;
            self.add_samples(id, samples, is_running, pace).await;
            for &other in others {
                self.add_track(other, &source.tracks[other.index as usize], pace).await;
            }
            let (passing, _) = self.finish_thread(pace).await;
            self.add(source.span, -1);
            let origin = self.origin;
            for_each(passing.within(Interval::ALL), |(part, _)| self.add(part.shifted(origin), 1));
            self.kept = None;
        }
        self.add_samples(id, samples, is_running, pace).await;
        self.kept = kept;
        for other in others.iter().filter(|_| work.has_non_work) {
            self.subtract_user_waits(&source.tracks[other.index as usize], pace).await;
        }
    }

    async fn subtract_user_waits(&mut self, track: &Track, pace: &mut Pace) {
        let (source, work) = (self.source, self.work);
        let is_named = |this: &mut Self, label| work.activity(label) == Activity::UserWait && this.is_wait(label);
        if let Some(samples) = track.samples() {
            for_each_paced(0..samples.list.len(), 2, pace, |index| {
                let sample = samples.list.at(index);
                if source.leaf(&sample).is_some_and(|leaf| is_named(self, leaf)) {
                    self.add(Interval { start: sample.time, end: sample.time + sample.duration }, -1);
                }
            })
            .await;
        }
        for (_, lane) in lanes(track) {
            let mut walk = Walk::new(lane, Interval::ALL);
            while let Some(steps) = walk.advance(|_, _, slice, parent_waits: bool| {
                let waits = is_named(self, slice.label);
                if waits != parent_waits {
                    self.add(slice.interval(), if waits { -1 } else { 1 });
                }
                waits
            }) {
                pace.after(steps + 1).await;
            }
        }
    }

    /// Of the members at `places`. A slice is busy while none of its children runs, wherever they are.
    pub async fn add_family(&mut self, Family { members, .. }: &Family, places: &[usize], pace: &mut Pace) {
        for kin in places.iter().map(|&place| &members[place]) {
            if self.keeper(kin.id.track, kin.id.row)(kin.id.index as usize) && !self.is_wait(kin.slice.label) {
                let Interval { start, mut end } = kin.slice.interval();
                for child in members[kin.children.clone()].iter().rev() {
                    self.add(Interval { start: child.slice.end().max(start), end }, 1);
                    end = end.min(child.slice.start);
                }
                self.add(Interval { start, end }, 1);
            }
            pace.after(16).await;
        }
    }

    #[inline(always)]
    fn is_wait(&mut self, label: LabelId) -> bool {
        let waits = !self.work.activity(label).is_work();
        if waits {
            self.waited.insert(label);
        }
        waits
    }

    async fn add_samples(
        &mut self,
        id: TrackId,
        samples: &Samples,
        is_running: impl Fn(&mut Self, usize) -> bool,
        pace: &mut Pace,
    ) {
        let mut is_kept = self.keeper(id, SAMPLES_ROW);
        for_each_paced(0..samples.list.len(), 4, pace, |index| {
            if is_kept(index) && is_running(self, index) {
                let sample = samples.list.at(index);
                self.add(Interval { start: sample.time, end: sample.time + sample.duration }, 1);
            }
        })
        .await;
    }

    /// A slice that is kept counts with all that it calls, and the innermost slice says whether that is waiting.
    async fn add_lane(&mut self, id: TrackId, first_row: u32, lane: &[Row], pace: &mut Pace) {
        let has_others = || lane[0].iter().any(|slice| !slice.is_counted() || slice.is_unfinished());
        let lane = if self.kept.is_some() || self.work.has_non_work || has_others() { lane } else { &lane[..1] };
        let mut keepers: Vec<_> = (first_row..).take(lane.len()).map(|row| self.keeper(id, row)).collect();
        let mut walk = Walk::new(lane, Interval::ALL);
        while let Some(steps) = self.add_block(&mut walk, &mut keepers).filter(|_| self.count <= MOST_CHANGES) {
            pace.after(steps + 1).await;
        }
        let masks = self.work.masks(LaneId { track: id.index, first_row });
        for &wait in masks.iter().filter(|mask| mask.kind == TimeKind::Wait).flat_map(|mask| mask.intervals.intervals())
        {
            self.add(wait, -1);
            self.waiting.for_workers = self.waiting.for_workers.saturating_add(wait.duration());
        }
    }

    #[inline(never)]
    fn add_block(&mut self, walk: &mut Walk<State>, keepers: &mut [impl FnMut(usize) -> bool]) -> Option<usize> {
        walk.advance(|depth, index, slice: &Slice, parent| {
            // One whose end is lost was under way all the same.
            if !slice.is_counted() && !slice.is_unfinished() {
                return parent;
            }
            let is_kept = parent.is_kept || keepers[depth](index);
            let has_length = self.counts_unfinished || !slice.is_unfinished() || !slice.is_counted();
            let waits_as = (is_kept && self.is_wait(slice.label)).then(|| self.work.activity(slice.label));
            let is_busy = is_kept && has_length && waits_as.is_none();
            for (activity, time) in [(waits_as, slice.duration), (parent.waits_as, -slice.duration)] {
                let sum = match activity {
                    Some(Activity::Idle) => &mut self.waiting.for_workers,
                    Some(_) => &mut self.waiting.other,
                    None => continue,
                };
                *sum = sum.saturating_add(time);
            }
            if is_busy != parent.is_busy {
                self.add(slice.interval(), if is_busy { 1 } else { -1 });
            }
            State { is_kept, is_busy, waits_as }
        })
    }
}
