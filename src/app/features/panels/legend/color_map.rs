//! The popup in which a user writes, loads and saves a map of colours.

use api::legend::{ColorRule, Legend};
use leptos::{prelude::*, task::spawn_local};
use view::color_map::{parse, pattern_of, write};
use wasm_bindgen_futures::JsFuture;
use web_sys::HtmlInputElement;

use crate::{
    platform::dom,
    state::{appearance::Appearance, view::ViewSignals},
    ui::widgets::{action, group, heading, remark, text_button},
};

const HELP: &str = "A line is a pattern and a CSS colour, or a module, a function and a colour with tabs between. \
    * is any text and \\* a star. The first matching line is used.";
const MAX_FILE: f64 = 1e6;

pub fn editor(view: ViewSignals, appearance: Appearance, legend: Signal<Option<Legend>>) -> Vec<AnyView> {
    let coloring = view.coloring;
    let (text, fault) = (RwSignal::new(write(&coloring.get_untracked().rules)), RwSignal::new(String::new()));
    let set = move |new: String| {
        fault
            .set(parse(&new).map(|rules| coloring.update(|coloring| coloring.rules = rules)).err().unwrap_or_default());
        text.set(new);
    };
    let load = move |event| {
        let Some(file) = event_target::<HtmlInputElement>(&event).files().and_then(|files| files.get(0)) else {
            return;
        };
        spawn_local(async move {
            let read = if file.size() <= MAX_FILE { JsFuture::from(file.text()).await.ok() } else { None };
            match read.and_then(|text| text.as_string()) {
                Some(new) => set(new),
                None => fault.set("The file is too large for a map, or could not be read.".into()),
            }
        });
    };
    let take_present = move || {
        let (entries, palette) =
            (legend.get_untracked().unwrap_or_default().entries, appearance.palette.get_untracked());
        set(write(&Vec::from_iter(
            entries.iter().map(|entry| ColorRule { pattern: pattern_of(&entry.name), rgb: palette.fill(entry.color) }),
        )));
    };
    let save = move || dom::download_text("colours.txt", &text.get_untracked(), "text/plain");
    let area = view! {
        <textarea class="color-map" aria-label="Colour map" rows="9" spellcheck="false" placeholder="algebra.*  steelblue\n*select*  #2a9d8f" prop:value=text on:input=move |event| set(event_target_value(&event)) />
        <p class="map-fault" role="status">{fault}</p>
    };
    let buttons = vec![
        view! { <label class="button">"Load" <input type="file" class="unseen" on:change=load /></label> }.into_any(),
        text_button("Save", "Save the map as text", action(save)),
        text_button("Start from the legend", "Add a line for each legend entry", action(take_present)),
        text_button("Clear", "", action(move || set(String::new()))),
    ];
    vec![heading("Custom colours"), remark(HELP), area.into_any(), group("checks", buttons)]
}
