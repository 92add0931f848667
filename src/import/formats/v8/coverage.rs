//! The time that a thread's profiles have covered so far. Several profilers can sample one thread at once.

use std::collections::BTreeMap;

use api::trace::Interval;

/// The end of each stretch, by its start. They do not overlap.
#[derive(Default)]
pub struct Coverage(BTreeMap<i64, i64>);

impl Coverage {
    /// The part of a sample that is before any covered time. None if it starts in covered time.
    #[inline]
    pub fn uncovered(&self, sample: Interval) -> Option<Interval> {
        if self.0.is_empty() {
            return Some(sample);
        } else if self.0.range(..=sample.start).next_back().is_some_and(|(_, &end)| sample.start < end) {
            return None;
        }
        let next_start = self.0.range(sample.start..).next().map_or(sample.end, |(&start, _)| start);
        Some(Interval { end: sample.end.min(next_start), ..sample })
    }

    /// `covered` overlap neither each other nor covered time.
    pub fn add(&mut self, covered: Vec<Interval>) {
        let lasting = covered.into_iter().filter(|part| part.duration() > 0);
        self.0.extend(lasting.map(|part| (part.start, part.end)));
    }
}
