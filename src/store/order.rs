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

/// Sorts by `rank`, and then by `tie`. Far faster on a million items, since it mostly moves plain integers.
pub fn sorted_by_rank<T: Copy>(items: &[T], rank: impl Fn(&T) -> u64, tie: impl Fn(&T, &T) -> Ordering) -> Vec<T> {
    let index_mask = (items.len() as u64).next_power_of_two() - 1;
    let mut order: Vec<u64> = items.iter().zip(0..).map(|(item, index)| rank(item) & !index_mask | index).collect();
    order.sort_unstable();
    for near in order.chunk_by_mut(|a, b| a ^ b <= index_mask) {
        near.iter_mut().for_each(|entry| *entry &= index_mask);
        sort_indexes(near, &|a, b| rank(&items[a]).cmp(&rank(&items[b])).then_with(|| tie(&items[a], &items[b])));
    }
    order.into_iter().map(|index| items[index as usize]).collect()
}

/// A rank that orders floats, and keeps its high bits for what matters most.
pub fn rank_of(number: f64) -> u64 {
    let bits = (number + 0.0).to_bits();
    if number < 0.0 { !bits } else { bits | 1 << 63 }
}
