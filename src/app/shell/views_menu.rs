//! The list of a trace's named views.

use std::sync::Arc;

use leptos::prelude::*;
use view::state::view_title;

use crate::{
    actions::views::{add_view, remove_view, switch_view, view_names},
    state::{
        popups::{Menu, Popups},
        stores::Stores,
        view::ViewSignals,
    },
    ui::{
        popup::menu_item,
        widgets::{action, button, group, heading, live, remark, text_button, text_field},
    },
};

pub fn views_button(view: ViewSignals, popups: Popups) -> AnyView {
    let text = Signal::derive(move || match view.other_views.read().is_empty() && view.name.read().is_empty() {
        true => "Views".into(),
        false => view_title(view.number.get(), &view.name.read()),
    });
    button(text, "Keep several views of this trace", None, Arc::new(move |at| popups.open_menu(at, Menu::Views)))
}

pub fn views_menu(stores: Stores) -> Vec<AnyView> {
    let view = stores.view;
    let others = live(move || {
        let item = |(number, name): (u32, String)| {
            menu_item(stores.popups, view_title(number, &name), action(move || switch_view(stores, number)))
        };
        let items: Vec<_> =
            view_names(stores).into_iter().filter(|&(number, _)| number != view.number.get()).map(item).collect();
        (!items.is_empty()).then(|| heading("Switch to")).into_iter().chain(items).collect()
    });
    let hint = Signal::derive(move || view_title(view.number.get(), ""));
    let name = text_field(
        stores.popups,
        "Name of this view",
        hint,
        view.name.into(),
        Callback::new(move |name| view.name.set(name)),
    );
    let is_alone = Memo::new(move |_| view.other_views.read().is_empty());
    let delete = live(move || {
        Vec::from_iter(
            (!is_alone.get()).then(|| text_button("Delete", "Delete this view", action(move || remove_view(stores)))),
        )
    });
    vec![
        heading("This view"),
        name,
        remark("Each view has its own filter, metrics, zoom and selection."),
        group(
            "checks",
            vec![
                text_button("New view", "Start another as a copy of this one", action(move || add_view(stores))),
                delete,
            ],
        ),
        others,
    ]
}
