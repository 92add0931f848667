//! What changed: the functions whose self explains the difference between two sides, and whether that is significant.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::{
    analyzer::Analyzer,
    compare::{Novelty, SIGNIFICANCE_LEVEL, Sample, Scale, Side, Significance, TTest, holm_threshold},
    gather::{excluded_from_sides, gather_without},
    inquiry::Inquiry,
    keys::{Heading, KeyId, Keys},
    measures::COUNT,
    refusal::Refusal,
};
use crate::{
    model::Unit,
    store::{for_each, rank_of, sorted_by_rank},
};

const MOST_LISTED: usize = 200;
/// A file with fewer records may hold sums, not single samples, so its resolution is taken to be finer.
const MIN_SAMPLES: f64 = 100.0;

/// Each pair is the baseline's and the other side's, as means over their runs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub heading: Heading,
    pub own: [f64; 2],
    /// The standard deviation, where there are several runs.
    pub deviation: [Option<f64>; 2],
    /// Only slices have any.
    pub calls: [f64; 2],
    pub novelty: Option<Novelty>,
    /// Before the correction for the number of rows.
    pub p_value: Option<f64>,
    significance: Significance,
}

impl Change {
    pub fn delta(&self) -> f64 {
        self.own[1] - self.own[0]
    }

    pub fn is_significant(&self) -> bool {
        self.significance == Significance::Significant
    }

    /// It is not significant, but too large to dismiss as noise.
    pub fn needs_more_runs(&self) -> bool {
        self.significance == Significance::TooFewRuns
    }

    pub fn is_noise(&self) -> bool {
        self.significance == Significance::Noise
    }

