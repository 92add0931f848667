//! Call stacks as a tree of shared prefixes. A stack's id is above its caller's, so one pass in order of ids
//! goes from the root down.

use std::hash::Hash;

use foldhash::HashMap;
use store::for_each;

use crate::ids::{FrameId, StackId};

/// What a stack is made of.
pub trait Leaf: Copy + Eq + Hash {
    /// Its place among all of its kind, if they are numbered from zero.
    fn number(self) -> Option<usize> {
        None
    }
}

impl Leaf for FrameId {
    #[inline(always)]
    fn number(self) -> Option<usize> {
        Some(self.index())
    }
}

#[derive(Clone)]
pub struct Stacks<F = FrameId> {
    /// The caller and the leaf of each stack but the empty one.
    steps: Vec<(StackId, F)>,
    /// By the number of a leaf, the first stack to have it, after its caller. Where there are a million leaves, each
    /// has one stack, which this finds without hashing.
    first_of_leaf: Vec<(StackId, StackId)>,
    others: HashMap<(StackId, F), StackId>,
}

impl<F> Default for Stacks<F> {
    fn default() -> Self {
        Self { steps: Vec::new(), first_of_leaf: Vec::new(), others: HashMap::default() }
    }
}

impl<F: Leaf> Stacks<F> {
    /// The stack that is `caller` with `frame` on top.
    #[inline(always)]
    pub fn push(&mut self, caller: StackId, frame: F) -> StackId {
        let known = match frame.number().map(|number| self.first_of_leaf.get(number)) {
            Some(None | Some((_, StackId::EMPTY))) => None,
            Some(Some(&(first_caller, first))) if first_caller == caller => Some(first),
            _ => self.others.get(&(caller, frame)).copied(),
        };
        known.unwrap_or_else(|| self.add(caller, frame))
    }

    #[inline(never)]
    fn add(&mut self, caller: StackId, frame: F) -> StackId {
        self.steps.push((caller, frame));
        let id = StackId::new(self.steps.len());
        let first = frame.number().map(|number| {
            self.first_of_leaf.resize(self.first_of_leaf.len().max(number + 1), Default::default());
            &mut self.first_of_leaf[number]
        });
        match first {
            Some(first @ (_, StackId::EMPTY)) => *first = (caller, id),
            _ => _ = self.others.insert((caller, frame), id),
        }
        id
    }

    /// Frees what only pushing needs.
    pub fn seal(&mut self) {
        (self.first_of_leaf, self.others) = Default::default();
    }

    /// With the empty stack.
    pub fn count(&self) -> usize {
        self.steps.len() + 1
    }

    /// How many frames the deepest has.
    pub fn depth(&self) -> usize {
        let mut depths = vec![0u32];
        for_each(self.steps.iter(), |(caller, _)| depths.push(depths[caller.index()] + 1));
        depths.into_iter().max().unwrap_or(0) as usize
    }

    /// The caller and the leaf, or none for the empty stack.
    #[inline(always)]
    pub fn split(&self, id: StackId) -> Option<(StackId, F)> {
        self.steps.get(id.index().wrapping_sub(1)).copied()
    }

    /// Each stack from number `first` on, but not the empty one, with its caller and its leaf.
    pub fn steps_from(&self, first: usize) -> impl DoubleEndedIterator<Item = (StackId, StackId, F)> {
        (first.max(1)..self.count()).map(|id| (StackId::new(id), self.steps[id - 1].0, self.steps[id - 1].1))
    }

    /// From the leaf to the root: each prefix of a stack, with its own leaf.
    pub fn unwind(&self, mut id: StackId) -> impl Iterator<Item = (StackId, F)> + Clone {
        std::iter::from_fn(move || self.split(id).map(|(caller, frame)| (std::mem::replace(&mut id, caller), frame)))
    }
}
