//! What the colours of a scheduler trace's states and arrows mean.

use api::trace::{FlowKind, ThreadState};
use leptos::prelude::*;
use view::palette::{css, flow_style};

use crate::{
    state::appearance::Appearance,
    ui::widgets::{Swatch, group},
};

const FLOWS: [(FlowKind, &str); 4] = [
    (FlowKind::SyncWakeup, "synchronous wakeup: the waker leaves its CPU at once"),
    (FlowKind::Wakeup, "wakeup"),
    (FlowKind::Fork, "fork or exec"),
    (FlowKind::Io, "disk or socket"),
];

pub fn schedule_legend(appearance: Appearance) -> AnyView {
    let state = |state: ThreadState| {
        view! { <span class="check"><Swatch appearance color=state.color() /> {state.name()}</span> }.into_any()
    };
    let flow = |(kind, text): (FlowKind, &'static str)| {
        let (color, thickness) = flow_style(kind);
        let border = move || {
            format!(
                "{thickness}px solid {}",
                color.map_or("var(--arrow)".into(), |color| css(appearance.palette.read().line(color)))
            )
        };
        view! { <span class="check"><span class="flow-sample" style:border-top=border /> {text}</span> }.into_any()
    };
    vec![group("checks", ThreadState::ALL.map(state).into()), group("checks", FLOWS.map(flow).into())].into_any()
}
