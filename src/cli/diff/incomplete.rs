//! Finds the runs that hung, crashed or lost events. They have less time than they took, so they would look faster.

use std::path::Path;

use api::{
    diff::{Runs, RunsRequest},
    query::{AggregateQuery, TimeKind},
    trace::{Diagnostic, FileSettings, Severity},
};

use crate::{Failure, gate::mean, open::OpenTrace, system::System};

/// Some slices are open whenever a running program is recorded. Their time may be this share of the total.
const MAX_UNFINISHED_SHARE: f64 = 0.05;

#[derive(Default)]
pub struct Incomplete {
    pub is_baseline_affected: bool,
    pub reasons: Vec<String>,
}

/// For each side, the most time that a run has in slices that never end.
async fn unfinished_time(
    trace: &OpenTrace<'_, impl System>,
    query: &AggregateQuery,
    runs: &Runs,
) -> Result<[f64; 2], Failure> {
    let query = AggregateQuery { excluded: query.excluded.without(TimeKind::Unfinished), ..query.clone() };
    let with = trace.ask(RunsRequest { query, patterns: Vec::new() }).await??.whole;
    Ok([0, 1]
        .map(|side| with[side].iter().zip(&runs.whole[side]).map(|(with, without)| with - without).fold(0.0, f64::max)))
}

/// Of a folder of runs, a file that is named like them but is no trace.
fn skipped_run<'a>(trace: &'a OpenTrace<impl System>) -> Option<&'a String> {
    let (summary, extension) = (&trace.info.summary, |name: &'a String| Path::new(name).extension());
    let runs = || summary.file_infos.iter().filter(|file| !file.is_part_of_run);
    let skipped = summary.diagnostics.iter().filter(|diagnostic| diagnostic.kind == Diagnostic::NOT_A_TRACE);
    let mut names = skipped.flat_map(|diagnostic| &diagnostic.examples);
    names.find(|name| runs().any(|run| extension(&run.name) == extension(name)))
}

pub async fn find(
    trace: &OpenTrace<'_, impl System>,
    query: &AggregateQuery,
    runs: &Runs,
) -> Result<Incomplete, Failure> {
    let (files, mut found) = (&trace.context.trace, Incomplete::default());
    let name_with = |side: usize, test: fn(&Diagnostic) -> bool| {
        let infos =
            files.files().filter(|(_, file)| file.diagnostics.iter().any(test)).map(|(id, _)| files.file_info(id));
        infos.filter(|info| (info.settings.side == FileSettings::BASELINE) == (side == 0)).map(|info| &info.name).next()
    };
    let unfinished = [0, 1].map(|side| name_with(side, Diagnostic::is_unfinished));
    let time = if unfinished == [None; 2] { [0.0; 2] } else { unfinished_time(trace, query, runs).await? };
    for (side, title) in ["the baseline", "the current build"].into_iter().enumerate() {
        let lossy = name_with(side, |diagnostic| diagnostic.severity == Severity::DataLoss);
        // A killed run's last event is the start of a slice, which so has no time.
        let is_only_side = !runs.whole[0].is_empty() && unfinished[1 - side].is_none();
        let is_long = time[side] > 2.0 * time[1 - side] + MAX_UNFINISHED_SHARE * mean(&runs.whole[1]);
        let reason = lossy.map(|name| format!("A part of {name}, of {title}, is missing, so its totals are too low."));
        let hung = unfinished[side].filter(|_| is_only_side || is_long);
        let reason =
            reason.or(hung.map(|name| format!("Slices in {name}, of {title}, never end. Did it hang or crash?")));
        found.is_baseline_affected |= side == 0 && reason.is_some();
        found.reasons.extend(reason);
    }
    found.reasons.extend(skipped_run(trace).map(|name| format!("{name} is empty or no trace. Did that run crash?")));
    Ok(found)
}
