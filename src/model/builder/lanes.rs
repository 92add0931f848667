//! Places slices, taken in order of their starts, into rows.

use std::{cmp::Reverse, collections::BinaryHeap};

use store::Packed;

use super::staged::Span;
use crate::{
    limits::MAX_DEPTH,
    row::{Row, RowKind, Slice},
};

/// A slice that later ones may still nest in.
#[derive(Clone, Copy)]
pub struct Ancestor {
    pub start: i64,
    pub end: i64,
    pub depth: u32,
    pub index: u32,
    /// As [`Span::end_offset`] gives it.
    pub end_offset: Option<u64>,
    pub offset: u64,
}

/// Rows of properly nested slices, one row a depth.
#[derive(Default)]
pub struct Lane {
    rows: Vec<Packed<Slice>>,
    ancestors: Vec<Ancestor>,
    pub too_deep: Option<Box<LeftOut>>,
}

/// Slices that got no row.
pub struct LeftOut {
    pub first_offset: u64,
    pub count: u64,
    pub duration: i128,
}

impl Lane {
    /// The innermost slice that has not ended when `slice` starts.
    ///
    /// Intervals are half open, except that an empty slice stays in a parent that ends with it if it
    /// began before the parent's end was written.
    #[inline(always)]
    pub fn parent_for(&mut self, slice: &Slice, span: &Span) -> Option<Ancestor> {
        let began_in = |ancestor: &Ancestor| span.end_offset().is_some() && ancestor.end_offset > Some(span.offset);
        let holds =
            |ancestor: &Ancestor| ancestor.end > slice.start || ancestor.end == slice.end() && began_in(ancestor);
        while self.ancestors.pop_if(|ancestor| !holds(ancestor)).is_some() {}
        self.ancestors.last().copied()
    }

    /// The innermost slice that touches `time`, which is before the start of any slice still to come.
    pub fn innermost_at(&mut self, time: i64) -> Option<Ancestor> {
        while self.ancestors.pop_if(|ancestor| ancestor.end < time).is_some() {}
        self.ancestors.last().copied()
    }

    /// Adds a slice under the parent that [`Lane::parent_for`] has just given, which it must not outlast. One that
    /// lies too deep is left out, and that parent stands in for it.
    #[inline(always)]
    pub fn push(&mut self, slice: Slice, span: &Span) -> Ancestor {
        let (offset, end_offset) = (span.offset, span.end_offset());
        let depth = self.ancestors.len();
        if depth == self.rows.len() {
            if depth == MAX_DEPTH {
                return self.leave_out(slice.duration, offset);
            }
            self.rows.push(Packed::default());
        }
        let index = self.rows[depth].len() as u32;
        self.rows[depth].push(Slice { parent: self.ancestors.last().map_or(0, |parent| parent.index), ..slice });
        let placed = Ancestor { start: slice.start, end: slice.end(), depth: depth as u32, index, end_offset, offset };
        self.ancestors.push(placed);
        placed
    }

    #[cold]
    fn leave_out(&mut self, duration: i64, first_offset: u64) -> Ancestor {
        let all = self.too_deep.get_or_insert_with(|| Box::new(LeftOut { first_offset, count: 0, duration: 0 }));
        all.count += 1;
        all.duration += i128::from(duration);
        self.ancestors[MAX_DEPTH - 1]
    }

    /// Adds a slice if one that is still open can hold it.
    pub fn nest(&mut self, slice: Slice, span: &Span) -> Option<Ancestor> {
        self.parent_for(&slice, span).filter(|parent| parent.end >= slice.end()).map(|_| self.push(slice, span))
    }

    pub fn into_rows(self) -> impl ExactSizeIterator<Item = Row> {
        self.rows
            .into_iter()
            .enumerate()
            .map(|(depth, slices)| Row::new(RowKind::Slices { depth: depth as u32 }, slices))
    }
}

/// Lanes for slices that overlap: each goes to the first lane that is free.
#[derive(Default)]
pub struct FirstFit {
    pub lanes: Vec<Lane>,
    numbers: LaneNumbers,
}

#[derive(Default)]
pub(crate) struct LaneNumbers {
    busy_until: BinaryHeap<Reverse<(i64, u32)>>,
    free: BinaryHeap<Reverse<u32>>,
}

impl LaneNumbers {
    /// Slices come in the order of their starts.
    #[inline]
    pub(crate) fn take(&mut self, slice: &Slice) -> u32 {
        while let Some(&Reverse((_, lane))) = self.busy_until.peek().filter(|first| first.0.0 <= slice.start) {
            self.busy_until.pop();
            self.free.push(Reverse(lane));
        }
        let number = self.free.pop().map_or(self.busy_until.len() as u32, |first| first.0);
        self.busy_until.push(Reverse((slice.end(), number)));
        number
    }
}

impl FirstFit {
    pub fn push(&mut self, slice: Slice, span: &Span) -> (u32, Ancestor) {
        let number = self.numbers.take(&slice);
        if number as usize == self.lanes.len() {
            self.lanes.push(Lane::default());
        }
        let lane = &mut self.lanes[number as usize];
        lane.ancestors.clear();
        (number, lane.push(slice, span))
    }
}
