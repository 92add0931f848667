//! A row for each distinct stack, such as each place that leaks.

use std::rc::Rc;

use api::table::SortOrder;

use super::sorted_rows::{Entry, SortedRows};
use crate::{aggregate::call_tree::CallTree, keys::table::KeyId, text::contains_ignoring_case};

/// Of those with a name that holds `search`. A row's total is its self, since nothing lies within a whole stack.
pub fn table(call_tree: &Rc<CallTree>, search: &str, order: SortOrder) -> SortedRows {
    let (mut sorted_rows, needle, mut has_needle) =
        (SortedRows::new(call_tree.clone(), 0), search.to_lowercase(), vec![false]);
    for (_, caller, key) in call_tree.tree.steps_from(0) {
        has_needle.push(has_needle[caller.index()] || contains_ignoring_case(call_tree.keys.name(key), &needle));
    }
    let entry = |stack| Entry {
        stack: Some(stack),
        ..sorted_rows.entry(call_tree.key(stack), &call_tree.own(stack).repeat(2))
    };
    let entries: Vec<_> = call_tree.leaves().filter(|stack| has_needle[stack.index()]).map(entry).collect();
    sorted_rows.entries = sorted_rows.sorted(&entries, order);
    let mut all = vec![0.0; call_tree.metric_set.width()];
    for stack in entries.iter().filter_map(|entry| entry.stack) {
        call_tree.metric_set.add_to_total(call_tree.own(stack), &mut all);
    }
    sorted_rows.totals = Some(sorted_rows.entry(KeyId::ALL, &all.repeat(2)).slot);
    sorted_rows
}

/// A row for each stack that ends in `key`.
pub fn ending_in(call_tree: &Rc<CallTree>, key: Option<KeyId>, order: SortOrder) -> SortedRows {
    let mut sorted_rows = SortedRows::new(call_tree.clone(), 0);
    let stacks = call_tree.tree.steps_from(0).filter(|step| Some(step.2) == key);
    let entry = |(stack, _, key)| Entry { stack: Some(stack), ..sorted_rows.entry(key, call_tree.sums(stack)) };
    let entries: Vec<_> = stacks.map(entry).collect();
    sorted_rows.entries = sorted_rows.sorted(&entries, order);
    sorted_rows
}
