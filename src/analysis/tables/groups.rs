//! A row for each key of a call tree.

use std::rc::Rc;

use api::{histogram::DurationStats, table::SortOrder};
use model::StackId;

use super::sorted_rows::SortedRows;
use crate::{
    aggregate::{call_tree::CallTree, metric_set::FIRST_METRIC},
    keys::table::KeyId,
    recorded_calls::RecordedCalls,
    text::contains_ignoring_case,
};

/// With `has_remainder`, children that are filtered out have a row.
pub fn table(
    call_tree: &Rc<CallTree>,
    stats: Rc<Vec<Option<DurationStats>>>,
    search: &str,
    order: SortOrder,
    has_remainder: bool,
    recorded: Option<&RecordedCalls>,
) -> SortedRows {
    let mut sorted_rows = SortedRows::new(call_tree.clone(), call_tree.keys.ids().len());
    sorted_rows.stats = stats;
    sorted_rows.add_up(|key| Some(key.0));
    recorded.inspect(|recorded| sorted_rows.use_recorded(recorded, |key| Some(key.0)));
    let metric_set = &call_tree.metric_set;
    for sums in metric_set.slice_sums().filter(|_| has_remainder) {
        let (self_weight, total) = sorted_rows.sums_mut(KeyId::FILTERED_OUT.0);
        for (place, filtered_out) in metric_set.places(sums.own).zip(metric_set.places(sums.filtered_out)) {
            [self_weight[place], total[place]] = [call_tree.total(StackId::EMPTY)[filtered_out]; 2];
        }
    }
    // Slices that the filter refused are in the stacks of those it kept, but get no row.
    let needle = search.to_lowercase();
    let is_of_slices = |place| metric_set.slice_sums().any(|sums| sums.own == place || sums.filtered_out == place);
    let is_listed = |key: KeyId, self_weight: &[f64], total: &[f64]| {
        let in_samples = (FIRST_METRIC..metric_set.offset(1))
            .filter(|&place| !(call_tree.has_slices && is_of_slices(place)) && Some(place) != metric_set.overlap)
            .any(|place| metric_set.places(place).any(|place| total[place] != 0.0));
        let is_overlap = |place: usize| Some(place % metric_set.offset(1)) == metric_set.overlap;
        (self_weight.iter().enumerate().any(|(place, &sum)| sum != 0.0 && !is_overlap(place)) || in_samples)
            && (needle.is_empty() || contains_ignoring_case(call_tree.keys.name(key), &needle))
    };
    sorted_rows.list_keys(order, call_tree.total(StackId::EMPTY), is_listed);
    sorted_rows
}
