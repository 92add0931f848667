//! Why a request gets no answer, and the limits that keep one from using up the memory, which would cost the user the trace.

use serde::{Deserialize, Serialize};

use crate::{expr::ParseError, protocol::ModuleLoadError};

/// Each takes about 200 bytes.
pub const MAX_STACKS: usize = 6_000_000;
/// Between busy and idle. Each takes some 30 bytes.
pub const MAX_CHANGES: usize = 24_000_000;
pub const MAX_CSV: usize = 200_000_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
pub enum QueryError {
    #[error("Bad filter. {0}")]
    Filter(ParseError),
    #[error("Bad grouping. {0}")]
    Grouping(ParseError),
    #[error("Bad metric. {0}")]
    Metric(ParseError),
    #[error("There are over {} million distinct stacks to aggregate. Select a range, or some tracks.", MAX_STACKS / 1_000_000)]
    TooManyStacks,
    #[error("Threads start and stop over {} million times. Check some tracks, or set a filter.", MAX_CHANGES / 1_000_000)]
    TooManyChanges,
    #[error(
        "This profile has calls but no stacks, so its tables cannot follow a focus, hidden libraries, a filter on the stack or a chain of calls. The flame graph can, as an estimate."
    )]
    NeedsStacks,
    #[error("There is nothing to compare with.")]
    NothingCompared,
    #[error("The side “{0}” has no metric “{1}”. Choose one that all sides have.")]
    NotMeasured(String, String),
    #[error("A formula cannot be summed over functions. Choose a metric, or see the Table.")]
    NoSum,
    #[error("The name is too long to search for.")]
    LongPattern,
    #[error("This track has no scheduler events.")]
    NoStates,
    #[error("The CSV would have over {} MB. Select a range, or set a filter.", MAX_CSV / 1_000_000)]
    TooMuchCsv,
    #[error("{}", ModuleLoadError)]
    ModuleLoad,
}
