//! The zoom index: sums up any range of a list in time that grows with the logarithm of its length.

use std::ops::Range;

use crate::batches::for_each;

const LEAF_LEN: usize = 32;
const FAN_OUT: usize = 8;

/// `merge` must be associative and commutative, with `EMPTY` as its identity.
pub trait Summary: Copy {
    const EMPTY: Self;
    #[must_use]
    fn merge(self, other: Self) -> Self;
}

/// Level 0 has a node for each whole leaf of items, and each later level one for every `FAN_OUT` nodes below.
pub struct Mipmap<S> {
    levels: Box<[Box<[S]>]>,
}

impl<S: Summary> Mipmap<S> {
    pub fn new(len: usize, item: impl Fn(usize) -> S) -> Self {
        let mut levels = Vec::new();
        let mut level = Vec::with_capacity(len / LEAF_LEN);
        for_each(0..len / LEAF_LEN, |leaf| level.push(sum((leaf * LEAF_LEN..(leaf + 1) * LEAF_LEN).map(&item))));
        let mut level = level.into_boxed_slice();
        while !level.is_empty() {
            let above = level.chunks_exact(FAN_OUT).map(|nodes| sum(nodes.iter().copied())).collect();
            levels.push(std::mem::replace(&mut level, above));
        }
        Self { levels: levels.into() }
    }

    /// `item` must be the function that the mipmap was built with.
    #[inline]
    pub fn summarize(&self, range: Range<usize>, item: impl Fn(usize) -> S) -> S {
        let (edges, mut nodes) = split(range, LEAF_LEN);
        let mut total = S::EMPTY;
        for edge in edges {
            total = total.merge(sum(edge.map(&item)));
        }
        for level in &self.levels {
            if nodes.is_empty() {
                break;
            }
            let (edges, above) = split(nodes, FAN_OUT);
            for edge in edges {
                total = total.merge(sum(level[edge].iter().copied()));
            }
            nodes = above;
        }
        total
    }
}

#[inline]
fn sum<S: Summary>(parts: impl Iterator<Item = S>) -> S {
    parts.fold(S::EMPTY, S::merge)
}

/// The ragged ends of a range, and the whole groups between them.
#[inline]
fn split(range: Range<usize>, group: usize) -> ([Range<usize>; 2], Range<usize>) {
    let whole = range.start.div_ceil(group)..range.end / group;
    if whole.is_empty() {
        ([range, 0..0], 0..0)
    } else {
        ([range.start..whole.start * group, whole.end * group..range.end], whole)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Summary for u64 {
        const EMPTY: Self = 0;
        fn merge(self, other: Self) -> Self {
            self + other
        }
    }

    #[test]
    fn agrees_with_a_plain_scan() {
        let mut rng = fastrand::Rng::with_seed(4);
        for len in [0, 1, 31, 32, 256, 2048, 20_001] {
            let items: Vec<u64> = (0..len).map(|_| rng.u64(..1 << 40)).collect();
            let mipmap = Mipmap::new(len, |index| items[index]);
            for _ in 0..500 {
                let start = rng.usize(..=len);
                let range = start..rng.usize(start..=len);
                assert_eq!(mipmap.summarize(range.clone(), |index| items[index]), items[range].iter().sum::<u64>());
            }
        }
    }
}
