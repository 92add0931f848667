//! One line of source can have code in several functions: a template's instances, or the callers that inline it.
//! The source listing sums them all and a disassembly is of one, so each says what accounts for the difference.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;

use super::listing::{Listing, ListingInput};

/// Says so beside each line that sums several functions.
pub(super) fn explain_source(subject: &ListingInput, draft: &mut Listing) {
    let names: foldhash::HashMap<_, _> = subject.places.iter().map(|(key, place)| (*key, place.name)).collect();
    for row in &mut draft.rows {
        let functions = row.keys.iter().map(|key| names[key]).collect::<HashSet<_>>().len();
        if functions > 1 {
            row.remark = format!("sum of {functions} functions");
        }
    }
}

/// Names a function that has more of a listed line's weight.
pub(super) fn explain_instructions(subject: &ListingInput, draft: &mut Listing) {
    let listed: HashSet<_> = draft.rows.iter().flat_map(|row| &row.keys).collect();
    let in_file = subject.places.iter().filter(|(_, place)| place.file == subject.anchor.file && place.line > 0);
    let lines: HashSet<_> =
        in_file.clone().filter(|(key, _)| listed.contains(key)).map(|(_, place)| place.line).collect();
    let mut others = BTreeMap::<u32, BTreeSet<&str>>::new();
    for (_, place) in in_file.filter(|(key, place)| !listed.contains(key) && lines.contains(&place.line)) {
        others.entry(place.line).or_default().insert(place.name);
    }
    let Some((line, names)) = others.get_key_value(&subject.anchor.line).or(others.first_key_value()) else { return };
    let Some(&name) = names.first() else { return };
    let place = if name == subject.anchor.name { format!("another copy of {name}") } else { name.into() };
    let rest = if names.len() > 1 { format!(" and {} more", names.len() - 1) } else { String::new() };
    let reason =
        format!("Line {line} also ran in {place}{rest}, which the source's total includes and this listing does not.");
    draft.about.remark = format!("{} {reason}", draft.about.remark).trim_start().into();
}
