//! Dependencies that the file has no flow for: from what a thread waited for to the end of its wait.

use api::trace::{EventId, TrackId};
use model::{GpuOpKind, TraceFile};
use store::YieldBudget;

use super::arrivals::Arrivals;
use crate::{
    batches::for_each_paced,
    work::class::{Handoff, Work, lanes},
};

/// At `time`, a track was free to go on because of an event on another. The ids are for file 0.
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
    pub async fn new(file: &TraceFile, work: &Work, arrivals: &Arrivals, budget: &mut YieldBudget) -> Self {
        let dependency = |time, from, to: EventId| Dependency { time, from, to_track: to.track.index, to_row: to.row };
        let mut all = Vec::new();
        for &Handoff { interval, waiter, awaited, .. } in &work.handoffs {
            all.push(dependency(interval.end, awaited, waiter));
            // A device has a flow from the launch, and may have been busy with earlier work.
            if file.frame_table.get(file.slice(awaited).frame).gpu_op == GpuOpKind::Other {
                all.push(dependency(interval.start, waiter, awaited));
            }
        }
        let (syncs, device_ends) = syncs_and_device_ends(file, arrivals, budget).await;
        for sync in syncs {
            let call = file.slice(sync).interval();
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

/// The calls that block for a device, and the ends of the devices' slices in order. A device with no flows to it is
/// left out, since a path could not come back from it.
async fn syncs_and_device_ends(
    file: &TraceFile,
    arrivals: &Arrivals,
    budget: &mut YieldBudget,
) -> (Vec<EventId>, Vec<(i64, EventId)>) {
    let (mut syncs, mut ends) = (Vec::new(), Vec::new());
    let has_syncs = file.frame_table.iter().any(|frame| frame.gpu_op == GpuOpKind::DeviceSync);
    for (index, track) in (0..).zip(&file.tracks).filter(|_| has_syncs) {
        let is_linked = !arrivals.until(index, i64::MAX).is_empty();
        for (number, row) in lanes(track).flat_map(|(first_row, lane)| (first_row as usize..).zip(lane)) {
            for_each_paced(0..row.slices.len(), 1, budget, |place| {
                let (slice, id) = (row.slices.at(place), EventId::new(TrackId { file: 0, index }, number, place));
                match file.frame_table.get(slice.frame).gpu_op {
                    GpuOpKind::DeviceSync => syncs.push(id),
                    GpuOpKind::Compute | GpuOpKind::Copy | GpuOpKind::Collective if is_linked => {
                        ends.push((slice.end(), id))
                    }
                    _ => {}
                }
            })
            .await;
        }
    }
    ends.sort_unstable();
    (syncs, ends)
}
