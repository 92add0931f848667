//! When one thread is busy: while it runs or, where the file does not say, while it is in a slice or a sample that is work.

use api::{
    query::{MAX_CHANGES, TimeKind},
    trace::{Interval, Metric, ThreadState, TrackId},
};
use foldhash::{HashMap, HashSet};
use model::{FrameId, Row, Samples, Slice, ThreadStates, TraceFile, Track};
use store::{Packed, Sorter, YieldBudget, for_each};

use super::levels::{Change, Levels};
use crate::{
    aggregate::observer::SAMPLES_ROW,
    batches::for_each_paced,
    event::span_tree::SpanTree,
    walk::Walk,
    work::class::{LaneId, TimeClass, Work, lanes},
};

/// By track and row, the indexes of the events that a scope keeps.
pub type KeptEvents = HashMap<(TrackId, u32), Packed<u32>>;

/// It serves the threads of one file, one after another.
pub struct BusyTimeBuilder<'a> {
    file: &'a TraceFile,
    work: &'a Work,
    origin: i64,
    /// None if all are.
    kept: Option<&'a KeptEvents>,
    counts_unfinished: bool,
    changes: Sorter<Change>,
    /// Of all changes so far.
    pub count: usize,
    /// The frames whose time was left out for their waiting.
    pub waited: HashSet<FrameId>,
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
    wait_view: Option<TimeClass>,
}

impl<'a> BusyTimeBuilder<'a> {
    pub fn new(
        file: &'a TraceFile,
        work: &'a Work,
        origin: i64,
        kept: Option<&'a KeptEvents>,
        counts_unfinished: bool,
    ) -> Self {
        let (changes, waited, waiting) = Default::default();
        Self { file, work, origin, kept, counts_unfinished, changes, count: 0, waited, waiting }
    }

