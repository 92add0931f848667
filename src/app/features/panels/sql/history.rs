//! The queries that the user has run, the latest first. The full page keeps them in the browser's local storage.

use js_sys::{Array, JSON};
use leptos::prelude::*;
use wasm_bindgen::{JsCast, JsValue};

use crate::{platform::dom, state::appearance::Appearance};

/// Its value is a JSON array of strings.
const KEY: &str = "spanloom.sql-history.1";
const MAX_QUERIES: usize = 30;

#[derive(Clone, Copy)]
pub struct History {
    queries: RwSignal<Vec<String>>,
    /// The storage of an embedded viewer is its host's.
    is_stored: bool,
}

fn stored() -> Option<Vec<String>> {
    let list: Array = JSON::parse(&dom::local_storage()?.get_item(KEY).ok()??).ok()?.dyn_into().ok()?;
    Some(list.iter().filter_map(|query| query.as_string()).take(MAX_QUERIES).collect())
}

impl History {
    pub fn new(appearance: Appearance) -> Self {
        let is_stored = appearance.is_standalone.get_untracked();
        Self { queries: RwSignal::new(is_stored.then(stored).flatten().unwrap_or_default()), is_stored }
    }

    pub fn queries(self) -> Vec<String> {
        self.queries.get()
    }

    pub fn add(self, sql: &str) {
        // Another tab may have added to it.
        let earlier = self.is_stored.then(stored).flatten().unwrap_or_else(|| self.queries.get_untracked());
        let latest = (!sql.trim().is_empty()).then(|| sql.to_owned());
        self.set(
            latest.into_iter().chain(earlier.into_iter().filter(|query| query != sql)).take(MAX_QUERIES).collect(),
        );
    }

    pub fn clear(self) {
        self.set(Vec::new());
    }

    fn set(self, queries: Vec<String>) {
        if let Some(storage) = dom::local_storage().filter(|_| self.is_stored)
            && let Ok(json) = JSON::stringify(&queries.iter().map(JsValue::from).collect::<Array>())
        {
            _ = storage.set_item(KEY, &String::from(json));
        }
        self.queries.set(queries);
    }
}
