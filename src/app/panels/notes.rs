//! What was skipped or repaired.

use leptos::prelude::*;
use spanloom::{
    model::{Note, Severity},
    view::units::count,
};

use crate::state::Viewer;

fn note(note: &Note) -> impl IntoView + use<> {
    let place = format!("{} byte {}", if note.count > 1 { "First at" } else { "At" }, count(note.first_offset));
    view! {
        <li class:warning=note.severity == Severity::Warning>
            <span class="note-count">{count(note.count)} "×"</span>
            <div>
                <p>{note.text.clone()}</p>
                <p class="muted">
                    {place}
                    {note.examples.iter().map(|example| view! { " " <code>{example.clone()}</code> }).collect_view()}
                </p>
            </div>
        </li>
    }
}

#[component]
pub fn NotesPanel(viewer: Viewer) -> impl IntoView {
    move || {
        let notes = viewer.outline(|outline| outline.summary.notes.clone());
        if notes.is_empty() {
            view! { <p class="placeholder">"Nothing in this file was skipped or repaired."</p> }.into_any()
        } else {
            view! { <ul class="notes">{notes.iter().map(note).collect_view()}</ul> }.into_any()
        }
    }
}
