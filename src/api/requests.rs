//! The requests of a distributed trace. Each is a span without a parent, and they are numbered from 1 by their starts.

use serde::{Deserialize, Serialize};

use crate::{query::Scope, trace::Color};

/// Narrows the list of requests, beyond the scope.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RequestFilter {
    /// The id of a row of the table of endpoints.
    pub endpoint: Option<u64>,
    /// The shortest and the longest, in nanoseconds.
    pub durations: Option<(f64, f64)>,
    pub has_errors: bool,
}

/// How long the requests of an endpoint take, or those of all.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LatencyRequest {
    pub has_errors: bool,
    pub scope: Scope,
    pub endpoint: Option<u64>,
}

/// A span in a waterfall. Positions run from 0 at the start of its request to 1 at the end of the longest one shown.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bar {
    pub extent: (f32, f32),
    pub color: Color,
    /// The parts of it that are on the critical path.
    pub critical: Vec<(f32, f32)>,
}
