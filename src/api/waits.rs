//! Why threads waited.

use serde::{Deserialize, Serialize};

use crate::{
    events::EventSummary,
    trace::{CauseKind, Color, EventId, Interval, TrackId, Window},
};

/// A thread's track, and the part of its life that is asked about.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct WaitQuery {
    pub track: TrackId,
    pub range: Option<Interval>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FlameStyle {
    pub has_kernel_frames: bool,
    /// Threads of one name count as one.
    pub merges_threads: bool,
}

/// A flame graph in which each waker's stack stands on the sleeper's.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct WaitFlame {
    pub waiter: WaitQuery,
    pub style: FlameStyle,
    /// With one, time runs across it. Without, equal stacks are merged.
    pub window: Option<Window>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WaitAnalysis {
    pub name: String,
    pub former_names: Vec<String>,
    /// They add up to the thread's lifetime within the range.
    pub time_breakdown: Vec<TimeBreakdownRow>,
    /// Of the sleeps with both ends in the file, the longest first. Their times add up to those sleeps'.
    pub waits: Vec<Wait>,
    /// Likewise of its time in the queue for a CPU.
    pub cpu_contenders: Vec<Wait>,
    /// The sleeps that the start and the end of the recording cut off.
    pub open_sleeps: [i64; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Blocker {
    Thread {
        track: TrackId,
        tid: i64,
    },
    Cause(CauseKind),
    /// The CPU was idle, and had yet to notice.
    Nobody,
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Wait {
    pub blocker: Blocker,
    pub name: String,
    pub time: i64,
    /// The part of it for which the blocker was itself waiting for a CPU.
    pub runnable: i64,
    /// The commonest of each, with its share: the blocker's sampled function, the frame at which the waiter blocked, and a
    /// thread in between.
    pub doing: Option<(String, f64)>,
    pub blocked_in: Option<(String, f64)>,
    pub via: Option<(String, f64)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TimeBreakdownRow {
    pub title: String,
    pub color: Color,
    pub time: i64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ThreadTimesRequest(pub Option<Interval>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WakeupRequest(pub EventId);

/// Over the spans with both ends in the file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ThreadTimes {
    pub track: TrackId,
    pub tid: i64,
    pub name: String,
    pub running: i64,
    pub runnable: i64,
    pub blocked: i64,
    /// Beside those, in sleeps that began before the file or outlast it.
    pub blocked_open: i64,
}

/// Stacks are leaf first, each frame with whether it is the kernel's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct WakeupDetails {
    /// That of the thread.
    pub track: Option<TrackId>,
    pub cpu: Option<u32>,
    pub sleep: Option<EventSummary>,
    /// Where it had left its CPU, by sleeping or by being preempted.
    pub stack: Vec<(String, bool)>,
    /// What the waker, or the parent of a new thread, was doing.
    pub waker: Option<EventSummary>,
    /// What ended the sleep if no thread did.
    pub cause: Option<String>,
    pub wake_stack: Vec<(String, bool)>,
    /// Its wait for a CPU, and who had that CPU for how long, each with its longest run.
    pub queued: Option<EventSummary>,
    pub cpu_contenders: Vec<(EventSummary, i64)>,
    pub idle: i64,
}
