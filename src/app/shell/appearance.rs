//! How the viewer fits into its page: light or dark, the page's colours, how much chrome, and full screen.

use api::units;
use gloo::events::EventListener;
use leptos::{html::Span, prelude::*};

use crate::{
    platform::dom::{self, computed_style},
    state::{appearance::Appearance, elements::Elements, requested::Requested},
    ui::icons::{self, IconButton},
};

/// In local storage: "light" or "dark", while the user's choice differs from the system's.
const THEME: &str = "spanloom.theme.1";

/// A viewer in another page follows that page.
fn remembered_theme(appearance: Appearance) -> Option<bool> {
    let storage = dom::local_storage().filter(|_| appearance.is_standalone.get_untracked())?;
    Some(storage.get_item(THEME).ok()?? == "dark")
}

pub fn switch_theme(appearance: Appearance) {
    let is_dark = !untrack(|| appearance.is_dark());
    appearance.chosen_dark.set(Some(is_dark));
    if let Some(storage) = dom::local_storage().filter(|_| appearance.is_standalone.get_untracked()) {
        _ = match is_dark == appearance.page_is_dark.get_untracked() {
            true => storage.remove_item(THEME),
            false => storage.set_item(THEME, if is_dark { "dark" } else { "light" }),
        };
    }
}

/// `color` is as in "color(srgb 0.1 0.2 0.3)".
fn is_light(color: &str) -> bool {
    let channels = color.split([' ', ')']).filter_map(units::parse_decimal);
    channels.zip([0.3, 0.6, 0.1]).map(|(channel, weight)| channel * weight).sum::<f64>() > 0.5
}

/// Sites switch to dark in many ways, but all then have light text. An unseen element inherits that text's colour and
/// takes the page's custom properties, and a transition on it tells when any of them changes.
pub fn probe(requested: Requested, elements: Elements, appearance: Appearance) -> AnyView {
    const CARRIERS: [&str; 7] = [
        "background-color",
        "border-top-color",
        "border-right-color",
        "border-bottom-color",
        "border-left-color",
        "outline-color",
        "font-family",
    ];
    let node = NodeRef::<Span>::new();
    let size = dom::size_of(elements.root);
    let follow_theme =
        move || appearance.chosen_dark.set(requested.attributes.theme().or_else(|| remembered_theme(appearance)));
    Effect::new(move || appearance.is_standalone.with(|_| follow_theme()));
    let read = move || {
        let Some(probe) = node.get_untracked().filter(|probe| probe.is_connected()) else { return };
        let is_dark = is_light(&computed_style(&probe, "color"));
        if appearance.page_is_dark.get_untracked() != is_dark {
            appearance.page_is_dark.set(is_dark);
            follow_theme();
        }
        appearance.page_colors.set(CARRIERS.map(|property| computed_style(&probe, property)).concat());
    };
    // There are no transitions while it is hidden, but being shown changes its size.
    Effect::new(move || {
        size.with(|_| node.track());
        read();
    });
    Effect::new(move |_: Option<EventListener>| {
        EventListener::new(&elements.host.get_value(), "fullscreenchange", move |_| {
            appearance.is_full_screen.set(elements.host.get_value().matches(":fullscreen") == Ok(true));
        })
    });
    view! { <span class="probe" node_ref=node on:transitionend=move |_| read() /> }.into_any()
}

pub fn full_screen_button(elements: Elements, appearance: Appearance) -> AnyView {
    let Appearance { is_full_screen, is_standalone, .. } = appearance;
    let toggle = move || match is_full_screen.get_untracked() {
        true => document().exit_fullscreen(),
        false => _ = elements.host.get_value().request_fullscreen(),
    };
    view! {
        <span class="full-screen" hidden=move || is_standalone.get() || !document().fullscreen_enabled()>
            <IconButton
                glyph=Signal::derive(move || if is_full_screen.get() { icons::SHRINK } else { icons::GROW })
                label=Signal::derive(move || if is_full_screen.get() { "Leave full screen" } else { "Full screen" })
                action=toggle
            />
        </span>
    }
    .into_any()
}
