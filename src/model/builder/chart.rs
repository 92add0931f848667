//! Finishes a thread's samples, and draws those that have times as a flame chart.

use super::staged::StagedSample;
use crate::{
    model::{LabelId, Labels, Notes, Problem, Row, RowKind, Sample, Samples, Slice, StackId, Stacks},
    store::{Packed, Sorter, for_each},
};

const CHART_CUT: Problem = Problem::warning(
    "chart-cut-short",
    "The flame chart of the samples stops early, at 60 million slices. Tables and flame graphs count every sample.",
);
/// Two deep stacks in turn would otherwise make gigabytes of a small file.
const MOST_SLICES: u64 = 60_000_000;

pub(super) struct Charter {
    /// The stacks with their lines and addresses taken off, so that a function's slice runs on while they change.
    functions: Stacks,
    /// By the id of a sample's stack.
    simplified: Vec<StackId>,
    /// By the id of a simplified stack.
    depths: Vec<u32>,
    slices: u64,
}

/// The rows so far, and the slices that have begun.
#[derive(Default)]
struct Chart {
    rows: Vec<Packed<Slice>>,
    open: Vec<(StackId, LabelId, i64)>,
    /// Where the last sample ended.
    end: i64,
}

impl Charter {
    pub fn new(stacks: &Stacks, labels: &mut Labels, is_needed: bool) -> Self {
        let (mut functions, mut simplified, mut depths) = (Stacks::default(), vec![StackId::EMPTY], vec![0]);
        for_each(stacks.steps_from(0).take_while(|_| is_needed), |(_, caller, label)| {
            let caller = simplified[caller.index()];
            simplified.push(functions.push(caller, labels.function_of(label)));
            depths.resize(functions.count(), depths[caller.index()] + 1);
        });
        functions.seal();
        Self { functions, simplified, depths, slices: 0 }
    }

    pub fn finish(&mut self, staged: Sorter<StagedSample>, is_timed: bool, notes: &mut Notes) -> Samples {
        let (mut list, mut chart, mut staged) = (Packed::default(), Chart::default(), staged.into_sorted().peekable());
        // A sample that takes no time, such as an allocation, does not end the one that it falls in.
        let (mut is_drawn, mut lasting) = (is_timed, (StackId::EMPTY, i64::MIN));
        crate::store::repeat(|| {
            let Some(StagedSample { time, duration, stack, args, weights, offset }) = staged.next() else {
                return false;
            };
            list.push(Sample { time, duration, stack, args, weights });
            lasting = if duration > 0 { (stack, time + duration) } else { lasting };
            let (stack, end) = (lasting.0, staged.peek().map_or(i64::MAX, |next| next.time).min(lasting.1));
            if is_drawn && self.slices > MOST_SLICES {
                notes.add(&CHART_CUT, offset, "");
                is_drawn = false;
            } else if is_drawn && end > time {
                self.draw(&mut chart, self.simplified[stack.index()], time, end);
            }
            true
        });
        chart.close_from(0);
        let rows = (0..).zip(chart.rows).map(|(depth, slices)| Row::new(RowKind::Slices { depth }, slices));
        Samples { list: list.seal(), is_timed, has_rates: false, chart: rows.collect() }
    }

    #[inline(always)]
    fn draw(&mut self, chart: &mut Chart, stack: StackId, start: i64, end: i64) {
        if start > chart.end {
            chart.close_from(0);
        }
        let depth = self.depths[stack.index()] as usize;
        let is_open =
            |&(depth, (prefix, _)): &_| chart.open.get(depth).is_some_and(|open: &(_, _, _)| open.0 == prefix);
        let shared = (0..depth).rev().zip(self.functions.unwind(stack)).find(is_open).map_or(0, |found| found.0 + 1);
        chart.close_from(shared);
        chart.open.extend(self.functions.unwind(stack).take(depth - shared).map(|(id, label)| (id, label, start)));
        chart.open[shared..].reverse();
        if chart.rows.len() < depth {
            chart.rows.resize_with(depth, Packed::default);
        }
        chart.end = end;
        self.slices += (depth - shared) as u64;
    }
}

impl Chart {
    #[inline(always)]
    fn close_from(&mut self, first_depth: usize) {
        for (depth, &(_, label, start)) in self.open.iter().enumerate().skip(first_depth).rev() {
            // Its parent is still open, and will be the next in its row.
            let parent = self.rows.get(depth.wrapping_sub(1)).map_or(0, |above| above.len() as u32);
            let duration = self.end - start;
            self.rows[depth].push(Slice { start, duration, label, args: None, end_args: None, parent, flags: 0 });
        }
        self.open.truncate(first_depth);
    }
}
