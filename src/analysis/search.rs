//! Finds slices and instants by text, and steps through them in time order.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::{analyzer::Analyzer, lens::Function};
use crate::{
    model::{ArgsId, EventId, Label, Row, Slice, Trace, TrackId},
    store::{Pace, Packed, for_each},
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Query {
    pub text: String,
    pub mode: Mode,
}

impl From<Function> for Query {
    fn from(Function { name, place }: Function) -> Self {
        Self { text: name, mode: place.map_or(Mode::WholeName, |place| Mode::Function(place.declared_at)) }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Mode {
    /// The name holds the text, in any case.
    #[default]
    InName,
    /// The name, the category or the args do.
    Anywhere,
    /// The name is the text.
    WholeName,
    /// Likewise, and the function starts at this line and column.
    Function((u32, u32)),
    /// The slice never ended, whatever the text.
    Unfinished,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Direction {
    Forward,
    Backward,
}

/// Where stepping starts.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Anchor {
    Event(EventId),
    Time(i64),
}

pub(super) struct RowMatches {
    pub track: TrackId,
    pub row: u32,
    pub indexes: Packed<u32>,
}

/// For each row with a match, in the order of their ids, the indexes that match.
pub struct Matches {
    pub(super) rows: Vec<RowMatches>,
}

/// The order of matches: by start, and ties by id.
type Position = (i64, Option<EventId>);

impl Matches {
    pub async fn new(trace: &Trace, Query { text, mode }: &Query) -> Self {
        let needle = text.to_lowercase();
        let (mut rows, mut pace) = (Vec::new(), Pace::default());
        for (source_id, source) in trace.sources() {
            let is_match = |string: &str| match mode {
                Mode::WholeName | Mode::Function(_) => string == text,
                Mode::Unfinished => false,
                _ => holds(string, &needle),
            };
            let mut strings = Vec::new();
            for_each(source.labels.strings(), |string| strings.push(is_match(string)));
            let anywhere = *mode == Mode::Anywhere;
            let has_text = |it: Label| strings[it.name.index()] || anywhere && strings[it.category.index()];
            let is_there = |id| !matches!(*mode, Mode::Function(at) if at != source.labels.site(id).declared_at);
            let labels: Vec<bool> =
                source.labels.ids().map(|id| has_text(source.labels.get(id)) && is_there(id)).collect();
            let args = if anywhere { source.args.containing(text, &mut pace).await } else { Vec::new() };
            if *mode != Mode::Unfinished && !labels.contains(&true) && !args.contains(&true) {
                continue;
            }

            for (index, contents) in (0..).zip(&source.tracks).filter(|(_, track)| trace.is_shown(source, track)) {
                let track = TrackId { source: source_id, index };
                for (row, slices) in (0..).zip(contents.rows()) {
                    let (mut indexes, len) = (Packed::default(), slices.slices.len());
                    for first in (0..len).step_by(Pace::STEPS) {
                        let part = first..len.min(first + Pace::STEPS);
                        if *mode == Mode::Unfinished {
                            let unfinished = part.clone().filter(|&index| slices.slices.at(index).is_unfinished());
                            for_each(unfinished, |index| indexes.push(index as u32));
                        } else {
                            add_matches(&mut indexes, slices, part.clone(), &labels, &args);
                        }
                        pace.after(part.len()).await;
                    }
                    rows.extend((indexes.len() > 0).then(|| RowMatches { track, row, indexes: indexes.seal() }));
                }
            }
        }
        Self { rows }
    }

    pub fn count(&self) -> u64 {
        self.rows.iter().map(|row| row.indexes.len() as u64).sum()
    }

    pub(crate) fn in_row(&self, track: TrackId, row: u32) -> Option<&Packed<u32>> {
        let found = self.rows.binary_search_by_key(&(track, row), |found| (found.track, found.row));
        found.ok().map(|index| &self.rows[index].indexes)
    }

    pub(super) fn contains(&self, id: EventId) -> bool {
        self.in_row(id.track, id.row)
            .is_some_and(|all| all.get(all.partition_point(0, |it| it < id.index)) == Some(id.index))
    }

    /// The next match from `anchor`, going round at the ends, and its number counted from 1.
    pub fn step(&self, trace: &Trace, anchor: Anchor, direction: Direction) -> Option<(EventId, u64)> {
        let position_of = |id: EventId| (trace.interval(id).map_or(0, |interval| interval.start), Some(id));
        let position = |row: &RowMatches, index: u32| position_of(EventId { track: row.track, row: row.row, index });
        let from: Position = match anchor {
            Anchor::Event(id) => position_of(id),
            Anchor::Time(time) => (time, None),
        };
        let count_before = |row: &RowMatches, limit: Position, inclusive: bool| {
            row.indexes
                .partition_point(0, |index| position(row, index) < limit || inclusive && position(row, index) == limit)
        };
        let nearest = |from: Position| {
            let neighbours = self.rows.iter().filter_map(|row| {
                let nth = match direction {
                    Direction::Forward => count_before(row, from, true),
                    Direction::Backward => count_before(row, from, false).checked_sub(1)?,
                };
                row.indexes.get(nth).map(|index| position(row, index))
            });
            if direction == Direction::Forward { neighbours.min() } else { neighbours.max() }
        };
        let far_end = if direction == Direction::Forward { i64::MIN } else { i64::MAX };
        let found = nearest(from).or_else(|| nearest((far_end, None)))?;
        Some((found.1?, self.rows.iter().map(|row| count_before(row, found, true) as u64).sum()))
    }
}

/// In any case. `needle` is in lower case.
pub(super) fn holds(text: &str, needle: &str) -> bool {
    if text.is_ascii() { text.to_ascii_lowercase().contains(needle) } else { text.to_lowercase().contains(needle) }
}

/// `labels` and `args` say which of each match; `args` may be empty.
#[inline(never)]
fn add_matches(indexes: &mut Packed<u32>, row: &Row, part: std::ops::Range<usize>, labels: &[bool], args: &[bool]) {
    let has = |id: Option<ArgsId>| id.is_some_and(|id| args[id.index()]);
    for index in part {
        let in_args = || {
            let Slice { args, end_args, .. } = row.slices.at(index);
            has(args) || has(end_args)
        };
        if labels[row.slices.at(index).label.index()] || !args.is_empty() && in_args() {
            indexes.push(index as u32);
        }
    }
}

impl Analyzer {
    pub async fn matches(&self, query: &Query) -> Rc<Matches> {
        // Scenes go on using one search while the next is being worked out.
        self.shelf.last(3).surely(query, Matches::new(&self.trace, query)).await
    }
}
