//! A function takes more than it does in the baseline.

use api::{
    diff::{Diff, DiffRow, Significance},
    findings::EvidenceKind,
    query::DiffStatus,
    trace::{Metric, Unit},
    units::{amount, count},
};

use crate::{
    compare::diff::diff,
    findings::{
        draft::{Draft, MIN_SHARE, Outcome, Skipped, Stake},
        run::Run,
        words::{name, percent},
    },
};

/// With one run a side, the change must be this much of the whole, and of the function.
const MIN_UNTESTED: [f64; 2] = [0.05, 0.25];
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

fn describe(diff: &Diff, row: &DiffRow) -> Option<Draft> {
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
            format!("The change is significant over {} and {} runs.", diff.runs[0], diff.runs[1])
        }
        _ => "There are too few runs to rule out noise: compare five on each side.".into(),
    };
    let [old_total, new_total] = diff.whole.self_weight.map(|weight| amount(weight, diff.unit));
    let text = format!(
        "The total went from {old_total} to {new_total}.{calls} {certainty} Look at what changed in it and in its callers."
    );
    Some(Draft { stake, ..Draft::new(title, text, EvidenceKind::Diff(row.row_key.clone()).into()) })
}

pub async fn check(run: &Run<'_>) -> Outcome {
    let diff = diff(run.context, &run.query)
        .await
        .map_err(|_| Skipped::Needs("Record both sides with the same tool and the same metric."))?;
    let sampled = run.default_metric().filter(|metric| run.is_sampled(&metric.name)).zip(run.metric(Metric::SAMPLES));
    let sample = sampled.map_or(0.0, |(metric, samples)| metric.total / samples.total.max(1.0));
    let regressions = diff.rows.iter().filter(|row| is_regression(row, &diff.whole, sample));
    Ok(regressions.filter_map(|row| describe(&diff, row)).take(MAX_FINDINGS).collect())
}
