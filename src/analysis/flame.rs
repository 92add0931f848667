//! The merged flame graph: the boxes that are wide enough to see, heaviest first.

use bytemuck::{Pod, Zeroable};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::{
    analyzer::Analyzer,
    branches::Branch,
    compare::Novelty,
    inquiry::Inquiry,
    keys::{Heading, KeyId},
    profile::Profile,
    refusal::Refusal,
    search::holds,
    waiter::WaitFlame,
};
use crate::{
    model::{StackId, Unit},
    store::{Pace, for_each, plain, sorted_by},
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FlameRequest {
    pub inquiry: Inquiry,
    pub is_inverted: bool,
    /// The ids of the boxes on the way to the one that fills the width, without the root's.
    pub zoom: Vec<u64>,
    /// Of the width, for a box to be included.
    pub least_share: f64,
    pub most_rows: u32,
    pub search: String,
    /// With this, the graph is of one thread's waits, and the inquiry means nothing.
    pub waits: Option<WaitFlame>,
}

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct FlameBox {
    pub id: u64,
    pub total: f64,
    pub own: f64,
    /// The same on the baseline, if there is one.
    pub baseline_total: f64,
    pub baseline_own: f64,
    /// As shares of the width.
    pub left: f32,
    pub width: f32,
    pub depth: u32,
    /// Indexes into the flame's lists. The root is first, and its own parent.
    pub heading: u32,
    pub parent: u32,
    pub(super) is_dimmed: u32,
}

impl FlameBox {
    pub fn is_dimmed(&self) -> bool {
        self.is_dimmed != 0
    }

    /// From -1 if it is gone to 1 if it is new.
    pub fn change(&self) -> f64 {
        let larger = self.total.abs().max(self.baseline_total.abs()).max(f64::MIN_POSITIVE);
        ((self.total - self.baseline_total) / larger).clamp(-1.0, 1.0)
    }

    pub fn novelty(&self) -> Option<Novelty> {
        Novelty::of(self.baseline_total != 0.0, self.total != 0.0)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Flame {
    #[serde(with = "plain")]
    pub boxes: Vec<FlameBox>,
    pub headings: Vec<Heading>,
    pub unit: Unit,
    pub rows: u32,
    /// The depth of the box that fills the width. It is less than was asked for if the lens has taken that one away.
    pub zoom_depth: u32,
    /// During a search, the weight of the stacks that hold a match.
    pub matched: Option<f64>,
    /// A box is then as wide as the mean of its two totals.
    pub is_compared: bool,
}

impl Analyzer {
    pub async fn flame(&self, request: &FlameRequest) -> Result<Flame, Refusal> {
        Ok(flame(&*self.profile(&request.inquiry).await?, request).await)
    }
}

async fn flame(profile: &Profile, request: &FlameRequest) -> Flame {
    let needle = request.search.to_lowercase();
    let matches: Option<Vec<bool>> =
        (!needle.is_empty()).then(|| profile.keys.ids().map(|key| holds(profile.keys.name(key), &needle)).collect());
    let mut flame = Flame {
        boxes: Vec::new(),
        headings: Vec::new(),
        unit: profile.measures.list.first().map_or(Unit::Count, |measure| measure.unit),
        rows: 0,
        zoom_depth: 0,
        is_compared: profile.measures.reading.is_compared(),
        matched: matches.as_ref().map(|matches| matched_weight(profile, matches)),
    };
    let (mut headings, mut pace) = (HashMap::default(), Pace::default());
    let root = FlameBox { id: Branch::ROOT_ID, width: 1.0, ..FlameBox::zeroed() };
    let mut waiting = vec![(Branch::root(profile, request.is_inverted), root)];
    while let Some((branch, mut shape)) = waiting.pop() {
        shape.heading = *headings.entry(branch.key).or_insert_with(|| {
            flame.headings.push(profile.keys.heading(branch.key));
            flame.headings.len() as u32 - 1
        });
        [shape.baseline_total, shape.total] = profile.pair(branch.totals());
        [shape.baseline_own, shape.own] = profile.pair(&branch.sums);
        shape.is_dimmed = matches.as_ref().is_some_and(|matches| !matches[branch.key.index()]).into();
        let (parent, depth) = (flame.boxes.len() as u32, shape.depth + 1);
        flame.boxes.push(shape);
        flame.rows = flame.rows.max(depth);
        if depth >= request.most_rows || branch.total(profile) <= 0.0 {
            continue;
        }
        let wanted = request.zoom.get(shape.depth as usize).filter(|_| shape.depth == flame.zoom_depth);
        let (scale, mut left) = (f64::from(shape.width) / branch.total(profile), f64::from(shape.left));
        let least = request.least_share / scale;
        let mut children = branch.children(profile);
        children.retain(|child| child.total(profile) > 0.0);
        pace.after(64 + children.len()).await;
        if let Some(place) = wanted.and_then(|&id| children.iter().position(|child| child.id(profile, shape.id) == id))
        {
            let child = children.swap_remove(place);
            flame.zoom_depth = depth;
            waiting.push_mut((child, FlameBox { parent, depth, ..shape })).1.id = request.zoom[shape.depth as usize];
            continue;
        }
        // A gap in their place would pass for the parent's own weight.
        let (wide, narrow): (Vec<_>, Vec<_>) = children.into_iter().partition(|child| child.total(profile) >= least);
        let rest = Branch::in_place_of(KeyId::NARROW, &narrow).filter(|rest| rest.total(profile) >= least);
        let name = |branch: &Branch| profile.keys.name(branch.key);
        let wide = sorted_by(wide, |a, b| b.total(profile).total_cmp(&a.total(profile)).then(name(a).cmp(name(b))));
        for child in wide.into_iter().chain(rest) {
            // With negative weights among them, children can outweigh their parent.
            let width = (child.total(profile) * scale).min(f64::from(shape.left + shape.width) - left);
            let placed = FlameBox {
                id: child.id(profile, shape.id),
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

fn matched_weight(profile: &Profile, matches: &[bool]) -> f64 {
    let (mut holds_match, mut weight) = (vec![false; profile.tree.count()], 0.0);
    for_each(profile.tree.steps_from(0), |(stack, caller, key): (StackId, StackId, _)| {
        holds_match[stack.index()] = holds_match[caller.index()] || matches[key.index()];
        if holds_match[stack.index()] && !holds_match[caller.index()] {
            weight += profile.pair(profile.total(stack))[1];
        }
    });
    weight
}
