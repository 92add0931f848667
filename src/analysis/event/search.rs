//! Finds slices and instants by text, and steps through them in time order.

use std::rc::Rc;

use api::{
    search::{Direction, SearchAnchor, SearchMode, SearchQuery},
    trace::{EventId, TrackId},
};
use model::{ArgsId, Frame, Row, Slice, Trace};
use store::{Packed, YieldBudget, for_each};

use crate::{cache::cached, context::Context, text::contains_ignoring_case};

pub(crate) struct RowMatches {
    pub track: TrackId,
    pub row: u32,
    pub indexes: Packed<u32>,
}

/// For each row with a match, in the order of their ids, the indexes that match.
pub struct Matches {
    pub(crate) rows: Vec<RowMatches>,
}

/// The order of matches: by start, and ties by id.
type Position = (i64, Option<EventId>);

impl Matches {
    pub async fn new(trace: &Trace, SearchQuery { text, mode }: &SearchQuery) -> Self {
        let needle = text.to_lowercase();
        let (mut rows, mut budget) = (Vec::new(), YieldBudget::default());
        for (file_id, file) in trace.files() {
            let is_match = |string: &str| match mode {
                SearchMode::WholeName | SearchMode::Function(_) => string == text,
                SearchMode::Unfinished => false,
                _ => contains_ignoring_case(string, &needle),
            };
            let mut strings = Vec::new();
            for_each(file.frame_table.strings(), |string| strings.push(is_match(string)));
            let anywhere = *mode == SearchMode::Anywhere;
            let has_text = |frame: Frame| strings[frame.name.index()] || anywhere && strings[frame.category.index()];
            let is_there =
                |id| !matches!(*mode, SearchMode::Function(at) if at != file.frame_table.location(id).declared_at);
            let frames: Vec<bool> =
                file.frame_table.ids().map(|id| has_text(file.frame_table.get(id)) && is_there(id)).collect();
            let args = if anywhere { file.args.containing(text, &mut budget).await } else { Vec::new() };
            if *mode != SearchMode::Unfinished && !frames.contains(&true) && !args.contains(&true) {
                continue;
            }

            for (index, contents) in (0..).zip(&file.tracks).filter(|(_, track)| {
                trace.is_shown(file, track) && !track.samples().is_some_and(|samples| samples.is_merged)
            }) {
                let track = TrackId { file: file_id, index };
                for (row, slices) in (0..).zip(contents.rows()) {
                    let (mut indexes, len) = (Packed::default(), slices.slices.len());
                    for first in (0..len).step_by(YieldBudget::STEPS) {
                        let part = first..len.min(first + YieldBudget::STEPS);
                        if *mode == SearchMode::Unfinished {
                            let unfinished = part.clone().filter(|&index| slices.slices.at(index).is_unfinished());
                            for_each(unfinished, |index| indexes.push(index as u32));
                        } else {
                            add_matches(&mut indexes, slices, part.clone(), &frames, &args);
                        }
                        budget.after(part.len()).await;
                    }
                    rows.extend((!indexes.is_empty()).then(|| RowMatches { track, row, indexes: indexes.seal() }));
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

    pub(crate) fn contains(&self, id: EventId) -> bool {
        self.in_row(id.track, id.row)
            .is_some_and(|all| all.get(all.partition_point(0, |index| index < id.index)) == Some(id.index))
    }

    /// The next match from `anchor`, going round at the ends, and its number counted from 1.
    pub fn step(&self, trace: &Trace, anchor: SearchAnchor, direction: Direction) -> Option<(EventId, u64)> {
        let position_of = |id: EventId| (trace.interval(id).map_or(0, |interval| interval.start), Some(id));
        let position = |row: &RowMatches, index: u32| position_of(EventId { track: row.track, row: row.row, index });
        let from: Position = match anchor {
            SearchAnchor::Event(id) => position_of(id),
            SearchAnchor::Time(time) => (time, None),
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

/// `labels` and `args` say which of each match; `args` may be empty.
#[inline(never)]
fn add_matches(indexes: &mut Packed<u32>, row: &Row, part: std::ops::Range<usize>, frames: &[bool], args: &[bool]) {
    let has = |id: Option<ArgsId>| id.is_some_and(|id| args[id.index()]);
    for index in part {
        let in_args = || {
            let Slice { args, end_args, .. } = row.slices.at(index);
            has(args) || has(end_args)
        };
        if frames[row.slices.at(index).frame.index()] || !args.is_empty() && in_args() {
            indexes.push(index as u32);
        }
    }
}

cached!(Searches: SearchQuery => Matches, |_| 3);

pub async fn cached_matches(context: &Context, query: &SearchQuery) -> Rc<Matches> {
    // Scenes go on using one search while the next is being worked out.
    context.cache::<Searches>().get(query, Matches::new(&context.trace, query)).await
}
