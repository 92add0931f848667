//! All there is to say about one event.

use std::{cmp::Reverse, collections::BinaryHeap, ops::Range};

use serde::{Deserialize, Serialize};

use super::{family::covered, lens::Function};
use crate::{
    model::{ArgTree, Color, EventId, Interval, LinkKind, Row, RowKind, Sample, Samples, ThreadState, Trace},
    store::sorted_by,
};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum EventKind {
    Slice {
        self_time: i64,
        unfinished: bool,
    },
    /// A phase of a thread, or with no state a CPU's or a device's slice. One that is open lacks a start or an end.
    Phase {
        state: Option<ThreadState>,
        is_open: bool,
    },
    Instant,
    /// A counter's value, and how it differs from the one before.
    Point {
        value: f64,
        change: Option<f64>,
    },
}

/// Enough for a tooltip or a line in a list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Brief {
    pub id: EventId,
    pub kind: EventKind,
    pub name: String,
    pub color: Color,
    pub interval: Interval,
    pub track: String,
}

/// A link as seen from one of its ends.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Connection {
    pub name: String,
    pub kind: LinkKind,
    pub other: Brief,
    pub from_time: i64,
    pub to_time: i64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Details {
    pub brief: Brief,
    pub category: String,
    /// None for a counter.
    pub function: Option<Function>,
    pub group: String,
    /// The start as the file gives it.
    pub clock_time: i64,
    pub args: ArgTree,
    pub parent: Option<Brief>,
    /// In time order. If there are too many to list, the longest, longest first.
    pub children: Vec<Brief>,
    pub child_count: usize,
    /// The earliest, if there are too many to list.
    pub incoming: Vec<Connection>,
    pub outgoing: Vec<Connection>,
    pub incoming_count: usize,
    pub outgoing_count: usize,
}

const MOST_LISTED: usize = 100;
const LONGEST_NAME: usize = 20_000;

/// The row that holds an event's children, and which of its slices they are.
fn children(trace: &Trace, id: EventId) -> Option<(&Row, Range<usize>)> {
    let below = trace.track(id.track)?.rows().get(id.row as usize + 1).filter(|row| row.has_parents())?;
    Some((below, below.children_of(id.index)))
}

/// Its children, if its source's slices have their parents by calls.
fn callees(trace: &Trace, id: EventId, on_clock: Interval) -> Option<impl Iterator<Item = (EventId, Interval)>> {
    let source = Some(trace.source(id.track)).filter(|it| it.has_calls())?;
    let (links, number) = (source.links.touching(on_clock, usize::MAX).0, id.track.source);
    let calls = links.filter(move |it| it.kind.is_to_child() && it.from(number) == id);
    Some(calls.filter_map(move |it| Some((it.to(number), trace.slice(it.to(number))?.interval()))))
}

pub fn brief(trace: &Trace, id: EventId) -> Option<Brief> {
    let (track, interval) = (trace.track(id.track)?, trace.interval(id)?);
    let (kind, name, color) = if let Some(counter) = track.counter() {
        let value = |index: u32| counter.points.at(index as usize).value;
        let change = id.index.checked_sub(1).map(|before| value(id.index) - value(before)).filter(|it| !it.is_nan());
        (EventKind::Point { value: value(id.index), change }, track.name.as_str(), track.counter_color())
    } else {
        let (slice, labels) = (trace.slice(id)?, &trace.source(id.track).labels);
        let kind = if track.rows()[id.row as usize].kind == RowKind::Instants {
            EventKind::Instant
        } else if track.history().is_some() || track.resource().is_some() {
            let state = track.history().map(|history| history.phases.at(id.index as usize).state);
            EventKind::Phase { state, is_open: slice.is_open() }
        } else {
            let in_children = match callees(trace, id, slice.interval()) {
                Some(callees) => covered(callees.map(|it| it.1), slice.interval()),
                None => children(trace, id).map_or(0, |(row, range)| row.summarize(range).busy),
            };
            EventKind::Slice { self_time: slice.duration - in_children, unfinished: slice.is_unfinished() }
        };
        (kind, labels.name(slice.label), labels.get(slice.label).color)
    };
    let name = name[..name.floor_char_boundary(LONGEST_NAME)].into();
    Some(Brief { id, kind, name, color, interval, track: track.title() })
}

