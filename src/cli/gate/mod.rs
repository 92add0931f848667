//! Decides whether the current runs are slower than the baseline. docs/regressions.md has the method and its error rates.

pub mod budget;
pub mod limit;
#[cfg(test)]
mod tests;

use analysis::compare::statistics::{RunStatistics, TTest};
use api::diff::{RunValues, Runs};

/// The accepted chance that any row fails although nothing changed. Each row gets a part, by its share of the total.
const FALSE_ALARM_RATE: f64 = 0.01;
/// The part of that for the total itself.
const WEIGHT_OF_TOTAL: f64 = 0.2;
/// A change above the floors with a lower p-value, before correction, is too likely to be real to pass.
const SUSPECT_P_VALUE: f64 = 0.025;
/// To pass, a row must be unlikely to hide a change of this many times the floor.
const HIDDEN_FLOORS: f64 = 3.0;
const CONFIDENCE: f64 = 0.95;

/// The worst comes last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Passed,
    Undecided,
    Slower,
}

/// A regression is above both.
#[derive(Clone, Copy)]
pub struct Floors {
    /// Of the row's baseline.
    pub relative: f64,
    pub absolute: f64,
}

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// One side has several, so something is known of the noise.
pub fn has_enough_runs([before, after]: &RunValues) -> bool {
    !before.is_empty() && before.len() + after.len() > 2
}

struct Change {
    is_above_floor: bool,
    /// One-sided.
    p_value: f64,
    may_hide_more: bool,
}

impl Change {
    fn of(values: &RunValues, resolution: f64, floors: Floors) -> Option<Self> {
        let [before, after] = values.each_ref().map(|values| RunStatistics::of(values.iter().copied()));
        let (test, delta) = (TTest::new(before, after, resolution)?, after.mean - before.mean);
        let floor = floors.absolute.max(floors.relative * before.mean.abs());
        Some(Self {
            is_above_floor: delta > floor,
            p_value: if delta > 0.0 { test.p_value / 2.0 } else { 1.0 },
            may_hide_more: delta + test.margin(CONFIDENCE) > HIDDEN_FLOORS * floor,
        })
    }
}

/// How slow the machine was in each run: the median, by weight, of the functions' values relative to their means.
/// None if that differs between the sides, since the program may then be the cause.
fn machine_speeds(runs: &Runs) -> Option<RunValues> {
    let means: Vec<_> = runs.functions.iter().map(|(_, values)| mean(&values.concat())).collect();
    let half = means.iter().filter(|&&mean| mean > 0.0).sum::<f64>() / 2.0;
    let speed = |side: usize, run: usize| {
        let pairs = runs.functions.iter().zip(&means).filter(|&(_, &mean)| mean > 0.0);
        let mut ratios: Vec<_> = pairs.map(|((_, values), &mean)| (values[side][run] / mean, mean)).collect();
        ratios.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut below = 0.0;
        let median = ratios.into_iter().find(|&(_, weight)| {
            below += weight;
            below >= half
        });
        median.map(|(ratio, _)| ratio).filter(|&ratio| ratio > 0.0)
    };
    let [before, after] =
        [0, 1].map(|side| (0..runs.whole[side].len()).map(|run| speed(side, run)).collect::<Option<Vec<_>>>());
    let speeds = [before?, after?];
    let [before, after] = speeds.each_ref().map(|speeds| RunStatistics::of(speeds.iter().copied()));
    (TTest::new(before, after, 0.0)?.p_value > FALSE_ALARM_RATE).then_some(speeds)
}

/// `changes` are the same row as it was measured, and then with the machine's speed divided out.
fn verdict(changes: &[Change], weight: f64) -> Verdict {
    let is_above_floor = changes.iter().all(|change| change.is_above_floor);
    let is_below = |threshold: f64| changes.iter().any(|change| change.p_value <= threshold);
    let threshold = FALSE_ALARM_RATE * weight / changes.len() as f64;
    match changes {
        [] => Verdict::Undecided,
        [measured, ..] if measured.is_above_floor && measured.p_value <= threshold => Verdict::Slower,
        _ if is_above_floor && is_below(threshold) => Verdict::Slower,
        [.., last] if last.is_above_floor && last.p_value <= SUSPECT_P_VALUE => Verdict::Undecided,
        _ if changes.iter().all(|change| change.may_hide_more) => Verdict::Undecided,
        _ => Verdict::Passed,
    }
}

pub struct Verdicts {
    pub whole: Verdict,
    /// For each of the runs' functions.
    pub functions: Vec<Verdict>,
}

impl Verdicts {
    pub fn of(runs: &Runs, floors: Floors) -> Self {
        let (speeds, total) = (machine_speeds(runs), mean(&runs.whole.concat()));
        let change = |values: &RunValues| Change::of(values, runs.resolution, floors);
        let function = |values: &RunValues| {
            // Most functions are too small to matter, and this spares them the t-distribution.
            if values[1].iter().all(|&value| value <= floors.absolute) {
                return Verdict::Passed;
            }
            let steadied = speeds.as_ref().map(|speeds| {
                [0, 1].map(|side| values[side].iter().zip(&speeds[side]).map(|(value, speed)| value / speed).collect())
            });
            let changes: Vec<_> = [values].into_iter().chain(&steadied).filter_map(change).collect();
            verdict(&changes, (1.0 - WEIGHT_OF_TOTAL) * (mean(&values.concat()) / total).clamp(0.0, 1.0))
        };
        Self {
            whole: verdict(change(&runs.whole).as_slice(), WEIGHT_OF_TOTAL),
            functions: runs.functions.iter().map(|(_, values)| function(values)).collect(),
        }
    }

    pub fn worst(&self) -> Verdict {
        self.functions.iter().copied().fold(self.whole, Verdict::max)
    }
}
