//! Chooses the functions and the calls that a call graph shows.

mod layout;

use api::{
    call_graph::{CallArrow, CallGraphLayout, CallGraphRequest, FunctionBox},
    query::QueryError,
};
use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use model::StackId;
use store::{InOrder, repeat};

use crate::{
    aggregate::{call_tree::CallTree, pass::cached_call_tree},
    context::Context,
    keys::table::KeyId,
    recorded_calls::RecordedCalls,
    tables::sorted_rows::SortedRows,
};

const MAX_BOXES: u32 = 120;
const ARROWS_PER_BOX: usize = 2;
/// Of the whole. Lighter functions and calls are left out.
const MIN_SHARE: f64 = 0.002;

#[derive(Clone, Copy)]
struct Call {
    ends: [KeyId; 2],
    weight: f64,
    is_indirect: bool,
}

/// Between the functions that are kept. A call counts once in a stack, however often recursion repeats it there.
fn calls_in_stacks(call_tree: &CallTree, is_kept: impl Fn(KeyId) -> bool) -> Vec<Call> {
    // By its ends, each call with how often it is in the present stack.
    let mut calls = HashMap::<[KeyId; 2], (Call, u32)>::default();
    let mut nearest = vec![None; call_tree.tree.count()];
    let (mut stack, mut next) = (StackId::EMPTY, call_tree.first_callee(StackId::EMPTY));
    let ends = |nearest: &[Option<KeyId>], caller: StackId, key| {
        nearest[caller.index()].filter(|&outer| outer != key && is_kept(key)).map(|outer| [outer, key])
    };
    repeat(|| {
        if let Some(callee) = next {
            let key = call_tree.key(callee);
            nearest[callee.index()] = Some(key).filter(|&key| is_kept(key)).or(nearest[stack.index()]);
            if let Some(ends) = ends(&nearest, stack, key) {
                let (call, depth) = calls.entry(ends).or_insert((Call { ends, weight: 0.0, is_indirect: true }, 0));
                call.weight += if *depth == 0 { call_tree.metric_set.main(call_tree.total(callee)) } else { 0.0 };
                (call.is_indirect, *depth) = (call.is_indirect && call_tree.key(stack) != ends[0], *depth + 1);
            }
            (stack, next) = (callee, call_tree.first_callee(callee));
        } else if let Some((caller, key)) = call_tree.tree.split(stack) {
            if let Some((_, depth)) = ends(&nearest, caller, key).and_then(|ends| calls.get_mut(&ends)) {
                *depth -= 1;
            }
            (stack, next) = (caller, call_tree.next_sibling(stack));
        }
        stack != StackId::EMPTY || next.is_some()
    });
    calls.into_values().map(|(call, _)| call).collect()
}

fn heaviest_first(calls: impl IntoIterator<Item = Call>) -> Vec<Call> {
    let ends = |call: &Call| call.ends.map(|key| key.0);
    calls.into_iter().in_order_by(|a, b| b.weight.total_cmp(&a.weight).then(ends(a).cmp(&ends(b)))).collect()
}

/// Grows from `first` by the heaviest call that leads into what is chosen, or on from it. `calls` are in order.
fn neighbourhood(first: Vec<KeyId>, calls: &[Call], most: usize) -> Vec<KeyId> {
    // Those that lead to the first, and those that it leads to.
    let mut reached = [(); 2].map(|()| first.iter().copied().collect::<HashSet<_>>());
    let mut chosen = first;
    while chosen.len() < most {
        let step = |call: &Call| {
            (0..2)
                .find(|&way| reached[way].contains(&call.ends[1 - way]) && !reached[way].contains(&call.ends[way]))
                .map(|way| (way, call.ends[way]))
        };
        let Some((way, key)) = calls.iter().find_map(step) else { break };
        reached[way].insert(key);
        chosen.extend((!reached[1 - way].contains(&key)).then_some(key));
    }
    chosen
}

