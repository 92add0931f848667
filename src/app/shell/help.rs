//! The list of keys.

use leptos::{html::Dialog, prelude::*, task::spawn_local};
use spanloom::parts::MissingPart;
use wasm_split_helpers::wasm_split;

use crate::{
    icons::{self, IconButton},
    keys::HELP,
    state::Viewer,
    widgets::live,
};

/// It is made when it is first asked for.
pub fn help(viewer: Viewer) -> AnyView {
    let make = RwSignal::new(None::<fn(Viewer) -> AnyView>);
    Effect::new(move || {
        if viewer.help_open.get() && make.read_untracked().is_none() {
            spawn_local(async move {
                match maker().await {
                    Ok(made) => make.set(Some(made)),
                    Err(missing) => {
                        viewer.help_open.set(false);
                        viewer.error.set(Some(missing.to_string()));
                    }
                }
            });
        }
    });
    live(move || Vec::from_iter(make.get().map(|make| make(viewer))))
}

#[wasm_split(menus, fallible)]
fn maker() -> Result<fn(Viewer) -> AnyView, MissingPart> {
    Ok(dialog)
}

fn dialog(viewer: Viewer) -> AnyView {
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
            <header role="none">
                <h2>"Keys and mouse"</h2>
                <IconButton glyph=icons::CLOSE label="Close" action=close />
            </header>
            <div class="help-sections">{HELP.iter().map(section).collect_view()}</div>
        </dialog>
    }
    .into_any()
}
