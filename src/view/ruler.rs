//! Where the ruler's ticks go and what they say.

use super::units::{exact_time, in_units, unit_for};
use crate::scene::Window;

#[derive(Debug, PartialEq)]
pub struct Ruler {
    /// Far into a trace, labels would be too long. They then count from this time, shown once.
    pub base: Option<String>,
    pub ticks: Vec<(i64, String)>,
}

/// In CSS pixels.
const LEAST_SPACING: f64 = 90.0;

pub fn ruler(window: Window, width: f64) -> Ruler {
    let least_step = (window.span() * LEAST_SPACING / width.max(LEAST_SPACING)).clamp(1.0, 1e18);
    let decade = 10i64.pow(least_step.log10() as u32);
    let step = [1, 2, 5]
        .into_iter()
        .map(|times| times * decade)
        .find(|&step| step as f64 >= least_step)
        .unwrap_or_else(|| 10 * decade);

    let first = (window.start.ceil() as i64).saturating_add(step - 1) / step * step;
    let is_far = window.end / step as f64 > 10_000.0;
    let base = if is_far { first - first % decade.saturating_mul(100) } else { 0 };
    let (size, unit) = unit_for(if is_far { step as f64 * 10.0 } else { window.end.min(step as f64 * 999.0) });
    let decimals = size.ilog10().saturating_sub(step.ilog10()) as usize;
    let label =
        |time: i64| format!("{}{} {unit}", if is_far { "+" } else { "" }, in_units(time - base, size, Some(decimals)));
    let times =
        std::iter::successors(Some(first), |time| time.checked_add(step)).take_while(|&time| time as f64 <= window.end);
    Ruler { base: is_far.then(|| exact_time(base)), ticks: times.map(|time| (time, label(time))).collect() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(start: f64, end: f64) -> (Option<String>, Vec<String>) {
        let Ruler { base, ticks } = ruler(Window { start, end }, 400.0);
        (base, ticks.into_iter().map(|(_, label)| label).collect())
    }

    #[test]
    fn ticks_are_round_and_share_a_unit() {
        assert_eq!(labels(0.0, 1.6e9), (None, ["0.0 s", "0.5 s", "1.0 s", "1.5 s"].map(String::from).into()));
    }

    #[test]
    fn deep_in_a_trace_ticks_count_from_a_base() {
        let (base, ticks) = labels(5e9 + 1010.0, 5e9 + 1014.0);
        assert_eq!(base.as_deref(), Some("5.000\u{202f}001 s"));
        assert_eq!(ticks, ["+10 ns", "+11 ns", "+12 ns", "+13 ns", "+14 ns"]);
    }
}
