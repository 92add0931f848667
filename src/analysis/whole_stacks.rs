//! A row for each distinct stack, such as each place that leaks.

use std::rc::Rc;

use super::{
    keys::KeyId,
    listing::Order,
    profile::Profile,
    search::holds,
    sheet::{Entry, Sheet},
};

/// Of those with a name that holds `search`. A row's total is its self, since nothing lies within a whole stack.
pub fn table(profile: &Rc<Profile>, search: &str, order: Order) -> Sheet {
    let (mut sheet, needle, mut has_needle) = (Sheet::new(profile.clone(), 0), search.to_lowercase(), vec![false]);
    for (_, caller, key) in profile.tree.steps_from(0) {
        has_needle.push(has_needle[caller.index()] || holds(profile.keys.name(key), &needle));
    }
    let entry = |stack| Entry { stack: Some(stack), ..sheet.entry(profile.key(stack), &profile.own(stack).repeat(2)) };
    let entries: Vec<_> = profile.leaves().filter(|stack| has_needle[stack.index()]).map(entry).collect();
    sheet.entries = sheet.sorted(&entries, order);
    let mut all = vec![0.0; profile.measures.width()];
    for stack in entries.iter().filter_map(|entry| entry.stack) {
        profile.measures.add_to_total(profile.own(stack), &mut all);
    }
    sheet.totals = Some(sheet.entry(KeyId::ALL, &all.repeat(2)).slot);
    sheet
}

/// A row for each stack that ends in `key`.
pub fn ending_in(profile: &Rc<Profile>, key: Option<KeyId>, order: Order) -> Sheet {
    let mut sheet = Sheet::new(profile.clone(), 0);
    let stacks = profile.tree.steps_from(0).filter(|step| Some(step.2) == key);
    let entry = |(stack, _, key)| Entry { stack: Some(stack), ..sheet.entry(key, profile.sums(stack)) };
    let entries: Vec<_> = stacks.map(entry).collect();
    sheet.entries = sheet.sorted(&entries, order);
    sheet
}
