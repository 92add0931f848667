//! Times as people type them.

use crate::trace::{FileSettings, Interval, MAX_TIME};

use super::{UNITS, parse_decimal};

/// The digits of a whole number that is plain, or in groups of three.
fn ungrouped(text: &str, is_separator: impl Fn(char) -> bool) -> Option<String> {
    let groups: Vec<_> = text.split(is_separator).collect();
    let is_grouped = (1..=3).contains(&groups[0].len()) && groups[1..].iter().all(|group| group.len() == 3);
    (groups.len() == 1 || is_grouped).then(|| groups.concat())
}

/// With a decimal point or comma. None for `1,500`, which is 1.5 to some and 1500 to others.
fn parse_number(text: &str) -> Option<f64> {
    let (whole, fraction) = match (text.split_once('.'), text.split_once(',')) {
        (Some(parts), _) => parts,
        (None, Some((whole, fraction))) if !fraction.contains(',') => {
            let may_be_thousands = fraction.len() == 3 && (1..=3).contains(&whole.len()) && !whole.starts_with('0');
            (!may_be_thousands).then_some((whole, fraction))?
        }
        _ => (text, ""),
    };
    let whole = ungrouped(whole, |character| character == ',' || character.is_whitespace())?;
    // Exact times are shown with their decimals in threes.
    let groups: Vec<_> = fraction.split(char::is_whitespace).collect();
    let is_grouped = groups.iter().rev().skip(1).all(|group| group.len() == 3);
    let number = if fraction.is_empty() { whole } else { format!("{whole}.{}", groups.concat()) };
    parse_decimal(&number).filter(|_| is_grouped)
}

/// From "1.5ms", "1,5 ms", "20 us" or "0".
pub fn parse_time(text: &str) -> Option<i64> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let number = parse_number(number.trim()).filter(|number| *number >= 0.0)?;
    let mut units = UNITS.into_iter().chain([(1000, "us"), (1000, "μs")]);
    let size = units.find(|&(_, name)| name == unit.trim()).map(|(size, _)| size);
    Some(((number * size.or((number == 0.0).then_some(0))? as f64).round() as i64).min(MAX_TIME))
}

/// From "100-250ms", "1ms..2ms" or, in seconds, "0.5-2".
pub fn parse_range(text: &str) -> Option<Interval> {
    let (start, end) = text.split_once("..").or_else(|| text.split_once(['-', '–']))?;
    let unit = end.find(char::is_alphabetic).map_or("s", |at| &end[at..]);
    let time = |text: &str| parse_time(text).or_else(|| parse_time(&[text, unit].concat()));
    Some(Interval { start: time(start)?, end: time(end)? }).filter(|interval| interval.duration() > 0)
}

/// A time that may be negative. An empty text is zero.
pub fn parse_shift(text: &str) -> Option<i64> {
    let text = text.trim();
    let shift = match text.strip_prefix(['-', '−', '+']) {
        _ if text.is_empty() => 0,
        Some(rest) if text.starts_with('+') => parse_time(rest)?,
        Some(rest) => -parse_time(rest)?,
        None => parse_time(text)?,
    };
    Some(shift).filter(|shift| shift.abs() <= FileSettings::MAX_SHIFT)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::units::exact_time;

    #[test]
    fn a_comma_is_read_only_where_it_has_one_meaning() {
        for (text, nanoseconds) in [
            ("1,5ms", 1_500_000),
            ("- 1,25 ms", -1_250_000),
            ("0,500ms", 500_000),
            ("1,500.5us", 1_500_500),
            ("1,500,000ns", 1_500_000),
            ("+1 500 μs", 1_500_000),
            (".5us", 500),
            (" ", 0),
        ] {
            assert_eq!(parse_shift(text), Some(nanoseconds), "{text}");
        }
        for text in ["1,500ms", "+1,500ms", "1 5ms", "1,5,0ms", "1.500,5ms", "1,5.5ms", "1.5 5ms", "1.5", "ms", "--1ms"]
        {
            assert_eq!(parse_shift(text), None, "{text}");
        }
    }

    #[test]
    fn a_time_that_is_shown_can_be_typed() {
        for shift in [1, -1500, 1_234_567, -1_234_567_891, 1_200_500_000_000] {
            assert_eq!(parse_shift(&exact_time(shift)), Some(shift));
        }
    }

    #[test]
    fn a_range_is_in_seconds_unless_it_says() {
        let ranges = ["0,5-2", "100 - 250 ms", "0..2us", "1ms-2s", "3-1", "x"].map(parse_range);
        let expected =
            [(500_000_000, 2_000_000_000), (100_000_000, 250_000_000), (0, 2000), (1_000_000, 2_000_000_000)];
        assert_eq!(ranges[..4], expected.map(|(start, end)| Some(Interval { start, end })));
        assert_eq!(ranges[4..], [None; 2]);
    }
}
