//! The mean, the extremes and the percentiles of some durations.

use serde::{Deserialize, Serialize};

use super::listing::Column;
use crate::store::{Packed, for_each, record};

/// The percentiles are by nearest rank, so each is the duration of a real slice.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct DurationStats {
    pub count: u64,
    /// In the order of [`Column::OF_DURATIONS`].
    pub figures: [f64; 5],
}

record! {
    pub struct Duration {
        pub nanoseconds: u64,
    }
}

impl DurationStats {
    pub(super) fn new(durations: Packed<Duration>) -> Option<Self> {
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
