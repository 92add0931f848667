//! The text of filters and groupings: its tokens, and how to write and combine it. The analysis crate evaluates it.

mod check;
mod conjunction;
mod definition;
mod error;
mod lex;
mod precedence;
mod spell;

pub use self::{
    check::{CheckRequest, Completion, Completions, ExpressionRole},
    conjunction::{filter_tests, narrow, narrow_replacing, range_pattern_of},
    definition::{split_name, unreplaced},
    error::ParseError,
    lex::{Token, is_word_part, tokens},
    precedence::{is_spelled, precedence},
    spell::{arg_path, arg_test, literal},
};
