//! Whether a difference between two sets of runs is more than chance.

use api::diff::{SIGNIFICANCE_LEVEL, Significance};
use statrs::distribution::{ContinuousCDF, StudentsT};

/// A larger relative change is never dismissed as noise, however much the runs vary.
const MAX_NOISE_SHARE: f64 = 0.2;

/// One side's values, accumulated by Welford's method.
#[derive(Clone, Copy, Default)]
pub struct RunStatistics {
    pub count: f64,
    pub mean: f64,
    squared_deviations: f64,
}

impl RunStatistics {
    pub fn of(values: impl IntoIterator<Item = f64>) -> Self {
        let mut statistics = Self::default();
        values.into_iter().for_each(|value| statistics.add(value));
        statistics
    }

    pub fn add(&mut self, value: f64) {
        let step = value - self.mean;
        self.count += 1.0;
        self.mean += step / self.count;
        self.squared_deviations += step * (value - self.mean);
    }

    pub fn variance(self) -> Option<f64> {
        (self.count > 1.0).then(|| self.squared_deviations / (self.count - 1.0))
    }
}

#[derive(Clone, Copy)]
pub struct TTest {
    /// Two-sided, and not corrected for the number of rows.
    pub p_value: f64,
    is_small: bool,
    /// Of the difference of the means.
    pub standard_error: f64,
    freedom: f64,
}

impl TTest {
    /// Welch's test, or Student's if only one side has several runs. None if neither has.
    ///
    /// `resolution` is the weight of one profiling sample. Runs that happen to catch a function equally often have not
    /// measured it more exactly than that.
    pub fn new(before: RunStatistics, after: RunStatistics, resolution: f64) -> Option<Self> {
        let variances =
            [before, after].map(|side| side.variance().map(|variance| variance.max(resolution * resolution)));
        let (variance, squared_error, freedom) = match variances {
            _ if before.count == 0.0 || after.count == 0.0 => return None,
            [None, None] => return None,
            [Some(first), Some(second)] => {
                let [a, b] = [first / before.count, second / after.count];
                let freedom = (a + b).powi(2) / (a * a / (before.count - 1.0) + b * b / (after.count - 1.0));
                (first.midpoint(second), a + b, freedom)
            }
            [Some(only), None] | [None, Some(only)] => {
                (only, only * (1.0 / before.count + 1.0 / after.count), before.count + after.count - 2.0)
            }
        };
        let difference = (after.mean - before.mean).abs();
        let t = difference / squared_error.sqrt();
        let p_value = match StudentsT::new(0.0, 1.0, freedom) {
            _ if t == f64::INFINITY => 0.0,
            Ok(distribution) if t.is_finite() => 2.0 * distribution.sf(t),
            _ => 1.0,
        };
        let is_small = difference <= variance.sqrt().min(MAX_NOISE_SHARE * before.mean.abs().max(after.mean.abs()));
        Some(Self { p_value, is_small, standard_error: squared_error.sqrt(), freedom })
    }

    /// With this confidence, the true difference is no further above the measured one.
    pub fn margin(self, confidence: f64) -> f64 {
        let distribution = StudentsT::new(0.0, 1.0, self.freedom);
        distribution.map_or(0.0, |distribution| distribution.inverse_cdf(confidence) * self.standard_error)
    }

    /// `threshold` is the largest p-value that is significant.
    pub fn significance(self, threshold: f64) -> Significance {
        if self.p_value <= threshold {
            Significance::Significant
        } else if self.is_small {
            Significance::Noise
        } else {
            Significance::TooFewRuns
        }
    }
}

/// The largest of the p-values that is significant by Holm's method, or zero.
pub fn holm_threshold(mut p_values: Vec<f64>) -> f64 {
    let count = p_values.len();
    p_values.retain(|&p_value| p_value <= SIGNIFICANCE_LEVEL);
    p_values.sort_unstable_by(f64::total_cmp);
    let is_significant = |&(rank, p_value): &(usize, f64)| p_value * (count - rank) as f64 <= SIGNIFICANCE_LEVEL;
    p_values.into_iter().enumerate().take_while(is_significant).last().map_or(0.0, |(_, p_value)| p_value)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn p_value(before: &[f64], after: &[f64]) -> f64 {
        let [before, after] = [before, after].map(|values| RunStatistics::of(values.iter().copied()));
        TTest::new(before, after, 0.0).unwrap().p_value
    }

    /// The figures are from `scipy.stats.ttest_ind`, with `equal_var=False` for all but the last.
    #[test]
    fn p_values_equal_scipys() {
        for (ours, scipys) in [
            (p_value(&[316.9, 330.4, 465.7], &[645.4, 619.3, 926.0]), 0.048_544_538_452),
            (p_value(&[100.0, 101.0, 99.0], &[200.0, 215.0, 185.0]), 0.007_214_650_123),
            (p_value(&[10.0, 12.0], &[15.0, 19.0, 17.0, 30.0, 22.0]), 0.019_743_566_329),
            (
                p_value(&[5.0, 6.0, 7.0, 8.0, 9.0, 10.0, 11.0, 12.0], &[5.0, 7.0, 9.0, 11.0, 13.0, 15.0]),
                0.417_427_449_592,
            ),
            (p_value(&[10.0, 12.0, 11.0], &[20.0]), 0.016_065_301_943),
        ] {
            assert!((ours - scipys).abs() < 1e-9, "{ours} is not {scipys}");
        }
    }

    #[test]
    fn runs_that_do_not_vary_or_overflow_have_a_p_value() {
        assert_eq!(p_value(&[3.0, 3.0], &[4.0, 4.0]), 0.0);
        assert_eq!(p_value(&[3.0, 3.0], &[3.0, 3.0]), 1.0);
        assert_eq!(p_value(&[1e308, -1e308], &[f64::INFINITY, 3.0]), 1.0);
    }

    #[test]
    fn holms_method_stops_at_the_first_failure() {
        assert_eq!(holm_threshold(vec![0.04, 0.012, 0.03, 0.016]), 0.016);
        assert_eq!(holm_threshold(vec![0.04, 0.02]), 0.04);
        assert_eq!(holm_threshold(vec![0.02, 0.9, 0.9]), 0.0);
    }
}
