//! One line of a track. Its slices never overlap, so their starts and their ends are both in order.

use std::{
    cell::{LazyCell, OnceCell},
    ops::Range,
};

use api::{scene::Shape, trace::Interval};
use store::{Mipmap, Packed, Summary, record};

use crate::ids::{ArgsId, FrameId};

record! {
    /// An interval with a name, or in a row of instants a moment with a name.
    pub struct Slice {
        pub start: i64,
        pub duration: i64,
        pub frame: FrameId,
        pub args: Option<ArgsId>,
        pub end_args: Option<ArgsId>,
        /// An index into the row above, or 0 in a row of depth 0.
        pub parent: u32,
        pub flags: u8,
        /// The CPU time that its thread used during it, if the file says.
        pub thread_time: Option<i64>,
    }
}

impl Slice {
    // A scene hands the flags on to its shapes.
    pub const UNFINISHED: u8 = Shape::UNFINISHED;
    pub(super) const STEP: u8 = 2;
    pub const BEGUN_EARLIER: u8 = Shape::BEGUN_EARLIER;
    pub const IDLE: u8 = Shape::IDLE;
    pub const UNCOUNTED: u8 = 16;
    pub const SAMPLED: u8 = 32;

    pub fn new(Interval { start, end }: Interval, frame: FrameId, args: Option<ArgsId>) -> Self {
        Self { start, duration: end - start, frame, args, end_args: None, parent: 0, flags: 0, thread_time: None }
    }

    #[inline]
    pub fn interval(&self) -> Interval {
        Interval { start: self.start, end: self.end() }
    }

    /// The file lacks its start or its end, so that its length is only a lower bound.
    #[inline]
    pub fn is_open(&self) -> bool {
        self.flags & (Self::UNFINISHED | Self::BEGUN_EARLIER) != 0
    }

    /// It shows that nothing happened, so it counts for nothing where slices share a pixel.
    #[inline]
    pub fn is_idle(&self) -> bool {
        self.flags & Self::IDLE != 0
    }

    /// It is a run of samples in one function, and no call. It always lies within a recorded slice.
    #[inline]
    pub fn is_sampled(&self) -> bool {
        self.flags & Self::SAMPLED != 0
    }

    /// If not, it is drawn but is in no sum.
    #[inline]
    pub fn is_counted(&self) -> bool {
        self.flags & Self::UNCOUNTED == 0
    }

    #[inline]
    pub fn end(&self) -> i64 {
        self.start + self.duration
    }

    /// It never ended, and is taken to run as long as it can have.
    #[inline]
    pub fn is_unfinished(&self) -> bool {
        self.flags & Self::UNFINISHED != 0
    }

    /// A moment that only marks the progress of an async slice.
    pub fn is_step(&self) -> bool {
        self.flags & Self::STEP != 0
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RowKind {
    Instants,
    /// Slices of depth 1 or more have their parents in the row above.
    Slices {
        depth: u32,
    },
}

/// What a run of slices amounts to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SliceAggregate {
    pub busy: i64,
    /// Of several equally long, the first.
    pub longest: u32,
    longest_duration: i64,
}

impl Summary for SliceAggregate {
    const EMPTY: Self = Self { busy: 0, longest: u32::MAX, longest_duration: -1 };

    #[inline]
    fn merge(self, other: Self) -> Self {
        let other_wins = other.longest_duration > self.longest_duration
            || other.longest_duration == self.longest_duration && other.longest < self.longest;
        Self { busy: self.busy + other.busy, ..if other_wins { other } else { self } }
    }
}

type MakeSlices = Box<dyn FnOnce() -> Packed<Slice>>;

pub struct Row {
    pub kind: RowKind,
    pub slices: LazyCell<Packed<Slice>, MakeSlices>,
    index: OnceCell<Mipmap<SliceAggregate>>,
}

#[inline(always)]
fn aggregate_of(slices: &Packed<Slice>, index: usize) -> SliceAggregate {
    let slice = slices.at(index);
    let duration = if slice.flags & (Slice::IDLE | Slice::UNCOUNTED) != 0 { 0 } else { slice.duration };
    SliceAggregate { busy: duration, longest: index as u32, longest_duration: duration }
}

impl Row {
    pub fn new(kind: RowKind, slices: Packed<Slice>) -> Self {
        let row = Self::deferred(kind, Box::new(move || slices));
        row.index();
        row
    }

    /// Its slices are made when they are first read.
    pub(super) fn deferred(kind: RowKind, make: MakeSlices) -> Self {
        Self { kind, slices: LazyCell::new(Box::new(move || make().seal())), index: OnceCell::new() }
    }

    #[inline]
    fn index(&self) -> &Mipmap<SliceAggregate> {
        self.index.get_or_init(|| {
            let slices = &*self.slices;
            Mipmap::new(slices.len(), |index| aggregate_of(slices, index))
        })
    }

    pub fn iter(&self) -> impl Iterator<Item = Slice> {
        self.slices.iter()
    }

    pub fn has_parents(&self) -> bool {
        matches!(self.kind, RowKind::Slices { depth: 1.. })
    }

    /// The slices that touch `interval`, if only with an end.
    pub fn touching(&self, interval: Interval) -> Range<usize> {
        let first = self.slices.partition_point(0, |slice| slice.end() < interval.start);
        first..self.slices.partition_point(first, |slice| slice.start <= interval.end)
    }

    /// The slices that share time with `interval`, and the empty ones inside it.
    pub fn overlapping(&self, interval: Interval) -> Range<usize> {
        let first = self.slices.partition_point(0, |slice| slice.end() <= interval.start);
        first..self.slices.partition_point(first, |slice| slice.start < interval.end)
    }

    pub fn children_of(&self, parent: u32) -> Range<usize> {
        let first = self.slices.partition_point(0, |slice| slice.parent < parent);
        first..self.slices.partition_point(first, |slice| slice.parent == parent)
    }

    pub fn summarize(&self, range: Range<usize>) -> SliceAggregate {
        let slices = &*self.slices;
        self.index().summarize(range, |index| aggregate_of(slices, index))
    }
}
