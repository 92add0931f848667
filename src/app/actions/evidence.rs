//! From the summary to the evidence for a finding, and back.

use api::trace::TraceInfo;
use leptos::prelude::*;
use view::{panel::Panel, state::ViewState};

use super::{panels::go_to_panel, record::record_step, undo::go_in_history};
use crate::state::stores::Stores;

/// The change is one step of the history.
pub fn show_evidence(stores: Stores, change: impl FnOnce(ViewState, &TraceInfo) -> ViewState) {
    let Some(trace) = stores.session.trace.get_untracked() else { return };
    record_step(stores);
    stores.moves.cancel();
    stores.view.restore(change(untrack(|| stores.view.save()), &trace.trace_info));
    record_step(stores);
    stores.history.depth_at_evidence.set_value(stores.history.history.read_untracked().depth());
    request_animation_frame(move || stores.elements.focus());
}

/// The view is put back too, unless the user has changed it since: that may be work of theirs, such as a note.
pub fn return_to_summary(stores: Stores) {
    record_step(stores);
    if stores.history.history.read_untracked().depth() == stores.history.depth_at_evidence.get_value() {
        go_in_history(stores, false);
    }
    go_to_panel(stores.view, stores.elements, Panel::Summary);
}
