//! A list of records in packed pages: no allocation grows with the list, so none has to move.

use std::ops::Range;

use crate::{batches::for_each, page::Page, record::Record};

const PAGE_LEN: usize = 1024;

pub struct Packed<R: Record> {
    pages: Vec<Page<R>>,
    len: usize,
    /// Records that wait for a full page. They cannot be read until [`Packed::seal`].
    tail: Vec<R>,
}

impl<R: Record> Default for Packed<R> {
    fn default() -> Self {
        Self { pages: Vec::new(), len: 0, tail: Vec::new() }
    }
}

impl<R: Record> FromIterator<R> for Packed<R> {
    fn from_iter<I: IntoIterator<Item = R>>(records: I) -> Self {
        let mut packed = Self::default();
        for_each(records.into_iter(), |record| packed.push(record));
        packed.seal()
    }
}

impl<R: Record> Packed<R> {
    #[inline]
    pub fn push(&mut self, record: R) {
        self.tail.push(record);
        self.len += 1;
        if self.tail.len() == PAGE_LEN {
            self.pack_tail();
        }
    }

    /// All records, whether or not it is sealed.
    #[inline(always)]
    pub fn pushed(&self) -> impl Iterator<Item = R> {
        self.range(0..self.len - self.tail.len()).chain(self.tail.iter().copied())
    }

    /// Before it is sealed, keeps only the first `len` records.
    pub fn truncate(&mut self, len: usize) {
        if len < self.pages.len() * PAGE_LEN {
            self.tail = self.range(len - len % PAGE_LEN..len).collect();
            self.pages.truncate(len / PAGE_LEN);
        }
        self.len = self.len.min(len);
        self.tail.truncate(self.len % PAGE_LEN);
    }

    /// Ends the pushing and starts the reading.
    #[must_use]
    pub fn seal(mut self) -> Self {
        if !self.tail.is_empty() {
            self.pack_tail();
        }
        self.tail = Vec::new();
        self.pages.shrink_to_fit();
        self
    }

    #[inline(never)]
    fn pack_tail(&mut self) {
        self.pages.push(Page::new(&self.tail, 0..self.tail.len()));
        self.tail.clear();
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline(always)]
    pub fn at(&self, index: usize) -> R {
        self.pages[index / PAGE_LEN].get(index % PAGE_LEN)
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Option<R> {
        if index < self.len { Some(self.at(index)) } else { None }
    }

    #[inline(always)]
    pub fn range(&self, range: Range<usize>) -> impl DoubleEndedIterator<Item = R> + ExactSizeIterator {
        range.map(
            #[inline(always)]
            |index| self.at(index),
        )
    }

    #[inline(always)]
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = R> + ExactSizeIterator {
        self.range(0..self.len)
    }

    /// Visits the records of `range` until `visit` returns false. It is quicker than an iterator, which looks up the page
    /// of each.
    #[inline(always)]
    pub fn visit_while(&self, mut range: Range<usize>, mut visit: impl FnMut(usize, R) -> bool) {
        while !range.is_empty() {
            let (page, end) = (self.pages[range.start / PAGE_LEN].view(), (range.start / PAGE_LEN + 1) * PAGE_LEN);
            for index in range.start..range.end.min(end) {
                if !visit(index, page.get(index % PAGE_LEN)) {
                    return;
                }
            }
            range.start = end;
        }
    }

    /// The first index from `from` on whose record is not `before`. It gallops, so a near answer is cheap.
    #[inline]
    pub fn partition_point(&self, from: usize, before: impl Fn(R) -> bool) -> usize {
        let (mut low, mut high, mut step) = (from, from, 1);
        while high < self.len && before(self.at(high)) {
            low = high + 1;
            high += step;
            step *= 4;
        }
        high = high.min(self.len);
        while low < high {
            let middle = low + (high - low) / 2;
            if before(self.at(middle)) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        low
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::record;

    record! {
        struct Mixed {
            any: i64,
            constant: u32,
            optional: Option<u32>,
            real: f64,
        }
    }

    #[test]
    fn reads_back_like_a_vec_at_every_width() {
        let mut rng = fastrand::Rng::with_seed(1);
        for shift in 0..64 {
            let plain: Vec<_> = (0..rng.usize(1..3000))
                .map(|_| Mixed {
                    any: rng.i64(..) >> shift,
                    constant: 7,
                    optional: rng.bool().then(|| rng.u32(..)),
                    real: rng.f64() - 0.5,
                })
                .collect();
            let packed: Packed<_> = plain.iter().copied().collect();
            assert_eq!(packed.iter().collect::<Vec<_>>(), plain);
            assert_eq!(packed.get(plain.len()), None);
        }
    }

    #[test]
    fn truncates_like_a_vec() {
        let (mut rng, mut plain, mut packed) = (fastrand::Rng::with_seed(3), Vec::new(), Packed::default());
        for _ in 0..50 {
            for value in 0..rng.u32(..3000) {
                plain.push(value);
                packed.push(value);
            }
            let len = (plain.len() + 500).saturating_sub(rng.usize(..2000));
            plain.truncate(len);
            packed.truncate(len);
        }
        assert_eq!(packed.seal().iter().collect::<Vec<_>>(), plain);
    }

    #[test]
    fn searches_like_a_slice() {
        let mut rng = fastrand::Rng::with_seed(2);
        let mut plain: Vec<u32> = (0..5000).map(|_| rng.u32(..2000)).collect();
        plain.sort_unstable();
        let packed: Packed<_> = plain.iter().copied().collect();
        for _ in 0..5000 {
            let (from, limit) = (rng.usize(..=plain.len()), rng.u32(..2100));
            let expected = from + plain[from..].partition_point(|&value| value < limit);
            assert_eq!(packed.partition_point(from, |value| value < limit), expected);
        }
    }
}
