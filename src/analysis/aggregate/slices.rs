//! Weighs the slices of a track.
//!
//! A slice weighs its self time within the range, and its stack is its ancestors, whether or not the filter keeps those.

use api::{
    query::{QueryError, TimeKind},
    trace::{EventId, Metric, TrackId},
};
use model::{RowKind, Slice, StackId, Stacks};
use store::YieldBudget;

use super::{
    aggregator::{Aggregator, EventFields, TrackContext},
    grouped::Grouped,
    metric_set::{COUNT, FILTERED_OUT, SliceSums, UNFINISHED},
    observer::ObservedEvent,
    slice_groups::{Group, SliceClass},
    thread_time::ThreadTimes,
};
use crate::{
    batches::for_each_paced,
    expr::fields::TrackRef,
    walk::Walk,
    work::{class::LaneId, intervals::IntervalSet},
};

/// What a slice hands down.
#[derive(Clone, Copy, Default)]
struct Parent {
    stack: StackId,
    /// The call tree's stack for the nearest kept slice, itself included.
    kept: StackId,
    /// The sum that its time went to, and that its children's must be taken from.
    cell: u32,
    /// Likewise for the CPU time of the nearest slice that has any.
    cpu_cell: u32,
}

/// How the slices of one run of nested rows are weighed.
struct LaneWeights<'a> {
    id: LaneId,
    /// The place of wall time among the sums, or none for instants, which weigh nothing.
    wall: Option<usize>,
    /// Time that does not count.
    masks: Vec<&'a IntervalSet>,
    thread_cpu: Option<(SliceSums, ThreadTimes)>,
}

/// What one slice adds, or a group of them.
#[derive(Clone, Copy)]
struct Amount {
    calls: u32,
    time: i64,
    /// The depth and the index of a single slice.
    position: Option<(usize, usize)>,
}

