//! The one language of filters, groupings and formulas. docs/filters.md describes it.

mod arg_column;
mod complete;
mod conjunction;
mod evaluate;
mod fields;
mod lex;
mod lists;
mod parse;
mod spell;
mod syntax;
mod value;

use serde::{Deserialize, Serialize};

pub(super) use self::{
    arg_column::{ArgColumn, ArgPath},
    complete::{arg_keys, complete},
    evaluate::Evaluator,
    fields::{Owner, Subject},
    parse::{Expression, Vocabulary},
    value::{Buckets, Value},
};
pub use self::{
    complete::{Completion, Completions},
    conjunction::{filter_tests, narrow, narrow_replacing, range_pattern_of},
    spell::{arg_test, literal},
};

/// What an expression is for.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum ExpressionRole {
    Filter,
    Grouping,
    /// Its names are metrics rather than fields.
    Formula,
}

/// What is wrong with an expression.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("Column {}: {message}", .column + 1)]
pub struct ParseError {
    /// In characters, from 0.
    pub column: usize,
    pub message: String,
}

impl ParseError {
    fn new(column: usize, message: impl Into<String>) -> Self {
        Self { column, message: message.into() }
    }
}

/// Splits `name = expression`, by which a grouping or a formula is given a name.
pub fn split_name(text: &str) -> Option<(&str, &str)> {
    let (name, rest) = text.split_once('=')?;
    let is_word = name.trim().chars().all(lex::is_word_part) && name.trim().starts_with(char::is_alphabetic);
    (is_word && !rest.starts_with(['=', '~'])).then_some((name.trim(), rest))
}

/// The definitions that do not have the name which `text` defines.
pub fn unreplaced(definitions: &[String], text: &str) -> Vec<String> {
    let name = |text| split_name(text).map(|(name, _)| name.to_ascii_lowercase());
    definitions.iter().filter(|it| name(it) != name(text)).cloned().collect()
}
