//! What the devices and the ranks of a distributed job did.

use serde::{Deserialize, Serialize};

use crate::{
    events::EventSummary,
    trace::{EventId, Interval},
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RanksRequest(pub Option<Interval>);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rank {
    pub title: String,
    /// A filter that keeps its events.
    pub test: String,
    pub devices: Vec<Device>,
    /// In how many collectives it came last, and how long the others waited for it, all added up.
    pub came_last: u32,
    pub kept_waiting: i64,
    /// How long it waited for whichever came last.
    pub waited: i64,
    /// Where it came last: how long after the median of the others, all added up.
    pub late_by: i64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ranks {
    pub ranks: Vec<Rank>,
    /// Those with the longest waits first.
    pub collectives: Vec<Collective>,
    pub matched: u32,
    /// The calls that have no counterpart on any other rank.
    pub unmatched: u32,
    /// The most by which a rank's clock had to be corrected for its calls to match.
    pub skew: i64,
    /// How many ranks the job had, if that is more than the trace has.
    pub world_size: Option<u32>,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Device {
    pub name: String,
    pub usage: Usage,
    /// What the host ran while nothing was queued, the longest first.
    pub host: Vec<(String, i64)>,
}

impl Device {
    /// Each moment is in one. Copies count only while nothing else goes on.
    pub const PARTS: [&str; 5] = ["Compute", "Overlap", "Communication", "Copies", "Idle"];
    /// Why it was idle.
    pub const IDLE_CAUSES: [&str; 4] = ["Nothing queued", "Sync or copy", "Between kernels", "Launch not recorded"];
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Collective {
    pub name: String,
    /// From the first start to the last end.
    pub interval: Interval,
    /// The place of the rank that came last, and its call.
    pub last: usize,
    pub event: EventId,
    /// For each rank that took part, its place and how long before the last it came.
    pub waits: Vec<(usize, i64)>,
}

impl Collective {
    pub fn waited(&self) -> i64 {
        self.waits.iter().map(|&(_, wait)| wait).fold(0, i64::saturating_add)
    }
}

/// What a device did in some time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    /// As in [`Device::PARTS`]. They cover only the time from its first slice to its last.
    pub times: [i64; 5],
    /// As in [`Device::IDLE_CAUSES`]. They add up to the last of `times`.
    pub idle: [i64; 4],
    pub kernels: u32,
    /// The median and the longest time from the end of a launch to the start of its work.
    pub launch_delay: Option<[i64; 2]>,
    /// The most kernels and copies that were launched and had not started.
    pub queue_depth: u32,
}

/// One iteration of a training loop.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub name: String,
    /// From its first start on any rank to its last end.
    pub interval: Interval,
    /// Times and counts are the mean of the devices, and the rest is the worst. None without devices.
    pub usage: Option<Usage>,
}

/// For a kernel or a copy, its launch. For a launch, the work that it queued.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LaunchRequest(pub EventId);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LaunchDetails {
    /// The launch, and then the slices around it.
    pub callers: Vec<EventSummary>,
    pub delay: Option<i64>,
    /// The first few, and how many there are.
    pub launched: (Vec<EventSummary>, usize),
}

impl Ranks {
    pub const MAX_COLLECTIVES: usize = 200;
    pub const MAX_STEPS: usize = 1000;
}
