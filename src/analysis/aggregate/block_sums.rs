//! The sums of a file's slices for blocks of time. A range adds up the blocks in it, and visits only the slices at its ends.

use std::rc::Rc;

use api::{query::MAX_STACKS, trace::Interval};
use foldhash::HashMap;
use model::{Row, Stacks, TraceFile};
use store::{Packed, YieldBudget};

use super::slice_groups::{Group, Part, SliceClass, SliceGroups};
use crate::{
    cache::cached,
    context::Context,
    work::class::{LaneId, lanes},
};

/// A block grows by about this many slices at a time.
const STEP: usize = 1 << 14;
/// It ends once it has this many slices for each group. So the sums take about a byte for each slice at most.
const SLICES_PER_GROUP: usize = 8;

pub struct Block {
    pub times: Interval,
    pub groups: Packed<Group>,
}

#[derive(Default)]
pub struct BlockSums {
    pub tree: Stacks<SliceClass>,
    /// The blocks of a lane are adjacent and in order. They may end before it does.
    lanes: HashMap<LaneId, Vec<Block>>,
}

cached!(BlockSumsOfFiles: u32 => BlockSums, |trace| trace.files().count());

/// None for a file that is too small to have a block.
pub async fn cached_block_sums(context: &Context, id: u32) -> Option<Rc<BlockSums>> {
    let file = Some(context.trace.file_at(id)).filter(|file| file.totals.slices > STEP as u64)?;
    Some(context.cache::<BlockSumsOfFiles>().get(&id, async { BlockSums::new(file).await.unwrap_or_default() }).await)
}

/// The moments that cut a lane into steps. The last is after its end.
fn cuts(lane: &[Row]) -> Vec<i64> {
    let count: usize = lane.iter().map(|row| row.slices.len()).sum();
    let longest = lane.iter().max_by_key(|row| row.slices.len()).filter(|_| count > STEP);
    let (Some(longest), Some(last)) = (longest, lane[0].slices.iter().next_back()) else { return Vec::new() };
    let stride = longest.slices.len().div_ceil(count / STEP);
    let inner = (stride..longest.slices.len()).step_by(stride).map(|index| longest.slices.at(index).start);
    [lane[0].slices.at(0).start].into_iter().chain(inner).chain([last.end() + 1]).collect()
}

impl BlockSums {
    /// None if stacks repeat too seldom for blocks to save anything.
    async fn new(file: &TraceFile) -> Option<Self> {
        let max_groups = MAX_STACKS.min(file.totals.slices as usize / SLICES_PER_GROUP);
        let (mut groups, mut all, mut budget) = (SliceGroups::default(), HashMap::default(), YieldBudget::default());
        for (track, contents) in (0..).zip(&file.tracks) {
            for (first_row, lane) in lanes(contents) {
                let (cuts, mut blocks, mut slices) = (cuts(lane), Vec::<Block>::new(), 0);
                for &[start, end] in cuts.array_windows() {
                    let part = Part { range: Interval::ALL, times: Interval { start, end }, starts: start..end };
                    slices += groups.add(lane, &part, max_groups, &mut budget).await?;
                    if slices >= SLICES_PER_GROUP * groups.sums.count() {
                        let times = Interval { start: blocks.last().map_or(cuts[0], |last| last.times.end), end };
                        blocks.push(Block { times, groups: groups.sums.take().into_iter().collect() });
                        slices = 0;
                    }
                }
                groups.sums.take();
                all.extend((!blocks.is_empty()).then_some((LaneId { track, first_row }, blocks)));
            }
        }
        groups.tree.seal();
        Some(Self { tree: groups.tree, lanes: all })
    }

    /// The blocks that lie in `range`, and the parts of it that they leave.
    pub fn divide(&self, lane: LaneId, range: Interval) -> (&[Block], Vec<Part>) {
        let blocks = self.lanes.get(&lane).map_or(&[][..], Vec::as_slice);
        let blocks = &blocks[blocks.partition_point(|block| block.times.start < range.start)..];
        let blocks = &blocks[..blocks.partition_point(|block| block.times.end <= range.end)];
        let (Some(first), Some(last)) = (blocks.first(), blocks.last()) else {
            return (blocks, vec![Part::all_of(range)]);
        };
        let (start, end) = (first.times.start, last.times.end);
        let before = Part { range, times: Interval { end: start, ..range }, starts: i64::MIN..start };
        let after = Part { range, times: Interval { start: end, ..range }, starts: end..i64::MAX };
        (blocks, vec![before, after])
    }
}