    /// Whether it would not be significant even as the only row.
    pub fn may_be_chance(&self) -> bool {
        self.p_value.is_some_and(|p_value| p_value > SIGNIFICANCE_LEVEL)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Changes {
    pub metric: String,
    pub unit: Unit,
    pub titles: [String; 2],
    pub runs: [usize; 2],
    /// The other side is stretched to the baseline's total.
    pub is_by_total: bool,
    /// Each self is divided by its number of calls.
    pub is_per_call: bool,
    pub whole: Change,
    /// The largest first, but those within the noise last.
    pub rows: Vec<Change>,
    /// How many more changed.
    pub left_out: usize,
}

/// One function in one run.
#[derive(Clone, Copy, Default)]
struct RunSums {
    own: f64,
    count: f64,
    is_there: bool,
}

/// One function over the runs of a side.
#[derive(Clone, Copy, Default)]
struct Tally {
    own: Sample,
    calls: f64,
    is_there: bool,
}

/// By key, with the whole at [`KeyId::ALL`].
struct Tallies {
    keys: Rc<Keys>,
    list: Vec<Tally>,
    measure: (String, Unit),
    is_per_call: bool,
    /// The mean weight of a sample, or zero for slices.
    resolution: f64,
}

impl Analyzer {
    /// With a `total`, each run is stretched to it.
    async fn tally(&self, inquiry: &Inquiry, side: &Side, total: Option<f64>) -> Result<Tallies, Refusal> {
        let (mut tallies, runs) = (None, side.runs as f64);
        let wants_per_call = inquiry.comparison.as_ref().is_some_and(|it| it.scale == Scale::PerCall);
        for sources in side.sources.chunks(side.sources.len() / side.runs) {
            let alone = [Side { sources: sources.into(), ..side.clone() }];
            let profile = Box::pin(gather_without(self, inquiry, inquiry.excluded, &alone, None)).await?;
            let (measures, mut run) = (&profile.measures, vec![RunSums::default(); profile.keys.ids().len()]);
            for_each(profile.tree.steps_from(0), |(stack, _, key)| {
                let (own, count) = (measures.main(profile.own(stack)), profile.own(stack)[COUNT]);
                for index in [key, KeyId::ALL].map(KeyId::index) {
                    run[index].own += own;
                    run[index].count += count;
                    run[index].is_there |= profile.total(stack).iter().any(|&sum| sum != 0.0);
                }
            });
            measures.list.first().filter(|it| it.is_sum()).ok_or(Refusal::NoSum)?;
            let whole = run[KeyId::ALL.index()];
            let factor = total.filter(|_| whole.own != 0.0).map_or(1.0, |total| total / whole.own);
            let tallies = tallies.get_or_insert_with(|| Tallies {
                keys: profile.keys.clone(),
                list: vec![Tally::default(); run.len()],
                measure: (measures.list[0].title.clone(), measures.list[0].unit),
                is_per_call: wants_per_call && profile.has_slices,
                resolution: 0.0,
            });
            if !profile.has_slices {
                tallies.resolution += (whole.own * factor).abs() / whole.count.max(MIN_SAMPLES) / runs;
            }
            for (tally, sums) in tallies.list.iter_mut().zip(run) {
                if !tallies.is_per_call {
                    tally.own.add(sums.own * factor);
                } else if sums.count > 0.0 {
                    tally.own.add(sums.own / sums.count);
                }
                tally.calls += if profile.has_slices { sums.count } else { 0.0 };
                tally.is_there |= sums.is_there;
            }
        }
        tallies.ok_or(Refusal::NothingCompared)
    }

    /// By function, and in the first measure.
    pub async fn changes(&self, inquiry: &Inquiry) -> Result<Changes, Refusal> {
        let all = inquiry.sides(&self.trace);
        let comparison = inquiry.comparison.as_ref().filter(|_| all.len() > 1).ok_or(Refusal::NothingCompared)?;
        let sides = [&all[0], &all[comparison.focus(all.len())]];
        self.check_comparable(inquiry, &sides.map(Side::clone))?;
        let inquiry = Inquiry { by: String::new(), ..inquiry.clone() };
        // Decided over all sides, as for the table, so that each run counts the same kinds of time.
        let inquiry = &Inquiry { excluded: excluded_from_sides(self, &inquiry, &all).await?, ..inquiry };
        let mut before = self.tally(inquiry, sides[0], None).await?;
        let total = Some(before.list[KeyId::ALL.index()].own.mean).filter(|_| comparison.scale == Scale::ByTotal);
        if total.is_some() && sides[0].runs > 1 {
            before = self.tally(inquiry, sides[0], total).await?;
        }
        let after = self.tally(inquiry, sides[1], total).await?;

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
            Change {
                heading: Heading::default(),
                own: pair.map(|tally| tally.own.mean),
                deviation: pair.map(|tally| tally.own.variance().map(f64::sqrt)),
                calls: [0, 1].map(|side| pair[side].calls / sides[side].runs as f64),
                novelty: Novelty::of(pair[0].is_there, pair[1].is_there),
                p_value: test.map(|test| test.p_value),
                significance: test.map_or(Significance::Untested, |test| test.significance(threshold)),
            }
        };
        // Means of the same values in another order differ in their last bits.
        let differs = |change: Change| change.delta().abs() > 1e-12 * change.own[0].abs();
        let changed: Vec<_> = tests.into_iter().filter(|&(key, test)| differs(change(key, test, threshold))).collect();
        let rank = |&(key, test): &(KeyId, Option<TTest>)| {
            let change = change(key, test, threshold);
            !rank_of(change.delta().abs()) >> 1 | u64::from(change.is_noise()) << 63
        };
        let ranked = sorted_by_rank(&changed, rank, |(a, _), (b, _)| a.0.cmp(&b.0));
        let row = |&(key, test): &(KeyId, Option<TTest>)| Change {
            heading: after.keys.heading(key),
            ..change(key, test, threshold)
        };
        Ok(Changes {
            metric: after.measure.0.clone(),
            unit: after.measure.1,
            titles: sides.map(|it| it.title.clone()),
            runs: sides.map(|it| it.runs),
            is_by_total: total.is_some(),
            is_per_call: before.is_per_call || after.is_per_call,
            // The whole is one question, so it needs no correction.
            whole: change(KeyId::ALL, test(KeyId::ALL), SIGNIFICANCE_LEVEL),
            rows: ranked.iter().take(MOST_LISTED).map(row).collect(),
            left_out: ranked.len().saturating_sub(MOST_LISTED),
        })
    }
}
