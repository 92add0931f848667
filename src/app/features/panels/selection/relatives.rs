//! Lists of events that lead from the selected one to others.

use api::{events::EventSummary, units::count};
use leptos::prelude::*;
use view::rows::shown_name;

use crate::{
    actions::select::move_selection,
    state::{moves::Move, stores::Stores},
    ui::widgets::Swatch,
};

/// `lines` are the `which` of `total`, if there are more than those.
pub fn relatives(heading: &'static str, lines: Vec<AnyView>, total: usize, which: &str) -> Option<AnyView> {
    let tally = match lines.len() {
        0 => return None,
        listed if listed < total => format!("the {listed} {which} of {}", count(total as u64)),
        1 => String::new(),
        listed => listed.to_string(),
    };
    Some(view! { <h3>{heading} " " <span class="muted">{tally}</span></h3> <ul class="relatives" aria-label=heading>{lines}</ul> }.into_any())
}

pub fn relative(stores: Stores, summary: &EventSummary, remark: String) -> AnyView {
    let (id, name) = (summary.id, shown_name(&summary.name));
    let go = move |_| {
        stores.elements.focus();
        move_selection(stores, Move::To(id));
    };
    view! {
        <li>
            <button title=format!("{name}\n{remark}") on:click=go>
                <Swatch appearance=stores.appearance color=summary.color />
                <span class="relative-name">{name.clone()}</span>
                <span class="muted">{remark.clone()}</span>
            </button>
        </li>
    }
    .into_any()
}
