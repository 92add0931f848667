//! The controls in the corner above the track names.

use leptos::prelude::*;
use view::units;

use crate::{
    actions::ZOOM_STEP,
    icons::{self, IconButton},
    state::Viewer,
};

#[component]
pub fn ZoomButtons(viewer: Viewer) -> impl IntoView {
    let span = move || viewer.view.window.get().map(|window| units::duration(window.span()));
    view! {
        <div class="corner">
            <IconButton glyph=icons::PLUS label="Zoom in (W)" action=move || viewer.zoom(1.0 / ZOOM_STEP) />
            <IconButton glyph=icons::MINUS label="Zoom out (S)" action=move || viewer.zoom(ZOOM_STEP) />
            <IconButton glyph=icons::FIT label="Show the whole trace (0)" action=move || viewer.show_whole_trace() />
            <span class="span-shown muted">{span} " in view"</span>
        </div>
    }
    .into_any()
}

#[component]
pub fn TrackFilter(viewer: Viewer) -> impl IntoView {
    let arrangement = viewer.view.arrangement;
    let set_filter = move |filter: String| {
        arrangement.update(|arrangement| arrangement.set_filter(filter));
        viewer.view.main_scroll.set(0.0);
    };
    let any_collapsed = move || arrangement.with(|arrangement| !arrangement.collapsed_groups.is_empty());
    view! {
        <div class="corner">
            <label class="field">
                <input
                    type="text"
                    placeholder="Filter tracks"
                    aria-label="Filter tracks"
                    spellcheck="false"
                    prop:value=move || arrangement.with(|arrangement| arrangement.filter.clone())
                    on:input=move |event| set_filter(event_target_value(&event))
                    on:keydown=move |event| match event.key().as_str() {
                        "Escape" => {
                            set_filter(String::new());
                            viewer.focus();
                        }
                        "Enter" => viewer.focus(),
                        _ => {}
                    }
                />
            </label>
            <IconButton
                glyph=Signal::derive(move || if any_collapsed() { icons::EXPAND } else { icons::COLLAPSE })
                label=Signal::derive(move || if any_collapsed() { "Expand all" } else { "Collapse all" })
                action=move || if any_collapsed() { viewer.expand_all() } else { viewer.collapse_all() }
            />
        </div>
    }
    .into_any()
}
