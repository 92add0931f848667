//! Two wrappers around the standard sorts: one for a small download, and one for speed.

use std::cmp::Ordering;

#[inline(never)]
fn sorted_indexes(len: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut indexes: Vec<_> = (0..len).collect();
    indexes.sort_by(|&a, &b| compare(a, b));
    indexes
}

pub trait InOrder: Iterator + Sized {
    /// A stable sort. Each use of the standard one adds about 3 kB to the download, and all uses of this share one.
    fn in_order_by(self, compare: impl Fn(&Self::Item, &Self::Item) -> Ordering) -> std::vec::IntoIter<Self::Item> {
        let items: Vec<_> = self.collect();
        let indexes = sorted_indexes(items.len(), &|a, b| compare(&items[a], &items[b]));
        let mut items: Vec<_> = items.into_iter().map(Some).collect();
        Vec::from_iter(indexes.into_iter().filter_map(|index| items[index].take())).into_iter()
    }
}

impl<I: Iterator> InOrder for I {}

/// Sorts by `rank`, and then by `tie`. Far faster on a million items, since it mostly moves plain integers.
pub fn sorted_by_rank<T: Copy>(items: &[T], rank: impl Fn(&T) -> u64, tie: impl Fn(&T, &T) -> Ordering) -> Vec<T> {
    let index_mask = (items.len() as u64).next_power_of_two() - 1;
    let ranks: Vec<_> = items.iter().map(rank).collect();
    let mut order: Vec<u64> = ranks.iter().zip(0..).map(|(rank, index)| rank & !index_mask | index).collect();
    order.sort_unstable();
    for near in order.chunk_by_mut(|a, b| a ^ b <= index_mask) {
        near.iter_mut().for_each(|entry| *entry &= index_mask);
        near.sort_unstable_by(|&first, &second| {
            let (a, b) = (first as usize, second as usize);
            ranks[a].cmp(&ranks[b]).then_with(|| tie(&items[a], &items[b])).then(a.cmp(&b))
        });
    }
    order.into_iter().map(|index| items[index as usize]).collect()
}

/// A rank that orders floats, and keeps its high bits for what matters most.
pub fn rank_of(number: f64) -> u64 {
    let bits = (number + 0.0).to_bits();
    if number < 0.0 { !bits } else { bits | 1 << 63 }
}
