//! The call tree as the rows that its open branches show.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::{
    branches::Branch,
    lens::Function,
    listing::Order,
    profile::Profile,
    search::holds,
    sheet::{Entry, Sheet},
};
use crate::{
    model::StackId,
    store::{Pace, for_each},
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Unfolding {
    pub is_inverted: bool,
    /// The branches that the user has opened or closed, the latest last.
    pub choices: Vec<(u64, Choice)>,
    /// The way to its heaviest call is open. It was asked for after this many choices, and later ones prevail.
    sought: Option<(Sought, usize)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Sought {
    Function(Function),
    /// Any whose name holds this text.
    Name(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Choice {
    Open,
    Closed,
    /// Open, and so is its heaviest child, for as long as that outweighs its parent's self.
    Hot,
}

impl Unfolding {
    pub fn new(is_inverted: bool) -> Self {
        Self { is_inverted, ..Self::default() }
    }

    fn choose(&mut self, id: u64, choice: Choice) {
        if let Some(place) = self.choices.iter().position(|it| it.0 == id) {
            self.choices.remove(place);
            self.sought.iter_mut().for_each(|(_, before)| *before -= usize::from(place < *before));
        }
        self.choices.push((id, choice));
    }

    pub fn set_open(&mut self, id: u64, is_open: bool) {
        self.choose(id, if is_open { Choice::Open } else { Choice::Closed });
    }

    /// From a branch, or else from the root.
    pub fn open_hot_path(&mut self, from: Option<u64>) {
        self.choose(from.unwrap_or(Branch::ROOT_ID), Choice::Hot);
    }

    pub fn seek(&mut self, sought: Sought) {
        self.sought = Some((sought, self.choices.len()));
    }

    /// The ids of the branches from the top down to the heaviest call of what is sought.
    fn way_to_sought(&self, profile: &Profile) -> Option<Vec<u64>> {
        let (keys, (sought, _)) = (&profile.keys, self.sought.as_ref()?);
        let needle = if let Sought::Name(text) = sought { text.to_lowercase() } else { String::new() };
        let mut is_sought = Vec::new();
        for_each(keys.ids(), |key| {
            is_sought.push(match sought {
                Sought::Function(function) => keys.is(key, function),
                Sought::Name(_) => holds(keys.name(key), &needle),
            })
        });
        let mut heaviest = (0.0, StackId::EMPTY);
        for_each(profile.tree.steps_from(0).filter(|step| is_sought[step.2.index()]), |(stack, ..)| {
            let weight = profile.weight(profile.total(stack));
            heaviest = if weight > heaviest.0 { (weight, stack) } else { heaviest };
        });
        let mut way: Vec<_> = profile.tree.unwind(heaviest.1).map(|(_, key)| key).collect();
        // Bottom-up, a function that is never a leaf is found among the callers of its heaviest leaf.
        if self.is_inverted {
            let weight = |stack: &StackId| profile.weight(profile.total(*stack));
            let next = |&stack: &StackId| {
                let callee = profile.callees(stack).max_by(|a, b| weight(a).total_cmp(&weight(b)));
                callee.filter(|_| profile.weight(profile.own(stack)) == 0.0)
            };
            let downward = std::iter::successors(Some(heaviest.1).filter(|_| !way.is_empty()), next);
            way = downward.map(|stack| profile.key(stack)).collect();
        }
        let ids = way.iter().rev().scan(Branch::ROOT_ID, |id, &key| {
            *id = Branch::id_of(profile, key, *id);
            Some(*id)
        });
        Some(ids.collect())
    }

    fn was_closed_since_seeking(&self, id: u64) -> bool {
        self.choices[self.sought.as_ref().map_or(0, |it| it.1)..].contains(&(id, Choice::Closed))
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
    let way = unfolding.way_to_sought(profile).unwrap_or_default();
    let sought_last = unfolding.sought.as_ref().is_some_and(|it| it.1 == unfolding.choices.len());
    let mut waiting = vec![(Branch::root(profile, unfolding.is_inverted), None::<Entry>, Branch::ROOT_ID, hot_since)];
    while let Some((branch, entry, id, hot_since)) = waiting.pop() {
        let (mut is_open, hot_since) = unfolding.decide(id, hot_since);
        if let Some(entry) = entry {
            let is_on_the_way = way.get(entry.depth as usize) == Some(&id);
            is_open |= is_on_the_way && way.last() != Some(&id) && !unfolding.was_closed_since_seeking(id);
            let is_hot = hot_since.is_some_and(|number| number > 0 && number == unfolding.choices.len());
            if if sought_last { is_on_the_way } else { is_hot } {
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