pub async fn call_graph(
    context: &Context,
    CallGraphRequest { query, around, max_boxes }: &CallGraphRequest,
) -> Result<CallGraphLayout, QueryError> {
    let call_tree = cached_call_tree(context, query).await?;
    let (recorded, CallTree { keys, metric_set, .. }) = (RecordedCalls::of(context, query, &call_tree)?, &*call_tree);
    let unit = metric_set.list.first().filter(|metric| metric.is_sum()).ok_or(QueryError::NoSum)?.unit;
    let mut sums = SortedRows::new(call_tree.clone(), keys.ids().len());
    sums.add_up(|key| Some(key.0));
    if let Some(recorded) = &recorded {
        recorded.totals.as_ref().ok_or(QueryError::NeedsStacks)?;
        sums.use_recorded(recorded, |key| Some(key.0));
    }
    let weights = |key: KeyId| <[_; 2]>::from(sums.sums(key.0)).map(|sums| metric_set.main(sums));
    // A file counts a call in a cycle at each level of the recursion.
    let capped = |weight: f64, callee| if weight > weights(callee)[1] { weights(callee)[1] } else { weight };
    let calls = |is_kept: &dyn Fn(KeyId) -> bool| match &recorded {
        Some(RecordedCalls { calls, .. }) => {
            let kept =
                calls.iter().filter(|&(&[caller, callee], _)| caller != callee && is_kept(caller) && is_kept(callee));
            heaviest_first(kept.map(|(&ends, sums)| Call {
                ends,
                weight: capped(metric_set.main(sums), ends[1]),
                is_indirect: false,
            }))
        }
        None => heaviest_first(calls_in_stacks(&call_tree, is_kept)),
    };

    let (whole, most) = (metric_set.main(call_tree.total(StackId::EMPTY)), (*max_boxes).clamp(1, MAX_BOXES) as usize);
    let weighed: Vec<_> = keys.ids().filter(|&key| weights(key)[1] > 0.0).collect();
    let first: Vec<_> = around
        .iter()
        .flat_map(|function| weighed.iter().copied().filter(|&key| keys.is(key, function)))
        .take(most)
        .collect();
    let least = MIN_SHARE * first.first().map_or(whole, |&key| weights(key)[1]);
    let largest = |which: usize| {
        let heavy = weighed.iter().copied().filter(|&key| weights(key)[which] >= least);
        heavy.in_order_by(|&a, &b| weights(b)[which].total_cmp(&weights(a)[which]))
    };
    let chosen = match first.is_empty() {
        // By their totals alone, a deep chain of callers would leave no room for where the time is spent.
        true => largest(0).take(most / 2).chain(largest(1)).unique().take(most).collect(),
        false => neighbourhood(
            first,
            &Vec::from_iter(calls(&|_| true).into_iter().filter(|call| call.weight >= least)),
            most,
        ),
    };
    let chosen: Vec<_> = chosen.into_iter().in_order_by(|&a, &b| weights(b)[1].total_cmp(&weights(a)[1])).collect();
    let places: HashMap<_, _> = chosen.iter().copied().zip(0..).collect();

    // Each box keeps the heaviest arrow into it.
    let mut is_reached = HashSet::default();
    let shown = calls(&|key| places.contains_key(&key)).into_iter().enumerate();
    let shown = shown.filter(|(place, call)| {
        is_reached.insert(call.ends[1]) || *place < ARROWS_PER_BOX * most && call.weight >= least
    });
    let arrow = |(_, Call { ends: [caller, callee], weight, is_indirect })| CallArrow {
        caller: places[&caller],
        callee: places[&callee],
        weight,
        is_indirect,
        points: Vec::new(),
        label_center: [0.0; 2],
    };
    let function_box = |key| {
        let ([self_weight, total], row_key) = (weights(key), keys.row_key(key));
        FunctionBox { label: layout::label(&row_key), row_key, self_weight, total, center: [0.0; 2], size: [0.0; 2] }
    };
    let (boxes, arrows) = (chosen.into_iter().map(function_box).collect(), shown.map(arrow).collect());
    Ok(layout::place(CallGraphLayout { boxes, arrows, unit, whole, functions: weighed.len() as u32, size: [0.0; 2] }))
}
