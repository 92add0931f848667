//! What changed: the functions whose self explains the difference between two sides, and whether that is noise.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::{
    analyzer::Analyzer,
    compare::{Novelty, Scale, Side},
    gather::gather_sides,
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
    pub is_noise: bool,
}

impl Change {
    pub fn delta(&self) -> f64 {
        self.own[1] - self.own[0]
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
    pub whole: Change,
    /// The largest first, but those within the noise last.
    pub rows: Vec<Change>,
    /// How many more changed.
    pub left_out: usize,
}

/// A running mean and sum of squared deviations.
#[derive(Clone, Copy, Default)]
struct Tally {
    mean: f64,
    squares: f64,
    calls: f64,
    is_there: bool,
}

/// Student's t at 95%, two-sided, by the degrees of freedom.
fn critical_t(freedom: f64) -> f64 {
    const FIRST: [f64; 10] = [12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228];
    FIRST.get(((freedom + 1e-9) as usize).max(1) - 1).copied().unwrap_or(1.96 + 2.6 / freedom)
}

/// Welch's test. A side with one run is taken to vary as the other does.
fn is_noise(delta: f64, variances: [Option<f64>; 2], runs: [f64; 2]) -> bool {
    let (error, freedom) = match variances {
        [None, None] => return false,
        [Some(a), Some(b)] => {
            let [a, b] = [a / runs[0], b / runs[1]];
            (a + b, (a + b).powi(2) / (a * a / (runs[0] - 1.0) + b * b / (runs[1] - 1.0)))
        }
        [Some(only), None] | [None, Some(only)] => (only * (1.0 / runs[0] + 1.0 / runs[1]), runs[0] + runs[1] - 2.0),
    };
    delta.abs() <= critical_t(freedom) * error.sqrt()
}

/// By key, with the whole at [`KeyId::ALL`].
struct Tallies {
    keys: Rc<Keys>,
    list: Vec<Tally>,
    measure: (String, Unit),
}

impl Analyzer {
    /// With a `total`, each run is stretched to it.
    async fn tally(&self, inquiry: &Inquiry, side: &Side, total: Option<f64>) -> Result<Tallies, Refusal> {
        let mut tallies = None;
        for (count, sources) in (1..).zip(side.sources.chunks(side.sources.len() / side.runs)) {
            let profile =
                gather_sides(self, inquiry, &[Side { sources: sources.into(), ..side.clone() }], None).await?;
            let (measures, mut run) = (&profile.measures, vec![(0.0, 0.0, false); profile.keys.ids().len()]);
            for_each(profile.tree.steps_from(0), |(stack, _, key)| {
                let (own, calls) = (measures.main(profile.own(stack)), profile.own(stack)[COUNT]);
                for sums in [key, KeyId::ALL].map(KeyId::index) {
                    run[sums].0 += own;
                    run[sums].1 += if profile.has_slices { calls } else { 0.0 };
                    run[sums].2 |= profile.total(stack).iter().any(|&sum| sum != 0.0);
                }
            });
            measures.list.first().filter(|it| it.is_sum()).ok_or(Refusal::NoSum)?;
            let whole = run[KeyId::ALL.index()].0;
            let factor = total.filter(|_| whole != 0.0).map_or(1.0, |total| total / whole);
            let Tallies { list, .. } = tallies.get_or_insert_with(|| Tallies {
                keys: profile.keys.clone(),
                list: vec![Tally::default(); run.len()],
                measure: (measures.list[0].title.clone(), measures.list[0].unit),
            });
            for (tally, (own, calls, is_there)) in list.iter_mut().zip(run) {
                let step = own * factor - tally.mean;
                tally.mean += step / f64::from(count);
                tally.squares += step * (own * factor - tally.mean);
                tally.calls += (calls - tally.calls) / f64::from(count);
                tally.is_there |= is_there;
            }
        }
        tallies.ok_or(Refusal::NothingCompared)
    }

    /// By function, and in the first measure.
    pub async fn changes(&self, inquiry: &Inquiry) -> Result<Changes, Refusal> {
        let (inquiry, sides) = (&Inquiry { by: String::new(), ..inquiry.clone() }, inquiry.sides(&self.trace));
        let comparison = inquiry.comparison.as_ref().filter(|_| sides.len() > 1).ok_or(Refusal::NothingCompared)?;
        let sides = [&sides[0], &sides[comparison.focus(sides.len())]];
        self.check_comparable(inquiry, &sides.map(Side::clone))?;
        let mut before = self.tally(inquiry, sides[0], None).await?;
        let total = Some(before.list[KeyId::ALL.index()].mean).filter(|_| comparison.scale == Scale::ByTotal);
        if total.is_some() && sides[0].runs > 1 {
            before = self.tally(inquiry, sides[0], total).await?;
        }
        let after = self.tally(inquiry, sides[1], total).await?;

        let runs = sides.map(|it| it.runs as f64);
        let change = |key: KeyId| {
            let pair = [before.list[key.index()], after.list[key.index()]];
            let variances = [0, 1].map(|it| (runs[it] > 1.0).then(|| pair[it].squares / (runs[it] - 1.0)));
            Change {
                heading: Heading::default(),
                own: pair.map(|it| it.mean),
                deviation: variances.map(|it| it.map(f64::sqrt)),
                calls: pair.map(|it| it.calls),
                novelty: Novelty::of(pair[0].is_there, pair[1].is_there),
                is_noise: is_noise(pair[1].mean - pair[0].mean, variances, runs),
            }
        };
        // Means of the same values in another order differ in their last bits.
        let differs = |it: Change| it.delta().abs() > 1e-12 * it.own[0].abs();
        let changed: Vec<_> = after.keys.ids().skip(1).filter(|&key| differs(change(key))).collect();
        let rank = |&key: &KeyId| {
            let change = change(key);
            !rank_of(change.delta().abs()) >> 1 | u64::from(change.is_noise) << 63
        };
        let ranked = sorted_by_rank(&changed, rank, |a, b| a.0.cmp(&b.0));
        let row = |&key: &KeyId| Change { heading: after.keys.heading(key), ..change(key) };
        Ok(Changes {
            metric: after.measure.0.clone(),
            unit: after.measure.1,
            titles: sides.map(|it| it.title.clone()),
            runs: sides.map(|it| it.runs),
            is_by_total: total.is_some(),
            whole: change(KeyId::ALL),
            rows: ranked.iter().take(MOST_LISTED).map(row).collect(),
            left_out: ranked.len().saturating_sub(MOST_LISTED),
        })
    }
}
