//! The list of keys.

use leptos::{html::Dialog, prelude::*};

use crate::{
    icons::{self, IconButton},
    keys::HELP,
    state::Viewer,
};

#[component]
pub fn Help(viewer: Viewer) -> impl IntoView {
    let dialog = NodeRef::<Dialog>::new();
    Effect::new(move || match dialog.get() {
        Some(dialog) if viewer.help_open.get() => _ = dialog.show_modal(),
        Some(dialog) => dialog.close(),
        None => {}
    });
    let close = move || viewer.help_open.set(false);
    let entry = |&(keys, meaning): &(&'static str, &'static str)| {
        view! {
            <dt>{keys.split(' ').map(|key| view! { <kbd>{key}</kbd> }).collect_view()}</dt>
            <dd>{meaning}</dd>
        }
    };
    let section = move |&(heading, entries): &(&'static str, &'static [_])| {
        view! {
            <section>
                <h3>{heading}</h3>
                <dl>{entries.iter().map(entry).collect_view()}</dl>
            </section>
        }
    };
    view! {
        <dialog class="help" aria-label="Keys and mouse" closedby="any" node_ref=dialog on:close=move |_| close()>
            <header>
                <h2>"Keys and mouse"</h2>
                <IconButton glyph=icons::CLOSE label="Close" action=close />
            </header>
            <div class="help-sections">{HELP.iter().map(section).collect_view()}</div>
        </dialog>
    }
    .into_any()
}
