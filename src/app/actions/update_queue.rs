//! Queues changes to the open trace: further files, a baseline, or an earlier arrangement.

use api::trace::{FileSettings, remove_baseline_settings};
use futures_channel::oneshot;
use js_sys::Array;
use leptos::prelude::*;
use view::stored::snapshot::Snapshot;

use crate::{
    platform::inputs::HostInput,
    state::{
        loader::{CANCELLED, Outcome},
        notices::Notices,
        session::{NO_TRACE, Session},
        stores::Stores,
        updater::{Adding, PendingUpdate, TraceUpdater},
        view::ViewSignals,
    },
};

pub fn queue_update(updater: TraceUpdater, notices: Notices, offer: PendingUpdate) {
    if !offer.is_optional {
        notices.error.set(None);
    }
    updater.queue.write_value().push_back(offer);
    updater.offered.notify();
}

/// In place of the one that there is. With no sources, there is none. A failure is also shown.
pub fn set_baseline(stores: Stores, sources: &Array) -> impl Future<Output = Outcome> + use<> {
    let (sender, receiver) = oneshot::channel();
    match HostInput::all(sources) {
        Ok(traces) => {
            let side = FileSettings::BASELINE;
            queue_update(
                stores.updater,
                stores.notices,
                PendingUpdate {
                    traces,
                    side,
                    replaces_baseline: true,
                    outcome: Some(sender),
                    ..PendingUpdate::default()
                },
            )
        }
        Err(reason) if sources.length() > 0 => _ = sender.send(Err(reason)),
        Err(_) => {
            remove_baseline(stores.session, stores.view, stores.updater);
            queue_update(
                stores.updater,
                stores.notices,
                PendingUpdate { replaces_baseline: true, outcome: Some(sender), ..PendingUpdate::default() },
            )
        }
    }
    async { receiver.await.unwrap_or_else(|_| Err(CANCELLED.into())) }
}

/// The element's method. It waits for a load that is under way, and is for that trace only.
pub fn compare_with(stores: Stores, sources: Array) -> impl Future<Output = Outcome> + use<> {
    let (comparisons, load) = (stores.updater.comparisons, stores.loader.load());
    comparisons.update_value(|calls| *calls += 1);
    let call = comparisons.get_value();
    let at_once =
        (untrack(|| stores.session.is_ready()) && !stores.loader.is_reading()).then(|| set_baseline(stores, &sources));
    async move {
        stores.loader.settled().await;
        let adding = match (at_once, stores.session.trace.get_untracked()) {
            (Some(adding), _) => adding,
            (None, None) => return Err(NO_TRACE.into()),
            (None, Some(trace)) if load.is_some_and(|load| load != trace.load) => return Err(CANCELLED.into()),
            (None, Some(_)) if call != comparisons.get_value() => return Ok(()),
            (None, Some(_)) => set_baseline(stores, &sources),
        };
        adding.await
    }
}

/// Also one that is still on its way.
pub fn remove_baseline(session: Session, view: ViewSignals, updater: TraceUpdater) {
    let is_baseline = |offer: &PendingUpdate| !offer.traces.is_empty() && offer.side == FileSettings::BASELINE;
    updater.queue.write_value().retain_mut(|offer| {
        let sender = if is_baseline(offer) { offer.outcome.take() } else { None };
        _ = sender.map(|sender| sender.send(Ok(())));
        !is_baseline(offer)
    });
    if let Some(adding) = updater.adding.write_value().as_mut().filter(|adding| adding.is_baseline) {
        adding.is_withdrawn = true;
        abort_adding(session, adding);
    }
    remove_baseline_files(session, view);
}

pub fn remove_baseline_files(session: Session, view: ViewSignals) {
    let trace = session.trace.get_untracked();
    trace.inspect(|trace| {
        view.file_settings.update(|all| remove_baseline_settings(&trace.trace_info.summary.file_infos, all))
    });
}

fn abort_adding(session: Session, adding: &Adding) {
    adding.download.abort();
    session.engine.with_value(|engine| engine.iter().for_each(|engine| engine.cancel()));
}

/// The view that waited for the files stays as far as it could be shown.
pub fn stop_adding(session: Session, updater: TraceUpdater) {
    updater.queue.write_value().retain(|offer| offer.traces.is_empty());
    updater.offered.notify();
    updater.deferred_state.set_value(None);
    updater.adding.get_value().inspect(|adding| abort_adding(session, adding));
}

/// Shows a view whose files are elsewhere than they are now, or have been removed.
pub fn restore_with_files(session: Session, updater: TraceUpdater, notices: Notices, snapshot: Snapshot) {
    stop_adding(session, updater);
    updater.restoring.set_value(Some(snapshot));
    queue_update(updater, notices, PendingUpdate::default());
}
