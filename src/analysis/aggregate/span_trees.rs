//! Weighs slices whose children may run side by side, on any track.
//!
//! A slice's self is the time in which none of its children ran. What they took beyond the rest of its time is
//! recorded as their overlap, so that its total is still its duration.

use api::{
    query::QueryError,
    trace::{Metric, TrackId},
};
use model::StackId;
use store::{InOrder, YieldBudget};

use super::{
    aggregator::{Aggregator, EventFields},
    metric_set::{COUNT, FILTERED_OUT},
    observer::ObservedEvent,
};
use crate::{
    event::span_tree::{SpanNode, SpanTree, covered},
    expr::fields::TrackRef,
};

impl<'a> Aggregator<'a, '_> {
    /// `owners` and `is_chosen` are by track.
    pub async fn add_span_tree(
        &mut self,
        SpanTree { members, .. }: &SpanTree,
        owners: &[TrackRef<'a>],
        is_chosen: &[bool],
        budget: &mut YieldBudget,
    ) -> Result<(), QueryError> {
        let metric_set = &self.call_tree.metric_set;
        let (Some(wall), Some(overlap)) = (metric_set.place_of(Metric::WALL), metric_set.overlap) else {
            return Ok(());
        };
        let Some(file) = members.first().map(|node| node.id.track.file) else { return Ok(()) };
        let (range, offset, side) = (self.range, metric_set.offset(self.side), self.side);
        let lanes: Vec<_> = (0..).zip(owners).map(|(index, owner)| self.lane(TrackId { file, index }, owner)).collect();
        // For each span, its stack, and the call tree's for the nearest kept slice.
        let (mut stacks, mut seen) = (Vec::<(StackId, StackId)>::new(), Vec::new());
        for &SpanNode { id, slice, parent, ref children, .. } in members {
            let (callers, around) = parent.map_or_else(Default::default, |parent| stacks[parent]);
            let (stack, place) = self.places.of_slice(callers, slice.frame, self.call_tree);
            let (within, track) = (slice.interval().clipped(range), id.track.index as usize);
            let facts =
                EventFields { start: Some(slice.start), duration: Some(slice.duration), args: [slice.args, None] };
            let chosen = place.filter(|_| is_chosen[track]);
            let kept = chosen
                .and_then(|transformed_stack| self.judge(&lanes[track], stack, facts, transformed_stack.stack, around));
            stacks.push((stack, kept.unwrap_or(around)));
            let around = kept.unwrap_or(if place.is_some() { around } else { StackId::EMPTY });

            let children = members[children.clone()].iter().map(|node| node.slice.interval());
            let in_children = covered(children.clone(), within);
            let of_children: f64 = children.map(|interval| interval.clipped(range).duration() as f64).sum();
            let is_within =
                within.duration() > 0 || slice.duration == 0 && (range.start..=range.end).contains(&slice.start);
            let is_call = is_within && kept.is_some() && place.is_some_and(|stack| stack.is_call);
            let first_cell = around.index() * self.call_tree.stride() + offset;
            let cells = &mut self.call_tree.cells()[first_cell..];
            cells[if kept.is_some() { wall } else { FILTERED_OUT }] += (within.duration() - in_children) as f64;
            cells[overlap] += of_children - in_children as f64;
            cells[COUNT] += f64::from(u8::from(is_call));
            if let Some(kept) = kept.filter(|_| is_within && self.observer.is_some()) {
                let (start, call_of) = (slice.start - self.origin, is_call.then(|| self.call_tree.key(kept)));
                seen.push(ObservedEvent { id, start, weight: within.duration() as f64, call_of, side });
            }
            self.check_size()?;
            budget.after(16).await;
        }
        if let Some(observer) = &mut self.observer {
            seen.into_iter().in_order_by(|a, b| a.id.cmp(&b.id)).for_each(&mut *observer.see);
        }
        Ok(())
    }
}
