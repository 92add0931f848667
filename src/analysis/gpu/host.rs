//! What the host ran while its device had nothing queued.

use api::trace::{Interval, TrackId};
use foldhash::HashMap;
use model::{FrameId, Row, TraceFile};
use store::{InOrder, YieldBudget};

use super::devices::{DeviceTimes, IdleCause};
use crate::work::class::lanes;

/// The longest are looked at, and the others are summed as one.
const MAX_GAPS: usize = 10_000;
const MAX_LISTED: usize = 8;
pub const UNTRACED: &str = "(code outside any operator)";
pub const SHORT_GAPS: &str = "(shorter gaps)";

/// Adds the outermost slices that begin or end within `interval`. One that spans all of it only says where that was.
fn add(file: &TraceFile, lane: &[Row], interval: Interval, times: &mut HashMap<Option<FrameId>, i64>) -> usize {
    let (mut waiting, mut steps) = (vec![(0, interval, None)], 0);
    while let Some((depth, part, around)) = waiting.pop() {
        let mut rest = part.duration();
        for slice in lane.get(depth).into_iter().flat_map(|row| row.slices.range(row.overlapping(part))) {
            let (frame, within) = (file.frame_table.get(slice.frame), slice.interval().clipped(part));
            if frame.operation.is_dispatch() || !frame.activity.is_step() {
                waiting.push((depth + 1, within, around));
            } else if within == interval {
                waiting.push((depth + 1, within, Some(slice.frame)));
            } else {
                *times.entry(Some(slice.frame)).or_default() += within.duration();
            }
            (rest, steps) = (rest - within.duration(), steps + 1);
        }
        *times.entry(around).or_default() += rest;
    }
    steps
}

/// `range` is on the file's clock. `main` is the thread that the others work for, if that is known.
pub async fn activity(
    file: &TraceFile,
    device: &DeviceTimes,
    main: Option<TrackId>,
    range: Interval,
) -> Vec<(String, i64)> {
    let gaps = device.gaps_in(range).iter().filter(|gap| gap.cause == IdleCause::NothingQueued);
    let gaps = gaps.map(|gap| (gap.rest().clipped(range), &device.ops[gap.next]));
    let mut gaps = gaps.in_order_by(|a, b| b.0.duration().cmp(&a.0.duration()));
    let (mut times, mut budget) = (HashMap::default(), YieldBudget::default());
    let lane_of = |track: TrackId| lanes(&file.tracks[track.index as usize]).next().map_or(&[][..], |(_, lane)| lane);
    for (gap, next) in gaps.by_ref().take(MAX_GAPS) {
        let Some((launch, call)) = next.launch else { continue };
        // The time from the end of the launch to the start of its work goes to the launch too.
        let (before, own) = (gap.clipped(Interval { end: call.end, ..gap }), lane_of(launch.track));
        *times.entry(Some(file.slice(launch).frame)).or_default() += gap.duration() - before.duration();
        // The thread of the backward pass starts when the main thread calls for it.
        let first = own.first().and_then(|row| row.slices.get(row.overlapping(before).start));
        let start =
            first.filter(|_| main.is_some()).map_or(before.start, |slice| slice.start.clamp(before.start, before.end));
        let of_main = add(file, main.map_or(own, lane_of), Interval { end: start, ..before }, &mut times);
        budget.after(64 + 16 * (of_main + add(file, own, Interval { start, ..before }, &mut times))).await;
    }
    let mut by_name = HashMap::<_, i64>::default();
    by_name.insert(SHORT_GAPS, gaps.map(|(gap, _)| gap.duration()).sum());
    for (frame, time) in times {
        *by_name.entry(frame.map_or(UNTRACED, |frame| file.frame_table.name(frame))).or_default() += time;
    }
    let longest_first =
        by_name.into_iter().filter(|&(_, time)| time > 0).in_order_by(|a, b| (b.1, a.0).cmp(&(a.1, b.0)));
    longest_first.take(MAX_LISTED).map(|(name, time)| (name.into(), time)).collect()
}
