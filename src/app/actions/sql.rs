//! Runs SQL queries, and opens the trace again if one has cost it its worker.
//!
//! SQLite checks its time limit only between steps, and one step, such as `instr` on long texts, can take hours.

use std::pin::{Pin, pin};

use api::{
    events::FirstEventRequest,
    protocol::decode,
    request::Request,
    sql::{QueryTrack, SqlError},
};
use futures_util::future::{Either, select};
use gloo::timers::future::TimeoutFuture;
use leptos::{prelude::*, task::spawn_local};
use serde::de::DeserializeOwned;
use view::{open_trace::OpenedBy, state::ViewState, stored::write::write};

use super::{load::reopen_trace, trace_files::files_of_trace};
use crate::{
    platform::engine::Engine,
    state::{recent::TraceFiles, session::Session, stores::Stores, view::ViewSignals},
};

/// How many seconds past its limit a query may keep the worker from answering.
const GRACE: u32 = 10;
const STOPPED: &str = "A SQL query made the engine hang or stop, so the trace was opened again without it.";

/// A worker's encoded response.
type Answer = Option<Vec<u8>>;

/// Ends once the worker has been silent for longer than any query may run. It counts ticks, since a tab may be frozen.
async fn silence(session: Session) {
    loop {
        TimeoutFuture::new(1000).await;
        let patience = async {
            let (mut ticks, mut limit) = (0, 0);
            while ticks < limit + GRACE {
                limit = session
                    .query_time_limits
                    .try_with_value(|all| all.iter().copied().max())
                    .flatten()
                    .unwrap_or(0)
                    .max(limit);
                TimeoutFuture::new(1000).await;
                ticks += 1;
            }
        };
        if let Either::Right(_) = select(pin!(session.ask(FirstEventRequest(Vec::new()))), pin!(patience)).await {
            return;
        }
    }
}

fn reopen_without_queries(stores: Stores) -> Option<()> {
    let (files, trace) = (files_of_trace(stores.session, stores.updater)?, stores.session.trace.get_untracked()?);
    let forget_queries = |view: &mut ViewState| (view.sql, view.query_tracks) = Default::default();
    let mut view = untrack(|| stores.view.save());
    forget_queries(&mut view);
    view.other_views.iter_mut().for_each(forget_queries);
    // The stuck worker would keep its memory and a core until the new one is drawn.
    stores.session.engine.with_value(|engine| engine.iter().for_each(Engine::stop));
    stores.view.restore(view.clone());
    // The page's requested view would run the queries again.
    let reopening =
        reopen_trace(stores, TraceFiles { opener: OpenedBy::User, ..files }, write(&view, &trace.trace_info));
    spawn_local(async move { _ = reopening.await.map(|()| stores.notices.show_error(STOPPED.into())) });
    Some(())
}

/// Awaits a request that runs queries for at most `seconds`.
pub async fn watched(
    stores: Stores,
    seconds: u32,
    asking: Pin<Box<dyn Future<Output = Answer>>>,
) -> Result<Answer, String> {
    let session = stores.session;
    let has_failed =
        || session.engine.try_with_value(|engine| engine.as_ref().is_some_and(Engine::has_failed)) == Some(true);
    let had_failed = has_failed();
    session.query_time_limits.write_value().push(seconds);
    let answer =
        if let Either::Left((answer, _)) = select(asking, pin!(silence(session))).await { Some(answer) } else { None };
    session
        .query_time_limits
        .try_update_value(|all| all.iter().position(|&own| own == seconds).map(|place| all.remove(place)));
    match answer {
        Some(answer) if answer.is_some() || had_failed || !has_failed() => Ok(answer),
        _ => {
            if !stores.loader.is_reading() {
                reopen_without_queries(stores);
            }
            Err(STOPPED.into())
        }
    }
}

pub async fn run_sql<T: DeserializeOwned, Q>(stores: Stores, seconds: u32, request: Q) -> Result<T, SqlError>
where
    Q: Request<Response = Result<T, SqlError>>,
{
    let answer =
        watched(stores, seconds, Box::pin(stores.session.send(request.into()))).await.map_err(SqlError::new)?;
    let answer = answer.and_then(|bytes| decode::<Q::Response>(&bytes));
    answer.unwrap_or_else(|| Err(SqlError::new(stores.session.unavailable_reason())))
}

pub fn remove_query_track(view: ViewSignals, name: &str) {
    view.query_tracks.update(|tracks: &mut Vec<QueryTrack>| tracks.retain(|track| track.name != name));
}
