//! Keeps the worker's trace as the view says: sends one update at a time, and shows what comes back.

use std::{collections::BTreeMap, sync::Arc};

use api::{
    protocol::{TraceUpdate, UpdatedTrace, decode},
    sql::TIME_LIMIT,
    trace::{FileSettings, has_trace_extension},
};
use js_sys::Array;
use leptos::{prelude::*, task::spawn_local};
use view::{
    open_trace::{OpenTrace, OpenedBy},
    state::ViewState,
    stored::{carry::keep_edits, snapshot::Snapshot},
    update::{SentUpdate, UpdateOutcome, settings_by_id},
};
use wasm_bindgen::UnwrapThrowExt;
use web_sys::{AbortController, File};

use super::{
    load::{open_trace, reopen_trace},
    record::record_step,
    requested_view::apply_deferred_state,
    sql::watched,
    trace_files::files_of_trace,
    update_queue::remove_baseline_files,
};
use crate::{
    platform::{
        engine::Engine,
        inputs::{FetchedInputs, HostInput},
    },
    state::{
        derived::{is_up_to_date, shown_state},
        loader::{CANCELLED, Loader, Outcome, Progress},
        recent::TraceFiles,
        session::NO_TRACE,
        stores::Stores,
        updater::{Adding, PendingUpdate, TraceUpdater},
    },
};

pub async fn run_update(stores: Stores, mut offer: PendingUpdate) {
    let (sender, shows_progress) = (offer.outcome.take(), !offer.traces.is_empty() && !stores.loader.is_reading());
    if shows_progress {
        stores.loader.progress.set(Some(Progress::new(None, &offer.traces)));
    }
    let outcome = send_update(stores, offer, shows_progress).await;
    let is_withdrawn = stores.updater.adding.try_get_value().flatten().is_some_and(|adding| adding.is_withdrawn);
    if shows_progress && !stores.loader.is_busy() {
        stores.loader.progress.set(None);
    }
    _ = sender.map(|sender| sender.send(if is_withdrawn { Ok(()) } else { outcome }));
}

async fn fetch(
    loader: Loader,
    updater: TraceUpdater,
    traces: Vec<HostInput>,
    first_input: u32,
    side: u8,
    shows_progress: bool,
) -> Result<FetchedInputs, String> {
    let download = updater.adding.get_value().map(|adding| adding.download);
    let download = download.unwrap_or_else(|| AbortController::new().unwrap_throw());
    let fetched = FetchedInputs::of(traces, first_input, side, &download).await;
    if download.signal().aborted() {
        return Err(CANCELLED.into());
    }
    loader.progress.update(|progress| {
        progress.iter_mut().filter(|_| shows_progress).for_each(|progress| progress.total = Some(fetched.size()))
    });
    Ok(fetched)
}

