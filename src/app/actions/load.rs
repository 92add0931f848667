//! Opens files in workers of their own. A preview may take the screen meanwhile, but the trace that was
//! open is given up only once the new one is drawn.

use std::sync::Arc;

use api::{
    protocol::{LoadProgress, ModuleLoadError},
    trace::{FileSettings, TraceInfo},
};
use futures_channel::oneshot;
use js_sys::{Array, Date};
use leptos::{prelude::*, task::spawn_local};
use view::{
    history::History,
    loading::{RateMeter, limit_for_retry, view_after_preview},
    open_trace::{OpenTrace, OpenedBy},
    public::{self, ProgressDetail},
    state::ViewState,
};
use web_sys::AbortController;

use super::{
    record::record_step,
    requested_view::{apply_requested_view, forget_requested_view, request_state},
    trace_files::as_recent_trace,
    update_queue::{queue_update, stop_adding},
};
use crate::{
    platform::{
        engine::{Engine, EngineEvent},
        inputs::{FetchedInputs, HostInput},
        js::to_js,
    },
    state::{
        derived::{has_first_picture, is_drawn},
        loader::{ActiveLoad, CANCELLED, CRASHED, Outcome, PreviousTrace, Progress},
        popups::Popups,
        recent::TraceFiles,
        session::Session,
        stores::Stores,
        updater::{PendingUpdate, TraceUpdater},
    },
};

/// Resolves once the trace is drawn. A failure is also shown and sent as an event; a cancelled load is neither.
pub fn open_trace(
    stores: Stores,
    sources: &Array,
    opener: OpenedBy,
    title: Option<String>,
) -> impl Future<Output = Outcome> + use<> {
    let (download, outcome) = begin_load(stores, opener, title.clone());
    match HostInput::all(sources) {
        Err(message) => fail_load(stores, message),
        Ok(inputs) => {
            stores.loader.progress.set(Some(Progress::new(title, &inputs)));
            spawn_local(async move {
                let fetched = FetchedInputs::of(inputs, 0, FileSettings::CURRENT, &download).await;
                if !download.signal().aborted() {
                    start_import(stores, fetched, u64::MAX);
                }
            });
        }
    }
    outcome
}

/// Opens a trace that was open before, and shows it as `state` says.
pub fn reopen_trace(stores: Stores, files: TraceFiles, state: String) -> impl Future<Output = Outcome> + use<> {
    let TraceFiles { load, name, title, opener, fetched, program } = files;
    let (_, outcome) = begin_load(stores, opener, title);
    stores.loader.with_load(|active| (active.load, active.reopened) = (load, Some(program)));
    stores.loader.progress.set(Some(Progress::new(Some(name), &[])));
    request_state(stores, state);
    start_import(stores, fetched, u64::MAX);
    outcome
}

fn begin_load(
    stores: Stores,
    opener: OpenedBy,
    title: Option<String>,
) -> (AbortController, impl Future<Output = Outcome> + use<>) {
    match opener {
        OpenedBy::User => stop_load(stores),
        OpenedBy::Page => undo_load(stores),
    }
    stores.notices.error.set(None);
    stores.loader.loads.update_value(|loads| *loads += 1);
    let (sender, receiver) = oneshot::channel();
    let download = AbortController::new().expect("every browser with WebAssembly has one");
    stores.loader.active.set_value(Some(ActiveLoad {
        load: stores.loader.loads.get_value(),
        reopened: None,
        opener,
        title,
        is_loaded: false,
        download: download.clone(),
        fetched: FetchedInputs::default(),
        warning: None,
        rate_meter: RateMeter::default(),
        max_text_bytes: u64::MAX,
        engine: None,
        displaced: None,
        outcome: Some(sender),
    }));
    (download, async { receiver.await.unwrap_or_else(|_| Err(CANCELLED.into())) })
}

/// For the user's own picks, drops and clicks, after which the keys should work at once.
pub fn open_for_user(stores: Stores, sources: &Array) {
    drop(open_trace(stores, sources, OpenedBy::User, None));
    stores.elements.focus();
}

/// The user has cancelled.
pub fn cancel_load(stores: Stores) {
    if stores.loader.is_reading() {
        undo_load(stores);
        forget_requested_view(stores.session, stores.requested);
    }
    stop_load(stores);
}

/// A trace that has loaded stays, since the user may have worked in it while its baseline was on the way.
fn stop_load(stores: Stores) {
    if stores.loader.is_busy() && !stores.loader.is_reading() {
        stop_adding(stores.session, stores.updater);
        finish_load(stores);
    }
    undo_load(stores);
}

