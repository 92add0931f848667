//! Adds up the costs of lines and of calls, and works out each function's total.

use std::collections::BTreeMap;

use api::trace::Diagnostic;
use foldhash::HashMap;
use model::{Builder, CallEdge, CallGraph, DiagnosticKind, FrameId, FunctionTotal};

use crate::estimated_stacks;

const CYCLES: DiagnosticKind = DiagnosticKind::info(
    "call-cycles",
    "Some functions call each other recursively. The file counts such calls at each level, so their totals are too high. Self costs are exact.",
);

#[derive(Default)]
pub struct Costs {
    lines: Vec<(FrameId, Vec<f64>)>,
    line_places: HashMap<FrameId, usize>,
    calls: Vec<CallEdge>,
    call_places: HashMap<[FrameId; 2], usize>,
}

fn add(sums: &mut Vec<f64>, more: &[f64]) {
    sums.resize(sums.len().max(more.len()), 0.0);
    sums.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
}

#[derive(Default)]
struct Sums {
    own: Vec<f64>,
    outgoing: Vec<f64>,
    incoming: Vec<f64>,
    count: f64,
}

impl Costs {
    pub fn add_line(&mut self, place: FrameId, weights: &[f64]) {
        let index = *self.line_places.entry(place).or_insert(self.lines.len());
        self.lines.extend((index == self.lines.len()).then(|| (place, Vec::new())));
        add(&mut self.lines[index].1, weights);
    }

    pub fn add_call(&mut self, site: FrameId, callee: FrameId, count: f64, weights: &[f64]) {
        let index = *self.call_places.entry([site, callee]).or_insert(self.calls.len());
        self.calls.extend((index == self.calls.len()).then(|| CallEdge {
            site,
            callee,
            count: 0.0,
            weights: Vec::new(),
        }));
        self.calls[index].count += count;
        add(&mut self.calls[index].weights, weights);
    }

    pub fn peak_bytes(&self, metrics: usize) -> u64 {
        (self.lines.len() + self.calls.len()) as u64 * (300 + 40 * metrics as u64)
    }

    pub fn report(self, builder: &mut Builder) {
        let (mut sums, mut whole) = (BTreeMap::<FrameId, Sums>::new(), Vec::new());
        for (place, weights) in &self.lines {
            add(&mut sums.entry(builder.frame_table.function_of(*place)).or_default().own, weights);
            add(&mut whole, weights);
        }
        for CallEdge { site, callee, count, weights } in &self.calls {
            let caller = builder.frame_table.function_of(*site);
            sums.entry(*callee).or_default().count += count;
            if caller != *callee {
                add(&mut sums.entry(caller).or_default().outgoing, weights);
                add(&mut sums.entry(*callee).or_default().incoming, weights);
            }
        }
        let total = |(function, Sums { own, mut outgoing, incoming, count })| {
            add(&mut outgoing, &own);
            let mut weights = if incoming.is_empty() { outgoing } else { incoming };
            weights.resize(builder.metrics.list.len(), 0.0);
            weights.iter_mut().zip(&whole).for_each(|(weight, &whole)| *weight = weight.min(whole));
            FunctionTotal { function, count, weights }
        };
        let graph = CallGraph { functions: sums.into_iter().map(total).collect(), calls: self.calls, has_lines: true };
        if estimated_stacks::report(graph, self.lines, builder) {
            builder.diagnostics.add(&CYCLES, Diagnostic::NO_OFFSET, "");
        }
    }
}
