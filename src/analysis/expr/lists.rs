//! Lists, and the tests of one against another.

use super::{
    syntax::{Pattern, Relation},
    value::Value,
};

#[derive(Clone, Copy)]
pub enum Item<'a> {
    Value(Value<'a>),
    Pattern(&'a Pattern),
    Span(i128, i128),
}

impl Item<'_> {
    #[inline]
    pub fn matches(self, other: Self) -> bool {
        match (self, other) {
            (Self::Value(a), Self::Value(b)) => a.compare(b).is_some_and(std::cmp::Ordering::is_eq),
            (Self::Value(value), test) | (test, Self::Value(value)) => match (test, value) {
                (Self::Pattern(pattern), Value::Text(text)) => pattern.matches(text),
                (Self::Pattern(pattern), Value::Integer(number)) => pattern.matches_once(&number.to_string()),
                (Self::Pattern(pattern), Value::Real(number)) => pattern.matches_once(&number.to_string()),
                (Self::Span(low, high), Value::Integer(number)) => (low..=high).contains(&number),
                _ => false,
            },
            _ => false,
        }
    }
}

#[inline]
pub fn relate<'a>(relation: Relation, left: &[Item<'a>], right: &[Item<'a>]) -> Value<'a> {
    match (left, right) {
        ([Item::Value(Value::Unknown)], _) | (_, [Item::Value(Value::Unknown)]) => return Value::Unknown,
        ([Item::Value(Value::Missing)], _) | (_, [Item::Value(Value::Missing)]) => return Value::Bool(false),
        _ => {}
    }
    let is_there = |item: &Item| right.iter().any(|&other| item.matches(other));
    let starts = |run: &[Item]| left.iter().zip(run).all(|(&a, &b)| a.matches(b));
    Value::Bool(match relation {
        Relation::All => left.iter().all(is_there),
        Relation::Some => left.iter().any(is_there),
        Relation::None => !left.iter().any(is_there),
        Relation::Adjacent => left.is_empty() || right.windows(left.len()).any(starts),
    })
}
