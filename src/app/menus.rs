//! The menus outside the panels. The code for all of them is fetched when the first is opened.

use api::{protocol::ModuleLoadError, query::RowKey, trace::EventId};
use leptos::{prelude::*, task::spawn_local};
use web_sys::MouseEvent;

use crate::{
    action_menu, commands, comparing,
    panels::{marks, views},
    popup::pointer_of,
    sharing, split,
    state::Viewer,
    timeline::rows,
};

pub enum Menu {
    /// What can be done about a function or a row.
    Actions(Box<RowKey>),
    /// The same for an event, at a moment of it.
    ActionsOfEvent(EventId, i64),
    ActionsOfSelection,
    Commands,
    Compare,
    Marks,
    Rows,
    Share,
    Views,
}

split!(
    menus,
    fn show(viewer: Viewer, at: (f64, f64), menu: Menu) -> Result<(), ModuleLoadError> {
        match menu {
            Menu::Actions(subject) => untrack(|| action_menu::offer(viewer, at, &subject, None)),
            Menu::ActionsOfEvent(id, time) => action_menu::offer_for_event(viewer, at, id, time),
            Menu::ActionsOfSelection => untrack(|| action_menu::offer_for_selection(viewer, at)),
            Menu::Commands => viewer.pop_up(at, "Commands", move || commands::palette(viewer)),
            Menu::Compare => viewer.pop_up(at, "Compare", move || comparing::menu(viewer)),
            Menu::Rows => viewer.pop_up(at, "Tracks", move || rows::menu(viewer)),
            Menu::Marks => viewer.pop_up(at, "Marks", move || marks::list(viewer)),
            Menu::Share => viewer.pop_up(at, "Share", move || sharing::menu(viewer)),
            Menu::Views => viewer.pop_up(at, "Views", move || views::list(viewer)),
        }
        Ok(())
    }
);

impl Viewer {
    pub fn open_menu(self, at: (f64, f64), menu: Menu) {
        let generation = self.generation.get_untracked();
        spawn_local(async move {
            if let Err(missing) = show(self, at, menu).await {
                self.error.set(Some(missing.to_string()));
            } else if Some(generation) != self.generation.try_get_untracked() {
                self.popup.set(None);
            }
        });
    }

    /// Where a menu goes that a key has opened.
    pub fn under_toolbar(self) -> (f64, f64) {
        const HALF_A_MENU: f64 = 240.0;
        let bounds = self.root.get_untracked().map(|root| root.get_bounding_client_rect());
        bounds.map_or((0.0, 0.0), |rect| (rect.left() + rect.width() / 2.0 - HALF_A_MENU, rect.top() + 56.0))
    }

    pub fn offer_actions(self, event: &MouseEvent, subject: RowKey) {
        event.prevent_default();
        self.open_menu(pointer_of(event), Menu::Actions(Box::new(subject)));
    }
}
