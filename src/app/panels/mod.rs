//! The drawer under the timeline, and its tabs.

mod args;
mod notes;
mod selection;
mod table;

use leptos::prelude::*;
use spanloom::{
    model::{Color, Interval},
    view::palette::{Palette, css},
};

use self::{notes::NotesPanel, selection::SelectionPanel, table::TablePanel};
use crate::{
    dom::{self, Splitter, px},
    icons::{self, IconButton},
    state::{Panel, Viewer},
};

const LEAST_HEIGHT: f64 = 90.0;
/// What the drawer leaves for the toolbar and the timeline.
const LEAST_ABOVE: f64 = 200.0;

#[component]
pub fn Drawer(viewer: Viewer) -> impl IntoView {
    let (root_size, resized, open) = (dom::size_of(viewer.root), RwSignal::new(None), viewer.drawer_open);
    let height = Memo::new(move |_| {
        let room = root_size.get().1;
        resized.get().unwrap_or((room * 0.31).min(340.0)).min(room - LEAST_ABOVE).max(LEAST_HEIGHT).round()
    });
    let shows = move |panel| open.get() && viewer.is_ready() && viewer.panel.get() == panel;
    let tab = move |(panel, title): (Panel, &'static str)| {
        let notes = move || viewer.outline(|outline| outline.summary.notes.len());
        view! {
            <button role="tab" aria-selected=move || shows(panel).to_string() on:click=move |_| viewer.show_panel(panel)>
                {title}
                {move || (panel == Panel::Notes && notes() > 0).then(|| view! { <span class="badge">{notes()}</span> })}
            </button>
        }
    };
    view! {
        <section class="drawer" class:closed=move || !open.get() style:height=move || open.get().then(|| px(height.get()))>
            <Splitter label="Height of the panel" vertical=false size=height resized />
            <div class="tabs">
                <div role="tablist">
                    {[(Panel::Selection, "Selection"), (Panel::Table, "Table"), (Panel::Notes, "Notes")].map(tab)}
                </div>
                <IconButton
                    glyph=Signal::derive(move || if open.get() { icons::DOWN } else { icons::UP })
                    label=Signal::derive(move || if open.get() { "Hide the panel (Q)" } else { "Show the panel (Q)" })
                    action=move || open.update(|open| *open = !*open)
                />
            </div>
            <p class="placeholder preview-note" hidden=move || !open.get() || viewer.is_ready()>
                "This is a rough preview of what has been read. Details, search and the table come when loading ends."
            </p>
            <div class="panel" role="tabpanel" aria-label="Selection" hidden=move || !shows(Panel::Selection)>
                <SelectionPanel viewer />
            </div>
            <div class="panel" role="tabpanel" aria-label="Table" hidden=move || !shows(Panel::Table)>
                <TablePanel viewer shown=Signal::derive(move || shows(Panel::Table)) />
            </div>
            <div class="panel" role="tabpanel" aria-label="Notes" hidden=move || !shows(Panel::Notes)>
                <NotesPanel viewer />
            </div>
        </section>
    }
    .into_any()
}

#[component]
pub fn Swatch(viewer: Viewer, color: Color) -> impl IntoView {
    view! { <span class="swatch" style:background=move || css(viewer.palette.with(|palette: &Palette| palette.fill(color))) /> }
}

/// A name as a line of text can show it.
pub fn shown_name(name: &str) -> String {
    if name.trim().is_empty() { "(no name)".into() } else { name.into() }
}

/// The buttons that do to an interval what F and Shift+M do.
#[component]
fn IntervalButtons(viewer: Viewer, interval: Interval) -> impl IntoView {
    let toggle_mark =
        move |_| if viewer.is_marked(interval) { viewer.unmark(interval) } else { viewer.toggle_mark(interval, true) };
    view! {
        <button class="button" title="Zoom to it (F)" on:click=move |_| {
            viewer.zoom_to(interval);
            viewer.reveal_selection.notify();
        }>"Zoom"</button>
        <button class="button" title="Mark it on the ruler (Shift+M)" aria-pressed=move || viewer.is_marked(interval).to_string() on:click=toggle_mark>
            "Mark"
        </button>
    }
    .into_any()
}
