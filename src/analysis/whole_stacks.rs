//! A row for each distinct stack, such as each place that leaks.

use std::rc::Rc;

use super::{
    keys::{Heading, KeyId},
    listing::{Line, MOST_FRAMES, Order},
    profile::Profile,
    search::holds,
    sheet::{Entry, Sheet},
};
use crate::model::{StackId, base_name};

/// The rest are beside the table.
const MOST_NAMED: usize = 12;

/// Of those with a name that holds `search`. A row's total is its self, since nothing lies within a whole stack.
pub fn table(profile: &Rc<Profile>, search: &str, order: Order) -> Sheet {
    let (mut sheet, needle, mut has_needle) = (Sheet::new(profile.clone(), 0), search.to_lowercase(), vec![false]);
    for (_, caller, key) in profile.tree.steps_from(0) {
        has_needle.push(has_needle[caller.index()] || holds(profile.keys.name(key), &needle));
    }
    let entry = |stack| Entry { stack: Some(stack), ..sheet.entry(profile.key(stack), &profile.own(stack).repeat(2)) };
    let entries: Vec<_> = profile.leaves().filter(|stack| has_needle[stack.index()]).map(entry).collect();
    sheet.entries = sheet.sorted(&entries, order);
    sheet.totals = Some(sheet.entry(KeyId::ALL, &profile.total(StackId::EMPTY).repeat(2)).slot);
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

/// Picking it picks the innermost frame that has a line.
pub fn line(profile: &Profile, stack: StackId) -> Line {
    let keys = &profile.keys;
    let path: Vec<_> = profile.tree.unwind(stack).map(|it| it.1).take(MOST_FRAMES).collect();
    let frame = |&key: &KeyId| keys.location(key).map_or_else(|| keys.heading(key), |it| it.heading());
    let with_line = |&key: &KeyId| keys.location(key).filter(|it| it.line > 0);
    let name = |key: &KeyId| {
        with_line(key).map_or(keys.name(*key).into(), |it| format!("{} ({}:{})", it.name, base_name(it.file), it.line))
    };
    let telling = path.iter().find(|key| with_line(key).is_some()).unwrap_or(&path[0]);
    let names = path.iter().take(MOST_NAMED).map(name).chain((path.len() > MOST_NAMED).then(|| "…".into()));
    let heading = Heading { name: names.collect::<Vec<_>>().join(" ← "), detail: String::new(), ..frame(telling) };
    Line { heading, stack: path.iter().map(frame).collect(), ..Line::default() }
}
