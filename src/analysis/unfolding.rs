//! Which branches of the call tree are open.

use serde::{Deserialize, Serialize};

use super::{branches::Branch, lens::Function, profile::CallTree, search::holds};
use crate::{model::StackId, store::for_each};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TreeExpansion {
    pub is_inverted: bool,
    /// The branches that the user has opened or closed, the latest last.
    pub choices: Vec<(u64, Expansion)>,
    /// The way to its heaviest call is open. It was asked for after this many choices, and later ones prevail.
    sought: Option<(RevealTarget, usize)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum RevealTarget {
    Function(Function),
    /// Any whose name holds this text.
    Name(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Expansion {
    Open,
    Closed,
    /// Open, and so is its heaviest child, for as long as that outweighs its parent's self.
    Hot,
}

impl TreeExpansion {
    pub fn new(is_inverted: bool) -> Self {
        Self { is_inverted, ..Self::default() }
    }

    fn choose(&mut self, id: u64, choice: Expansion) {
        if let Some(place) = self.choices.iter().position(|it| it.0 == id) {
            self.choices.remove(place);
            self.sought.iter_mut().for_each(|(_, before)| *before -= usize::from(place < *before));
        }
        self.choices.push((id, choice));
    }

    pub fn set_open(&mut self, id: u64, is_open: bool) {
        self.choose(id, if is_open { Expansion::Open } else { Expansion::Closed });
    }

    /// From a branch, or else from the root.
    pub fn open_hot_path(&mut self, from: Option<u64>) {
        self.choose(from.unwrap_or(Branch::ROOT_ID), Expansion::Hot);
    }

    pub fn seek(&mut self, sought: RevealTarget) {
        self.sought = Some((sought, self.choices.len()));
    }

    /// The ids of the branches from the top down to the heaviest call of what is sought.
    pub(super) fn way_to_sought(&self, call_tree: &CallTree) -> Option<Vec<u64>> {
        let (keys, (sought, _)) = (&call_tree.keys, self.sought.as_ref()?);
        let needle = if let RevealTarget::Name(text) = sought { text.to_lowercase() } else { String::new() };
        let mut is_sought = Vec::new();
        for_each(keys.ids(), |key| {
            is_sought.push(match sought {
                RevealTarget::Function(function) => keys.is(key, function),
                RevealTarget::Name(_) => holds(keys.name(key), &needle),
            })
        });
        let mut heaviest = (0.0, StackId::EMPTY);
        for_each(call_tree.tree.steps_from(0).filter(|step| is_sought[step.2.index()]), |(stack, ..)| {
            let weight = call_tree.weight(call_tree.total(stack));
            heaviest = if weight > heaviest.0 { (weight, stack) } else { heaviest };
        });
        let mut way: Vec<_> = call_tree.tree.unwind(heaviest.1).map(|(_, key)| key).collect();
        // Bottom-up, a function that is never a leaf is found among the callers of its heaviest leaf.
        if self.is_inverted {
            let weight = |stack: &StackId| call_tree.weight(call_tree.total(*stack));
            let next = |&stack: &StackId| {
                let callee = call_tree.callees(stack).max_by(|a, b| weight(a).total_cmp(&weight(b)));
                callee.filter(|_| call_tree.weight(call_tree.own(stack)) == 0.0)
            };
            let downward = std::iter::successors(Some(heaviest.1).filter(|_| !way.is_empty()), next);
            way = downward.map(|stack| call_tree.key(stack)).collect();
        }
        let ids = way.iter().rev().scan(Branch::ROOT_ID, |id, &key| {
            *id = Branch::id_of(call_tree, key, *id);
            Some(*id)
        });
        Some(ids.collect())
    }

    pub(super) fn was_closed_since_seeking(&self, id: u64) -> bool {
        self.choices[self.sought.as_ref().map_or(0, |it| it.1)..].contains(&(id, Expansion::Closed))
    }

    /// No choice has been made since something was sought.
    pub(super) fn was_sought_last(&self) -> bool {
        self.sought.as_ref().is_some_and(|it| it.1 == self.choices.len())
    }

    /// `hot_since` is the number of the choice whose hot path this branch is on. The later choice holds.
    pub(super) fn decide(&self, id: u64, hot_since: Option<usize>) -> (bool, Option<usize>) {
        match (1..).zip(&self.choices).find(|(_, it)| it.0 == id) {
            Some((number, (_, Expansion::Hot))) => (true, hot_since.max(Some(number))),
            Some((number, (_, Expansion::Closed))) if hot_since < Some(number) => (false, None),
            choice => (choice.is_some() || hot_since.is_some(), hot_since),
        }
    }
}
