//! The elements of the viewer that several parts refer to.

use leptos::{html::Div, prelude::*};
use wasm_bindgen::{JsValue, prelude::*};
use web_sys::{CustomEvent, CustomEventInit, HtmlElement};

use crate::platform::dom;

#[derive(Clone, Copy)]
pub struct Elements {
    pub host: StoredValue<HtmlElement, LocalStorage>,
    pub root: NodeRef<Div>,
    /// It is outside the root, and so leaves all keys to the page.
    pub end: NodeRef<Div>,
    pub file_input: NodeRef<leptos::html::Input>,
    pub search_input: NodeRef<leptos::html::Input>,
    pub filter_input: NodeRef<leptos::html::Input>,
}

impl Elements {
    pub fn new(host: HtmlElement) -> Self {
        Self {
            host: StoredValue::new_local(host),
            root: NodeRef::new(),
            end: NodeRef::new(),
            file_input: NodeRef::new(),
            search_input: NodeRef::new(),
            filter_input: NodeRef::new(),
        }
    }

    pub fn focus(self) {
        self.root.get_untracked().inspect(|root| dom::focus(root));
    }

    /// The page gets the keys, and Tab goes on after the viewer.
    pub fn release_focus(self) {
        if let Some(end) = self.end.get_untracked() {
            // From an element that is no tab stop, Chromium would go on at the start of the viewer.
            end.set_tab_index(0);
            dom::focus(&end);
        }
    }

    pub fn pick_file(self) {
        self.file_input.get_untracked().inspect(|input| input.click());
    }

    /// Where a menu goes that a key has opened.
    pub fn under_toolbar(self) -> (f64, f64) {
        const HALF_A_MENU: f64 = 240.0;
        let bounds = self.root.get_untracked().map(|root| root.get_bounding_client_rect());
        bounds.map_or((0.0, 0.0), |rect| (rect.left() + rect.width() / 2.0 - HALF_A_MENU, rect.top() + 56.0))
    }

    /// Sends one of the element's events to the page.
    pub fn dispatch(self, name: &str, detail: &JsValue) {
        let options = CustomEventInit::new();
        options.set_bubbles(true);
        options.set_composed(true);
        options.set_detail(detail);
        _ = self.host.get_value().dispatch_event(&CustomEvent::new_with_event_init_dict(name, &options).unwrap_throw());
    }
}
