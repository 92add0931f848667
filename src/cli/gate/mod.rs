//! Decides whether the current runs are slower than the baseline. docs/regressions.md has the method and its error rates.

pub mod budget;
pub mod limit;
#[cfg(test)]
mod tests;

use analysis::compare::statistics::{RunStatistics, TTest};
use api::diff::{RunValues, Runs};

/// The accepted chance that any row fails although nothing changed. Each row gets a part, by its share of the total.
const SIGNIFICANCE_LEVEL: f64 = 0.01;
/// The part of that for the total itself.
const WEIGHT_OF_TOTAL: f64 = 0.1;
/// A change above the thresholds with a lower p-value, before correction, is too likely to be real to pass.
const SUSPECT_P_VALUE: f64 = 0.025;
/// To pass, the upper confidence bound of a row's change must be under this many times the thresholds.
const MAX_BOUND: f64 = 3.0;
const CONFIDENCE: f64 = 0.95;
/// Of the largest functions, this many tell how slow the machine was.
const MAX_REFERENCES: usize = 100;

/// The worst comes last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Passed,
    Undecided,
    Slower,
}

/// A regression is above both.
#[derive(Clone, Copy)]
pub struct Thresholds {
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

/// A t-test of one row. Noise grows with a value, so the test is of logarithms.
struct Change {
    exceeds_thresholds: bool,
    /// One-sided.
    p_value: f64,
    /// Whether the upper confidence bound of the change is far above the thresholds.
    has_high_bound: bool,
    standard_error: f64,
}

impl Change {
    fn of(values: &RunValues, resolution: f64, thresholds: Thresholds) -> Option<Self> {
        // A function may be absent from a run, and zero has no logarithm.
        let overall = mean(&values.concat()).abs();
        let offset = resolution.max(overall / 100.0);
        let logarithm = |value: &f64| (value.max(0.0) + offset).ln();
        let [before, after] = values.each_ref().map(|values| RunStatistics::of(values.iter().map(logarithm)));
        let test = TTest::new(before, after, resolution / (overall + offset))?;
        let (baseline, log_ratio) = (mean(&values[0]), after.mean - before.mean);
        let threshold = thresholds.absolute.max(thresholds.relative * baseline.abs());
        let bound = (baseline + offset) * (log_ratio + test.margin(CONFIDENCE)).exp_m1();
        Some(Self {
            exceeds_thresholds: mean(&values[1]) - baseline > threshold,
            p_value: if log_ratio > 0.0 { test.p_value / 2.0 } else { 1.0 },
            has_high_bound: bound > MAX_BOUND * threshold,
            standard_error: test.standard_error,
        })
    }

    /// `weight` is the row's part of the significance level.
    fn verdict(&self, weight: f64) -> Verdict {
        if self.exceeds_thresholds && self.p_value <= SIGNIFICANCE_LEVEL * weight {
            Verdict::Slower
        } else if self.exceeds_thresholds && self.p_value <= SUSPECT_P_VALUE || self.has_high_bound {
            Verdict::Undecided
        } else {
            Verdict::Passed
        }
    }
}

/// A function that is tested.
struct Tested<'a> {
    place: usize,
    values: &'a RunValues,
    /// Over both sides, so it says nothing of the change.
    mean: f64,
}

/// How slow the machine was in each run: the median, by weight, of these functions' values relative to their means.
/// None if that differs between the sides, since the program may then be the cause.
fn slowdowns(functions: &[&Tested]) -> Option<RunValues> {
    let (half, first) = (functions.iter().map(|function| function.mean).sum::<f64>() / 2.0, functions.first()?);
    let slowdown = |side: usize, run: usize| {
        let mut ratios: Vec<_> = functions.iter().map(|own| (own.values[side][run] / own.mean, own.mean)).collect();
        ratios.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut below = 0.0;
        let median = ratios.into_iter().find(|&(_, weight)| {
            below += weight;
            below >= half
        });
        median.map(|(ratio, _)| ratio).filter(|&ratio| ratio > 0.0)
    };
    let of_side =
        |side: usize| (0..first.values[side].len()).map(|run| slowdown(side, run)).collect::<Option<Vec<_>>>();
    let slowdowns = [of_side(0)?, of_side(1)?];
    let [before, after] = slowdowns.each_ref().map(|values| RunStatistics::of(values.iter().copied()));
    (TTest::new(before, after, 0.0)?.p_value > SIGNIFICANCE_LEVEL).then_some(slowdowns)
}

/// As it was measured or, if that is more precise, divided by the slowdown of the other functions.
fn change_of(function: &Tested, all: &[Tested], resolution: f64, thresholds: Thresholds) -> Option<Change> {
    let measured = Change::of(function.values, resolution, thresholds)?;
    let others: Vec<_> = all.iter().take(MAX_REFERENCES).filter(|other| other.place != function.place).collect();
    let normalized = slowdowns(&others).and_then(|slowdowns| {
        let divided = |side: usize| function.values[side].iter().zip(&slowdowns[side]).map(|(a, b)| a / b).collect();
        Change::of(&[divided(0), divided(1)], resolution, thresholds)
    });
    Some(match normalized.filter(|normalized| normalized.standard_error < measured.standard_error) {
        // A gain in the others must not fail a function that took no longer.
        Some(change) => {
            Change { exceeds_thresholds: change.exceeds_thresholds && measured.exceeds_thresholds, ..change }
        }
        None => measured,
    })
}

pub struct Verdicts {
    pub whole: Verdict,
    /// For each of the runs' functions.
    pub functions: Vec<Verdict>,
}

impl Verdicts {
    pub fn of(runs: &Runs, thresholds: Thresholds) -> Self {
        let all = runs.functions.iter().enumerate();
        let mut tested: Vec<_> =
            all.map(|(place, (_, values))| Tested { place, values, mean: mean(&values.concat()) }).collect();
        // The others could not exceed the threshold even if all their time were on the current side.
        let current_share = runs.whole[1].len() as f64 / runs.whole.concat().len() as f64;
        tested.retain(|function| function.mean > thresholds.absolute * current_share);
        tested.sort_by(|a, b| b.mean.total_cmp(&a.mean));

        let verdict =
            |change: Option<Change>, weight| change.map_or(Verdict::Undecided, |change| change.verdict(weight));
        let (total, mut functions) =
            (tested.iter().map(|own| own.mean).sum::<f64>(), vec![Verdict::Passed; runs.functions.len()]);
        for function in &tested {
            let weight = (1.0 - WEIGHT_OF_TOTAL) * function.mean / total;
            functions[function.place] = verdict(change_of(function, &tested, runs.resolution, thresholds), weight);
        }
        Self { whole: verdict(Change::of(&runs.whole, runs.resolution, thresholds), WEIGHT_OF_TOTAL), functions }
    }

    pub fn worst(&self) -> Verdict {
        self.functions.iter().copied().fold(self.whole, Verdict::max)
    }
}
