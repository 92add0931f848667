//! Sorts row numbers by columns. SQLite would copy each row to sort it, which takes ten times the time and the memory.

use api::sql::Value;
use store::for_each;

use super::BATCH;
use crate::{
    limits::{MAX_MEMORY, Stop, room_for},
    relation::SortKey,
    table::{Integers, NULL, Table, Values},
};

/// Fewer rows than this are sorted by comparing their values.
const MIN_RANKED: usize = 32;

/// A stable sort: one pass for each key, from the last.
pub fn sort(table: &Table, rows: &mut Vec<u32>, order: &[SortKey]) -> Result<(), Stop> {
    if rows.len() < 2 {
        return Ok(());
    }
    for &SortKey { column, is_descending } in order.iter().rev() {
        table.limits.spend(rows.len().saturating_mul(16))?;
        let is_worth_ranks = |count: usize| rows.len() >= MIN_RANKED.max(count / 64);
        *rows = match &table.columns[column].values {
            Values::Integers { values, .. } => {
                by_integers(rows, read(table, rows, &**values, |value| value)?, is_descending)?
            }
            Values::RowNumber => by_integers(rows, collected(rows.iter().map(|&row| row.into()))?, is_descending)?,
            Values::Dictionary { keys, count, value } if is_worth_ranks(*count) => {
                by_keys(rows, &read(table, rows, &**keys, |key| key as u32)?, *count, &**value, is_descending)?
            }
            Values::PerPartition(value) if is_worth_ranks(table.partitions.count()) => {
                let partitions = read(table, rows, &|partition: usize| move |_| partition as i64, |key| key as u32)?;
                by_keys(rows, &partitions, table.partitions.count(), &**value, is_descending)?
            }
            _ => {
                let value = |place: usize| table.value(column, table.partitions.locate(rows[place]));
                by_keys(rows, &collected(0..rows.len() as u32)?, rows.len(), &value, is_descending)?
            }
        };
    }
    Ok(())
}

fn collected<T>(items: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>, Stop> {
    let mut list = room_for(items.len())?;
    list.extend(items);
    Ok(list)
}

fn read<T>(table: &Table, rows: &[u32], column: &dyn Integers, convert: impl Fn(i64) -> T) -> Result<Vec<T>, Stop> {
    let (mut all, mut rest, mut partition) = (room_for(rows.len())?, rows, 0);
    let (mut indexes, mut values) = (Vec::new(), Vec::new());
    store::repeat(|| {
        let Some(&row) = rest.first() else { return false };
        partition = table.partitions.locate_near(row, partition).partition;
        let own = table.partitions.rows_of(partition);
        indexes.clear();
        indexes.extend(rest.iter().take(BATCH).take_while(|row| own.contains(row)).map(|row| row - own.start));
        values.clear();
        column.read(partition, &indexes, &mut values);
        all.extend(values.iter().map(|&value| convert(value)));
        rest = &rest[indexes.len()..];
        true
    });
    Ok(all)
}

/// A counting sort. Only the distinct values are compared.
fn by_keys<'a>(
    rows: &[u32],
    keys: &[u32],
    count: usize,
    value: &dyn Fn(usize) -> Value<'a>,
    is_descending: bool,
) -> Result<Vec<u32>, Stop> {
    let mut counts = collected(std::iter::repeat_n(0u32, count))?;
    for_each(keys.iter(), |&key| counts[key as usize] += 1);
    let (mut used, mut bytes) = (room_for(counts.iter().filter(|&&count| count > 0).count())?, 0);
    for key in (0..count).filter(|&key| counts[key] > 0) {
        let (value, _) = used.push_mut((value(key), key));
        bytes += value.as_text().map_or(0, str::len);
        if bytes > MAX_MEMORY {
            return Err(Stop::Memory);
        }
    }
    used.sort_unstable_by(|a, b| if is_descending { b.0.compare(&a.0) } else { a.0.compare(&b.0) });

    // Keys with equal values share a group, so that the sort stays stable.
    let (mut next_places, mut filled) = (room_for(used.len())?, 0);
    let mut groups = counts;
    for equal in used.chunk_by(|a, b| a.0.compare(&b.0).is_eq()) {
        next_places.push(filled);
        for &(_, key) in equal {
            filled += std::mem::replace(&mut groups[key], next_places.len() as u32 - 1);
        }
    }
    let mut sorted = collected(std::iter::repeat_n(0, rows.len()))?;
    for_each(rows.iter().zip(keys), |(&row, &key)| {
        let place = &mut next_places[groups[key as usize] as usize];
        sorted[*place as usize] = row;
        *place += 1;
    });
    Ok(sorted)
}

fn by_integers(rows: &[u32], mut keys: Vec<i64>, is_descending: bool) -> Result<Vec<u32>, Stop> {
    let known = keys.iter().copied().filter(|&key| key != NULL);
    let (min, max) = known.fold((i64::MAX, NULL), |(min, max), key| (min.min(key), max.max(key)));
    // NULL becomes the one below the least.
    let (min, max) = (min.min(max).saturating_sub(1), max);
    let rank = |key: i64| if is_descending { max.abs_diff(key.max(min)) } else { key.max(min).abs_diff(min) };
    let place_bits = usize::BITS - rows.len().leading_zeros();
    if max.abs_diff(min).leading_zeros() <= place_bits {
        let mut places = collected(0..rows.len() as u32)?;
        places.sort_unstable_by_key(|&place| (rank(keys[place as usize]), place));
        return collected(places.iter().map(|&place| rows[place as usize]));
    }
    for_each(keys.iter_mut().zip(0..), |(key, place)| *key = (rank(*key) << place_bits | place) as i64);
    keys.sort_unstable();
    collected(keys.iter().map(|key| rows[(key & ((1 << place_bits) - 1)) as usize]))
}
