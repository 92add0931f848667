//! Lists, and the tests of one against another.

use super::{
    Fault,
    parse::Term,
    syntax::{Node, Pattern, Relation, Spans},
    value::Value,
};

/// `FNAME("regex")`.
pub fn whole_names(term: Term) -> Result<Node, Fault> {
    let (column, regex) = (term.column, term.quoted_text()?);
    let pattern = Pattern::new(&regex).and_then(|_| Pattern::new(&format!("^(?:{regex})$")));
    pattern.map(Node::Pattern).map_err(|message| Fault::new(column, message))
}

/// `RANGE("1:2-4+2:1")`.
pub fn range_pattern(term: Term) -> Result<Node, Fault> {
    let span = |text: &str| {
        let (low, high) = text.split_once('-').unwrap_or((text, text));
        let bound = |text: &str, open| if text.trim().is_empty() { Some(open) } else { text.trim().parse().ok() };
        Some((bound(low, i128::MIN)?, bound(high, i128::MAX)?)).filter(|it| it.0 <= it.1 && !text.trim().is_empty())
    };
    let list = |text: &str| match text.trim() {
        "all" => Some(vec![(i128::MIN, i128::MAX)]),
        "none" => Some(Vec::new()),
        _ => text.split(',').map(span).collect(),
    };
    let part = |text: &str| {
        let (files, values) = text.split_once(':').unwrap_or(("all", text));
        Some(Spans { files: list(files)?, values: list(values)? })
    };
    let column = term.column;
    let parts: Option<_> = term.quoted_text()?.split('+').map(part).collect();
    parts.map(Node::Spans).ok_or_else(|| Fault::new(column, "Expected numbers and spans, as in \"1,3-5,8-\"."))
}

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
