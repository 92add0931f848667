//! SQL: a query and its result, the tables that it can read, and queries that are shown as tracks.

pub mod lex;
mod value;

use std::ops::Range;

use serde::{Deserialize, Serialize};

pub use self::value::Value;
use crate::trace::EventId;

/// In seconds. The worker answers nothing else while a query runs.
pub const TIME_LIMIT: u32 = 20;
/// What the user can raise it to.
pub const MAX_TIME_LIMIT: u32 = 600;
/// In bytes, of a query's text.
pub const MAX_SQL_LEN: usize = 100_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SqlRequest {
    /// One statement or several. The result is that of the last.
    pub sql: String,
    /// It replaces the query's own.
    pub order: Option<ResultOrder>,
    /// Further rows are left out.
    pub max_rows: Option<u32>,
    /// In seconds.
    pub time_limit: u32,
}

impl SqlRequest {
    pub fn new(sql: &str) -> Self {
        Self { sql: sql.into(), order: None, max_rows: None, time_limit: TIME_LIMIT }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ResultOrder {
    pub column: usize,
    pub is_descending: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SqlCsvRequest(pub SqlRequest);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SqlResult {
    pub columns: Vec<String>,
    /// Row after row.
    pub values: Vec<Value<'static>>,
    /// For each row, if a column has the ids of events.
    pub events: Vec<Option<EventId>>,
    /// There are more rows than were asked for.
    pub is_truncated: bool,
    pub milliseconds: u32,
}

impl SqlResult {
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[Value<'static>]> + Clone {
        self.values.chunks(self.columns.len().max(1))
    }

    pub fn column(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| column.eq_ignore_ascii_case(name))
    }

    /// What it can be shown as on the timeline, if anything.
    pub fn track_columns(&self) -> Option<TrackColumns> {
        let time = self.column("ts")?;
        let is_id = |name: &str| name.ends_with("_id") || ["id", "utid", "upid", "tid", "pid"].contains(&name);
        // The first value that is not NULL stands for its column.
        let first_of = |test: fn(&Value) -> bool| {
            (0..self.columns.len()).filter(|&column| column != time && !is_id(&self.columns[column])).find(|&column| {
                self.rows().map(|row| &row[column]).find(|value| **value != Value::Null).is_some_and(test)
            })
        };
        if let Some(duration) = self.column("dur") {
            let name = self.column("name").or_else(|| first_of(|value| value.as_text().is_some()));
            return Some(TrackColumns::Slices { time, duration, name });
        }
        let value = self.column("value").or_else(|| first_of(|value| value.as_real().is_some()))?;
        Some(TrackColumns::Counter { time, value })
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TrackColumns {
    Slices { time: usize, duration: usize, name: Option<usize> },
    Counter { time: usize, value: usize },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct SqlError {
    pub message: String,
    /// The bytes of the query that it is about.
    pub place: Option<Range<usize>>,
    pub is_timeout: bool,
}

impl SqlError {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), place: None, is_timeout: false }
    }

    #[must_use]
    pub fn at(self, place: Range<usize>) -> Self {
        Self { place: Some(place), ..self }
    }

    /// The message, after the line and the column in `sql` that it is about.
    pub fn located(&self, sql: &str) -> String {
        let Some(before) = self.place.as_ref().and_then(|place| sql.get(..place.start)) else {
            return self.message.clone();
        };
        let column = before.rsplit('\n').next().unwrap_or_default().chars().count() + 1;
        format!("Line {}, column {column}: {}", before.matches('\n').count() + 1, self.message)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct QueryTrack {
    /// No two have the same.
    pub name: String,
    pub sql: String,
}

impl QueryTrack {
    /// In one view.
    pub const MAX_COUNT: usize = 20;
    pub const MAX_ROWS: u32 = 1_000_000;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SchemaRequest;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Schema {
    pub tables: Vec<TableInfo>,
    /// Each with its parameters, as in `trace_start()`.
    pub functions: Vec<String>,
    /// Those that have something to say of this trace.
    pub examples: Vec<Example>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TableInfo {
    pub name: String,
    /// If it is a table-valued function.
    pub parameter: Option<String>,
    pub description: String,
    pub columns: Vec<String>,
    pub is_empty: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Example {
    pub title: String,
    pub sql: String,
}
