//! A profile as a tree that is unfolded on demand, from the roots or from the leaves. The whole inverted tree can be
//! many times the size of the profile, so it is never built.

use foldhash::HashMap;

use super::{
    keys::{KeyId, stable_hash},
    measures::{COUNT, add},
    profile::Profile,
};
use crate::{model::StackId, store::for_each};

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
    pub const ROOT_ID: u64 = 0;

    pub fn root(profile: &Profile, is_inverted: bool) -> Self {
        let members = if is_inverted { Members::Leaves } else { Members::Stack(StackId::EMPTY) };
        Self { key: KeyId::ALL, sums: profile.sums(StackId::EMPTY).into(), members }
    }

    /// One that stands for several, and has no children.
    pub fn in_place_of(key: KeyId, branches: &[Self]) -> Option<Self> {
        let mut sums = vec![0.0; branches.first()?.sums.len()];
        branches.iter().for_each(|branch| add(&mut sums, &branch.sums));
        Some(Self { key, sums, members: Members::Ends(Vec::new()) })
    }

    /// It depends on the path alone, so it holds under any lens.
    pub fn id(&self, profile: &Profile, parent_id: u64) -> u64 {
        Self::id_of(profile, self.key, parent_id)
    }

    pub fn id_of(profile: &Profile, key: KeyId, parent_id: u64) -> u64 {
        stable_hash(&[], &[parent_id, profile.keys.stable_id(key)])
    }

    pub fn totals(&self) -> &[f64] {
        &self.sums[self.sums.len() / 2..]
    }

    pub fn total(&self, profile: &Profile) -> f64 {
        profile.weight(self.totals())
    }

    pub fn has_children(&self, profile: &Profile) -> bool {
        match &self.members {
            Members::Stack(stack) => profile.first_callee(*stack).is_some(),
            Members::Leaves => true,
            Members::Ends(ends) => ends.iter().any(|&(_, rest)| rest != StackId::EMPTY),
        }
    }

    /// In no particular order.
    pub fn children(&self, profile: &Profile) -> Vec<Self> {
        let branch =
            |stack| Self { key: profile.key(stack), sums: profile.sums(stack).into(), members: Members::Stack(stack) };
        match &self.members {
            Members::Stack(stack) => profile.callees(*stack).map(branch).collect(),
            Members::Leaves => by_next_frame(profile, &mut profile.leaves().map(|leaf| (leaf, leaf))),
            Members::Ends(ends) => by_next_frame(profile, &mut ends.iter().copied()),
        }
    }
}

fn by_next_frame(profile: &Profile, ends: &mut dyn Iterator<Item = (StackId, StackId)>) -> Vec<Branch> {
    let (mut branches, mut places, width) = (Vec::new(), HashMap::default(), profile.measures.width());
    for_each(ends, |(leaf, rest)| {
        let Some((caller, key)) = profile.tree.split(rest) else { return };
        let place = *places.entry(key).or_insert_with(|| {
            branches.push(Branch { key, sums: vec![0.0; 2 * width], members: Members::Ends(Vec::new()) });
            branches.len() - 1
        });
        let Branch { sums, members, .. } = &mut branches[place];
        // Only a leaf has weight of its own, but every branch has the calls of its leaf.
        if leaf == rest {
            add(sums, profile.own(leaf));
        } else {
            profile.measures.places(COUNT).for_each(|count| sums[count] += profile.own(leaf)[count]);
        }
        profile.measures.add_to_total(profile.own(leaf), &mut sums[width..]);
        profile.measures.unfold_overlap(&mut sums[width..]);
        if let Members::Ends(ends) = members {
            ends.push((leaf, caller));
        }
    });
    branches
}