async fn send_update(stores: Stores, offer: PendingUpdate, shows_progress: bool) -> Outcome {
    let PendingUpdate { files, is_optional, fallback, traces, side, replaces_baseline, .. } = offer;
    let old = stores.session.trace.get_untracked().ok_or(NO_TRACE)?;
    let (view, first_input) = (stores.view, old.inputs.len() as u32);
    let is_still_open =
        || stores.session.trace.try_get_untracked().flatten().is_some_and(|trace| Arc::ptr_eq(&trace, &old));
    let FetchedInputs { inputs, input_meta, blobs } =
        fetch(stores.loader, stores.updater, traces, first_input, side, shows_progress).await?;
    is_still_open().then_some(()).ok_or(CANCELLED)?;

    // The baseline that was to go may have arrived only since.
    if replaces_baseline && input_meta.is_empty() {
        remove_baseline_files(stores.session, stores.view);
    }
    let (symbol_options, file_settings) = (view.symbol_options.get_untracked(), view.file_settings.get_untracked());
    let restored =
        stores.updater.restoring.get_value().filter(|_| input_meta.is_empty()).map(|snapshot| snapshot.files);
    let wanted = restored.clone().unwrap_or_else(|| Snapshot::files_of(&old.trace_info, &file_settings));
    let query_tracks = view.query_tracks.get_untracked();
    let runs_queries = !query_tracks.is_empty() && input_meta.is_empty();
    let update = TraceUpdate {
        symbol_options,
        query_tracks,
        file_settings: settings_by_id(&wanted),
        added: input_meta,
        replaces_baseline,
    };
    let program_paths = files.iter().map(|(path, _)| path.clone()).collect();
    let sent = SentUpdate { file_settings, first_input, has_traces: !inputs.is_empty(), program_paths, is_optional };
    let pairs: Array = files.iter().map(|(path, file)| Array::of2(&path.into(), file)).collect();
    let asking = stores.session.engine.with_value(|engine| {
        // Any beyond these were sent in vain.
        engine.as_ref()?.files.borrow_mut().truncate(old.inputs.len());
        stores.loader.workers.add_helpers(engine.as_ref()?, &blobs);
        Some(engine.as_ref()?.revise(update, &pairs, &blobs))
    });
    let asking = asking.ok_or(NO_TRACE)?;
    let answer = if runs_queries { watched(stores, TIME_LIMIT, Box::pin(asking)).await? } else { asking.await };
    let answer = answer.and_then(|bytes| decode::<UpdatedTrace>(&bytes));
    is_still_open().then_some(()).ok_or(CANCELLED)?;
    let Some(updated) = answer else {
        let reason = stores.notices.error.get_untracked().unwrap_or_else(|| stores.session.unavailable_reason());
        if !inputs.is_empty()
            && stores.session.engine.with_value(|engine| engine.as_ref().is_some_and(Engine::has_failed))
        {
            return Err(recover(stores, &inputs[0].name));
        } else if fallback.is_empty() {
            abandon_update(stores, reason.clone())
        } else {
            open_instead(stores, fallback, None)
        }
        return Err(reason);
    };

    let outcome = sent.outcome(&updated, &old.name);
    let new = OpenTrace::new(
        old.load,
        old.title.clone(),
        [&old.inputs[..], &inputs].concat(),
        old.opener,
        updated.trace_info,
        false,
    );
    stores.updater.program_files.write_value().extend_from_slice(&files);
    show_updated(stores, &old, new, &sent, restored.as_ref());
    match outcome {
        UpdateOutcome::Done => {}
        UpdateOutcome::Warning(warning) => stores.notices.error.set(Some(warning)),
        UpdateOutcome::Failed(reason) => {
            stores.notices.show_error(reason.clone());
            return Err(reason);
        }
        UpdateOutcome::Cancelled => return Err(CANCELLED.into()),
        UpdateOutcome::Unused(message) if fallback.is_empty() => stores.notices.show_error(message),
        UpdateOutcome::Unused(message) => open_instead(stores, fallback, Some(message)),
    }
    Ok(())
}

/// Opens the trace again as it was, after a file that was being added has ended its worker. Gives what the user is told.
fn recover(stores: Stores, added: &str) -> String {
    let message = format!("Could not add {added}. It may be too large for the memory that is left.");
    if let Some((files, state)) =
        files_of_trace(stores.session, stores.updater).zip(shown_state(stores.session, stores.view))
    {
        // The page's requested view would add again what ended the worker.
        let reopening = reopen_trace(stores, TraceFiles { opener: OpenedBy::User, ..files }, state);
        // The load ends with a picture, and there is none while this round is at work.
        let shown = message.clone();
        spawn_local(async move { _ = reopening.await.map(|()| stores.notices.show_error(shown)) });
    }
    message
}

/// If they do not open, `unused` is the better thing to say, unless one was plainly meant as a trace.
fn open_instead(stores: Stores, files: Vec<File>, unused: Option<String>) {
    let unused = unused.filter(|_| !files.iter().any(|file| has_trace_extension(&file.name())));
    let opening = open_trace(stores, &files.iter().collect(), OpenedBy::User, None);
    stores.elements.focus();
    spawn_local(async move {
        if opening.await.is_err_and(|reason| reason != CANCELLED) && unused.is_some() {
            stores.notices.error.try_set(unused);
        }
    });
}

