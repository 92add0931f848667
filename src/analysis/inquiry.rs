//! A lens with a grouping, measures and sides.

use serde::{Deserialize, Serialize};

use super::{
    compare::{Comparison, Extent, Side},
    language::literal,
    lens::Lens,
    work::TimeKinds,
};
use crate::model::{Placement, Trace};

/// All that decides a tree of sums.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Inquiry {
    pub lens: Lens,
    /// The name of a grouping, or an expression. Empty for functions.
    pub by: String,
    /// Each the name of a metric, or a formula. Empty for the trace's default.
    pub measures: Vec<String>,
    /// Without one, a baseline is left out.
    pub comparison: Option<Comparison>,
    /// The kinds of time that are left out, unless a source or a filter has nothing else.
    pub excluded: TimeKinds,
    /// Names, and whether the user says that they wait.
    pub said_to_wait: Vec<(String, bool)>,
}

impl Inquiry {
    /// For a pass over the events of all files, each once.
    pub(super) fn of_all_files(self) -> Self {
        Self { comparison: Some(Comparison { is_exact: true, ..Comparison::default() }), ..self }
    }

    /// Narrowed to the events whose names hold `text`, in any case.
    pub(super) fn with_names_holding(&self, text: &str) -> Self {
        let (mut inquiry, test) =
            (self.clone(), format!("name ~ {}", literal(&format!("(?i){}", regex_lite::escape(text)))));
        if !text.is_empty() {
            inquiry.lens.filter = self.lens.filter_and(&test);
        }
        inquiry
    }

    /// There is one if nothing is compared.
    pub(super) fn sides(&self, trace: &Trace) -> Vec<Side> {
        let extent = Extent { range: self.lens.range, episodes: self.lens.episodes.clone() };
        let own =
            |title, extent| Side { title, sources: trace.own_sources().map(|it| it.0).collect(), extent, runs: 1 };
        let Some(Comparison { pinned, .. }) = &self.comparison else { return vec![own(String::new(), extent)] };
        if !pinned.is_empty() {
            let extents = pinned.iter().cloned().chain([extent]).enumerate();
            return extents.map(|(place, it)| own(Comparison::pinned_title(place, pinned.len()), it)).collect();
        }
        let all: Vec<_> = trace.sources().map(|it| it.0).collect();
        let side = |sources: &[u32]| Side {
            title: Placement::side_title(trace.member(sources[0]).placement.side),
            sources: sources.into(),
            extent: extent.clone(),
            runs: if sources.iter().any(|&id| trace.member(id).is_part) { 1 } else { sources.len() },
        };
        all.chunk_by(|&a, &b| trace.seat(a).side == trace.seat(b).side).map(side).collect()
    }

    /// Whether the sides are different files, in which one thing may go by different names.
    pub(super) fn matches_loosely(&self, trace: &Trace) -> bool {
        self.comparison.as_ref().is_some_and(|it| it.pinned.is_empty() && !it.is_exact) && trace.seat(0).is_baseline
    }
}
