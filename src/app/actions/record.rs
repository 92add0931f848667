//! Records each change to the view as a step that can be undone.

use std::sync::Arc;

use js_sys::Date;
use leptos::prelude::*;
use view::open_trace::OpenTrace;

use crate::state::stores::Stores;

pub fn record_changes(stores: Stores) {
    Effect::new(move || {
        stores.view.track();
        stores.session.trace.track();
        record_step(stores);
    });
}

/// What has changed since the last call becomes a step.
pub fn record_step(stores: Stores) {
    let before = stores.history.recorded.write_value().take();
    let Some(trace) = stores.session.trace.get_untracked().filter(|trace| !trace.is_preview) else { return };
    let view = untrack(|| stores.view.save());
    let is_comparable = |old: &Arc<OpenTrace>| Arc::ptr_eq(old, &trace) && !stores.updater.is_restoring();
    if let Some((before, _)) = before.filter(|(_, old)| is_comparable(old)) {
        stores.history.history.write().record(&before, &view, &trace.trace_info, Date::now());
    }
    stores.history.recorded.set_value(Some((view, trace)));
}
