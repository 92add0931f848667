//! A scope with a grouping, metrics and sides.

use api::{
    expr::literal,
    query::{AggregateQuery, Comparison, Extent},
    trace::FileSettings,
};
use model::Trace;

/// Narrowed to the events whose names hold `text`, in any case.
pub fn narrowed_to_names(query: &AggregateQuery, text: &str) -> AggregateQuery {
    let (mut narrowed, test) =
        (query.clone(), format!("name ~ {}", literal(&format!("(?i){}", regex_lite::escape(text)))));
    if !text.is_empty() {
        narrowed.scope.filter = query.scope.filter_and(&test);
    }
    narrowed
}

/// There is one if nothing is compared.
pub fn sides_of_query(query: &AggregateQuery, trace: &Trace) -> Vec<Side> {
    let extent = Extent { range: query.scope.range, jobs: query.scope.jobs.clone() };
    let own = |title, extent| Side { title, files: trace.own_files().map(|(id, _)| id).collect(), extent, runs: 1 };
    let Some(Comparison { pinned, .. }) = &query.comparison else { return vec![own(String::new(), extent)] };
    if !pinned.is_empty() {
        let extents = pinned.iter().cloned().chain([extent]).enumerate();
        return extents.map(|(place, extent)| own(Comparison::pinned_title(place, pinned.len()), extent)).collect();
    }
    let all: Vec<_> = trace.files().map(|(id, _)| id).collect();
    let side = |files: &[u32]| Side {
        title: FileSettings::side_title(trace.file_info(files[0]).settings.side),
        files: files.into(),
        extent: extent.clone(),
        runs: if files.iter().any(|&id| trace.file_info(id).is_part_of_run) { 1 } else { files.len() },
    };
    all.chunk_by(|&a, &b| trace.alignment(a).side == trace.alignment(b).side).map(side).collect()
}

/// Whether the sides are different files, in which one thing may go by different names.
pub fn matches_loosely(query: &AggregateQuery, trace: &Trace) -> bool {
    query.comparison.as_ref().is_some_and(|comparison| comparison.pinned.is_empty() && !comparison.is_exact)
        && trace.alignment(0).is_baseline
}

#[derive(Clone)]
pub struct Side {
    pub title: String,
    pub files: Vec<u32>,
    pub extent: Extent,
    /// Each file is one, unless they are the parts of one.
    pub runs: usize,
}
