//! The timeline: one canvas for the ruler and all tracks, under the scrolling lists of their names.

mod controls;
pub mod filmstrip;
mod headers;
mod overview;
pub mod paint;
mod pointer;
pub mod stage;
mod tooltip;
pub mod tracks_menu;

use api::{
    flows::{CriticalPathRequest, TrackOrderRequest},
    scene::PrepareRequest,
    search::CountMatchesRequest,
    trace::{Interval, TrackId, Window},
    units::duration,
};
use leptos::{html::Div, prelude::*};
use view::viewport::{RULER_HEIGHT, Viewport};

use self::{
    controls::{TrackFilter, ZoomButtons},
    headers::TrackList,
    overview::Overview,
    pointer::Pointer,
    stage::TimelineContext,
    tooltip::Tooltip,
};
use crate::{
    actions::panels::is_maximized,
    platform::dom::{self, px},
    state::{
        derived::{drawn_window, selected_range, track_layout},
        resource::{OnNewRequest, QueryResource},
        session::Session,
        stores::Stores,
        timeline::TimelineState,
        view::ViewSignals,
    },
    ui::{names::abridged, splitter::Splitter},
};

const SOME_ARROWS: &str = "Zoom in for all arrows";

#[component]
pub fn Timeline(
    stores: Stores,
    matches: QueryResource<CountMatchesRequest>,
    zoom_anchor: StoredValue<Option<f64>>,
    /// It is set here, for what lines up with the timeline.
    names_width: RwSignal<f64>,
) -> impl IntoView {
    let (view, node) = (stores.view, NodeRef::<Div>::new());
    let (size, resized) = (dom::size_of(node), RwSignal::new(None));
    let pixel_ratio = dom::pixel_ratio(size);
    let header_width = Memo::new(move |_| {
        let room = size.get().0;
        resized.get().unwrap_or((room * 0.3).min(240.0)).min(room * 0.6).max(104.0).round()
    });
    Effect::new(move || names_width.set(header_width.get()));
    let layout = Memo::new(move |_| track_layout(stores.session, stores.view, stores.timeline));
    let viewport = Signal::derive(move || Viewport {
        width: (size.get().0 - header_width.get()).max(0.0),
        height: size.get().1,
        pixel_ratio: pixel_ratio.get(),
        window: drawn_window(stores.session, view, stores.timeline).unwrap_or(Window::whole(0)),
        layout: layout.get(),
        largest_pinned_share: 0.5,
        pinned_scroll: view.pinned_scroll.get(),
        main_scroll: view.main_scroll.get(),
    });
    // A scene never waits for a search or a filter: it uses the last that are done.
    let is_shown = Memo::new(move |_| stores.session.has_trace() && !is_maximized(stores));
    let prepared = QueryResource::new(stores.session, OnNewRequest::Overtakes, move || {
        let wanted = view.to_prepare(view.scope.get());
        Some(wanted)
            .filter(|prepare| stores.session.is_ready() && is_shown.get() && *prepare != PrepareRequest::default())
    });
    let scene = QueryResource::new(stores.session, OnNewRequest::Waits, move || {
        let prepared = prepared.latest().and(prepared.answered()).unwrap_or_default();
        is_shown.get().then(|| viewport.get().scene_request(prepared, view.scene_options()))
    });
    let stage = TimelineContext { stores, canvas: NodeRef::new(), viewport, layout, scene };
    let pointer = Pointer::new(stage, zoom_anchor);
    let is_painted = paint::keep_painted(stage, pointer.hovered);
    let follows_links = follow_flows(stores.session, stores.view, stores.timeline, viewport);
    let is_drawn = Signal::derive(move || {
        matches.is_current()
            && prepared.is_current()
            && follows_links.get()
            && is_painted.get()
            && stores.timeline.transition.read().is_none()
    });
    stores.session.drawn.update(|canvases| canvases.push(is_drawn));
    Effect::new(move || {
        stores.timeline.revealed.get().into_iter().for_each(|(track, row)| untrack(|| scroll_to(stage, track, row)))
    });
    let kept =
        Memo::new(move |_| prepared.latest().filter(|_| view.hides_filtered()).and_then(|kept| Option::clone(&kept)));
    Effect::new(move || stores.timeline.kept.set(kept.get()));

    let hint = move || {
        if layout.with(|layout| layout.main.height() + layout.pinned.height() == 0.0) {
            let is_empty = stores.session.trace_info(|trace_info| trace_info.groups.is_empty());
            Some(if is_empty {
                "This file has nothing to draw on a timeline. The import log says why."
            } else {
                "No track matches the filter."
            })
        } else {
            scene.latest().filter(|scene| scene.arrows_sampled).map(|_| SOME_ARROWS)
        }
    };
    let hint = Memo::new(move |_| hint());

    view! {
        <section class="timeline" aria-label="Timeline">
            <div class="overview-row">
                <ZoomButtons stores />
                <Overview stores pixel_ratio />
            </div>
            {filmstrip::filmstrip(stores, viewport)}
            <div
                class="stage"
                node_ref=node
                style:cursor=move || pointer.cursor.get()
                on:pointerdown=move |event| pointer.down(&event)
                on:pointermove=move |event| pointer.moved(&event)
                on:pointerup=move |event| pointer.up(&event)
                on:pointercancel=move |_| pointer.cancel()
                on:pointerleave=move |_| pointer.leave()
                on:dblclick=move |event| pointer.double_click(&event)
                on:contextmenu=move |event| pointer.menu(&event)
                on:wheel=move |event| pointer.wheel(&event)
            >
                <canvas node_ref=stage.canvas role="img" aria-label="The tracks. Shift with the up and down arrows selects in them." />
                <p class="spoken" aria-live="polite">{move || spoken(stores.view)}</p>
                <div class="ruler-row" style:height=px(RULER_HEIGHT)>
                    <TrackFilter stores />
                </div>
                <TrackList stage pane=0 scroll=view.pinned_scroll />
                <TrackList stage pane=1 scroll=view.main_scroll />
                <Splitter label="Width of the track names" vertical=true size=header_width resized />
                {move || hint.get().map(|hint| view! { <p class="stage-hint" class:aside=hint == SOME_ARROWS>{hint}</p> })}
                <Tooltip stage pointer header_width />
            </div>
        </section>
    }
    .into_any()
}

