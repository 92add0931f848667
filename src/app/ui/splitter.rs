//! A handle that changes a size as it is dragged, or as arrow keys are pressed on it.

use leptos::prelude::*;
use web_sys::PointerEvent;

use crate::platform::dom::capture;

#[component]
pub fn Splitter(
    label: &'static str,
    vertical: bool,
    #[prop(into)] size: Signal<f64>,
    resized: RwSignal<Option<f64>>,
) -> impl IntoView {
    let grabbed = StoredValue::new(None);
    // A vertical splitter sizes what is to its left, a horizontal one what is below.
    let along = move |event: &PointerEvent| f64::from(if vertical { event.client_x() } else { -event.client_y() });
    view! {
        <div
            class="splitter"
            role="separator"
            tabindex="0"
            aria-label=label
            aria-orientation=if vertical { "vertical" } else { "horizontal" }
            aria-valuenow=move || size.get().round().to_string()
            on:pointerdown=move |event| {
                event.stop_propagation();
                capture(&event);
                grabbed.set_value(Some(size.get_untracked() - along(&event)));
            }
            on:pointermove=move |event| {
                if let Some(offset) = grabbed.get_value() {
                    resized.set(Some(offset + along(&event)));
                }
            }
            on:lostpointercapture=move |_| grabbed.set_value(None)
            on:keydown=move |event| {
                let step = match event.key().as_str() {
                    "ArrowRight" | "ArrowUp" => 20.0,
                    "ArrowLeft" | "ArrowDown" => -20.0,
                    _ => return,
                };
                event.prevent_default();
                resized.set(Some(size.get_untracked() + step));
            }
        />
    }
}
