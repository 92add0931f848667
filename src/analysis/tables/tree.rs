//! The call tree as the rows that its open branches show.

use std::rc::Rc;

use api::{table::SortOrder, tree::TreeExpansion};
use store::YieldBudget;

use super::{
    branches::Branch,
    reveal::path_to_target,
    sorted_rows::{Entry, SortedRows},
};
use crate::aggregate::call_tree::CallTree;

pub async fn tree(call_tree: &Rc<CallTree>, expansion: &TreeExpansion, order: SortOrder) -> SortedRows {
    let (mut sorted_rows, mut budget) = (SortedRows::new(call_tree.clone(), 0), YieldBudget::default());
    // From the roots, it starts with the hot path open.
    let hot_since = (!expansion.is_inverted).then_some(0);
    let way = path_to_target(expansion, call_tree).unwrap_or_default();
    let sought_last = expansion.was_sought_last();
    let mut waiting =
        vec![(Branch::root(call_tree, expansion.is_inverted), None::<Entry>, TreeExpansion::ROOT_ID, hot_since)];
    while let Some((branch, entry, id, hot_since)) = waiting.pop() {
        let (mut is_open, hot_since) = expansion.decide(id, hot_since);
        if let Some(entry) = entry {
            let is_on_the_way = way.get(entry.depth as usize) == Some(&id);
            is_open |= is_on_the_way && way.last() != Some(&id) && !expansion.was_closed_since_seeking(id);
            let is_hot = hot_since.is_some_and(|number| number > 0 && number == expansion.choices.len());
            let is_landmark = if sought_last { is_on_the_way } else { is_hot };
            if is_landmark {
                sorted_rows.landmark = Some(sorted_rows.entries.len() as u32);
            }
            sorted_rows.entries.push(Entry { fold: branch.has_children(call_tree).then_some((id, is_open)), ..entry });
        }
        if !is_open && entry.is_some() {
            continue;
        }
        let children = branch.children(call_tree);
        budget.after(1024 + children.len()).await;
        let entries: Vec<_> = children.iter().map(|child| sorted_rows.entry(child.key, &child.sums)).collect();
        let heaviest = children.iter().map(|child| child.total(call_tree)).fold(0.0, f64::max);
        let stops_here = branch.total(call_tree) - children.iter().map(|child| child.total(call_tree)).sum::<f64>();
        let hottest =
            children.iter().position(|child| child.total(call_tree) == heaviest).filter(|_| heaviest >= stops_here);
        let mut children: Vec<_> = children.into_iter().map(Some).collect();
        let parent = entry.map(|_| sorted_rows.entries.len() as u32 - 1);
        for child_entry in sorted_rows.sorted(&entries, order).into_iter().rev() {
            let place = (child_entry.slot - entries[0].slot) as usize;
            let child_entry = Entry { depth: entry.map_or(0, |entry| entry.depth + 1), parent, ..child_entry };
            waiting.extend(children[place].take().map(|child| {
                let id = child.id(call_tree, id);
                (child, Some(child_entry), id, hot_since.filter(|_| hottest == Some(place)))
            }));
        }
    }
    sorted_rows
}
