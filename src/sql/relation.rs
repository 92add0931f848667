//! What SQLite's planner asks of a table, in terms that know nothing of SQLite.

use std::{borrow::Cow, cell::Cell, cmp::Ordering, ops::RangeInclusive, rc::Rc};

use api::sql::Value;

use crate::{limits::Stop, table::NULL};

#[derive(Clone, Copy, PartialEq)]
pub enum Type {
    Integer,
    Real,
    Text,
}

/// A table whose rows are on the timeline.
#[derive(Clone, Copy, PartialEq)]
pub enum EventKind {
    Slice,
    Counter,
    Sched,
    ThreadState,
}

#[derive(Clone)]
pub struct Heading {
    pub name: Cow<'static, str>,
    pub value_type: Type,
    /// `SELECT *` leaves it out.
    pub is_hidden: bool,
    /// Its values are ids of such events.
    pub refers_to: Option<EventKind>,
}

impl Heading {
    pub fn new(name: impl Into<Cow<'static, str>>, value_type: Type) -> Self {
        Self { name: name.into(), value_type, is_hidden: false, refers_to: None }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Operator {
    Compare(Comparison),
    In,
    IsNull,
    IsNotNull,
    Like,
    Glob,
    Regexp,
}

/// A condition whose operand is not known until the query runs.
#[derive(Clone, Copy)]
pub struct Constraint {
    pub column: usize,
    pub operator: Operator,
    /// If not, it most likely comes from an outer loop.
    pub is_constant: bool,
}

impl Constraint {
    pub fn is_equality(&self) -> bool {
        matches!(self.operator, Operator::Compare(Comparison::Equal) | Operator::In)
    }
}

pub type Pattern = Rc<dyn Fn(&str) -> bool>;

pub enum Test {
    Compare(Comparison, Value<'static>),
    /// In order, each once, and none NULL.
    In(Vec<Value<'static>>),
    IsNull,
    IsNotNull,
    Matches(Pattern),
}

impl Test {
    pub fn passes(&self, value: &Value) -> bool {
        match self {
            Self::IsNull => *value == Value::Null,
            _ if *value == Value::Null => false,
            Self::IsNotNull => true,
            Self::Compare(_, Value::Null) => false,
            Self::Compare(comparison, operand) => match value.compare(operand) {
                Ordering::Less => matches!(comparison, Comparison::Less | Comparison::AtMost | Comparison::NotEqual),
                Ordering::Equal => matches!(comparison, Comparison::Equal | Comparison::AtMost | Comparison::AtLeast),
                Ordering::Greater => {
                    matches!(comparison, Comparison::Greater | Comparison::AtLeast | Comparison::NotEqual)
                }
            },
            Self::In(operands) => operands.binary_search_by(|operand| operand.compare(value)).is_ok(),
            Self::Matches(pattern) => value.as_text().is_some_and(&**pattern),
        }
    }

    /// The values that pass, if it lists them.
    pub fn values(&self) -> Option<&[Value<'static>]> {
        match self {
            Self::Compare(Comparison::Equal, Value::Null) => Some(&[]),
            Self::Compare(Comparison::Equal, value) => Some(std::slice::from_ref(value)),
            Self::In(values) => Some(values),
            _ => None,
        }
    }

    /// The integers that pass, if they are one range. [`NULL`] counts as the lowest.
    pub fn integer_range(&self) -> Option<RangeInclusive<i64>> {
        let (comparison, floor, ceiling) = match *self {
            Self::IsNull => return Some(NULL..=NULL),
            Self::IsNotNull => return Some(NULL + 1..=i64::MAX),
            Self::Compare(comparison, Value::Integer(number)) => (comparison, i128::from(number), i128::from(number)),
            Self::Compare(comparison, Value::Real(number)) => {
                let number = number.clamp(-1e30, 1e30);
                (comparison, number.floor() as i128, number.ceil() as i128)
            }
            _ => return None,
        };
        let (lowest, highest) = (i128::from(NULL + 1), i128::from(i64::MAX));
        let (low, high) = match comparison {
            Comparison::Equal => (ceiling, floor),
            Comparison::NotEqual => return None,
            Comparison::Less => (lowest, ceiling - 1),
            Comparison::AtMost => (lowest, floor),
            Comparison::Greater => (floor + 1, highest),
            Comparison::AtLeast => (ceiling, highest),
        };
        let (low, high) = (low.max(lowest), high.min(highest));
        Some(if low > high { RangeInclusive::new(1, 0) } else { low as i64..=high as i64 })
    }
}

pub struct Condition {
    pub column: usize,
    pub test: Test,
}

#[derive(Clone, Copy)]
pub struct SortKey {
    pub column: usize,
    pub is_descending: bool,
}

/// What one loop of a query has asked of a table so far. An index is built only once it would have paid off.
#[derive(Default)]
pub struct Usage {
    /// Those that used no index of rows.
    pub scans: Cell<usize>,
    pub work: Cell<u64>,
}

pub struct Selection<'s> {
    pub conditions: Vec<Condition>,
    pub order: &'s [SortKey],
    /// No more rows than this will be read.
    pub limit: Option<usize>,
    /// Of a table-valued function.
    pub argument: Option<i64>,
    pub usage: Rc<Usage>,
}

pub struct Estimate {
    /// A unit is about the time that SQLite takes for a row.
    pub cost: f64,
    pub rows: f64,
}

pub trait Cursor<'a> {
    fn is_at_end(&self) -> bool;
    fn advance(&mut self) -> Result<(), Stop>;
    fn value(&self, column: usize) -> Value<'a>;
}

pub trait Relation<'a> {
    fn headings(&self) -> Vec<Heading>;

    /// How many of the first columns tell its rows apart.
    fn key_len(&self) -> usize {
        1
    }

    fn can_sort(&self) -> bool;

    fn estimate(&self, constraints: &[Constraint], is_sorted: bool) -> Estimate;

    /// Exactly the rows that meet all conditions.
    fn select<'s>(&'s self, selection: Selection) -> Result<Box<dyn Cursor<'a> + 's>, Stop>;
}
