//! Which branches of the call tree are open.

use api::tree::{RevealTarget, TreeExpansion};
use model::StackId;
use store::for_each;

use super::branches::Branch;
use crate::{aggregate::call_tree::CallTree, text::contains_ignoring_case};

/// The ids of the branches from the top down to the heaviest call of what is sought.
pub fn path_to_target(expansion: &TreeExpansion, call_tree: &CallTree) -> Option<Vec<u64>> {
    let (keys, (sought, _)) = (&call_tree.keys, expansion.sought.as_ref()?);
    let needle = if let RevealTarget::Name(text) = sought { text.to_lowercase() } else { String::new() };
    let mut is_sought = Vec::new();
    for_each(keys.ids(), |key| {
        is_sought.push(match sought {
            RevealTarget::Function(function) => keys.is(key, function),
            RevealTarget::Name(_) => contains_ignoring_case(keys.name(key), &needle),
        })
    });
    let mut heaviest = (0.0, StackId::EMPTY);
    for_each(call_tree.tree.steps_from(0).filter(|step| is_sought[step.2.index()]), |(stack, ..)| {
        let weight = call_tree.weight(call_tree.total(stack));
        heaviest = if weight > heaviest.0 { (weight, stack) } else { heaviest };
    });
    let mut way: Vec<_> = call_tree.tree.unwind(heaviest.1).map(|(_, key)| key).collect();
    // Bottom-up, a function that is never a leaf is found among the callers of its heaviest leaf.
    if expansion.is_inverted {
        let weight = |stack: &StackId| call_tree.weight(call_tree.total(*stack));
        let next = |&stack: &StackId| {
            let callee = call_tree.callees(stack).max_by(|a, b| weight(a).total_cmp(&weight(b)));
            callee.filter(|_| call_tree.weight(call_tree.own(stack)) == 0.0)
        };
        let downward = std::iter::successors(Some(heaviest.1).filter(|_| !way.is_empty()), next);
        way = downward.map(|stack| call_tree.key(stack)).collect();
    }
    let ids = way.iter().rev().scan(TreeExpansion::ROOT_ID, |id, &key| {
        *id = Branch::id_of(call_tree, key, *id);
        Some(*id)
    });
    Some(ids.collect())
}
