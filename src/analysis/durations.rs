//! How long the slices of a row take, each clipped to the range.

use serde::{Deserialize, Serialize};

use super::{
    analyzer::Analyzer,
    gather::{Observer, Seen, gather},
    keys::{Heading, KeyId},
    lens::Inquiry,
    listing::{Column, Refusal},
};
use crate::{
    model::EventId,
    store::{Pace, Packed, for_each, record},
};

/// The percentiles are by nearest rank, so each is the duration of a real slice.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spread {
    pub count: u64,
    /// In the order of [`Column::OF_DURATIONS`].
    pub figures: [f64; 5],
}

record! {
    struct Duration {
        nanoseconds: u64,
    }
}

impl Spread {
    fn new(durations: Packed<Duration>) -> Option<Self> {
        let (durations, mut sum, mut extremes) = (durations.seal(), 0.0, (u64::MAX, 0));
        let mut list = Vec::with_capacity(durations.len());
        for_each(durations.iter(), |Duration { nanoseconds }| {
            (sum, extremes) = (sum + nanoseconds as f64, (extremes.0.min(nanoseconds), extremes.1.max(nanoseconds)));
            list.push(nanoseconds);
        });
        let count = Some(list.len() as u64).filter(|&count| count > 0)?;
        let mut percentile =
            |percent: u64| *list.select_nth_unstable((count * percent).div_ceil(100) as usize - 1).1 as f64;
        Some(Self {
            count,
            figures: [sum / count as f64, extremes.0 as f64, percentile(50), percentile(99), extremes.1 as f64],
        })
    }

    pub(super) fn get(self, column: Column) -> Option<f64> {
        Column::OF_DURATIONS.iter().position(|&it| it == column).map(|place| self.figures[place])
    }
}

/// By key, and then by side. The same inquiry always gives its keys the same ids.
pub async fn spreads(analyzer: &Analyzer, inquiry: &Inquiry) -> Result<Vec<Option<Spread>>, Refusal> {
    let (mut by_key, sides) = (Vec::<Packed<Duration>>::new(), inquiry.sides(&analyzer.trace).len());
    let mut add = |seen: Seen| {
        if let Some(place) = seen.call_of.map(|key| key.index() * sides + seen.side) {
            by_key.resize_with(by_key.len().max(place + 1), Packed::default);
            by_key[place].push(Duration { nanoseconds: seen.weight as u64 });
        }
    };
    gather(analyzer, inquiry, Some(Observer { see: &mut add, with_instants: false })).await?;
    let (mut spreads, mut pace) = (Vec::new(), Pace::default());
    for durations in by_key {
        pace.after(durations.len() + 8).await;
        spreads.push(Spread::new(durations));
    }
    Ok(spreads)
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Histogram {
    pub heading: Heading,
    /// One, or in a comparison the baseline's and the other side's, with the same bins.
    pub sides: Vec<Distribution>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Distribution {
    pub title: String,
    /// None if it has no slices.
    pub spread: Option<Spread>,
    /// Each is wider than the one before by the same factor.
    pub bins: Vec<Bin>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Bin {
    pub count: u64,
    /// The shortest and the longest duration in it.
    pub extremes: (f64, f64),
    pub slowest: Option<EventId>,
}

impl Bin {
    fn add(&mut self, other: Self) {
        let (count, shortest) = (self.count + other.count, self.extremes.0.min(other.extremes.0));
        if self.count == 0 {
            *self = other;
        } else if other.count > 0 {
            let slower = if other.extremes.1 > self.extremes.1 { other } else { *self };
            *self = Self { count, extremes: (shortest, slower.extremes.1), slowest: slower.slowest };
        }
    }
}

const MOST_BINS: usize = 40;
const FINE_BINS_A_DOUBLING: f64 = 64.0;

pub async fn histogram(
    analyzer: &Analyzer,
    inquiry: &Inquiry,
    key: KeyId,
    heading: Heading,
) -> Result<Option<Histogram>, Refusal> {
    let new = |_| (Packed::default(), vec![Bin::default(); 64 * FINE_BINS_A_DOUBLING as usize]);
    let mut sides: Vec<_> = inquiry.sides(&analyzer.trace).iter().map(new).collect();
    let mut add = |Seen { id, weight, call_of, side, .. }| {
        if call_of == Some(key) {
            let (durations, fine) = &mut sides[side];
            durations.push(Duration { nanoseconds: weight as u64 });
            let bin = Bin { count: 1, extremes: (weight, weight), slowest: Some(id) };
            fine[(weight.log2() * FINE_BINS_A_DOUBLING) as usize].add(bin);
        }
    };
    let profile = gather(analyzer, inquiry, Some(Observer { see: &mut add, with_instants: false })).await?;
    let reading = &profile.measures.reading;
    let sides: Vec<_> = sides.into_iter().enumerate().filter(|it| it.0 == 0 || it.0 == reading.focus).collect();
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
        spread: Spread::new(durations),
        bins: fine[first..=last].chunks((last + 1 - first).div_ceil(MOST_BINS)).map(merged).collect(),
    };
    Ok(Some(Histogram { heading, sides: sides.into_iter().map(distribution).collect() }))
}
