//! A scope with a grouping, measures and sides.

use serde::{Deserialize, Serialize};

use super::{
    compare::{Comparison, Extent, Side},
    language::literal,
    lens::Scope,
    work::TimeKinds,
};
use crate::model::{FileSettings, Trace};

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
    pub(super) fn of_all_files(self) -> Self {
        Self { comparison: Some(Comparison { is_exact: true, ..Comparison::default() }), ..self }
    }

    /// Narrowed to the events whose names hold `text`, in any case.
    pub(super) fn with_names_holding(&self, text: &str) -> Self {
        let (mut query, test) =
            (self.clone(), format!("name ~ {}", literal(&format!("(?i){}", regex_lite::escape(text)))));
        if !text.is_empty() {
            query.scope.filter = self.scope.filter_and(&test);
        }
        query
    }

    /// There is one if nothing is compared.
    pub(super) fn sides(&self, trace: &Trace) -> Vec<Side> {
        let extent = Extent { range: self.scope.range, jobs: self.scope.jobs.clone() };
        let own = |title, extent| Side { title, files: trace.own_files().map(|it| it.0).collect(), extent, runs: 1 };
        let Some(Comparison { pinned, .. }) = &self.comparison else { return vec![own(String::new(), extent)] };
        if !pinned.is_empty() {
            let extents = pinned.iter().cloned().chain([extent]).enumerate();
            return extents.map(|(place, extent)| own(Comparison::pinned_title(place, pinned.len()), extent)).collect();
        }
        let all: Vec<_> = trace.files().map(|it| it.0).collect();
        let side = |files: &[u32]| Side {
            title: FileSettings::side_title(trace.file_info(files[0]).settings.side),
            files: files.into(),
            extent: extent.clone(),
            runs: if files.iter().any(|&id| trace.file_info(id).is_part_of_run) { 1 } else { files.len() },
        };
        all.chunk_by(|&a, &b| trace.alignment(a).side == trace.alignment(b).side).map(side).collect()
    }

    /// Whether the sides are different files, in which one thing may go by different names.
    pub(super) fn matches_loosely(&self, trace: &Trace) -> bool {
        self.comparison.as_ref().is_some_and(|comparison| comparison.pinned.is_empty() && !comparison.is_exact)
            && trace.alignment(0).is_baseline
    }
}
