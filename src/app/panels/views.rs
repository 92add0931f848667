//! The list of a trace's named views.

use std::sync::Arc;

use leptos::prelude::*;
use view::state::view_title;

use crate::{
    menus::Menu,
    popup::menu_item,
    state::Viewer,
    widgets::{action, button, group, heading, live, remark, text_button, text_field},
};

pub fn views_button(viewer: Viewer) -> AnyView {
    let view = viewer.view;
    let text = Signal::derive(move || match view.other_views.read().is_empty() && view.name.read().is_empty() {
        true => "Views".into(),
        false => view_title(view.number.get(), &view.name.read()),
    });
    button(text, "Keep several views of this trace", None, Arc::new(move |at| viewer.open_menu(at, Menu::Views)))
}

pub fn list(viewer: Viewer) -> Vec<AnyView> {
    let view = viewer.view;
    let others = live(move || {
        let item = |(number, name): (u32, String)| {
            menu_item(viewer, view_title(number, &name), action(move || viewer.switch_view(number)))
        };
        let items: Vec<_> = viewer.views().into_iter().filter(|it| it.0 != view.number.get()).map(item).collect();
        (!items.is_empty()).then(|| heading("Switch to")).into_iter().chain(items).collect()
    });
    let hint = Signal::derive(move || view_title(view.number.get(), ""));
    let name =
        text_field(viewer, "Name of this view", hint, view.name.into(), Callback::new(move |name| view.name.set(name)));
    let is_alone = Memo::new(move |_| view.other_views.read().is_empty());
    let delete = live(move || {
        Vec::from_iter(
            (!is_alone.get()).then(|| text_button("Delete", "Delete this view", action(move || viewer.remove_view()))),
        )
    });
    vec![
        heading("This view"),
        name,
        remark("Each view has its own filter, metrics, zoom and selection."),
        group(
            "checks",
            vec![
                text_button("New view", "Start another as a copy of this one", action(move || viewer.add_view())),
                delete,
            ],
        ),
        others,
    ]
}
