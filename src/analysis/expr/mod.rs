//! The one language of filters, groupings and formulas. docs/filters.md describes it.

pub(crate) mod arg_column;
pub(crate) mod cached_columns;
pub mod check;
mod complete;
pub(crate) mod evaluate;
pub(crate) mod fields;
mod lists;
pub(crate) mod needs;
mod operators;
pub(crate) mod parse;
mod syntax;
pub(crate) mod value;

pub(crate) mod dimension;
