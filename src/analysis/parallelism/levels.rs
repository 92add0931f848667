//! How many of some threads are busy at each moment.

use api::trace::Interval;
use store::{Ordered, Packed, Sorter, YieldBudget, for_each, record};

record! {
    pub struct Change {
        pub time: i64,
        pub by: i64,
        pub thread: u32,
    }
}

impl Ordered for Change {
    type TieBreak = ();
    #[inline]
    fn key(&self) -> (i64, ()) {
        (self.time, ())
    }
}

record! {
    /// It holds until the next, and the last is of no thread.
    pub struct Level {
        pub time: i64,
        pub count: u32,
        /// The numbers of the busy threads, combined by exclusive or. So where one is busy, it is that one's.
        pub threads: u32,
        /// Under the curve before this. It may wrap, and differences are still right.
        area: i64,
    }
}

impl Level {
    const NONE: Self = Self { time: i64::MIN, count: 0, threads: 0, area: 0 };

    fn area_until(self, time: i64) -> i64 {
        self.area.wrapping_add(time.wrapping_sub(self.time).wrapping_mul(self.count.into()))
    }
}

#[derive(Default)]
pub struct Levels(pub Packed<Level>);

impl Levels {
    /// Counts over `most` are cut to it, so that one thread's slices may overlap.
    pub async fn new(changes: Sorter<Change>, most: u32, budget: &mut YieldBudget) -> Self {
        let (mut changes, mut levels) = (changes.into_sorted().peekable(), Packed::default());
        let (mut last, mut sum, mut threads) = (Level::NONE, 0, 0);
        while changes.peek().is_some() {
            for_each(0..YieldBudget::STEPS / 4, |_| {
                let Some(Change { time, by, thread }) = changes.next() else { return };
                (sum, threads) = (sum + by, threads ^ thread);
                let count = sum.clamp(0, most.into()) as u32;
                if changes.peek().is_none_or(|next| next.time > time) && (count, threads) != (last.count, last.threads)
                {
                    last = Level { time, count, threads, area: last.area_until(time) };
                    levels.push(last);
                }
            });
            budget.after(YieldBudget::STEPS / 4).await;
        }
        Self(levels.seal())
    }

    fn index_at(&self, time: i64) -> Option<usize> {
        self.0.partition_point(0, |level| level.time <= time).checked_sub(1)
    }

    pub fn is_busy_at(&self, time: i64) -> bool {
        self.index_at(time).is_some_and(|index| self.0.at(index).count > 0)
    }

    pub fn area_until(&self, time: i64) -> i64 {
        self.index_at(time).map_or(0, |index| self.0.at(index).area_until(time))
    }

    /// The parts of `interval` in which any thread is busy.
    pub fn within(&self, interval: Interval) -> impl Iterator<Item = (Interval, Level)> {
        let levels = self.0.range(self.index_at(interval.start).unwrap_or(0)..self.0.len());
        let ends = self.0.range((self.0.len() - levels.len() + 1).min(self.0.len())..self.0.len());
        let pairs = levels.zip(ends).take_while(move |(level, _)| level.time < interval.end);
        let parts =
            pairs.map(move |(level, next)| (Interval { start: level.time, end: next.time }.clipped(interval), level));
        parts.filter(|(part, level)| level.count > 0 && part.duration() > 0)
    }
}
