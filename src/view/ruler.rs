//! Where the ruler's ticks go and what they say.

use std::time::{Duration, UNIX_EPOCH};

use api::{
    trace::Window,
    units::{exact_time, in_units, seconds, unit_for},
};

#[derive(Debug, PartialEq)]
pub struct Ruler {
    /// Far into a trace, labels would be too long. They then count from this time, shown once.
    pub base: Option<String>,
    pub ticks: Vec<(i64, String)>,
}

/// In CSS pixels.
const MIN_SPACING: f64 = 90.0;

/// What a clock other than the trace's own reads at the start of the trace.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Clock {
    File(i64),
    /// In nanoseconds from 1970.
    Date(i64),
}

/// "2026-12-29" and "16:52:33.794", in UTC.
fn date_and_time(nanoseconds: i64, decimals: usize) -> (String, String) {
    let text =
        humantime::format_rfc3339_nanos(UNIX_EPOCH + Duration::from_nanos(nanoseconds.max(0) as u64)).to_string();
    let (date, time) = text.split_once('T').unwrap_or_default();
    (date.into(), time[.."00:00:00.".len() + decimals].trim_end_matches('.').into())
}

impl Clock {
    fn start(self) -> i64 {
        let (Self::File(start) | Self::Date(start)) = self;
        start
    }

    /// `time` is from the start of the trace.
    pub fn moment(self, time: i64) -> String {
        let (date, of_day) = date_and_time(self.start().saturating_add(time), 6);
        if let Self::File(start) = self {
            seconds(start.saturating_add(time), 9)
        } else {
            format!("{date} {of_day} UTC")
        }
    }
}

/// Labels by a `clock` are longer.
pub fn ruler(window: Window, width: f64, clock: Option<Clock>) -> Ruler {
    let spacing = clock.map_or(MIN_SPACING, |_| 1.7 * MIN_SPACING);
    let least_step = (window.span() * spacing / width.max(spacing)).clamp(1.0, 1e18);
    let decade = 10i64.pow((least_step as u64).checked_ilog10().unwrap_or(0));
    let step = [1, 2, 5]
        .into_iter()
        .map(|times| times * decade)
        .find(|&step| step as f64 >= least_step)
        .unwrap_or_else(|| 10 * decade);

    let start = window.start.ceil() as i64;
    let first = start.saturating_add((-start.saturating_add(clock.map_or(0, Clock::start))).rem_euclid(step));
    let times =
        std::iter::successors(Some(first), |time| time.checked_add(step)).take_while(|&time| time as f64 <= window.end);
    if let Some(clock) = clock {
        let decimals = 9u32.saturating_sub(step.ilog10()) as usize;
        let date = |time: i64| date_and_time(clock.start().saturating_add(time), decimals);
        return match clock {
            Clock::File(start) => Ruler {
                base: None,
                ticks: times.map(|time| (time, seconds(time.saturating_add(start), decimals))).collect(),
            },
            Clock::Date(_) => {
                Ruler { base: Some(date(start).0 + " UTC"), ticks: times.map(|time| (time, date(time).1)).collect() }
            }
        };
    }
    let is_far = window.end / step as f64 > 10_000.0;
    let base = if is_far { first - first % decade.saturating_mul(100) } else { 0 };
    let (size, unit) = unit_for(if is_far { step as f64 * 10.0 } else { window.end.min(step as f64 * 999.0) });
    let decimals = size.ilog10().saturating_sub(step.ilog10()) as usize;
    let label =
        |time: i64| format!("{}{} {unit}", if is_far { "+" } else { "" }, in_units(time - base, size, Some(decimals)));
    Ruler { base: is_far.then(|| exact_time(base)), ticks: times.map(|time| (time, label(time))).collect() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(start: f64, end: f64) -> (Option<String>, Vec<String>) {
        let Ruler { base, ticks } = ruler(Window { start, end }, 400.0, None);
        (base, ticks.into_iter().map(|(_, label)| label).collect())
    }

    #[test]
    fn ticks_are_round_and_share_a_unit() {
        assert_eq!(labels(0.0, 1.6e9), (None, ["0.0 s", "0.5 s", "1.0 s", "1.5 s"].map(String::from).into()));
    }

    #[test]
    fn raw_ticks_are_round_on_the_clock_of_the_file() {
        let Ruler { ticks, .. } = ruler(Window { start: 0.0, end: 4e6 }, 400.0, Some(Clock::File(1_503_513_102_000)));
        assert_eq!(ticks, [(898_000, "1503.514".into()), (2_898_000, "1503.516".into())]);
    }

    #[test]
    fn deep_in_a_trace_ticks_count_from_a_base() {
        let (base, ticks) = labels(5e9 + 1010.0, 5e9 + 1014.0);
        assert_eq!(base.as_deref(), Some("5.000\u{202f}001 s"));
        assert_eq!(ticks, ["+10 ns", "+11 ns", "+12 ns", "+13 ns", "+14 ns"]);
    }

    #[test]
    fn dates_are_in_utc() {
        let clock = Clock::Date(1_700_000_000_123_456_789);
        let Ruler { base, ticks } = ruler(Window { start: 0.0, end: 4e6 }, 400.0, Some(clock));
        assert_eq!((base.unwrap().as_str(), &*ticks[0].1), ("2023-11-14 UTC", "22:13:20.124"));
        assert_eq!(clock.moment(1000), "2023-11-14 22:13:20.123457 UTC");
    }
}
