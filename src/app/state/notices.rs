//! The cards that float over the trace.

use leptos::prelude::*;
use view::public::ErrorDetail;

use super::elements::Elements;
use crate::platform::js::to_js;

#[derive(Clone, Copy)]
pub struct Notices {
    elements: Elements,
    pub error: RwSignal<Option<String>>,
    /// What to do next, in a step that takes two.
    pub hint: RwSignal<Option<&'static str>>,
    /// The name of a file that is being written.
    pub saving: RwSignal<Option<String>>,
    /// Something has just been copied.
    pub has_copied: RwSignal<bool>,
}

impl Notices {
    pub fn new(elements: Elements) -> Self {
        Self {
            elements,
            error: RwSignal::default(),
            hint: RwSignal::default(),
            saving: RwSignal::default(),
            has_copied: RwSignal::default(),
        }
    }

    /// The page is told too.
    pub fn show_error(self, message: String) {
        self.error.set(Some(message.clone()));
        self.send_error(&message);
    }

    pub fn send_error(self, message: &str) {
        self.elements.dispatch("spanloom-error", &to_js(&ErrorDetail { message }));
    }
}
