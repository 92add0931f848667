//! The stack of the row at a list's cursor, beside the list.

use api::query::RowKey;
use leptos::prelude::*;
use view::panel::Panel;

use super::list::List;
use crate::{actions::panels::show_row_in, state::stores::Stores, ui::widgets::live};

/// An item of a list of frames. It leads to its source.
pub fn frame(stores: Stores, frame: RowKey) -> AnyView {
    let has_source = frame.function.is_some() && !frame.detail.is_empty() && stores.session.has_code();
    let (name, place) = (frame.name.clone(), frame.detail.clone());
    let title = format!("{name}\n{place}{}", if has_source { "\nClick to see its source" } else { "" });
    view! {
        <li>
            <button title=title disabled=!has_source on:click=move |_| show_row_in(stores.view, stores.elements, Panel::Source, &frame)>
                <span class="line-name">{name}</span>
                <span class="line-detail muted"><bdi>{place}</bdi></span>
            </button>
        </li>
    }
    .into_any()
}

pub fn frames(list: List) -> AnyView {
    let stores = list.stores;
    let stack = Memo::new(move |_| {
        list.line_at_cursor().filter(|row| !row.stack.is_empty()).map(|row| (row.stack, row.row_key.detail))
    });
    let aside = move |(frames, args): (Vec<RowKey>, String)| {
        view! { <aside class="side" aria-label="Stack"><code>{args}</code><h3>"Stack, from the leaf"</h3><ol class="frames">{frames.into_iter().map(|own| frame(stores, own)).collect_view()}</ol></aside> }
    };
    live(move || stack.get().map(|stack| aside(stack).into_any()).into_iter().collect())
}
