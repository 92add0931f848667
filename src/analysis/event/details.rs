//! All there is to say about one event.

use std::{cmp::Reverse, collections::BinaryHeap, ops::Range};

use api::{
    events::{Connection, EventDetails, EventKind, EventSummary},
    trace::{ArgTree, EventId, Interval},
};
use model::{ArgsReader, Row, RowKind, Sample, Samples, Screenshot, Trace};
use store::InOrder;

use super::span_tree::covered;
use crate::{
    event::warnings::warning,
    keys::{location::KeyLocation, row_keys::function_of_frame},
    labels::{path_of, value_of},
};

const MAX_LISTED: usize = 100;
const MAX_NAME_LEN: usize = 20_000;

/// The row that holds an event's children, and which of its slices they are.
fn children(trace: &Trace, id: EventId) -> Option<(&Row, Range<usize>)> {
    let below = trace.track(id.track)?.rows().get(id.row as usize + 1).filter(|row| row.has_parents())?;
    Some((below, below.children_of(id.index)))
}

/// Its children, if its file's slices have their parents by calls.
fn callees(trace: &Trace, id: EventId, on_clock: Interval) -> Option<impl Iterator<Item = (EventId, Interval)>> {
    let file = Some(trace.file(id.track)).filter(|file| file.has_calls())?;
    let (flows, number) = (file.flows.touching(on_clock, usize::MAX).0, id.track.file);
    let calls = flows.filter(move |flow| flow.kind.is_to_child() && flow.from(number) == id);
    Some(calls.filter_map(move |flow| Some((flow.to(number), trace.slice(flow.to(number))?.interval()))))
}

pub fn event_summary(trace: &Trace, id: EventId) -> Option<EventSummary> {
    let (track, interval) = (trace.track(id.track)?, trace.interval(id)?);
    let (kind, name, color) = if let Some(counter) = track.counter() {
        let value = |index: u32| counter.points.at(index as usize).value;
        let change =
            id.index.checked_sub(1).map(|before| value(id.index) - value(before)).filter(|change| !change.is_nan());
        (EventKind::Point { value: value(id.index), change }, track.name.as_str(), track.counter_color())
    } else {
        let (slice, frame_table) = (trace.slice(id)?, &trace.file(id.track).frame_table);
        let kind = if track.rows()[id.row as usize].kind == RowKind::Instants {
            EventKind::Instant
        } else if track.thread_states().is_some() || track.resource().is_some() {
            let state =
                track.thread_states().map(|thread_states| thread_states.state_spans.at(id.index as usize).state);
            EventKind::Sched { state, is_open: slice.is_open() }
        } else {
            let in_children = match callees(trace, id, slice.interval()) {
                Some(callees) => covered(callees.map(|(_, slice)| slice), slice.interval()),
                None => children(trace, id).map_or(0, |(row, range)| row.summarize(range).busy),
            };
            EventKind::Slice { self_time: slice.duration - in_children, unfinished: slice.is_unfinished() }
        };
        (kind, frame_table.name(slice.frame), frame_table.get(slice.frame).color)
    };
    let name = name[..name.floor_char_boundary(MAX_NAME_LEN)].into();
    Some(EventSummary { id, kind, name, color, interval, track: track.title() })
}

/// The few args that say most about an event, if its format has such.
pub fn key_args(trace: &Trace, id: EventId) -> Vec<(String, String)> {
    const MAX_LEN: usize = 600;
    let (Some(slice), Some(track)) = (trace.slice(id), trace.track(id.track)) else { return Vec::new() };
    let file = trace.file(id.track);
    let (keys, path) = (file.metadata.display_names.key_args, path_of(file, &[], file.frame_table.name(slice.frame)));
    let warning = warning(file, track, id.row as usize, id.index as usize, &slice);
    let mut found =
        Vec::from_iter(warning.map(|warning| (format!("{}.", warning.title()), warning.explanation().into())));
    let name_arg = value_of(&mut ArgsReader::new(&file.args), &slice, path).filter(|_| !keys.contains(&path));
    found.extend(name_arg.map(|value| (path.rsplit('.').next().unwrap_or(path).into(), value)));
    for node in if keys.is_empty() { Vec::new() } else { file.args.tree(slice.args).nodes } {
        if let Some(value) = node.value.filter(|text| !text.is_empty() && keys.contains(&&*node.key)) {
            found.push((node.key, value[..value.floor_char_boundary(MAX_LEN)].into()));
        }
    }
    found
}

/// The sample that a slice of the chart stands for, such as a traced call, unless it stands for several.
fn only_sample(samples: &Samples, slice: Interval) -> Option<Sample> {
    let first = samples.list.partition_point(0, |sample| sample.time < slice.start);
    let is_within = |sample: &Sample| sample.time < slice.end;
    samples
        .list
        .get(first)
        .filter(|sample| is_within(sample) && samples.list.get(first + 1).filter(is_within).is_none())
}

