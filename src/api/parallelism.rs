//! How many threads are busy at once.

use serde::{Deserialize, Serialize};

use crate::{
    query::Scope,
    trace::{Color, Interval, TrackId},
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ParallelismRequest {
    pub workload: WorkDefinition,
    pub range: Option<Interval>,
}

/// What counts as work, at whatever time.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct WorkDefinition {
    /// Without a range. None keeps all.
    pub scope: Option<Scope>,
    /// Names, and whether the user says that they wait.
    pub wait_overrides: Vec<(String, bool)>,
    /// A slice that never ends keeps its thread busy to the end of the trace.
    pub counts_unfinished: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Parallelism {
    pub elapsed: i64,
    /// For how long no thread was busy, one was, and so on.
    pub by_count: Vec<i64>,
    /// How many were busy at all, without the coordinators.
    pub threads: u32,
    /// Threads that wait while the others work, and so add nothing to what could run at once.
    pub coordinators: u32,
    /// How many CPUs they had, or zero if the trace does not say.
    pub cpus: u32,
    /// The longest first.
    pub serial: Vec<SerialInterval>,
    /// The names whose time is left out, in any part of the trace.
    pub waits: Vec<String>,
}

impl Parallelism {
    /// Of all threads together.
    pub fn busy(&self) -> f64 {
        (0..).zip(&self.by_count).map(|(count, &time)| f64::from(count) * time as f64).sum()
    }

    pub fn average(&self) -> f64 {
        self.busy() / self.elapsed.max(1) as f64
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SerialInterval {
    pub interval: Interval,
    /// Without the moments in it when none was.
    pub busy: i64,
    /// The one that did most of it, and how many took turns.
    pub track: TrackId,
    pub thread: String,
    pub threads: u32,
    /// The innermost slices that took most of it, with their times.
    pub ran: Vec<(String, Color, i64)>,
}
