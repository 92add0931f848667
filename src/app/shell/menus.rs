//! The menus outside the panels. The code for all of them is fetched when the first is opened.

use leptos::{prelude::*, task::spawn_local};

use super::{action_menu, compare_menu, palette, share, tour_menu, views_menu};
use crate::{
    features::{common::marks, timeline::tracks_menu},
    platform::modules::in_module,
    state::{popups::Menu, stores::Stores},
};

fn show_menu(stores: Stores, at: (f64, f64), menu: Menu) {
    let popups = stores.popups;
    match menu {
        Menu::Actions(subject) => action_menu::offer(stores, at, &subject, None),
        Menu::ActionsOfEvent(id, time) => action_menu::offer_for_event(stores, at, id, time),
        Menu::ActionsOfSelection => action_menu::offer_for_selection(stores, at),
        Menu::Commands => popups.pop_up(at, "Commands", move || palette::command_palette(stores)),
        Menu::Compare => popups.pop_up(at, "Compare", move || compare_menu::compare_menu(stores)),
        Menu::Tracks => popups
            .pop_up(at, "Tracks", move || tracks_menu::tracks_menu(stores.session, stores.view, stores.appearance)),
        Menu::Embed => popups.pop_up(at, "Embed", move || share::embed::embed_menu(stores)),
        Menu::Tour => popups.pop_up(at, "Tour", move || tour_menu::tour_menu(stores)),
        Menu::Marks => popups.pop_up(at, "Marks", move || marks::marks_menu(stores)),
        Menu::Share => popups.pop_up(at, "Share", move || share::share_menu(stores)),
        Menu::Views => popups.pop_up(at, "Views", move || views_menu::views_menu(stores)),
    }
}

pub fn show_requested_menus(stores: Stores) {
    type Show = fn(Stores, (f64, f64), Menu);
    Effect::new(move || {
        let Some((at, menu)) = stores.popups.requested_menu.get() else { return };
        let generation = stores.session.generation.get_untracked();
        spawn_local(async move {
            match in_module!(menus, menu_shower: Show = show_menu) {
                Err(error) => stores.notices.error.set(Some(error.to_string())),
                // It may be about a trace that has been replaced meanwhile.
                Ok(_) if Some(generation) != stores.session.generation.try_get_untracked() => {}
                Ok(show) => untrack(|| show(stores, at, menu)),
            }
        });
    });
}
