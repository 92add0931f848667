//! Finds a slice's stack from its parent's without hashing, which would miss the cache for nearly every slice.
//! Most functions call only a few others, so each stack remembers its last four callees.

use model::{Leaf, StackId, Stacks};
use store::Field;
use wide::u32x4;

#[derive(Clone, Copy)]
struct Callees {
    frames: [u32; 4],
    stacks: [StackId; 4],
}

/// By the id of a stack.
#[derive(Default)]
pub struct StackCache(Vec<Callees>);

impl StackCache {
    /// What `stacks.push(caller, frame)` gave, if that is remembered.
    #[inline(always)]
    pub fn find(&self, caller: StackId, frame: impl Field) -> Option<StackId> {
        let callees = self.0.get(caller.index())?;
        let found = u32x4::from(callees.frames).simd_eq(u32x4::splat(frame.to_bits() as u32)).to_bitmask();
        callees.stacks.get(found.trailing_zeros() as usize).copied()
    }

    #[inline(never)]
    pub fn push<F: Leaf + Field>(&mut self, stacks: &mut Stacks<F>, caller: StackId, frame: F) -> StackId {
        let none = Callees { frames: [u32::MAX; 4], stacks: [StackId::EMPTY; 4] };
        self.0.resize(self.0.len().max(caller.index() + 1), none);
        let (Callees { frames: [a, b, c, _], stacks: [d, e, f, _] }, stack) =
            (self.0[caller.index()], stacks.push(caller, frame));
        self.0[caller.index()] = Callees { frames: [frame.to_bits() as u32, a, b, c], stacks: [stack, d, e, f] };
        stack
    }
}
