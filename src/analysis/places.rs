//! Where in a profile each of a source's stacks belongs, once it is reshaped and its frames have become keys.

use std::borrow::Cow;

use super::{
    keys::KeyId,
    profile::Profile,
    reshape::{Reshaper, Shaped},
    shortcuts::Shortcuts,
};
use crate::model::{LabelId, StackId, Stacks};

pub struct Places<'a> {
    pub stacks: Cow<'a, Stacks>,
    shortcuts: Shortcuts,
    source: u32,
    /// By label, whether a stack that ends in it is left out. Empty if none is.
    excluded_labels: Vec<bool>,
    reshaper: Reshaper<'a>,
    /// By the id of a reshaped stack, its stack in the profile. It means nothing if the keys come from events.
    keyed: Vec<StackId>,
    /// By the id of a stack, likewise, or none if it is left out.
    places: Vec<Option<Shaped>>,
    /// The profile's stack for events that have none, or none left.
    no_stack: StackId,
}

impl<'a> Places<'a> {
    pub fn new(
        stacks: Cow<'a, Stacks>,
        reshaper: Reshaper<'a>,
        source: u32,
        excluded_labels: Vec<bool>,
        profile: &mut Profile,
    ) -> Self {
        let no_stack = profile.push(StackId::EMPTY, KeyId::NO_STACK);
        let places = vec![reshaper.shaped(StackId::EMPTY).map(|root| Shaped { stack: no_stack, ..root })];
        Self {
            stacks,
            shortcuts: Shortcuts::default(),
            source,
            excluded_labels,
            reshaper,
            keyed: vec![StackId::EMPTY],
            places,
            no_stack,
        }
    }

    /// For a stack that [`Self::catch_up`] has got to.
    #[inline(always)]
    pub fn of(&self, stack: StackId) -> Option<Shaped> {
        self.places[stack.index()]
    }

    /// The stack of a slice, and its place.
    #[inline(always)]
    pub fn of_slice(&mut self, parent: StackId, label: LabelId, profile: &mut Profile) -> (StackId, Option<Shaped>) {
        let stack = self.shortcuts.find(parent, label).unwrap_or_else(|| self.push(parent, label, profile));
        (stack, self.of(stack))
    }

    #[inline(never)]
    fn push(&mut self, parent: StackId, label: LabelId, profile: &mut Profile) -> StackId {
        let stack = self.shortcuts.push(self.stacks.to_mut(), parent, label);
        if stack.index() == self.places.len() {
            self.catch_up(1, profile);
        }
        stack
    }

    /// Finds the places of up to `most` more stacks, and says whether any are left.
    #[inline(never)]
    pub fn catch_up(&mut self, most: usize, profile: &mut Profile) -> bool {
        for (stack, caller, label) in self.stacks.steps_from(self.places.len()).take(most) {
            if let Some((caller, frame)) = self.reshaper.add(caller, label) {
                let key = profile.keys.of_frame(self.source, frame);
                self.keyed.push(key.map_or(StackId::EMPTY, |key| profile.push(self.keyed[caller.index()], key)));
            }
            let keyed =
                |stack: StackId| if stack == StackId::EMPTY { self.no_stack } else { self.keyed[stack.index()] };
            let is_counted = self.excluded_labels.get(label.index()) != Some(&true);
            self.places.push(
                self.reshaper
                    .shaped(stack)
                    .filter(|_| is_counted)
                    .map(|shaped| Shaped { stack: keyed(shaped.stack), ..shaped }),
            );
        }
        self.places.len() < self.stacks.count()
    }
}
