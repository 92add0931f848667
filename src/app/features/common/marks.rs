//! Marks on the ruler, and the notes that users write on them.

use std::sync::Arc;

use api::{
    trace::Interval,
    units::{counted, exact_time, interval_text},
};
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::HtmlElement;

use crate::{
    actions::{
        marks::{has_mark, remove_mark, toggle_mark},
        navigate::{reveal_selection, zoom_to},
        select::select_range,
    },
    state::{
        popups::{Menu, Popups},
        session::Session,
        stores::Stores,
        timeline::TimelineState,
        view::ViewSignals,
    },
    ui::{
        commands::command_group,
        icons::{self, IconButton},
        widgets::{action, button, group, heading, live, text_button, text_field},
    },
};

fn note_field(view: ViewSignals, popups: Popups, interval: Interval) -> AnyView {
    let marks = view.marks;
    let note = move || marks.read().iter().find(|mark| mark.interval == interval).map(|mark| mark.note.clone());
    let write = move |note| {
        let mut marks = marks.write();
        if let Some(mark) = marks.iter_mut().find(|mark| mark.interval == interval) {
            (mark.kept, mark.note) = (true, note);
        }
    };
    text_field(
        popups,
        "Note on the mark",
        "Write a note".to_owned().into(),
        Signal::derive(move || note().unwrap_or_default()),
        Callback::new(write),
    )
}

fn go_to(session: Session, view: ViewSignals, timeline: TimelineState, interval: Interval) {
    zoom_to(session, view, interval);
    reveal_selection(session, view, timeline);
}

/// They do to an interval what F and Shift+M do.
pub fn interval_buttons(stores: Stores, interval: Interval) -> AnyView {
    let is_marked = Memo::new(move |_| has_mark(stores.view, interval));
    let write_note = move || {
        let field =
            stores.elements.root.get_untracked()?.query_selector(".panel:not([hidden]) .mark-note textarea").ok()??;
        field.unchecked_into::<HtmlElement>().focus().ok()
    };
    let toggle = move || {
        if is_marked.get_untracked() {
            return remove_mark(stores.view, interval);
        }
        toggle_mark(stores.view, interval, true);
        request_animation_frame(move || _ = write_note());
    };
    vec![
        text_button(
            "Zoom",
            "Zoom to it (F)",
            action(move || go_to(stores.session, stores.view, stores.timeline, interval)),
        ),
        button(
            "Mark".to_owned().into(),
            "Mark it on the ruler, and write a note (Shift+M)",
            Some(is_marked.into()),
            action(toggle),
        ),
        live(move || {
            Vec::from_iter(
                is_marked.get().then(|| group("mark-note", vec![note_field(stores.view, stores.popups, interval)])),
            )
        }),
    ]
    .into_any()
}

pub fn marks_button(view: ViewSignals, popups: Popups) -> AnyView {
    let count = Memo::new(move |_| view.marks.read().len() as u64);
    let text = Signal::derive(move || counted(count.get(), "mark"));
    let open = Arc::new(move |at| popups.open_menu(at, Menu::Marks));
    view! { <span class="marks" hidden=move || count.get() == 0>{button(text, "List the marks and their notes", None, open)}</span> }.into_any()
}

pub fn marks_menu(stores: Stores) -> Vec<AnyView> {
    let intervals = Memo::new(move |_| stores.view.marks.read().iter().map(|mark| mark.interval).collect::<Vec<_>>());
    let line = move |interval: Interval| {
        let visit = move || {
            stores.popups.popup.set(None);
            select_range(stores.view, stores.moves, interval);
            go_to(stores.session, stores.view, stores.timeline, interval);
        };
        let text = if interval.duration() > 0 { interval_text(interval) } else { exact_time(interval.start) };
        let remove = move || view! { <IconButton glyph=icons::CLOSE label="Remove the mark" action=move || remove_mark(stores.view, interval) /> };
        let note = stores
            .view
            .marks
            .read_untracked()
            .iter()
            .find(|mark| mark.interval == interval)
            .map(|mark| mark.note.clone());
        let label = format!("Mark {}", note.unwrap_or_default());
        let parts = command_group(label.clone(), move || {
            vec![
                button(text.into(), "Go to it", None, action(visit)),
                note_field(stores.view, stores.popups, interval),
                remove().into_any(),
            ]
        });
        view! { <div class="mark" role="group" aria-label=label>{parts}</div> }.into_any()
    };
    vec![heading("Marks"), group("settings", vec![live(move || intervals.get().into_iter().map(line).collect())])]
}
