//! Answers a request for rows, from whichever module makes its kind.

use std::rc::Rc;

use api::{
    histogram::DurationStats,
    query::{AggregateQuery, BY_STACK, QueryError},
    table::{Column, SortOrder, TableKind, TablePage, TableRequest},
};

use super::{
    callers::{CallDirection, neighbours, recorded_neighbours},
    durations,
    events::Events,
    groups::table,
    sorted_rows::SortedRows,
    tree::tree,
    whole_stacks,
};
use crate::{
    aggregate::{pass::cached_call_tree, sides::narrowed_to_names},
    cache::cached,
    context::Context,
    jobs,
    keys::grouping::OfFrames,
    recorded_calls::RecordedCalls,
};

cached!(EventLists: (AggregateQuery, SortOrder) => Events, |_| 1);
cached!(Durations: AggregateQuery => Vec<Option<DurationStats>>, |_| 1);
cached!(Tables: (AggregateQuery, TableKind, SortOrder, bool) => SortedRows, |_| 2);

/// A listing of code is left to [`crate::source::code_page`], and requests to [`crate::requests::tables`].
pub async fn table_page(context: &Context, request: &TableRequest) -> Result<TablePage, QueryError> {
    let TableRequest { query, kind, columns, order, .. } = request;
    if let TableKind::Events(search) = kind {
        let query = narrowed_to_names(query, search).of_all_files();
        let events = Events::new(context, &query, *order);
        let events = context.cache::<EventLists>().try_get(&(query.clone(), *order), events).await?;
        return Ok(events.part(&context.trace, request));
    }
    if let TableKind::Jobs(search) = kind {
        return Ok(jobs::list(&context.trace, search, request));
    }
    let needs_stats = columns.iter().chain([&order.column]).any(|column| Column::OF_DURATIONS.contains(column));
    let key = (query.clone(), kind.clone(), *order, needs_stats);
    Ok(context.cache::<Tables>().try_get(&key, sorted_rows(context, request, needs_stats)).await?.part(request))
}

async fn sorted_rows(context: &Context, request: &TableRequest, needs_stats: bool) -> Result<SortedRows, QueryError> {
    let TableRequest { query, kind, order, .. } = request;
    let call_tree = cached_call_tree(context, query).await?;
    let stats = if needs_stats {
        context.cache::<Durations>().try_get(query, durations::stats(context, query)).await?
    } else {
        Rc::default()
    };
    let recorded = RecordedCalls::of(context, query, &call_tree)?;
    Ok(match kind {
        _ if recorded.is_some() && query.by == BY_STACK => return Err(QueryError::NeedsStacks),
        TableKind::Callers(chain) | TableKind::Callees(chain) if let Some(recorded) = &recorded => {
            let direction =
                if matches!(kind, TableKind::Callers(_)) { CallDirection::Callers } else { CallDirection::Callees };
            recorded_neighbours(&call_tree, recorded, chain, direction, *order)?
        }
        TableKind::Tree(_) | TableKind::Chains(_) if recorded.is_some() => return Err(QueryError::NeedsStacks),
        TableKind::Tree(expansion) => tree(&call_tree, expansion, *order).await,
        TableKind::Callers(chain) => neighbours(&call_tree, chain, CallDirection::Callers, *order),
        TableKind::Callees(chain) => neighbours(&call_tree, chain, CallDirection::Callees, *order),
        TableKind::Chains(selected_row) => {
            whole_stacks::ending_in(&call_tree, call_tree.keys.picked(selected_row), *order)
        }
        TableKind::Table(search) if call_tree.keys.of_frames == Some(OfFrames::Place) => {
            whole_stacks::table(&call_tree, search, *order)
        }
        TableKind::Table(search) => {
            let has_remainder = !query.scope.is_preset && search.is_empty();
            let mut sorted_rows = table(&call_tree, stats, search, *order, has_remainder, recorded.as_ref());
            if !search.is_empty() && recorded.is_none() {
                sorted_rows.total_only_listed();
            }
            sorted_rows
        }
        TableKind::Events(_)
        | TableKind::Jobs(_)
        | TableKind::Code(..)
        | TableKind::Endpoints
        | TableKind::Requests(_)
        | TableKind::Waterfall(..) => {
            unreachable!("these are listed elsewhere")
        }
    })
}
