//! Tables, callers, trees, transforms and libraries, against a twin that keeps each stack as a list.

use std::collections::BTreeMap;

use analysis::{context::Context, flame::flame_graph, tables::page::table_page};
use api::{
    flame::FlameRequest,
    query::{AggregateQuery, Function, Scope, Transform, Visibility},
    table::{TableKind, TableRequest, TableRow},
    tree::{RevealTarget, TreeExpansion},
};
use fastrand::Rng;
use pollster::block_on;
use view::flame;

use crate::{generate::*, support::*};

type Stack = Vec<String>;

fn function(name: &str) -> Function {
    Function { name: name.into(), location: None }
}

/// Seven functions, four of which are in two libraries.
fn name(number: u32) -> String {
    format!("{}f{number}", ["", "x`", "y`"][number as usize % 3])
}

fn random_samples(rng: &mut Rng) -> (Context, Vec<(Stack, f64)>) {
    let sample = |_| ((0..rng.usize(1..9)).map(|_| name(rng.u32(..7))).collect::<Stack>(), f64::from(rng.u32(1..50)));
    let samples: Vec<_> = (0..60).map(sample).collect();
    let text: String = samples.iter().map(|(stack, weight)| format!("{} {weight}\n", stack.join(";"))).collect();
    (Context::new(open(text)), samples)
}

/// Each slice as its stack and its self time.
fn random_slices(rng: &mut Rng) -> (Context, Vec<(Stack, f64)>) {
    let mut calls = call_tree(rng, 80);
    calls.iter_mut().for_each(|call| call.name = name(call.name[1..].parse().unwrap()));
    let length = |call: &Call| f64::from(call.end - call.start) * 1000.0;
    let weighted = |(index, call)| {
        let mut stack: Stack = std::iter::successors(Some(index), |&call: &usize| calls[call].parent)
            .map(|call| calls[call].name.clone())
            .collect();
        stack.reverse();
        (stack, length(call) - calls.iter().filter(|child| child.parent == Some(index)).map(length).sum::<f64>())
    };
    (Context::new(trace(&shuffled_events(rng, &calls))), calls.iter().enumerate().map(weighted).collect())
}

fn random_scope(rng: &mut Rng, with_libraries: bool) -> Scope {
    let visibilities = [Visibility::Shown, Visibility::Hidden, Visibility::Api];
    let libraries = ["x", "y"].map(|library| (library.into(), visibilities[rng.usize(..3)]));
    let transform = |_| match (rng.u32(..5), function(&name(rng.u32(..7)))) {
        (0, function) => Transform::Focus(function),
        (1, function) => Transform::Merge(function),
        (2, function) => Transform::Drop(function),
        (kind, function) => Transform::CollapseRecursion((kind == 3).then_some(function)),
    };
    let libraries = if with_libraries { libraries.into() } else { Vec::new() };
    Scope { libraries, transforms: (0..3).map(transform).collect(), ..Scope::default() }
}

fn reshaped(stack: &Stack, scope: &Scope) -> Option<Stack> {
    let mut shaped = Stack::new();
    for frame in stack {
        let library = frame.split_once('`').map_or("", |parts| parts.0);
        let visibility = scope
            .libraries
            .iter()
            .find(|(name, _)| *name == library)
            .map_or(Visibility::Shown, |&(_, visibility)| visibility);
        let frame = if visibility == Visibility::Hidden { format!("<{library}>") } else { frame.clone() };
        if visibility != Visibility::Hidden || shaped.last() != Some(&frame) {
            shaped.push(frame);
        }
        if visibility == Visibility::Api && shaped.len() > 1 {
            break;
        }
    }
    for transform in &scope.transforms {
        match transform {
            Transform::Focus(function) => {
                shaped = shaped.split_off(shaped.iter().position(|frame| *frame == function.name)?)
            }
            Transform::Merge(function) => shaped.retain(|frame| *frame != function.name),
            Transform::Drop(function) if shaped.contains(&function.name) => return None,
            Transform::Drop(_) => {}
            Transform::CollapseRecursion(only) => {
                for frame in std::mem::take(&mut shaped) {
                    let earlier = shaped
                        .iter()
                        .position(|other| *other == frame && only.as_ref().is_none_or(|only| only.name == frame));
                    shaped.truncate(earlier.unwrap_or(shaped.len()));
                    shaped.push(frame);
                }
            }
        }
    }
    Some(if shaped.is_empty() { vec!["(no stack)".into()] } else { shaped })
}

