//! Tests rows against conditions: once for a partition, once for a dictionary's key, by binary search, or in batches.

use std::{
    ops::{Range, RangeInclusive},
    rc::Rc,
};

use super::BATCH;
use crate::{
    limits::Stop,
    relation::{Condition, Test, Usage},
    table::{Integers, Lookup, Place, Table, Values, integer},
};

/// The work of entering a partition, in rows.
const PARTITION_WORK: usize = 16;

enum RowTest<'s, 'a> {
    Within(&'s dyn Integers, RangeInclusive<i64>),
    Integer(&'s dyn Integers, Test),
    Keyed { keys: &'s dyn Integers, count: usize, value: &'s Lookup<'a, usize>, test: Test, verdicts: Verdicts },
    Other(usize, Test),
}

/// Whether each key passes. The list is made only once enough rows have been tested to pay for it.
#[derive(Default)]
struct Verdicts {
    known: Vec<Option<bool>>,
    tested: usize,
}

pub struct Scan<'s, 'a> {
    table: &'s Table<'a>,
    /// The row numbers that are still to be tested, the first last.
    candidates: Vec<Range<u32>>,
    of_partitions: Vec<(&'s Lookup<'a, usize>, Test)>,
    /// On columns that rise within a partition.
    searches: Vec<(&'s dyn Integers, RangeInclusive<i64>)>,
    /// The cheapest first.
    of_rows: Vec<RowTest<'s, 'a>>,
    /// It replaces the one before.
    bound: Option<(usize, RangeInclusive<i64>)>,
    usage: Option<Rc<Usage>>,
    indexes: Vec<u32>,
    values: Vec<i64>,
}

/// Keeps the indexes whose values pass. It has no branch, since the outcome is hard to predict.
#[inline(always)]
fn keep(indexes: &mut Vec<u32>, values: &[i64], mut passes: impl FnMut(i64) -> bool) {
    let mut kept = 0;
    for (place, &value) in values.iter().enumerate() {
        indexes[kept] = indexes[place];
        kept += usize::from(passes(value));
    }
    indexes.truncate(kept);
}

/// The indexes whose values are within `wanted`, where values rise with indexes.
fn narrowed(values: &dyn Integers, partition: usize, indexes: Range<u32>, wanted: &RangeInclusive<i64>) -> Range<u32> {
    let first_not = |Range { mut start, mut end }: Range<u32>, is_before: &dyn Fn(i64) -> bool| {
        while start < end {
            let middle = start + (end - start) / 2;
            if is_before(values.at(Place { partition, index: middle as usize })) {
                start = middle + 1;
            } else {
                end = middle;
            }
        }
        start
    };
    let start = first_not(indexes.clone(), &|value| value < *wanted.start());
    start..first_not(start..indexes.end, &|value| value <= *wanted.end())
}

impl<'s, 'a> Scan<'s, 'a> {
    /// `candidates` are in order. `usage` is told of the work.
    pub fn new(
        table: &'s Table<'a>,
        mut candidates: Vec<Range<u32>>,
        conditions: Vec<Condition>,
        usage: Option<Rc<Usage>>,
    ) -> Self {
        candidates.reverse();
        let (of_partitions, searches, of_rows, indexes, values) = Default::default();
        let mut scan =
            Self { table, candidates, of_partitions, searches, of_rows, bound: None, usage, indexes, values };
        for Condition { column, test } in conditions {
            match (&table.columns[column].values, test.integer_range()) {
                (Values::PerPartition(value), _) => scan.of_partitions.push((value, test)),
                (Values::Integers { values, rises_in_partition: true }, Some(range)) => {
                    scan.searches.push((&**values, range))
                }
                (Values::Integers { values, .. }, Some(range)) => {
                    scan.of_rows.insert(0, RowTest::Within(&**values, range))
                }
                (Values::Integers { values, .. }, None) => scan.of_rows.push(RowTest::Integer(&**values, test)),
                (Values::Dictionary { keys, count, value }, _) => {
                    let verdicts = Verdicts::default();
                    scan.of_rows.insert(0, RowTest::Keyed { keys: &**keys, count: *count, value, test, verdicts });
                }
                (Values::RowNumber | Values::PerRow(_), _) => scan.of_rows.push(RowTest::Other(column, test)),
            }
        }
        scan.of_rows.extend(table.has_row.as_deref().map(|has_row| RowTest::Within(has_row, 1..=1)));
        scan
    }

    /// From here on, rows must also have a value within `range` in this column of integers.
    pub fn set_bound(&mut self, column: usize, range: RangeInclusive<i64>) {
        self.bound = Some((column, range));
    }

    fn bound(&self) -> Option<(&'s dyn Integers, bool, RangeInclusive<i64>)> {
        let (column, range) = self.bound.clone()?;
        let Values::Integers { values, rises_in_partition } = &self.table.columns[column].values else { return None };
        Some((&**values, *rises_in_partition, range))
    }

    /// Adds rows until there are `wanted`, or more. Says whether any are left to test.
    pub fn fill(&mut self, rows: &mut Vec<u32>, wanted: usize) -> Result<bool, Stop> {
        let partitions = &self.table.partitions;
        while rows.len() < wanted
            && let Some(range) = self.candidates.pop()
        {
            if range.is_empty() {
                continue;
            }
            let partition = partitions.locate(range.start).partition;
            let Range { start: first, end } = partitions.rows_of(partition);
            self.candidates.extend((range.end > end).then_some(end..range.end));
            let mut rest = self.narrow(partition, range.start - first..range.end.min(end) - first);
            self.spend(PARTITION_WORK)?;
            while !rest.is_empty() && rows.len() < wanted {
                let batch = rest.start..rest.end.min(rest.start.saturating_add(BATCH as u32));
                rest.start = batch.end;
                self.spend(batch.len())?;
                self.test(partition, batch);
                rows.try_reserve(self.indexes.len()).map_err(|_| Stop::Memory)?;
                rows.extend(self.indexes.iter().map(|index| first + index));
            }
            self.candidates.extend((!rest.is_empty()).then_some(first + rest.start..first + rest.end));
        }
        Ok(!self.candidates.is_empty())
    }

    fn spend(&self, work: usize) -> Result<(), Stop> {
        self.usage.as_ref().inspect(|usage| usage.work.update(|sum| sum + work as u64));
        self.table.limits.spend(work)
    }

    fn narrow(&self, partition: usize, indexes: Range<u32>) -> Range<u32> {
        let is_kept = (self.table.has_partition)(partition)
            && self.of_partitions.iter().all(|(value, test)| test.passes(&value(partition)));
        let bound = self.bound().filter(|&(_, rises, _)| rises).map(|(values, _, range)| (values, range));
        let searches = self.searches.iter().chain(&bound);
        searches.fold(if is_kept { indexes } else { 0..0 }, |indexes, (values, wanted)| {
            narrowed(*values, partition, indexes, wanted)
        })
    }

    /// Leaves those of `batch` that pass in `self.indexes`.
    #[inline(never)]
    fn test(&mut self, partition: usize, batch: Range<u32>) {
        let mut bound =
            self.bound().filter(|&(_, rises, _)| !rises).map(|(values, _, range)| RowTest::Within(values, range));
        let Self { table, of_rows, indexes, values, .. } = self;
        indexes.clear();
        indexes.extend(batch);
        for row_test in bound.iter_mut().chain(of_rows) {
            values.clear();
            match row_test {
                RowTest::Within(column, range) => {
                    column.read(partition, indexes, values);
                    let (low, high) = (*range.start(), *range.end());
                    keep(indexes, values, |value| (low <= value) & (value <= high));
                }
                RowTest::Integer(column, test) => {
                    column.read(partition, indexes, values);
                    keep(indexes, values, |value| test.passes(&integer(value)));
                }
                RowTest::Keyed { keys, count, value, test, verdicts } => {
                    keys.read(partition, indexes, values);
                    verdicts.tested += indexes.len();
                    if verdicts.tested > *count / 64 {
                        verdicts.known.resize(*count, None);
                    }
                    let passes = |key: i64| test.passes(&value(key as usize));
                    keep(indexes, values, |key| match verdicts.known.get_mut(key as usize) {
                        Some(verdict) => *verdict.get_or_insert_with(|| passes(key)),
                        None => passes(key),
                    });
                }
                RowTest::Other(column, test) => indexes
                    .retain(|&index| test.passes(&table.value(*column, Place { partition, index: index as usize }))),
            }
        }
    }
}
