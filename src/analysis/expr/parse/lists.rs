//! The functions that make lists of patterns.

use api::expr::ParseError;

use super::Term;
use crate::expr::syntax::{Node, Pattern, Spans};

/// `FNAME("regex")`.
pub(super) fn whole_names(term: Term) -> Result<Node, ParseError> {
    let (column, regex) = (term.column, term.quoted_text()?);
    let pattern = Pattern::new(&regex).and_then(|_| Pattern::new(&format!("^(?:{regex})$")));
    pattern.map(Node::Pattern).map_err(|message| ParseError::new(column, message))
}

/// `RANGE("1:2-4+2:1")`.
pub(super) fn range_pattern(term: Term) -> Result<Node, ParseError> {
    let span = |text: &str| {
        let (low, high) = text.split_once('-').unwrap_or((text, text));
        let bound = |text: &str, open| if text.trim().is_empty() { Some(open) } else { text.trim().parse().ok() };
        Some((bound(low, i128::MIN)?, bound(high, i128::MAX)?))
            .filter(|&(first, last)| first <= last && !text.trim().is_empty())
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
    parts.map(Node::Spans).ok_or_else(|| ParseError::new(column, "Expected numbers and ranges, as in \"1,3-5,8-\"."))
}
