//! What has been decided about a file's time: the class of each frame, and the masks of each lane.

use api::{
    query::{TimeKind, TimeKinds},
    trace::{EventId, Interval, Metric},
};
use foldhash::HashMap;
use model::{Activity, FileRole, FrameId, GpuOpKind, Row, RowKind, Sample, Samples, Slice, TraceFile, Track};

use super::{intervals::IntervalSet, names};

/// What a thread does during the self time of a frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TimeClass {
    Work,
    Idle,
    Wait,
    /// The user's choice, which no other evidence overrides.
    UserWork,
    UserWait,
}

impl TimeClass {
    pub fn of(file: &TraceFile, id: FrameId, overrides: &HashMap<&str, bool>) -> Self {
        let (frame_table, frame) = (&file.frame_table, file.frame_table.get(id));
        let may_block = || {
            frame.gpu_op == GpuOpKind::Other
                && file.metadata.role != FileRole::BuildLog
                && !names::is_javascript(frame_table.text(frame_table.location(id).file))
        };
        match (overrides.get(frame_table.name(id)), frame.activity) {
            (Some(true), _) => Self::UserWait,
            (Some(false), _) => Self::UserWork,
            (_, Activity::Waiting | Activity::Enclosing) => Self::Idle,
            (_, Activity::Blocked) => Self::Wait,
            (_, Activity::Work) if may_block() && names::is_wait(frame_table.name(id)) => Self::Wait,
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

/// Each run of rows whose slices nest, with the number of its first row.
pub fn lanes(track: &Track) -> impl Iterator<Item = (u32, &[Row])> {
    let rows = if track.has_own_slices() { track.rows() } else { &[] };
    let numbered = rows.chunk_by(|_, below| below.has_parents()).scan(0, |next, lane| {
        let first_row = std::mem::replace(next, *next + lane.len() as u32);
        Some((first_row, lane))
    });
    numbered.filter(|(_, lane)| lane[0].kind != RowKind::Instants)
}

/// Which time of one file is work.
pub struct Work {
    /// By frame.
    pub activities: Vec<TimeClass>,
    /// Whether any frame is idle or waits.
    pub has_non_work: bool,
    /// The masks of one lane are disjoint.
    pub masks: HashMap<LaneId, Vec<Mask>>,
    pub handoffs: Vec<Handoff>,
    /// The kinds that count all the same, because the file's slices have nothing else.
    pub only_slices: TimeKinds,
    pub has_only_waiting_samples: bool,
}

impl Work {
    #[inline(always)]
    pub fn activity(&self, frame: FrameId) -> TimeClass {
        self.activities[frame.index()]
    }

    /// Of its self time, apart from its track and its lane's masks.
    #[inline(always)]
    pub fn kinds_of(&self, slice: &Slice) -> TimeKinds {
        let unfinished = if slice.is_unfinished() { TimeKind::Unfinished.into() } else { TimeKinds::NONE };
        self.activity(slice.frame).kinds().with(unfinished)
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

    /// By frame, whether its self time is of a kind in `excluded`.
    pub fn excluded_frames(&self, excluded: TimeKinds) -> Vec<bool> {
        self.activities.iter().map(|activity| activity.kinds().intersects(excluded)).collect()
    }

    /// Tells whether one of `samples` found its thread waiting. Only a wall-clock profiler can: any other takes samples
    /// while the thread runs, whatever the function is called.
    pub fn sample_test<'a>(&'a self, file: &'a TraceFile, samples: &Samples) -> impl Fn(&Sample) -> bool + use<'a> {
        let metrics = &file.metrics;
        let is_wall_clock = !samples.has_rates && metrics.list.iter().any(|metric| metric.is_wall_clock);
        let cpu_time = |sample: &Sample, place: usize| metrics.weights(sample).get(place).copied().unwrap_or(0.0);
        let measured_cpu = metrics.position(Metric::CPU).filter(|_| samples.has_cpu_deltas);
        move |sample| match self.leaf_activity(file, sample) {
            TimeClass::UserWait => true,
            TimeClass::UserWork | TimeClass::Idle => false,
            _ if !is_wall_clock => false,
            activity => match measured_cpu.map(|place| cpu_time(sample, place)) {
                Some(cpu) => cpu == 0.0 || activity == TimeClass::Wait && 2.0 * cpu < sample.duration as f64,
                None => activity == TimeClass::Wait,
            },
        }
    }

    #[inline]
    pub fn leaf_activity(&self, file: &TraceFile, sample: &Sample) -> TimeClass {
        file.leaf(sample).map_or(TimeClass::Work, |leaf| self.activity(leaf))
    }
}

/// The ids of its events are for file 0.
#[derive(Clone, Copy)]
pub struct Handoff {
    /// It lies in the self time of `waiter`.
    pub interval: Interval,
    pub lane: LaneId,
    pub waiter: EventId,
    /// The slice whose end ends the wait.
    pub awaited: EventId,
}
