//! Gives slices the CPU time that their thread used. It is staged apart from them, so that a file without it pays nothing.

use api::trace::MAX_TIME;
use store::{Ordered, Packed, Sorter, field_enum, record};

use super::staged::Span;
use crate::row::Slice;

field_enum! {
    pub Meaning {
        /// Of the slice that starts there.
        Duration,
        /// The thread's CPU clock at a begin or an end.
        Clock,
    }
}

record! {
    /// Its time and its offset are those of its event.
    pub struct ThreadTime {
        pub time: i64,
        pub offset: u64,
        pub meaning: Meaning,
        pub nanoseconds: i64,
    }
}

impl Ordered for ThreadTime {
    type TieBreak = u64;
    #[inline]
    fn key(&self) -> (i64, u64) {
        (self.time, self.offset)
    }
}

/// Those of one thread.
pub struct ThreadTimes {
    all: Packed<ThreadTime>,
    /// The first that is not before the latest slice.
    next: usize,
    /// The end of the outermost slice that is in the total.
    counted_until: i64,
}

impl ThreadTimes {
    pub fn new(staged: Sorter<ThreadTime>) -> Option<Self> {
        (!staged.is_empty()).then(|| Self { all: staged.into_sorted().collect(), next: 0, counted_until: i64::MIN })
    }

    /// Slices must come in the order of their starts, parents first. `total` gets the time of the outermost ones.
    #[inline(never)]
    pub fn attach(&mut self, slice: Slice, span: &Span, total: &mut Option<f64>) -> Slice {
        self.next = self.all.partition_point(self.next, |reading| reading.time < span.start);
        let thread_time = self.of(span);
        if let Some(time) = thread_time.filter(|_| slice.start >= self.counted_until) {
            *total.get_or_insert(0.0) += time as f64;
            self.counted_until = slice.end();
        }
        Slice { thread_time, ..slice }
    }

    fn of(&self, span: &Span) -> Option<i64> {
        let find = |key| {
            let place = self.all.partition_point(self.next, |reading| reading.key() < key);
            self.all.get(place).filter(|reading| reading.key() == key)
        };
        let (duration, first) = (span.duration?, find((span.start, span.offset))?);
        let time = match first.meaning {
            Meaning::Duration => first.nanoseconds,
            Meaning::Clock => find((span.start + duration, span.end_offset().unwrap_or(span.offset)))?
                .nanoseconds
                .checked_sub(first.nanoseconds)?,
        };
        (0..MAX_TIME).contains(&time).then_some(time)
    }
}
