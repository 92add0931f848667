//! The one popup, and the menu that it is to show.

use std::sync::Arc;

use api::{query::RowKey, trace::EventId};
use leptos::prelude::*;
use web_sys::MouseEvent;

use super::{elements::Elements, notices::Notices};
use crate::platform::dom::pointer_of;

#[derive(Clone)]
pub struct Popup {
    /// In the window.
    pub at: (f64, f64),
    pub label: &'static str,
    pub contents: Arc<dyn Fn() -> Vec<AnyView> + Send + Sync>,
}

#[derive(Clone)]
pub enum Menu {
    /// What can be done about a function or a row.
    Actions(Box<RowKey>),
    /// The same for an event, at a moment of it.
    ActionsOfEvent(EventId, i64),
    ActionsOfSelection,
    Commands,
    Compare,
    Embed,
    Marks,
    Tour,
    Tracks,
    Share,
    Views,
}

#[derive(Clone, Copy)]
pub struct Popups {
    elements: Elements,
    notices: Notices,
    pub popup: RwSignal<Option<Popup>>,
    /// It is shown once its code has come.
    pub requested_menu: RwSignal<Option<((f64, f64), Menu)>>,
    pub help_open: RwSignal<bool>,
}

impl Popups {
    pub fn new(elements: Elements, notices: Notices) -> Self {
        Self {
            elements,
            notices,
            popup: RwSignal::default(),
            requested_menu: RwSignal::default(),
            help_open: RwSignal::default(),
        }
    }

    pub fn pop_up(
        self,
        at: (f64, f64),
        label: &'static str,
        contents: impl Fn() -> Vec<AnyView> + Send + Sync + 'static,
    ) {
        self.notices.hint.set(None);
        self.popup.set(Some(Popup { at, label, contents: Arc::new(contents) }));
    }

    pub fn open_menu(self, at: (f64, f64), menu: Menu) {
        self.requested_menu.set(Some((at, menu)));
    }

    /// For a key, which points at nothing.
    pub fn open_menu_under_toolbar(self, menu: Menu) {
        self.open_menu(self.elements.under_toolbar(), menu);
    }

    pub fn offer_actions(self, event: &MouseEvent, subject: RowKey) {
        event.prevent_default();
        self.open_menu(pointer_of(event), Menu::Actions(Box::new(subject)));
    }

    /// Gives the keys back to the viewer.
    pub fn close_and_refocus(self) {
        self.popup.set(None);
        self.elements.focus();
    }
}
