//! Adds up a critical path by track and by what was done there.

use api::{
    flows::{PathBreakdown, PathSegment, PathShare},
    trace::{Color, EventId, FlowKind, Interval, ThreadState, TrackId},
};
use foldhash::HashMap;
use itertools::Itertools;
use model::{RowKind, Samples, ThreadStateSpan, Trace, TraceFile, Track};
use store::{InOrder, YieldBudget};

use crate::{
    event::details::event_summary,
    work::{class::Work, system::own_frame},
};

const MAX_SHARES: usize = 200;
const MAX_HOPS: usize = 50;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct SegmentKind<'a> {
    role: Role,
    name: &'a str,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Role {
    Work,
    /// A scheduler's state, named for its cause.
    Awaited,
    /// A slice that is no work.
    Wait,
}

const GAP: SegmentKind = SegmentKind { role: Role::Work, name: "(between slices)" };

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Sum {
    time: i64,
    longest: (i64, Option<EventId>),
}

fn describe<'a>(file: &'a TraceFile, work: &Work, track: &Track, id: EventId) -> (SegmentKind<'a>, Color) {
    let frame = track.rows()[id.row as usize].slices.at(id.index as usize).frame;
    let (role, name, color) = match track
        .thread_states()
        .map(|thread_states| thread_states.state_spans.at(id.index as usize))
    {
        Some(ThreadStateSpan { cause: Some(cause), .. }) => {
            let cause = &file.schedule.causes[cause as usize];
            (Role::Awaited, &*cause.name, cause.kind.color())
        }
        Some(ThreadStateSpan { state: state @ ThreadState::Runnable, .. }) => (Role::Awaited, "a CPU", state.color()),
        Some(ThreadStateSpan { state, .. }) => (Role::Work, state.name(), state.color()),
        None => {
            let role = if work.activity(frame).is_work() || !track.has_own_slices() { Role::Work } else { Role::Wait };
            (role, file.frame_table.name(frame), file.frame_table.get(frame).color)
        }
    };
    (SegmentKind { role, name }, color)
}

/// If a thread's state span is a run, divides a part of it equally among the samples in that part.
fn functions_in_run<'a>(
    file: &'a TraceFile,
    track: &Track,
    index: usize,
    part: Interval,
) -> Vec<(SegmentKind<'a>, i64)> {
    let running = track
        .thread_states()
        .filter(|states| states.state_spans.get(index).is_some_and(|span| span.state == ThreadState::Running));
    let Some(Samples { list, .. }) = running.and_then(|states| file.samples_of_thread(states.number)) else {
        return Vec::new();
    };
    let [first, end] = [part.start, part.end].map(|time| list.partition_point(0, |sample| sample.time < time));
    let edge = |index: usize| (i128::from(part.duration()) * (index - first) as i128 / (end - first) as i128) as i64;
    let function = |index: usize| {
        let frames = file.shown_stacks().unwind(file.shown(list.at(index).stack)).map(|(_, frame)| frame);
        let name = file.frame_table.name(own_frame(file, frames)?);
        Some((SegmentKind { role: Role::Work, name }, edge(index + 1) - edge(index)))
    };
    (first..end).filter_map(function).collect()
}

