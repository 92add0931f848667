//! Limits as the user types them.

use std::str::FromStr;

use api::{
    trace::Unit,
    units::{parse_decimal, typed::parse_time},
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Limit {
    /// In nanoseconds, in bytes, or a count.
    Amount(f64, Unit),
    /// Of the total.
    Share(f64),
    /// Relative to the baseline.
    Growth(f64),
}

fn number(text: &str) -> Option<f64> {
    parse_decimal(text.trim()).filter(|number| number.is_finite() && *number >= 0.0)
}

/// As a fraction.
pub fn parse_percent(text: &str) -> Result<f64, &'static str> {
    text.strip_suffix('%').and_then(number).map(|percent| percent / 100.0).ok_or("a percentage is written as 5%")
}

impl FromStr for Limit {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let size =
            |(unit, bytes): (&str, f64)| Some(Self::Amount(number(text.strip_suffix(unit)?)? * bytes, Unit::BYTES));
        match text.strip_prefix('+') {
            Some(growth) => parse_percent(growth).map(Self::Growth),
            None if text.ends_with('%') => parse_percent(text).map(Self::Share),
            None => (number(text).map(|count| Self::Amount(count, Unit::Count)))
                .or_else(|| parse_time(text).map(|time| Self::Amount(time as f64, Unit::NANOSECONDS)))
                .or_else(|| [("GB", 1e9), ("MB", 1e6), ("kB", 1e3), ("B", 1.0)].into_iter().find_map(size))
                .ok_or("a limit is written as 20ms, 1.5MB, 300, 30% or +10%"),
        }
    }
}

impl Limit {
    /// In the metric's unit. `baseline` is the value that a growth is of.
    pub fn amount(self, unit: Unit, total: f64, baseline: Option<f64>) -> Result<f64, &'static str> {
        match (self, unit) {
            (Self::Share(share), _) => Ok(share * total),
            (Self::Growth(growth), _) => {
                baseline.map(|value| value * (1.0 + growth)).ok_or("A limit such as +10% needs a --baseline.")
            }
            (Self::Amount(0.0, _), _) => Ok(0.0),
            (Self::Amount(value, Unit::Time(_)), Unit::Time(scale))
            | (Self::Amount(value, Unit::Size(_)), Unit::Size(scale)) => Ok(value / scale),
            (_, Unit::Time(_)) => Err("The metric is a time, so a limit is written as 20ms."),
            (_, Unit::Size(_)) => Err("The metric is a size, so a limit is written as 1.5MB."),
            (Self::Amount(value, Unit::Count), _) => Ok(value),
            _ => Err("The metric is a count, so a limit has no unit."),
        }
    }
}
