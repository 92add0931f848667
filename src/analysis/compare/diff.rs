//! What changed: the functions whose self explains the difference between two sides, and whether that is significant.

use std::rc::Rc;

use api::{
    diff::{Diff, DiffRow, SIGNIFICANCE_LEVEL, Significance},
    query::{AggregateQuery, DiffStatus, Normalization, QueryError, RowKey},
    trace::Unit,
};
use store::{rank_of, sorted_by_rank};

use super::{
    runs::Run,
    statistics::{RunStatistics, TTest, holm_threshold},
};
use crate::{
    aggregate::{
        pass::{check_comparable, excluded_from_sides},
        sides::{Side, sides_of_query},
    },
    batches::Boxed,
    context::Context,
    keys::table::{KeyId, Keys},
};

/// Below this, minified functions cannot hide a change that matters.
const MIN_UNMATCHED_SHARE: f64 = 0.03;
const MAX_LISTED: usize = 200;

/// One function over the runs of a side.
#[derive(Clone, Copy, Default)]
struct Tally {
    own: RunStatistics,
    calls: f64,
    is_there: bool,
}

/// By key, with the whole at [`KeyId::ALL`].
struct Tallies {
    keys: Rc<Keys>,
    list: Vec<Tally>,
    metric: (String, Unit),
    is_per_call: bool,
    /// The mean weight of a sample, or zero for slices.
    resolution: f64,
}

/// With a `total`, each run is stretched to it.
async fn tally_side(
    context: &Context,
    query: &AggregateQuery,
    side: &Side,
    total: Option<f64>,
) -> Result<Tallies, QueryError> {
    let (mut tallies, runs) = (None, side.runs as f64);
    let wants_per_call =
        query.comparison.as_ref().is_some_and(|comparison| comparison.normalization == Normalization::PerCall);
    for files in side.files.chunks(side.files.len() / side.runs) {
        let Run { call_tree, sums: run, resolution } = Run::of(context, query, side, files).await?;
        let (metric_set, whole) = (&call_tree.metric_set, run[KeyId::ALL.index()]);
        let factor = total.filter(|_| whole.self_weight != 0.0).map_or(1.0, |total| total / whole.self_weight);
        let tallies = tallies.get_or_insert_with(|| Tallies {
            keys: call_tree.keys.clone(),
            list: vec![Tally::default(); run.len()],
            metric: (metric_set.list[0].title.clone(), metric_set.list[0].unit),
            is_per_call: wants_per_call && call_tree.has_slices,
            resolution: 0.0,
        });
        tallies.resolution += resolution * factor.abs() / runs;
        for (tally, sums) in tallies.list.iter_mut().zip(run) {
            if !tallies.is_per_call {
                tally.own.add(sums.self_weight * factor);
            } else if sums.count > 0.0 {
                tally.own.add(sums.self_weight / sums.count);
            }
            tally.calls += if call_tree.has_slices { sums.count } else { 0.0 };
            tally.is_there |= sums.is_there;
        }
    }
    tallies.ok_or(QueryError::NothingCompared)
}

/// By function, and in the first metric.
#[inline(never)]
pub fn diff<'a>(context: &'a Context, query: &'a AggregateQuery) -> Boxed<'a, Result<Diff, QueryError>> {
    Box::pin(async move {
        let all = sides_of_query(query, &context.trace);
        let comparison = query.comparison.as_ref().filter(|_| all.len() > 1).ok_or(QueryError::NothingCompared)?;
        let sides = [&all[0], &all[comparison.focus(all.len())]];
        check_comparable(context, query, &sides.map(Side::clone))?;
        let query = AggregateQuery { by: String::new(), ..query.clone() };
        // Decided over all sides, as for the table, so that each run counts the same kinds of time.
        let query = &AggregateQuery { excluded: excluded_from_sides(context, &query, &all).await?, ..query };
        let mut before = tally_side(context, query, sides[0], None).await?;
        let total = Some(before.list[KeyId::ALL.index()].own.mean)
            .filter(|_| comparison.normalization == Normalization::ByTotal);
        if total.is_some() && sides[0].runs > 1 {
            before = tally_side(context, query, sides[0], total).await?;
        }
        let after = tally_side(context, query, sides[1], total).await?;

        let pair = |key: KeyId| [before.list[key.index()], after.list[key.index()]];
        let has_self = |&key: &KeyId| pair(key).iter().any(|tally| tally.own.mean != 0.0);
        let test = |key: KeyId| {
            let [first, second] = pair(key);
            TTest::new(first.own, second.own, before.resolution.max(after.resolution))
        };
        let tests: Vec<_> = after.keys.ids().skip(1).filter(has_self).map(|key| (key, test(key))).collect();
        let threshold = holm_threshold(tests.iter().filter_map(|&(_, test)| Some(test?.p_value)).collect());
        let change = |key: KeyId, test: Option<TTest>, threshold: f64| {
            let pair = pair(key);
            DiffRow {
                row_key: RowKey::default(),
                self_weight: pair.map(|tally| tally.own.mean),
                deviation: pair.map(|tally| tally.own.variance().map(f64::sqrt)),
                calls: [0, 1].map(|side| pair[side].calls / sides[side].runs as f64),
                diff_status: DiffStatus::of(pair[0].is_there, pair[1].is_there),
                p_value: test.map(|test| test.p_value),
                significance: test.map_or(Significance::Untested, |test| test.significance(threshold)),
            }
        };
        // Means of the same values in another order differ in their last bits.
        let differs = |change: DiffRow| change.delta().abs() > 1e-12 * change.self_weight[0].abs();
        let changed: Vec<_> = tests.into_iter().filter(|&(key, test)| differs(change(key, test, threshold))).collect();
        let rank = |&(key, test): &(KeyId, Option<TTest>)| {
            let change = change(key, test, threshold);
            !rank_of(change.delta().abs()) >> 1 | u64::from(change.is_noise()) << 63
        };
        let ranked = sorted_by_rank(&changed, rank, |(a, _), (b, _)| a.0.cmp(&b.0));
        let row = |&(key, test): &(KeyId, Option<TTest>)| DiffRow {
            row_key: after.keys.row_key(key),
            ..change(key, test, threshold)
        };
        // The whole is one request, so it needs no correction.
        let whole = change(KeyId::ALL, test(KeyId::ALL), SIGNIFICANCE_LEVEL);
        let mut unmatched = ranked.iter().filter(|(key, _)| after.keys.unmatched.contains(key)).peekable();
        let heaviest = unmatched.peek().and_then(|(key, _)| after.keys.location(*key));
        let weight: f64 = unmatched.map(|&(key, test)| change(key, test, threshold).delta().abs()).sum();
        let heaviest = heaviest.filter(|_| weight >= MIN_UNMATCHED_SHARE * whole.self_weight[0]);
        Ok(Diff {
            metric: after.metric.0.clone(),
            unit: after.metric.1,
            titles: sides.map(|side| side.title.clone()),
            runs: sides.map(|side| side.runs),
            is_by_total: total.is_some(),
            is_per_call: before.is_per_call || after.is_per_call,
            whole,
            rows: ranked.iter().take(MAX_LISTED).map(row).collect(),
            unmatched_script: heaviest.map(|function| api::trace::base_name(function.file).into()),
            left_out: ranked.len().saturating_sub(MAX_LISTED),
        })
    })
}
