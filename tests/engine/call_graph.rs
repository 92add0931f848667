//! The boxes and arrows of the call graph.

use std::{collections::BTreeMap, rc::Rc};

use analysis::context::Context;
use api::{
    call_graph::{CallGraphLayout, CallGraphRequest},
    query::{AggregateQuery, Function},
};
use itertools::Itertools;

use crate::{
    native::context,
    support::{ask, open},
};

fn graph(context: &Rc<Context>, around: Option<&str>, max_boxes: u32) -> CallGraphLayout {
    let query = AggregateQuery { by: "function".into(), ..AggregateQuery::default() };
    ask(
        context,
        CallGraphRequest {
            query,
            around: around.map(|name| Function { name: name.into(), location: None }),
            max_boxes,
        },
    )
    .unwrap()
}

fn of_folded(text: &str) -> Rc<Context> {
    Rc::new(Context::new(open(text)))
}

/// By "caller>callee", or "caller~callee" if it passes through other functions.
fn arrows(graph: &CallGraphLayout) -> BTreeMap<String, f64> {
    let name = |place: u32| &graph.boxes[place as usize].row_key.name;
    let arrows = graph.arrows.iter();
    arrows
        .map(|arrow| {
            (
                format!("{}{}{}", name(arrow.caller), if arrow.is_indirect { '~' } else { '>' }, name(arrow.callee)),
                arrow.weight,
            )
        })
        .collect()
}

#[test]
fn an_arrow_weighs_the_stacks_that_have_its_call_and_boxes_do_not_overlap() {
    for seed in 0..60 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let stacks: Vec<Vec<_>> = (0..8).map(|_| (0..rng.usize(2..7)).map(|_| rng.char('a'..='d')).collect()).collect();
        let mut plain = BTreeMap::new();
        for (caller, callee) in
            stacks.iter().flat_map(|stack| stack.iter().tuple_windows().filter(|(a, b)| a != b).unique())
        {
            *plain.entry(format!("{caller}>{callee}")).or_insert(0.0) += 3.0;
        }
        let graph = graph(&of_folded(&stacks.iter().map(|stack| stack.iter().join(";") + " 3\n").join("")), None, 50);
        let shown = arrows(&graph);
        assert!(
            shown.len() >= plain.len().min(8) && shown.iter().all(|(call, weight)| plain[call] == *weight),
            "seed {seed}"
        );
        for (a, b) in graph.boxes.iter().tuple_combinations() {
            assert!(
                (0..2).any(|axis| (a.center[axis] - b.center[axis]).abs() >= (a.size[axis] + b.size[axis]) / 2.0),
                "seed {seed}"
            );
        }
    }
}

#[test]
fn an_arrow_passes_through_functions_that_have_no_box() {
    let context = of_folded("main;left;work 50\nmain;right;work 40\nmain 20\n");
    assert_eq!(Vec::from_iter(arrows(&graph(&context, None, 2))), [("main~work".into(), 90.0)]);
}

#[test]
fn around_a_function_are_only_its_callers_and_callees() {
    let graph = graph(&of_folded("main;parse;lex 5\nmain;draw 50\n"), Some("parse"), 50);
    assert_eq!(Vec::from_iter(arrows(&graph).into_keys()), ["main>parse", "parse>lex"]);
}

#[test]
fn a_file_with_a_call_graph_has_its_recorded_calls() {
    let shown = arrows(&graph(&context(&["recordings/callgrind.txt"]), None, 50));
    assert_eq!((shown["large>scan"], shown["small>scan"]), (1_350_007.0, 150_007.0));
}
