//! Visits slices as stacks: each parent, then its children. Every table is built on this one walk.

use std::ops::Range;

use crate::{
    model::{Interval, Row, RowKind, Slice, Track},
    store::repeat,
};

pub trait Visitor {
    /// `weight` is the part of the slice's duration that lies in the range.
    fn enter(&mut self, slice: &Slice, weight: i64);
    /// Leaves the slice last entered.
    fn leave(&mut self);
}

/// `range` is on the clock of the track's source. Slices that touch it only with an end are visited too.
pub fn walk(track: &Track, range: Interval, visitor: &mut impl Visitor) {
    let lanes = track.rows().chunk_by(|_, below| below.has_parents());
    for lane in lanes.filter(|lane| lane[0].kind != RowKind::Instants) {
        let cursors = lane.iter().map(|row| Cursor::new(row, range)).take_while(|cursor| cursor.head.is_some());
        let (mut cursors, mut path) = (cursors.collect::<Vec<_>>(), Vec::new());
        repeat(|| step(&mut cursors, &mut path, range, visitor));
    }
}

struct Cursor<'a> {
    row: &'a Row,
    head: Option<Slice>,
    /// From the head's index on.
    left: Range<usize>,
}

impl<'a> Cursor<'a> {
    fn new(row: &'a Row, range: Interval) -> Self {
        let left = row.touching(range);
        Self { row, head: left.clone().next().map(|index| row.slices.at(index)), left }
    }
}

/// Enters the next child of the slice at the end of `path`, or leaves that slice. False once the lane is done.
#[inline(always)]
fn step(cursors: &mut [Cursor], path: &mut Vec<u32>, range: Interval, visitor: &mut impl Visitor) -> bool {
    if let Some(Cursor { row, head, left }) = cursors.get_mut(path.len())
        && let Some(slice) = head
        && path.last().is_none_or(|&parent| parent == slice.parent)
    {
        visitor.enter(slice, slice.end().min(range.end) - slice.start.max(range.start));
        path.push(left.start as u32);
        left.start += 1;
        *head = if left.start < left.end { Some(row.slices.at(left.start)) } else { None };
        return true;
    }
    path.pop().inspect(|_| visitor.leave()).is_some()
}
