//! How many links lead from each thread to each other.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::Goal;
use crate::{
    analysis::{Analyzer, Lens, batches::for_each_paced, episodes},
    model::{EventId, TrackId},
    store::{Pace, sorted_by},
};

const MOST_THREADS: usize = 16;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Passed {
    /// Those with the most links, in the order of the timeline.
    pub threads: Vec<String>,
    pub left_out: u32,
    /// By sender, then by receiver.
    pub counts: Vec<Vec<u64>>,
    /// Of all threads' links: how many there are, and how many leave their thread.
    pub total: u64,
    pub crossing: u64,
    /// The end of the slice that the last link leads to.
    pub last: Option<Goal>,
}

/// A link counts if the lens keeps the moment and the slice at which it arrives.
pub async fn passed(analyzer: &Analyzer, lens: &Lens) -> Passed {
    let trace = &analyzer.trace;
    let kept = if let Some(lens) = lens.for_dimming() { analyzer.kept_by(&lens).await } else { None };
    let (times, mut pace) = (episodes::times(trace, lens), Pace::default());
    let (mut pairs, mut last) = (HashMap::<[TrackId; 2], u64>::default(), None::<(i64, EventId)>);
    for (id, source) in trace.sources() {
        for_each_paced(0..source.links.count(), 4, &mut pace, |index| {
            let link = source.links.at(index);
            let time = link.to_time - trace.origin(id);
            if times.get(times.partition_point(|it| it.end < time)).is_some_and(|it| it.start <= time)
                && kept.as_ref().is_none_or(|it| it.contains(link.to(id)))
            {
                *pairs.entry([link.from(id).track, link.to(id).track]).or_default() += 1;
                last = last.max(Some((time, link.to(id))));
            }
        })
        .await;
    }
    let mut involved = HashMap::<TrackId, u64>::default();
    pairs.iter().for_each(|(pair, count)| pair.iter().for_each(|&track| *involved.entry(track).or_default() += count));
    let ranked = sorted_by(involved.into_iter().collect(), |a, b| (b.1, a.0).cmp(&(a.1, b.0)));
    let tracks = sorted_by(ranked.iter().take(MOST_THREADS).map(|it| it.0).collect(), Ord::cmp);
    let row = |&from: &TrackId| tracks.iter().map(|&to| pairs.get(&[from, to]).copied().unwrap_or(0)).collect();
    Passed {
        threads: tracks.iter().filter_map(|&id| Some(trace.track(id)?.name.clone())).collect(),
        left_out: (ranked.len() - tracks.len()) as u32,
        counts: tracks.iter().map(row).collect(),
        total: pairs.values().sum(),
        crossing: pairs.iter().filter(|([from, to], _)| from != to).map(|it| it.1).sum(),
        last: last.and_then(|(_, id)| Some(Goal { row: None, track: id.track, time: trace.interval(id)?.end })),
    }
}