/// `restored_files` are those of the earlier view that the update was for, if it was for one.
fn show_updated(
    stores: Stores,
    old: &OpenTrace,
    new: Arc<OpenTrace>,
    sent: &SentUpdate,
    restored_files: Option<&BTreeMap<u32, FileSettings>>,
) {
    let (view, updater, trace_info) = (stores.view, stores.updater, &new.trace_info);
    stores.moves.cancel();
    view.selection.set(None);
    record_step(stores);
    let before = untrack(|| view.save());
    stores.session.generation.update(|generation| *generation += 1);
    stores.session.trace.set(Some(new.clone()));
    if old.trace_info.summary.file_infos != trace_info.summary.file_infos {
        updater.landmark.set_value(None);
    }
    let restored = updater.restoring.write_value().take_if(|snapshot| restored_files == Some(&snapshot.files));
    if let Some(snapshot) = restored {
        view.restore(ViewState { file_settings: trace_info.file_settings(), ..snapshot.view(trace_info) });
        return record_step(stores);
    }

    let added = sent.added(trace_info);
    let has_added = !added.is_empty();
    let carry = |view: &ViewState| sent.carry(view, &old.trace_info, trace_info);
    let (edited, provisional) = (carry(&before), updater.provisional.get_value().as_ref().map(carry));
    updater.provisional.set_value(provisional.clone());
    // These files have come, so a view no longer waits for them.
    updater.adding.write_value().take_if(|adding| !adding.is_withdrawn);
    let awaited =
        stores.requested.link.write().take_if(|link| has_added && link.against.is_some() && new.is_named_by(link));
    let deferred_state = updater.deferred_state.write_value().take().or(awaited.and_then(|link| link.state));
    match deferred_state {
        Some(state) => {
            apply_deferred_state(stores, &new, state);
            let complete = untrack(|| view.save());
            view.restore(keep_edits(provisional.as_ref().unwrap_or(&edited), &edited, &complete));
            stores.history.history.write().add_to_all_steps(&added);
            if before.file_settings == sent.file_settings && !has_added && !updater.expects_files() {
                view.file_settings.set(trace_info.file_settings());
                updater.deferred_state.set_value(None);
            }
        }
        None => {
            if has_added {
                stores.history.history.write().push(Snapshot::new(&before, &old.trace_info), true);
            }
            view.restore(edited);
        }
    }
    record_step(stores);
}

pub fn keep_up_to_date(stores: Stores) {
    let TraceUpdater { queue, is_busy, .. } = stores.updater;
    stores
        .session
        .drawn
        .update(|parts| parts.push(Signal::derive(move || is_up_to_date(stores.session, stores.view, stores.updater))));
    Effect::new(move || {
        if !is_up_to_date(stores.session, stores.view, stores.updater) && !is_busy.get() {
            is_busy.set(true);
            let offer = queue.write_value().pop_front().unwrap_or_default();
            stores.updater.adding.set_value((!offer.traces.is_empty()).then(|| Adding {
                download: AbortController::new().unwrap_throw(),
                is_baseline: offer.side == FileSettings::BASELINE,
                is_withdrawn: false,
            }));
            spawn_local(async move {
                run_update(stores, offer).await;
                stores.updater.adding.try_set_value(None);
                is_busy.set(false);
            });
        }
    });
}

fn abandon_update(stores: Stores, reason: String) {
    let (symbol_options, file_settings) = untrack(|| {
        stores.session.trace_info(|trace_info| (trace_info.summary.code.symbol_options, trace_info.file_settings()))
    });
    stores.view.symbol_options.set(symbol_options);
    stores.view.file_settings.set(file_settings);
    stores
        .view
        .query_tracks
        .set(untrack(|| stores.session.trace_info(|trace_info| trace_info.summary.query_tracks.clone())));
    stores.updater.restoring.set_value(None);
    stores.updater.deferred_state.set_value(None);
    stores.notices.show_error(reason);
}
