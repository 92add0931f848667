//! What stands around a flame graph to explain it: a ruler, and the keys to its colours.

use api::trace::{CauseKind, Color, ThreadState, Window};
use leptos::prelude::*;
use view::{
    palette::{CHANGE_STEPS, change_fill, css},
    ruler::ruler,
};

use crate::{
    platform::dom::px,
    state::{appearance::Appearance, derived::shown_clock, session::Session, view::ViewSignals},
    ui::widgets::{Swatch, group},
};

pub fn time_ruler(session: Session, view: ViewSignals, window: Window, width: f64) -> AnyView {
    let tick = |(time, label): (i64, String)| view! { <span style:left=px(width * window.fraction_of(time as f64))>{label}</span> };
    let ticks = ruler(window, width, shown_clock(session, view)).ticks;
    view! { <div class="flame-ruler" aria-hidden="true">{ticks.into_iter().map(tick).collect_view()}</div> }.into_any()
}

pub fn legend(appearance: Appearance) -> AnyView {
    use ThreadState::*;
    let entries = [
        (Running.color(), "running"),
        (Sleeping.color(), "blocked"),
        (Color::PURPLE, "running and blocked"),
        (Runnable.color(), "runnable"),
        (CauseKind::Timer.color(), "timer"),
        (CauseKind::Disk.color(), "disk"),
        (CauseKind::Network.color(), "network"),
        (Color::LIGHT_GREY, "a thread"),
    ];
    let entry = |(color, text): (Color, &'static str)| {
        view! { <span class="check"><Swatch appearance color /> {text}</span> }.into_any()
    };
    group("flame-legend", entries.map(entry).into())
}

pub fn diff_legend(appearance: Appearance) -> AnyView {
    let shade = |step| view! { <span style:background=css(change_fill(step, appearance.is_dark())) /> };
    view! {
        <span class="change-key muted" title="A frame's width is the mean of its two totals, so removed frames are still visible">
            "gone, less" <span>{(-CHANGE_STEPS..=CHANGE_STEPS).map(shade).collect_view()}</span> "more, new"
        </span>
    }
    .into_any()
}
