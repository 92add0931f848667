//! How long requests take.

use api::{
    histogram::{Bin, Distribution},
    requests::LatencyRequest,
};

use super::cached_requests;
use crate::{
    context::Context,
    tables::duration_stats::{Duration, duration_stats},
};

const BINS: usize = 30;

pub async fn latencies(
    context: &Context,
    LatencyRequest { scope, endpoint, has_errors }: &LatencyRequest,
) -> Distribution {
    let all = cached_requests(context).await;
    let chosen = all.in_scope(context, scope).await.into_iter().map(|place| &all.list[place]);
    let chosen: Vec<_> = chosen
        .filter(|request| !has_errors || request.errors > 0)
        .filter(|request| endpoint.is_none_or(|id| all.endpoints[request.endpoint].id == id))
        .collect();
    let mut durations = store::Packed::default();
    chosen.iter().for_each(|request| durations.push(Duration { nanoseconds: request.interval.duration() as u64 }));
    let stats = duration_stats(durations);
    let [_, least, .., most] = stats.map_or([0.0; 5], |stats| stats.figures.map(f64::ln_1p));
    let mut bins = vec![Bin::default(); BINS];
    for request in chosen {
        let length = request.interval.duration() as f64;
        let place = ((length.ln_1p() - least) / (most - least) * BINS as f64) as usize;
        bins[place.min(BINS - 1)].add(Bin { count: 1, extremes: (length, length), slowest: Some(request.root) });
    }
    Distribution { title: String::new(), stats, bins }
}
