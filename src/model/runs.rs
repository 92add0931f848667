//! What the rows of a flame chart are made from when they are first read.

use std::rc::Rc;

use api::trace::Interval;
use store::{Packed, for_each, record};

use crate::{ids::StackId, row::Slice, stacks::Stacks};

/// A row passes over this many runs at once if none reaches it.
pub(super) const BLOCK: usize = 256;

/// The stacks with their lines and addresses taken off, so that a function's slice runs on while they change.
#[derive(Default)]
pub(super) struct Functions {
    pub stacks: Stacks,
    /// By stack.
    pub jumps: Vec<Jump>,
}

/// All that going up from a stack needs, so that each step misses the cache only once.
#[derive(Clone, Copy, Default)]
pub(super) struct Jump {
    depth: u32,
    caller: StackId,
    /// These prefixes are spaced so that any other is a few steps away.
    prefix: StackId,
    prefix_depth: u32,
}

impl Functions {
    #[inline(always)]
    pub fn depth(&self, stack: StackId) -> u32 {
        self.jumps[stack.index()].depth
    }

    #[inline(always)]
    fn jump(&self, stack: StackId) -> StackId {
        self.jumps[stack.index()].prefix
    }

    #[inline(always)]
    fn caller(&self, stack: StackId) -> StackId {
        self.jumps[stack.index()].caller
    }

    pub fn add_jump(&mut self, caller: StackId) {
        let (near, far) = (self.jump(caller), self.jump(self.jump(caller)));
        let is_even = self.depth(caller) - self.depth(near) == self.depth(near) - self.depth(far);
        let prefix = if is_even { far } else { caller };
        self.jumps.push(Jump { depth: self.depth(caller) + 1, caller, prefix, prefix_depth: self.depth(prefix) });
    }

    #[inline(always)]
    fn prefix(&self, mut stack: StackId, depth: u32) -> StackId {
        while self.depth(stack) > depth {
            stack = if self.jumps[stack.index()].prefix_depth >= depth { self.jump(stack) } else { self.caller(stack) };
        }
        stack
    }

    #[inline(always)]
    pub fn shared_depth(&self, a: StackId, b: StackId) -> u32 {
        let (mut a, mut b) = (self.prefix(a, self.depth(b)), self.prefix(b, self.depth(a)));
        while a != b {
            let far = (self.jump(a), self.jump(b));
            (a, b) = if far.0 == far.1 { (self.caller(a), self.caller(b)) } else { far };
        }
        self.depth(a)
    }
}

record! {
    pub(super) struct Run {
        pub start: i64,
        pub end: i64,
        pub stack: StackId,
    }
}

/// The stretches of one thread's time in which its functions stay the same.
pub struct Runs {
    pub(super) functions: Rc<Functions>,
    pub(super) list: Packed<Run>,
    /// For each run, and an empty one after the last: how many frames go on from the one before, and how many it has.
    pub(super) depths: Vec<[u32; 2]>,
    pub(super) deepest_in_block: Vec<u32>,
    /// Of all rows.
    pub slices: u64,
}

impl Runs {
    /// Each, with how many slices begin and how many end with it.
    pub fn edges(&self) -> impl Iterator<Item = (Interval, u32, u32)> {
        self.list.iter().zip(self.depths.windows(2)).map(|(Run { start, end, .. }, pair)| {
            let ([shared, depth], [kept, _]) = (pair[0], pair[1]);
            (Interval { start, end }, depth - shared, depth - kept)
        })
    }

    pub(super) fn row(&self, row: u32) -> Packed<Slice> {
        let (mut slices, mut parents, mut first) = (Packed::default(), 0u32, 0);
        // The empty run after the last ends the last slice, and may be alone in its block.
        let reaches = |block: usize| {
            self.deepest_in_block[block.saturating_sub(1)..].iter().take(2).any(|&deepest| deepest >= row)
        };
        for block in (0..self.depths.len().div_ceil(BLOCK)).filter(|&block| reaches(block)) {
            let runs = (block * BLOCK..).zip(self.depths[block * BLOCK..].iter().take(BLOCK));
            for_each(runs.filter(|(_, [shared, _])| *shared <= row), |(index, &[shared, depth])| {
                if index > 0 && row < self.depths[index - 1][1] {
                    let (start, Run { end, stack, .. }) = (self.list.at(first).start, self.list.at(index - 1));
                    let frame = self.functions.stacks.split(self.functions.prefix(stack, row + 1));
                    let slice = Slice::new(Interval { start, end }, frame.expect("it is that deep").1, None);
                    slices.push(Slice { parent: parents.saturating_sub(1), ..slice });
                }
                parents += u32::from((shared < row) & (row <= depth));
                first = index;
            });
        }
        slices
    }
}
