//! How long the slices of one row of the table take.

use serde::{Deserialize, Serialize};

use crate::{
    query::{AggregateQuery, RowKey, SelectedRow},
    table::Column,
    trace::EventId,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HistogramRequest {
    pub query: AggregateQuery,
    pub selected_row: SelectedRow,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Histogram {
    pub row_key: RowKey,
    /// One, or in a comparison the baseline's and the other side's, with the same bins.
    pub sides: Vec<Distribution>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Distribution {
    pub title: String,
    /// None if it has no slices.
    pub stats: Option<DurationStats>,
    /// Each is wider than the one before by the same factor.
    pub bins: Vec<Bin>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Bin {
    pub count: u64,
    /// The shortest and the longest duration in it.
    pub extremes: (f64, f64),
    pub slowest: Option<EventId>,
}

impl Bin {
    pub fn add(&mut self, other: Self) {
        let (count, shortest) = (self.count + other.count, self.extremes.0.min(other.extremes.0));
        if self.count == 0 {
            *self = other;
        } else if other.count > 0 {
            let slower = if other.extremes.1 > self.extremes.1 { other } else { *self };
            *self = Self { count, extremes: (shortest, slower.extremes.1), slowest: slower.slowest };
        }
    }
}

/// The percentiles are by nearest rank, so each is the duration of a real slice.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct DurationStats {
    pub count: u64,
    /// In the order of [`Column::OF_DURATIONS`].
    pub figures: [f64; 5],
}

impl DurationStats {
    pub fn get(self, column: Column) -> Option<f64> {
        Column::OF_DURATIONS.iter().position(|&known| known == column).map(|place| self.figures[place])
    }
}
