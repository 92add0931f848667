//! The menu in which an author makes a tour.

use leptos::prelude::*;
use view::tour::Step;
use wasm_bindgen::JsCast;

use super::tabs::titled;
use crate::{
    actions::tour::{add_step, go_to_own_step},
    platform::dom,
    state::{popups::Menu, stores::Stores},
    ui::{
        commands::command_group,
        icons::{self, IconButton},
        widgets::{action, button, group, heading, live, remark, text_button, text_field},
    },
};

fn present_view(stores: Stores, caption: String) -> Step {
    Step::new(caption, untrack(|| stores.view.save()))
}

fn add_present_view(stores: Stores) {
    let caption = untrack(|| {
        let view = stores.view.save();
        stores.session.trace_info(|trace_info| view.suggested_caption(&titled(stores.session, view.panel), trace_info))
    });
    add_step(stores, present_view(stores, caption)).inspect(|&place| stores.tour.arrive(Some(place)));
}

fn step_row(stores: Stores, place: usize, count: usize) -> AnyView {
    let (steps, shown) = (stores.view.tour, stores.tour.own_place);
    let caption = Signal::derive(move || steps.read().get(place).map(|step| step.caption.clone()).unwrap_or_default());
    let write = Callback::new(move |text| steps.update(|steps| steps[place].caption = text));
    let swap_with = move |other: usize| {
        steps.update(|steps| steps.swap(place, other));
        shown.update(|shown| {
            *shown = shown.map(|at| {
                if at == place {
                    other
                } else if at == other {
                    place
                } else {
                    at
                }
            })
        });
    };
    let replace = move || {
        let step = present_view(stores, caption.get_untracked());
        steps.update(|steps| steps[place] = step);
        stores.tour.arrive(Some(place));
    };
    let delete = move || {
        // This button is about to go, and the keys would go with it.
        let menu = stores.elements.root.get_untracked().and_then(|root| root.query_selector(".popup").ok()?);
        menu.inspect(|menu| dom::focus(menu.unchecked_ref()));
        steps.update(|steps| _ = steps.remove(place));
        shown.update(|shown| *shown = shown.filter(|&at| at != place).map(|at| at - usize::from(at > place)));
    };
    let is_shown = Signal::derive(move || shown.get() == Some(place));
    let name = format!("Step {}", place + 1);
    let controls = command_group(name.clone(), move || {
        vec![
            button((place + 1).to_string().into(), "Show this step", Some(is_shown), action(move || go_to_own_step(stores, place))),
            text_field(stores.popups, "Caption", "Caption".to_owned().into(), caption, write),
            view! {
                <span>
                    <IconButton glyph=icons::UP label="Move up" disabled={place == 0} action=move || swap_with(place - 1) />
                    <IconButton glyph=icons::DOWN label="Move down" disabled={place + 1 == count} action=move || swap_with(place + 1) />
                    <IconButton glyph=icons::REPLACE label="Replace its view with the present one" action=replace />
                    <IconButton glyph=icons::CLOSE label="Delete" action=delete />
                </span>
            }
            .into_any(),
        ]
    });
    view! { <div class="step" role="group" aria-label=name>{controls}</div> }.into_any()
}

pub fn tour_menu(stores: Stores) -> Vec<AnyView> {
    let count = Memo::new(move |_| stores.view.tour.read().len());
    let steps = live(move || match count.get() {
        0 => vec![remark(
            "A tour takes a reader through several views, each with a caption. Add this view, or a finding from the summary.",
        )],
        count => (0..count).map(|place| step_row(stores, place, count)).collect(),
    });
    let embed = action(move || stores.popups.open_menu_under_toolbar(Menu::Embed));
    let buttons = vec![
        text_button("Add this view", "Make the present view the last step", action(move || add_present_view(stores))),
        text_button("Embed", "Get the HTML for a docs site", embed),
    ];
    vec![heading("Tour"), group("steps", vec![steps]), group("checks", buttons)]
}
