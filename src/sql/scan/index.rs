//! Chooses the rows that are worth testing. SQLite makes no automatic index on a virtual table, so this does.

use std::{ops::Range, rc::Rc};

use api::sql::Value;
use itertools::Itertools;

use super::{estimate::distinct, filter::Scan, sort::sort};
use crate::{
    limits::Stop,
    relation::{Condition, Selection, SortKey, Usage},
    table::{Column, Lookup, Table, Values},
};

/// Sorting a row costs about as much as testing this many.
const SORT_WORK: u64 = 8;
/// Likewise for testing a row that an index has found.
const LOOKUP_WORK: u64 = 8;

pub fn partition_index<'c>(table: &Table, column: &'c Column, value: &Lookup<usize>) -> &'c [u32] {
    column.index.get_or_init(|| {
        let values = (0..table.partitions.count()).map(&**value).zip(0..);
        values.sorted_by(|a, b| a.0.compare(&b.0)).map(|(_, partition)| partition).collect()
    })
}

fn row_index<'t>(table: &'t Table, column: usize) -> Result<&'t [u32], Stop> {
    let index = &table.columns[column].index;
    if index.get().is_none() {
        let mut rows = Vec::new();
        Scan::new(table, all_rows(table), Vec::new(), None).fill(&mut rows, usize::MAX)?;
        sort(table, &mut rows, &[SortKey { column, is_descending: false }])?;
        _ = index.set(rows);
    }
    Ok(index.get().map_or(&[], Vec::as_slice))
}

fn all_rows(table: &Table) -> Vec<Range<u32>> {
    std::iter::once(0..table.partitions.row_count()).collect()
}

/// For each of `wanted`, the entries of an index that have it.
fn find<'i, 'v>(index: &'i [u32], value: impl Fn(u32) -> Value<'v>, wanted: &[Value]) -> Vec<&'i [u32]> {
    let entries = |wanted: &Value| {
        let rest = &index[index.partition_point(|&entry| value(entry).compare(wanted).is_lt())..];
        // Few entries have any one value, as a rule.
        let mut reach = 1;
        while reach < rest.len() && value(rest[reach]).compare(wanted).is_eq() {
            reach *= 4;
        }
        &rest[..rest[..reach.min(rest.len())].partition_point(|&entry| value(entry).compare(wanted).is_eq())]
    };
    wanted.iter().map(entries).collect()
}

fn in_order(entries: Vec<&[u32]>) -> Vec<u32> {
    let mut all = entries.concat();
    all.sort_unstable();
    all
}

fn runs(rows: Vec<u32>) -> Vec<Range<u32>> {
    rows.chunk_by(|a, b| a + 1 == *b).map(|run| run[0]..run[run.len() - 1] + 1).collect()
}

fn by_id(table: &Table, conditions: &[Condition]) -> Option<Vec<Range<u32>>> {
    let tests =
        conditions.iter().filter(|condition| matches!(table.columns[condition.column].values, Values::RowNumber));
    let (tests, count) = (tests.map(|condition| &condition.test), table.partitions.row_count());
    if let Some(ids) = tests.clone().find_map(|test| test.values()) {
        let rows = ids.iter().filter_map(|id| u32::try_from(id.as_integer()?).ok()).filter(|&row| row < count);
        return Some(runs(rows.dedup().collect()));
    }
    let clamped = |id: i64| id.clamp(0, count.into()) as u32;
    let ranges = tests.filter_map(|test| test.integer_range());
    let ranges = ranges.map(|range| clamped(*range.start())..clamped(range.end().saturating_add(1)));
    ranges.reduce(|a, b| a.start.max(b.start)..a.end.min(b.end)).map(|range| Vec::from([range]))
}

/// None unless scans have cost more than an index would have, and it finds fewer rows than they have tested.
fn by_row_index(table: &Table, Selection { conditions, usage, .. }: &Selection) -> Result<Option<Vec<u32>>, Stop> {
    let is_of_rows =
        |column: usize| !matches!(table.columns[column].values, Values::PerPartition(_) | Values::RowNumber);
    let equalities = conditions.iter().filter_map(|Condition { column, test }| Some((*column, test.values()?)));
    let is_due = usage.work.get() > SORT_WORK * u64::from(table.partitions.row_count());
    let best = equalities
        .filter(|&(column, _)| is_due && is_of_rows(column))
        .max_by_key(|&(column, _)| distinct(table, column));
    let Some((column, wanted)) = best else { return Ok(None) };
    let found = find(row_index(table, column)?, |row| table.value(column, table.partitions.locate(row)), wanted);
    let count: usize = found.iter().map(|rows| rows.len()).sum();
    Ok((count as u64 * LOOKUP_WORK <= usage.work.get() / usage.scans.get().max(1) as u64).then(|| in_order(found)))
}

fn by_partition_index(table: &Table, conditions: &[Condition]) -> Option<Vec<Range<u32>>> {
    let found = conditions.iter().filter_map(|Condition { column, test }| {
        let column = &table.columns[*column];
        let (Values::PerPartition(value), wanted) = (&column.values, test.values()?) else { return None };
        Some(find(partition_index(table, column, value), |partition| value(partition as usize), wanted))
    });
    let fewest = found.min_by_key(|found| found.iter().map(|partitions| partitions.len()).sum::<usize>())?;
    Some(in_order(fewest).into_iter().map(|partition| table.partitions.rows_of(partition as usize)).collect())
}

/// With the usage to which the work of testing them counts.
pub type Candidates = (Vec<Range<u32>>, Option<Rc<Usage>>);

pub fn candidates(table: &Table, selection: &Selection) -> Result<Candidates, Stop> {
    let Selection { conditions, usage, argument, .. } = selection;
    if table.rows_for.is_none()
        && let Some(rows) = by_row_index(table, selection)?
    {
        return Ok((runs(rows), None));
    }
    usage.scans.update(|scans| scans + 1);
    let ranges = match &table.rows_for {
        Some(rows_for) => runs(argument.map(rows_for).unwrap_or_default()),
        None => by_id(table, conditions)
            .or_else(|| by_partition_index(table, conditions))
            .unwrap_or_else(|| all_rows(table)),
    };
    Ok((ranges, Some(usage.clone())))
}
