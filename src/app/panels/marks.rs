//! Marks on the ruler, and the notes that users write on them.

use std::sync::Arc;

use api::trace::Interval;
use leptos::prelude::*;
use view::units::{counted, duration};
use wasm_bindgen::JsCast;
use web_sys::HtmlElement;

use crate::{
    icons::{self, IconButton},
    menus::Menu,
    state::Viewer,
    widgets::{action, button, group, heading, live, text_button, text_field},
};

fn note_field(viewer: Viewer, interval: Interval) -> AnyView {
    let marks = viewer.view.marks;
    let note = move || marks.read().iter().find(|mark| mark.interval == interval).map(|mark| mark.note.clone());
    let write = move |note| {
        let mut marks = marks.write();
        if let Some(mark) = marks.iter_mut().find(|mark| mark.interval == interval) {
            (mark.kept, mark.note) = (true, note);
        }
    };
    text_field(
        viewer,
        "Note on the mark",
        "Write a note".to_owned().into(),
        Signal::derive(move || note().unwrap_or_default()),
        Callback::new(write),
    )
}

fn go_to(viewer: Viewer, interval: Interval) {
    viewer.zoom_to(interval);
    viewer.reveal_selection.notify();
}

/// They do to an interval what F and Shift+M do.
pub fn interval_buttons(viewer: Viewer, interval: Interval) -> AnyView {
    let is_marked = Memo::new(move |_| viewer.is_marked(interval));
    let write_note = move || {
        let field = viewer.root.get_untracked()?.query_selector(".panel:not([hidden]) .mark-note input").ok()??;
        field.unchecked_into::<HtmlElement>().focus().ok()
    };
    let toggle = move || {
        if is_marked.get_untracked() {
            return viewer.unmark(interval);
        }
        viewer.toggle_mark(interval, true);
        request_animation_frame(move || _ = write_note());
    };
    vec![
        text_button("Zoom", "Zoom to it (F)", action(move || go_to(viewer, interval))),
        button(
            "Mark".to_owned().into(),
            "Mark it on the ruler, and write a note (Shift+M)",
            Some(is_marked.into()),
            action(toggle),
        ),
        live(move || Vec::from_iter(is_marked.get().then(|| group("mark-note", vec![note_field(viewer, interval)])))),
    ]
    .into_any()
}

pub fn marks_button(viewer: Viewer) -> AnyView {
    let count = Memo::new(move |_| viewer.view.marks.read().len() as u64);
    let text = Signal::derive(move || counted(count.get(), "mark"));
    let open = Arc::new(move |at| viewer.open_menu(at, Menu::Marks));
    view! { <span class="marks" hidden=move || count.get() == 0>{button(text, "List the marks and their notes", None, open)}</span> }.into_any()
}

pub fn list(viewer: Viewer) -> Vec<AnyView> {
    let intervals = Memo::new(move |_| viewer.view.marks.read().iter().map(|mark| mark.interval).collect::<Vec<_>>());
    let line = move |interval: Interval| {
        let visit = move || {
            viewer.popup.set(None);
            viewer.select_range(interval);
            go_to(viewer, interval);
        };
        let text = format!("{} at {}", duration(interval.duration() as f64), duration(interval.start as f64));
        let remove =
            view! { <IconButton glyph=icons::CLOSE label="Remove the mark" action=move || viewer.unmark(interval) /> };
        let note = viewer
            .view
            .marks
            .read_untracked()
            .iter()
            .find(|mark| mark.interval == interval)
            .map(|mark| mark.note.clone());
        let label = format!("Mark {}", note.unwrap_or_default());
        let parts =
            vec![button(text.into(), "Go to it", None, action(visit)), note_field(viewer, interval), remove.into_any()];
        view! { <div class="mark" role="group" aria-label=label>{parts}</div> }.into_any()
    };
    vec![heading("Marks"), group("settings", vec![live(move || intervals.get().into_iter().map(line).collect())])]
}
