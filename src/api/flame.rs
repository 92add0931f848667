//! The flame graph.

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use crate::{
    plain,
    query::{AggregateQuery, DiffStatus, RowKey},
    trace::Unit,
    waits::WaitFlame,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FlameRequest {
    pub query: AggregateQuery,
    pub is_inverted: bool,
    /// The ids of the nodes on the way to the one that fills the width, without the root's.
    pub zoom: Vec<u64>,
    /// Of the width, for a node to be included.
    pub min_share: f64,
    pub max_rows: u32,
    pub search: String,
    /// With this, the graph is of one thread's waits, and the query means nothing.
    pub waits: Option<WaitFlame>,
}

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct FlameNode {
    pub id: u64,
    pub total: f64,
    pub self_weight: f64,
    /// The same on the baseline, if there is one.
    pub baseline_total: f64,
    pub baseline_self_weight: f64,
    /// As shares of the width.
    pub left: f32,
    pub width: f32,
    pub depth: u32,
    /// Indexes into the flame's lists. The root is first, and its own parent.
    pub heading: u32,
    pub parent: u32,
    pub is_dimmed: u32,
}

impl FlameNode {
    pub fn is_dimmed(&self) -> bool {
        self.is_dimmed != 0
    }

    /// From -1 if it is gone to 1 if it is new.
    pub fn change(&self) -> f64 {
        let larger = self.total.abs().max(self.baseline_total.abs()).max(f64::MIN_POSITIVE);
        ((self.total - self.baseline_total) / larger).clamp(-1.0, 1.0)
    }

    pub fn diff_status(&self) -> Option<DiffStatus> {
        DiffStatus::of(self.baseline_total != 0.0, self.total != 0.0)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Flame {
    #[serde(with = "plain")]
    pub nodes: Vec<FlameNode>,
    pub row_keys: Vec<RowKey>,
    pub unit: Unit,
    pub rows: u32,
    /// The depth of the node that fills the width. It is less than was asked for if the scope has taken that one away.
    pub zoom_depth: u32,
    /// During a search, the weight of the stacks that hold a match.
    pub matched: Option<f64>,
    /// A node is then as wide as the mean of its two totals.
    pub is_compared: bool,
}

impl FlameRequest {
    /// Whether it is of the call tree, and not of waits.
    pub fn is_basic(&self) -> bool {
        self.waits.is_none()
    }
}
