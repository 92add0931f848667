//! How long the slices of a row take, each clipped to the range.

use api::{
    histogram::{Bin, Distribution, DurationStats, Histogram},
    query::{AggregateQuery, QueryError, RowKey, SelectedRow},
};
use store::{Packed, YieldBudget};

use super::duration_stats::{Duration, duration_stats};
use crate::{
    aggregate::{
        observer::{ObservedEvent, Observer},
        pass::{aggregate, cached_call_tree},
        sides::sides_of_query,
    },
    context::Context,
    keys::table::KeyId,
};

/// By key, and then by side. The same query always gives its keys the same ids.
pub async fn stats(context: &Context, query: &AggregateQuery) -> Result<Vec<Option<DurationStats>>, QueryError> {
    let (mut by_key, sides) = (Vec::<Packed<Duration>>::new(), sides_of_query(query, &context.trace).len());
    let mut add = |seen: ObservedEvent| {
        if let Some(place) = seen.call_of.map(|key| key.index() * sides + seen.side) {
            by_key.resize_with(by_key.len().max(place + 1), Packed::default);
            by_key[place].push(Duration { nanoseconds: seen.weight as u64 });
        }
    };
    aggregate(context, query, Some(Observer { see: &mut add, with_instants: false })).await?;
    let (mut stats, mut budget) = (Vec::new(), YieldBudget::default());
    for durations in by_key {
        budget.after(durations.len() + 8).await;
        stats.push(duration_stats(durations));
    }
    Ok(stats)
}

const MAX_BINS: usize = 40;
const FINE_BINS_A_DOUBLING: f64 = 64.0;

/// None if what is selected has no slices.
pub async fn duration_histogram(
    context: &Context,
    query: &AggregateQuery,
    selected_row: &SelectedRow,
) -> Result<Option<Histogram>, QueryError> {
    let call_tree = cached_call_tree(context, query).await?;
    let Some(key) = call_tree.keys.picked(selected_row) else { return Ok(None) };
    histogram(context, query, key, call_tree.keys.row_key(key)).await
}

async fn histogram(
    context: &Context,
    query: &AggregateQuery,
    key: KeyId,
    row_key: RowKey,
) -> Result<Option<Histogram>, QueryError> {
    let new = |_| (Packed::default(), vec![Bin::default(); 64 * FINE_BINS_A_DOUBLING as usize]);
    let mut sides: Vec<_> = sides_of_query(query, &context.trace).iter().map(new).collect();
    let mut add = |ObservedEvent { id, weight, call_of, side, .. }| {
        if call_of == Some(key) {
            let (durations, fine) = &mut sides[side];
            durations.push(Duration { nanoseconds: weight as u64 });
            let bin = Bin { count: 1, extremes: (weight, weight), slowest: Some(id) };
            fine[(weight.log2() * FINE_BINS_A_DOUBLING) as usize].add(bin);
        }
    };
    let call_tree = aggregate(context, query, Some(Observer { see: &mut add, with_instants: false })).await?;
    let reading = &call_tree.metric_set.reading;
    let sides: Vec<_> = sides.into_iter().enumerate().filter(|&(side, _)| side == 0 || side == reading.focus).collect();
    let mut used = (0..sides[0].1.1.len()).filter(|&bin| sides.iter().any(|(_, (_, fine))| fine[bin].count > 0));
    let Some(first) = used.next() else { return Ok(None) };
    let last = used.next_back().unwrap_or(first);
    let merged = |bins: &[Bin]| {
        let mut merged = Bin::default();
        bins.iter().for_each(|&bin| merged.add(bin));
        merged
    };
    let distribution = |(side, (durations, fine)): (usize, (_, Vec<Bin>))| Distribution {
        title: if reading.is_compared() { reading.title(side).into() } else { String::new() },
        stats: duration_stats(durations),
        bins: fine[first..=last].chunks((last + 1 - first).div_ceil(MAX_BINS)).map(merged).collect(),
    };
    Ok(Some(Histogram { row_key, sides: sides.into_iter().map(distribution).collect() }))
}
