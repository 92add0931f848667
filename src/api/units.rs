//! Numbers as people read them.

pub mod typed;

use crate::trace::{Interval, Unit};

/// Their sizes and names, the largest first.
type Units = [(i64, &'static str); 4];

const UNITS: Units = [(1_000_000_000, "s"), (1_000_000, "ms"), (1000, "µs"), (1, "ns")];

/// The largest unit that `nanoseconds` fills.
pub fn unit_for(nanoseconds: f64) -> (i64, &'static str) {
    largest_filled(nanoseconds, &UNITS)
}

/// To three figures: "1.23 ms".
pub fn duration(nanoseconds: f64) -> String {
    three_figures_of(nanoseconds, &UNITS)
}

fn largest_filled(number: f64, units: &Units) -> (i64, &'static str) {
    units.iter().copied().find(|&(size, _)| number.abs() >= size as f64).unwrap_or(units[3])
}

fn three_figures_of(number: f64, units: &Units) -> String {
    // A hair more, so that 999.7 µs becomes 1.00 ms and not 1000 µs.
    let (size, unit) = largest_filled(number * 1.0005, units);
    let value = number / size as f64;
    let decimals = match value.abs() {
        _ if size == 1 => 0,
        ..9.995 => 2,
        ..99.95 => 1,
        _ => return format!("{}{} {unit}", if value < 0.0 { "-" } else { "" }, count(value.abs().round() as u64)),
    };
    format!("{value:.decimals$} {unit}")
}

/// "25.104 s to 25.137 s": with enough digits to give its length to two figures.
pub fn interval_text(interval: Interval) -> String {
    let (size, unit) = unit_for(interval.start.abs().max(interval.end.abs()) as f64);
    let digits_of = |number: i64| number.checked_ilog10().unwrap_or(0) as usize;
    let decimals = (digits_of(size) + 1).saturating_sub(digits_of(interval.duration())).min(digits_of(size));
    let half = size / 10i64.pow(decimals as u32) / 2;
    let [start, end] =
        [interval.start, interval.end].map(|time| in_units(time + time.signum() * half, size, Some(decimals)));
    format!("{start} {unit} to {end} {unit}")
}

/// To the nanosecond: "1.234 567 ms".
pub fn exact_time(nanoseconds: i64) -> String {
    let (size, unit) = unit_for(nanoseconds as f64);
    format!("{} {unit}", in_units(nanoseconds, size, None))
}

/// `nanoseconds` over `size`, a power of ten, with `decimals` places or else as many as it needs.
pub fn in_units(nanoseconds: i64, size: i64, decimals: Option<usize>) -> String {
    let (magnitude, size) = (nanoseconds.unsigned_abs(), size.unsigned_abs());
    let digits = (size + magnitude % size).to_string();
    let needed = digits[1..].trim_end_matches('0').len();
    let fraction = &digits[1..=decimals.unwrap_or(if needed > 3 { needed.next_multiple_of(3) } else { needed })];
    let mut text = format!("{}{}", if nanoseconds < 0 { "-" } else { "" }, count(magnitude / size));
    for (place, digit) in fraction.chars().enumerate() {
        text.extend((place % 3 == 0).then_some(if place == 0 { '.' } else { '\u{202f}' }).into_iter().chain([digit]));
    }
    text
}

/// Refuses `inf` and `NaN`.
pub fn parse_decimal(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite())
}

/// Bare microseconds, as a file would spell them, to search it for.
pub fn microseconds(nanoseconds: i64) -> String {
    in_units(nanoseconds, 1000, None).replace(',', "")
}

/// Bare seconds, as a kernel's tracers spell them.
pub fn seconds(nanoseconds: i64, decimals: usize) -> String {
    in_units(nanoseconds, 1_000_000_000, Some(decimals)).replace([',', '\u{202f}'], "")
}

pub fn count(number: u64) -> String {
    let digits = number.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// "1 slice", "1,200 slices".
pub fn counted(number: u64, one: &str) -> String {
    format!("{} {}", count(number), if number == 1 { one.into() } else { plural(one) })
}

pub fn plural(one: &str) -> String {
    let (stem, ending) = match one.strip_suffix("ry") {
        Some(stem) => (stem, "ries"),
        None => (one, if one.ends_with("ch") || one.ends_with('s') { "es" } else { "s" }),
    };
    [stem, ending].concat()
}

/// To three figures too: "4.80 kB".
pub fn bytes(number: f64) -> String {
    three_figures_of(number, &[(1_000_000_000, "GB"), (1_000_000, "MB"), (1000, "kB"), (1, "B")])
}

/// A metric's value in a few characters.
pub fn amount(number: f64, unit: Unit) -> String {
    match unit {
        Unit::Time(scale) => duration(number * scale),
        Unit::Size(scale) => bytes(number * scale),
        Unit::Throughput(scale) => bytes(number * scale) + "/s",
        Unit::Frequency(scale) => short_value(number * scale) + "/s",
        Unit::Count if number.fract() == 0.0 && number.abs() < 1e9 => value(number),
        _ => short_value(number),
    }
}

/// Whether a metric's name only repeats the unit that [`amount`] shows.
pub fn is_named_for_unit(metric: &str, unit: Unit) -> bool {
    matches!((Unit::named(metric), unit), (Unit::Time(_), Unit::Time(_)) | (Unit::Size(_), Unit::Size(_)))
}

/// "1.20 s cpu", but "38.5 MB" for a metric called `bytes`.
pub fn named_amount(number: f64, unit: Unit, metric: &str) -> String {
    let amount = amount(number, unit);
    if metric.is_empty() || is_named_for_unit(metric, unit) { amount } else { format!("{amount} {metric}") }
}

pub fn exact_amount(number: f64, unit: Unit) -> String {
    match unit {
        Unit::Time(scale) => exact_time((number * scale).round() as i64),
        Unit::Size(scale) => format!("{} B", value(number * scale)),
        Unit::Throughput(scale) => format!("{} B/s", value(number * scale)),
        Unit::Frequency(scale) => value(number * scale) + "/s",
        _ => value(number),
    }
}

/// A counter's value in full.
pub fn value(number: f64) -> String {
    if number.fract() == 0.0 && number.abs() < 1e18 {
        format!("{}{}", if number < 0.0 { "-" } else { "" }, count(number.abs() as u64))
    } else if (1e-6..1e18).contains(&number.abs()) {
        // Twelve figures leave out the noise of a subtraction.
        parse_decimal(&format!("{number:.11e}")).unwrap_or(number).to_string()
    } else {
        format!("{number:.3e}")
    }
}

/// A counter's value in a few characters.
pub fn short_value(number: f64) -> String {
    let three_figures = |number: f64| value(parse_decimal(&format!("{number:.2e}")).unwrap_or(number));
    let scale = [(1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")].into_iter().find(|&(size, _)| number.abs() >= size);
    match scale {
        Some((size, suffix)) if (1e4..1e15).contains(&number.abs()) => {
            format!("{}{suffix}", three_figures(number / size))
        }
        _ if number.fract() == 0.0 && number.abs() < 1e4 => value(number),
        _ => three_figures(number),
    }
}

/// A counter's least and greatest values, in as few characters as tell them apart.
pub fn extent(min: f64, max: f64) -> String {
    match [min, max].map(short_value) {
        [only, _] if min == max => only,
        [low, high] if low == high => format!("{} to {}", value(min), value(max)),
        [low, high] => format!("{low} to {high}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_have_three_figures() {
        let shown = [0.0, 999.0, 1234.0, 99_960.0, 999_700.0, -2.5e6, 7.2e12].map(duration);
        assert_eq!(shown, ["0 ns", "999 ns", "1.23 µs", "100 µs", "1.00 ms", "-2.50 ms", "7,200 s"]);
    }

    #[test]
    fn sizes_have_three_figures() {
        assert_eq!([48.0, 4800.0, 999_700.0, 82_560_000.0].map(bytes), ["48 B", "4.80 kB", "1.00 MB", "82.6 MB"]);
    }

    #[test]
    fn exact_times_lose_nothing() {
        assert_eq!(exact_time(1_234_567), "1.234\u{202f}567 ms");
        assert_eq!(exact_time(-1500), "-1.5 µs");
        assert_eq!(microseconds(1_760_000_000_000_001_007), "1760000000000001.007");
    }

    #[test]
    fn a_metric_that_is_named_for_a_unit_is_not_named_again() {
        assert_eq!(named_amount(38.5e6, Unit::BYTES, "bytes"), "38.5 MB");
        assert_eq!(named_amount(1500.0, Unit::Time(1e6), "Milliseconds"), "1.50 s");
        assert_eq!(named_amount(38.5e6, Unit::BYTES, "alloc_space"), "38.5 MB alloc_space");
        assert_eq!(named_amount(12.0, Unit::Count, "bytes"), "12 bytes");
    }

    #[test]
    fn values_are_short_or_full() {
        assert_eq!([34_570_240.0, 0.97, 1200.0, -0.123_456].map(short_value), ["34.6M", "0.97", "1,200", "-0.123"]);
        assert_eq!([34_570_240.0, 0.3 - 0.1].map(value), ["34,570,240", "0.2"]);
    }
}
