//! How a query's result is laid out and sorted.

use api::{
    sql::{ResultOrder, SqlResult, Value},
    trace::Interval,
    units::duration,
};
use store::InOrder;

/// The widths of columns go by this many rows.
const MEASURED_ROWS: usize = 500;
/// In characters.
const MAX_WIDTH: usize = 70;
const MAX_SHOWN_LEN: usize = 2000;

#[derive(Clone, Debug, PartialEq)]
pub struct ResultColumn {
    pub name: String,
    pub is_numeric: bool,
    /// Its name ends in `dur`, so its numbers are taken for nanoseconds.
    pub is_duration: bool,
    /// In characters.
    pub width: usize,
}

impl ResultColumn {
    /// The exact value, and a duration in a readable unit.
    pub fn texts(&self, value: &Value) -> (String, String) {
        let mut text = value.to_string();
        text.truncate(text.floor_char_boundary(MAX_SHOWN_LEN));
        (text, value.as_real().filter(|&time| self.is_duration && time >= 1000.0).map(duration).unwrap_or_default())
    }
}

pub fn columns(result: &SqlResult) -> Vec<ResultColumn> {
    let column = |(place, name): (usize, &String)| {
        let values = result.rows().take(MEASURED_ROWS).chain(result.rows().last()).map(|row| &row[place]);
        let is_numeric = values.clone().all(|value| value.as_text().is_none());
        let lower = name.to_ascii_lowercase();
        let is_sum = ["sum(", "avg(", "min(", "max(", "median("].iter().any(|start| lower.starts_with(start));
        let bare = if is_sum {
            lower.strip_suffix(')').and_then(|rest| rest.split_once('(')).map_or("", |(_, inner)| inner)
        } else {
            &lower
        };
        let is_name = bare.chars().all(|letter| letter.is_ascii_alphanumeric() || matches!(letter, '_' | '.'));
        let is_duration = is_numeric && is_name && bare.rsplit(['_', '.']).next() == Some("dur");
        let longest = values.map(|value| value.to_string().chars().count()).max().unwrap_or(0);
        ResultColumn {
            name: name.clone(),
            is_numeric,
            is_duration,
            width: longest.max(name.chars().count() + 2).min(MAX_WIDTH),
        }
    };
    result.columns.iter().enumerate().map(column).collect()
}

/// The places of its rows, as they are shown.
pub fn row_order(result: &SqlResult, order: Option<ResultOrder>) -> Vec<usize> {
    let places = 0..result.rows().len();
    let Some(ResultOrder { column, is_descending }) = order.filter(|order| order.column < result.columns.len()) else {
        return places.collect();
    };
    let value = |row: usize| &result.values[row * result.columns.len() + column];
    places
        .in_order_by(|&a, &b| if is_descending { value(b).compare(value(a)) } else { value(a).compare(value(b)) })
        .collect()
}

/// Of a row with `ts`, from the start of the trace. `start` is the `ts` of that.
pub fn interval_of(result: &SqlResult, row: usize, start: i64) -> Option<Interval> {
    let value = |name| result.values.get(row * result.columns.len() + result.column(name)?)?.as_integer();
    let time = value("ts")?.saturating_sub(start);
    Some(Interval { start: time, end: time.saturating_add(value("dur").unwrap_or(0).max(0)) }.shifted(0))
}
