//! The drawer under the timeline, and its tabs.

mod args;
mod bar;
mod callers;
mod columns;
mod events;
mod flame;
mod histogram;
mod lines;
mod list;
mod notes;
mod selection;
mod table;
mod tree;
mod views;

use leptos::prelude::*;
use spanloom::{
    model::{Color, Interval},
    view::palette::{Palette, css},
};

use self::{notes::NotesPanel, selection::SelectionPanel};
use crate::{
    dom::{self, Splitter, px},
    icons::{self, IconButton},
    state::{Panel, Viewer},
    widgets::{action, button},
};

const LEAST_HEIGHT: f64 = 90.0;
/// What the drawer leaves for the toolbar and the timeline.
const LEAST_ABOVE: f64 = 200.0;

/// What makes a panel is given whether it is shown.
type Make = fn(Viewer, Signal<bool>) -> AnyView;

const PANELS: [(Panel, &str, Make); 7] = [
    (Panel::Selection, "Selection", |viewer, _| view! { <SelectionPanel viewer /> }.into_any()),
    (Panel::Table, "Table", table::table_panel),
    (Panel::Flame, "Flame graph", flame::flame_panel),
    (Panel::Tree, "Call tree", tree::tree_panel),
    (Panel::Callers, "Callers", callers::callers_panel),
    (Panel::Events, "Events", events::events_panel),
    (Panel::Notes, "Notes", |viewer, _| view! { <NotesPanel viewer /> }.into_any()),
];

#[component]
pub fn Drawer(viewer: Viewer) -> impl IntoView {
    let (root_size, resized, maximized) = (dom::size_of(viewer.root), RwSignal::new(None), viewer.drawer_maximized);
    let is_open = Memo::new(move |_| viewer.drawer_open.get() || !viewer.has_timeline());
    let height = Memo::new(move |_| {
        let room = root_size.get().1;
        resized.get().unwrap_or((room * 0.34).min(400.0)).min(room - LEAST_ABOVE).max(LEAST_HEIGHT).round()
    });
    let shows = move |panel| is_open.get() && viewer.is_ready() && viewer.view.panel.get() == panel;
    let tab = move |(panel, title, _): (Panel, &'static str, Make)| {
        let notes = move || viewer.outline(|outline| outline.summary.notes.len());
        view! {
            <button
                role="tab"
                hidden=move || panel == Panel::Selection && !viewer.has_timeline()
                aria-selected=move || shows(panel).to_string()
                on:click=move |_| viewer.show_panel(panel)
            >
                {title}
                {move || (panel == Panel::Notes && notes() > 0).then(|| view! { <span class="badge">{notes()}</span> })}
            </button>
        }
    };
    let contents = move |(panel, title, make): (Panel, &'static str, Make)| {
        let shown = Memo::new(move |_| shows(panel));
        view! { <div class="panel" role="tabpanel" aria-label=title hidden=move || !shown.get()>{make(viewer, shown.into())}</div> }
    };
    view! {
        <section class="drawer" class:closed=move || !is_open.get() style:height=move || is_open.get().then(|| px(height.get()))>
            <Splitter label="Height of the panel" vertical=false size=height resized />
            <div class="tabs">
                <div role="tablist">{PANELS.into_iter().map(tab).collect_view()}</div>
                {views::views_button(viewer)}
                <span class="drawer-size" hidden=move || !viewer.has_timeline()>
                    <IconButton
                        glyph=Signal::derive(move || if viewer.is_maximized() { icons::COLLAPSE } else { icons::EXPAND })
                        label=Signal::derive(move || if viewer.is_maximized() { "Show the timeline too" } else { "Give the panel all the room" })
                        action=move || { maximized.set(!untrack(|| viewer.is_maximized())); viewer.drawer_open.set(true); }
                    />
                    <IconButton
                        glyph=Signal::derive(move || if is_open.get() { icons::DOWN } else { icons::UP })
                        label=Signal::derive(move || if is_open.get() { "Hide the panel (Q)" } else { "Show the panel (Q)" })
                        action=move || viewer.drawer_open.update(|open| *open = !*open)
                    />
                </span>
            </div>
            <p class="placeholder preview-note" hidden=move || !is_open.get() || viewer.is_ready()>
                "This is a rough preview of what has been read. Details, search and the table come when loading ends."
            </p>
            {PANELS.into_iter().map(contents).collect_view()}
        </section>
    }
    .into_any()
}

/// The flame graph and the call tree turn over together.
fn invert_button(viewer: Viewer) -> AnyView {
    let view = viewer.view;
    let invert = move || {
        view.is_inverted.update(|is_inverted| *is_inverted = !*is_inverted);
        view.flame_zoom.set(Vec::new());
    };
    button(
        "Invert".to_owned().into(),
        "Start from where the time is spent, and go up to the callers",
        Some(view.is_inverted.into()),
        action(invert),
    )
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
