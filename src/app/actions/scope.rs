//! Changes to the scope and to the selected row.

use api::{
    query::{RowKey, SelectedRow, Transform, Visibility},
    trace::TrackId,
};
use leptos::prelude::*;
use view::stored::read::MAX_TRANSFORMS;

use crate::state::{stores::Stores, view::ViewSignals};

/// Selects a row or a node in every view, and highlights its slices.
pub fn select_row(view: ViewSignals, row_key: &RowKey) {
    view.selected_row.set(Some(SelectedRow { id: row_key.id, function: row_key.function.clone(), event: None }));
    view.row_is_highlighted.set(true);
}

pub fn toggle_track(view: ViewSignals, track: TrackId) {
    view.scope.update(|scope| match scope.tracks.binary_search(&track) {
        Ok(place) => _ = scope.tracks.remove(place),
        Err(place) => scope.tracks.insert(place, track),
    });
}

pub fn count_as_wait(view: ViewSignals, name: &str, waits: bool) {
    view.wait_overrides.update(|names| {
        names.retain(|(known, _)| *known != name);
        names.push((name.into(), waits));
    });
}

pub fn set_visibility(view: ViewSignals, library: &str, visibility: Visibility) {
    view.scope.update(|scope| {
        scope.libraries.retain(|(name, _)| name != library);
        scope.libraries.extend((visibility != Visibility::Shown).then(|| (library.into(), visibility)));
    });
}

pub fn narrow_filter(view: ViewSignals, test: &str) {
    view.scope.update(|scope| scope.filter = scope.filter_and(test));
}

pub fn add_transform(stores: Stores, transform: Transform) {
    if stores.view.scope.read_untracked().transforms.len() >= MAX_TRANSFORMS {
        return stores
            .notices
            .error
            .set(Some(format!("A view can have {MAX_TRANSFORMS} transforms. Remove one first.")));
    }
    stores.view.scope.update(|scope| {
        if scope.transforms.last() != Some(&transform) {
            scope.transforms.push(transform);
        }
    });
}
