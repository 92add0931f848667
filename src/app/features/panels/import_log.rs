//! What was skipped or repaired.

use api::{
    search::{Direction, SearchMode, SearchQuery},
    trace::Diagnostic,
    units::count,
};
use leptos::prelude::*;

use crate::{
    actions::select::{move_selection, search_for},
    state::{moves::Move, stores::Stores},
    ui::{
        commands::command,
        widgets::{live, placeholder},
    },
};

fn diagnostic(stores: Stores, diagnostic: &Diagnostic) -> impl IntoView + use<> {
    let place = diagnostic
        .offset()
        .map(|offset| format!("{} byte {}", if diagnostic.count > 1 { "First at" } else { "At" }, count(offset)));
    let find_unfinished = move |_| {
        search_for(stores.view, stores.moves, SearchQuery { text: "unfinished".into(), mode: SearchMode::Unfinished });
        move_selection(stores, Move::Match(Direction::Forward));
    };
    view! {
        <li class:warning=diagnostic.is_warning()>
            <span class="note-count">{count(diagnostic.count)} "×"</span>
            <div>
                <p>{diagnostic.text.clone()}</p>
                <p class="muted">
                    {place}
                    {diagnostic.examples.iter().map(|example| view! { " " <code>{example.clone()}</code> }).collect_view()}
                </p>
            </div>
            {diagnostic.is_unfinished().then(|| view! { <button class="button" node_ref=command("Show the unfinished slices", "") on:click=find_unfinished>"Show them"</button> })}
        </li>
    }
}

pub fn import_log_panel(stores: Stores, _: Signal<bool>) -> AnyView {
    live(move || {
        vec![match &stores.session.trace_info(|trace_info| trace_info.summary.diagnostics.clone())[..] {
            [] => placeholder("Nothing in this file was skipped or repaired.".into()),
            diagnostics => {
                view! { <ul class="notes">{diagnostics.iter().map(|note| diagnostic(stores, note)).collect_view()}</ul> }.into_any()
            }
        }]
    })
}
