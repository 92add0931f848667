//! Sums the slices of a lane that a query cannot tell apart, so that it has to judge each group only once.
//!
//! Slices are in one group if they are of one class, and their parents are in one group.

use std::ops::Range;

use api::trace::Interval;
use model::{FrameId, Leaf, Row, Slice, StackId, Stacks};
use store::{Field, YieldBudget, record};

use super::stack_cache::StackCache;
use crate::walk::Walk;

/// A slice's frame, the flags that matter to a sum, and how many of the filter's bounds its duration reaches.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SliceClass(u32);

impl SliceClass {
    const FLAGS: u8 = Slice::UNFINISHED | Slice::UNCOUNTED | Slice::SAMPLED;
    /// Their number takes the three bits between the flags.
    pub const MAX_BOUNDS: usize = 7;
    const FRAME_SHIFT: u32 = 6;

    #[inline(always)]
    fn of(slice: &Slice, bounds: &[i64]) -> Self {
        let reached = bounds.iter().take_while(|&&bound| slice.duration >= bound).count() as u32;
        Self((slice.frame.index() as u32) << Self::FRAME_SHIFT | u32::from(slice.flags & Self::FLAGS) | reached << 1)
    }

    /// One that stands for all of the class.
    pub fn example(self, bounds: &[i64]) -> Slice {
        let end = bounds[..self.0 as usize >> 1 & Self::MAX_BOUNDS].last().copied().unwrap_or(0);
        let frame = FrameId::from_bits((self.0 >> Self::FRAME_SHIFT).into());
        Slice { flags: self.0 as u8 & Self::FLAGS, ..Slice::new(Interval { start: 0, end }, frame, None) }
    }
}

const _: () = assert!(SliceClass::FLAGS as usize | SliceClass::MAX_BOUNDS << 1 == (1 << SliceClass::FRAME_SHIFT) - 1);

impl Leaf for SliceClass {}

impl Field for SliceClass {
    #[inline(always)]
    fn to_bits(self) -> i64 {
        self.0.into()
    }

    fn from_bits(bits: i64) -> Self {
        Self(bits as u32)
    }
}

record! {
    pub struct Group {
        /// In a tree of classes.
        pub stack: StackId,
        pub calls: u32,
        /// With the time of their children.
        pub time: i64,
    }
}

/// The groups that have been met, with their sums.
#[derive(Default)]
pub struct GroupSums {
    /// By stack. The stack of one that has not been met is empty.
    sums: Vec<Group>,
    /// Each comes after its parent.
    met: Vec<StackId>,
}

impl GroupSums {
    const UNMET: Group = Group { stack: StackId::EMPTY, calls: 0, time: 0 };

    #[inline(always)]
    pub fn add(&mut self, group: Group) {
        match self.sums.get_mut(group.stack.index()) {
            Some(sum) if sum.stack == group.stack => {
                (sum.calls, sum.time) = (sum.calls + group.calls, sum.time.saturating_add(group.time))
            }
            _ => self.meet(group),
        }
    }

    #[inline(never)]
    fn meet(&mut self, group: Group) {
        self.sums.resize(self.sums.len().max(group.stack.index() + 1), Self::UNMET);
        self.sums[group.stack.index()] = group;
        self.met.push(group.stack);
    }

    pub fn count(&self) -> usize {
        self.met.len()
    }

    /// Each comes after its parent.
    pub fn take(&mut self) -> Vec<Group> {
        self.met.drain(..).map(|stack| std::mem::replace(&mut self.sums[stack.index()], Self::UNMET)).collect()
    }
}

/// A part of a query's range. The sums of adjacent parts add up to that of the range.
pub struct Part {
    pub range: Interval,
    /// Time counts only within this.
    pub times: Interval,
    /// A slice is a call of the part in which it starts.
    pub starts: Range<i64>,
}

impl Part {
    pub fn all_of(range: Interval) -> Self {
        Self { range, times: range, starts: i64::MIN..i64::MAX }
    }

    #[inline(always)]
    fn share_of(&self, slice: &Slice, stack: StackId) -> Group {
        if self.times.start < slice.start && slice.end() < self.times.end {
            return Group { stack, calls: 1, time: slice.duration };
        }
        let length_in = |within: Interval| slice.end().min(within.end) - slice.start.max(within.start);
        let is_call = (length_in(self.range) > 0 || slice.duration == 0) && self.starts.contains(&slice.start);
        Group { stack, calls: is_call.into(), time: length_in(self.times) }
    }
}

/// The slices that a filter refuses for their durations alone, as it does all within them. The time of such a slice
/// goes to the nearest kept slice around it, so one whose parent is like it changes no sum.
#[derive(Default)]
pub struct TooShort {
    pub below: i64,
    /// By frame. The time of these goes nowhere, so they are not like the others.
    pub excluded_frames: Vec<bool>,
}

impl TooShort {
    #[inline(always)]
    fn has(&self, slice: &Slice) -> bool {
        let is_excluded = || self.excluded_frames.get(slice.frame.index()).is_some_and(|&is_excluded| is_excluded);
        slice.duration < self.below && slice.flags & SliceClass::FLAGS == 0 && !is_excluded()
    }
}

/// What a slice hands down.
#[derive(Clone, Copy, Default)]
struct Parent {
    group: StackId,
    is_too_short: bool,
}

#[derive(Default)]
pub struct SliceGroups {
    /// The durations at which the filter's verdict may change, in order.
    pub bounds: Vec<i64>,
    too_short: TooShort,
    pub tree: Stacks<SliceClass>,
    shortcuts: StackCache,
    pub sums: GroupSums,
}

impl SliceGroups {
    pub fn new(bounds: Vec<i64>, too_short: TooShort) -> Self {
        Self { bounds, too_short, ..Self::default() }
    }

    /// Gives how many slices it has visited, or none if it stopped because the tree has over `max_groups`.
    pub async fn add(
        &mut self,
        lane: &[Row],
        part: &Part,
        max_groups: usize,
        budget: &mut YieldBudget,
    ) -> Option<usize> {
        let (mut walk, mut visited) = (Walk::new(lane, part.times), 0);
        while let Some(steps) = self.add_block(&mut walk, part) {
            visited += steps;
            budget.after(steps / 2 + 1).await;
            if self.tree.count() > max_groups {
                return None;
            }
        }
        Some(visited)
    }

    #[inline(never)]
    fn add_block(&mut self, walk: &mut Walk<Parent>, part: &Part) -> Option<usize> {
        let Self { bounds, too_short, tree, shortcuts, sums } = self;
        walk.advance(
            #[inline(always)]
            |_, _, slice, parent| {
                let is_too_short = too_short.has(slice);
                if is_too_short & parent.is_too_short {
                    return parent;
                }
                let class = SliceClass::of(slice, bounds);
                let stack =
                    shortcuts.find(parent.group, class).unwrap_or_else(|| shortcuts.push(tree, parent.group, class));
                sums.add(part.share_of(slice, stack));
                Parent { group: stack, is_too_short }
            },
        )
    }
}
