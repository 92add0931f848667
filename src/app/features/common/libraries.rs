//! The choice of which libraries are shown, hidden or cut to their API.

use std::sync::Arc;

use api::query::Visibility;
use leptos::prelude::*;

use crate::{
    actions::scope::set_visibility,
    state::{popups::Popups, session::Session, view::ViewSignals},
    ui::widgets::{action, group, heading, muted, select, text_button},
};

pub fn libraries_button(session: Session, view: ViewSignals, popups: Popups) -> AnyView {
    // A span's service stands for its library.
    let title = if session.trace_info(|trace_info| trace_info.summary.has_calls) { "Services" } else { "Libraries" };
    let open = Arc::new(move |at| popups.pop_up(at, title, move || chooser(session, view, title)));
    text_button(title, "Show, hide or collapse each", open)
}

fn chooser(session: Session, view: ViewSignals, title: &'static str) -> Vec<AnyView> {
    const MAX_LISTED: usize = 500;
    const CHOICES: [(&str, Visibility); 3] =
        [("Show", Visibility::Shown), ("Hide", Visibility::Hidden), ("API only", Visibility::Api)];
    let (scope, names) = (view.scope, session.trace_info(|trace_info| trace_info.summary.libraries.clone()));
    let row = |name: &String| {
        let (read, written) = (name.clone(), name.clone());
        let value = Signal::derive(move || {
            let set = scope.with(|scope| {
                scope.libraries.iter().find(|(library, _)| *library == read).map(|&(_, visibility)| visibility)
            });
            CHOICES.iter().find(|&&(_, visibility)| Some(visibility) == set).unwrap_or(&CHOICES[0]).0.to_owned()
        });
        let choose = move |text: String| {
            CHOICES
                .iter()
                .filter(|&&(label, _)| label == text)
                .for_each(|&(_, visibility)| set_visibility(view, &written, visibility))
        };
        let options = CHOICES.map(|(label, _)| (label.to_owned(), label.to_owned())).to_vec();
        group(
            "setting",
            vec![name.clone().into_any(), select(name.clone(), options.into(), value, Callback::new(choose))],
        )
    };
    let more = if names.len() > MAX_LISTED { " Right-click a function for a library that is not listed." } else { "" };
    let help =
        format!("One that is hidden is a single frame. With its API only, a stack ends where it is entered.{more}");
    vec![
        heading(title),
        group("settings", names.iter().take(MAX_LISTED).map(row).collect()),
        muted(help.into()),
        text_button("Show all", "", action(move || scope.update(|scope| scope.libraries.clear()))),
    ]
}
