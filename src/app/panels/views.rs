//! The list of a trace's named views.

use std::sync::Arc;

use leptos::prelude::*;

use crate::{
    popup::menu_item,
    state::Viewer,
    widgets::{action, button, group, heading, live, muted, text_button},
};

fn title(number: u32, name: &str) -> String {
    if name.trim().is_empty() { format!("View {}", number + 1) } else { name.into() }
}

pub fn views_button(viewer: Viewer) -> AnyView {
    let view = viewer.view;
    let text = Signal::derive(move || match view.other_views.read().is_empty() && view.name.read().is_empty() {
        true => "Views".into(),
        false => title(view.number.get(), &view.name.read()),
    });
    button(
        text,
        "Keep several views of this trace",
        None,
        Arc::new(move |at| viewer.pop_up(at, "Views", move || contents(viewer))),
    )
}

fn contents(viewer: Viewer) -> Vec<AnyView> {
    let view = viewer.view;
    let others = live(move || {
        let item = |(number, name): (u32, String)| {
            menu_item(viewer, title(number, &name), action(move || viewer.switch_view(number)))
        };
        let items: Vec<_> = viewer.views().into_iter().filter(|it| it.0 != view.number.get()).map(item).collect();
        (!items.is_empty()).then(|| heading("Switch to")).into_iter().chain(items).collect()
    });
    let name = view! {
        <label class="field">
            <input
                type="text"
                aria-label="Name of this view"
                placeholder=move || title(view.number.get(), "")
                prop:value=move || view.name.get()
                on:input=move |event| view.name.set(event_target_value(&event))
                on:keydown=move |event| if event.key() == "Enter" { event.prevent_default(); viewer.popup.set(None) }
            />
        </label>
    };
    let is_alone = Memo::new(move |_| view.other_views.read().is_empty());
    let delete = live(move || {
        Vec::from_iter(
            (!is_alone.get()).then(|| text_button("Delete", "Delete this view", action(move || viewer.remove_view()))),
        )
    });
    vec![
        heading("This view"),
        name.into_any(),
        muted("Each view has its own filter, metrics, zoom and selection.".to_owned().into()),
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
