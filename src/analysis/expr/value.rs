//! What an expression gives, and the arithmetic on it.

use std::cmp::Ordering;

use super::operators::{Function, Operator};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<'a> {
    /// The event lacks the field. Every test on it is false.
    Missing,
    /// The event lacks one of gprofng's fields. It is kept, unless the rest of the filter settles the matter.
    Unknown,
    Bool(bool),
    Integer(i128),
    Real(f64),
    Text(&'a str),
}

/// The top of the first is `least`, and that of each other is `base` times the one before.
#[derive(Clone, Copy)]
pub struct Buckets {
    least: u64,
    base: u64,
}

impl Buckets {
    pub const DURATIONS: Self = Self { least: 1000, base: 10 };
    pub const SIZES: Self = Self { least: 1, base: 4 };

    pub fn bottom(self, top: f64) -> f64 {
        if top > self.least as f64 { top / self.base as f64 } else { 0.0 }
    }
}

impl<'a> Value<'a> {
    pub(super) fn text(text: &'a str) -> Self {
        if text.is_empty() { Self::Missing } else { Self::Text(text) }
    }

    #[inline]
    pub(super) fn is_absent(self) -> bool {
        matches!(self, Self::Missing | Self::Unknown)
    }

    /// None if it is unknown.
    #[inline]
    pub fn truth(self) -> Option<bool> {
        match self {
            Self::Bool(truth) => Some(truth),
            Self::Missing => Some(false),
            Self::Unknown => None,
            Self::Integer(number) => Some(number != 0),
            Self::Real(number) => Some(number != 0.0),
            Self::Text(text) => Some(!text.is_empty()),
        }
    }

    /// Writers quote numbers at whim.
    fn numeric(self) -> Self {
        match self {
            Self::Bool(truth) => Self::Integer(truth.into()),
            Self::Text(text) => Self::parse_number(text).unwrap_or(Self::Missing),
            other => other,
        }
    }

    pub(super) fn parse_number(text: &str) -> Option<Self> {
        let integer = text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| i128::from_str_radix(digits, 16));
        integer.ok().map(Self::Integer).or_else(|| json::parse_real(text.as_bytes()).map(Self::Real))
    }

    pub fn real(self) -> Option<f64> {
        match self.numeric() {
            // The short way is many times quicker.
            Self::Integer(number) => Some(i64::try_from(number).map_or_else(|_| number as f64, |short| short as f64)),
            Self::Real(number) => Some(number),
            _ => None,
        }
    }

    #[inline]
    pub(super) fn compare(self, other: Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Integer(a), Self::Integer(b)) => Some(a.cmp(&b)),
            (Self::Text(a), Self::Text(b)) => Some(a.cmp(b)),
            _ => match (self.numeric(), other.numeric()) {
                (Self::Integer(a), Self::Integer(b)) => Some(a.cmp(&b)),
                (a, b) => a.real()?.partial_cmp(&b.real()?),
            },
        }
    }

    /// For any operator that needs both its operands.
    #[inline]
    pub(super) fn apply(self, operator: Operator, other: Self) -> Self {
        let holds = match operator {
            _ if matches!(self, Self::Unknown) || matches!(other, Self::Unknown) => return Self::Unknown,
            Operator::Unequal if !self.is_absent() && !other.is_absent() => {
                return Self::Bool(self.compare(other) != Some(Ordering::Equal));
            }
            // Whether the test holds for less, equal and greater.
            Operator::Unequal => [false; 3],
            Operator::Equal => [false, true, false],
            Operator::Less => [true, false, false],
            Operator::AtMost => [true, true, false],
            Operator::Greater => [false, false, true],
            Operator::AtLeast => [false, true, true],
            _ => return self.numeric().calculate(operator, other.numeric()).unwrap_or(Self::Missing),
        };
        Self::Bool(self.compare(other).is_some_and(|order| holds[(order as i8 + 1) as usize]))
    }

    /// As in C, integers stay integers. Dividing by zero gives zero.
    fn calculate(self, operator: Operator, other: Self) -> Option<Self> {
        if let (Self::Integer(a), Self::Integer(b)) = (self, other) {
            let shift = || u32::try_from(b).ok();
            return Some(Self::Integer(match operator {
                Operator::Add => a.checked_add(b)?,
                Operator::Subtract => a.checked_sub(b)?,
                Operator::Multiply => a.checked_mul(b)?,
                Operator::Divide => a.checked_div(b).unwrap_or(0),
                Operator::Remainder => a.checked_rem(b).unwrap_or(0),
                Operator::BitOr => a | b,
                Operator::BitXor => a ^ b,
                Operator::BitAnd => a & b,
                Operator::ShiftLeft => a.checked_shl(shift()?)?,
                Operator::ShiftRight => a.checked_shr(shift()?)?,
                _ => return None,
            }));
        }
        let (a, b) = (self.real()?, other.real()?);
        let result = match operator {
            Operator::Add => a + b,
            Operator::Subtract => a - b,
            Operator::Multiply => a * b,
            Operator::Divide | Operator::Remainder if b == 0.0 => 0.0,
            Operator::Divide => a / b,
            Operator::Remainder => a % b,
            _ => return None,
        };
        result.is_finite().then_some(Self::Real(result))
    }

    pub(super) fn call(self, function: Function) -> Self {
        let rounded_up = |Buckets { least, base }| {
            let mut powers = std::iter::successors(Some(least), |power| power.checked_mul(base));
            self.real()
                .and_then(|real| powers.find(|&power| power as f64 >= real))
                .map_or(Self::Missing, |power| Self::Integer(power.into()))
        };
        match function {
            Function::Has => Self::Bool(!self.is_absent()),
            Function::Lenient if self.is_absent() => Self::Unknown,
            Function::Lenient => self,
            Function::Not => self.truth().map_or(Self::Unknown, |truth| Self::Bool(!truth)),
            Function::Negate => Self::Integer(0).apply(Operator::Subtract, self),
            Function::Complement => Self::Integer(-1).apply(Operator::BitXor, self),
            Function::DurationBucket => rounded_up(Buckets::DURATIONS),
            Function::SizeBucket => rounded_up(Buckets::SIZES),
        }
    }
}
