//! The functions that differ between two sides.

use serde::{Deserialize, Serialize};

use crate::{
    query::{AggregateQuery, DiffStatus, RowKey},
    trace::Unit,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DiffRequest(pub AggregateQuery);

/// Each pair is the baseline's and the other side's, as means over their runs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DiffRow {
    pub row_key: RowKey,
    pub self_weight: [f64; 2],
    /// The standard deviation, where there are several runs.
    pub deviation: [Option<f64>; 2],
    /// Only slices have any.
    pub calls: [f64; 2],
    pub diff_status: Option<DiffStatus>,
    /// Before the correction for the number of rows.
    pub p_value: Option<f64>,
    pub significance: Significance,
}

impl DiffRow {
    pub fn delta(&self) -> f64 {
        self.self_weight[1] - self.self_weight[0]
    }

    pub fn is_significant(&self) -> bool {
        self.significance == Significance::Significant
    }

    /// It is not significant, but too large to dismiss as noise.
    pub fn needs_more_runs(&self) -> bool {
        self.significance == Significance::TooFewRuns
    }

    pub fn is_noise(&self) -> bool {
        self.significance == Significance::Noise
    }

    /// Whether it would not be significant even as the only row.
    pub fn may_be_chance(&self) -> bool {
        self.p_value.is_some_and(|p_value| p_value > SIGNIFICANCE_LEVEL)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Diff {
    pub metric: String,
    pub unit: Unit,
    pub titles: [String; 2],
    pub runs: [usize; 2],
    /// The other side is stretched to the baseline's total.
    pub is_by_total: bool,
    /// Each self is divided by its number of calls.
    pub is_per_call: bool,
    pub whole: DiffRow,
    /// The largest first, but those within the noise last.
    pub rows: Vec<DiffRow>,
    /// How many more changed.
    pub left_out: usize,
    /// A minified script that differs between the sides, so that its functions are not matched.
    pub unmatched_script: Option<String>,
}

/// What to tell the user about [`Diff::unmatched_script`].
pub const ASK_FOR_SOURCE_MAPS: &str =
    "Its short names mean other functions in each build. Drop the source map of each build to compare them.";

/// The accepted chance of calling any unchanged row of a table changed.
pub const SIGNIFICANCE_LEVEL: f64 = 0.05;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Significance {
    /// Each side has one run, so nothing is known of the noise.
    #[default]
    Untested,
    Significant,
    /// Not significant, but too large to dismiss.
    TooFewRuns,
    Noise,
}

/// For a regression gate, which needs each run's values. A trace without a baseline has none on that side.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunsRequest {
    pub query: AggregateQuery,
    /// Names of functions whose totals are wanted. A `*` stands for any text.
    pub patterns: Vec<String>,
}

/// A value for each run of the baseline, and for each of the current side.
pub type RunValues = [Vec<f64>; 2];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Runs {
    pub metric: String,
    pub unit: Unit,
    pub whole: RunValues,
    /// How many files each side has. They are more than its runs if they are ranks, or a build's compilations.
    pub files: [usize; 2],
    /// The self values of the functions that have any.
    pub functions: Vec<(RowKey, RunValues)>,
    /// For each pattern, the total of the stacks that have a match.
    pub matches: Vec<RunValues>,
    /// The mean weight of a sample, or zero for slices.
    pub resolution: f64,
}
