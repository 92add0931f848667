//! A scope with a grouping, metrics and a comparison.

use serde::{Deserialize, Serialize};

use super::{comparison::Comparison, scope::Scope, time_kinds::TimeKinds};

/// All that decides a tree of sums.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AggregateQuery {
    pub scope: Scope,
    /// The name of a grouping, or an expression. Empty for functions.
    pub by: String,
    /// Each the name of a metric, or a formula. Empty for the trace's default.
    pub metrics: Vec<String>,
    /// Without one, a baseline is left out.
    pub comparison: Option<Comparison>,
    /// The kinds of time that are left out, unless a file or a filter has nothing else.
    pub excluded: TimeKinds,
    /// Names, and whether the user says that they wait.
    pub wait_overrides: Vec<(String, bool)>,
}

impl AggregateQuery {
    /// For a pass over the events of all files, each once.
    pub fn of_all_files(self) -> Self {
        Self { comparison: Some(Comparison { is_exact: true, ..Comparison::default() }), ..self }
    }
}

pub const BY_STACK: &str = "stack";

/// By name, with the [arg that is shown after it](super::NameArg).
pub const BY_LABEL: &str = "label";
