//! What the colours of a scheduler trace's states and arrows mean.

use leptos::prelude::*;
use spanloom::{
    model::{LinkKind, ThreadState},
    view::palette::{css, link_style},
};

use crate::{
    state::Viewer,
    widgets::{Swatch, group},
};

const LINKS: [(LinkKind, &str); 4] = [
    (LinkKind::HandOver, "hand-over: the waker leaves its CPU at once"),
    (LinkKind::Wake, "wake"),
    (LinkKind::Birth, "fork or exec"),
    (LinkKind::Io, "disk or socket"),
];

pub fn schedule_key(viewer: Viewer) -> AnyView {
    let state = |state: ThreadState| {
        view! { <span class="check"><Swatch viewer color=state.color() /> {state.name()}</span> }.into_any()
    };
    let link = |(kind, text): (LinkKind, &'static str)| {
        let (color, thickness) = link_style(kind);
        let border = move || {
            format!(
                "{thickness}px solid {}",
                color.map_or("var(--arrow)".into(), |it| css(viewer.palette.read().line(it)))
            )
        };
        view! { <span class="check"><span class="link-sample" style:border-top=border /> {text}</span> }.into_any()
    };
    vec![group("checks", ThreadState::ALL.map(state).into()), group("checks", LINKS.map(link).into())].into_any()
}
