//! The list of a trace's jobs, and those that a scope keeps.

use api::{
    jobs::{Job, SelectedJobs},
    query::{RowKey, Scope},
    table::{Cell, Column, ColumnInfo, SortOrder, TablePage, TableRequest, TableRow},
    trace::{Interval, Unit},
};
use model::Trace;
use store::{InOrder, rank_of, sorted_by_rank};

use crate::text::contains_ignoring_case;

const MAX_NAME_LEN: usize = 2000;

/// Each with its number and its time in the trace.
fn named_by<'a>(trace: &'a Trace, scope: &'a Scope) -> impl Iterator<Item = (u32, &'a Job, Interval)> + Clone {
    trace.jobs().filter(|&(id, _, _)| scope.jobs.is_empty() || scope.has_job(id))
}

pub fn selected_jobs(trace: &Trace, scope: &Scope, most: usize) -> SelectedJobs {
    let all = named_by(trace, scope)
        .filter(|&(_, _, interval)| scope.range.is_none_or(|range| interval.clipped(range).duration() > 0));
    SelectedJobs {
        count: all.clone().count() as u32,
        span: all.clone().map(|(_, _, interval)| interval).reduce(Interval::joined),
        first: all.take(most).map(|(number, job, interval)| (number, Job { interval, ..job.clone() })).collect(),
    }
}

/// The time that a scope is about: its range, less what lies between the jobs that it names. In order, and apart.
pub(super) fn times(trace: &Trace, scope: &Scope) -> Vec<Interval> {
    // A baseline may last longer.
    let end = trace
        .own_files()
        .map(|(id, _)| trace.file_info(id))
        .map(|file_info| file_info.start + file_info.duration)
        .max()
        .unwrap_or(0);
    let range = scope.range.unwrap_or(Interval::ALL).clipped(Interval { start: 0, end });
    if scope.jobs.is_empty() {
        return vec![range];
    }
    let mut times = Vec::<Interval>::new();
    for interval in
        named_by(trace, scope).map(|(_, _, interval)| interval.clipped(range)).in_order_by(|a, b| a.start.cmp(&b.start))
    {
        match times.last_mut().filter(|last| last.end >= interval.start) {
            Some(last) => *last = last.joined(interval),
            None => times.push(interval),
        }
    }
    times
}

/// A row's id is its number. Its total is its duration, and its self the time that preparing it took.
pub(super) fn list(trace: &Trace, search: &str, request: &TableRequest) -> TablePage {
    let (jobs, display_names, needle) =
        (trace.jobs().collect::<Vec<_>>(), trace.display_names(), search.to_lowercase());
    let value = |(number, job, interval): &(u32, &Job, Interval), column| match column {
        Column::Start => interval.start as f64,
        Column::Total(_) => job.interval.duration() as f64,
        Column::SelfWeight(_) => job.preparing as f64,
        Column::Count => job.steps.into(),
        _ => f64::from(*number),
    };
    let is_prepared = jobs.iter().any(|&(_, job, _)| job.preparing > 0);
    let columns =
        request.columns.iter().copied().filter(|column| is_prepared || !matches!(column, Column::SelfWeight(_)));
    let info = |column| {
        let (title, unit) = match column {
            Column::Total(_) => ("Duration".into(), Unit::NANOSECONDS),
            Column::SelfWeight(_) => (display_names.preparing.into(), Unit::NANOSECONDS),
            Column::Count => {
                (format!("{}{}s", display_names.step[..1].to_uppercase(), &display_names.step[1..]), Unit::Count)
            }
            _ => (column.title().into(), Unit::NANOSECONDS),
        };
        ColumnInfo::new(column, title, Some(unit))
    };
    let line = |row @ (number, job, _): &(u32, &Job, Interval)| {
        let words: Vec<_> = job.text[..job.text.floor_char_boundary(MAX_NAME_LEN)].split_whitespace().collect();
        TableRow {
            row_key: RowKey { id: (*number).into(), name: words.join(" "), ..RowKey::default() },
            cells: columns.clone().map(|column| Cell::Number(value(row, column))).collect(),
            ..TableRow::default()
        }
    };
    let found: Vec<_> = jobs
        .iter()
        .copied()
        .filter(|&(_, job, _)| needle.is_empty() || contains_ignoring_case(&job.text, &needle))
        .collect();
    let SortOrder { column, descending, .. } = request.order;
    let rank = |row: &_| rank_of(value(row, column) * if descending { -1.0 } else { 1.0 });
    let sorted = sorted_by_rank(&found, rank, |a, b| a.0.cmp(&b.0));
    TablePage {
        columns: columns.clone().filter(|_| !jobs.is_empty()).map(info).collect(),
        first_row: request.rows.start,
        rows: sorted.iter().skip(request.rows.start as usize).take(request.rows.len()).map(line).collect(),
        row_count: sorted.len() as u32,
        ..TablePage::default()
    }
}