    /// Ends the thread whose tracks were added.
    pub async fn finish_thread(&mut self, budget: &mut YieldBudget) -> (Levels, Waiting) {
        (Levels::new(std::mem::take(&mut self.changes), 1, budget).await, std::mem::take(&mut self.waiting))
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
                    next = kept.partition_point(next, |kept_index| (kept_index as usize) < index);
                    kept.get(next) == Some(index as u32)
                })
            })
        }
    }

    /// For a track of slices or of samples.
    pub async fn add_track(&mut self, id: TrackId, track: &Track, budget: &mut YieldBudget) {
        if let Some(samples) = track.samples() {
            let (file, work, metrics) = (self.file, self.work, &self.file.metrics);
            let Some(count) = metrics.position(Metric::SAMPLES).filter(|_| samples.is_timed) else { return };
            // Beside those of a CPU clock, the samples of other counters stand for no time.
            let clock = metrics.position(Metric::CPU).filter(|_| !metrics.list[count].is_wall_clock).unwrap_or(count);
            let is_wait = work.sample_test(file, samples);
            let is_running = |this: &mut Self, index| {
                let sample = samples.list.at(index);
                let has = |place: usize| metrics.weights(&sample).get(place).is_some_and(|&weight| weight > 0.0);
                let is_work = work.leaf_activity(file, &sample) != TimeClass::Idle && !is_wait(&sample);
                if let Some(leaf) = file.leaf(&sample).filter(|_| !is_work) {
                    this.is_wait(leaf);
                }
                has(count) && has(clock) && is_work
            };
            self.add_samples(id, samples, is_running, budget).await;
        }
        for (first_row, lane) in lanes(track) {
            self.add_lane(id, first_row, lane, budget).await;
        }
    }

    /// A thread with a scheduler's states is busy while it runs. What it runs is known from `others`, its tracks of
    /// slices and samples, so they decide what a filter keeps and what the user calls a wait.
    pub async fn add_states(
        &mut self,
        id: TrackId,
        thread_states: &ThreadStates,
        others: &[TrackId],
        budget: &mut YieldBudget,
    ) {
        let (file, work, samples) = (self.file, self.work, &thread_states.samples);
        let is_running = |this: &mut Self, index| {
            let frame = thread_states.row().slices.at(index).frame;
            thread_states.state_spans.at(index).state == ThreadState::Running
                && !(work.activity(frame) == TimeClass::UserWait && this.is_wait(frame))
        };
        let kept = self.kept.take();
        if kept.is_some() {
            self.kept = kept;
            self.add_samples(id, samples, is_running, budget).await;
            for &other in others {
                self.add_track(other, &file.tracks[other.index as usize], budget).await;
            }
            let (passing, _) = self.finish_thread(budget).await;
            self.add(file.span, -1);
            let origin = self.origin;
            for_each(passing.within(Interval::ALL), |(part, _)| self.add(part.shifted(origin), 1));
            self.kept = None;
        }
        self.add_samples(id, samples, is_running, budget).await;
        self.kept = kept;
        for other in others.iter().filter(|_| work.has_non_work) {
            self.subtract_user_waits(&file.tracks[other.index as usize], budget).await;
        }
    }

    async fn subtract_user_waits(&mut self, track: &Track, budget: &mut YieldBudget) {
        let (file, work) = (self.file, self.work);
        let is_named = |this: &mut Self, frame| work.activity(frame) == TimeClass::UserWait && this.is_wait(frame);
        if let Some(samples) = track.samples() {
            for_each_paced(0..samples.list.len(), 2, budget, |index| {
                let sample = samples.list.at(index);
                if file.leaf(&sample).is_some_and(|leaf| is_named(self, leaf)) {
                    self.add(Interval { start: sample.time, end: sample.time + sample.duration }, -1);
                }
            })
            .await;
        }
        for (_, lane) in lanes(track) {
            let mut walk = Walk::new(lane, Interval::ALL);
            while let Some(steps) = walk.advance(|_, _, slice, parent_waits: bool| {
                let waits = is_named(self, slice.frame);
                if waits != parent_waits {
                    self.add(slice.interval(), if waits { -1 } else { 1 });
                }
                waits
            }) {
                budget.after(steps + 1).await;
            }
        }
    }

    /// Of the spans at `places`. A slice is busy while none of its children runs, wherever they are.
    pub async fn add_span_tree(
        &mut self,
        SpanTree { members, .. }: &SpanTree,
        places: &[usize],
        budget: &mut YieldBudget,
    ) {
        for node in places.iter().map(|&place| &members[place]) {
            if self.keeper(node.id.track, node.id.row)(node.id.index as usize) && !self.is_wait(node.slice.frame) {
                let Interval { start, mut end } = node.slice.interval();
                for child in members[node.children.clone()].iter().rev() {
                    self.add(Interval { start: child.slice.end().max(start), end }, 1);
                    end = end.min(child.slice.start);
                }
                self.add(Interval { start, end }, 1);
            }
            budget.after(16).await;
        }
    }

    #[inline(always)]
    fn is_wait(&mut self, frame: FrameId) -> bool {
        let waits = !self.work.activity(frame).is_work();
        if waits {
            self.waited.insert(frame);
        }
        waits
    }

    async fn add_samples(
        &mut self,
        id: TrackId,
        samples: &Samples,
        is_running: impl Fn(&mut Self, usize) -> bool,
        budget: &mut YieldBudget,
    ) {
        let mut is_kept = self.keeper(id, SAMPLES_ROW);
        for_each_paced(0..samples.list.len(), 4, budget, |index| {
            if is_kept(index) && is_running(self, index) {
                let sample = samples.list.at(index);
                self.add(Interval { start: sample.time, end: sample.time + sample.duration }, 1);
            }
        })
        .await;
    }

    /// A slice that is kept counts with all that it calls, and the innermost slice says whether that is waiting.
    async fn add_lane(&mut self, id: TrackId, first_row: u32, lane: &[Row], budget: &mut YieldBudget) {
        let has_others = || lane[0].iter().any(|slice| !slice.is_counted() || slice.is_unfinished());
        let lane = if self.kept.is_some() || self.work.has_non_work || has_others() { lane } else { &lane[..1] };
        let mut keepers: Vec<_> = (first_row..).take(lane.len()).map(|row| self.keeper(id, row)).collect();
        let mut walk = Walk::new(lane, Interval::ALL);
        while let Some(steps) = self.add_block(&mut walk, &mut keepers).filter(|_| self.count <= MAX_CHANGES) {
            budget.after(steps + 1).await;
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
            let wait_view = (is_kept && self.is_wait(slice.frame)).then(|| self.work.activity(slice.frame));
            let is_busy = is_kept && has_length && wait_view.is_none();
            for (activity, time) in [(wait_view, slice.duration), (parent.wait_view, -slice.duration)] {
                let sum = match activity {
                    Some(TimeClass::Idle) => &mut self.waiting.for_workers,
                    Some(_) => &mut self.waiting.other,
                    None => continue,
                };
                *sum = sum.saturating_add(time);
            }
            if is_busy != parent.is_busy {
                self.add(slice.interval(), if is_busy { 1 } else { -1 });
            }
            State { is_kept, is_busy, wait_view }
        })
    }
}
