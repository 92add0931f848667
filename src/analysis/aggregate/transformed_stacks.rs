//! Where in a call tree each of a file's stacks belongs, once it is reshaped and its frames have become keys.

use std::borrow::Cow;

use model::{FrameId, StackId, Stacks};

use super::{
    call_tree::CallTree,
    stack_cache::StackCache,
    transforms::{StackTransformer, TransformedStack},
};
use crate::keys::table::KeyId;

pub struct TransformedStacks<'a> {
    pub stacks: Cow<'a, Stacks>,
    shortcuts: StackCache,
    file: u32,
    /// By frame, whether a stack that ends in it is left out. Empty if none is.
    excluded_frames: Vec<bool>,
    reshaper: StackTransformer<'a>,
    /// By the id of a reshaped stack, its stack in the call tree. It means nothing if the keys come from events.
    keyed: Vec<StackId>,
    /// By the id of a stack, likewise, or none if it is left out.
    places: Vec<Option<TransformedStack>>,
    /// The call tree's stack for events that have none, or none left.
    no_stack: StackId,
}

impl<'a> TransformedStacks<'a> {
    pub fn new(
        stacks: Cow<'a, Stacks>,
        reshaper: StackTransformer<'a>,
        file: u32,
        excluded_frames: Vec<bool>,
        call_tree: &mut CallTree,
    ) -> Self {
        let no_stack = call_tree.push(StackId::EMPTY, KeyId::NO_STACK);
        let places = vec![reshaper.shaped(StackId::EMPTY).map(|root| TransformedStack { stack: no_stack, ..root })];
        Self {
            stacks,
            shortcuts: StackCache::default(),
            file,
            excluded_frames,
            reshaper,
            keyed: vec![StackId::EMPTY],
            places,
            no_stack,
        }
    }

    /// By frame, whether a stack that ends in it is left out. None if that depends on more than its leaf.
    pub fn exclusions_by_frame(&self) -> Option<&[bool]> {
        self.reshaper.is_empty().then_some(&self.excluded_frames)
    }

    /// For a stack that [`Self::catch_up`] has got to.
    #[inline(always)]
    pub fn of(&self, stack: StackId) -> Option<TransformedStack> {
        self.places[stack.index()]
    }

    /// The stack of a slice, and its place.
    #[inline(always)]
    pub fn of_slice(
        &mut self,
        parent: StackId,
        frame: FrameId,
        call_tree: &mut CallTree,
    ) -> (StackId, Option<TransformedStack>) {
        let stack = self.shortcuts.find(parent, frame).unwrap_or_else(|| self.push(parent, frame, call_tree));
        (stack, self.of(stack))
    }

    #[inline(never)]
    fn push(&mut self, parent: StackId, frame: FrameId, call_tree: &mut CallTree) -> StackId {
        let stack = self.shortcuts.push(self.stacks.to_mut(), parent, frame);
        if stack.index() == self.places.len() {
            self.catch_up(1, call_tree);
        }
        stack
    }

    /// Finds the places of up to `most` more stacks, and says whether any are left.
    #[inline(never)]
    pub fn catch_up(&mut self, most: usize, call_tree: &mut CallTree) -> bool {
        for (stack, caller, label) in self.stacks.steps_from(self.places.len()).take(most) {
            if let Some((caller, frame)) = self.reshaper.add(caller, label) {
                let key = call_tree.keys.of_frame(self.file, frame);
                self.keyed.push(key.map_or(StackId::EMPTY, |key| call_tree.push(self.keyed[caller.index()], key)));
            }
            let keyed =
                |stack: StackId| if stack == StackId::EMPTY { self.no_stack } else { self.keyed[stack.index()] };
            let is_counted = self.excluded_frames.get(label.index()) != Some(&true);
            self.places.push(
                self.reshaper
                    .shaped(stack)
                    .filter(|_| is_counted)
                    .map(|shaped| TransformedStack { stack: keyed(shaped.stack), ..shaped }),
            );
        }
        self.places.len() < self.stacks.count()
    }
}
