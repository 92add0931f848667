//! Visits slices as stacks: each parent, then its children. Every table is built on this one walk.

use crate::{
    model::{Interval, Row, RowKind, Slice, Track},
    store::Pace,
};

pub trait Visitor {
    /// What the visitor keeps for a slice while its children are visited.
    type Frame: Copy;
    /// `weight` is the part of the slice's duration that lies in the range.
    fn enter(&mut self, slice: &Slice, weight: i64, parent: Option<Self::Frame>) -> Self::Frame;
    fn leave(&mut self, frame: Self::Frame);
}

/// `range` is on the clock of the track's source. Slices that touch it only with an end are visited too.
pub async fn walk(track: &Track, range: Interval, visitor: &mut impl Visitor, pace: &mut Pace) {
    let lanes = track.rows().chunk_by(|_, below| below.has_parents());
    for lane in lanes.filter(|lane| lane[0].kind != RowKind::Instants) {
        let levels = lane.iter().map_while(|row| Level::new(row, range)).collect();
        let mut walk = Walk { levels, depth: 0, range };
        loop {
            let steps = walk.advance(visitor);
            pace.after(steps + 1).await;
            if steps < BATCH {
                break;
            }
        }
    }
}

const BATCH: usize = 1024;

/// The walk's place in one row.
struct Level<'a, F> {
    row: &'a Row,
    next: usize,
    end: usize,
    /// The index of the next slice's parent, or none at the end.
    next_parent: Option<u32>,
    /// The visitor's frame for the slice before `next`, while the walk is inside it.
    frame: Option<F>,
}

impl<'a, F> Level<'a, F> {
    fn new(row: &'a Row, range: Interval) -> Option<Self> {
        let touching = row.touching(range);
        let next_parent = Some(row.slices.at(touching.clone().next()?).parent);
        Some(Self { row, next: touching.start, end: touching.end, next_parent, frame: None })
    }
}

struct Walk<'a, F> {
    levels: Vec<Level<'a, F>>,
    depth: usize,
    range: Interval,
}

impl<F: Copy> Walk<'_, F> {
    /// Enters a batch of slices, or fewer if that is all, and returns how many.
    #[inline(never)]
    fn advance(&mut self, visitor: &mut impl Visitor<Frame = F>) -> usize {
        let (levels, mut depth, mut entered) = (&mut self.levels[..], self.depth, 0);
        while entered < BATCH {
            let above = levels.get(depth.wrapping_sub(1));
            let (parent, parent_frame) = above.map_or((0, None), |above| (above.next as u32 - 1, above.frame));
            if let Some(level) = levels.get_mut(depth).filter(|level| level.next_parent == Some(parent)) {
                let slice = level.row.slices.at(level.next);
                let weight = slice.end().min(self.range.end) - slice.start.max(self.range.start);
                level.frame = Some(visitor.enter(&slice, weight, parent_frame));
                level.next += 1;
                level.next_parent =
                    if level.next < level.end { Some(level.row.slices.at(level.next).parent) } else { None };
                (depth, entered) = (depth + 1, entered + 1);
            } else if let Some(frame) = parent_frame {
                visitor.leave(frame);
                depth -= 1;
            } else {
                break;
            }
        }
        self.depth = depth;
        entered
    }
}
