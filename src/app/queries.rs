//! The element's methods that ask the worker. Their names and meanings are promises: see loader/types.d.ts.

use std::pin::Pin;

use api::{
    protocol::ModuleLoadError,
    query::{AggregateQuery, Comparison, DiffMode, Scope},
    request::Request,
    table::{Cell, Column, SortOrder, TableKind, TablePage, TableRequest, TableRow},
    trace::{CauseKind, Interval, Window},
    waits::{Blocker, ThreadTimes, ThreadTimesRequest, Wait, WaitQuery},
};
use gloo::timers::future::TimeoutFuture;
use js_sys::Promise;
use leptos::prelude::*;
use serde::{Deserialize, Serialize};
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::future_to_promise;

use crate::{
    api::{checked, error, to_js},
    split,
    state::Viewer,
};

/// Each with its argument as the page gave it.
pub enum Query {
    Table(JsValue),
    Threads,
    Waits(JsValue),
}

type Work = Pin<Box<dyn Future<Output = Result<JsValue, String>>>>;

pub fn run(viewer: Viewer, query: Query) -> Promise {
    future_to_promise(async move {
        start(viewer, query).await.map_err(|missing| error(missing.to_string()))?.await.map_err(error)
    })
}

split!(
    menus,
    fn start(viewer: Viewer, query: Query) -> Result<Work, ModuleLoadError> {
        Ok(Box::pin(work(viewer, query)))
    }
);

async fn work(viewer: Viewer, query: Query) -> Result<JsValue, String> {
    match query {
        Query::Table(query) => {
            let request = table_request(query)?;
            let limit = request.rows.len() - 1;
            let part = answer(viewer, request).await?.map_err(|error| error.to_string())?;
            Ok(table(&part, limit))
        }
        Query::Threads => Ok(threads(&answer(viewer, ThreadTimesRequest(None)).await?)),
        Query::Waits(tid) => {
            let tid = tid.as_f64().ok_or("A tid is a number.")?;
            let missing = || format!("The trace has no scheduler events for the tid {tid}.");
            let threads = answer(viewer, ThreadTimesRequest(None)).await?;
            let track = threads.iter().find(|thread| thread.tid as f64 == tid).ok_or_else(missing)?.track;
            Ok(waits(&answer(viewer, WaitQuery { track, range: None }).await?.ok_or_else(missing)?.waits))
        }
    }
}

/// It waits for a load that is under way.
async fn answer<Q: Request>(viewer: Viewer, request: Q) -> Result<Q::Response, String> {
    viewer.loader.settled().await;
    while !untrack(|| viewer.is_revised()) {
        TimeoutFuture::new(10).await;
    }
    viewer.answer(request).await
}

fn table(TablePage { rows: lines, columns, focus, .. }: &TablePage, limit: usize) -> JsValue {
    #[derive(Serialize)]
    struct Sums {
        count: f64,
        #[serde(rename = "self")]
        own: f64,
        total: f64,
    }
    #[derive(Serialize)]
    struct Row<'a> {
        name: &'a str,
        #[serde(skip_serializing_if = "str::is_empty")]
        detail: &'a str,
        count: f64,
        #[serde(rename = "self")]
        own: f64,
        total: f64,
        #[serde(skip_serializing_if = "Option::is_none")]
        baseline: Option<Sums>,
    }
    let sides = columns.len() / 3;
    let sums = |line: &TableRow, side: usize| {
        let number =
            |column| if let Some(&Cell::Number(it)) = line.cells.get(column * sides + side) { it } else { 0.0 };
        Sums { count: number(0), own: number(1), total: number(2) }
    };
    let rows = lines.iter().filter(|line| !line.is_remainder).take(limit).map(|row| {
        let (Sums { count, own: self_weight, total }, baseline) =
            (sums(row, (*focus).into()), (sides > 1).then(|| sums(row, 0)));
        Row { name: &row.row_key.name, detail: &row.row_key.detail, count, own: self_weight, total, baseline }
    });
    to_js(&rows.collect::<Vec<_>>())
}

fn threads(threads: &[ThreadTimes]) -> JsValue {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Thread<'a> {
        tid: f64,
        name: &'a str,
        running_ns: f64,
        runnable_ns: f64,
        blocked_ns: f64,
    }
    let threads = threads.iter().map(|thread| Thread {
        tid: thread.tid as f64,
        name: &thread.name,
        running_ns: thread.running as f64,
        runnable_ns: thread.runnable as f64,
        blocked_ns: thread.blocked as f64,
    });
    to_js(&threads.collect::<Vec<_>>())
}

fn waits(waits: &[Wait]) -> JsValue {
    #[derive(Serialize)]
    struct Row<'a> {
        cause: &'static str,
        #[serde(skip_serializing_if = "Option::is_none")]
        tid: Option<f64>,
        name: &'a str,
        ns: f64,
    }
    let rows = waits.iter().map(|wait| {
        let (cause, tid) = match wait.blocker {
            Blocker::Thread { tid, .. } => ("thread", Some(tid as f64)),
            Blocker::Cause(CauseKind::Timer) => ("timer", None),
            Blocker::Cause(CauseKind::Disk) => ("disk", None),
            Blocker::Cause(CauseKind::Network) => ("network", None),
            Blocker::Cause(CauseKind::Interrupt) => ("interrupt", None),
            Blocker::Nobody | Blocker::Unknown => ("unknown", None),
        };
        Row { cause, tid, name: &wait.name, ns: wait.time as f64 }
    });
    to_js(&rows.collect::<Vec<_>>())
}

#[derive(Deserialize)]
struct TableQuery {
    by: Option<String>,
    metric: Option<String>,
    filter: Option<String>,
    range: Option<Window>,
    limit: Option<f64>,
}

/// It asks for one row more than the limit, since one may be no group.
fn table_request(query: JsValue) -> Result<TableRequest, String> {
    let query: TableQuery =
        serde_wasm_bindgen::from_value(query).map_err(|error| format!("Bad table query. {error}"))?;
    let range = query.range.map(checked).transpose()?;
    let scope = Scope {
        range: range.map(|range| Interval { start: range.start.round() as i64, end: range.end.round() as i64 }),
        filter: query.filter.unwrap_or_default(),
        ..Scope::default()
    };
    let [by, metric] = [query.by, query.metric].map(|text| text.filter(|text| !text.trim().is_empty()));
    Ok(TableRequest {
        query: AggregateQuery {
            scope,
            by: by.unwrap_or("name".into()),
            metrics: metric.into_iter().collect(),
            comparison: Some(Comparison { mode: DiffMode::Absolute, ..Comparison::default() }),
            ..AggregateQuery::default()
        },
        kind: TableKind::Table(String::new()),
        columns: vec![Column::Count, Column::SelfWeight(0), Column::Total(0)],
        order: SortOrder::default(),
        rows: 0..query.limit.map_or(u32::MAX, |limit| (limit as u32).saturating_add(1)),
        selected_row: None,
    })
}
