//! The controls in the corner above the track names.

use api::units;
use leptos::prelude::*;

use crate::{
    actions::navigate::{ZOOM_STEP, collapse_all, expand_all, show_whole_trace, zoom_by},
    state::stores::Stores,
    ui::icons::{self, IconButton},
};

#[component]
pub fn ZoomButtons(stores: Stores) -> impl IntoView {
    let span = move || stores.view.window.get().map(|window| units::duration(window.span()));
    view! {
        <div class="corner">
            <IconButton glyph=icons::PLUS label="Zoom in (W)" action=move || zoom_by(stores.session, stores.view, 1.0 / ZOOM_STEP) />
            <IconButton glyph=icons::MINUS label="Zoom out (S)" action=move || zoom_by(stores.session, stores.view, ZOOM_STEP) />
            <IconButton glyph=icons::FIT label="Show the whole trace (0)" action=move || show_whole_trace(stores.session, stores.view) />
            <span class="span-shown muted">{span} " in view"</span>
        </div>
    }
    .into_any()
}

#[component]
pub fn TrackFilter(stores: Stores) -> impl IntoView {
    let arrangement = stores.view.arrangement;
    let set_filter = move |filter: String| {
        arrangement.update(|arrangement| arrangement.set_filter(filter));
        stores.view.main_scroll.set(0.0);
    };
    let any_collapsed = move || arrangement.with(|arrangement| !arrangement.collapsed_groups.is_empty());
    view! {
        <div class="corner">
            <label class="field">
                <input
                    type="text"
                    placeholder="Filter tracks"
                    aria-label="Filter tracks"
                    title="Show and count only the tracks with these words in their names. Commas separate alternatives."
                    spellcheck="false"
                    prop:value=move || arrangement.with(|arrangement| arrangement.filter.clone())
                    on:input=move |event| set_filter(event_target_value(&event))
                    on:keydown=move |event| match event.key().as_str() {
                        "Escape" => {
                            set_filter(String::new());
                            stores.elements.focus();
                        }
                        "Enter" => stores.elements.focus(),
                        _ => {}
                    }
                />
            </label>
            <IconButton
                glyph=Signal::derive(move || if any_collapsed() { icons::EXPAND } else { icons::COLLAPSE })
                label=Signal::derive(move || if any_collapsed() { "Expand all" } else { "Collapse all" })
                action=move || if any_collapsed() { expand_all(stores.view) } else { collapse_all(stores.session, stores.view) }
            />
        </div>
    }
    .into_any()
}
