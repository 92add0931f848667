//! The search box, with its count and its steps.

use api::{
    search::{CountMatchesRequest, Direction, SearchMode, SearchQuery},
    units::count,
};
use leptos::prelude::*;
use web_sys::KeyboardEvent;

use crate::{
    actions::select::{move_selection, search_for},
    state::{moves::Move, resource::QueryResource, stores::Stores},
    ui::{
        commands::command,
        icons::{self, Icon, IconButton},
    },
};

#[component]
pub fn SearchBox(stores: Stores, matches: QueryResource<CountMatchesRequest>) -> impl IntoView {
    let search = stores.view.search;
    let tally = move || {
        matches.latest().map(|total| match (*total, stores.view.match_number.get()) {
            _ if !matches.is_current() => "Searching…".into(),
            (0, _) => "No matches".into(),
            (1, None) => "1 match".into(),
            (total, None) => format!("{} matches", count(total)),
            (total, Some(number)) => format!("{} of {}", count(number), count(total)),
        })
    };
    let in_args = move || search.with(|search| search.mode == SearchMode::Anywhere);
    let search_in = move |text, in_args| {
        search_for(
            stores.view,
            stores.moves,
            SearchQuery { text, mode: if in_args { SearchMode::Anywhere } else { SearchMode::InName } },
        )
    };
    let on_key = move |event: KeyboardEvent| match event.key().as_str() {
        "Enter" => move_selection(
            stores,
            Move::Match(if event.shift_key() { Direction::Backward } else { Direction::Forward }),
        ),
        "Escape" => stores.elements.focus(),
        _ => {}
    };
    view! {
        <div class="search field" class:untimed=move || !stores.session.has_timeline() role="search">
            <Icon glyph=icons::SEARCH />
            <input
                type="text"
                placeholder="Search  ( / )"
                aria-label="Search"
                title="Highlight names on the timeline, and list only those rows. The sums do not change."
                spellcheck="false"
                node_ref=stores.elements.search_input
                prop:value=move || search.get().text
                on:input=move |event| search_in(event_target_value(&event), in_args())
                on:keydown=on_key
            />
            <span class="search-results" hidden=move || stores.view.search_query().is_none()>
                <output>{tally}</output>
                <button
                    class="chip"
                    node_ref=command("Also search args and categories", "")
                    title="Also search args and categories"
                    aria-pressed=move || in_args().to_string()
                    on:click=move |_| search_in(search.get().text, !in_args())
                >
                    "args"
                </button>
                <IconButton glyph=icons::UP label="Previous match (Shift+Enter)" action=move || move_selection(stores, Move::Match(Direction::Backward)) />
                <IconButton glyph=icons::DOWN label="Next match (Enter)" action=move || move_selection(stores, Move::Match(Direction::Forward)) />
                <IconButton glyph=icons::CLOSE label="Clear the search" action=move || search_for(stores.view, stores.moves, SearchQuery::default()) />
            </span>
        </div>
    }
    .into_any()
}
