//! The mean, the extremes and the percentiles of some durations.

use api::histogram::DurationStats;
use store::{Packed, for_each, record};

record! {
    pub struct Duration {
        pub nanoseconds: u64,
    }
}

pub fn duration_stats(durations: Packed<Duration>) -> Option<DurationStats> {
    let (durations, mut sum, mut extremes) = (durations.seal(), 0.0, (u64::MAX, 0));
    let mut list = Vec::with_capacity(durations.len());
    for_each(durations.iter(), |Duration { nanoseconds }| {
        (sum, extremes) = (sum + nanoseconds as f64, (extremes.0.min(nanoseconds), extremes.1.max(nanoseconds)));
        list.push(nanoseconds);
    });
    let count = Some(list.len() as u64).filter(|&count| count > 0)?;
    let mut percentile =
        |percent: u64| *list.select_nth_unstable((count * percent).div_ceil(100) as usize - 1).1 as f64;
    Some(DurationStats {
        count,
        figures: [sum / count as f64, extremes.0 as f64, percentile(50), percentile(99), extremes.1 as f64],
    })
}