/// Samples and slices in turn, each under a random scope, with the stacks that it should leave.
fn cases() -> impl Iterator<Item = (Context, Scope, Vec<(Stack, f64)>)> {
    (0..120).map(|seed| {
        let mut rng = Rng::with_seed(seed);
        let (context, stacks) = if seed % 2 == 0 { random_samples(&mut rng) } else { random_slices(&mut rng) };
        let mut scope = random_scope(&mut rng, seed % 2 == 0);
        scope.transforms.truncate(rng.usize(..4));
        let stacks = stacks.iter().filter_map(|(stack, weight)| Some((reshaped(stack, &scope)?, *weight))).collect();
        (context, scope, stacks)
    })
}

/// One column by name, without its zeros.
fn column(context: &Context, request: &TableRequest, place: usize) -> BTreeMap<String, f64> {
    lines(context, request)
        .iter()
        .map(|line| (line.row_key.name.clone(), numbers(line)[place]))
        .filter(|&(_, value)| value != 0.0)
        .collect()
}

fn sums(parts: impl Iterator<Item = (String, f64)>) -> BTreeMap<String, f64> {
    let mut sums = BTreeMap::new();
    parts.for_each(|(name, weight)| *sums.entry(name).or_default() += weight);
    sums
}

#[test]
fn self_is_the_leaf_and_total_counts_a_stack_once() {
    for (context, scope, stacks) in cases() {
        let request = table_of(scope, "function");
        assert_eq!(
            column(&context, &request, 1),
            sums(stacks.iter().map(|(stack, weight)| (stack.last().unwrap().clone(), *weight)))
        );
        let once = |(stack, weight): &(Stack, f64)| {
            stack.iter().map(|frame| (frame.clone(), *weight)).collect::<BTreeMap<_, _>>()
        };
        assert_eq!(column(&context, &request, 2), sums(stacks.iter().flat_map(once)), "{:?}", request.query.scope);
    }
}

#[test]
fn callers_and_callees_are_those_of_the_innermost_occurrence() {
    for ((context, scope, stacks), length) in cases().zip([1, 1, 2, 2].into_iter().cycle()) {
        let Some(chain) = stacks.iter().find_map(|(stack, _)| stack.windows(length).last()) else { continue };
        let neighbours = |(stack, weight): &(Stack, f64)| {
            let at = stack.windows(length).rposition(|frames| frames == chain)?;
            let named =
                |place: usize, otherwise: &str| (stack.get(place).cloned().unwrap_or(otherwise.into()), *weight);
            Some([named(at.wrapping_sub(1), "(root)"), named(at + length, "(self)")])
        };
        for (side, table_kind) in
            [TableKind::Callers, TableKind::Callees].into_iter().enumerate().filter(|_| chain[0] != "(no stack)")
        {
            let request = request(scope.clone(), "", table_kind(chain.iter().map(|name| function(name)).collect()));
            assert_eq!(
                column(&context, &request, 2),
                sums(stacks.iter().filter_map(neighbours).map(|pair| pair[side].clone()))
            );
        }
    }
}

#[test]
fn under_any_filter_self_sums_to_the_total_as_do_callers_and_callees() {
    let filters = ["name !~ \"f[12]\"", "depth % 2 == 0", "stack ~ \"f3\"", ""];
    for ((context, scope, _), filter) in cases().zip(filters.into_iter().flat_map(|filter| [filter; 2]).cycle()) {
        let scope = Scope { filter: filter.into(), ..scope };
        let table = block_on(table_page(&context, &table_of(scope.clone(), "function"))).unwrap();
        let all = numbers(&TableRow { cells: table.totals.unwrap(), ..Default::default() });
        assert_eq!(table.rows.iter().map(|line| numbers(line)[1]).sum::<f64>(), all[1]);
        assert_eq!(all[1], all[2]);
        for (line, function) in table.rows.iter().filter_map(|line| Some((line, line.row_key.function.clone()?))) {
            for table_kind in [TableKind::Callers, TableKind::Callees] {
                let attributed = column(&context, &request(scope.clone(), "", table_kind(vec![function.clone()])), 2);
                assert_eq!(attributed.values().sum::<f64>(), numbers(line)[2], "{scope:?}");
            }
        }
    }
}

#[test]
fn hiding_a_library_changes_no_total() {
    for seed in 0..40 {
        let (context, _) = random_samples(&mut Rng::with_seed(seed));
        let with =
            |visibility| table_of(Scope { libraries: vec![("x".into(), visibility)], ..Scope::default() }, "function");
        let [shown, hidden, cut] = [Visibility::Shown, Visibility::Hidden, Visibility::Api].map(with);
        let all = |request| block_on(table_page(&context, request)).unwrap().totals;
        assert_eq!([all(&hidden), all(&cut)], [all(&shown), all(&shown)]);
        let outside = |request| {
            column(&context, request, 2).into_iter().filter(|(name, _)| !name.contains('x')).collect::<Vec<_>>()
        };
        assert_eq!(outside(&hidden), outside(&shown));
    }
}

