//! The events that pass a scope, for an export that must hold no others.

use api::{
    query::{QueryError, Scope},
    trace::{EventId, Interval, TrackId},
};
use foldhash::HashMap;

use crate::{context::Context, event::kept::for_each_kept};

#[derive(Default)]
pub struct KeptEvents {
    /// By track and row: the indexes of slices and instants, in order.
    slices: HashMap<(TrackId, u32), Vec<u32>>,
    /// The time of a track's samples, in order and on its file's clock. One slice of a flame chart can span samples
    /// that pass and others that do not.
    sampled: HashMap<TrackId, Vec<Interval>>,
}

impl KeptEvents {
    /// Of `during`, which lies within the event, the parts that pass.
    pub fn parts(&self, id: EventId, during: Interval) -> impl Iterator<Item = Interval> {
        let is_kept = self.slices.get(&(id.track, id.row)).is_some_and(|all| all.binary_search(&id.index).is_ok());
        let sampled = self.sampled.get(&id.track).map_or(&[][..], Vec::as_slice);
        let sampled = sampled[sampled.partition_point(|run| run.end <= during.start)..].iter();
        let runs = sampled.take_while(move |run| run.start < during.end).map(move |run| run.clipped(during));
        is_kept.then_some(during).into_iter().chain(runs)
    }

    pub async fn of(context: &Context, scope: &Scope) -> Result<Self, QueryError> {
        let mut kept = Self::default();
        let mut add = |EventId { track, row, index }| {
            let Some(samples) = context.trace.track(track).and_then(|track| track.samples()) else {
                return kept.slices.entry((track, row)).or_default().push(index);
            };
            let (sample, runs) = (samples.list.at(index as usize), kept.sampled.entry(track).or_default());
            if sample.duration == 0 {
                return;
            }
            // As in the flame chart, a sample lasts until the next unless a whole tick is missing.
            let next = samples.list.range(index as usize + 1..samples.list.len()).find(|next| next.duration > 0);
            let end = sample.time + sample.duration;
            let end =
                next.map(|next| next.time).filter(|&next| next < end.saturating_add(sample.duration)).unwrap_or(end);
            let own = Interval { start: sample.time, end };
            match runs.last_mut().filter(|last| last.end >= own.start) {
                Some(last) => *last = last.joined(own),
                None => runs.push(own),
            }
        };
        for_each_kept(context, scope, &mut add).await?;
        Ok(kept)
    }
}
