//! The time and the memory that a query may take.

use std::cell::Cell;

use api::sql::{MAX_TIME_LIMIT, SqlError};

use crate::sqlite::now;

/// For SQLite's own sorting and temporary tables, and again for each sort of a table's rows.
pub const MAX_MEMORY: usize = 1_200_000_000;
/// About a millisecond's worth.
const WORK_BETWEEN_CHECKS: usize = 1 << 16;

#[derive(Clone, Debug)]
pub enum Stop {
    Time,
    Memory,
    Failed(String),
}

pub struct Limits {
    seconds: u32,
    /// In milliseconds, by [`now`].
    pub deadline: i64,
    work: Cell<usize>,
}

impl Limits {
    pub fn new(seconds: u32) -> Self {
        let seconds = seconds.min(MAX_TIME_LIMIT);
        Self { seconds, deadline: now() + 1000 * i64::from(seconds), work: Cell::new(0) }
    }

    /// For an export, which takes as long as the trace is large.
    pub fn without_deadline() -> Self {
        Self { deadline: i64::MAX, ..Self::new(0) }
    }

    /// A unit of work is about that of testing one row.
    #[inline]
    pub fn spend(&self, work: usize) -> Result<(), Stop> {
        self.work.set(self.work.get().saturating_add(work));
        if self.work.get() < WORK_BETWEEN_CHECKS {
            return Ok(());
        }
        self.work.set(0);
        if now() > self.deadline { Err(Stop::Time) } else { Ok(()) }
    }

    pub fn explain(&self, stop: Stop) -> SqlError {
        match stop {
            Stop::Time => {
                let message = format!(
                    "The query was stopped after {} s. Filter by name, track or time, and give each join a condition.",
                    self.seconds
                );
                SqlError { is_timeout: true, ..SqlError::new(message) }
            }
            Stop::Memory => SqlError::new(format!(
                "The query needs more memory than is left, or than the limit of {} MB. Filter its rows before they are \
                 sorted or grouped.",
                MAX_MEMORY / 1_000_000
            )),
            Stop::Failed(message) => SqlError::new(message),
        }
    }
}

/// An empty list with room for `len` items. A failed allocation would end the worker.
pub fn room_for<T>(len: usize) -> Result<Vec<T>, Stop> {
    let mut list = Vec::new();
    let fits = len.saturating_mul(size_of::<T>()) <= MAX_MEMORY && list.try_reserve_exact(len).is_ok();
    if fits { Ok(list) } else { Err(Stop::Memory) }
}
