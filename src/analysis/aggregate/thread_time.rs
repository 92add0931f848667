//! The CPU time of slices within a range.
//!
//! A file gives only a slice's whole CPU time. Where a range cuts the slice, its children count as far as they are in
//! the range, and its own CPU time is spread evenly over its self time.

use api::trace::Interval;
use foldhash::HashMap;
use model::{Row, Slice};

/// For one lane.
pub struct ThreadTimes {
    range: Interval,
    /// Of the slices that the range cuts, by depth and index.
    cut: HashMap<(usize, usize), f64>,
}

impl ThreadTimes {
    pub fn new(lane: &[Row], range: Interval) -> Self {
        let mut times = Self { range, cut: HashMap::default() };
        for (depth, row) in lane.iter().enumerate().rev() {
            let mut within = row.overlapping(range);
            for index in [within.next(), within.next_back()].into_iter().flatten() {
                let slice = row.slices.at(index);
                if let Some(whole) = slice.thread_time.filter(|_| times.length(&slice) < slice.duration) {
                    let time = times.of_cut(&slice, whole, lane.get(depth + 1), depth, index);
                    times.cut.insert((depth, index), time);
                }
            }
        }
        times
    }

    fn length(&self, slice: &Slice) -> i64 {
        slice.interval().clipped(self.range).duration()
    }

    fn of_cut(&self, slice: &Slice, whole: i64, below: Option<&Row>, depth: usize, index: usize) -> f64 {
        let (mut own_cpu, mut own_length, mut own_length_within) = (whole, slice.duration, self.length(slice));
        let mut of_children = 0.0;
        let children =
            below.into_iter().flat_map(|row| row.children_of(index as u32).map(|child| (child, row.slices.at(child))));
        for (index, child) in children {
            if let Some(cpu) = child.thread_time {
                own_cpu = own_cpu.saturating_sub(cpu);
                own_length -= child.duration;
                own_length_within -= self.length(&child);
                of_children += self.of(&child, depth + 1, index).unwrap_or(0.0);
            }
        }
        of_children + (own_cpu.max(0) as f64 * own_length_within as f64 / own_length.max(1) as f64).round()
    }

    /// With that of its children. None if the file does not give it.
    #[inline]
    pub fn of(&self, slice: &Slice, depth: usize, index: usize) -> Option<f64> {
        let whole = slice.thread_time?;
        let is_whole = slice.start >= self.range.start && slice.end() <= self.range.end;
        Some(if is_whole { whole as f64 } else { self.cut.get(&(depth, index)).copied().unwrap_or(0.0) })
    }
}
