//! The one popup, which holds a menu or a few controls.

use leptos::{html::Dialog, prelude::*};
use wasm_bindgen::JsCast;
use web_sys::{HtmlElement, KeyboardEvent, MouseEvent};

use super::{
    commands::command,
    widgets::{Action, live},
};
use crate::{
    platform::dom::px,
    state::{popups::Popups, stores::Stores},
};

pub fn menu_item(popups: Popups, text: String, action: Action) -> AnyView {
    let choose = move |_| {
        popups.popup.set(None);
        action((0.0, 0.0));
    };
    let node = command(text.clone(), "");
    view! { <button class="menu-item" node_ref=node on:click=choose>{text}</button> }.into_any()
}

#[component]
pub fn PopupHost(stores: Stores) -> impl IntoView {
    let (dialog, popup) = (NodeRef::<Dialog>::new(), stores.popups.popup);
    // The event `close` comes late, and by then an item of the old menu may have asked for a new one.
    let is_shown = StoredValue::new(false);
    Effect::new(move |_: Option<Option<()>>| {
        let (dialog, at) = (dialog.get()?, popup.with(|popup| popup.as_ref().map(|popup| popup.at)));
        let Some((x, y)) = at else {
            is_shown.set_value(false);
            dialog.close();
            return None;
        };
        // The style sheet keeps it inside the window, however its contents or the window change.
        for (property, length) in [("--x", x), ("--y", y)] {
            _ = HtmlElement::style(&dialog).set_property(property, &px(length.max(4.0).round()));
        }
        // By then its contents are there to be focused.
        request_animation_frame(move || {
            if popup.with_untracked(Option::is_some) {
                is_shown.set_value(dialog.show_modal().is_ok());
            }
        });
        Some(())
    });
    let close_if_outside = move |event: &MouseEvent| {
        if dialog.get_untracked().is_some_and(|dialog| event.target().as_ref() == Some(dialog.as_ref())) {
            popup.set(None);
        }
    };
    let step_through_menu = move |event: KeyboardEvent| {
        // Some menus edit the view, so undo and redo work in them too.
        if !((event.ctrl_key() || event.meta_key()) && matches!(&*event.key().to_ascii_lowercase(), "z" | "y")) {
            event.stop_propagation();
        }
        let item = event.target()?.unchecked_into::<HtmlElement>().closest(".menu-item").ok()??;
        let step = match event.key().as_str() {
            "ArrowDown" => web_sys::Element::next_element_sibling,
            "ArrowUp" => web_sys::Element::previous_element_sibling,
            _ => return None,
        };
        event.prevent_default();
        let next =
            std::iter::successors(step(&item), step).find(|element| element.class_list().contains("menu-item"))?;
        next.unchecked_into::<HtmlElement>().focus().ok()
    };
    view! {
        <dialog
            class="popup"
            aria-label=move || popup.with(|popup| popup.as_ref().map(|popup| popup.label))
            node_ref=dialog
            on:close=move |_| if is_shown.get_value() && dialog.get_untracked().is_some_and(|element| !element.open()) { popup.set(None) }
            on:pointerdown=move |event| close_if_outside(&event)
            on:keydown=move |event| _ = step_through_menu(event)
        >
            <div>{live(move || popup.get().map(|popup| untrack(|| (popup.contents)())).unwrap_or_default())}</div>
        </dialog>
    }
    .into_any()
}
