//! Draws timed samples as a flame chart. A million samples make tens of millions of slices, most of them far down, so
//! a row is made when it is first read.

use std::rc::Rc;

use super::{
    Interval, Labels, Metric, Metrics, Notes, Problem, Rendition, Row, RowKind, Sample, Samples, Slice, StackId, Stacks,
};
use crate::store::{Packed, for_each, record};

const CHART_CUT: Problem = Problem::warning(
    "chart-cut-short",
    "The flame chart of the samples stops early, at 60 million slices. Tables and flame graphs count every sample.",
);
/// Two deep stacks in turn would otherwise make gigabytes of a small file.
const MOST_SLICES: u64 = 60_000_000;
/// A row passes over this many runs at once if none reaches it.
const BLOCK: usize = 256;

/// The stacks with their lines and addresses taken off, so that a function's slice runs on while they change.
#[derive(Default)]
struct Functions {
    stacks: Stacks,
    /// By stack: its depth, and a prefix of it. The prefixes are spaced so that any other is a few steps away.
    jumps: Vec<(u32, StackId)>,
}

impl Functions {
    #[inline(always)]
    fn depth(&self, stack: StackId) -> u32 {
        self.jumps[stack.index()].0
    }

    #[inline(always)]
    fn jump(&self, stack: StackId) -> StackId {
        self.jumps[stack.index()].1
    }

    #[inline(always)]
    fn caller(&self, stack: StackId) -> StackId {
        self.stacks.split(stack).map_or(stack, |it| it.0)
    }

    fn add_jump(&mut self, caller: StackId) {
        let (near, far) = (self.jump(caller), self.jump(self.jump(caller)));
        let is_even = self.depth(caller) - self.depth(near) == self.depth(near) - self.depth(far);
        self.jumps.push((self.depth(caller) + 1, if is_even { far } else { caller }));
    }

    #[inline(always)]
    fn prefix(&self, mut stack: StackId, depth: u32) -> StackId {
        while self.depth(stack) > depth {
            stack = if self.depth(self.jump(stack)) >= depth { self.jump(stack) } else { self.caller(stack) };
        }
        stack
    }

    #[inline(always)]
    fn shared_depth(&self, a: StackId, b: StackId) -> u32 {
        let (mut a, mut b) = (self.prefix(a, self.depth(b)), self.prefix(b, self.depth(a)));
        while a != b {
            let far = (self.jump(a), self.jump(b));
            (a, b) = if far.0 == far.1 { (self.caller(a), self.caller(b)) } else { far };
        }
        self.depth(a)
    }
}

record! {
    struct Run {
        start: i64,
        end: i64,
        stack: StackId,
    }
}

/// The stretches of one thread's time in which its functions stay the same.
pub struct Runs {
    functions: Rc<Functions>,
    list: Packed<Run>,
    /// For each run, and an empty one after the last: how many frames go on from the one before, and how many it has.
    depths: Vec<[u32; 2]>,
    deepest_in_block: Vec<u32>,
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

    fn row(&self, row: u32) -> Packed<Slice> {
        let (mut slices, mut parents, mut first) = (Packed::default(), 0u32, 0);
        for (block, _) in self.deepest_in_block.iter().enumerate().filter(|it| *it.1 >= row) {
            for_each(block * BLOCK..self.list.len().min((block + 1) * BLOCK), |index| {
                let ([shared, depth], [kept, _]) = (self.depths[index], self.depths[index + 1]);
                parents += u32::from((shared < row) & (row <= depth));
                first = if shared <= row { index } else { first };
                if (kept <= row) & (row < depth) {
                    let (start, Run { end, stack, .. }) = (self.list.at(first).start, self.list.at(index));
                    let frame = self.functions.stacks.split(self.functions.prefix(stack, row + 1));
                    let slice = Slice::new(Interval { start, end }, frame.expect("it is that deep").1, None);
                    slices.push(Slice { parent: parents.saturating_sub(1), ..slice });
                }
            });
        }
        slices
    }
}

