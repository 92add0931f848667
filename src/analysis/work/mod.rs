//! The one definition of work, shared by the totals, the critical path and parallelism.
//!
//! Time is work unless it is of a [`TimeKind`]. The evidence is, in this order: what the user says of a name, what the
//! importer knows of a frame, what other tracks did meanwhile, the CPU time used, and the name.

pub mod class;
mod handoffs;
pub mod intervals;
mod names;
pub mod operations;
mod overlap;
pub mod system;
pub mod uncounted;

use std::rc::Rc;

use api::{
    query::{TimeKind, TimeKinds},
    trace::Interval,
};
use foldhash::HashMap;
use model::{Activity, FrameId, Samples, Slice, Trace, TraceFile, Track};
use store::YieldBudget;

use self::{
    class::{LaneId, Mask, TimeClass, Work, lanes},
    intervals::IntervalSet,
};
use crate::{
    batches::{Boxed, for_each_paced},
    cache::cached,
    context::Context,
};

/// Turns a frame that waits only by its name into work if its slices were on a CPU for over half of their duration.
async fn correct_by_thread_time(file: &TraceFile, activities: &mut [TimeClass], budget: &mut YieldBudget) {
    if file.totals.thread_time.is_none() || !activities.contains(&TimeClass::Wait) {
        return;
    }
    // By frame, the time on a CPU less the time off it.
    let mut balances = HashMap::<FrameId, f64>::default();
    for row in file.tracks.iter().flat_map(lanes).flat_map(|(_, lane)| lane) {
        for_each_paced(0..row.slices.len(), 1, budget, |index| {
            let slice = row.slices.at(index);
            if let Some(cpu) = slice.thread_time.filter(|_| activities[slice.frame.index()] == TimeClass::Wait) {
                *balances.entry(slice.frame).or_default() += 2.0 * cpu as f64 - slice.duration as f64;
            }
        })
        .await;
    }
    for (frame, balance) in balances {
        if balance > 0.0 && file.frame_table.get(frame).activity == Activity::Work {
            activities[frame.index()] = TimeClass::Work;
        }
    }
}

/// The kinds that count when slices have nothing else, in the order in which they are tried.
fn fallback_kinds() -> [TimeKinds; 6] {
    let [wait, unfinished, asynchronous] = [TimeKind::Wait, TimeKind::Unfinished, TimeKind::Async].map(TimeKinds::from);
    let all = TimeKinds::ALL.without(TimeKind::Idle);
    [TimeKinds::NONE, asynchronous, wait, unfinished, asynchronous.with(unfinished), all]
}

/// Files that are compared must count the same kinds of time, so they fall back as if they were one file.
fn share_fallbacks(trace: &Trace, all: &mut [Work]) {
    let is_needed = |kinds: &TimeKinds| all.iter().any(|work| work.only_slices == *kinds);
    let only_slices = fallback_kinds().into_iter().find(is_needed).unwrap_or_default();
    let has_only_waiting_samples = all.iter().all(|work| work.has_only_waiting_samples);
    for ((_, file), work) in trace.files().zip(all) {
        work.has_only_waiting_samples = has_only_waiting_samples;
        if !file.has_calls() {
            work.only_slices = only_slices;
        }
    }
}

impl Work {
    async fn new(
        file: &TraceFile,
        overrides: &HashMap<&str, bool>,
        traced_steps: &[u32],
        budget: &mut YieldBudget,
    ) -> Self {
        let (mut frames, mut activities) = (file.frame_table.ids(), Vec::new());
        for_each_paced(0..frames.len(), 16, budget, |_| {
            activities.extend(frames.next().map(|frame| TimeClass::of(file, frame, overrides)));
        })
        .await;
        correct_by_thread_time(file, &mut activities, budget).await;
        let mut work = Self {
            has_non_work: activities.iter().any(|activity| !activity.is_work()),
            activities,
            masks: HashMap::default(),
            handoffs: Vec::new(),
            only_slices: TimeKinds::NONE,
            has_only_waiting_samples: false,
        };
        work.handoffs = handoffs::find(file, &work, budget).await;
        let mut overlaps = overlap::within_threads(file, &work, budget).await;
        overlaps.extend(overlap::of_traced_steps(file, traced_steps));
        work.add_masks(overlaps);
        work.mask_markers_of_sleeping_threads(file, budget).await;
        work.only_slices = work.kinds_of_only_slices(file);
        let has_work = |samples: &Samples| {
            let is_wait = work.sample_test(file, samples);
            samples.list.iter().any(|sample| !is_wait(&sample))
        };
        work.has_only_waiting_samples = !file.tracks.iter().filter_map(Track::samples).any(has_work);
        work
    }

