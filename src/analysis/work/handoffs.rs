//! Finds waits that no name gives away: a thread stays in one slice while another track does its work.

use api::trace::{EventId, Interval, TrackId};
use model::{Activity, GpuOpKind, Row, Slice, TraceFile};
use store::YieldBudget;

use super::class::{Handoff, LaneId, TimeClass, Work, lanes};
use crate::batches::for_each_paced;

pub async fn find(file: &TraceFile, work: &Work, budget: &mut YieldBudget) -> Vec<Handoff> {
    let mut found = Vec::new();
    if file.frame_table.iter().any(|frame| frame.activity == Activity::Delegated) {
        add_delegations(file, &mut found, budget).await;
    }
    if file.frame_table.iter().any(|frame| frame.gpu_op == GpuOpKind::Copy) {
        for_each_paced(0..file.flows.count(), 4, budget, |index| found.extend(blocking_copy(file, index))).await;
    }
    found.retain(|handoff| work.activity(file.slice(handoff.waiter).frame) != TimeClass::UserWork);
    found
}

/// A call that launches a copy, and does not return until that has ended.
fn blocking_copy(file: &TraceFile, flow: usize) -> Option<Handoff> {
    let flow = file.flows.at(flow);
    let (waiter, awaited) = (flow.from(0), flow.to(0));
    let copy = Some(file.slice(awaited)).filter(|copy| file.frame_table.get(copy.frame).gpu_op == GpuOpKind::Copy)?;
    let (call, track) = (file.slice(waiter), waiter.track.index);
    let (first_row, rows) = lanes(&file.tracks[track as usize]).take_while(|lane| lane.0 <= waiter.row).last()?;
    let interval = Interval { start: flow.from_time.max(call.start), end: copy.end() };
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

/// A thread whose first slice is [delegated](Activity::Delegated) works for another of its process. That is the one which
/// last stopped doing anything of its own.
async fn add_delegations(file: &TraceFile, found: &mut Vec<Handoff>, budget: &mut YieldBudget) {
    let is_delegated = |slice: &Slice| file.frame_table.get(slice.frame).activity == Activity::Delegated;
    let id = |track, row, index| EventId { track: TrackId { file: 0, index: track }, row, index };
    for group in &file.groups {
        let threads = group.tracks.clone().filter(|&track| !file.tracks[track].is_async).filter_map(|track| {
            let (first_row, rows) = lanes(&file.tracks[track]).next()?;
            Some((LaneId { track: track as u32, first_row }, rows))
        });
        let (workers, clients): (Vec<_>, Vec<_>) =
            threads.partition(|(_, rows)| rows[0].slices.get(0).is_some_and(|first| is_delegated(&first)));
        for (worker, rows) in workers {
            let (tasks, mut next) = (&rows[0].slices, 0);
            while let Some(task) = tasks.get(next) {
                let gaps = clients.iter().filter(|_| is_delegated(&task));
                let gaps = gaps.filter_map(|&(lane, rows)| Some((lane, self_time_around(rows, task.interval())?)));
                let gaps = gaps.filter(|(_, gap)| file.frame_table.get(gap.slice.frame).gpu_op == GpuOpKind::Other);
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
                budget.after(16 * clients.len() + 1).await;
            }
        }
    }
}
