//! Lays out async operations: a track for each name of a process, and a lane for each operation in progress.

use foldhash::HashMap;
use store::{Ordered, Sorter, for_each, record};

use super::{
    assembly::Assembly,
    lanes::FirstFit,
    pairing::UNMATCHED_END,
    staged::{AsyncEdge, BeginEnd, Event, Span},
};
use crate::{
    diagnostics::DiagnosticKind,
    ids::{ArgsId, FrameId, ProcessId, StringId},
    limits::MAX_TRACKS,
    row::{Row, Slice},
};

const TOO_MANY_NAMES: DiagnosticKind = DiagnosticKind::info(
    "too-many-tracks",
    "Async events have over 250,000 names. The later ones share their process's track “(no name)”.",
);

record! {
    /// A begin with its end, an instant or a step.
    pub struct Part {
        pub start: i64,
        pub duration: Option<i64>,
        pub offset: u64,
        frame: FrameId,
        args: Option<ArgsId>,
        end_args: Option<ArgsId>,
        pub edge: BeginEnd,
        pub id: u64,
        process: ProcessId,
    }
}

impl Part {
    pub fn new(edge: AsyncEdge, duration: Option<i64>) -> Self {
        let AsyncEdge { time: start, offset, frame, args, edge, id, process } = edge;
        Self { start, duration, offset, frame, args, end_args: None, edge, id, process }
    }

    pub fn span(self) -> Span {
        let Self { start: time, duration, offset, frame, args, end_args, edge, .. } = self;
        let flags = if edge == BeginEnd::Step { Slice::STEP } else { 0 };
        Span { duration, end_args, flags, ..Span::new(Event { time, frame, args, offset }, None) }
    }
}

impl Ordered for Part {
    type TieBreak = (i64, u64);
    fn key(&self) -> (i64, Self::TieBreak) {
        self.span().key()
    }
}

/// How many open slices of one id and name are searched for one of the end's own process.
const MAX_SEARCHED: usize = 64;

/// Adds them to `parts`.
pub fn pair(edges: Sorter<AsyncEdge>, mut parts: Sorter<Part>, assembly: &mut Assembly) -> Sorter<Part> {
    let mut open = HashMap::<(u64, StringId), Vec<Part>>::default();
    // For ends without a name. Names that have ended since are dropped when they come to the top.
    let mut begun_names = HashMap::<u64, Vec<StringId>>::default();
    for_each(edges.into_sorted(), |edge| {
        let name = assembly.frame_table.get(edge.frame).name;
        match edge.edge {
            BeginEnd::Instant | BeginEnd::Step => parts.push(Part::new(edge, Some(0))),
            BeginEnd::Begin => {
                open.entry((edge.id, name)).or_default().push(Part::new(edge, None));
                begun_names.entry(edge.id).or_default().push(name);
            }
            BeginEnd::End => {
                let names = begun_names.entry(edge.id).or_default();
                let name = names.last().copied().filter(|_| name == StringId::EMPTY).unwrap_or(name);
                if let Some(same_named) = open.get_mut(&(edge.id, name)) {
                    let own = same_named.iter().rev().take(MAX_SEARCHED).position(|part| part.process == edge.process);
                    let part = same_named.remove(same_named.len() - 1 - own.unwrap_or(0));
                    parts.push(Part { duration: Some(edge.time - part.start), end_args: edge.args, ..part });
                    if same_named.is_empty() {
                        open.remove(&(edge.id, name));
                    }
                    names.pop_if(|last| *last == name);
                } else {
                    assembly.diagnostics.add(&UNMATCHED_END, edge.offset, assembly.frame_table.text(name));
                }
                while names.pop_if(|last| !open.contains_key(&(edge.id, *last))).is_some() {}
                if names.is_empty() {
                    begun_names.remove(&edge.id);
                }
            }
        }
    });
    open.into_values().flatten().for_each(|unfinished| parts.push(unfinished));
    parts
}

#[derive(Default)]
struct AsyncTrack {
    instants: Sorter<Span>,
    slices: FirstFit,
}

/// The outermost slice of an operation in progress.
#[derive(Clone, Copy)]
struct Root {
    name: StringId,
    lane: u32,
    end: i64,
}

/// Each track's process, name and rows, in no particular order.
pub fn lay_out(edges: Sorter<AsyncEdge>, assembly: &mut Assembly) -> Vec<(ProcessId, StringId, Vec<Row>)> {
    let mut tracks = HashMap::<(ProcessId, StringId), AsyncTrack>::default();
    let mut roots = HashMap::<(ProcessId, u64), Root>::default();
    let mut sweep_at = 1024;
    for_each(pair(edges, Sorter::default(), assembly).into_sorted(), |part| {
        if roots.len() >= sweep_at {
            roots.retain(|_, root| root.end >= part.start);
            sweep_at = sweep_at.max(2 * roots.len());
        }
        let mut name = assembly.frame_table.get(part.frame).name;
        if tracks.len() >= MAX_TRACKS && !tracks.contains_key(&(part.process, name)) {
            assembly.diagnostics.add(&TOO_MANY_NAMES, part.offset, assembly.frame_table.text(name));
            name = StringId::EMPTY;
        }
        let root = roots.get(&(part.process, part.id)).copied().filter(|root| root.end >= part.start);
        if part.edge != BeginEnd::Begin {
            tracks.entry((part.process, root.map_or(name, |root| root.name))).or_default().instants.push(part.span());
            return;
        }

        let span = part.span();
        let slice = assembly.count_slice(span);
        if let Some(root) = root.filter(|root| root.end > slice.start) {
            let lane = &mut tracks.entry((part.process, root.name)).or_default().slices.lanes[root.lane as usize];
            if lane.nest(slice, &span).is_some() {
                return;
            }
        }
        let (lane, _) = tracks.entry((part.process, name)).or_default().slices.push(slice, &span);
        if root.is_none_or(|root| root.end < slice.end()) {
            roots.insert((part.process, part.id), Root { name, lane, end: slice.end() });
        }
    });

    let finish = |((process, name), track): (_, AsyncTrack)| {
        let mut rows = Vec::from_iter(assembly.instants_row(track.instants));
        track.slices.lanes.into_iter().for_each(|lane| rows.extend(assembly.rows_of(lane)));
        (process, name, rows)
    };
    tracks.into_iter().map(finish).collect()
}
