//! The one definition of work, shared by the totals, the critical path and parallelism.
//!
//! Time is work unless it is of a [`TimeKind`]. The evidence is, in this order: what the user says of a name, what the
//! importer knows of a label, what other tracks did meanwhile, the CPU time used, and the name.

mod handoffs;
mod intervals;
mod kinds;
mod names;
mod overlap;
mod uncounted;

use std::rc::Rc;

use foldhash::HashMap;

pub use self::{
    handoffs::Handoff,
    intervals::IntervalSet,
    kinds::{TimeKind, TimeKinds},
    uncounted::Uncounted,
};
use super::{Analyzer, batches::for_each_paced};
use crate::{
    model::{Duty, Effort, Interval, LabelId, Metric, Row, RowKind, Sample, Samples, Slice, Source, Trace, Track},
    store::Pace,
};

/// What a thread does during the self time of a label.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Activity {
    Work,
    Idle,
    Wait,
    /// The user's choice, which no other evidence overrides.
    UserWork,
    UserWait,
}

impl Activity {
    fn of(source: &Source, id: LabelId, overrides: &HashMap<&str, bool>) -> Self {
        let (labels, label) = (&source.labels, source.labels.get(id));
        let may_block = || {
            label.duty == Duty::Other
                && !source.particulars.is_build_log
                && !names::is_javascript(labels.text(labels.site(id).file))
        };
        match (overrides.get(labels.name(id)), label.effort) {
            (Some(true), _) => Self::UserWait,
            (Some(false), _) => Self::UserWork,
            (_, Effort::Waiting | Effort::Enclosing) => Self::Idle,
            (_, Effort::Blocked) => Self::Wait,
            (_, Effort::Work) if may_block() && names::is_wait(labels.name(id)) => Self::Wait,
            _ => Self::Work,
        }
    }

    #[inline(always)]
    pub fn is_work(self) -> bool {
        matches!(self, Self::Work | Self::UserWork)
    }

    #[inline(always)]
    fn kinds(self) -> TimeKinds {
        match self {
            Self::Work | Self::UserWork => TimeKinds::NONE,
            Self::Idle => TimeKind::Idle.into(),
            Self::Wait | Self::UserWait => TimeKind::Wait.into(),
        }
    }
}

