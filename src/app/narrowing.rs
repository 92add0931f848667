//! Changes to the scope and to what is picked.

use api::{
    query::{RowKey, SelectedRow, Transform, Visibility},
    trace::TrackId,
};
use leptos::prelude::*;
use view::{state::Panel, stored::read::MAX_TRANSFORMS};

use crate::state::Viewer;

impl Viewer {
    /// Selects a row or a box in every view, and lights up its slices.
    pub fn pick(self, row_key: &RowKey) {
        self.view.selected_row.set(Some(SelectedRow {
            id: row_key.id,
            function: row_key.function.clone(),
            event: None,
        }));
        self.view.row_is_highlighted.set(true);
    }

    /// The keys would be lost with the panel that is hidden.
    pub fn go_to_panel(self, panel: Panel) {
        self.show_panel(panel);
        request_animation_frame(move || self.focus());
    }

    pub fn show_in(self, panel: Panel, row_key: &RowKey) {
        self.pick(row_key);
        self.go_to_panel(panel);
    }

    pub fn toggle_track(self, track: TrackId) {
        self.view.scope.update(|scope| match scope.tracks.binary_search(&track) {
            Ok(place) => _ = scope.tracks.remove(place),
            Err(place) => scope.tracks.insert(place, track),
        });
    }

    pub fn count_as_wait(self, name: &str, waits: bool) {
        self.view.wait_overrides.update(|names| {
            names.retain(|it| it.0 != name);
            names.push((name.into(), waits));
        });
    }

    pub fn set_visibility(self, library: &str, visibility: Visibility) {
        self.view.scope.update(|scope| {
            scope.libraries.retain(|(name, _)| name != library);
            scope.libraries.extend((visibility != Visibility::Shown).then(|| (library.into(), visibility)));
        });
    }

    pub fn narrow_filter(self, test: &str) {
        self.view.scope.update(|scope| scope.filter = scope.filter_and(test));
    }

    pub fn transform(self, transform: Transform) {
        if self.view.scope.read_untracked().transforms.len() >= MAX_TRANSFORMS {
            return self.error.set(Some(format!("A view can have {MAX_TRANSFORMS} transforms. Remove one first.")));
        }
        self.view.scope.update(|scope| {
            if scope.transforms.last() != Some(&transform) {
                scope.transforms.push(transform);
            }
        });
    }
}
