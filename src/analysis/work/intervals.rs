//! A set of moments, which says by binary search how much of an interval it covers.

use api::trace::Interval;

#[derive(Default)]
pub struct IntervalSet {
    /// In order, and apart.
    intervals: Vec<Interval>,
    /// For each interval, the length of those before it.
    lengths_before: Vec<i64>,
}

impl IntervalSet {
    pub fn new(mut intervals: Vec<Interval>) -> Self {
        intervals.sort_unstable_by_key(|interval| interval.start);
        let mut set = Self::default();
        intervals.into_iter().for_each(|interval| set.push(interval));
        set
    }

    /// It must not start before any that was pushed earlier.
    pub fn push(&mut self, interval: Interval) {
        let length = self.length_until(i64::MAX);
        match self.intervals.last_mut() {
            _ if interval.duration() <= 0 => {}
            Some(last) if last.end >= interval.start => last.end = last.end.max(interval.end),
            _ => {
                self.intervals.push(interval);
                self.lengths_before.push(length);
            }
        }
    }

    pub fn intervals(&self) -> &[Interval] {
        &self.intervals
    }

    fn length_until(&self, time: i64) -> i64 {
        let started = self.intervals.partition_point(|interval| interval.start < time);
        started.checked_sub(1).map_or(0, |last| {
            let Interval { start, end } = self.intervals[last];
            self.lengths_before[last] + (end.min(time) - start)
        })
    }

    pub fn length_within(&self, interval: Interval) -> i64 {
        self.length_until(interval.end) - self.length_until(interval.start)
    }

    #[must_use]
    pub fn without(&self, other: &Self) -> Self {
        let mut rest = Self::default();
        for &Interval { mut start, end } in &self.intervals {
            let holes = &other.intervals[other.intervals.partition_point(|hole| hole.end <= start)..];
            for hole in holes.iter().take_while(|hole| hole.start < end) {
                rest.push(Interval { start, end: hole.start });
                start = hole.end;
            }
            rest.push(Interval { start, end });
        }
        rest
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lengths_equal_a_count_of_every_moment() {
        let mut rng = fastrand::Rng::with_seed(3);
        let mut interval = || {
            let start = rng.i64(0..100);
            Interval { start, end: start + rng.i64(0..20) }
        };
        for _ in 0..300 {
            let [kept, holes] = [(); 2].map(|()| Vec::from_iter((0..6).map(|_| interval())));
            let (set, range) = (IntervalSet::new(kept.clone()).without(&IntervalSet::new(holes.clone())), interval());
            let has = |all: &[Interval], time| all.iter().any(|one| (one.start..one.end).contains(&time));
            let count = (range.start..range.end).filter(|&time| has(&kept, time) && !has(&holes, time)).count();
            assert_eq!(set.length_within(range), count as i64);
        }
    }
}
