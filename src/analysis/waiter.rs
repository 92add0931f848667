//! Whose waits are asked about, and how they are drawn.

use serde::{Deserialize, Serialize};

use crate::model::{Interval, TrackId, Window};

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
