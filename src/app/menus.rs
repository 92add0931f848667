//! The menus outside the panels. The code for all of them is fetched when the first is opened.

use leptos::{prelude::*, task::spawn_local};
use spanloom::{
    analysis::{Brief, Details, EventKind, Heading, literal},
    model::EventId,
    parts::MissingPart,
    protocol::DetailsOf,
    view::units::duration,
};
use wasm_split_helpers::wasm_split;

use crate::{
    commands, comparing,
    panels::{marks, views},
    sharing,
    state::Viewer,
    timeline::rows,
};

pub enum Menu {
    /// What can be done about a function or a row, with further filters to offer, each after its description,
    /// and the slice and the moment that were pointed at.
    Actions(Box<Heading>, Vec<(String, String)>, Option<(Box<Brief>, i64)>),
    Commands,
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
        Menu::Commands => viewer.pop_up(at, "Commands", move || commands::palette(viewer)),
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

    /// Where a menu goes that a key has opened.
    pub fn under_toolbar(self) -> (f64, f64) {
        const HALF_A_MENU: f64 = 240.0;
        let bounds = self.root.get_untracked().map(|root| root.get_bounding_client_rect());
        bounds.map_or((0.0, 0.0), |it| (it.left() + it.width() / 2.0 - HALF_A_MENU, it.top() + 56.0))
    }

    pub fn offer_selections_actions(self) {
        if let Some(Details { brief, .. }) = self.view.selection.get_untracked().as_deref() {
            self.offer_events_actions(self.under_toolbar(), brief.id, brief.interval.end);
        }
    }

    /// `time` is the moment of it that is meant.
    pub fn offer_events_actions(self, at: (f64, f64), id: EventId, time: i64) {
        spawn_local(async move {
            let Some(Some(Details { brief, category, function: Some(function), .. })) = self.ask(DetailsOf(id)).await
            else {
                return;
            };
            let (length, mut filters) = (brief.interval.duration(), Vec::new());
            if !category.is_empty() {
                filters.push((format!("Keep the category {category}"), format!("cat == {}", literal(&category))));
            }
            if matches!(brief.kind, EventKind::Slice { .. }) && untrack(|| self.measures_slices()) {
                filters.push((
                    format!("Keep what takes {} or more", duration(length as f64)),
                    format!("dur >= {length}ns"),
                ));
            }
            let test = format!("name == {}", literal(&function.name));
            let heading = Heading { name: brief.name.clone(), test, function: Some(function), ..Heading::default() };
            self.open_menu(at, Menu::Actions(Box::new(heading), filters, Some((Box::new(brief), time))));
        });
    }

    pub fn show_menu(self, at: (f64, f64), subject: Heading, filters: Vec<(String, String)>) {
        self.open_menu(at, Menu::Actions(Box::new(subject), filters, None));
    }
}
