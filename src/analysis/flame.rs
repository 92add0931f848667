//! The merged flame graph: the boxes that are wide enough to see, heaviest first.

use bytemuck::{Pod, Zeroable};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::{
    analyzer::Analyzer,
    branches::Branch,
    compare::DiffStatus,
    inquiry::AggregateQuery,
    keys::{KeyId, RowKey},
    profile::CallTree,
    refusal::QueryError,
    search::holds,
    waiter::WaitFlame,
};
use crate::{
    model::{StackId, Unit},
    store::{YieldBudget, for_each, plain, sorted_by},
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FlameRequest {
    pub query: AggregateQuery,
    pub is_inverted: bool,
    /// The ids of the boxes on the way to the one that fills the width, without the root's.
    pub zoom: Vec<u64>,
    /// Of the width, for a box to be included.
    pub min_share: f64,
    pub max_rows: u32,
    pub search: String,
    /// With this, the graph is of one thread's waits, and the query means nothing.
    pub waits: Option<WaitFlame>,
}

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct FlameNode {
    pub id: u64,
    pub total: f64,
    pub self_weight: f64,
    /// The same on the baseline, if there is one.
    pub baseline_total: f64,
    pub baseline_self_weight: f64,
    /// As shares of the width.
    pub left: f32,
    pub width: f32,
    pub depth: u32,
    /// Indexes into the flame's lists. The root is first, and its own parent.
    pub heading: u32,
    pub parent: u32,
    pub(super) is_dimmed: u32,
}

impl FlameNode {
    pub fn is_dimmed(&self) -> bool {
        self.is_dimmed != 0
    }

    /// From -1 if it is gone to 1 if it is new.
    pub fn change(&self) -> f64 {
        let larger = self.total.abs().max(self.baseline_total.abs()).max(f64::MIN_POSITIVE);
        ((self.total - self.baseline_total) / larger).clamp(-1.0, 1.0)
    }

    pub fn diff_status(&self) -> Option<DiffStatus> {
        DiffStatus::of(self.baseline_total != 0.0, self.total != 0.0)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Flame {
    #[serde(with = "plain")]
    pub nodes: Vec<FlameNode>,
    pub row_keys: Vec<RowKey>,
    pub unit: Unit,
    pub rows: u32,
    /// The depth of the box that fills the width. It is less than was asked for if the scope has taken that one away.
    pub zoom_depth: u32,
    /// During a search, the weight of the stacks that hold a match.
    pub matched: Option<f64>,
    /// A box is then as wide as the mean of its two totals.
    pub is_compared: bool,
}

impl Analyzer {
    pub async fn flame(&self, request: &FlameRequest) -> Result<Flame, QueryError> {
        Ok(flame(&*self.call_tree(&request.query).await?, request).await)
    }
}

async fn flame(call_tree: &CallTree, request: &FlameRequest) -> Flame {
    let needle = request.search.to_lowercase();
    let matches: Option<Vec<bool>> = (!needle.is_empty())
        .then(|| call_tree.keys.ids().map(|key| holds(call_tree.keys.name(key), &needle)).collect());
    let mut flame = Flame {
        nodes: Vec::new(),
        row_keys: Vec::new(),
        unit: call_tree.metric_set.list.first().map_or(Unit::Count, |measure| measure.unit),
        rows: 0,
        zoom_depth: 0,
        is_compared: call_tree.metric_set.reading.is_compared(),
        matched: matches.as_ref().map(|matches| matched_weight(call_tree, matches)),
    };
    let (mut headings, mut budget) = (HashMap::default(), YieldBudget::default());
    let root = FlameNode { id: Branch::ROOT_ID, width: 1.0, ..FlameNode::zeroed() };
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
        let wide = sorted_by(wide, |a, b| b.total(call_tree).total_cmp(&a.total(call_tree)).then(name(a).cmp(name(b))));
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
