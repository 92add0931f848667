//! The list of keys.

use leptos::{html::Dialog, prelude::*, task::spawn_local};

use crate::{
    platform::modules::in_module,
    state::stores::Stores,
    ui::{
        icons::{self, IconButton},
        widgets::live,
    },
};

/// Headings, each with its keys and what they do. Keys are separated by spaces.
const HELP: &[(&str, &[(&str, &str)])] = &[
    (
        "Move",
        &[
            ("W S", "Zoom in, out at the pointer"),
            ("A D", "Pan left, right"),
            ("Ctrl+wheel Pinch", "Zoom"),
            ("Shift+wheel Shift+drag", "Pan"),
            ("↑ ↓", "Scroll the tracks"),
            ("F", "Centre the selection; again to fit it"),
            ("Double-click", "Fit a slice"),
            ("0", "Show the whole trace"),
        ],
    ),
    (
        "Select",
        &[
            ("Click", "Show an event's details"),
            ("Drag", "Select and measure a range"),
            (", .", "Previous, next in the row"),
            ("Shift+↑ Shift+↓", "The row above, below"),
            ("[ ]", "Follow a flow back, forward"),
            ("R", "Select the slice's range, or the visible range"),
            ("M Shift+M", "Mark the selection temporarily, permanently"),
            ("Delete", "Remove its mark"),
            ("Esc", "Clear the selection, then the search; leave an embedded viewer"),
        ],
    ),
    (
        "Find",
        &[
            ("/ Ctrl+F", "Search"),
            ("Enter Shift+Enter", "Next, previous match"),
            ("\\", "Filter"),
            ("Right-click E", "Filter by it, or transform the stacks"),
            ("Ctrl+Z Ctrl+Shift+Z", "Undo, redo"),
        ],
    ),
    (
        "Tables and the flame graph",
        &[("↑ ↓ ← →", "Move, collapse and expand"), ("Enter Double-click", "Go to it, or zoom to it")],
    ),
    (
        "Other",
        &[("Ctrl+K", "Find a command"), ("Ctrl+O", "Open a file"), ("Q", "Show or hide the panel"), ("?", "This help")],
    ),
];

/// It is made when it is first asked for.
pub fn help(stores: Stores) -> AnyView {
    let make = RwSignal::new(None::<fn(Stores) -> AnyView>);
    Effect::new(move || {
        if stores.popups.help_open.get() && make.read_untracked().is_none() {
            spawn_local(async move {
                match in_module!(menus, help_maker: fn(Stores) -> AnyView = dialog) {
                    Ok(made) => make.set(Some(made)),
                    Err(missing) => {
                        stores.popups.help_open.set(false);
                        stores.notices.error.set(Some(missing.to_string()));
                    }
                }
            });
        }
    });
    live(move || Vec::from_iter(make.get().map(|make| make(stores))))
}

fn dialog(stores: Stores) -> AnyView {
    let dialog = NodeRef::<Dialog>::new();
    Effect::new(move || match dialog.get() {
        Some(dialog) if stores.popups.help_open.get() => _ = dialog.show_modal(),
        Some(dialog) => dialog.close(),
        None => {}
    });
    let close = move || stores.popups.help_open.set(false);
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
        <dialog class="help" aria-label="Keyboard and mouse" closedby="any" node_ref=dialog on:close=move |_| close()>
            <header role="none">
                <h2>"Keyboard and mouse"</h2>
                <IconButton glyph=icons::CLOSE label="Close" action=close />
            </header>
            <div class="help-sections">{HELP.iter().map(section).collect_view()}</div>
        </dialog>
    }
    .into_any()
}
