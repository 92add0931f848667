//! One copy of the sorting code for all that is not hot. Each typed copy would add some 10 kB to the download.

use std::cmp::Ordering;

#[inline(never)]
pub(super) fn sort_indexes(indexes: &mut [u64], compare: &dyn Fn(usize, usize) -> Ordering) {
    indexes.sort_unstable_by(|&a, &b| compare(a as usize, b as usize).then(a.cmp(&b)));
}

/// Stable.
pub fn sorted_by<T>(items: Vec<T>, compare: impl Fn(&T, &T) -> Ordering) -> Vec<T> {
    let mut order: Vec<u64> = (0..items.len() as u64).collect();
    sort_indexes(&mut order, &|a, b| compare(&items[a], &items[b]));
    let mut items: Vec<_> = items.into_iter().map(Some).collect();
    order.into_iter().filter_map(|index| items[index as usize].take()).collect()
}