#[test]
fn a_flame_graph_has_a_box_for_each_path_from_the_roots_or_from_the_leaves() {
    for ((context, scope, stacks), is_inverted) in cases().zip([false, false, true, true].into_iter().cycle()) {
        let query = AggregateQuery { scope, ..AggregateQuery::default() };
        let mut request = FlameRequest {
            query,
            is_inverted,
            zoom: Vec::new(),
            min_share: 1e-12,
            max_rows: 99,
            search: "F1".into(),
            waits: None,
        };
        let flame = block_on(flame_graph(&context, &request)).unwrap();
        let mut paths = vec![String::new()];
        for node in &flame.nodes[1..] {
            let parent = flame.nodes[node.parent as usize];
            assert!(node.left >= parent.left && node.left + node.width <= parent.left + parent.width + 1e-5);
            assert!((f64::from(node.width) - node.total / flame.nodes[0].total).abs() < 1e-5);
            paths.push(format!("{}/{}", paths[node.parent as usize], flame.row_keys[node.heading as usize].name));
        }
        let prefixes = |(stack, weight): &(Stack, f64)| {
            let frames: Stack = if is_inverted { stack.iter().rev().cloned().collect() } else { stack.clone() };
            (1..=frames.len()).map(|len| (format!("/{}", frames[..len].join("/")), *weight)).collect::<Vec<_>>()
        };
        assert_eq!(
            sums(paths.into_iter().zip(&flame.nodes).skip(1).map(|(path, node)| (path, node.total))),
            sums(stacks.iter().flat_map(prefixes))
        );
        assert_eq!(
            flame.matched,
            Some(stacks.iter().filter(|(stack, _)| stack.contains(&name(1))).map(|&(_, weight)| weight).sum())
        );

        let last = flame.nodes.len() - 1;
        request.zoom = flame::path_to(&flame, last);
        let zoomed = block_on(flame_graph(&context, &request)).unwrap();
        let filling = zoomed.nodes[zoomed.zoom_depth as usize];
        assert_eq!((filling.id, filling.width, filling.total), (flame.nodes[last].id, 1.0, flame.nodes[last].total));
    }
}

#[test]
fn the_tree_opens_along_the_hot_path_and_where_it_is_told() {
    let context = Context::new(open("a;b;c 5\na;b;d 2\na;e;c 3\nf;g 1\nf 4\n"));
    let tree = |expansion: &TreeExpansion| {
        let mut request = request(Scope::default(), "", TableKind::Tree(expansion.clone()));
        request.columns.drain(..2);
        request.order.column = request.columns[0];
        (listed(&context, &request), lines(&context, &request))
    };
    let mut expansion = TreeExpansion::new(false);
    let (text, rows) = tree(&expansion);
    assert_eq!(text, ["a 10", ".b 7", "..c 5", "..d 2", ".e 3", "f 5"]);
    expansion.set_open(rows[1].fold.unwrap().0, false);
    expansion.open_hot_path(rows[5].fold.map(|fold| fold.0));
    assert_eq!(tree(&expansion).0, ["a 10", ".b 7", ".e 3", "f 5", ".g 1"]);

    expansion.seek(RevealTarget::Name("D".into()));
    assert_eq!(tree(&expansion).0, ["a 10", ".b 7", "..c 5", "..d 2", ".e 3", "f 5", ".g 1"]);
    expansion.set_open(rows[1].fold.unwrap().0, false);
    assert_eq!(tree(&expansion).0, ["a 10", ".b 7", ".e 3", "f 5", ".g 1"]);

    let mut inverted = TreeExpansion::new(true);
    inverted.seek(RevealTarget::Function(Function { name: "e".into(), location: None }));
    assert_eq!(tree(&inverted).0, ["c 8", ".b 5", ".e 3", "f 4", "d 2", "g 1"]);

    let mut inverted = TreeExpansion::new(true);
    assert_eq!(tree(&inverted).0, ["c 8", "f 4", "d 2", "g 1"]);
    inverted.open_hot_path(None);
    assert_eq!(tree(&inverted).0, ["c 8", ".b 5", "..a 5", ".e 3", "f 4", "d 2", "g 1"]);
}

#[test]
fn boxes_that_are_too_narrow_share_one() {
    let context = Context::new(open("a;b 90\na;c 4\na;d 4\na 2\n"));
    let (query, zoom, search) = Default::default();
    let flame = block_on(flame_graph(
        &context,
        &FlameRequest { query, is_inverted: false, zoom, min_share: 0.05, max_rows: 9, search, waits: None },
    ))
    .unwrap();
    let boxes: Vec<_> =
        flame.nodes.iter().map(|node| (&*flame.row_keys[node.heading as usize].name, node.total)).collect();
    assert_eq!(boxes, [("all", 100.0), ("a", 100.0), ("(too narrow to draw)", 8.0), ("b", 90.0)]);
}
