//! Views that others ask for.

use std::collections::BTreeMap;

use api::trace::Window;
use leptos::prelude::*;
use view::link::Link;

#[derive(Clone, Copy, Default)]
pub struct Attributes {
    values: RwSignal<BTreeMap<String, String>>,
}

impl Attributes {
    pub fn get(self, name: &str) -> Option<String> {
        self.values.read().get(name).cloned()
    }

    pub fn set(self, name: &str, value: Option<String>) {
        self.values.update(|values| match value {
            Some(value) => _ = values.insert(name.into(), value),
            None => _ = values.remove(name),
        });
    }

    /// Whether it says dark, if it says anything.
    pub fn theme(self) -> Option<bool> {
        untrack(|| self.get("theme")).filter(|theme| theme == "dark" || theme == "light").map(|theme| theme == "dark")
    }
}

/// What others have asked to be shown: the page by its attributes and properties, and a link.
#[derive(Clone, Copy, Default)]
pub struct Requested {
    pub attributes: Attributes,
    /// The view for a trace that is still to come.
    pub link: RwSignal<Option<Link>>,
    pub window: StoredValue<Option<Window>>,
}
