//! The ids of tracks and events. They hold until the trace's files change.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TrackId {
    pub file: u32,
    pub index: u32,
}

impl TrackId {
    /// How many threads are busy. It is of all files, and is worked out when it is drawn.
    pub const BUSY_THREADS: Self = Self { file: u32::MAX, index: 0 };

    /// That of the tracks which show the results of SQL queries.
    pub const QUERY_FILE: u32 = u32::MAX - 1;

    pub fn is_of_query(self) -> bool {
        self.file == Self::QUERY_FILE
    }
}

/// A slice, an instant or, in row 0 of a counter's track, a point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct EventId {
    pub track: TrackId,
    pub row: u32,
    pub index: u32,
}

impl EventId {
    pub fn new(track: TrackId, row: usize, index: usize) -> Self {
        Self { track, row: row as u32, index: index as u32 }
    }
}
