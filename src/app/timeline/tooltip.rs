//! What is under the pointer.

use leptos::prelude::*;
use spanloom::{
    analysis::{Brief, EventKind},
    protocol::BriefOf,
    view::units::{count, duration, exact_time, value},
};

use super::{Stage, pointer::Pointer};
use crate::{
    dom::px,
    follow::{Followed, Newer},
    panels::{Swatch, shown_name},
};

const DISTANCE: f64 = 14.0;

fn figures(brief: &Brief) -> (String, String) {
    let (length, at) = (duration(brief.interval.duration() as f64), format!("at {}", exact_time(brief.interval.start)));
    match brief.kind {
        EventKind::Slice { unfinished: true, .. } => (format!("at least {length}"), "unfinished".into()),
        EventKind::Slice { self_time, .. } => (length, format!("self {}", duration(self_time as f64))),
        EventKind::Phase { state, is_open } => {
            let state = state.map_or("", |it| it.name());
            let remark = if brief.name.eq_ignore_ascii_case(state) { "" } else { state };
            (if is_open { format!("at least {length}") } else { length }, remark.into())
        }
        EventKind::Instant => (String::new(), at),
        EventKind::Point { value: number, .. } => (value(number), at),
    }
}

#[component]
pub(super) fn Tooltip(stage: Stage, pointer: Pointer, header_width: Memo<f64>) -> impl IntoView {
    let viewer = stage.viewer;
    let brief = Followed::new(viewer, Newer::Waits, move || pointer.hovered.get().map(|hit| BriefOf(hit.id)));
    let brief = Memo::new(move |_| brief.latest().and_then(|brief| Option::clone(&brief)));
    // It slides from right of the pointer to left of it as the pointer crosses the stage, so it always fits.
    let placement = Memo::new(move |_| {
        let ((x, y), viewport) =
            (pointer.position.get().filter(|_| brief.with(Option::is_some))?, stage.viewport.get());
        let (x, room) = (x + header_width.get(), viewport.width + header_width.get());
        let below = y < viewport.height - 110.0 || y < viewport.height / 2.0;
        let shift = format!("translate({}%, {})", -100.0 * x / room, if below { "0" } else { "-100%" });
        Some((px(x), px(if below { y + 1.5 * DISTANCE } else { y - DISTANCE }), shift))
    });
    let contents = move || {
        brief.get().map(|brief| {
            let (main, remark) = figures(&brief);
            let others = pointer.hovered.get().map_or(0, |hit| hit.count - 1);
            view! {
                <p class="tooltip-name"><Swatch viewer color=brief.color /> <span>{shown_name(&brief.name)}</span></p>
                <p><strong>{main}</strong> " " <span class="muted">{remark}</span></p>
                {(others > 0).then(|| view! { <p class="muted">{format!("and {} more here", count(others.into()))}</p> })}
            }
        })
    };
    view! {
        <div
            class="tooltip"
            role="tooltip"
            hidden=move || placement.with(Option::is_none)
            style:left=move || placement.get().map(|it| it.0)
            style:top=move || placement.get().map(|it| it.1)
            style:transform=move || placement.get().map(|it| it.2)
        >
            {contents}
        </div>
    }
    .into_any()
}
