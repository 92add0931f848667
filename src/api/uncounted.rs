//! How much of each metric is not work, so that the page can say what it leaves out.

use serde::{Deserialize, Serialize};

use crate::query::{TimeKind, TimeKinds};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UncountedTimeRequest {
    pub wait_overrides: Vec<(String, bool)>,
}

/// For the whole trace.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct UncountedTime {
    pub parts: Vec<UncountedPart>,
}

/// The amount of a metric that is of exactly these kinds. What only a baseline has is there with no amount.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UncountedPart {
    pub metric: String,
    pub kinds: TimeKinds,
    pub amount: f64,
}

impl UncountedTime {
    /// How much less than its total a metric adds up to.
    pub fn amount(&self, metric: &str, excluded: TimeKinds) -> f64 {
        let parts = self.parts.iter().filter(|part| part.metric == metric && part.kinds.intersects(excluded));
        parts.fold(0.0, |sum, part| sum + part.amount)
    }

    /// Whether a metric has any events of this kind.
    pub fn has(&self, metric: &str, kind: TimeKind) -> bool {
        self.parts.iter().any(|part| part.metric == metric && part.kinds.contains(kind))
    }
}
