//! Undo and redo of the changes to the view.

use leptos::{prelude::*, task::spawn_local};
use view::stored::snapshot::Snapshot;

use super::{
    load::reopen_trace, record::record_step, requested_view::request_state, trace_files::as_recent_trace,
    update_queue::restore_with_files,
};
use crate::state::{
    history::ViewHistory,
    loader::{CANCELLED, Loader},
    recent::RecentTrace,
    stores::Stores,
};

pub fn can_go_in_history(history: ViewHistory, loader: Loader, forward: bool) -> bool {
    history.history.read().can_go(forward) || loader.recent.can_go(forward)
}

pub fn go_in_history(stores: Stores, forward: bool) {
    let Some(trace) = stores.session.trace.get_untracked().filter(|trace| !trace.is_preview) else { return };
    record_step(stores);
    let (view, restoring) = (untrack(|| stores.view.save()), stores.updater.restoring.get_value());
    let is_at_rest = restoring.is_none() && view.file_settings == trace.trace_info.file_settings();
    let present = restoring.unwrap_or_else(|| Snapshot::new(&view, &trace.trace_info));
    let files = present.files.clone();
    let step = stores.history.history.write().go(forward, present);
    match step {
        None => go_to_recent_trace(stores, forward),
        Some(step) if is_at_rest && step.snapshot.files == files => {
            stores.moves.cancel();
            let earlier = step.view(&view, &trace.trace_info);
            if !earlier.tour.iter().map(|step| &step.view).eq(view.tour.iter().map(|step| &step.view)) {
                stores.tour.arrive(None);
            }
            stores.view.restore(earlier);
            // Undoing is not a new step.
            stores.history.recorded.set_value(None);
            record_step(stores);
        }
        Some(step) => restore_with_files(stores.session, stores.updater, stores.notices, step.snapshot),
    }
}

pub fn go_to_recent_trace(stores: Stores, forward: bool) {
    let recent = stores.loader.recent;
    let target = recent.towards(forward).read_untracked().last().cloned().filter(|_| !stores.loader.is_busy());
    let Some((RecentTrace { files, state }, left)) =
        target.zip(as_recent_trace(stores.session, stores.view, stores.updater))
    else {
        return;
    };
    let reopening = reopen_trace(stores, files, state.clone());
    spawn_local(async move {
        match reopening.await {
            Ok(()) => _ = recent.towards(!forward).try_update(|traces| traces.push(left)),
            Err(reason) if reason == CANCELLED => return,
            // Most likely the program has written the file again, and that is the one which is open.
            Err(_) => request_state(stores, state),
        }
        recent.towards(forward).try_update(Vec::pop);
    });
}
