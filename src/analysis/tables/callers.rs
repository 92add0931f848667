//! Who calls a chain of frames, and whom it calls.
//!
//! Each stack's weight goes to the neighbours of the chain's innermost occurrence in it. So the callers add up to the
//! chain's total, as do the callees with the chain's own weight.

use std::rc::Rc;

use api::{
    query::{Function, QueryError},
    table::SortOrder,
};
use store::for_each;

use super::sorted_rows::SortedRows;
use crate::{
    aggregate::{
        call_tree::CallTree,
        metric_set::{COUNT, FILTERED_OUT, add},
    },
    keys::table::KeyId,
    recorded_calls::RecordedCalls,
};

#[derive(Clone, Copy, PartialEq)]
pub enum CallDirection {
    Callers,
    Callees,
}

pub fn neighbours(call_tree: &Rc<CallTree>, chain: &[Function], side: CallDirection, order: SortOrder) -> SortedRows {
    let CallTree { keys, tree, metric_set, .. } = &**call_tree;
    // Most stacks fail this test, and need no comparing of texts.
    let is_innermost: Vec<_> =
        keys.ids().map(|key| chain.last().is_some_and(|function| keys.is(key, function))).collect();
    let (mut sorted_rows, mut whole) =
        (SortedRows::new(call_tree.clone(), keys.ids().len()), vec![0.0; metric_set.width()]);
    // For each stack that holds the chain, the row that its weight goes to.
    let mut rows = vec![None; tree.count()];
    let mut ends_chain = vec![false; tree.count()];
    let mut of_chain = vec![0.0; metric_set.width()];
    for_each(tree.steps_from(0), |(stack, caller, key)| {
        let mut frames = tree.unwind(caller).map(|(_, key)| key);
        let is_end = is_innermost[key.index()]
            && chain.iter().rev().skip(1).all(|function| frames.next().is_some_and(|key| keys.is(key, function)));
        let (self_weight, follows_end) = (call_tree.own(stack), ends_chain[caller.index()]);
        let row = match side {
            CallDirection::Callers if is_end => Some(frames.next().unwrap_or(KeyId::ROOT)),
            CallDirection::Callees if is_end => Some(KeyId::OWN),
            CallDirection::Callees if follows_end => Some(key),
            _ => rows[caller.index()],
        };
        (rows[stack.index()], ends_chain[stack.index()]) = (row, is_end);
        let Some(row) = row else { return };
        metric_set.add_to_total(self_weight, &mut whole);
        if row == KeyId::OWN {
            add(sorted_rows.sums_mut(row.0).1, self_weight);
            add(&mut of_chain, self_weight);
            let mut filtered_out = vec![0.0; self_weight.len()];
            metric_set.places(FILTERED_OUT).for_each(|place| filtered_out[place] = self_weight[place]);
            metric_set.add_to_total(&filtered_out, sorted_rows.sums_mut(KeyId::FILTERED_OUT.0).1);
        } else {
            metric_set.add_to_total(self_weight, sorted_rows.sums_mut(row.0).1);
        }
        // The count is of the calls between the two, which recursion does not hide.
        let counted = match side {
            CallDirection::Callers if is_end => row,
            CallDirection::Callees if follows_end => key,
            _ => return,
        };
        metric_set.places(COUNT).for_each(|count| sorted_rows.sums_mut(counted.0).0[count] += self_weight[count]);
    });
    sorted_rows.caller = (side == CallDirection::Callees).then_some(of_chain);
    sorted_rows.list_keys(order, &whole, |_, _, _| true);
    sorted_rows
}

/// For files that have a call graph. Recursive calls are listed too, so the rows may add up to more than the total.
pub fn recorded_neighbours(
    call_tree: &Rc<CallTree>,
    recorded: &RecordedCalls,
    chain: &[Function],
    side: CallDirection,
    order: SortOrder,
) -> Result<SortedRows, QueryError> {
    let ([function], Some(totals)) = (chain, &recorded.totals) else { return Err(QueryError::NeedsStacks) };
    let CallTree { keys, metric_set, .. } = &**call_tree;
    let is_it: Vec<_> = keys.ids().map(|key| keys.is(key, function)).collect();
    let (mut sorted_rows, mut whole) =
        (SortedRows::new(call_tree.clone(), keys.ids().len()), vec![0.0; metric_set.width()]);
    totals.iter().filter(|(key, _)| is_it[key.index()]).for_each(|(_, sums)| add(&mut whole, sums));
    for (&[caller, callee], sums) in &recorded.calls {
        let (own, other) = if side == CallDirection::Callers { (callee, caller) } else { (caller, callee) };
        if is_it[own.index()] {
            let (counts, total) = sorted_rows.sums_mut(other.0);
            add(total, sums);
            metric_set.places(COUNT).for_each(|count| counts[count] += sums[count]);
        }
    }
    for (stack, ..) in
        call_tree.tree.steps_from(0).filter(|(.., key)| side == CallDirection::Callees && is_it[key.index()])
    {
        add(sorted_rows.sums_mut(KeyId::OWN.0).1, call_tree.own(stack));
    }
    sorted_rows.list_keys(order, &whole, |_, _, _| true);
    Ok(sorted_rows)
}
