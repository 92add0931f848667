//! Draws timed samples as a flame chart. A million samples make tens of millions of slices, most of them far down, so
//! a row is made when it is first read.

use std::rc::Rc;

use super::{
    Labels, Metric, Metrics, Notes, Problem, Rendition, Row, RowKind, Sample, Samples, StackId, Stacks,
    runs::{BLOCK, Functions, Run, Runs},
};
use crate::store::{Packed, for_each};

const CHART_CUT: Problem = Problem::warning(
    "chart-cut-short",
    "The flame chart of the samples stops early, at 60 million slices. Tables and flame graphs count every sample.",
);
/// Two deep stacks in turn would otherwise make gigabytes of a small file.
const MOST_SLICES: u64 = 60_000_000;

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
