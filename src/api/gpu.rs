//! What the devices and the ranks of a distributed job did.

use serde::{Deserialize, Serialize};

use crate::trace::{EventId, Interval};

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
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ranks {
    pub ranks: Vec<Rank>,
    /// Those with the longest waits first.
    pub collectives: Vec<Collective>,
    pub matched: u32,
    /// The calls that have no counterpart on any other rank.
    pub unmatched: u32,
    /// The most by which a rank's clock had to be put right for its calls to match.
    pub skew: i64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Device {
    pub name: String,
    /// As in [`Self::PARTS`]. They add up to the time from its first slice to its last, within the range.
    pub times: [i64; 5],
}

impl Device {
    /// Each moment is in one. Copies count only while nothing else goes on.
    pub const PARTS: [&str; 5] = ["Compute", "Overlap", "Communication", "Copies", "Idle"];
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
        self.waits.iter().map(|&(_, wait)| wait).sum()
    }
}
