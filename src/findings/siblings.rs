//! The calls to databases and servers that each slice makes itself.

use std::borrow::Cow;

use analysis::{requests::spans::Spans, walk::for_each_slice};
use api::trace::{EventId, Operation};
use model::{Slice, TraceFile};
use store::{InOrder, YieldBudget};

use crate::{draft::Skipped, run::Run};

pub struct Call<'a> {
    pub id: EventId,
    pub slice: Slice,
    /// The same for calls that differ only in their literals.
    pub label: Cow<'a, str>,
}

fn is_remote(run: &Run, file: u32, slice: &Slice) -> bool {
    run.class(file, slice.frame).operation.is_remote() && !slice.is_sampled()
}

/// Visits each slice in the range that makes at least `fewest` such calls, with those in the order of their starts.
pub async fn for_each_caller(run: &Run<'_>, fewest: usize, visit: &mut dyn FnMut(&Call, &[Call])) {
    let mut budget = YieldBudget::default();
    for (number, file) in run.trace.own_files() {
        let range = run.range_in(number);
        let is_in_range = |slice: &Slice| (range.start..range.end).contains(&slice.start);
        if let Some(spans) = Spans::of(run.context, number).await {
            let call = |id, slice| Call { id, slice, label: spans.label(&slice) };
            for parent in spans.tree.members.iter().filter(|node| node.children.len() >= fewest) {
                let children = spans.tree.members[parent.children.clone()].iter().filter(|node| node.is_awaited);
                let remote = children.filter(|node| is_remote(run, number, &node.slice) && is_in_range(&node.slice));
                let calls: Vec<_> = remote
                    .in_order_by(|a, b| a.slice.start.cmp(&b.slice.start))
                    .map(|node| call(node.id, node.slice))
                    .collect();
                if calls.len() >= fewest {
                    visit(&call(parent.id, parent.slice), &calls);
                }
                budget.after(32 * parent.children.len()).await;
            }
            continue;
        }
        let call = |id, slice: Slice| Call { id, slice, label: file.frame_table.name(slice.frame).into() };
        let parent_of = |child: &Call| EventId { row: child.id.row - 1, index: child.slice.parent, ..child.id };
        let mut calls = Vec::new();
        for_each_slice(file, number, |id, slice| {
            if is_remote(run, number, &slice)
                && is_in_range(&slice)
                && file.tracks[id.track.index as usize].rows()[id.row as usize].has_parents()
            {
                calls.push(call(id, slice));
            }
        })
        .await;
        for calls in calls.chunk_by(|a, b| parent_of(a) == parent_of(b)).filter(|calls| calls.len() >= fewest) {
            visit(&call(parent_of(&calls[0]), file.slice(parent_of(&calls[0]))), calls);
        }
    }
}

pub fn check_applicable(run: &Run) -> Result<(), Skipped> {
    let has_calls =
        |(id, file): (u32, &TraceFile)| file.totals.slices > 0 && run.has_operation(id, Operation::is_remote);
    run.trace.own_files().any(has_calls).then_some(()).ok_or(Skipped::NotApplicable)
}
