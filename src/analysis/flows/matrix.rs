//! How many flows lead from each thread to each other.

use api::{
    flows::{FlowMatrix, PathTarget},
    query::Scope,
    trace::{EventId, TrackId},
};
use foldhash::HashMap;
use itertools::Itertools;
use store::{InOrder, YieldBudget};

use crate::{batches::for_each_paced, context::Context, event::kept::kept_by, jobs};

const MAX_THREADS: usize = 16;

/// A flow counts if the scope keeps the moment and the slice at which it arrives.
pub async fn flow_matrix(context: &Context, scope: &Scope) -> FlowMatrix {
    let trace = &context.trace;
    let kept = if let Some(scope) = scope.for_dimming() { kept_by(context, &scope).await } else { None };
    let (times, mut budget) = (jobs::times(trace, scope), YieldBudget::default());
    let (mut pairs, mut last) = (HashMap::<[TrackId; 2], u64>::default(), None::<(i64, EventId)>);
    for (id, file) in trace.files() {
        for_each_paced(0..file.flows.count(), 4, &mut budget, |index| {
            let flow = file.flows.at(index);
            let time = flow.to_time - trace.origin(id);
            if times
                .get(times.partition_point(|interval| interval.end < time))
                .is_some_and(|interval| interval.start <= time)
                && kept.as_ref().is_none_or(|matches| matches.contains(flow.to(id)))
            {
                *pairs.entry([flow.from(id).track, flow.to(id).track]).or_default() += 1;
                last = last.max(Some((time, flow.to(id))));
            }
        })
        .await;
    }
    let mut involved = HashMap::<TrackId, u64>::default();
    pairs.iter().for_each(|(pair, count)| pair.iter().for_each(|&track| *involved.entry(track).or_default() += count));
    let ranked = involved.into_iter().in_order_by(|a, b| (b.1, a.0).cmp(&(a.1, b.0))).collect_vec();
    let tracks = ranked.iter().take(MAX_THREADS).map(|&(track, _)| track).in_order_by(Ord::cmp).collect_vec();
    let row = |&from: &TrackId| tracks.iter().map(|&to| pairs.get(&[from, to]).copied().unwrap_or(0)).collect();
    FlowMatrix {
        threads: tracks.iter().filter_map(|&id| Some(trace.track(id)?.name.clone())).collect(),
        left_out: (ranked.len() - tracks.len()) as u32,
        counts: tracks.iter().map(row).collect(),
        total: pairs.values().sum(),
        crossing: pairs.iter().filter(|([from, to], _)| from != to).map(|(_, count)| count).sum(),
        last: last.and_then(|(_, id)| Some(PathTarget { row: None, track: id.track, time: trace.interval(id)?.end })),
    }
}