/// The selection, for those who cannot see the canvas.
fn spoken(view: ViewSignals) -> String {
    let times = |interval: Interval| {
        format!("{} long, at {}", duration(interval.duration() as f64), duration(interval.start as f64))
    };
    match (selected_range(view), view.selection.get()) {
        (Some(range), _) => format!("A range, {}", times(range)),
        (_, Some(details)) => format!(
            "{}, {}, on {}",
            abridged(&details.summary.name),
            times(details.summary.interval),
            details.summary.track
        ),
        _ => String::new(),
    }
}

/// Keeps the viewer's order of tracks and its segments of the critical path up to date, and says whether they are.
fn follow_flows(
    session: Session,
    view: ViewSignals,
    timeline: TimelineState,
    viewport: Signal<Viewport>,
) -> Signal<bool> {
    let order = QueryResource::new(session, OnNewRequest::Overtakes, move || {
        view.arrangement.with(|arrangement| {
            (arrangement.is_by_flows && session.is_ready()).then_some(TrackOrderRequest(arrangement.idle_divisor))
        })
    });
    let segments = QueryResource::new(session, OnNewRequest::Waits, move || {
        let (path_target, viewport) = (view.path_target.get().filter(|_| session.is_ready())?, viewport.get());
        let (columns, wait_overrides) = ((viewport.width / 3.0) as u32, view.wait_overrides.get());
        Some(CriticalPathRequest { path_target, window: viewport.window, columns, wait_overrides })
    });
    Effect::new(move || timeline.order.set(order.latest()));
    Effect::new(move || timeline.segments.set(segments.latest()));
    Signal::derive(move || {
        order.is_current()
            && segments.is_current()
            && timeline.order.get() == order.latest()
            && timeline.segments.get() == segments.latest()
    })
}

fn scroll_to(stage: TimelineContext, track: TrackId, row: u32) {
    const MARGIN: f64 = 8.0;
    let view = stage.stores.view;

    for (pane, scroll) in stage.viewport.get().panes().iter().zip([view.pinned_scroll, view.main_scroll]) {
        let Some((top, height)) = pane.place_of(track, row) else { continue };
        if top < pane.top || top + height + MARGIN > pane.top + pane.height {
            scroll.set(
                (pane.scroll + top - pane.top - (pane.height - height) / 2.0).round().clamp(0.0, pane.max_scroll()),
            );
        }
    }
}