pub(super) struct Charter {
    functions: Rc<Functions>,
    /// By the id of a sample's stack.
    simplified: Vec<StackId>,
    slices: u64,
}

impl Charter {
    pub fn new(recorded: &Stacks, rendition: Option<&Rendition>, labels: &Labels, notes: &mut Notes) -> Self {
        notes.withdraw(&CHART_CUT);
        let mut functions = Functions { jumps: vec![(0, StackId::EMPTY)], ..Functions::default() };
        let mut simplified = vec![StackId::EMPTY];
        for_each(rendition.map_or(recorded, |it| &it.stacks).steps_from(0), |(_, caller, label)| {
            let caller = simplified[caller.index()];
            simplified.push(functions.stacks.push(caller, labels.function_of(label)));
            if functions.jumps.len() < functions.stacks.count() {
                functions.add_jump(caller);
            }
        });
        functions.stacks.seal();
        if let Some(rendition) = rendition {
            simplified = rendition.of_recorded.iter().map(|stack| simplified[stack.index()]).collect();
        }
        Self { functions: Rc::new(functions), simplified, slices: 0 }
    }

    pub fn draw(&mut self, samples: &mut Samples, metrics: &Metrics, notes: &mut Notes) {
        let runs = Rc::new(self.runs(&samples.list, metrics, notes));
        let row = |depth| {
            let runs = runs.clone();
            Row::deferred(RowKind::Slices { depth }, Box::new(move || runs.row(depth)))
        };
        samples.chart = (0..runs.deepest_in_block.iter().copied().max().unwrap_or(0)).map(row).collect();
        samples.runs = Some(runs);
    }

    fn runs(&mut self, samples: &Packed<Sample>, metrics: &Metrics, notes: &mut Notes) -> Runs {
        let (functions, mut list, mut depths) = (self.functions.clone(), Packed::default(), Vec::new());
        // A sample that takes no time, such as an allocation, does not end the one that it falls in.
        let (mut open, mut lasting, mut is_cut) = (None::<Run>, (StackId::EMPTY, i64::MIN), false);
        let (counted, mut slack, earlier) = (metrics.position(Metric::SAMPLES), 0, self.slices);
        for_each(0..samples.len(), |index| {
            let sample @ Sample { time, duration, stack, .. } = samples.at(index);
            if duration > 0 {
                // A timer ticks unevenly, and says nothing of a gap that is shorter than a tick.
                let is_tick = counted.and_then(|place| metrics.weights(&sample).get(place)).is_some_and(|&it| it > 0.0);
                (lasting, slack) =
                    ((self.simplified[stack.index()], time + duration), if is_tick { duration } else { 0 });
            }
            let next = samples.get(index + 1).map_or(i64::MAX, |next| next.time);
            let (stack, end) = (lasting.0, if next < lasting.1.saturating_add(slack) { next } else { lasting.1 });
            match open.filter(|run| run.end == time) {
                _ if end <= time => {}
                _ if self.slices > MOST_SLICES => is_cut = true,
                Some(run) if run.stack == stack => open = Some(Run { end, ..run }),
                before => {
                    let shared = before.map_or(0, |run| functions.shared_depth(run.stack, stack));
                    depths.push([shared, functions.depth(stack)]);
                    self.slices += u64::from(functions.depth(stack) - shared);
                    open.replace(Run { start: time, end, stack }).inspect(|&run| list.push(run));
                }
            }
        });
        open.inspect(|&run| list.push(run));
        if is_cut {
            notes.add(&CHART_CUT, Problem::NOWHERE, "");
        }
        let deepest_in_block = depths.chunks(BLOCK).map(|block| block.iter().fold(0, |a, b| b[1].max(a))).collect();
        depths.push([0; 2]);
        Runs { functions, list: list.seal(), depths, deepest_in_block, slices: self.slices - earlier }
    }
}
