//! What is under the pointer.

use api::{
    events::{EventKind, EventSummary, EventSummaryRequest},
    trace::{Color, TraceInfo, TrackId},
    units::{count, duration, exact_time, short_value, value},
};
use leptos::prelude::*;
use view::{rows::shown_name, viewport::Hit};

use super::{
    pointer::Pointer,
    stage::{BUSY_THREADS, TimelineContext},
};
use crate::{
    platform::dom::px,
    state::{
        resource::{OnNewRequest, QueryResource},
        session::Session,
    },
    ui::widgets::Swatch,
};

const DISTANCE: f64 = 14.0;

fn figures(summary: &EventSummary) -> (String, String) {
    let (length, at) =
        (duration(summary.interval.duration() as f64), format!("at {}", exact_time(summary.interval.start)));
    match summary.kind {
        EventKind::Slice { unfinished: true, .. } => (format!("at least {length}"), "unfinished".into()),
        EventKind::Slice { self_time, .. } => (length, format!("self {}", duration(self_time as f64))),
        EventKind::Sched { state, is_open } => {
            let state = state.map_or("", |state| state.name());
            let remark = if summary.name.eq_ignore_ascii_case(state) { "" } else { state };
            (if is_open { format!("at least {length}") } else { length }, remark.into())
        }
        EventKind::Instant => (String::new(), at),
        EventKind::Point { value: number, .. } => (value(number), at),
    }
}

#[derive(Clone, PartialEq)]
struct Tip {
    name: String,
    color: Color,
    figures: (String, String),
    lines: Vec<(String, String)>,
}

fn of_event(session: Session, hit: Hit, summary: EventSummary, mut lines: Vec<(String, String)>) -> Tip {
    lines.iter_mut().for_each(|line| line.1 = line.1.parse().map_or_else(|_| line.1.clone(), count));
    lines
        .extend((hit.count > 1).then(|| (format!("and {} more here", count(u64::from(hit.count) - 1)), String::new())));
    let is_share = |trace_info: &TraceInfo| trace_info.track(summary.id.track).is_some_and(|track| track.is_share);
    let figures = match summary.kind {
        EventKind::Point { value, .. } if session.trace_info(is_share) => {
            (format!("{:.0}%", 100.0 * value), "load".into())
        }
        _ => figures(&summary),
    };
    Tip { figures, color: hit.color.unwrap_or(summary.color), name: summary.name, lines }
}

fn of_curve(stage: TimelineContext, track: TrackId, level: f64) -> Tip {
    let (name, main, remark) = match stage.stores.session.track_name(track) {
        Some((name, detail)) => (format!("{name} {detail}"), format!("{:.0}%", 100.0 * level), "busy here"),
        None => (BUSY_THREADS.into(), short_value(level * f64::from(stage.max_busy())), "on average here"),
    };
    Tip { name, color: Color::GREEN, figures: (main, remark.into()), lines: Vec::new() }
}

#[component]
pub fn Tooltip(stage: TimelineContext, pointer: Pointer, header_width: Memo<f64>) -> impl IntoView {
    let stores = stage.stores;
    let event = move || pointer.hovered.get().filter(|hit| hit.level.is_none());
    let answer =
        QueryResource::new(stores.session, OnNewRequest::Waits, move || event().map(|hit| EventSummaryRequest(hit.id)));
    let tip = Memo::new(move |_| {
        let hit = pointer.hovered.get()?;
        match hit.level {
            Some(level) => Some(of_curve(stage, hit.id.track, level.into())),
            None => Option::clone(&*answer.latest()?)
                .map(|(summary, key_args)| of_event(stores.session, hit, summary, key_args)),
        }
    });
    // It slides from right of the pointer to left of it as the pointer crosses the stage, so it always fits.
    let placement = Memo::new(move |_| {
        let ((x, y), viewport) = (pointer.position.get().filter(|_| tip.with(Option::is_some))?, stage.viewport.get());
        let (x, room) = (x + header_width.get(), viewport.width + header_width.get());
        let below = y < viewport.height - 110.0 || y < viewport.height / 2.0;
        let shift = format!("translate({}%, {})", -100.0 * x / room, if below { "0" } else { "-100%" });
        Some((px(x), px(if below { y + 1.5 * DISTANCE } else { y - DISTANCE }), shift))
    });
    let contents = move || {
        tip.get().map(|Tip { name, color, figures: (main, remark), lines }| {
            let line = |(title, text): (String, String)| view! { <p class="tooltip-line"><span class="muted">{title}</span> " " {text}</p> };
            view! {
                <p class="tooltip-name"><Swatch appearance=stores.appearance color /> <span>{shown_name(&name)}</span></p>
                <p><strong>{main}</strong> " " <span class="muted">{remark}</span></p>
                {lines.into_iter().map(line).collect_view()}
            }
        })
    };
    view! {
        <div
            class="tooltip"
            role="tooltip"
            hidden=move || placement.with(Option::is_none)
            style:left=move || placement.get().map(|(left, _, _)| left)
            style:top=move || placement.get().map(|(_, top, _)| top)
            style:transform=move || placement.get().map(|(_, _, transform)| transform)
        >
            {contents}
        </div>
    }
    .into_any()
}
