//! Visits the slices of one lane, each after its parent.
//!
//! It goes a block of one row at a time, and then through that block's children. Going slice by slice down the
//! tree would mispredict a branch at every step, and miss the cache at every step of a deep one. A long block
//! meets the same few stacks again and again, while they are in the cache.

use std::ops::Range;

use api::trace::{EventId, Interval, TrackId};
use model::{Row, Slice, TraceFile};
use store::{Packed, YieldBudget};

use crate::{batches::for_each_paced, work::class::lanes};

/// `S` is what a slice hands down to its children.
pub struct Walk<'a, S> {
    levels: Vec<Level<'a, S>>,
    depth: usize,
    block_len: usize,
}

struct Level<'a, S> {
    slices: &'a Packed<Slice>,
    /// The slices still to come.
    rest: Range<usize>,
    /// For the block that ends where `rest` starts.
    states: Vec<S>,
}

impl<'a, S: Copy + Default> Walk<'a, S> {
    /// `range` is on the clock of the lane's file. Slices that touch it only with an end are visited too.
    pub fn new(lane: &'a [Row], range: Interval) -> Self {
        let level = |row: &'a Row| Some(Level { slices: &row.slices, rest: row.touching(range), states: Vec::new() });
        let levels: Vec<_> = lane.iter().map_while(|row| level(row).filter(|level| !level.rest.is_empty())).collect();
        Self { block_len: ((1 << 20) / levels.len().max(1)).clamp(16, 1 << 14), levels, depth: 0 }
    }

    /// Calls `visit` with the depth, index and parent's state of a block of slices. Returns how many, or none at
    /// the end.
    #[inline(always)]
    pub fn advance(&mut self, mut visit: impl FnMut(usize, usize, &Slice, S) -> S) -> Option<usize> {
        let (above, below) = self.levels.split_at_mut(self.depth);
        let (level, root) = (below.first_mut()?, [S::default()]);
        let (parents, first_parent) =
            above.last().map_or((&root[..], 0), |level| (&level.states, level.rest.start - level.states.len()));
        level.states.clear();
        let (block, depth) = (level.rest.start..level.rest.end.min(level.rest.start + self.block_len), self.depth);
        level.slices.visit_while(
            block,
            #[inline(always)]
            |index, slice| {
                let Some(&parent) = parents.get((slice.parent as usize).wrapping_sub(first_parent)) else {
                    return false;
                };
                level.states.push(visit(depth, index, &slice, parent));
                true
            },
        );
        let visited = level.states.len();
        level.rest.start += visited;
        self.depth =
            if visited == 0 { self.depth.checked_sub(1)? } else { (self.depth + 1).min(self.levels.len() - 1) };
        Some(visited)
    }
}

/// A slice and then those around it, each after its row and its index.
pub fn outward(rows: &[Row], row: usize, index: usize) -> impl Iterator<Item = (usize, usize, Slice)> {
    let at = move |row: usize, index| (row, index, rows[row].slices.at(index));
    std::iter::successors(Some(at(row, index)), move |&(row, _, slice)| {
        rows[row].has_parents().then(|| at(row - 1, slice.parent as usize))
    })
}

/// Visits the finished slices of a file, in the order of their ids.
pub async fn for_each_slice(file: &TraceFile, number: u32, mut visit: impl FnMut(EventId, Slice)) {
    let mut budget = YieldBudget::default();
    for (index, track) in (0..).zip(&file.tracks) {
        for (row, slices) in lanes(track).flat_map(|(first, lane)| (first as usize..).zip(lane)) {
            for_each_paced(0..slices.slices.len(), 1, &mut budget, |place| {
                let slice = slices.slices.at(place);
                if !slice.is_open() {
                    visit(EventId::new(TrackId { file: number, index }, row, place), slice);
                }
            })
            .await;
        }
    }
}
