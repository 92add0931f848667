//! What is wrong with an expression.

use serde::{Deserialize, Serialize};

/// What is wrong with an expression.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("Column {}: {message}", .column + 1)]
pub struct ParseError {
    /// In characters, from 0.
    pub column: usize,
    pub message: String,
}

impl ParseError {
    pub fn new(column: usize, message: impl Into<String>) -> Self {
        Self { column, message: message.into() }
    }
}
