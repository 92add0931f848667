//! Plain controls. Few are generic, so that using one again adds little to the download.

use std::sync::Arc;

use api::trace::Color;
use leptos::prelude::*;
use view::palette::css;
use wasm_bindgen::JsCast;
use web_sys::{Element, MouseEvent};

use super::commands::{choice_commands, command};
use crate::state::{appearance::Appearance, popups::Popups};

/// It is given the point under the control, where a popup would go.
pub type Action = Arc<dyn Fn((f64, f64)) + Send + Sync>;

pub fn action(run: impl Fn() + Send + Sync + 'static) -> Action {
    Arc::new(move |_| run())
}

pub fn corner_of(event: &MouseEvent) -> (f64, f64) {
    let bounds = event.current_target().map(|target| target.unchecked_into::<Element>().get_bounding_client_rect());
    bounds.map_or((0.0, 0.0), |bounds| (bounds.left(), bounds.bottom() + 2.0))
}

/// One that is `pressed` or not is a switch.
pub fn button(text: Signal<String>, title: &'static str, pressed: Option<Signal<bool>>, action: Action) -> AnyView {
    view! {
        <button class="button" node_ref=command(text, title) title=title aria-pressed=move || pressed.map(|signal| signal.get().to_string()) on:click=move |event| action(corner_of(&event))>
            {text}
        </button>
    }
    .into_any()
}

pub fn text_button(text: &'static str, title: &'static str, action: Action) -> AnyView {
    button(text.to_owned().into(), title, None, action)
}

/// Buttons of which one is pressed. Each choice is a value, its text and its tooltip.
pub fn switches<T: Copy + PartialEq + Send + Sync>(
    choices: &'static [(T, &'static str, &'static str)],
    chosen: impl Fn() -> T + Copy + Send + Sync + 'static,
    choose: impl Fn(T) + Copy + Send + Sync + 'static,
) -> AnyView {
    let switch = |&(own, text, title): &(T, &str, &'static str)| {
        button(
            text.to_owned().into(),
            title,
            Some(Signal::derive(move || chosen() == own)),
            action(move || choose(own)),
        )
    };
    group("switches", choices.iter().map(switch).collect())
}

pub fn checkbox(label: String, is_checked: Signal<bool>, toggle: Action) -> AnyView {
    let node = command(label.clone(), "");
    view! {
        <label class="check" node_ref=node>
            <input type="checkbox" prop:checked=move || is_checked.get() on:change=move |_| toggle((0.0, 0.0)) />
            {label}
        </label>
    }
    .into_any()
}

/// Each option is a value and its text.
pub fn select(
    label: String,
    options: Signal<Vec<(String, String)>>,
    value: Signal<String>,
    choose: Callback<String>,
) -> AnyView {
    let option = move |(own, text): (String, String)| {
        view! { <option value=own.clone() prop:selected=move || *value.read() == own>{text}</option> }
    };
    view! {
        <select class="button" node_ref=choice_commands(label.clone(), options, choose) aria-label=label.clone() title=label on:change=move |event| choose.run(event_target_value(&event))>
            {move || options.get().into_iter().map(option).collect_view()}
        </select>
    }
    .into_any()
}

/// It grows to show all of its text. Enter ends the typing, and closes the popup that it is in.
pub fn text_field(
    popups: Popups,
    label: &'static str,
    hint: Signal<String>,
    value: Signal<String>,
    write: Callback<String>,
) -> AnyView {
    let on_key = move |event: web_sys::KeyboardEvent| {
        if event.key() == "Enter" {
            event.prevent_default();
            popups.close_and_refocus();
        }
    };
    view! {
        <label class="field">
            <span class="growing" data-text=value>
                <textarea rows="1" aria-label=label placeholder=hint prop:value=value on:input=move |event| write.run(event_target_value(&event).replace('\n', " ")) on:keydown=on_key />
            </span>
        </label>
    }
    .into_any()
}

/// A request that floats over the trace.
pub fn card(text: String, buttons: Vec<AnyView>) -> AnyView {
    view! { <div class="notice question" role="status"><p>{text}</p>{buttons}</div> }.into_any()
}

pub fn muted(text: Signal<String>) -> AnyView {
    view! { <span class="muted">{text}</span> }.into_any()
}

pub fn remark(text: &str) -> AnyView {
    muted(text.to_owned().into())
}

pub fn placeholder(text: String) -> AnyView {
    view! { <p class="placeholder">{text}</p> }.into_any()
}

/// Whatever `make` gives, made anew when a signal that it reads changes.
pub fn live(make: impl Fn() -> Vec<AnyView> + Send + Sync + 'static) -> AnyView {
    fn erased(make: Box<dyn Fn() -> Vec<AnyView> + Send + Sync>) -> AnyView {
        (move || make()).into_any()
    }
    erased(Box::new(make))
}

pub fn group(class: &'static str, parts: Vec<AnyView>) -> AnyView {
    view! { <div class=class>{parts}</div> }.into_any()
}

pub fn heading(text: &'static str) -> AnyView {
    view! { <h3>{text}</h3> }.into_any()
}

#[component]
pub fn Swatch(appearance: Appearance, color: Color) -> impl IntoView {
    view! { <span class="swatch" style:background=move || css(appearance.palette.read().fill(color)) /> }
}
