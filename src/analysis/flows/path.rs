//! The critical path: from a moment back along its track to the last flow that held the track up, over that flow, and so on.

use api::{
    flows::{PathSegment, PathTarget},
    trace::{EventId, FlowKind, Interval, TrackId, Window},
};
use model::{Content, Flow, Row, RowKind, Slice, Trace, TraceFile};
use store::YieldBudget;

use super::{
    arrivals::{Arrivals, outermost},
    chain,
    inferred::Inferred,
};
use crate::{
    waits::wakeup::{as_phase, blocker_at},
    work::class::Work,
};

/// A flow matters only if its target had nothing else to do until then. A kernel that is launched long before its stream
/// is free has waited for the kernels ahead of it, and not for its launch. A wait is nothing to do.
fn held_up(rows: &[Row], work: &Work, flow: &Flow) -> bool {
    let flight = Interval::between(flow.from_time, flow.to_time);
    let ends_in_flight = |row: &Row| {
        let ended = row.slices.partition_point(0, |slice| slice.end() <= flight.end && slice.start < flight.end);
        let was_waiting = |slice: &Slice| slice.start <= flight.start && !work.activity(slice.frame).is_work();
        let last = row.slices.get(ended.wrapping_sub(1));
        last.is_some_and(|slice| slice.duration > 0 && slice.end() > flight.start && !was_waiting(&slice))
    };
    let was_mostly_idle = |row: &Row| {
        let all = row.overlapping(flight);
        let ends =
            [all.start, all.end.saturating_sub(1)].map(|index| row.slices.get(index).filter(|_| !all.is_empty()));
        let outside = ends[0].map_or(0, |slice| (flight.start - slice.start).max(0))
            + ends[1].map_or(0, |slice| (slice.end() - flight.end).max(0));
        row.summarize(all).busy - outside < flight.duration() / 2
    };
    !matches!(flow.kind, FlowKind::Flow | FlowKind::Dependency)
        || !rows[..=flow.to_row as usize].iter().any(ends_in_flight)
        || outermost(rows).is_some_and(was_mostly_idle)
}

/// A CPU's run stands for its thread, and so do the thread's other tracks.
fn start_of(trace: &Trace, file: &TraceFile, PathTarget { track, time, .. }: PathTarget) -> Option<(u32, u32, u32)> {
    let time = time + trace.origin(track.file);
    let own = file.threads_and_others().find(|range| range.contains(&(track.index as usize)))?;
    let first = TrackId { index: own.start as u32, ..track };
    let rows = Some(trace.track(first)?.rows()).filter(|rows| !rows.is_empty())?.iter().enumerate();
    let under_way = rows.clone().find_map(|(number, row)| {
        let index = row.touching(Interval::at(time)).next()?;
        Some(EventId::new(first, number, index)).filter(|_| file.tracks[own.start].resource().is_some())
    });
    let id = match under_way {
        Some(id) => as_phase(trace, id).unwrap_or(id),
        None if file.tracks[own.start].resource().is_some() => return None,
        None => {
            let holding = |(number, row): (usize, &Row)| {
                let index = row.touching(Interval::at(time)).next().filter(|_| row.kind != RowKind::Instants)?;
                Some(EventId::new(first, number, index))
            };
            rows.rev().find_map(holding).unwrap_or(EventId::new(first, 0, 0))
        }
    };
    Some((id.track.index, id.row, id.index))
}

