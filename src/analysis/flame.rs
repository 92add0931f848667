//! The merged flame graph: the nodes that are wide enough to see, heaviest first.

use api::{
    flame::{Flame, FlameNode, FlameRequest},
    query::QueryError,
    trace::Unit,
    tree::TreeExpansion,
};
use bytemuck::Zeroable;
use foldhash::HashMap;
use itertools::Itertools;
use model::StackId;
use store::{InOrder, YieldBudget, for_each};

use crate::{
    aggregate::{call_tree::CallTree, pass::cached_call_tree},
    context::Context,
    keys::table::KeyId,
    tables::branches::Branch,
    text::contains_ignoring_case,
};

pub async fn flame_graph(context: &Context, request: &FlameRequest) -> Result<Flame, QueryError> {
    Ok(flame(&*cached_call_tree(context, &request.query).await?, request).await)
}

async fn flame(call_tree: &CallTree, request: &FlameRequest) -> Flame {
    let needle = request.search.to_lowercase();
    let matches: Option<Vec<bool>> = (!needle.is_empty())
        .then(|| call_tree.keys.ids().map(|key| contains_ignoring_case(call_tree.keys.name(key), &needle)).collect());
    let mut flame = Flame {
        nodes: Vec::new(),
        row_keys: Vec::new(),
        unit: call_tree.metric_set.list.first().map_or(Unit::Count, |metric| metric.unit),
        rows: 0,
        zoom_depth: 0,
        is_compared: call_tree.metric_set.reading.is_compared(),
        matched: matches.as_ref().map(|matches| matched_weight(call_tree, matches)),
    };
    let (mut headings, mut budget) = (HashMap::default(), YieldBudget::default());
    let root = FlameNode { id: TreeExpansion::ROOT_ID, width: 1.0, ..FlameNode::zeroed() };
    let mut waiting = vec![(Branch::root(call_tree, request.is_inverted), root)];
    while let Some((branch, mut shape)) = waiting.pop() {
        shape.heading = *headings.entry(branch.key).or_insert_with(|| {
            flame.row_keys.push(call_tree.keys.row_key(branch.key));
            flame.row_keys.len() as u32 - 1
        });
        [shape.baseline_total, shape.total] = call_tree.pair(branch.totals());
        [shape.baseline_self_weight, shape.self_weight] = call_tree.pair(&branch.sums);
        shape.is_dimmed = matches.as_ref().is_some_and(|matches| !matches[branch.key.index()]).into();
        let (parent, depth) = (flame.nodes.len() as u32, shape.depth + 1);
        flame.nodes.push(shape);
        flame.rows = flame.rows.max(depth);
        if depth >= request.max_rows || branch.total(call_tree) <= 0.0 {
            continue;
        }
        let wanted = request.zoom.get(shape.depth as usize).filter(|_| shape.depth == flame.zoom_depth);
        let (scale, mut left) = (f64::from(shape.width) / branch.total(call_tree), f64::from(shape.left));
        let least = request.min_share / scale;
        let mut children = branch.children(call_tree);
        children.retain(|child| child.total(call_tree) > 0.0);
        budget.after(64 + children.len()).await;
        if let Some(place) =
            wanted.and_then(|&id| children.iter().position(|child| child.id(call_tree, shape.id) == id))
        {
            let child = children.swap_remove(place);
            flame.zoom_depth = depth;
            waiting.push_mut((child, FlameNode { parent, depth, ..shape })).1.id = request.zoom[shape.depth as usize];
            continue;
        }
        // A gap in their place would pass for the parent's own weight.
        let (wide, narrow): (Vec<_>, Vec<_>) = children.into_iter().partition(|child| child.total(call_tree) >= least);
        let rest = Branch::in_place_of(KeyId::NARROW, &narrow).filter(|rest| rest.total(call_tree) >= least);
        let name = |branch: &Branch| call_tree.keys.name(branch.key);
        let wide = wide
            .into_iter()
            .in_order_by(|a, b| b.total(call_tree).total_cmp(&a.total(call_tree)).then(name(a).cmp(name(b))))
            .collect_vec();
        for child in wide.into_iter().chain(rest) {
            // With negative weights among them, children can outweigh their parent.
            let width = (child.total(call_tree) * scale).min(f64::from(shape.left + shape.width) - left);
            let placed = FlameNode {
                id: child.id(call_tree, shape.id),
                left: left as f32,
                width: width as f32,
                parent,
                depth,
                ..shape
            };
            waiting.extend((width > 0.0).then_some((child, placed)));
            left += width;
        }
    }
    flame
}

fn matched_weight(call_tree: &CallTree, matches: &[bool]) -> f64 {
    let (mut holds_match, mut weight) = (vec![false; call_tree.tree.count()], 0.0);
    for_each(call_tree.tree.steps_from(0), |(stack, caller, key): (StackId, StackId, _)| {
        holds_match[stack.index()] = holds_match[caller.index()] || matches[key.index()];
        if holds_match[stack.index()] && !holds_match[caller.index()] {
            weight += call_tree.pair(call_tree.total(stack))[1];
        }
    });
    weight
}
