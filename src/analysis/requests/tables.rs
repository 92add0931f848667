//! The table of endpoints and the list of requests.

use api::{
    expr::ExpressionRole,
    query::{QueryError, RowKey, Scope},
    requests::RequestFilter,
    table::{Cell, Column, ColumnInfo, SortOrder, TableKind, TablePage, TableRequest, TableRow},
    trace::Unit,
};
use store::{InOrder, rank_of, sorted_by_rank};

use super::{Requests, cached_requests, waterfall};
use crate::{cache::cached, context::Context, expr::parse::Expression};

const TIME: Unit = Unit::NANOSECONDS;
const OF_ENDPOINTS: [(Column, &str, Unit); 6] = [
    (Column::Other(0), "Requests", Unit::Count),
    (Column::Other(1), "Failed", Unit::Count),
    (Column::Other(2), "Median", TIME),
    (Column::Other(3), "p95", TIME),
    (Column::Other(4), "p99", TIME),
    (Column::Other(5), "Max", TIME),
];
const OF_REQUESTS: [(Column, &str, Unit); 4] = [
    (Column::Start, "Start", TIME),
    (Column::Other(1), "Duration", TIME),
    (Column::Other(2), "Spans", Unit::Count),
    (Column::Other(3), "Errors", Unit::Count),
];

/// The place of a request or an endpoint, and its figures.
type Line = (usize, [f64; 6]);

/// The percentiles are by nearest rank, so each is the duration of a real request.
fn endpoints(all: &Requests, chosen: Vec<usize>) -> Vec<Line> {
    let mut sums = vec![(Vec::new(), 0.0); all.endpoints.len()];
    for request in chosen.into_iter().map(|place| &all.list[place]) {
        sums[request.endpoint].0.push(request.interval.duration());
        sums[request.endpoint].1 += f64::from(request.errors > 0);
    }
    let line = |(place, (mut durations, failed)): (usize, (Vec<i64>, f64))| {
        durations.sort_unstable();
        let [median, p95, p99, max] =
            [50, 95, 99, 100].map(|percent| durations[(durations.len() * percent).div_ceil(100) - 1] as f64);
        (place, [durations.len() as f64, failed, median, p95, p99, max])
    };
    sums.into_iter().enumerate().filter(|(_, (durations, _))| !durations.is_empty()).map(line).collect()
}

fn requests(all: &Requests, chosen: Vec<usize>, filter: &RequestFilter) -> Vec<Line> {
    let line = |place: usize| {
        let request = &all.list[place];
        let length = request.interval.duration() as f64;
        let is_kept = filter.endpoint.is_none_or(|id| all.endpoints[request.endpoint].id == id)
            && filter.durations.is_none_or(|(shortest, longest)| (shortest..=longest).contains(&length))
            && (!filter.has_errors || request.errors > 0);
        is_kept.then_some((
            place,
            [request.interval.start as f64, length, request.spans.into(), request.errors.into(), 0.0, 0.0],
        ))
    };
    chosen.into_iter().filter_map(line).collect()
}

async fn sorted_lines(context: &Context, all: &Requests, request: &TableRequest) -> Vec<Line> {
    let chosen = all.in_scope(context, &request.query.scope).await;
    let (lines, is_of_requests) = match &request.kind {
        TableKind::Requests(filter) => (requests(all, chosen, filter), true),
        _ => (endpoints(all, chosen), false),
    };
    let label =
        |&(place, _): &Line| &all.endpoints[if is_of_requests { all.list[place].endpoint } else { place }].label;
    let SortOrder { column, descending, .. } = request.order;
    let mut lines = match if column == Column::Start { Column::Other(0) } else { column } {
        Column::Other(place @ 0..6) => {
            sorted_by_rank(&lines, |line| rank_of(line.1[usize::from(place)]), |a, b| b.0.cmp(&a.0))
        }
        _ => lines.into_iter().in_order_by(|a, b| label(a).cmp(label(b))).collect(),
    };
    if descending {
        lines.reverse();
    }
    lines
}

cached!(Lines: (Scope, TableKind, SortOrder) => Vec<Line>, |_| 3);

/// For a request that [is of requests](TableRequest::is_of_requests).
pub async fn request_page(context: &Context, request: &TableRequest) -> Result<TablePage, QueryError> {
    let (all, TableRequest { query, kind, order, rows, .. }) = (cached_requests(context).await, request);
    if let TableKind::Waterfall(numbers, folded) = kind {
        return Ok(waterfall::page(context, &all, numbers, folded, rows.clone()).await);
    }
    if !query.scope.filter.trim().is_empty() {
        let vocabulary = context.vocabulary(&query.scope.definitions);
        Expression::parse(&query.scope.filter, ExpressionRole::Filter, vocabulary).map_err(QueryError::Filter)?;
    }
    let key = (query.scope.clone(), kind.clone(), *order);
    let lines = context.cache::<Lines>().get(&key, sorted_lines(context, &all, request)).await;
    let columns = if *kind == TableKind::Endpoints { &OF_ENDPOINTS[..] } else { &OF_REQUESTS };
    let row = |&(place, figures): &Line| {
        let request = (*kind != TableKind::Endpoints).then(|| &all.list[place]);
        let endpoint = &all.endpoints[request.map_or(place, |request| request.endpoint)];
        let (id, detail) = match request {
            Some(_) => (place as u64 + 1, format!("#{} · {}", place + 1, endpoint.service)),
            None => (endpoint.id, endpoint.service.clone()),
        };
        TableRow {
            row_key: RowKey { id, name: endpoint.label.clone(), detail, ..RowKey::default() },
            cells: figures[..columns.len()].iter().copied().map(Cell::Number).collect(),
            event: request.map(|request| request.root),
            ..TableRow::default()
        }
    };
    Ok(TablePage {
        columns: columns
            .iter()
            .map(|&(column, title, unit)| ColumnInfo::new(column, title.into(), Some(unit)))
            .collect(),
        first_row: rows.start,
        rows: lines.iter().skip(rows.start as usize).take(rows.len()).map(row).collect(),
        row_count: lines.len() as u32,
        ..TablePage::default()
    })
}
