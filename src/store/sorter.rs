//! Takes records in any order and gives them back sorted, without ever holding them unpacked.
//!
//! Each page is sorted as it fills. Reading merges the pages and frees each one when it is spent. A page joins
//! the merge only when its first record is due, so nearly sorted input, the usual kind, merges two or three at once.

use std::{cmp::Reverse, collections::BinaryHeap};

use serde::{Deserialize, Serialize};

use crate::{order::InOrder, page::Page, record::Record};

const INDEX_BITS: u32 = 12;
const PAGE_LEN: usize = 1 << INDEX_BITS;

/// Below this, a page costs more than its records do.
const MIN_PAGE: usize = 32;

pub trait Ordered: Record {
    type TieBreak: Ord + Copy;
    /// The main sort key, and what settles ties. Records with equal keys come back in no particular order.
    fn key(&self) -> (i64, Self::TieBreak);
}

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Sorter<R: Ordered> {
    pages: Vec<Page<R>>,
    packed_bytes: u64,
    #[serde(with = "as_bits")]
    tail: Vec<R>,
}

mod as_bits {
    use serde::{Deserialize, Deserializer, Serializer};

    use super::Record;

    pub fn serialize<R: Record, S: Serializer>(records: &[R], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(records.iter().map(R::to_bits))
    }

    pub fn deserialize<'de, R: Record, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<R>, D::Error> {
        Ok(Vec::deserialize(deserializer)?.into_iter().map(R::from_bits).collect())
    }
}

impl<R: Ordered> Default for Sorter<R> {
    fn default() -> Self {
        Self { pages: Vec::new(), packed_bytes: 0, tail: Vec::new() }
    }
}

impl<R: Ordered> Sorter<R> {
    #[inline]
    pub fn push(&mut self, record: R) {
        self.tail.push(record);
        if self.tail.len() == PAGE_LEN {
            self.pack_tail();
        }
    }

    pub fn is_empty(&self) -> bool {
        self.pages.is_empty() && self.tail.is_empty()
    }

    /// Packs what waits for a full page, so that thousands of half-filled sorters stay small.
    pub fn compact(&mut self) {
        if self.tail.len() >= MIN_PAGE {
            self.pack_tail();
        }
        self.tail.shrink_to_fit();
    }

    #[inline(never)]
    fn pack_tail(&mut self) {
        let order = sorted_indexes(&self.tail);
        self.add_page(Page::new(&self.tail, order.iter().map(|&index| index as usize)));
        self.tail.clear();
    }

    fn add_page(&mut self, page: Page<R>) {
        self.packed_bytes += page.size_in_bytes() as u64;
        self.pages.push(page);
    }

    pub fn bytes(&self) -> u64 {
        self.packed_bytes + size_of_val(&self.tail[..]) as u64
    }

    /// Adds the records of `other` as `translate` changes them. It must keep their keys.
    #[inline(never)]
    pub fn append(&mut self, other: Self, translate: impl Fn(R) -> R) {
        let mut records = Vec::new();
        for page in other.pages {
            records.clear();
            records.extend((0..page.len()).map(|index| translate(page.get(index))));
            self.add_page(Page::new(&records, 0..records.len()));
        }
        other.tail.into_iter().for_each(|record| self.push(translate(record)));
    }

    /// Visits the packed records, page by page from `first_page` on, and returns the number of the next page.
    #[inline(always)]
    pub fn peek_from(&self, first_page: usize, mut visit: impl FnMut(R)) -> usize {
        for page in &self.pages[first_page..] {
            (0..page.len()).for_each(|index| visit(page.get(index)));
        }
        self.pages.len()
    }

    /// About `count` of the packed records, evenly spread.
    pub fn sample(&self, count: usize) -> impl Iterator<Item = R> {
        let stride = self.pages.iter().map(Page::len).sum::<usize>() / count.max(1) + 1;
        self.pages.iter().flat_map(move |page| (0..page.len()).step_by(stride).map(|index| page.get(index)))
    }

    pub fn into_sorted(mut self) -> Merge<R> {
        if !self.tail.is_empty() {
            self.pack_tail();
        }
        let waiting: Vec<_> = self.pages.iter().map(|page| page.get(0).key()).zip(0..).collect();
        let waiting = waiting.into_iter().in_order_by(|a, b| b.0.cmp(&a.0)).collect();
        Merge {
            waiting,
            cursors: self.pages.into_iter().map(|page| Some(Box::new(Cursor { page, next: 0 }))).collect(),
            paused: BinaryHeap::new(),
            current: None,
            earliest_other: i64::MIN,
            is_next_certain: false,
        }
    }
}

/// It is not generic, since a copy for each kind of record would add 3 kB to the download.
#[inline(never)]
fn sort_ties(indexes: &mut [u64], compare: &dyn Fn(u64, u64) -> std::cmp::Ordering) {
    indexes.sort_unstable_by(|&a, &b| compare(a, b));
}

