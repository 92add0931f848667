//! What the cards of the overview share.

use leptos::prelude::*;
use view::panel::Panel;

use crate::{
    actions::panels::go_to_panel,
    state::{elements::Elements, view::ViewSignals},
};

pub fn card(title: String, contents: Vec<AnyView>) -> AnyView {
    view! { <section class="card" aria-label=title.clone()><h3>{title.clone()}</h3>{contents}</section> }.into_any()
}

pub fn facts(lines: Vec<(String, String)>) -> AnyView {
    let line = |(title, text): (String, String)| view! { <dt>{title}</dt><dd>{text}</dd> };
    view! { <dl class="pairs">{lines.into_iter().map(line).collect_view()}</dl> }.into_any()
}

pub fn show_table(view: ViewSignals, elements: Elements, metrics: &[String], by: Option<&str>) {
    view.metrics.set(metrics.into());
    by.inspect(|&by| view.by.set(by.into()));
    go_to_panel(view, elements, Panel::Table);
}