/// Puts back what was there before.
fn undo_load(stores: Stores) {
    stop_adding(stores.session, stores.updater);
    if let Some(mut active) = stores.loader.take_load() {
        restore_displaced(stores, &mut active);
    }
}

/// Ends every worker.
pub fn close_trace(stores: Stores) {
    stop_adding(stores.session, stores.updater);
    stores.loader.take_load();
    stores.loader.workers.cool_down();
    stores.loader.recent.clear();
    replace_trace(stores.session, stores.updater, stores.popups, None, None);
    stores.history.replace(History::default());
    stores.updater.program_files.set_value(Vec::new());
    stores.view.restore(ViewState::default());
}

fn start_import(stores: Stores, fetched: FetchedInputs, max_text_bytes: u64) {
    let failure = if let [only] = &fetched.input_meta[..] { only.failure.clone() } else { None };
    let engine = match failure.map_or_else(|| stores.loader.workers.engine(), Err) {
        Ok(engine) => engine,
        Err(reason) => return on_report(stores, EngineEvent::Refused(reason)),
    };
    stores.loader.workers.add_helpers(&engine, &fetched.blobs);
    engine.load(fetched.input_meta.clone(), &fetched.blobs, max_text_bytes, move |report| on_report(stores, report));
    stores.loader.progress.update(|progress| {
        progress.iter_mut().for_each(|progress| {
            (progress.read, progress.total, progress.is_retry) =
                (LoadProgress::default(), Some(fetched.size()), max_text_bytes < u64::MAX)
        });
    });
    stores.loader.with_load(|active| {
        (active.engine, active.fetched, active.rate_meter, active.max_text_bytes) =
            (Some(engine), fetched, RateMeter::default(), max_text_bytes)
    });
}

fn on_report(stores: Stores, report: EngineEvent) {
    let Some(progress) = stores.loader.progress.get_untracked() else { return };
    match report {
        EngineEvent::Progress(read) => {
            let total = progress.total;
            let rate = stores.loader.with_load(|active| active.rate_meter.rate(Date::now(), read)).flatten();
            stores.loader.progress.set(Some(Progress { read, rate, ..progress }));
            stores.elements.dispatch(
                "spanloom-progress",
                &to_js(&ProgressDetail { loaded: read.file_bytes, total: total.unwrap_or(0) }),
            );
        }
        EngineEvent::Preview(trace_info) => show_loaded(stores, trace_info, true),
        EngineEvent::Loaded((trace_info, warning)) => {
            stores.loader.with_load(|active| active.warning = warning);
            show_loaded(stores, trace_info, false)
        }
        EngineEvent::MissingPart => stores.notices.show_error(ModuleLoadError.to_string()),
        EngineEvent::OutOfMemory => retry_with_less(stores, progress.read.text_bytes),
        EngineEvent::Refused(reason) => fail_load(stores, format!("Could not open {}. {reason}", progress.name)),
        EngineEvent::Crashed(details) => {
            stores.loader.crash.set_value(details);
            on_report(stores, EngineEvent::Refused(CRASHED.into()));
        }
    }
}

fn retry_with_less(stores: Stores, text_bytes: u64) {
    let Some(mut active) = stores.loader.active.write_value().take() else { return };
    active.engine = None;
    restore_displaced(stores, &mut active);
    let (fetched, max_text_bytes) = (active.fetched.clone(), limit_for_retry(text_bytes, active.max_text_bytes));
    stores.loader.active.set_value(Some(active));
    if let Some(max_text_bytes) = max_text_bytes {
        start_import(stores, fetched, max_text_bytes)
    } else {
        on_report(stores, EngineEvent::Refused("The browser ran out of memory.".into()))
    }
}

