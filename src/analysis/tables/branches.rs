//! A call tree as a tree that is unfolded on demand, from the roots or from the leaves. The whole inverted tree can be
//! many times the size of the call tree, so it is never built.

use foldhash::HashMap;
use model::StackId;
use store::for_each;

use crate::{
    aggregate::{
        call_tree::CallTree,
        metric_set::{COUNT, add},
    },
    keys::{location::stable_hash, table::KeyId},
};

pub struct Branch {
    pub key: KeyId,
    /// Its own, then its totals.
    pub sums: Vec<f64>,
    members: Members,
}

enum Members {
    Stack(StackId),
    /// The root of the inverted tree.
    Leaves,
    /// Stacks that end alike, each with the prefix of it that is still to be unfolded.
    Ends(Vec<(StackId, StackId)>),
}

impl Branch {
    pub fn root(call_tree: &CallTree, is_inverted: bool) -> Self {
        let members = if is_inverted { Members::Leaves } else { Members::Stack(StackId::EMPTY) };
        Self { key: KeyId::ALL, sums: call_tree.sums(StackId::EMPTY).into(), members }
    }

    /// One that stands for several, and has no children.
    pub fn in_place_of(key: KeyId, branches: &[Self]) -> Option<Self> {
        let mut sums = vec![0.0; branches.first()?.sums.len()];
        branches.iter().for_each(|branch| add(&mut sums, &branch.sums));
        Some(Self { key, sums, members: Members::Ends(Vec::new()) })
    }

    /// It depends on the path alone, so it holds under any scope.
    pub fn id(&self, call_tree: &CallTree, parent_id: u64) -> u64 {
        Self::id_of(call_tree, self.key, parent_id)
    }

    pub fn id_of(call_tree: &CallTree, key: KeyId, parent_id: u64) -> u64 {
        stable_hash(&[], &[parent_id, call_tree.keys.stable_id(key)])
    }

    pub fn totals(&self) -> &[f64] {
        &self.sums[self.sums.len() / 2..]
    }

    pub fn total(&self, call_tree: &CallTree) -> f64 {
        call_tree.weight(self.totals())
    }

    pub fn has_children(&self, call_tree: &CallTree) -> bool {
        match &self.members {
            Members::Stack(stack) => call_tree.first_callee(*stack).is_some(),
            Members::Leaves => true,
            Members::Ends(ends) => ends.iter().any(|&(_, rest)| rest != StackId::EMPTY),
        }
    }

    /// In no particular order.
    pub fn children(&self, call_tree: &CallTree) -> Vec<Self> {
        let branch = |stack| Self {
            key: call_tree.key(stack),
            sums: call_tree.sums(stack).into(),
            members: Members::Stack(stack),
        };
        match &self.members {
            Members::Stack(stack) => call_tree.callees(*stack).map(branch).collect(),
            Members::Leaves => by_next_frame(call_tree, &mut call_tree.leaves().map(|leaf| (leaf, leaf))),
            Members::Ends(ends) => by_next_frame(call_tree, &mut ends.iter().copied()),
        }
    }
}

fn by_next_frame(call_tree: &CallTree, ends: &mut dyn Iterator<Item = (StackId, StackId)>) -> Vec<Branch> {
    let (mut branches, mut places, width) = (Vec::new(), HashMap::default(), call_tree.metric_set.width());
    for_each(ends, |(leaf, rest)| {
        let Some((caller, key)) = call_tree.tree.split(rest) else { return };
        let place = *places.entry(key).or_insert_with(|| {
            branches.push(Branch { key, sums: vec![0.0; 2 * width], members: Members::Ends(Vec::new()) });
            branches.len() - 1
        });
        let Branch { sums, members, .. } = &mut branches[place];
        // Only a leaf has weight of its own, but every branch has the calls of its leaf.
        if leaf == rest {
            add(sums, call_tree.own(leaf));
        } else {
            call_tree.metric_set.places(COUNT).for_each(|count| sums[count] += call_tree.own(leaf)[count]);
        }
        call_tree.metric_set.add_to_total(call_tree.own(leaf), &mut sums[width..]);
        call_tree.metric_set.unfold_overlap(&mut sums[width..]);
        if let Members::Ends(ends) = members {
            ends.push((leaf, caller));
        }
    });
    branches
}
