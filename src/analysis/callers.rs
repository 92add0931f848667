//! Who calls a chain of frames, and whom it calls.
//!
//! Each stack's weight goes to the neighbours of the chain's innermost occurrence in it. So the callers add up to the
//! chain's total, as do the callees with the chain's own weight.

use std::rc::Rc;

use super::{
    keys::KeyId,
    lens::Function,
    listing::Order,
    measures::{COUNT, FILTERED_OUT, add},
    profile::Profile,
    sheet::Sheet,
};
use crate::store::for_each;

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Callers,
    Callees,
}

pub fn neighbours(profile: &Rc<Profile>, chain: &[Function], side: Side, order: Order) -> Sheet {
    let Profile { keys, tree, measures, .. } = &**profile;
    // Most stacks fail this test, and need no comparing of texts.
    let is_innermost: Vec<_> = keys.ids().map(|key| chain.last().is_some_and(|it| keys.is(key, it))).collect();
    let (mut sheet, mut whole) = (Sheet::new(profile.clone(), keys.ids().len()), vec![0.0; measures.width()]);
    // For each stack that holds the chain, the row that its weight goes to.
    let mut rows = vec![None; tree.count()];
    let mut ends_chain = vec![false; tree.count()];
    let mut of_chain = vec![0.0; measures.width()];
    for_each(tree.steps_from(0), |(stack, caller, key)| {
        let mut frames = tree.unwind(caller).map(|(_, key)| key);
        let is_end = is_innermost[key.index()]
            && chain.iter().rev().skip(1).all(|function| frames.next().is_some_and(|key| keys.is(key, function)));
        let (own, follows_end) = (profile.own(stack), ends_chain[caller.index()]);
        let row = match side {
            Side::Callers if is_end => Some(frames.next().unwrap_or(KeyId::ROOT)),
            Side::Callees if is_end => Some(KeyId::OWN),
            Side::Callees if follows_end => Some(key),
            _ => rows[caller.index()],
        };
        (rows[stack.index()], ends_chain[stack.index()]) = (row, is_end);
        let Some(row) = row else { return };
        measures.add_to_total(own, &mut whole);
        if row == KeyId::OWN {
            add(sheet.sums_mut(row.0).1, own);
            add(&mut of_chain, own);
            let mut filtered_out = vec![0.0; own.len()];
            measures.places(FILTERED_OUT).for_each(|place| filtered_out[place] = own[place]);
            measures.add_to_total(&filtered_out, sheet.sums_mut(KeyId::FILTERED_OUT.0).1);
        } else {
            measures.add_to_total(own, sheet.sums_mut(row.0).1);
        }
        // The count is of the calls between the two, which recursion does not hide.
        let counted = match side {
            Side::Callers if is_end => row,
            Side::Callees if follows_end => key,
            _ => return,
        };
        measures.places(COUNT).for_each(|count| sheet.sums_mut(counted.0).0[count] += own[count]);
    });
    sheet.caller = (side == Side::Callees).then_some(of_chain);
    sheet.list_keys(order, &whole, |_, _, _| true);
    sheet
}
