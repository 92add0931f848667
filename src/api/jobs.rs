//! The jobs that a trace records, such as queries or builds.

use serde::{Deserialize, Serialize};

use crate::{query::Scope, trace::Interval};

/// One of the jobs that a file records, such as a query. They may overlap.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Job {
    pub text: String,
    pub interval: Interval,
    /// How many it finished.
    pub steps: u32,
    /// The time that it took to be made ready to run.
    pub preparing: i64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct JobsRequest {
    pub scope: Scope,
    pub max_listed: usize,
}

/// The jobs that a scope names or, if it names none, all; of those, the ones that reach into its range.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SelectedJobs {
    pub count: u32,
    /// From the start of the first to the end of the last.
    pub span: Option<Interval>,
    /// The first few, each after its number.
    pub first: Vec<(u32, Job)>,
}
