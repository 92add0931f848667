//! The call tree as the rows that its open branches show.

use std::rc::Rc;

use super::{
    branches::Branch,
    listing::Order,
    profile::Profile,
    sheet::{Entry, Sheet},
    unfolding::Unfolding,
};
use crate::store::Pace;

pub async fn tree(profile: &Rc<Profile>, unfolding: &Unfolding, order: Order) -> Sheet {
    let (mut sheet, mut pace) = (Sheet::new(profile.clone(), 0), Pace::default());
    // From the roots, it starts with the hot path open.
    let hot_since = (!unfolding.is_inverted).then_some(0);
    let way = unfolding.way_to_sought(profile).unwrap_or_default();
    let sought_last = unfolding.was_sought_last();
    let mut waiting = vec![(Branch::root(profile, unfolding.is_inverted), None::<Entry>, Branch::ROOT_ID, hot_since)];
    while let Some((branch, entry, id, hot_since)) = waiting.pop() {
        let (mut is_open, hot_since) = unfolding.decide(id, hot_since);
        if let Some(entry) = entry {
            let is_on_the_way = way.get(entry.depth as usize) == Some(&id);
            is_open |= is_on_the_way && way.last() != Some(&id) && !unfolding.was_closed_since_seeking(id);
            let is_hot = hot_since.is_some_and(|number| number > 0 && number == unfolding.choices.len());
            let is_landmark = if sought_last { is_on_the_way } else { is_hot };
            if is_landmark {
                sheet.landmark = Some(sheet.entries.len() as u32);
            }
            sheet.entries.push(Entry { fold: branch.has_children(profile).then_some((id, is_open)), ..entry });
        }
        if !is_open && entry.is_some() {
            continue;
        }
        let children = branch.children(profile);
        pace.after(1024 + children.len()).await;
        let entries: Vec<_> = children.iter().map(|child| sheet.entry(child.key, &child.sums)).collect();
        let heaviest = children.iter().map(|child| child.total(profile)).fold(0.0, f64::max);
        let stops_here = branch.total(profile) - children.iter().map(|child| child.total(profile)).sum::<f64>();
        let hottest =
            children.iter().position(|child| child.total(profile) == heaviest).filter(|_| heaviest >= stops_here);
        let mut children: Vec<_> = children.into_iter().map(Some).collect();
        let parent = entry.map(|_| sheet.entries.len() as u32 - 1);
        for child_entry in sheet.sorted(&entries, order).into_iter().rev() {
            let place = (child_entry.slot - entries[0].slot) as usize;
            let child_entry = Entry { depth: entry.map_or(0, |entry| entry.depth + 1), parent, ..child_entry };
            waiting.extend(children[place].take().map(|child| {
                let id = child.id(profile, id);
                (child, Some(child_entry), id, hot_since.filter(|_| hottest == Some(place)))
            }));
        }
    }
    sheet
}