/// Sorts plain integers that hold the main key above the index: several times faster than moving records.
fn sorted_indexes<R: Ordered>(records: &[R]) -> Vec<u64> {
    let keys = || records.iter().map(|record| record.key().0);
    let (low, high) = keys().fold((i64::MAX, i64::MIN), |(low, high), key| (low.min(key), high.max(key)));
    // Keys too far apart lose their low bits here, and are then told apart as ties.
    let lost_bits = INDEX_BITS.saturating_sub(high.abs_diff(low).leading_zeros());
    let mut order: Vec<u64> =
        keys().zip(0..).map(|(key, index)| key.abs_diff(low) >> lost_bits << INDEX_BITS | index).collect();
    order.sort_unstable();
    for tied in order.chunk_by_mut(|a, b| a >> INDEX_BITS == b >> INDEX_BITS) {
        tied.iter_mut().for_each(|entry| *entry %= PAGE_LEN as u64);
        if tied.len() > 1 {
            sort_ties(tied, &|a, b| (records[a as usize].key(), a).cmp(&(records[b as usize].key(), b)));
        }
    }
    order
}

/// The key of a page's next record, and the page's number.
type Head<R> = ((i64, <R as Ordered>::TieBreak), usize);

struct Cursor<R: Record> {
    page: Page<R>,
    next: usize,
}

pub struct Merge<R: Ordered> {
    /// By page. Empty for the current one, and for those that are spent.
    cursors: Vec<Option<Box<Cursor<R>>>>,
    /// Pages not yet begun, the next one last.
    waiting: Vec<Head<R>>,
    paused: BinaryHeap<Reverse<Head<R>>>,
    /// The page being read, which is never spent. It goes on while its main keys are below any other page's.
    current: Option<(usize, Box<Cursor<R>>)>,
    earliest_other: i64,
    /// The current page is known to have the next record, if there is any.
    is_next_certain: bool,
}

impl<R: Ordered> Merge<R> {
    #[inline(never)]
    fn switch_page(&mut self) {
        if let Some((page, cursor)) = self.current.take() {
            self.paused.push(Reverse((cursor.page.get(cursor.next).key(), page)));
            self.cursors[page] = Some(cursor);
        }
        let due = self.waiting.pop_if(|head| self.paused.peek().is_none_or(|first| *head < first.0));
        let first = due.or_else(|| self.paused.pop().map(|first| first.0));
        self.current = first.and_then(|(_, page)| Some((page, self.cursors[page].take()?)));
        let other_heads = self.waiting.last().into_iter().chain(self.paused.peek().map(|first| &first.0));
        self.earliest_other = other_heads.map(|((main, _), _)| *main).min().unwrap_or(i64::MAX);
    }
}

impl<R: Ordered> Iterator for Merge<R> {
    type Item = R;

    #[inline(always)]
    fn next(&mut self) -> Option<R> {
        let record = self.peek()?;
        self.skip_peeked();
        Some(record)
    }
}

impl<R: Ordered> Merge<R> {
    /// The next record. Unlike with [`std::iter::Peekable`], only the fields that the caller uses are read.
    #[inline(always)]
    pub fn peek(&mut self) -> Option<R> {
        if !self.is_next_certain {
            self.settle_next();
        }
        let (_, cursor) = self.current.as_ref()?;
        Some(cursor.page.get(cursor.next))
    }

    #[inline(always)]
    fn settle_next(&mut self) {
        self.is_next_certain = true;
        if !matches!(&self.current, Some((_, cursor)) if cursor.page.get(cursor.next).key().0 < self.earliest_other) {
            if self.current.is_none() && self.waiting.is_empty() && self.paused.is_empty() {
                return;
            }
            self.switch_page();
        }
    }

    #[inline(always)]
    fn skip_peeked(&mut self) {
        self.is_next_certain = false;
        if let Some((_, cursor)) = &mut self.current {
            cursor.next += 1;
            if cursor.next == cursor.page.len() {
                self.current = None;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::record;

    record! {
        struct Entry {
            time: i64,
            serial: u32,
        }
    }

    impl Ordered for Entry {
        type TieBreak = u32;
        fn key(&self) -> (i64, u32) {
            (self.time, self.serial)
        }
    }

    #[test]
    fn agrees_with_a_plain_sort() {
        let mut rng = fastrand::Rng::with_seed(3);
        for disorder in [1, 50, 100_000, i64::MAX / 2] {
            let mut plain: Vec<_> = (0..20_000)
                .map(|serial| Entry { time: i64::from(serial / 3) + rng.i64(-disorder..disorder), serial })
                .collect();
            let mut sorter = Sorter::default();
            for &entry in &plain {
                sorter.push(entry);
                if rng.u32(..5000) == 0 {
                    sorter.compact();
                }
            }
            plain.sort_by_key(Entry::key);
            assert_eq!(sorter.into_sorted().collect::<Vec<_>>(), plain);
        }
    }
}
