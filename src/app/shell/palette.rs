//! The command palette: the shortcuts, and the registered controls that are in view or in a menu.

use std::sync::Arc;

use leptos::{html::Div, prelude::*, task::spawn_local};
use wasm_bindgen::JsCast;
use web_sys::{HtmlElement, KeyboardEvent};

use super::{
    compare_menu, share,
    shortcuts::{SHORTCUTS, Shortcut},
    tour_menu, views_menu,
};
use crate::{
    features::{common::marks, timeline::tracks_menu},
    platform::dom::{self, until},
    state::{derived::is_drawn, stores::Stores},
    ui::{
        commands::{Command, Commands, hidden_menu},
        widgets::live,
    },
};

const MAX_LISTED: usize = 200;

fn available_commands(stores: Stores, controls: Commands) -> Vec<Command> {
    let listed = SHORTCUTS.iter().filter(|shortcut| !shortcut.title.is_empty() && shortcut.is_available(stores));
    let of_shortcut = |&Shortcut { title, hint, run, .. }: &Shortcut| Command {
        title: title.into(),
        hint: hint.into(),
        run: Arc::new(move || run(stores)),
        is_in_menu: false,
        shows_panel: false,
    };
    listed.map(of_shortcut).chain(controls.available()).collect()
}

/// Gives the keys to the panel's table or graph, or else to its first button, once it has been drawn.
async fn enter_panel(stores: Stores) {
    until(move || is_drawn(stores.session, stores.view)).await;
    let find = |what: &str| {
        let selector = format!("[role=tabpanel]:not([hidden]) :is({what}):not([hidden], [hidden] *)");
        stores.elements.root.try_get_untracked()??.query_selector(&selector).ok()?
    };
    let target = find(".table, .flame").or_else(|| find("button:enabled"));
    if let Some(target) = target.filter(|_| stores.popups.popup.try_with_untracked(Option::is_none) == Some(true)) {
        dom::focus(target.unchecked_ref());
    }
}

fn run_command(stores: Stores, Command { run, is_in_menu, shows_panel, .. }: Command) {
    // A menu's control goes with the palette. Any other may want the focus, or the popup, which the palette has until it has gone.
    if is_in_menu {
        run();
    } else {
        request_animation_frame(move || {
            untrack(&*run);
            if shows_panel {
                spawn_local(enter_panel(stores));
            }
        });
    }
    stores.popups.popup.set(None);
}

fn hidden_menus(stores: Stores) -> Vec<AnyView> {
    if !stores.session.is_ready() {
        return Vec::new();
    }
    let tracks = stores.session.has_timeline().then(|| {
        hidden_menu("Tracks", move || tracks_menu::tracks_menu(stores.session, stores.view, stores.appearance))
    });
    let others = [
        hidden_menu("Share", move || share::share_menu(stores)),
        hidden_menu("Compare", move || compare_menu::compare_menu(stores)),
        hidden_menu("Views", move || views_menu::views_menu(stores)),
        hidden_menu("Tour", move || {
            if stores.appearance.is_standalone.get_untracked() { tour_menu::tour_menu(stores) } else { Vec::new() }
        }),
        hidden_menu("Marks", move || marks::marks_menu(stores)),
    ];
    others.into_iter().chain(tracks).collect()
}

/// Gives their indexes. Those whose own text has all the words come first.
fn matching(all: &[Command], typed: &str) -> Vec<usize> {
    let typed = typed.to_lowercase();
    let holds = |text: &str| typed.split_whitespace().all(|word| text.to_lowercase().contains(word));
    let (first, rest): (Vec<_>, Vec<_>) = (0..all.len()).partition(|&index| holds(&all[index].title));
    let rest = rest.into_iter().filter(|&index| holds(&format!("{} {}", all[index].title, all[index].hint)));
    first.into_iter().chain(rest).take(MAX_LISTED).collect()
}

pub fn command_palette(stores: Stores) -> Vec<AnyView> {
    let (typed, cursor, list) = (RwSignal::new(String::new()), RwSignal::new(0), NodeRef::<Div>::new());
    let (all, controls) = (RwSignal::new(Vec::new()), expect_context::<Commands>());
    Effect::new(move || list.get().into_iter().for_each(|_| all.set(untrack(|| available_commands(stores, controls)))));
    let found = Memo::new(move |_| matching(&all.read(), &typed.read()));
    let choose = move |index: usize| run_command(stores, all.with_untracked(|all| all[index].clone()));
    let on_key = move |event: KeyboardEvent| {
        let (found, place) = (found.get_untracked(), cursor.get_untracked());
        match event.key().as_str() {
            "ArrowDown" if !found.is_empty() => cursor.set((place + 1) % found.len()),
            "ArrowUp" if !found.is_empty() => cursor.set((place + found.len() - 1) % found.len()),
            "Enter" if place < found.len() => choose(found[place]),
            _ => return,
        }
        event.prevent_default();
    };
    Effect::new(move |_: Option<Option<()>>| {
        let (list, place) = (list.get()?, cursor.get());
        let item = list.query_selector(&format!("#command-{place}")).ok()??.unchecked_into::<HtmlElement>();
        list.set_scroll_top(
            list.scroll_top()
                .max(item.offset_top() + item.offset_height() - list.client_height())
                .min(item.offset_top()),
        );
        Some(())
    });
    let item = move |(place, index): (usize, usize)| {
        let Command { title, hint, .. } = all.read()[index].clone();
        view! {
            <div role="option" id=format!("command-{place}") aria-selected=move || (cursor.get() == place).to_string() on:click=move |_| choose(index)>
                <span>{title}</span>
                <span class="muted">{hint}</span>
            </div>
        }
        .into_any()
    };
    let on_input = move |event| {
        typed.set(event_target_value(&event));
        cursor.set(0);
    };
    let palette = view! {
        <label class="field">
            <input type="text" role="combobox" aria-label="Command" placeholder="Type a command" aria-expanded="true" aria-controls="commands"
                aria-activedescendant=move || (!found.read().is_empty()).then(|| format!("command-{}", cursor.get())) on:input=on_input on:keydown=on_key />
        </label>
        <div class="commands" id="commands" role="listbox" aria-label="Commands" tabindex="-1" node_ref=list>
            {live(move || found.get().into_iter().enumerate().map(item).collect())}
        </div>
        <p class="muted" hidden=move || !found.read().is_empty()>"No matching commands."</p>
        {hidden_menus(stores)}
    };
    vec![palette.into_any()]
}
