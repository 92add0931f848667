//! The element's methods that ask the worker. Their names and meanings are promises: see loader/types.d.ts.

use api::{
    findings::FindingsRequest,
    query::{AggregateQuery, Comparison, DiffMode, Scope},
    request::Request,
    sql::{MAX_TIME_LIMIT, SqlRequest, SqlResult, TIME_LIMIT, Value},
    table::{Column, SortOrder, TableKind, TableRequest},
    trace::{Interval, Window},
    waits::{ThreadTimesRequest, WaitQuery},
};
use js_sys::{Array, Object, Promise, Reflect};
use leptos::prelude::*;
use serde::Deserialize;
use view::{
    public::{findings_json, table_json, threads_json, waits_json},
    state::ViewState,
};
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::future_to_promise;

use super::range::checked_range;
use crate::{
    actions::sql::run_sql,
    platform::{
        dom::until,
        js::{error, to_js},
    },
    state::{derived::is_up_to_date, session::NO_TRACE, stores::Stores},
};

/// Each with its argument as the page gave it.
pub enum Query {
    Table(JsValue),
    /// With its time limit in seconds.
    Sql(JsValue, Option<f64>),
    Findings,
    Threads,
    Waits(JsValue),
}

pub fn run(stores: Stores, query: Query) -> Promise {
    future_to_promise(async move { work(stores, query).await.map_err(error) })
}

async fn work(stores: Stores, query: Query) -> Result<JsValue, String> {
    match query {
        Query::Table(query) => {
            let request = table_request(query)?;
            let limit = request.rows.len() - 1;
            let part = answer(stores, request).await?.map_err(|error| error.to_string())?;
            Ok(to_js(&table_json(&part, limit)))
        }
        Query::Sql(sql, seconds) => {
            let sql = sql.as_string().ok_or("A query is a string.")?;
            let time_limit = seconds.map_or(TIME_LIMIT, |seconds| (seconds.ceil() as u32).clamp(1, MAX_TIME_LIMIT));
            settle(stores).await;
            let result = run_sql(stores, time_limit, SqlRequest { time_limit, ..SqlRequest::new(&sql) }).await;
            Ok(result_to_js(&result.map_err(|error| error.located(&sql))?))
        }
        Query::Findings => {
            settle(stores).await;
            let trace = stores.session.trace.get_untracked().ok_or(NO_TRACE)?;
            let (file_settings, symbol_options) =
                (stores.view.file_settings.get_untracked(), stores.view.symbol_options.get_untracked());
            let view = ViewState { file_settings, symbol_options, ..ViewState::initial(&trace.trace_info) };
            let request = FindingsRequest { comparison: view.comparison.clone(), ..FindingsRequest::default() };
            Ok(to_js(&findings_json(&stores.session.answer(request).await?.list, &view, &trace.trace_info)))
        }
        Query::Threads => Ok(to_js(&threads_json(&answer(stores, ThreadTimesRequest(None)).await?))),
        Query::Waits(tid) => {
            let tid = tid.as_f64().ok_or("A tid is a number.")?;
            let missing = || format!("The trace has no scheduler events for the tid {tid}.");
            let threads = answer(stores, ThreadTimesRequest(None)).await?;
            let track = threads.iter().find(|thread| thread.tid as f64 == tid).ok_or_else(missing)?.track;
            Ok(to_js(&waits_json(&answer(stores, WaitQuery { track, range: None }).await?.ok_or_else(missing)?.waits)))
        }
    }
}

fn result_to_js(result: &SqlResult) -> JsValue {
    const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;
    let cell = |value: &Value| match value {
        Value::Null => JsValue::NULL,
        Value::Integer(number) if number.unsigned_abs() > MAX_SAFE_INTEGER => JsValue::from(*number),
        Value::Text(text) => JsValue::from_str(text),
        number => number.as_real().into(),
    };
    let rows: Array = result.rows().map(|row| row.iter().map(cell).collect::<Array>()).collect();
    let object = Object::new();
    _ = Reflect::set(&object, &"columns".into(), &result.columns.iter().map(JsValue::from).collect::<Array>());
    _ = Reflect::set(&object, &"rows".into(), &rows);
    object.into()
}

/// Waits for a load that is under way.
async fn settle(stores: Stores) {
    stores.loader.settled().await;
    until(move || is_up_to_date(stores.session, stores.view, stores.updater)).await;
}

async fn answer<Q: Request>(stores: Stores, request: Q) -> Result<Q::Response, String> {
    settle(stores).await;
    stores.session.answer(request).await
}

#[derive(Deserialize)]
struct TableQuery {
    by: Option<String>,
    metric: Option<String>,
    filter: Option<String>,
    range: Option<Window>,
    limit: Option<f64>,
    #[serde(rename = "sampledSlices")]
    sampled_slices: Option<bool>,
}

/// It asks for one row more than the limit, since one may be no group.
fn table_request(query: JsValue) -> Result<TableRequest, String> {
    let query: TableQuery =
        serde_wasm_bindgen::from_value(query).map_err(|error| format!("Bad table query. {error}"))?;
    let range = query.range.map(checked_range).transpose()?;
    let scope = Scope {
        range: range.map(|range| Interval { start: range.start.round() as i64, end: range.end.round() as i64 }),
        filter: query.filter.unwrap_or_default(),
        omits_sampled_slices: !query.sampled_slices.unwrap_or(false),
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
