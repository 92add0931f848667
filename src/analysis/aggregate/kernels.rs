//! Weighs a device's kernels, each under the stack that launched it.

use api::{
    query::QueryError,
    trace::{EventId, Metric, Operation, TrackId},
};
use model::StackId;
use store::YieldBudget;

use crate::{
    aggregate::{
        aggregator::{Aggregator, EventFields},
        metric_set::COUNT,
        observer::ObservedEvent,
    },
    expr::fields::TrackRef,
    gpu::launches::DeviceOp,
    walk::outward,
};

impl<'a> Aggregator<'a, '_> {
    /// `known` has the slices around the previous launch, with their stacks. The next launch shares most of them.
    fn stack_of_launch(&mut self, launch: EventId, owner: &TrackRef, known: &mut Vec<(EventId, StackId)>) -> StackId {
        let mut new = Vec::new();
        for (row, index, slice) in outward(owner.track.rows(), launch.row as usize, launch.index as usize) {
            let id = EventId::new(launch.track, row, index);
            while known
                .pop_if(|&mut (other, _)| other != id && (other.track != id.track || other.row >= id.row))
                .is_some()
            {}
            if known.last().is_some_and(|&(other, _)| other == id) {
                break;
            }
            new.push((id, slice.frame));
            if !owner.track.rows()[row].has_parents() {
                known.clear();
            }
        }
        let top = |known: &[(EventId, StackId)]| known.last().map_or(StackId::EMPTY, |&(_, stack)| stack);
        for (id, frame) in new.into_iter().rev() {
            // Every kernel has such a call, which would be the top row and say nothing.
            let is_launch = owner.file.frame_table.get(frame).operation == Operation::Launch;
            let stack = if is_launch { top(known) } else { self.places.of_slice(top(known), frame, self.call_tree).0 };
            known.push((id, stack));
        }
        top(known)
    }

    /// `owners` and `is_chosen` are by track. A kernel counts if its stream or the thread that launched it is chosen.
    pub async fn add_kernels(
        &mut self,
        ops: &[DeviceOp],
        owners: &[TrackRef<'a>],
        is_chosen: &[bool],
        budget: &mut YieldBudget,
    ) -> Result<(), QueryError> {
        let metric_set = &self.call_tree.metric_set;
        let (Some(gpu), offset) = (metric_set.place_of(Metric::GPU), metric_set.offset(self.side)) else {
            return Ok(());
        };
        // Beside elapsed time, each kernel has been counted and observed on its own track.
        let (is_alone, mut known) = (metric_set.place_of(Metric::WALL).is_none(), Vec::new());
        self.call_tree.has_slices = true;
        let is_chosen = |track: TrackId| is_chosen[track.index as usize];
        for op in ops.iter().filter(|op| op.kind.is_kernel()) {
            let (weight, launch) = (op.interval.clipped(self.range).duration() as f64, op.launch.map(|(id, _)| id));
            if weight == 0.0 || !is_chosen(op.id.track) && !launch.is_some_and(|id| is_chosen(id.track)) {
                continue;
            }
            let owner = &owners[op.id.track.index as usize];
            let (slice, lane) = (owner.file.slice(op.id), self.lane(op.id.track, owner));
            let callers = launch
                .map_or(StackId::EMPTY, |id| self.stack_of_launch(id, &owners[id.track.index as usize], &mut known));
            let (stack, place) = self.places.of_slice(callers, slice.frame, self.call_tree);
            let facts = EventFields {
                start: Some(slice.start),
                duration: Some(slice.duration),
                args: [slice.args, slice.end_args],
            };
            if let Some(kept) = place.and_then(|place| self.judge(&lane, stack, facts, place.stack, StackId::EMPTY)) {
                let (first_cell, call_of) =
                    (kept.index() * self.call_tree.stride() + offset, Some(self.call_tree.key(kept)));
                self.call_tree.cells()[first_cell + gpu] += weight;
                self.call_tree.cells()[first_cell + COUNT] += f64::from(u8::from(is_alone));
                if let Some(observer) = self.observer.as_mut().filter(|_| is_alone) {
                    (observer.see)(ObservedEvent {
                        id: op.id,
                        start: slice.start - self.origin,
                        weight,
                        call_of,
                        side: self.side,
                    });
                }
            }
            self.check_size()?;
            budget.after(32).await;
        }
        Ok(())
    }
}
