//! Draws timed samples as a flame chart. A million samples make tens of millions of slices, most of them far down, so
//! a row is made when it is first read.

use std::rc::Rc;

use api::trace::{Diagnostic, Metric};
use store::{Packed, for_each};

use crate::{
    diagnostics::{DiagnosticKind, Diagnostics},
    frames::FrameTable,
    ids::StackId,
    row::{Row, RowKind},
    runs::{BLOCK, Functions, Run, Runs},
    samples::{Metrics, Sample, Samples},
    stacks::Stacks,
    symbolicated::SymbolicatedStacks,
};

const CHART_CUT: DiagnosticKind = DiagnosticKind::warning(
    "chart-cut-short",
    "The flame chart of the samples stops early, at 60 million slices. Tables and flame graphs count every sample.",
);
/// Two deep stacks in turn would otherwise make gigabytes of a small file.
const MAX_SLICES: u64 = 60_000_000;

pub(super) struct FlameChartBuilder {
    functions: Rc<Functions>,
    /// By the id of a sample's stack.
    simplified: Vec<StackId>,
    slices: u64,
}

impl FlameChartBuilder {
    pub fn new(
        recorded: &Stacks,
        symbolicated: Option<&SymbolicatedStacks>,
        frame_table: &FrameTable,
        diagnostics: &mut Diagnostics,
    ) -> Self {
        diagnostics.withdraw(&CHART_CUT);
        let mut functions = Functions { jumps: vec![(0, StackId::EMPTY)], ..Functions::default() };
        let mut simplified = vec![StackId::EMPTY];
        for_each(
            symbolicated.map_or(recorded, |symbolicated| &symbolicated.stacks).steps_from(0),
            |(_, caller, frame)| {
                let caller = simplified[caller.index()];
                simplified.push(functions.stacks.push(caller, frame_table.function_of(frame)));
                if functions.jumps.len() < functions.stacks.count() {
                    functions.add_jump(caller);
                }
            },
        );
        functions.stacks.seal();
        if let Some(symbolicated) = symbolicated {
            simplified = symbolicated.of_recorded.iter().map(|stack| simplified[stack.index()]).collect();
        }
        Self { functions: Rc::new(functions), simplified, slices: 0 }
    }

    pub fn draw(&mut self, samples: &mut Samples, metrics: &Metrics, diagnostics: &mut Diagnostics) {
        let runs = Rc::new(self.runs(&samples.list, metrics, diagnostics));
        let row = |depth| {
            let runs = runs.clone();
            Row::deferred(RowKind::Slices { depth }, Box::new(move || runs.row(depth)))
        };
        samples.chart = (0..runs.deepest_in_block.iter().copied().max().unwrap_or(0)).map(row).collect();
        samples.runs = Some(runs);
    }

    fn runs(&mut self, samples: &Packed<Sample>, metrics: &Metrics, diagnostics: &mut Diagnostics) -> Runs {
        let (functions, mut list, mut depths) = (self.functions.clone(), Packed::default(), Vec::new());
        // A sample that takes no time, such as an allocation, does not end the one that it falls in.
        let (mut open, mut lasting, mut is_cut) = (None::<Run>, (StackId::EMPTY, i64::MIN), false);
        let (counted, mut slack, earlier) = (metrics.position(Metric::SAMPLES), 0, self.slices);
        for_each(0..samples.len(), |index| {
            let sample @ Sample { time, duration, stack, .. } = samples.at(index);
            if duration > 0 {
                // A timer ticks unevenly, and says nothing of a gap that is shorter than a tick.
                let is_tick =
                    counted.and_then(|place| metrics.weights(&sample).get(place)).is_some_and(|&weight| weight > 0.0);
                (lasting, slack) =
                    ((self.simplified[stack.index()], time + duration), if is_tick { duration } else { 0 });
            }
            let next = samples.get(index + 1).map_or(i64::MAX, |next| next.time);
            let (stack, end) = (lasting.0, if next < lasting.1.saturating_add(slack) { next } else { lasting.1 });
            match open.filter(|run| run.end == time) {
                _ if end <= time => {}
                _ if self.slices > MAX_SLICES => is_cut = true,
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
            diagnostics.add(&CHART_CUT, Diagnostic::NO_OFFSET, "");
        }
        let deepest_in_block = depths.chunks(BLOCK).map(|block| block.iter().fold(0, |a, b| b[1].max(a))).collect();
        depths.push([0; 2]);
        Runs { functions, list: list.seal(), depths, deepest_in_block, slices: self.slices - earlier }
    }
}
