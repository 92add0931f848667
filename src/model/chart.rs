//! Draws timed samples as a flame chart. A million samples make tens of millions of slices, most of them far down, so
//! a row is made when it is first read.

use std::rc::Rc;

use api::trace::{Diagnostic, Metric, Operation};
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
    /// A stack that is only a collector, and by the id of any other that stack with the collector on top.
    collector: Option<(StackId, Vec<StackId>)>,
    slices: u64,
}

/// V8 samples its collector without the stack that it interrupts. Drawn so, each collection would cut the chart in two.
fn add_collector(functions: &mut Functions, frame_table: &FrameTable) -> Option<(StackId, Vec<StackId>)> {
    let is_collector = |frame| frame_table.get(frame).operation == Operation::Pause;
    let (alone, _, collector) =
        functions.stacks.steps_from(0).find(|&(_, caller, frame)| caller == StackId::EMPTY && is_collector(frame))?;
    let mut on_top = vec![alone];
    for_each(functions.stacks.steps_from(0).collect::<Vec<_>>().into_iter(), |(stack, _, leaf)| {
        let frame = frame_table.get(leaf);
        let is_script = frame.activity.is_busy() && frame.operation == Operation::Other;
        on_top.push(if is_script { functions.stacks.push(stack, collector) } else { alone });
        if functions.jumps.len() < functions.stacks.count() {
            functions.add_jump(stack);
        }
    });
    Some((alone, on_top))
}

impl FlameChartBuilder {
    pub fn new(
        recorded: &Stacks,
        symbolicated: Option<&SymbolicatedStacks>,
        frame_table: &FrameTable,
        diagnostics: &mut Diagnostics,
    ) -> Self {
        diagnostics.withdraw(&CHART_CUT);
        let mut functions = Functions { jumps: vec![Default::default()], ..Functions::default() };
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

        let collector = add_collector(&mut functions, frame_table);
        functions.stacks.seal();
        if let Some(symbolicated) = symbolicated {
            simplified = symbolicated.of_recorded.iter().map(|stack| simplified[stack.index()]).collect();
        }
        Self { functions: Rc::new(functions), simplified, collector, slices: 0 }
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
                let stack = match (self.simplified[stack.index()], &self.collector) {
                    (stack, Some((alone, on_top))) if stack == *alone => {
                        on_top.get(lasting.0.index()).copied().unwrap_or(lasting.0)
                    }
                    (stack, _) => stack,
                };
                (lasting, slack) = ((stack, time + duration), if is_tick { duration } else { 0 });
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
