//! What was skipped or repaired.

use api::{
    search::{Direction, SearchMode, SearchQuery},
    trace::{Diagnostic, Severity},
};
use leptos::prelude::*;
use view::units::count;

use crate::{
    selecting::Move,
    state::Viewer,
    widgets::{live, placeholder},
};

fn diagnostic(viewer: Viewer, diagnostic: &Diagnostic) -> impl IntoView + use<> {
    let place = diagnostic
        .offset()
        .map(|offset| format!("{} byte {}", if diagnostic.count > 1 { "First at" } else { "At" }, count(offset)));
    let find_unfinished = move |_| {
        viewer.search_for(SearchQuery { text: "unfinished".into(), mode: SearchMode::Unfinished });
        viewer.select(Move::Match(Direction::Forward));
    };
    view! {
        <li class:warning=diagnostic.severity == Severity::Warning>
            <span class="note-count">{count(diagnostic.count)} "×"</span>
            <div>
                <p>{diagnostic.text.clone()}</p>
                <p class="muted">
                    {place}
                    {diagnostic.examples.iter().map(|example| view! { " " <code>{example.clone()}</code> }).collect_view()}
                </p>
            </div>
            {diagnostic.is_unfinished().then(|| view! { <button class="button" on:click=find_unfinished>"Show them"</button> })}
        </li>
    }
}

pub fn notes_panel(viewer: Viewer, _: Signal<bool>) -> AnyView {
    live(move || {
        vec![match &viewer.trace_info(|trace_info| trace_info.summary.diagnostics.clone())[..] {
            [] => placeholder("Nothing in this file was skipped or repaired.".into()),
            diagnostics => {
                view! { <ul class="notes">{diagnostics.iter().map(|note| diagnostic(viewer, note)).collect_view()}</ul> }.into_any()
            }
        }]
    })
}
