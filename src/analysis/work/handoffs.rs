//! Finds waits that no name gives away: a thread stays in one slice while another track does its work.

use super::{Activity, LaneId, Work, lanes};
use crate::{
    analysis::batches::for_each_paced,
    model::{Duty, Effort, EventId, Interval, Row, Slice, Source, TrackId},
    store::Pace,
};

/// The ids of its events are for source 0.
#[derive(Clone, Copy)]
pub struct Handoff {
    /// It lies in the self time of `waiter`.
    pub interval: Interval,
    pub lane: LaneId,
    pub waiter: EventId,
    /// The slice whose end ends the wait.
    pub awaited: EventId,
}

pub async fn find(source: &Source, work: &Work, pace: &mut Pace) -> Vec<Handoff> {
    let mut found = Vec::new();
    if source.labels.iter().any(|label| label.effort == Effort::Delegated) {
        add_delegations(source, &mut found, pace).await;
    }
    if source.labels.iter().any(|label| label.duty == Duty::Copy) {
        for_each_paced(0..source.links.count(), 4, pace, |index| found.extend(blocking_copy(source, index))).await;
    }
    found.retain(|handoff| work.activity(source.slice(handoff.waiter).label) != Activity::UserWork);
    found
}

/// A call that launches a copy, and does not return until that has ended.
fn blocking_copy(source: &Source, link: usize) -> Option<Handoff> {
    let link = source.links.at(link);
    let (waiter, awaited) = (link.from(0), link.to(0));
    let copy = Some(source.slice(awaited)).filter(|copy| source.labels.get(copy.label).duty == Duty::Copy)?;
    let (call, track) = (source.slice(waiter), waiter.track.index);
    let (first_row, rows) = lanes(&source.tracks[track as usize]).take_while(|lane| lane.0 <= waiter.row).last()?;
    let interval = Interval { start: link.from_time.max(call.start), end: copy.end() };
    let gap = self_time_around(rows, interval).filter(|gap| first_row + gap.depth == waiter.row)?;
    let is_blocking = interval.duration() > 0 && gap.index == waiter.index;
    is_blocking.then_some(Handoff { interval, lane: LaneId { track, first_row }, waiter, awaited })
}

/// A part of a slice's self time, from one child to the next.
struct Gap {
    depth: u32,
    index: u32,
    slice: Slice,
    interval: Interval,
}

/// None unless all of `interval` lies in one.
fn self_time_around(lane: &[Row], interval: Interval) -> Option<Gap> {
    let mut gap = None::<Gap>;
    for (depth, row) in (0..).zip(lane) {
        let index = row.slices.partition_point(0, |slice| slice.end() <= interval.start);
        let next = row.slices.get(index);
        if let Some(slice) = next.filter(|slice| slice.start <= interval.start) {
            gap = Some(Gap { depth, index: index as u32, slice, interval: slice.interval() });
            continue;
        }
        let start = row.slices.get(index.wrapping_sub(1)).map_or(i64::MIN, |before| before.end());
        let between = Interval { start, end: next.map_or(i64::MAX, |next| next.start) };
        gap.iter_mut().for_each(|gap| gap.interval = gap.interval.clipped(between));
        break;
    }
    gap.filter(|gap| gap.interval.end >= interval.end)
}

/// A thread whose first slice is [delegated](Effort::Delegated) works for another of its process. That is the one which
/// last stopped doing anything of its own.
async fn add_delegations(source: &Source, found: &mut Vec<Handoff>, pace: &mut Pace) {
    let is_delegated = |slice: &Slice| source.labels.get(slice.label).effort == Effort::Delegated;
    let id = |track, row, index| EventId { track: TrackId { source: 0, index: track }, row, index };
    for group in &source.groups {
        let threads = group.tracks.clone().filter(|&track| !source.tracks[track].is_async).filter_map(|track| {
            let (first_row, rows) = lanes(&source.tracks[track]).next()?;
            Some((LaneId { track: track as u32, first_row }, rows))
        });
        let (workers, clients): (Vec<_>, Vec<_>) =
            threads.partition(|(_, rows)| rows[0].slices.get(0).is_some_and(|first| is_delegated(&first)));
        for (worker, rows) in workers {
            let (tasks, mut next) = (&rows[0].slices, 0);
            while let Some(task) = tasks.get(next) {
                let gaps = clients.iter().filter(|_| is_delegated(&task));
                let gaps = gaps.filter_map(|&(lane, rows)| Some((lane, self_time_around(rows, task.interval())?)));
                let gaps = gaps.filter(|(_, gap)| source.labels.get(gap.slice.label).duty == Duty::Other);
                next += 1;
                if let Some((lane, gap)) = gaps.max_by_key(|(_, gap)| gap.interval.start) {
                    next = tasks.partition_point(next, |later| later.end() <= gap.interval.end);
                    found.push(Handoff {
                        interval: task.interval().joined(tasks.at(next - 1).interval()),
                        lane,
                        waiter: id(lane.track, lane.first_row + gap.depth, gap.index),
                        awaited: id(worker.track, worker.first_row, next as u32 - 1),
                    });
                }
                pace.after(16 * clients.len() + 1).await;
            }
        }
    }
}