/// A slice counts without its children. Only what lies in `range` counts. `work` is by file.
pub async fn of(trace: &Trace, work: &[Work], segments: &[PathSegment], range: Interval) -> PathBreakdown {
    let (mut sums, mut budget) = (HashMap::<(TrackId, SegmentKind), Sum>::default(), YieldBudget::default());
    let within =
        segments.iter().filter(|segment| segment.interval.end >= range.start && segment.interval.start <= range.end);
    for segment in within.clone() {
        let (file, Some(track)) = (trace.file(segment.track), trace.track(segment.track)) else { continue };
        let work = &work[segment.track.file as usize];
        let during = segment.interval.clipped(range).shifted(trace.origin(segment.track.file));
        sums.entry((segment.track, GAP)).or_default().time += during.duration();
        let outermost = || track.rows().iter().position(|row| row.kind != RowKind::Instants);
        let is_of_one_row = track.resource().is_some() || file.has_calls();
        let Some(first) = is_of_one_row.then_some(segment.rows[1] as usize).or_else(outermost) else { continue };
        let rows = track.rows().iter().enumerate().skip(first);
        for (number, row) in rows.take_while(|&(index, row)| index == first || row.has_parents() && !is_of_one_row) {
            let overlapping = row.overlapping(during);
            if overlapping.is_empty() {
                break;
            }
            for index in overlapping {
                let (slice, id) = (row.slices.at(index), EventId::new(segment.track, number, index));
                let time = slice.interval().clipped(during).duration();
                let parent = (number > first).then(|| EventId::new(segment.track, number - 1, slice.parent as usize));
                sums.entry((segment.track, parent.map_or(GAP, |event_id| describe(file, work, track, event_id).0)))
                    .or_default()
                    .time -= time;
                let mut parts = functions_in_run(file, track, index, slice.interval().clipped(during));
                let rest = time - parts.iter().map(|&(_, time)| time).sum::<i64>();
                parts.push((describe(file, work, track, id).0, rest));
                budget.after(8 * parts.len()).await;
                for (kind, time) in parts {
                    let sum = sums.entry((segment.track, kind)).or_default();
                    *sum = Sum { time: sum.time + time, longest: sum.longest.max((time, Some(id))) };
                }
            }
        }
        budget.after(16).await;
    }

    let sums = sums
        .into_iter()
        .filter(|&(_, sum)| sum.time > 0)
        .in_order_by(|a, b| (b.1, a.0.0).cmp(&(a.1, b.0.0)))
        .collect_vec();
    let share = |&((id, what), Sum { time, longest: (_, longest) }): &((TrackId, SegmentKind), Sum)| {
        let (file, track) = (trace.file(id), &trace.file(id).tracks[id.index as usize]);
        let color = longest.map_or(Color::LIGHT_GREY, |id| describe(file, &work[id.track.file as usize], track, id).1);
        let what = match what.role {
            Role::Work => what.name.into(),
            Role::Awaited => format!("waiting for {}", what.name),
            Role::Wait => format!("waiting in {}", what.name),
        };
        PathShare { track: track.title(), what, color, time, longest }
    };
    let flights = segments.windows(2).map(|pair| Interval { start: pair[0].interval.end, end: pair[1].interval.start });
    let flows = segments.first().map(|segment| &trace.file(segment.track).flows).filter(|flows| flows.count() > 0);
    let are_inputs = flows.is_some_and(|flows| flows.at(0).kind == FlowKind::Dependency);
    let between = flights.map(|flight| flight.clipped(range).duration()).sum();
    let title = if are_inputs { "(waiting for a worker, or for another input)" } else { "(flow latency)" };
    let others = [(title, between), ("(all the rest)", sums.iter().skip(MAX_SHARES).map(|&(_, sum)| sum.time).sum())];
    let other = |(what, time): (&str, i64)| PathShare {
        track: String::new(),
        what: what.into(),
        color: Color::DARK_GREY,
        time,
        longest: None,
    };
    let all =
        sums.iter().take(MAX_SHARES).map(share).chain(others.into_iter().filter(|&(_, time)| time > 0).map(other));
    let hop = |segment: &PathSegment| {
        let end = Interval::at(segment.interval.end + trace.origin(segment.track.file));
        let index = trace.track(segment.track)?.rows()[segment.rows[1] as usize].touching(end).next()?;
        Some((
            event_summary(trace, EventId::new(segment.track, segment.rows[1] as usize, index))?,
            segment.interval.clipped(range).duration(),
        ))
    };
    PathBreakdown {
        list: all.in_order_by(|a, b| b.time.cmp(&a.time)).collect_vec(),
        between,
        waiting: sums.iter().filter(|((_, what), _)| what.role == Role::Wait).map(|(_, sum)| sum.time).sum(),
        hops: within.clone().rev().take(MAX_HOPS).filter_map(hop).collect(),
        hop_count: within.count(),
    }
}
