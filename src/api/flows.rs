//! What follows from flows: the critical path, and which threads communicate.

use serde::{Deserialize, Serialize};

use crate::{
    events::EventSummary,
    query::Scope,
    trace::{Color, EventId, Interval, TrackId, Window},
};

/// Where a critical path ends.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct PathTarget {
    pub track: TrackId,
    pub time: i64,
    /// It tells apart the slices that a track has under way in several lanes.
    pub row: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FlowMatrixRequest(pub Scope);

/// Of the critical path to a goal, within a range.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PathBreakdownRequest {
    pub path_target: PathTarget,
    pub range: Option<Interval>,
    pub wait_overrides: Vec<(String, bool)>,
}

/// Of **Hide idle threads** with this many parts, or of all threads.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TrackOrderRequest(pub Option<u32>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CriticalPathRequest {
    pub path_target: PathTarget,
    pub window: Window,
    pub columns: u32,
    pub wait_overrides: Vec<(String, bool)>,
}

/// The path's stay on one track. Between two segments, a flow is on its way.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct PathSegment {
    pub track: TrackId,
    /// How many tracks, from that one on, are its thread's.
    pub tracks: u32,
    /// Where it enters and where it leaves.
    pub rows: [u32; 2],
    /// Its track's other rows hold other work.
    pub is_one_row: bool,
    pub interval: Interval,
}

impl PathSegment {
    pub fn covers(&self, track: TrackId) -> bool {
        track.file == self.track.file && track.index.wrapping_sub(self.track.index) < self.tracks
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PathBreakdown {
    /// The most first. They add up to the path's length.
    pub list: Vec<PathShare>,
    /// The part of that length from the end of one step to the start of the next.
    pub between: i64,
    /// The part of it in slices that wait for something which the file does not show.
    pub waiting: i64,
    /// From the end of the path back: the event at which it leaves each track, and how long it was on that track.
    pub hops: Vec<(EventSummary, i64)>,
    pub hop_count: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PathShare {
    /// Empty for what is on no one track.
    pub track: String,
    pub what: String,
    pub color: Color,
    pub time: i64,
    pub longest: Option<EventId>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FlowMatrix {
    /// Those with the most flows, in the order of the timeline.
    pub threads: Vec<String>,
    pub left_out: u32,
    /// By sender, then by receiver.
    pub counts: Vec<Vec<u64>>,
    /// Of all threads' flows: how many there are, and how many leave their thread.
    pub total: u64,
    pub crossing: u64,
    /// The end of the slice that the last flow leads to.
    pub last: Option<PathTarget>,
}
