//! The list of a trace's episodes, and those that a lens keeps.

use serde::{Deserialize, Serialize};

use super::{
    keys::Heading,
    lens::Lens,
    listing::{Cell, Column, ColumnInfo, Line, ListPart, ListRequest, Order},
    search::holds,
};
use crate::{
    model::{Episode, Interval, Trace, Unit},
    store::{rank_of, sorted_by, sorted_by_rank},
};

const LONGEST_NAME: usize = 2000;

/// The episodes that a lens names or, if it names none, all; of those, the ones that reach into its range.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Chosen {
    pub count: u32,
    /// From the start of the first to the end of the last.
    pub span: Option<Interval>,
    /// The first few, each after its number.
    pub first: Vec<(u32, Episode)>,
}

/// Each with its number and its time in the trace.
fn named_by<'a>(trace: &'a Trace, lens: &'a Lens) -> impl Iterator<Item = (u32, &'a Episode, Interval)> + Clone {
    trace.episodes().filter(|it| lens.episodes.is_empty() || lens.has_episode(it.0))
}

pub fn chosen(trace: &Trace, lens: &Lens, most: usize) -> Chosen {
    let all = named_by(trace, lens).filter(|it| lens.range.is_none_or(|range| it.2.clipped(range).duration() > 0));
    Chosen {
        count: all.clone().count() as u32,
        span: all.clone().map(|it| it.2).reduce(Interval::joined),
        first: all.take(most).map(|(number, it, interval)| (number, Episode { interval, ..it.clone() })).collect(),
    }
}

/// The time that a lens is about: its range, less what lies between the episodes that it names. In order, and apart.
pub(super) fn times(trace: &Trace, lens: &Lens) -> Vec<Interval> {
    // A baseline may last longer.
    let end = trace.own_sources().map(|it| trace.member(it.0)).map(|it| it.start + it.duration).max().unwrap_or(0);
    let range = lens.range.unwrap_or(Interval::ALL).clipped(Interval { start: 0, end });
    if lens.episodes.is_empty() {
        return vec![range];
    }
    let mut times = Vec::<Interval>::new();
    for interval in
        sorted_by(named_by(trace, lens).map(|it| it.2.clipped(range)).collect(), |a, b| a.start.cmp(&b.start))
    {
        match times.last_mut().filter(|last| last.end >= interval.start) {
            Some(last) => *last = last.joined(interval),
            None => times.push(interval),
        }
    }
    times
}

/// A row's id is its number. Its total is its duration, and its self the time that preparing it took.
pub(super) fn list(trace: &Trace, search: &str, request: &ListRequest) -> ListPart {
    let (episodes, terms, needle) = (trace.episodes().collect::<Vec<_>>(), trace.terms(), search.to_lowercase());
    let value = |(number, episode, interval): &(u32, &Episode, Interval), column| match column {
        Column::Start => interval.start as f64,
        Column::Total(_) => episode.interval.duration() as f64,
        Column::Own(_) => episode.preparing as f64,
        Column::Count => episode.steps.into(),
        _ => f64::from(*number),
    };
    let is_prepared = episodes.iter().any(|it| it.1.preparing > 0);
    let columns = request.columns.iter().copied().filter(|it| is_prepared || !matches!(it, Column::Own(_)));
    let info = |column| {
        let (title, unit) = match column {
            Column::Total(_) => ("Duration".into(), Unit::NANOSECONDS),
            Column::Own(_) => (terms.preparing.into(), Unit::NANOSECONDS),
            Column::Count => (format!("{}{}s", terms.step[..1].to_uppercase(), &terms.step[1..]), Unit::Count),
            _ => (column.title().into(), Unit::NANOSECONDS),
        };
        ColumnInfo::new(column, title, Some(unit))
    };
    let line = |row @ (number, episode, _): &(u32, &Episode, Interval)| {
        let words: Vec<_> = episode.text[..episode.text.floor_char_boundary(LONGEST_NAME)].split_whitespace().collect();
        Line {
            heading: Heading { id: (*number).into(), name: words.join(" "), ..Heading::default() },
            cells: columns.clone().map(|column| Cell::Number(value(row, column))).collect(),
            ..Line::default()
        }
    };
    let found: Vec<_> = episodes.iter().copied().filter(|it| needle.is_empty() || holds(&it.1.text, &needle)).collect();
    let Order { column, descending, .. } = request.order;
    let rank = |row: &_| rank_of(value(row, column) * if descending { -1.0 } else { 1.0 });
    let sorted = sorted_by_rank(&found, rank, |a, b| a.0.cmp(&b.0));
    ListPart {
        columns: columns.clone().filter(|_| !episodes.is_empty()).map(info).collect(),
        first_row: request.rows.start,
        lines: sorted.iter().skip(request.rows.start as usize).take(request.rows.len()).map(line).collect(),
        row_count: sorted.len() as u32,
        ..ListPart::default()
    }
}
