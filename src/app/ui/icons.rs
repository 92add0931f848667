//! Line icons on a grid of 16, and the button that shows one.

use leptos::prelude::*;

use super::commands::command;

#[derive(Clone, Copy, PartialEq)]
pub struct Glyph(&'static str);

pub const ADD_STEP: Glyph = Glyph("M2 4h12M2 8h6M2 12h6M12 8v5M9.5 10.5h5");
pub const ARROWS: Glyph = Glyph("M2 3.5c6 0 4 9 11.5 9M11 10l2.5 2.5L11 15");
pub const BACK: Glyph = Glyph("M13 8H3M7 4L3 8l4 4");
pub const CHECK: Glyph = Glyph("M2.75 2.75h10.5v10.5H2.75zM5.5 8.2l1.8 1.8 3.2-3.8");
pub const CLOSE: Glyph = Glyph("M4 4l8 8M12 4l-8 8");
pub const COLLAPSE: Glyph = Glyph("M4.5 2.5L8 6l3.5-3.5M4.5 13.5L8 10l3.5 3.5");
pub const COMMAND: Glyph = Glyph("M3 4.5L6.5 8 3 11.5M8.5 11.5H13");
pub const COMPARE: Glyph = Glyph("M8 1.5v13M5.5 4H2v8h3.5M10.5 2.5H14v11h-3.5");
pub const DOWN: Glyph = Glyph("M4 6l4 4 4-4");
pub const EXPAND: Glyph = Glyph("M4.5 6L8 2.5 11.5 6M4.5 10L8 13.5l3.5-3.5");
pub const FILTER: Glyph = Glyph("M2.5 3.5h11L9.25 8.5v4l-2.5-1.25V8.5z");
pub const FIT: Glyph = Glyph("M1.5 3v10M14.5 3v10M4 8h8M6 6L4 8l2 2M10 6l2 2-2 2");
pub const FOLDER: Glyph = Glyph("M1.75 3.25h4.5l1.5 1.75h6.5v7.75H1.75z");
pub const FORWARD: Glyph = Glyph("M3 8h10M9 4l4 4-4 4");
pub const GROW: Glyph = Glyph("M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10");
pub const HELP: Glyph =
    Glyph("M8 1.5a6.5 6.5 0 100 13 6.5 6.5 0 000-13M6.2 6.4a1.8 1.8 0 112.7 1.5c-.6.4-.9.6-.9 1.3M8 11.4v.1");
pub const LEFT: Glyph = Glyph("M10 4L6 8l4 4");
pub const MINUS: Glyph = Glyph("M3.5 8h9");
pub const MOON: Glyph = Glyph("M13.5 9.5A5.75 5.75 0 016.5 2.5a5.75 5.75 0 107 7");
pub const PIN: Glyph = Glyph("M5.5 2h5l-.75 4.5L12 9.5H4l2.25-3zM8 9.5V14");
pub const PLUS: Glyph = Glyph("M3.5 8h9M8 3.5v9");
pub const REPLACE: Glyph = Glyph("M13 8a5 5 0 11-1.5-3.5L13 6M13 2.5V6H9.5");
pub const RIGHT: Glyph = Glyph("M6 4l4 4-4 4");
pub const ROWS: Glyph = Glyph("M2 4h7M5 8h9M2 12h5M10 12h3");
pub const SEARCH: Glyph = Glyph("M7 2.5a4.5 4.5 0 100 9 4.5 4.5 0 000-9M10.3 10.3l3.4 3.4");
pub const SHARE: Glyph = Glyph("M8 10V2M5.25 4.5L8 1.75l2.75 2.75M5 7H3v7h10V7h-2");
pub const SHRINK: Glyph = Glyph("M2.5 6H6V2.5M10 2.5V6h3.5M13.5 10H10v3.5M6 13.5V10H2.5");
pub const SUN: Glyph = Glyph(
    "M8 5.25a2.75 2.75 0 100 5.5 2.75 2.75 0 000-5.5M8 1.5v1M8 13.5v1M1.5 8h1M13.5 8h1M3.4 3.4l.7.7M11.9 11.9l.7.7M3.4 12.6l.7-.7M11.9 4.1l.7-.7",
);
pub const UP: Glyph = Glyph("M4 10l4-4 4 4");
pub const WARNING: Glyph = Glyph("M8 2l6.5 11.5h-13zM8 6.5v3.25M8 11.6v.1");

#[component]
pub fn Icon(#[prop(into)] glyph: Signal<Glyph>) -> impl IntoView {
    view! {
        <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
            <path d=move || glyph.get().0 />
        </svg>
    }
    .into_any()
}

/// `label` is its tooltip and its name for screen readers.
#[component]
pub fn IconButton(
    #[prop(into)] glyph: Signal<Glyph>,
    #[prop(into)] label: Signal<&'static str>,
    #[prop(into)] action: Callback<()>,
    #[prop(into, optional)] disabled: Signal<bool>,
) -> impl IntoView {
    view! {
        <button class="icon-button" node_ref=command(Signal::derive(move || label.get().to_owned()), "") title=move || label.get() aria-label=move || label.get() disabled=move || disabled.get() on:click=move |_| action.run(())>
            <Icon glyph />
        </button>
    }
    .into_any()
}
