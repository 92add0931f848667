//! Decides whether a query's slices can be summed in groups, and gathers those of its lanes.

use std::rc::Rc;

use api::query::QueryError;
use model::Row;
use store::{YieldBudget, for_each};

use super::{
    aggregator::Aggregator,
    block_sums::{BlockSums, cached_block_sums},
    slice_groups::{GroupSums, SliceClass, SliceGroups, TooShort},
};
use crate::{
    context::Context,
    expr::{needs::FilterNeeds, parse::Expression},
    keys::grouping::Grouping,
    work::class::LaneId,
};

/// For a query that needs to know no slice's own start, duration or args.
#[derive(Default)]
pub struct Grouped {
    /// Of the slices that are in no block.
    pub groups: SliceGroups,
    pub blocks: Rc<BlockSums>,
    pub block_sums: GroupSums,
    /// If not, the groups of all tracks are judged together.
    pub is_by_track: bool,
}

impl Grouped {
    /// None if the filter must see each slice, or if too few slices share a frame for groups to save anything.
    pub async fn new(
        context: &Context,
        id: u32,
        filter: Option<&Expression>,
        aggregator: &Aggregator<'_, '_>,
    ) -> Option<Self> {
        const MANY_FRAMES: usize = 100_000;
        let file = context.trace.file_at(id);
        let has_many_frames = file.frame_table.ids().len() > MANY_FRAMES.max(file.totals.slices as usize / 8);
        if aggregator.observer.is_some() || aggregator.group.is_some() || file.has_calls() || has_many_frames {
            return None;
        }
        let needs = filter.map_or(Some(FilterNeeds::default()), FilterNeeds::of);
        let FilterNeeds { bounds, min_duration, reads_track } =
            needs.filter(|needs| needs.bounds.len() <= SliceClass::MAX_BOUNDS)?;
        let blocks = if bounds.is_empty() { cached_block_sums(context, id).await } else { None };
        let too_short = aggregator.places.exclusions_by_frame().filter(|_| min_duration > 0);
        let too_short = too_short.map(|frames| TooShort { below: min_duration, excluded_frames: frames.into() });
        Some(Self {
            groups: SliceGroups::new(bounds, too_short.unwrap_or_default()),
            blocks: blocks.unwrap_or_default(),
            is_by_track: reads_track || !matches!(aggregator.grouping, Grouping::Frames(_)),
            ..Self::default()
        })
    }

    pub async fn add(
        &mut self,
        rows: &[Row],
        lane: LaneId,
        aggregator: &Aggregator<'_, '_>,
        budget: &mut YieldBudget,
    ) -> Result<(), QueryError> {
        let (whole_blocks, parts) = self.blocks.divide(lane, aggregator.range);
        for block in whole_blocks {
            for_each(block.groups.iter(), |group| self.block_sums.add(group));
            budget.after(block.groups.len() / 2).await;
        }
        for part in &parts {
            self.groups.add(rows, part, aggregator.max_stacks(), budget).await.ok_or(QueryError::TooManyStacks)?;
        }
        Ok(())
    }
}