pub fn event_details(trace: &Trace, id: EventId) -> Option<EventDetails> {
    let own = event_summary(trace, id)?;
    let (file, origin) = (trace.file(id.track), trace.origin(id.track.file));
    let on_clock = own.interval.shifted(origin);
    let mut details = EventDetails {
        summary: own,
        category: String::new(),
        function: None,
        group: trace.group_of(id.track).title(),
        clock_time: on_clock.start,
        args: ArgTree::default(),
        name_arg: String::new(),
        warning: None,
        stack: Vec::new(),
        image: None,
        parent: None,
        children: Vec::new(),
        child_count: 0,
        incoming: Vec::new(),
        outgoing: Vec::new(),
        incoming_count: 0,
        outgoing_count: 0,
    };
    let Some(slice) = trace.slice(id) else { return Some(details) };

    details.category = file.frame_table.text(file.frame_table.get(slice.frame).category).into();
    details.function = Some(function_of_frame(&file.frame_table, slice.frame));
    let of_sample = trace.track(id.track)?.samples().and_then(|samples| only_sample(samples, on_clock)?.args);
    details.args = file.args.tree(slice.args.or(of_sample).into_iter().chain(slice.end_args));
    details.name_arg = path_of(file, &[], &details.summary.name).into();
    details.warning = warning(file, trace.track(id.track)?, id.row as usize, id.index as usize, &slice);
    let frames = file.stack_in_args(&slice).into_iter().flat_map(|stack| file.stacks.unwind(stack));
    details.stack =
        frames.take(MAX_LISTED).map(|(_, frame)| KeyLocation::of(&file.frame_table, frame).row_key()).collect();
    if let Some(Screenshot { jpeg, .. }) = file.metadata.screenshots.iter().find(|shot| Some(shot.args) == slice.args) {
        details.args.nodes.retain(|node| node.value.as_ref().is_none_or(|value| !value.starts_with(&jpeg[..4])));
        details.image = Some(jpeg.clone());
    }
    if trace.track(id.track)?.rows()[id.row as usize].has_parents() {
        details.parent = event_summary(trace, EventId { row: id.row - 1, index: slice.parent, ..id });
    }
    if let Some(callees) = callees(trace, id, on_clock) {
        let all: Vec<_> = callees.collect();
        details.child_count = all.len();
        let rank =
            |interval: Interval| if details.child_count > MAX_LISTED { -interval.duration() } else { interval.start };
        let listed = all.into_iter().in_order_by(|a, b| rank(a.1).cmp(&rank(b.1))).take(MAX_LISTED);
        details.children = listed.filter_map(|(child, _)| event_summary(trace, child)).collect();
    } else if let Some((row, range)) = children(trace, id) {
        details.child_count = range.len();
        let child = |index| event_summary(trace, EventId { row: id.row + 1, index, ..id });
        let listed =
            if range.len() > MAX_LISTED { longest(row, range) } else { range.map(|index| index as u32).collect() };
        details.children = listed.into_iter().filter_map(child).collect();
    }

    for flow in file.flows.touching(on_clock, usize::MAX).0 {
        let (from, to) = (flow.from(id.track.file), flow.to(id.track.file));
        if flow.kind.is_to_child() && to == id {
            details.parent = event_summary(trace, from);
        }
        let sides = [
            (to, from, &mut details.incoming, &mut details.incoming_count),
            (from, to, &mut details.outgoing, &mut details.outgoing_count),
        ];
        for (_, other, list, count) in sides.into_iter().filter(|side| side.0 == id) {
            // Those are its parent and its children.
            *count += usize::from(!flow.kind.is_to_child());
            if list.len() < MAX_LISTED {
                let (from_time, to_time) = (flow.from_time - origin, flow.to_time - origin);
                let name = file.frame_table.name(flow.frame).into();
                list.push(Connection {
                    name,
                    kind: flow.kind,
                    other: event_summary(trace, other)?,
                    from_time,
                    to_time,
                });
            }
        }
    }
    Some(details)
}

/// The indexes of the longest slices in `range`, longest first. Each one found splits its range in two.
fn longest(row: &Row, range: Range<usize>) -> Vec<u32> {
    let candidate = |range: Range<usize>| {
        let index = (!range.is_empty()).then(|| row.summarize(range.clone()).longest as usize)?;
        Some((row.slices.at(index).duration, Reverse(index), range.start, range.end))
    };
    let (mut candidates, mut found) = (BinaryHeap::from_iter(candidate(range)), Vec::new());
    while let Some((_, Reverse(index), start, end)) = candidates.pop().filter(|_| found.len() < MAX_LISTED) {
        found.push(index as u32);
        candidates.extend([start..index, index + 1..end].into_iter().filter_map(candidate));
    }
    found
}
