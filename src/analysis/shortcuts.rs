//! Finds a slice's stack from its parent's without hashing, which would miss the cache for nearly every slice.
//! Most functions call only a few others, so each stack remembers its last four callees.

use wide::u32x4;

use crate::model::{LabelId, StackId, Stacks};

#[derive(Clone, Copy)]
struct Callees {
    labels: [u32; 4],
    stacks: [StackId; 4],
}

/// By the id of a stack.
#[derive(Default)]
pub struct Shortcuts(Vec<Callees>);

impl Shortcuts {
    /// What `stacks.push(caller, label)` gave, if that is remembered.
    #[inline(always)]
    pub fn find(&self, caller: StackId, label: LabelId) -> Option<StackId> {
        let callees = self.0.get(caller.index())?;
        let found = u32x4::from(callees.labels).simd_eq(u32x4::splat(label.index() as u32)).to_bitmask();
        callees.stacks.get(found.trailing_zeros() as usize).copied()
    }

    pub fn push(&mut self, stacks: &mut Stacks, caller: StackId, label: LabelId) -> StackId {
        let none = Callees { labels: [u32::MAX; 4], stacks: [StackId::EMPTY; 4] };
        self.0.resize(self.0.len().max(caller.index() + 1), none);
        let (Callees { labels: [a, b, c, _], stacks: [d, e, f, _] }, stack) =
            (self.0[caller.index()], stacks.push(caller, label));
        self.0[caller.index()] = Callees { labels: [label.index() as u32, a, b, c], stacks: [stack, d, e, f] };
        stack
    }
}
