//! Visits slices as stacks: each parent, then its children. Every table is built on this one walk.

use std::ops::Range;

use crate::model::{Interval, Row, RowKind, Slice, Track};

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
        let mut cursors: Vec<_> =
            lane.iter().map(|row| row.touching(range)).take_while(|left| !left.is_empty()).collect();
        let mut path = Vec::new();
        while step(lane, &mut cursors, &mut path, range, visitor) {}
    }
}

/// Enters the next child of the slice at the end of `path`, or leaves that slice. False once the lane is done.
// Out of line, so that the browser can swap in optimised code while the loop around it runs.
#[inline(never)]
fn step(
    lane: &[Row],
    cursors: &mut [Range<usize>],
    path: &mut Vec<u32>,
    range: Interval,
    visitor: &mut impl Visitor,
) -> bool {
    let depth = path.len();
    if let Some(left) = cursors.get_mut(depth).filter(|left| left.start < left.end) {
        let slice = lane[depth].slices.at(left.start);
        if path.last().is_none_or(|&parent| parent == slice.parent) {
            path.push(left.start as u32);
            left.start += 1;
            visitor.enter(&slice, slice.end().min(range.end) - slice.start.max(range.start));
            return true;
        }
    }
    path.pop().inspect(|_| visitor.leave()).is_some()
}
