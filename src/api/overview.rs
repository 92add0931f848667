//! A run as a whole: how it was recorded, its calls, and the files that it refers to.

use serde::{Deserialize, Serialize};

use crate::query::Scope;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OverviewRequest(pub Scope);

const KIB: f64 = 1024.0;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Overview {
    /// For each group of the trace info, titles and texts.
    pub facts: Vec<Vec<(String, String)>>,
    pub statistics: Vec<Statistics>,
    pub peak: Option<Peak>,
    pub files: Vec<ProgramFileStatus>,
}

/// Of one kind of call.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Statistics {
    pub title: String,
    /// The one that ranks them best is first.
    pub metrics: Vec<String>,
    pub count: u64,
    /// The least that is not zero, the most, and the sum. They are none if the calls have no such thing.
    pub bytes: Option<[f64; 3]>,
    pub time: Option<[f64; 3]>,
    /// For each of [`Self::SIZE_LIMITS`], the calls that are no larger, but larger than the one before.
    pub sizes: [u64; 13],
}

impl Statistics {
    /// gprofng's.
    pub const SIZE_LIMITS: [f64; 13] = [
        KIB,
        8.0 * KIB,
        32.0 * KIB,
        128.0 * KIB,
        256.0 * KIB,
        512.0 * KIB,
        1000.0 * KIB,
        10.0 * KIB * KIB,
        100.0 * KIB * KIB,
        KIB * KIB * KIB,
        10.0 * KIB * KIB * KIB,
        100.0 * KIB * KIB * KIB,
        f64::INFINITY,
    ];
}

/// The most that one process had allocated at once.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Peak {
    pub bytes: f64,
    pub time: i64,
    pub process: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ProgramFileStatus {
    pub path: String,
    pub is_binary: bool,
    pub is_at_hand: bool,
}
