//! Dependencies that the file has no link for: from what a thread waited for to the end of its wait.

use super::arrivals::Arrivals;
use crate::{
    analysis::{
        batches::for_each_paced,
        work::{Handoff, Work, lanes},
    },
    model::{Duty, EventId, Source, TrackId},
    store::Pace,
};

/// At `time`, a track was free to go on because of an event on another. The ids are for source 0.
#[derive(Clone, Copy)]
pub struct Dependency {
    pub time: i64,
    pub from: EventId,
    pub to_track: u32,
    pub to_row: u32,
}

/// By the track that they lead to, and then by time.
pub struct Inferred(Vec<Dependency>);

impl Inferred {
    pub async fn new(source: &Source, work: &Work, arrivals: &Arrivals, pace: &mut Pace) -> Self {
        let dependency = |time, from, to: EventId| Dependency { time, from, to_track: to.track.index, to_row: to.row };
        let mut all = Vec::new();
        for &Handoff { interval, waiter, awaited, .. } in &work.handoffs {
            all.push(dependency(interval.end, awaited, waiter));
            // A device has a link from the launch, and may have been busy with earlier work.
            if source.labels.get(source.slice(awaited).label).duty == Duty::Other {
                all.push(dependency(interval.start, waiter, awaited));
            }
        }
        let (syncs, device_ends) = syncs_and_device_ends(source, arrivals, pace).await;
        for sync in syncs {
            let call = source.slice(sync).interval();
            let last = device_ends[..device_ends.partition_point(|&(end, _)| end <= call.end)].last();
            all.extend(last.filter(|(end, _)| *end > call.start).map(|&(end, from)| dependency(end, from, sync)));
        }
        all.sort_by_key(|dependency| (dependency.to_track, dependency.time));
        Self(all)
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// Those at a track up to and at `time`, the latest first, each after its number.
    pub fn until(&self, track: u32, time: i64) -> impl Iterator<Item = (usize, Dependency)> {
        let end = self.0.partition_point(|dependency| (dependency.to_track, dependency.time) <= (track, time));
        self.0[..end].iter().copied().enumerate().rev().take_while(move |(_, dependency)| dependency.to_track == track)
    }
}

/// The calls that block for a device, and the ends of the devices' slices in order. A device with no links to it is
/// left out, since a path could not come back from it.
async fn syncs_and_device_ends(
    source: &Source,
    arrivals: &Arrivals,
    pace: &mut Pace,
) -> (Vec<EventId>, Vec<(i64, EventId)>) {
    let (mut syncs, mut ends) = (Vec::new(), Vec::new());
    let has_syncs = source.labels.iter().any(|label| label.duty == Duty::DeviceSync);
    for (index, track) in (0..).zip(&source.tracks).filter(|_| has_syncs) {
        let is_linked = !arrivals.until(index, i64::MAX).is_empty();
        for (number, row) in lanes(track).flat_map(|(first_row, lane)| (first_row as usize..).zip(lane)) {
            for_each_paced(0..row.slices.len(), 1, pace, |place| {
                let (slice, id) = (row.slices.at(place), EventId::new(TrackId { source: 0, index }, number, place));
                match source.labels.get(slice.label).duty {
                    Duty::DeviceSync => syncs.push(id),
                    Duty::Compute | Duty::Copy | Duty::Collective if is_linked => ends.push((slice.end(), id)),
                    _ => {}
                }
            })
            .await;
        }
    }
    ends.sort_unstable();
    (syncs, ends)
}