fn show_loaded(stores: Stores, trace_info: TraceInfo, is_preview: bool) {
    if stores.loader.with_load(|active| active.engine.is_some()) == Some(true) {
        record_step(stores);
        stores.loader.on_replace.get_value().map(|leave| leave.try_run(()));
    }
    let (before, old_trace) = (untrack(|| stores.view.save()), stores.session.trace.get_untracked());
    let mut view = ViewState::initial(&trace_info);
    let engine = match stores.loader.with_load(|active| active.engine.take()).flatten() {
        Some(engine) => {
            let recent = untrack(|| stores.appearance.is_embedded())
                .then(|| as_recent_trace(stores.session, stores.view, stores.updater))
                .flatten();
            let displaced = PreviousTrace {
                engine: stores.session.engine.write_value().take(),
                trace: old_trace,
                view: before,
                history: stores.history.replace(History::default()),
                program_files: std::mem::take(&mut stores.updater.program_files.write_value()),
                recent,
            };
            stores.loader.with_load(|active| active.displaced = Some(displaced));
            Some(engine)
        }
        // The user may have begun to look around in the preview.
        None => {
            if let Some(preview) = old_trace {
                view = view_after_preview(before, &preview.trace_info, &trace_info);
            }
            stores.session.engine.write_value().take()
        }
    };
    let trace = stores.loader.with_load(|active| {
        active.is_loaded = !is_preview;
        let (title, inputs) = (active.title.clone(), active.fetched.inputs.clone());
        OpenTrace::new(active.load, title, inputs, active.opener, trace_info, is_preview)
    });
    replace_trace(stores.session, stores.updater, stores.popups, engine, trace.clone());
    let Some(trace) = trace.filter(|_| !is_preview) else { return stores.view.restore(view) };
    let program_files = stores.loader.with_load(|active| active.reopened.clone()).flatten();
    if let Some(files) = program_files.filter(|files| !files.is_empty()) {
        queue_update(
            stores.updater,
            stores.notices,
            PendingUpdate { files, is_optional: true, ..PendingUpdate::default() },
        );
    }
    // A link's view replaces the preview's, but for the marks that the user made there.
    let mut marks = view.marks.clone();
    apply_requested_view(stores, &trace, view);
    marks.retain(|mark| !stores.view.marks.read_untracked().contains(mark));
    stores.view.marks.update(|all| all.append(&mut marks));
}

fn restore_displaced(stores: Stores, active: &mut ActiveLoad) {
    if let Some(PreviousTrace { engine, trace, view, history, program_files, .. }) = active.displaced.take() {
        replace_trace(stores.session, stores.updater, stores.popups, engine, trace);
        stores.history.replace(history);
        stores.updater.program_files.set_value(program_files);
        stores.view.restore(view);
    }
}

fn replace_trace(
    session: Session,
    updater: TraceUpdater,
    popups: Popups,
    engine: Option<Engine>,
    trace: Option<Arc<OpenTrace>>,
) {
    session.engine.set_value(engine);
    updater.forget_updates();
    popups.popup.set(None);
    session.generation.update(|generation| *generation += 1);
    session.trace.set(trace);
}

/// Ends a load when its exact picture is on the canvas.
pub fn watch_first_picture(stores: Stores) {
    Effect::new(move || {
        stores.session.generation.track();
        let is_showing =
            stores.loader.active.with_value(|active| active.as_ref().is_some_and(|active| active.displaced.is_some()));
        if !has_first_picture(stores.session, stores.updater)
            && stores.session.is_ready()
            && is_drawn(stores.session, stores.view)
        {
            stores.session.pictured.set(stores.session.generation.get_untracked());
            if is_showing {
                untrack(|| finish_load(stores));
            }
        }
    });
}

fn finish_load(stores: Stores) {
    stores.session.engine.with_value(|engine| {
        engine.as_ref().map(|engine| {
            engine.listen(move |report| match report {
                EngineEvent::Crashed(details) => {
                    stores.loader.crash.set_value(details);
                    stores.notices.show_error(format!("{CRASHED} Open the file again."));
                }
                EngineEvent::MissingPart => stores.notices.show_error(ModuleLoadError.to_string()),
                EngineEvent::Progress(read) => stores
                    .loader
                    .progress
                    .update(|progress| progress.iter_mut().for_each(|progress| progress.read = read)),
                _ => stores.notices.show_error("The browser ran out of memory. Open the file again.".into()),
            });
        })
    });
    let (mut active, summary) =
        (stores.loader.take_load(), untrack(|| stores.session.trace_info(|info| to_js(&public::summary_json(info)))));
    if let Some(active) = active.as_mut().filter(|active| active.reopened.is_none()) {
        match active.displaced.take().and_then(|displaced| displaced.recent) {
            Some(left) if active.opener == OpenedBy::User => stores.loader.recent.push(left),
            _ => stores.loader.recent.clear(),
        }
    }
    let (sender, warning) = active.map(|mut active| (active.outcome.take(), active.warning.take())).unwrap_or_default();
    if warning.is_some() {
        stores.notices.error.set(warning);
    }
    // Outside the effect, which would become the owner of any viewer that a listener creates.
    spawn_local(async move {
        stores.elements.dispatch("spanloom-load", &summary);
        _ = sender.map(|sender| sender.send(Ok(())));
    });
}

fn fail_load(stores: Stores, message: String) {
    if let Some(mut active) = stores.loader.take_load() {
        restore_displaced(stores, &mut active);
        forget_requested_view(stores.session, stores.requested);
        _ = active.outcome.take().map(|sender| sender.send(Err(message.clone())));
    }
    stores.notices.show_error(message);
}
