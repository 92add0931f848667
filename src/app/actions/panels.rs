//! Which panel is shown.

use api::{flows::PathTarget, query::RowKey, trace::TrackId};
use leptos::prelude::*;
use view::panel::Panel;

use super::{navigate::reveal_row, scope::select_row};
use crate::state::{appearance::Chrome, elements::Elements, stores::Stores, view::ViewSignals};

pub fn show_panel(view: ViewSignals, panel: Panel) {
    view.panel.set(panel);
    view.drawer_open.set(true);
    if panel == Panel::Parallelism {
        view.arrangement.update(|arrangement| arrangement.shows_busy_threads = true);
    }
}

pub fn show_waits(view: ViewSignals, track: TrackId) {
    view.waiting_thread.set(Some(track));
    show_panel(view, Panel::Waits);
}

pub fn show_path(Stores { session, view, timeline, .. }: Stores, path_target: PathTarget) {
    view.path_target.set(Some(path_target));
    view.drawer_maximized.set(false);
    show_panel(view, Panel::Path);
    reveal_row(session, view, timeline, path_target.track, path_target.row.unwrap_or(0));
}

pub fn clear_path(view: ViewSignals) {
    view.path_target.maybe_update(|path_target| path_target.take().is_some());
    if view.panel.get_untracked() == Panel::Path {
        view.panel.set(Panel::Selection);
    }
}

/// Whether the drawer has all the room.
pub fn is_maximized(stores: Stores) -> bool {
    let is_the_figure =
        stores.appearance.chrome() == Chrome::None && stores.requested.attributes.get("panel").is_some();
    !stores.session.has_timeline()
        || stores.view.drawer_open.get() && (is_the_figure || stores.view.drawer_maximized.get())
}

/// The keys would be lost with the panel that is hidden.
pub fn go_to_panel(view: ViewSignals, elements: Elements, panel: Panel) {
    show_panel(view, panel);
    request_animation_frame(move || elements.focus());
}

pub fn show_row_in(view: ViewSignals, elements: Elements, panel: Panel, row_key: &RowKey) {
    select_row(view, row_key);
    go_to_panel(view, elements, panel);
}