/// The few args that say most about an event, if its format has such.
pub fn gist(trace: &Trace, id: EventId) -> Vec<(String, String)> {
    const LONGEST: usize = 600;
    let Some(args) = trace.slice(id).and_then(|slice| slice.args) else { return Vec::new() };
    let source = trace.source(id.track);
    let (keys, mut found) = (source.particulars.terms.gist, Vec::new());
    for node in if keys.is_empty() { Vec::new() } else { source.args.tree([args]).nodes } {
        if let Some(value) = node.value.filter(|it| !it.is_empty() && keys.contains(&&*node.key)) {
            found.push((node.key, value[..value.floor_char_boundary(LONGEST)].into()));
        }
    }
    found
}

/// The sample that a slice of the chart stands for, such as a traced call, unless it stands for several.
fn only_sample(samples: &Samples, slice: Interval) -> Option<Sample> {
    let first = samples.list.partition_point(0, |sample| sample.time < slice.start);
    let is_within = |sample: &Sample| sample.time < slice.end;
    samples.list.get(first).filter(|it| is_within(it) && samples.list.get(first + 1).filter(is_within).is_none())
}

pub fn details(trace: &Trace, id: EventId) -> Option<Details> {
    let own = brief(trace, id)?;
    let (source, origin) = (trace.source(id.track), trace.origin(id.track.source));
    let on_clock = own.interval.shifted(origin);
    let mut details = Details {
        brief: own,
        category: String::new(),
        function: None,
        group: trace.group_of(id.track).title(),
        clock_time: on_clock.start,
        args: ArgTree::default(),
        parent: None,
        children: Vec::new(),
        child_count: 0,
        incoming: Vec::new(),
        outgoing: Vec::new(),
        incoming_count: 0,
        outgoing_count: 0,
    };
    let Some(slice) = trace.slice(id) else { return Some(details) };

    details.category = source.labels.text(source.labels.get(slice.label).category).into();
    details.function = Some(Function::of(&source.labels, slice.label));
    let of_sample = trace.track(id.track)?.samples().and_then(|samples| only_sample(samples, on_clock)?.args);
    details.args = source.args.tree(slice.args.or(of_sample).into_iter().chain(slice.end_args));
    if trace.track(id.track)?.rows()[id.row as usize].has_parents() {
        details.parent = brief(trace, EventId { row: id.row - 1, index: slice.parent, ..id });
    }
    if let Some(callees) = callees(trace, id, on_clock) {
        let all: Vec<_> = callees.collect();
        details.child_count = all.len();
        let rank = |it: Interval| if details.child_count > MOST_LISTED { -it.duration() } else { it.start };
        let listed = sorted_by(all, |a, b| rank(a.1).cmp(&rank(b.1))).into_iter().take(MOST_LISTED);
        details.children = listed.filter_map(|it| brief(trace, it.0)).collect();
    } else if let Some((row, range)) = children(trace, id) {
        details.child_count = range.len();
        let child = |index| brief(trace, EventId { row: id.row + 1, index, ..id });
        let listed =
            if range.len() > MOST_LISTED { longest(row, range) } else { range.map(|index| index as u32).collect() };
        details.children = listed.into_iter().filter_map(child).collect();
    }

    for link in source.links.touching(on_clock, usize::MAX).0 {
        let (from, to) = (link.from(id.track.source), link.to(id.track.source));
        if link.kind.is_to_child() && to == id {
            details.parent = brief(trace, from);
        }
        let sides = [
            (to, from, &mut details.incoming, &mut details.incoming_count),
            (from, to, &mut details.outgoing, &mut details.outgoing_count),
        ];
        for (_, other, list, count) in sides.into_iter().filter(|side| side.0 == id) {
            // Those are its parent and its children.
            *count += usize::from(!link.kind.is_to_child());
            if list.len() < MOST_LISTED {
                let (from_time, to_time) = (link.from_time - origin, link.to_time - origin);
                let name = source.labels.name(link.label).into();
                list.push(Connection { name, kind: link.kind, other: brief(trace, other)?, from_time, to_time });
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
    while let Some((_, Reverse(index), start, end)) = candidates.pop().filter(|_| found.len() < MOST_LISTED) {
        found.push(index as u32);
        candidates.extend([start..index, index + 1..end].into_iter().filter_map(candidate));
    }
    found
}