    fn add_masks(&mut self, overlaps: Vec<(LaneId, IntervalSet)>) {
        for (lane, intervals) in overlaps {
            self.masks.entry(lane).or_default().push(Mask { kind: TimeKind::Overlap, intervals });
        }
        let mut waits = HashMap::<_, Vec<_>>::default();
        self.handoffs.iter().for_each(|handoff| waits.entry(handoff.lane).or_default().push(handoff.interval));
        for (lane, intervals) in waits {
            let masks = self.masks.entry(lane).or_default();
            let intervals = masks.iter().fold(IntervalSet::new(intervals), |rest, mask| rest.without(&mask.intervals));
            masks.push(Mask { kind: TimeKind::Wait, intervals });
        }
    }

    /// A marker may span a state, such as a pending timer, and its thread's samples say when that was no work.
    async fn mask_markers_of_sleeping_threads(&mut self, file: &TraceFile, budget: &mut YieldBudget) {
        let mut thread_samples = None;
        for (track, contents) in (0..).zip(&file.tracks) {
            if contents.thread.is_some() {
                thread_samples = contents.samples().filter(|samples| samples.is_timed);
            }
            let are_markers = contents.thread.is_none() && contents.has_own_slices() && !contents.is_async;
            let Some(samples) = thread_samples.take_if(|_| are_markers) else { continue };
            let asleep = self.time_asleep(file, samples, budget).await;
            for (first_row, lane) in lanes(contents) {
                let masks = self.masks.entry(LaneId { track, first_row }).or_default();
                let covered = IntervalSet::new(lane[0].iter().map(|slice| slice.interval()).collect());
                let counted = masks.iter().fold(covered, |rest, mask| rest.without(&mask.intervals));
                masks.push(Mask { kind: TimeKind::Wait, intervals: counted.without(&counted.without(&asleep)) });
                budget.after(16 * lane[0].slices.len()).await;
            }
        }
    }

    async fn time_asleep(&self, file: &TraceFile, samples: &Samples, budget: &mut YieldBudget) -> IntervalSet {
        let (mut asleep, is_wait) = (IntervalSet::default(), self.sample_test(file, samples));
        for_each_paced(0..samples.list.len(), 4, budget, |index| {
            let sample = samples.list.at(index);
            if self.leaf_activity(file, &sample) == TimeClass::Idle || is_wait(&sample) {
                asleep.push(Interval { start: sample.time, end: sample.time + sample.duration });
            }
        })
        .await;
        asleep
    }

    /// The fewest kinds that leave any slice to count.
    fn kinds_of_only_slices(&self, file: &TraceFile) -> TimeKinds {
        // A request's waits are its latency, which is what a distributed trace is read for.
        if file.has_calls() {
            return TimeKinds::ALL.without(TimeKind::Idle);
        }
        let has_slice = |allowed: &TimeKinds| {
            let in_track = |track: &Track| {
                let counts = |slice: Slice| slice.is_counted() && self.kinds_of(&slice).without(*allowed).is_empty();
                let mut rows = lanes(track).flat_map(|(_, lane)| lane);
                (!track.is_async || allowed.contains(TimeKind::Async)) && rows.any(|row| row.iter().any(counts))
            };
            file.tracks.iter().any(in_track)
        };
        let [candidates @ .., all] = fallback_kinds();
        candidates.into_iter().find(has_slice).unwrap_or(all)
    }
}

cached!(WorkOfFiles: Vec<(String, bool)> => Vec<Work>, |_| 2);

/// By file. `wait_overrides` has names, and whether the user says that they wait.
#[inline(never)]
pub fn cached_work<'a>(context: &'a Context, wait_overrides: &'a [(String, bool)]) -> Boxed<'a, Rc<Vec<Work>>> {
    Box::pin(async move {
        let make = async {
            let overrides = wait_overrides.iter().map(|(name, waits)| (name.as_str(), *waits)).collect();
            let (mut all, mut budget) = (Vec::new(), YieldBudget::default());
            for ((_, file), traced_steps) in context.trace.files().zip(context.trace.traced_compilations()) {
                all.push(Work::new(file, &overrides, &traced_steps, &mut budget).await);
            }
            if context.trace.files().any(|(id, _)| context.trace.alignment(id).is_baseline) {
                share_fallbacks(&context.trace, &mut all);
            }
            all
        };
        context.cache::<WorkOfFiles>().get(&wait_overrides.to_vec(), make).await
    })
}