/// Parts of a lane's time that are no work, whichever slices cover them.
pub struct Mask {
    pub kind: TimeKind,
    pub intervals: IntervalSet,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct LaneId {
    pub track: u32,
    pub first_row: u32,
}

/// Which time of one source is work.
pub struct Work {
    /// By label.
    activities: Vec<Activity>,
    /// Whether any label is idle or waits.
    pub has_non_work: bool,
    /// The masks of one lane are disjoint.
    masks: HashMap<LaneId, Vec<Mask>>,
    pub handoffs: Vec<Handoff>,
    /// The kinds that count all the same, because the source's slices have nothing else.
    only_slices: TimeKinds,
    has_only_waiting_samples: bool,
}

/// Each run of rows whose slices nest, with the number of its first row.
pub fn lanes(track: &Track) -> impl Iterator<Item = (u32, &[Row])> {
    let rows = if track.has_own_slices() { track.rows() } else { &[] };
    let numbered = rows.chunk_by(|_, below| below.has_parents()).scan(0, |next, lane| {
        let first_row = std::mem::replace(next, *next + lane.len() as u32);
        Some((first_row, lane))
    });
    numbered.filter(|(_, lane)| lane[0].kind != RowKind::Instants)
}

/// Turns a label that waits only by its name into work if its slices were on a CPU for over half of their duration.
async fn correct_by_thread_time(source: &Source, activities: &mut [Activity], pace: &mut Pace) {
    if source.totals.thread_time.is_none() || !activities.contains(&Activity::Wait) {
        return;
    }
    // By label, the time on a CPU less the time off it.
    let mut balances = HashMap::<LabelId, f64>::default();
    for row in source.tracks.iter().flat_map(lanes).flat_map(|(_, lane)| lane) {
        for_each_paced(0..row.slices.len(), 1, pace, |index| {
            let slice = row.slices.at(index);
            if let Some(cpu) = slice.thread_time.filter(|_| activities[slice.label.index()] == Activity::Wait) {
                *balances.entry(slice.label).or_default() += 2.0 * cpu as f64 - slice.duration as f64;
            }
        })
        .await;
    }
    for (label, balance) in balances {
        if balance > 0.0 && source.labels.get(label).effort == Effort::Work {
            activities[label.index()] = Activity::Work;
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
    for ((_, source), work) in trace.sources().zip(all) {
        work.has_only_waiting_samples = has_only_waiting_samples;
        if !source.has_calls() {
            work.only_slices = only_slices;
        }
    }
}

impl Work {
    async fn new(source: &Source, overrides: &HashMap<&str, bool>, traced_steps: &[u32], pace: &mut Pace) -> Self {
        let (mut labels, mut activities) = (source.labels.ids(), Vec::new());
        for_each_paced(0..labels.len(), 16, pace, |_| {
            activities.extend(labels.next().map(|label| Activity::of(source, label, overrides)));
        })
        .await;
        correct_by_thread_time(source, &mut activities, pace).await;
        let mut work = Self {
            has_non_work: activities.iter().any(|activity| !activity.is_work()),
            activities,
            masks: HashMap::default(),
            handoffs: Vec::new(),
            only_slices: TimeKinds::NONE,
            has_only_waiting_samples: false,
        };
        work.handoffs = handoffs::find(source, &work, pace).await;
        let mut overlaps = overlap::within_threads(source, &work, pace).await;
        overlaps.extend(overlap::of_traced_steps(source, traced_steps));
        work.add_masks(overlaps);
        work.mask_markers_of_sleeping_threads(source, pace).await;
        work.only_slices = work.kinds_of_only_slices(source);
        let has_work = |samples: &Samples| {
            let is_wait = work.sample_test(source, samples);
            samples.list.iter().any(|sample| !is_wait(&sample))
        };
        work.has_only_waiting_samples = !source.tracks.iter().filter_map(Track::samples).any(has_work);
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
    async fn mask_markers_of_sleeping_threads(&mut self, source: &Source, pace: &mut Pace) {
        let mut thread_samples = None;
        for (track, contents) in (0..).zip(&source.tracks) {
            if contents.thread.is_some() {
                thread_samples = contents.samples().filter(|samples| samples.is_timed);
            }
            let are_markers = contents.thread.is_none() && contents.has_own_slices() && !contents.is_async;
            let Some(samples) = thread_samples.take_if(|_| are_markers) else { continue };
            let asleep = self.time_asleep(source, samples, pace).await;
            for (first_row, lane) in lanes(contents) {
                let masks = self.masks.entry(LaneId { track, first_row }).or_default();
                let covered = IntervalSet::new(lane[0].iter().map(|slice| slice.interval()).collect());
                let counted = masks.iter().fold(covered, |rest, mask| rest.without(&mask.intervals));
                masks.push(Mask { kind: TimeKind::Wait, intervals: counted.without(&counted.without(&asleep)) });
                pace.after(16 * lane[0].slices.len()).await;
            }
        }
    }

    async fn time_asleep(&self, source: &Source, samples: &Samples, pace: &mut Pace) -> IntervalSet {
        let (mut asleep, is_wait) = (IntervalSet::default(), self.sample_test(source, samples));
        for_each_paced(0..samples.list.len(), 4, pace, |index| {
            let sample = samples.list.at(index);
            if self.leaf_activity(source, &sample) == Activity::Idle || is_wait(&sample) {
                asleep.push(Interval { start: sample.time, end: sample.time + sample.duration });
            }
        })
        .await;
        asleep
    }

    /// The fewest kinds that leave any slice to count.
    fn kinds_of_only_slices(&self, source: &Source) -> TimeKinds {
        // A request's waits are its latency, which is what a distributed trace is read for.
        if source.has_calls() {
            return TimeKinds::ALL.without(TimeKind::Idle);
        }
        let has_slice = |allowed: &TimeKinds| {
            let in_track = |track: &Track| {
                let counts = |slice: Slice| slice.is_counted() && self.kinds_of(&slice).without(*allowed).is_empty();
                let mut rows = lanes(track).flat_map(|(_, lane)| lane);
                (!track.is_async || allowed.contains(TimeKind::Async)) && rows.any(|row| row.iter().any(counts))
            };
            source.tracks.iter().any(in_track)
        };
        let [candidates @ .., all] = fallback_kinds();
        candidates.into_iter().find(has_slice).unwrap_or(all)
    }

    #[inline(always)]
    pub fn activity(&self, label: LabelId) -> Activity {
        self.activities[label.index()]
    }

    /// Of its self time, apart from its track and its lane's masks.
    #[inline(always)]
    fn kinds_of(&self, slice: &Slice) -> TimeKinds {
        let unfinished = if slice.is_unfinished() { TimeKind::Unfinished.into() } else { TimeKinds::NONE };
        self.activity(slice.label).kinds().with(unfinished)
    }

    pub fn masks(&self, lane: LaneId) -> &[Mask] {
        self.masks.get(&lane).map_or(&[], Vec::as_slice)
    }

    /// Those of `excluded` that can be left out of its slices.
    pub fn excluded_from_slices(&self, excluded: TimeKinds) -> TimeKinds {
        excluded.without(self.only_slices)
    }

    pub fn excluded_from_samples(&self, excluded: TimeKinds) -> TimeKinds {
        if self.has_only_waiting_samples { excluded.without(TimeKind::Wait) } else { excluded }
    }

    /// By label, whether its self time is of a kind in `excluded`.
    pub fn excluded_labels(&self, excluded: TimeKinds) -> Vec<bool> {
        self.activities.iter().map(|activity| activity.kinds().intersects(excluded)).collect()
    }

    /// Tells whether one of `samples` found its thread waiting. Only a wall-clock profiler can: any other takes samples
    /// while the thread runs, whatever the function is called.
    pub fn sample_test<'a>(&'a self, source: &'a Source, samples: &Samples) -> impl Fn(&Sample) -> bool + use<'a> {
        let metrics = &source.metrics;
        let is_wall_clock = !samples.has_rates && metrics.list.iter().any(|metric| metric.is_wall_clock);
        let cpu_time = |sample: &Sample, place: usize| metrics.weights(sample).get(place).copied().unwrap_or(0.0);
        let measured_cpu = metrics.position(Metric::CPU).filter(|_| samples.has_cpu_deltas);
        move |sample| match self.leaf_activity(source, sample) {
            Activity::UserWait => true,
            Activity::UserWork | Activity::Idle => false,
            _ if !is_wall_clock => false,
            activity => match measured_cpu.map(|place| cpu_time(sample, place)) {
                Some(cpu) => cpu == 0.0 || activity == Activity::Wait && 2.0 * cpu < sample.duration as f64,
                None => activity == Activity::Wait,
            },
        }
    }

    #[inline]
    pub fn leaf_activity(&self, source: &Source, sample: &Sample) -> Activity {
        source.leaf(sample).map_or(Activity::Work, |leaf| self.activity(leaf))
    }
}

impl Analyzer {
    /// By source. `said_to_wait` has names, and whether the user says that they wait.
    pub(super) async fn work(&self, said_to_wait: &[(String, bool)]) -> Rc<Vec<Work>> {
        let make = async {
            let overrides = said_to_wait.iter().map(|(name, waits)| (name.as_str(), *waits)).collect();
            let (mut all, mut pace) = (Vec::new(), Pace::default());
            for ((_, source), traced_steps) in self.trace.sources().zip(self.trace.traced_compilations()) {
                all.push(Work::new(source, &overrides, &traced_steps, &mut pace).await);
            }
            if self.trace.sources().any(|(id, _)| self.trace.seat(id).is_baseline) {
                share_fallbacks(&self.trace, &mut all);
            }
            all
        };
        self.shelf.last(2).surely(&said_to_wait.to_vec(), Box::pin(make)).await
    }
}
