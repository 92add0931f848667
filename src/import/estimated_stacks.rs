//! Estimates stacks from a call graph, for a flame graph. A function's cost is shared among its callers in the proportion
//! of their calls' costs, whatever called those.

use foldhash::HashMap;
use itertools::Itertools;
use model::{Builder, CallEdge, CallGraph, FrameId, SampleInput, StackId, Stacks};
use store::{InOrder, for_each};

/// Of the whole. A lighter stack's weight goes to the other stacks of its function.
const MIN_SHARE: f64 = 2e-5;
const MAX_STACKS_OF_FUNCTION: usize = 200;
/// Past this, each further function gets one.
const MAX_STACKS: usize = 2_000_000;

/// The stacks that call a function, each with its share of that. The largest is first.
type Callers = Vec<(StackId, f64)>;

struct Graph<'a> {
    graph: &'a CallGraph,
    /// By call, the places of its caller and its callee among the functions.
    ends: Vec<[usize; 2]>,
    /// By function, its calls, the costliest first.
    outgoing: Vec<Vec<usize>>,
}

impl Graph<'_> {
    fn weight(&self, call: usize) -> f64 {
        let CallEdge { weights, count, .. } = &self.graph.calls[call];
        (if weights[0].is_nan() { *count } else { weights[0] }).max(f64::EPSILON)
    }

    /// Each function comes before those that it calls, except where a call closes a cycle.
    fn order(&self) -> Vec<usize> {
        let functions = &self.graph.functions;
        let (mut is_called, mut is_seen) = (vec![false; functions.len()], vec![false; functions.len()]);
        self.ends.iter().for_each(|&[caller, callee]| is_called[callee] |= caller != callee);
        let total = |function: usize| functions[function].weights[0];
        let roots = (0..functions.len())
            .in_order_by(|&a, &b| is_called[a].cmp(&is_called[b]).then(total(b).total_cmp(&total(a))));

        let mut order = Vec::new();
        for root in roots {
            let mut path = Vec::from_iter(
                (!std::mem::replace(&mut is_seen[root], true)).then(|| (root, self.outgoing[root].iter())),
            );
            while let Some((function, calls)) = path.last_mut() {
                match calls.next().map(|&call| self.ends[call][1]) {
                    Some(callee) if std::mem::replace(&mut is_seen[callee], true) => {}
                    Some(callee) => path.push((callee, self.outgoing[callee].iter())),
                    None => {
                        order.push(*function);
                        path.pop();
                    }
                }
            }
        }
        order.reverse();
        order
    }

    /// By function. Also says whether several functions call each other in a cycle.
    fn callers(&self, whole: f64, stacks: &mut Stacks) -> (Vec<Callers>, bool) {
        let count = self.graph.functions.len();
        let (mut all, mut incoming, mut has_cycles) =
            (vec![Callers::new(); count], vec![Vec::<usize>::new(); count], false);
        for_each(self.order().into_iter(), |function| {
            let sum: f64 = incoming[function].iter().map(|&call| self.weight(call)).sum();
            let ways = incoming[function].iter().flat_map(|&call| {
                all[self.ends[call][0]]
                    .iter()
                    .map(move |&(stack, share)| (stack, call, share * self.weight(call) / sum))
            });
            let least = MIN_SHARE * whole / self.graph.functions[function].weights[0];
            let most = if stacks.count() < MAX_STACKS { MAX_STACKS_OF_FUNCTION } else { 1 };
            let ways = ways.k_largest_by(most, |a, b| a.2.total_cmp(&b.2)).enumerate();
            let kept = ways.filter(|&(place, (.., share))| place == 0 || share >= least);
            let mut own: Callers = kept
                .map(|(_, (stack, call, share))| (stacks.push(stack, self.graph.calls[call].site), share))
                .collect();
            own.extend(own.is_empty().then_some((StackId::EMPTY, 1.0)));
            let sum: f64 = own.iter().map(|&(_, share)| share).sum();
            own.iter_mut().for_each(|(_, share)| *share /= sum);
            all[function] = own;

            for &call in &self.outgoing[function] {
                let callee = self.ends[call][1];
                has_cycles |= callee != function && !all[callee].is_empty();
                incoming[callee].push(call);
            }
        });
        (all, has_cycles)
    }
}

/// Reports the self cost of each place in `costs` as samples that add up to exactly that. The graph must list the
/// functions of all places and calls. Returns whether several functions call each other in a cycle.
pub(crate) fn report(graph: CallGraph, costs: Vec<(FrameId, Vec<f64>)>, builder: &mut Builder) -> bool {
    let places: HashMap<_, _> = graph.functions.iter().map(|total| total.function).zip(0..).collect();
    let place = |frame, builder: &Builder| -> usize { places[&builder.frame_table.function_of(frame)] };
    let ends = graph.calls.iter().map(|call| [call.site, call.callee].map(|frame| place(frame, builder))).collect();
    let mut linked = Graph { graph: &graph, ends, outgoing: vec![Vec::new(); graph.functions.len()] };
    for call in (0..graph.calls.len()).in_order_by(|&a, &b| linked.weight(b).total_cmp(&linked.weight(a))) {
        linked.outgoing[linked.ends[call][0]].push(call);
    }
    let whole: f64 = costs.iter().map(|(_, weights)| weights[0].abs()).sum();
    let (callers, has_cycles) = linked.callers(whole, &mut builder.stacks);

    let thread = builder.lone_thread(0, "Calls");
    for_each(costs.into_iter(), |(frame, weights)| {
        let (callers, mut rest) = (&callers[place(frame, builder)], weights.clone());
        let mut add = |caller, weights: &[f64]| {
            let stack = builder.stacks.push(caller, frame);
            builder.sample(thread, SampleInput { stack, weights, ..SampleInput::default() });
        };
        for &(caller, share) in callers[1..].iter().take_while(|&&(_, share)| share * weights[0] > MIN_SHARE * whole) {
            // Whole numbers add up without error.
            let part: Vec<_> = weights.iter().map(|weight| (weight * share).trunc()).collect();
            rest.iter_mut().zip(&part).for_each(|(rest, part)| *rest -= part);
            add(caller, &part);
        }
        add(callers[0].0, &rest);
    });
    builder.metadata.call_graph = Some(graph);
    has_cycles
}
