//! Which branches of the call tree are expanded.

use serde::{Deserialize, Serialize};

use crate::query::Function;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TreeExpansion {
    pub is_inverted: bool,
    /// The branches that the user has opened or closed, the latest last.
    pub choices: Vec<(u64, Expansion)>,
    /// The way to its heaviest call is open. It was asked for after this many choices, and later ones prevail.
    pub sought: Option<(RevealTarget, usize)>,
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
    pub const ROOT_ID: u64 = 0;

    pub fn new(is_inverted: bool) -> Self {
        Self { is_inverted, ..Self::default() }
    }

    fn choose(&mut self, id: u64, choice: Expansion) {
        if let Some(place) = self.choices.iter().position(|&(node, _)| node == id) {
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
        self.choose(from.unwrap_or(TreeExpansion::ROOT_ID), Expansion::Hot);
    }

    pub fn seek(&mut self, sought: RevealTarget) {
        self.sought = Some((sought, self.choices.len()));
    }

    pub fn was_closed_since_seeking(&self, id: u64) -> bool {
        self.choices[self.sought.as_ref().map_or(0, |&(_, first)| first)..].contains(&(id, Expansion::Closed))
    }

    /// No choice has been made since something was sought.
    pub fn was_sought_last(&self) -> bool {
        self.sought.as_ref().is_some_and(|&(_, first)| first == self.choices.len())
    }

    /// `hot_since` is the number of the choice whose hot path this branch is on. The later choice holds.
    pub fn decide(&self, id: u64, hot_since: Option<usize>) -> (bool, Option<usize>) {
        match (1..).zip(&self.choices).find(|(_, (node, _))| *node == id) {
            Some((number, (_, Expansion::Hot))) => (true, hot_since.max(Some(number))),
            Some((number, (_, Expansion::Closed))) if hot_since < Some(number) => (false, None),
            choice => (choice.is_some() || hot_since.is_some(), hot_since),
        }
    }
}
