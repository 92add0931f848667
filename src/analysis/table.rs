//! A row for each key of a profile.

use std::rc::Rc;

use super::{
    keys::KeyId, listing::Order, measures::FIRST_METRIC, profile::Profile, search::holds, sheet::Sheet, spread::Spread,
};
use crate::model::StackId;

/// With `has_remainder`, children that are filtered out have a row.
pub fn table(
    profile: &Rc<Profile>,
    spreads: Rc<Vec<Option<Spread>>>,
    search: &str,
    order: Order,
    has_remainder: bool,
) -> Sheet {
    let mut sheet = Sheet::new(profile.clone(), profile.keys.ids().len());
    sheet.spreads = spreads;
    sheet.add_up(|key| Some(key.0));
    let measures = &profile.measures;
    for sums in measures.slice_sums().filter(|_| has_remainder) {
        let (own, total) = sheet.sums_mut(KeyId::FILTERED_OUT.0);
        for (place, filtered_out) in measures.places(sums.own).zip(measures.places(sums.filtered_out)) {
            [own[place], total[place]] = [profile.total(StackId::EMPTY)[filtered_out]; 2];
        }
    }
    // Slices that the filter refused are in the stacks of those it kept, but get no row.
    let needle = search.to_lowercase();
    let is_of_slices = |place| measures.slice_sums().any(|sums| sums.own == place || sums.filtered_out == place);
    let is_listed = |key: KeyId, own: &[f64], total: &[f64]| {
        let in_samples = (FIRST_METRIC..measures.offset(1))
            .filter(|&place| !(profile.has_slices && is_of_slices(place)) && Some(place) != measures.overlap)
            .any(|place| measures.places(place).any(|place| total[place] != 0.0));
        let is_overlap = |place: usize| Some(place % measures.offset(1)) == measures.overlap;
        (own.iter().enumerate().any(|(place, &sum)| sum != 0.0 && !is_overlap(place)) || in_samples)
            && (needle.is_empty() || holds(profile.keys.name(key), &needle))
    };
    sheet.list_keys(order, profile.total(StackId::EMPTY), is_listed);
    sheet
}
