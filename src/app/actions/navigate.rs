//! What the user can do, whether by key, by pointer or by button.

use api::trace::{Interval, TrackId, Window};
use leptos::prelude::*;
use web_sys::WheelEvent;

use crate::{
    platform::dom,
    state::{
        derived::{selected_interval, selected_range},
        session::Session,
        timeline::{TimelineState, Transition},
        view::ViewSignals,
    },
};

/// How much a press of a zoom button or key changes the span.
pub const ZOOM_STEP: f64 = 2.0;

pub fn move_window(session: Session, view: ViewSignals, change: impl FnOnce(Window) -> Window) {
    let Some(before) = view.window.get_untracked() else { return };
    let after = change(before).within(untrack(|| session.duration()));
    if after != before {
        view.window.set(Some(after));
    }
}

/// Has the timeline move smoothly to the view's window, which has just been set.
pub fn animate_from(view: ViewSignals, timeline: TimelineState, from: Option<Window>) {
    let windows =
        from.zip(view.window.get_untracked()).filter(|(from, to)| from != to && !dom::prefers_reduced_motion());
    timeline.transition.set(windows.map(|(from, to)| Transition { from, to, progress: 0.0 }));
}

pub fn run_transitions(timeline: TimelineState) {
    /// In milliseconds.
    const LENGTH: u32 = 600;
    let started = StoredValue::new(0.0);
    // An effect keeps what it returns until it runs again.
    Effect::new(move |_: Option<Option<_>>| {
        let transition = timeline.transition.get()?;
        if transition.progress == 0.0 {
            started.set_value(js_sys::Date::now() - 1.0);
        }
        let advance = move || {
            let progress = (js_sys::Date::now() - started.get_value()) / f64::from(LENGTH);
            timeline.transition.set((0.0..1.0).contains(&progress).then_some(Transition { progress, ..transition }));
        };
        // A tab in the background gets no frames.
        Some((
            gloo::render::request_animation_frame(move |_| advance()),
            gloo::timers::callback::Timeout::new(LENGTH, advance),
        ))
    });
}

pub fn scroll_tracks(view: ViewSignals, timeline: TimelineState, by: f64) {
    let max = timeline.max_scroll.get_value();
    view.main_scroll.update(|scroll| *scroll = (scroll.min(max) + by).clamp(0.0, max));
}

pub fn zoom_by(session: Session, view: ViewSignals, factor: f64) {
    move_window(session, view, |window| window.zoomed(factor, 0.5));
}

/// Over something `width` wide that shows the window, at `anchor` of the way across. The bare wheel is left to
/// scroll. A trackpad's pinch arrives as the wheel with Ctrl.
pub fn turn_wheel(session: Session, view: ViewSignals, event: &WheelEvent, anchor: f64, width: f64) {
    let (across, down) = (event.delta_x(), event.delta_y());
    let pixels = if event.delta_mode() == WheelEvent::DOM_DELTA_PIXEL { 1.0 } else { 32.0 };
    if event.ctrl_key() || event.meta_key() {
        // A pinch sends many small steps and a wheel a few large ones.
        let doublings = (down * pixels / 50.0).clamp(-0.6, 0.6);
        move_window(session, view, |window| window.zoomed(js_sys::Math::pow(2.0, doublings), anchor.clamp(0.0, 1.0)));
    } else if across.abs() > down.abs() || event.shift_key() {
        let distance = if across.abs() > down.abs() { across } else { down };
        move_window(session, view, |window| window.panned(distance * pixels / width));
    } else {
        return;
    }
    event.prevent_default();
}

pub fn show_whole_trace(session: Session, view: ViewSignals) {
    move_window(session, view, |_| Window::whole(session.duration()));
}

pub fn zoom_to(session: Session, view: ViewSignals, interval: Interval) {
    move_window(session, view, |window| match interval.duration() {
        0 => window.centred_on(interval.start as f64).zoomed(1.0 / 8.0, 0.5),
        _ => Window::around(interval),
    });
}

/// Centres the selection; if it is in the centre already, or cannot be brought nearer, zooms to fit it.
pub fn focus_selection(session: Session, view: ViewSignals, timeline: TimelineState) {
    let (Some(interval), Some(window)) = (selected_interval(view), view.window.get()) else { return };
    let centred = window.centred_on(interval.start.midpoint(interval.end) as f64).within(session.duration());
    if selected_range(view).is_none() && centred.fraction_of(window.start).abs() > 0.005 {
        move_window(session, view, |_| centred);
    } else {
        zoom_to(session, view, interval);
    }
    reveal_selection(session, view, timeline);
}

/// Opens whatever hides a row, and scrolls to it.
pub fn reveal_row(session: Session, view: ViewSignals, timeline: TimelineState, track: TrackId, row: u32) {
    if let Some(trace) = session.trace.get_untracked() {
        view.arrangement.update(|arrangement| arrangement.reveal(&trace.trace_info, track, row));
    }
    timeline.revealed.set(Some((track, row)));
}

pub fn reveal_selection(session: Session, view: ViewSignals, timeline: TimelineState) {
    if let Some(id) = view.selection.get_untracked().map(|details| details.summary.id) {
        reveal_row(session, view, timeline, id.track, id.row);
    }
}

pub fn expand_all(view: ViewSignals) {
    view.arrangement.update(|arrangement| {
        arrangement.collapsed_groups.clear();
        arrangement.folded_tracks.clear();
        arrangement.shows_near_idle = arrangement.is_by_load;
    });
}

pub fn collapse_all(session: Session, view: ViewSignals) {
    let groups = session.trace_info(|trace_info| trace_info.groups.len());
    view.arrangement.update(|arrangement| arrangement.collapsed_groups = (0..groups).collect());
}
