//! The bar along the top.

use leptos::prelude::*;
use spanloom::{
    analysis::Summary,
    model::Severity,
    protocol::CountMatches,
    view::units::{counted, duration},
};

use super::search::SearchBox;
use crate::{
    follow::Followed,
    icons::{self, Icon, IconButton},
    state::{Panel, Viewer},
};

fn contents(summary: &Summary) -> String {
    let counts = [(summary.slices, "slice"), (summary.instants, "instant"), (summary.counter_points, "counter value")];
    let (number, noun) = counts.into_iter().find(|&(number, _)| number > 0).unwrap_or(counts[0]);
    format!("{} · {}", duration(summary.duration as f64), counted(number, noun))
}

#[component]
pub fn Toolbar(viewer: Viewer, matches: Followed<CountMatches>) -> impl IntoView {
    let name = move || viewer.trace.get().map(|trace| trace.name.clone());
    let notes = move || viewer.outline(|outline| outline.summary.notes.len());
    let warns =
        move || viewer.outline(|outline| outline.summary.notes.iter().any(|note| note.severity == Severity::Warning));
    let all_arrows = viewer.view.all_arrows;
    let dark = viewer.dark;
    view! {
        <header class="toolbar">
            <span class="brand">
                <img src=viewer.asset("icon.svg") alt="" />
                <span>"Spanloom"</span>
            </span>
            <button class="button" title="Open a file (Ctrl+O)" aria-label="Open a file" on:click=move |_| viewer.pick_file()>
                <Icon glyph=icons::FOLDER />
                <span class="wide-only">"Open"</span>
            </button>
            <span class="file">
                <span class="file-name" title=name>{name}</span>
                <span class="file-contents">{move || viewer.outline(|outline| if viewer.is_ready() { contents(&outline.summary) } else { "preview".into() })}</span>
            </span>
            <SearchBox viewer matches />
            <button
                class="button"
                title="Draw the arrows of all flows, not only the selection's"
                aria-label="All flows"
                hidden=move || viewer.outline(|outline| outline.summary.links) == 0
                aria-pressed=move || all_arrows.get().to_string()
                on:click=move |_| all_arrows.update(|all| *all = !*all)
            >
                <Icon glyph=icons::ARROWS />
                <span class="wide-only">"All flows"</span>
            </button>
            <button
                class="button"
                class:warning=warns
                title="What was skipped or repaired in this file"
                hidden=move || notes() == 0
                on:click=move |_| viewer.show_panel(Panel::Notes)
            >
                {move || warns().then(|| view! { <Icon glyph=icons::WARNING /> })}
                {move || counted(notes() as u64, "note")}
            </button>
            <IconButton
                glyph=Signal::derive(move || if dark.get() { icons::SUN } else { icons::MOON })
                label=Signal::derive(move || if dark.get() { "Light theme" } else { "Dark theme" })
                action=move || dark.update(|dark| *dark = !*dark)
            />
            <IconButton glyph=icons::HELP label="Keys and mouse (?)" action=move || viewer.help_open.set(true) />
        </header>
    }
    .into_any()
}
