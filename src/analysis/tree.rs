//! The call tree as the rows that its open branches show.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::{
    branches::Branch,
    listing::Order,
    profile::Profile,
    sheet::{Entry, Sheet},
};
use crate::store::Pace;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Unfolding {
    pub is_inverted: bool,
    /// The branches that the user has opened or closed, the latest last.
    choices: Vec<(u64, Choice)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Choice {
    Open,
    Closed,
    /// Open, and so is its heaviest child, for as long as that outweighs its parent's self.
    Hot,
}

impl Unfolding {
    pub fn new(is_inverted: bool) -> Self {
        Self { is_inverted, choices: Vec::new() }
    }

    fn choose(&mut self, id: u64, choice: Choice) {
        self.choices.retain(|it| it.0 != id);
        self.choices.push((id, choice));
    }

    pub fn set_open(&mut self, id: u64, is_open: bool) {
        self.choose(id, if is_open { Choice::Open } else { Choice::Closed });
    }

    /// From a branch, or else from the root.
    pub fn open_hot_path(&mut self, from: Option<u64>) {
        self.choose(from.unwrap_or(Branch::ROOT_ID), Choice::Hot);
    }

    /// `hot_since` is the number of the choice whose hot path this branch is on. The later choice holds.
    fn decide(&self, id: u64, hot_since: Option<usize>) -> (bool, Option<usize>) {
        match (1..).zip(&self.choices).find(|(_, it)| it.0 == id) {
            Some((number, (_, Choice::Hot))) => (true, hot_since.max(Some(number))),
            Some((number, (_, Choice::Closed))) if hot_since < Some(number) => (false, None),
            choice => (choice.is_some() || hot_since.is_some(), hot_since),
        }
    }
}

pub async fn tree(profile: &Rc<Profile>, unfolding: &Unfolding, order: Order) -> Sheet {
    let (mut sheet, mut pace) = (Sheet::new(profile.clone(), 0), Pace::default());
    // From the roots, it starts with the hot path open.
    let hot_since = (!unfolding.is_inverted).then_some(0);
    let mut waiting = vec![(Branch::root(profile, unfolding.is_inverted), None::<Entry>, Branch::ROOT_ID, hot_since)];
    while let Some((branch, entry, id, hot_since)) = waiting.pop() {
        let (is_open, hot_since) = unfolding.decide(id, hot_since);
        if let Some(entry) = entry {
            if hot_since.is_some_and(|number| number > 0 && number == unfolding.choices.len()) {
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
