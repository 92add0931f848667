//! Changes to the lens and to what is picked.

use leptos::prelude::*;
use spanloom::{
    analysis::{Heading, Pick, Transform, Visibility},
    model::TrackId,
    view::stored::MAX_TRANSFORMS,
};

use crate::state::{Panel, Viewer};

impl Viewer {
    /// Selects a row or a box in every view, and lights up its slices.
    pub fn pick(self, heading: &Heading) {
        self.view.pick.set(Some(Pick { id: heading.id, function: heading.function.clone(), event: None }));
        self.view.pick_is_lit.set(true);
    }

    /// The keys would be lost with the panel that is hidden.
    pub fn go_to_panel(self, panel: Panel) {
        self.show_panel(panel);
        request_animation_frame(move || self.focus());
    }

    pub fn show_in(self, panel: Panel, heading: &Heading) {
        self.pick(heading);
        self.go_to_panel(panel);
    }

    pub fn toggle_track(self, track: TrackId) {
        self.view.lens.update(|lens| match lens.tracks.binary_search(&track) {
            Ok(place) => _ = lens.tracks.remove(place),
            Err(place) => lens.tracks.insert(place, track),
        });
    }

    pub fn count_as_wait(self, name: &str, waits: bool) {
        self.view.said_to_wait.update(|names| {
            names.retain(|it| it.0 != name);
            names.push((name.into(), waits));
        });
    }

    pub fn set_visibility(self, library: &str, visibility: Visibility) {
        self.view.lens.update(|lens| {
            lens.libraries.retain(|(name, _)| name != library);
            lens.libraries.extend((visibility != Visibility::Shown).then(|| (library.into(), visibility)));
        });
    }

    pub fn narrow_filter(self, test: &str) {
        self.view.lens.update(|lens| lens.filter = lens.filter_and(test));
    }

    pub fn transform(self, transform: Transform) {
        if self.view.lens.read_untracked().transforms.len() >= MAX_TRANSFORMS {
            return self.error.set(Some(format!("A view can have {MAX_TRANSFORMS} transforms. Remove one first.")));
        }
        self.view.lens.update(|lens| {
            if lens.transforms.last() != Some(&transform) {
                lens.transforms.push(transform);
            }
        });
    }
}
