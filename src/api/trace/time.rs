//! Time is `i64` nanoseconds: on the file's own clock inside a file, and from the start of the trace outside.

use serde::{Deserialize, Serialize};

/// Times stay within plus or minus this, about 146 years, so that any two can be subtracted.
pub const MAX_TIME: i64 = (1 << 62) - 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Interval {
    pub start: i64,
    pub end: i64,
}

impl Interval {
    pub const ALL: Self = Self { start: -MAX_TIME, end: MAX_TIME };

    pub fn at(time: i64) -> Self {
        Self { start: time, end: time }
    }

    pub fn between(a: i64, b: i64) -> Self {
        Self { start: a.min(b), end: a.max(b) }
    }

    pub fn duration(self) -> i64 {
        self.end.saturating_sub(self.start)
    }

    /// Empty if the two do not meet.
    #[must_use]
    #[inline]
    pub fn clipped(self, to: Self) -> Self {
        let start = self.start.max(to.start);
        Self { start, end: self.end.min(to.end).max(start) }
    }

    /// The shortest that holds both.
    #[must_use]
    pub fn joined(self, other: Self) -> Self {
        Self { start: self.start.min(other.start), end: self.end.max(other.end) }
    }

    #[must_use]
    pub fn shifted(self, by: i64) -> Self {
        let shift = |time: i64| time.saturating_add(by).clamp(-MAX_TIME, MAX_TIME);
        Self { start: shift(self.start), end: shift(self.end) }
    }
}