/// In time order, from the start of the trace.
pub async fn to(trace: &Trace, arrivals: &Arrivals, work: &Work, path_target: PathTarget) -> Vec<PathSegment> {
    let (file, origin) = (trace.file(path_target.track), trace.origin(path_target.track.file));
    let (mut segments, mut budget, mut time) = (Vec::new(), YieldBudget::default(), path_target.time + origin);
    // Flows that are simultaneous, or that run backwards, must not be followed twice.
    let mut is_followed = vec![false; file.flows.count()];
    let inferred = Inferred::new(file, work, arrivals, &mut budget).await;
    let mut is_inferred_followed = vec![false; inferred.count()];
    let tracks_of = |index: u32| {
        let (own, later) = (&file.tracks[index as usize], file.tracks[index as usize + 1..].iter().take(2));
        1 + later
            .take_while(|track| own.thread.is_some() && (track.thread, &track.name) == (own.thread, &own.name))
            .count() as u32
    };
    let mut next = start_of(trace, file, path_target);
    if let Some(index) = next.map(|(index, _, _)| index)
        && let Some(blocker) = blocker_at(trace, TrackId { index, ..path_target.track }, time)
    {
        segments.push(PathSegment {
            is_one_row: false,
            track: TrackId { index, ..path_target.track },
            tracks: tracks_of(index),
            rows: [0; 2],
            interval: Interval::at(path_target.time),
        });
        next = Some((blocker.track.index, 0, blocker.index));
    }
    // Once it is on a chain of dependencies, it keeps to them, whatever else their threads did.
    let chains = if let Some(place) = next { chain::longest(file, arrivals, place).await } else { Default::default() };
    let last_input = |place| chains.get(&place).and_then(|&(_, input)| input);
    let is_by_inputs = next.and_then(last_input).is_some();
    while let Some(place @ (index, row, slice)) = next {
        let track = &file.tracks[index as usize];
        let (mut examined, flow) = (0, |index: u32| file.flows.at(index as usize));
        let dependency = inferred.until(index, time).find(|(number, _)| !is_inferred_followed[*number]);
        let arrival = match &track.content {
            _ if is_by_inputs => last_input(place).filter(|&(_, flow)| !is_followed[flow as usize]),
            Content::Resource(_) => {
                arrivals.setting_off(file, place, time).filter(|&(_, flow)| !is_followed[flow as usize])
            }
            _ => {
                // A flow that left before the track was free to go on did not hold it up.
                let free_since = dependency.map_or(i64::MIN, |(_, dependency)| dependency.time);
                let recent = arrivals.until(index, time).iter().rev().copied();
                recent.take_while(|&(time, _)| time >= free_since).find(|&(_, index)| {
                    examined += 1;
                    let flow = flow(index);
                    !is_followed[index as usize] && flow.from_time >= free_since && held_up(track.rows(), work, &flow)
                })
            }
        };
        if let Some((number, dependency)) = dependency.filter(|_| arrival.is_none()) {
            segments.push(PathSegment {
                is_one_row: false,
                track: TrackId { index, ..path_target.track },
                tracks: tracks_of(index),
                rows: [dependency.to_row, row],
                interval: Interval { start: dependency.time, end: time }.shifted(-origin),
            });
            is_inferred_followed[number] = true;
            let EventId { track, row, index } = dependency.from;
            (next, time) = (Some((track.index, row, index)), dependency.time);
            budget.after(16 + 16 * examined).await;
            continue;
        }
        let first = || match is_by_inputs || track.resource().is_some() {
            true => Some(track.rows()[row as usize].slices.at(slice as usize).start),
            // Nobody knows how long a first sleep was.
            false => track
                .rows()
                .iter()
                .filter_map(|row| row.slices.get(0))
                .map(|slice| if slice.is_idle() && slice.is_open() { slice.end() } else { slice.start })
                .min(),
        };
        let start = arrival.map(|(arrived, _)| arrived).or_else(first).unwrap_or(time).min(time);
        let followed = arrival.map(|(_, index)| flow(index));
        segments.push(PathSegment {
            is_one_row: false,
            track: TrackId { index, ..path_target.track },
            tracks: tracks_of(index),
            rows: [followed.map_or(row, |flow| flow.to_row), row],
            interval: Interval { start, end: time }.shifted(-origin),
        });
        arrival.inspect(|&(_, flow)| is_followed[flow as usize] = true);
        next = followed.map(|flow| (flow.from_track, flow.from_row, flow.from_index));
        time = followed.map_or(start, |flow| flow.from_time.min(start));
        budget.after(16 + 16 * examined).await;
    }
    segments.reverse();
    segments
}

/// Of the segments that share a column, the longest stands for all.
pub fn in_view(segments: &[PathSegment], window: Window, columns: u32) -> Vec<PathSegment> {
    let [start, end] = [window.at(-0.1), window.at(1.1)].map(|time| time as i64);
    let first = segments.partition_point(|segment| segment.interval.end < start).saturating_sub(1);
    let mut rest = &segments
        [first..segments.len().min(segments.partition_point(|segment| segment.interval.start <= end) + 1).max(first)];
    let (column, mut shown) = ((window.span() / f64::from(columns.max(1))) as i64, Vec::new());
    while let Some(first) = rest.first() {
        let near;
        (near, rest) =
            rest.split_at(rest.partition_point(|segment| segment.interval.end <= first.interval.start + column).max(1));
        let longest = near
            .iter()
            .step_by(near.len().div_ceil(16))
            .max_by_key(|segment| segment.interval.duration())
            .unwrap_or(first);
        shown.push(PathSegment {
            interval: Interval { end: near[near.len() - 1].interval.end, ..first.interval },
            ..*longest
        });
    }
    shown
}
