//! Checks and completes an expression that is being typed.

use serde::{Deserialize, Serialize};

/// What an expression is for.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum ExpressionRole {
    Filter,
    Grouping,
    /// Its names are metrics rather than fields.
    Formula,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Completion {
    pub text: String,
    pub hint: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Completions {
    /// How many bytes of what was typed stay.
    pub kept: usize,
    pub items: Vec<Completion>,
}

/// An expression that is being typed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CheckRequest {
    pub text: String,
    /// In bytes.
    pub caret: usize,
    pub role: ExpressionRole,
    pub definitions: Vec<String>,
}
