//! A function takes more than it does in the baseline.

use analysis::{
    aggregate::sides::{Side, sides_of_query},
    compare::diff::diff,
};
use api::{
    diff::{ASK_FOR_SOURCE_MAPS, Diff, DiffRow, Significance},
    findings::EvidenceKind,
    query::{DiffStatus, Extent, RowKey},
    trace::{Metric, Unit},
    units::{amount, count, duration},
};

use crate::{
    draft::{Draft, MIN_SHARE, Outcome, Skipped, Stake},
    run::Run,
    words::{name, percent},
};

/// With one run a side, the change must be this much of the whole, and of the function.
const MIN_UNTESTED: [f64; 2] = [0.05, 0.25];
const MIN_LONGER_SHARE: f64 = 0.25;
const MAX_FINDINGS: usize = 10;

/// `sample` is the weight of one sample, or zero for slices.
fn is_regression(row: &DiffRow, whole: &DiffRow, sample: f64) -> bool {
    let ([before, after], delta) = (row.self_weight, row.delta());
    let is_beyond_chance = match row.significance {
        Significance::Significant => true,
        Significance::Noise => false,
        Significance::Untested | Significance::TooFewRuns => {
            delta >= (MIN_UNTESTED[0] * whole.self_weight[0]).max(MIN_UNTESTED[1] * before)
                && delta >= 3.0 * (sample * (before + after)).sqrt()
        }
    };
    delta > 0.0 && is_beyond_chance
}

fn describe(diff: &Diff, row: &DiffRow, totals: &str) -> Option<Draft> {
    let ([before, after], delta) = (row.self_weight.map(|weight| amount(weight, diff.unit)), row.delta());
    // A new function may only have taken over the time of one that was renamed, inlined or replaced.
    let is_new = row.diff_status == Some(DiffStatus::New);
    let added = if is_new { delta.min(diff.whole.delta()) } else { delta };
    if is_new && added < MIN_UNTESTED[1] * delta {
        return None;
    }
    let cost = if let Unit::Time(scale) = diff.unit { Some(added * scale) } else { None };
    let stake =
        Some(Stake { cost, share: added / diff.whole.self_weight[1] }).filter(|stake| stake.is_at_least(MIN_SHARE))?;
    let (function, metric) =
        (name(&row.row_key.name), if cost.is_some() { String::new() } else { format!(" in {}", diff.metric) });
    let title = match row.self_weight[0] {
        0.0 => format!("{function} is new, and takes {after}{metric}"),
        old if delta >= 2.0 * old => {
            format!("{function} went from {before} to {after}{metric}, {:.0} times as much", 1.0 + delta / old)
        }
        old => format!("{function} went from {before} to {after}{metric}, up {}", percent(delta / old)),
    };
    let calls = match row.calls.map(f64::round) {
        [old, new] if old > 0.0 && old != new => {
            format!(" Its calls went from {} to {}.", count(old as u64), count(new as u64))
        }
        _ => String::new(),
    };
    let certainty = match row.significance {
        Significance::Significant => {
            format!(
                "The change is significant over {} and {} runs. Look at what changed in it and in its callers.",
                diff.runs[0], diff.runs[1]
            )
        }
        _ => "There are too few runs to rule out noise: compare five on each side.".into(),
    };
    let title = if row.significance == Significance::Significant { title } else { title + ", which may be noise" };
    let text = format!("{totals}{calls} {certainty}");
    Some(Draft { stake, ..Draft::new(title, text, EvidenceKind::Diff(row.row_key.clone()).into()) })
}

/// How long a run lasts on the baseline and on the side in focus, if whole recordings with times are compared.
fn elapsed(run: &Run) -> Option<[f64; 2]> {
    let sides = sides_of_query(&run.query, run.trace);
    let is_whole = sides.iter().all(|side| side.extent == Extent::default());
    let mean = |side: &Side| {
        let infos = side.files.iter().map(|&id| run.trace.file_info(id));
        let is_timed = |&id: &u32| !run.trace.file_at(id).metadata.has_estimated_times;
        let are_runs = side.files.len() == 1 || infos.clone().all(|info| !info.is_part_of_run);
        let mean = infos.map(|info| info.duration as f64).sum::<f64>() / side.files.len() as f64;
        (is_whole && are_runs && side.files.iter().all(is_timed) && mean > 0.0).then_some(mean)
    };
    let [baseline, focus] = &sides[..] else { return None };
    Some([mean(baseline)?, mean(focus)?])
}

/// A run that waits more does no more work, so no function shows it.
fn longer_run(diff: &Diff, [before, after]: [f64; 2], totals: &str) -> Option<Draft> {
    let is_unexplained = diff.whole.delta() / diff.whole.self_weight[0] < (after - before) / before / 2.0;
    let stake = Stake { cost: Some(after - before), share: (after - before) / after };
    let title = format!(
        "The recording went from {} to {}, and more work does not explain that",
        duration(before),
        duration(after)
    );
    let text = format!(
        "{totals} If both recordings cover the same task, the program now waits more or uses fewer threads. Remove the baseline to see why."
    );
    (is_unexplained && stake.is_at_least(MIN_LONGER_SHARE))
        .then(|| Draft { stake, ..Draft::new(title, text, EvidenceKind::Parallelism.into()) })
}

pub async fn check(run: &Run<'_>) -> Outcome {
    let diff = diff(run.context, &run.query)
        .await
        .map_err(|_| Skipped::Needs("Record both sides with the same tool and the same metric."))?;
    let sampled = run.default_metric().filter(|metric| run.is_sampled(&metric.name)).zip(run.metric(Metric::SAMPLES));
    let sample = sampled.map_or(0.0, |(metric, samples)| metric.total / samples.total.max(1.0));
    let is_matched = |row: &&DiffRow| diff.unmatched_script.is_none() || row.diff_status != Some(DiffStatus::New);
    let regressions = diff.rows.iter().filter(is_matched).filter(|row| is_regression(row, &diff.whole, sample));
    let [before, after] = diff.whole.self_weight.map(|weight| amount(weight, diff.unit));
    let (totals, elapsed) = (format!("The total of {} went from {before} to {after}.", diff.metric), elapsed(run));
    let lengths = elapsed.map(|lengths| lengths.map(duration));
    let lengths =
        lengths.map_or(String::new(), |[before, after]| format!(" The recording went from {before} to {after}."));
    let functions = regressions.filter_map(|row| describe(&diff, row, &(totals.clone() + &lengths))).take(MAX_FINDINGS);
    let unmatched = diff.unmatched_script.as_ref().map(|script| {
        let title = format!("The functions of {} are minified, and cannot be compared", name(script));
        Draft::new(title, format!("{ASK_FOR_SOURCE_MAPS} {totals}"), EvidenceKind::Diff(RowKey::default()).into())
    });
    Ok(functions.chain(unmatched).chain(elapsed.and_then(|elapsed| longer_run(&diff, elapsed, &totals))).collect())
}