impl<'a> Aggregator<'a, '_> {
    /// Slices that have their parents by calls are left to [`Self::add_span_tree`].
    pub async fn add_slices(
        &mut self,
        tracks: &[(TrackId, &TrackRef<'a>)],
        mut grouped: Option<Grouped>,
        budget: &mut YieldBudget,
    ) -> Result<(), QueryError> {
        // By the stack of a group.
        let mut parents = Vec::new();
        for (place, &(id, owner)) in tracks.iter().enumerate() {
            let track = self.lane(id, owner);
            self.add_track(&track, grouped.as_mut(), budget).await?;
            if let Some(grouped) = grouped.as_mut().filter(|grouped| grouped.is_by_track || place + 1 == tracks.len()) {
                self.add_groups(grouped, &mut parents, &track, budget).await?;
            }
        }
        Ok(())
    }

    async fn add_track(
        &mut self,
        track: &TrackContext<'a, '_>,
        mut grouped: Option<&mut Grouped>,
        budget: &mut YieldBudget,
    ) -> Result<(), QueryError> {
        let owner = track.owner;
        let Some(wall) = self.call_tree.metric_set.place_of(Metric::WALL).filter(|_| owner.track.has_own_slices())
        else {
            return Ok(());
        };
        if owner.track.is_async && self.excluded.contains(TimeKind::Async) {
            return Ok(());
        }
        let wants_instants = self.observer.as_ref().is_some_and(|observer| observer.with_instants);
        let mut first_row = 0;
        self.call_tree.has_slices = true;
        for rows in owner.track.rows().chunk_by(|_, below| below.has_parents()) {
            let id = LaneId { track: track.id.index, first_row };
            first_row += rows.len() as u32;
            let wall = (rows[0].kind != RowKind::Instants).then_some(wall);
            let is_walked = if wall.is_some() { !owner.file.has_calls() } else { wants_instants };
            if !is_walked {
                continue;
            }
            let masks = self.work.map_or(&[][..], |work| work.masks(id));
            let lane = LaneWeights {
                id,
                wall,
                masks: masks
                    .iter()
                    .filter(|mask| self.excluded.contains(mask.kind))
                    .map(|mask| &mask.intervals)
                    .collect(),
                thread_cpu: self.call_tree.metric_set.thread_cpu.map(|sums| (sums, ThreadTimes::new(rows, self.range))),
            };
            if let Some(grouped) = grouped.as_mut().filter(|_| lane.masks.is_empty() && lane.thread_cpu.is_none()) {
                grouped.add(rows, id, self, budget).await?;
                continue;
            }
            let mut walk = Walk::new(rows, self.range);
            while let Some(steps) = self.add_one_by_one(&mut walk, track, &lane) {
                self.check_size()?;
                budget.after(steps + 1).await;
            }
        }
        Ok(())
    }

    async fn add_groups(
        &mut self,
        Grouped { groups, blocks, block_sums, .. }: &mut Grouped,
        parents: &mut Vec<Parent>,
        track: &TrackContext<'a, '_>,
        budget: &mut YieldBudget,
    ) -> Result<(), QueryError> {
        let (id, wall) =
            (LaneId { track: track.id.index, first_row: 0 }, self.call_tree.metric_set.place_of(Metric::WALL));
        let lane = &LaneWeights { id, wall, masks: Vec::new(), thread_cpu: None };
        for (tree, sums) in [(&blocks.tree, block_sums.take()), (&groups.tree, groups.sums.take())] {
            parents.resize(parents.len().max(tree.count()), Parent::default());
            let add = |index| self.add_group(sums[index], (tree, &groups.bounds), parents, track, lane);
            for_each_paced(0..sums.len(), 2, budget, add).await;
        }
        self.check_size()
    }

    #[inline(always)]
    fn add_group(
        &mut self,
        Group { stack, calls, time }: Group,
        (tree, bounds): (&Stacks<SliceClass>, &[i64]),
        parents: &mut [Parent],
        track: &TrackContext<'a, '_>,
        lane: &LaneWeights,
    ) {
        let Some((caller, class)) = tree.split(stack) else { return };
        let amount = Amount { calls, time, position: None };
        parents[stack.index()] = self.add_amount(&class.example(bounds), amount, parents[caller.index()], track, lane);
    }

    #[inline(never)]
    fn add_one_by_one(
        &mut self,
        walk: &mut Walk<Parent>,
        track: &TrackContext<'a, '_>,
        lane: &LaneWeights,
    ) -> Option<usize> {
        let range = self.range;
        walk.advance(
            #[inline(always)]
            |depth, index, slice: &Slice, parent| {
                let length = slice.end().min(range.end) - slice.start.max(range.start);
                let masked: i64 =
                    lane.masks.iter().map(|mask| mask.length_within(slice.interval().clipped(range))).sum();
                let calls = u32::from((length > masked) | (slice.duration == 0));
                self.add_amount(
                    slice,
                    Amount { calls, time: length - masked, position: Some((depth, index)) },
                    parent,
                    track,
                    lane,
                )
            },
        )
    }

    #[inline(always)]
    fn add_amount(
        &mut self,
        slice: &Slice,
        Amount { calls, time, position }: Amount,
        parent: Parent,
        track: &TrackContext<'a, '_>,
        &LaneWeights { id, wall, ref thread_cpu, .. }: &LaneWeights,
    ) -> Parent {
        if slice.flags & self.skipped_flags != 0 {
            return parent;
        }
        let (stack, place) = self.places.of_slice(parent.stack, slice.frame, self.call_tree);
        // It is still a call, and its finished children are still in its total.
        let has_no_length = self.excluded.contains(TimeKind::Unfinished) & slice.is_unfinished();
        let place = place.filter(|_| (time > 0) | (calls > 0));
        let is_call = place.is_some_and(|place| place.is_call) && wall.is_some() && !slice.is_sampled();
        let facts = EventFields {
            start: Some(slice.start),
            duration: wall.map(|_| slice.duration),
            args: [slice.args, slice.end_args],
        };
        let kept = place.and_then(|place| self.judge(track, stack, facts, place.stack, parent.kept));
        if let (Some(observer), Some(kept), Some((depth, index))) = (&mut self.observer, kept, position) {
            (observer.see)(ObservedEvent {
                id: EventId::new(track.id, id.first_row as usize + depth, index),
                start: slice.start - self.origin,
                weight: (slice.end().min(self.range.end) - slice.start.max(self.range.start)) as f64,
                call_of: (is_call && !has_no_length).then(|| self.call_tree.key(kept)),
                side: self.side,
            });
        }

        let around = kept.unwrap_or(if place.is_some() { parent.kept } else { StackId::EMPTY });
        let first_cell = around.index() * self.call_tree.stride() + self.call_tree.metric_set.offset(self.side);
        let cells = self.call_tree.cells();
        let cell = first_cell + wall.filter(|_| kept.is_some()).unwrap_or(FILTERED_OUT);
        let cell = if has_no_length { Parent::default().cell as usize } else { cell };
        cells[cell] += time as f64;
        cells[parent.cell as usize] -= time as f64;
        let mut cpu_cell = parent.cpu_cell;
        if let (Some((sums, times)), Some((depth, index))) = (thread_cpu, position)
            && let Some(time) = times.of(slice, depth, index)
        {
            cpu_cell = (first_cell + if kept.is_some() { sums.own } else { sums.filtered_out }) as u32;
            cells[cpu_cell as usize] += time;
            cells[parent.cpu_cell as usize] -= time;
        }
        if kept.is_some() && is_call {
            cells[first_cell + COUNT] += f64::from(calls);
            if slice.is_unfinished() {
                cells[first_cell + UNFINISHED] += f64::from(calls);
            }
        }
        Parent { stack, kept: kept.unwrap_or(parent.kept), cell: cell as u32, cpu_cell }
    }
}
