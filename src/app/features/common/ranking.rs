//! A list of names with their times and shares.

use api::{trace::Color, units::duration};
use leptos::prelude::*;

use crate::{
    state::appearance::Appearance,
    ui::widgets::{Action, Swatch},
};

/// A line of a ranking.
pub struct Ranked {
    pub color: Color,
    pub name: String,
    pub remark: String,
    pub time: i64,
    /// What a click does, and its description.
    pub go: Option<(&'static str, Action)>,
}

/// Each line has a bar for its share of `whole`.
pub fn ranking(appearance: Appearance, label: &'static str, whole: i64, lines: Vec<Ranked>) -> AnyView {
    let line = |Ranked { color, name, remark, time, go }: Ranked| {
        let share = format!("{:.1}%", 100.0 * time as f64 / whole.max(1) as f64);
        let title = [&*name, &remark, go.as_ref().map_or("", |&(hint, _)| hint)]
            .join("\n")
            .replace("\n\n", "\n")
            .trim()
            .to_owned();
        view! {
            <li>
                <button title=title disabled=go.is_none() on:click=move |_| go.iter().for_each(|(_, run)| run((0.0, 0.0)))>
                    <Swatch appearance color />
                    <span class="ranked-name"><span>{name}</span> {(!remark.is_empty()).then_some(" · ")} <span class="muted">{remark}</span></span>
                    <span class="ranked-time">{duration(time as f64)}</span>
                    <span class="ranked-share muted" style=("--share", share.clone())>{share.clone()}</span>
                </button>
            </li>
        }
    };
    view! { <ul class="ranking" aria-label=label>{lines.into_iter().map(line).collect_view()}</ul> }.into_any()
}
