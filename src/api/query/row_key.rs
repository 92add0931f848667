//! What a row of a table is about, and how it is found again under another scope.

use serde::{Deserialize, Serialize};

use super::function::Function;
use crate::trace::{Color, EventId, Unit};

/// What a row is about.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RowKey {
    /// The same for this row under any scope.
    pub id: u64,
    pub name: String,
    pub detail: String,
    pub color: Option<Color>,
    /// A better way to show the name: an amount, and if that is the top of a bucket, its bottom.
    pub amount: Option<(f64, Unit, Option<f64>)>,
    pub function: Option<Function>,
    /// A filter that keeps its events, or empty.
    pub test: String,
}

/// What the user has selected, in whichever view.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SelectedRow {
    /// A [`RowKey::id`], or zero.
    pub id: u64,
    pub function: Option<Function>,
    /// The one event that stands for it, if it was selected on the timeline.
    pub event: Option<EventId>,
}

impl From<Function> for SelectedRow {
    fn from(function: Function) -> Self {
        Self { id: 0, function: Some(function), event: None }
    }
}
