//! What was skipped or repaired.

use leptos::prelude::*;
use spanloom::{
    analysis::{Direction, Mode, Query},
    model::{Note, Severity},
    view::units::count,
};

use crate::{
    selecting::Move,
    state::Viewer,
    widgets::{live, placeholder},
};

fn note(viewer: Viewer, note: &Note) -> impl IntoView + use<> {
    let place = note
        .offset()
        .map(|offset| format!("{} byte {}", if note.count > 1 { "First at" } else { "At" }, count(offset)));
    let find_unfinished = move |_| {
        viewer.search_for(Query { text: "unfinished".into(), mode: Mode::Unfinished });
        viewer.select(Move::Match(Direction::Forward));
    };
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
            {note.is_unfinished().then(|| view! { <button class="button" on:click=find_unfinished>"Show them"</button> })}
        </li>
    }
}

pub fn notes_panel(viewer: Viewer, _: Signal<bool>) -> AnyView {
    live(move || {
        vec![match &viewer.outline(|outline| outline.summary.notes.clone())[..] {
            [] => placeholder("Nothing in this file was skipped or repaired.".into()),
            notes => {
                view! { <ul class="notes">{notes.iter().map(|it| note(viewer, it)).collect_view()}</ul> }.into_any()
            }
        }]
    })
}
