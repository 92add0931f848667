//! A value in SQL, ordered as SQLite orders them.

use std::{borrow::Cow, cmp::Ordering, fmt};

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Value<'a> {
    #[default]
    Null,
    Integer(i64),
    /// Never NaN.
    Real(f64),
    Text(Cow<'a, str>),
}

impl Value<'_> {
    pub fn as_integer(&self) -> Option<i64> {
        match *self {
            Self::Integer(number) => Some(number),
            Self::Real(number) => Some(number.round() as i64),
            _ => None,
        }
    }

    pub fn as_real(&self) -> Option<f64> {
        match *self {
            Self::Integer(number) => Some(number as f64),
            Self::Real(number) => Some(number),
            _ => None,
        }
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn into_owned(self) -> Value<'static> {
        match self {
            Self::Null => Value::Null,
            Self::Integer(number) => Value::Integer(number),
            Self::Real(number) => Value::Real(number),
            Self::Text(text) => Value::Text(text.into_owned().into()),
        }
    }

    /// NULL comes first, then numbers, then texts.
    pub fn compare(&self, other: &Value) -> Ordering {
        // Rounding to a float can make an integer equal to a real, but cannot take it past one.
        let mixed = |integer: i64, real: f64| {
            (integer as f64).total_cmp(&(real + 0.0)).then_with(|| i128::from(integer).cmp(&(real as i128)))
        };
        match (self, other) {
            (Value::Integer(a), Value::Integer(b)) => a.cmp(b),
            (Value::Text(a), Value::Text(b)) => a.cmp(b),
            (Value::Real(a), Value::Real(b)) => (a + 0.0).total_cmp(&(b + 0.0)),
            (&Value::Integer(a), &Value::Real(b)) => mixed(a, b),
            (&Value::Real(a), &Value::Integer(b)) => mixed(b, a).reverse(),
            (Value::Null, Value::Null) => Ordering::Equal,
            (Value::Null, _) | (_, Value::Text(_)) => Ordering::Less,
            (_, Value::Null) | (Value::Text(_), _) => Ordering::Greater,
        }
    }
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Null => formatter.write_str("NULL"),
            Self::Integer(number) => number.fmt(formatter),
            Self::Real(number) if *number != 0.0 && !(1e-9..1e21).contains(&number.abs()) => {
                write!(formatter, "{number:e}")
            }
            Self::Real(number) => number.fmt(formatter),
            Self::Text(text) => formatter.write_str(text),
        }
    }
}

impl From<i64> for Value<'_> {
    fn from(number: i64) -> Self {
        Self::Integer(number)
    }
}

impl From<u32> for Value<'_> {
    fn from(number: u32) -> Self {
        Self::Integer(number.into())
    }
}

impl From<bool> for Value<'_> {
    fn from(is_true: bool) -> Self {
        Self::Integer(is_true.into())
    }
}

impl From<f64> for Value<'_> {
    fn from(number: f64) -> Self {
        if number.is_nan() { Self::Null } else { Self::Real(number) }
    }
}

impl<'a> From<&'a str> for Value<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text.into())
    }
}

impl From<String> for Value<'_> {
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}

impl<'a, T: Into<Value<'a>>> From<Option<T>> for Value<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}
