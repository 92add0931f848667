//! The menus outside the panels. The code for all of them is fetched when the first is opened.

use leptos::{prelude::*, task::spawn_local};
use spanloom::{
    analysis::{Brief, Heading},
    parts::MissingPart,
};
use wasm_split_helpers::wasm_split;

use crate::{
    comparing,
    panels::{marks, views},
    sharing,
    state::Viewer,
    timeline::rows,
};

pub enum Menu {
    /// What can be done about a function or a row, with further filters to offer, each after its description,
    /// and the slice and the moment that were pointed at.
    Actions(Box<Heading>, Vec<(String, String)>, Option<(Box<Brief>, i64)>),
    Compare,
    Marks,
    Rows,
    Share,
    Views,
}

#[wasm_split(menus, fallible)]
fn show(viewer: Viewer, at: (f64, f64), menu: Menu) -> Result<(), MissingPart> {
    match menu {
        Menu::Actions(subject, filters, pointed) => viewer.offer_actions(at, *subject, filters, pointed),
        Menu::Compare => viewer.pop_up(at, "Compare", move || comparing::menu(viewer)),
        Menu::Rows => viewer.pop_up(at, "Rows", move || rows::menu(viewer)),
        Menu::Marks => viewer.pop_up(at, "Marks", move || marks::list(viewer)),
        Menu::Share => viewer.pop_up(at, "Share", move || sharing::menu(viewer)),
        Menu::Views => viewer.pop_up(at, "Views", move || views::list(viewer)),
    }
    Ok(())
}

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

    pub fn show_menu(self, at: (f64, f64), subject: Heading, filters: Vec<(String, String)>) {
        self.open_menu(at, Menu::Actions(Box::new(subject), filters, None));
    }
}
