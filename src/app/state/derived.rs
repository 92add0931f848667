//! What follows from more than one store, or from several parts of the view.

use std::sync::Arc;

use api::{
    query::TimeKind,
    trace::{Interval, Metric, Window},
    waits::WaitQuery,
};
use leptos::prelude::*;
use view::{layout::Layout, ruler::Clock, stored::write, transition::window_between};

use super::{session::Session, timeline::TimelineState, updater::TraceUpdater, view::ViewSignals};

/// The thread whose waits are asked about, in the range.
pub fn wait_query(view: ViewSignals) -> Option<WaitQuery> {
    Some(WaitQuery { track: view.waiting_thread.get()?, range: view.range.get() })
}

/// The range, unless an event was selected after it. The panels go on following the range all the same.
pub fn selected_range(view: ViewSignals) -> Option<Interval> {
    view.range.get().filter(|_| !view.selection_is_newer.get() || view.selection.read().is_none())
}

/// The selected range, or else the selected event's.
pub fn selected_interval(view: ViewSignals) -> Option<Interval> {
    selected_range(view).or_else(|| view.selection.get().map(|details| details.summary.interval))
}

pub fn time_in_view(view: ViewSignals) -> Option<Interval> {
    view.window.get().map(|window| Interval { start: window.start as i64, end: window.end.ceil() as i64 })
}

/// The view's window, or one on the way to it.
pub fn drawn_window(session: Session, view: ViewSignals, timeline: TimelineState) -> Option<Window> {
    let window = view.window.get()?;
    Some(match timeline.transition.get().filter(|transition| transition.to == window) {
        Some(transition) => window_between(transition.from, window, transition.progress).within(session.duration()),
        None => window,
    })
}

pub fn track_layout(session: Session, view: ViewSignals, timeline: TimelineState) -> Arc<Layout> {
    let order = timeline.order.get().unwrap_or_default();
    Arc::new(session.trace_info(|trace_info| {
        Layout::ordered(trace_info, &view.arrangement.read(), &order, timeline.kept.read().as_deref())
    }))
}

/// The clock by which times are shown, unless they count from the start of the trace.
pub fn shown_clock(session: Session, view: ViewSignals) -> Option<Clock> {
    let (on_file, date) =
        session.trace_info(|trace_info| (trace_info.summary.clock_start, trace_info.summary.date_start));
    date.filter(|_| view.shows_dates.get())
        .map(Clock::Date)
        .or(view.has_raw_times.get().then_some(Clock::File(on_file)))
}

pub fn is_drawn(session: Session, view: ViewSignals) -> bool {
    session.drawn.get().iter().all(|drawn| drawn.get()) && view.pending_event.read().is_none()
}

/// The first picture of a trace should not wait for its tables. But neither should they wait for a download.
pub fn has_first_picture(session: Session, updater: TraceUpdater) -> bool {
    session.pictured.get() == session.generation.get() || updater.is_adding()
}

pub fn is_comparing(session: Session, view: ViewSignals) -> bool {
    !view.comparison.read().pinned.is_empty() || session.sides().len() > 1
}

/// Whether there are slices, and their time is among the metrics.
pub fn has_slice_metric(session: Session, view: ViewSignals) -> bool {
    session.trace_info(|trace_info| trace_info.summary.slices > 0)
        && view.metrics.read().iter().any(|metric| metric == Metric::WALL || metric == Metric::THREAD_CPU)
}

/// Those that the view's metrics have, whether or not they are counted. None until that is known.
pub fn kinds_of_uncounted_time(session: Session, view: ViewSignals) -> Option<Vec<TimeKind>> {
    let (uncounted, metrics) = (session.uncounted.get()?, view.metrics.get());
    let has = |&kind: &TimeKind| match kind {
        TimeKind::Idle
            if session.trace_info(|trace_info| trace_info.summary.has_idle && trace_info.summary.has_calls) =>
        {
            true
        }
        // The user's own waits are not looked for while waits are counted.
        TimeKind::Wait if view.wait_overrides.read().iter().any(|(_, waits)| *waits) => true,
        _ => metrics.iter().any(|metric| uncounted.has(metric, kind)),
    };
    Some(TimeKind::ALL.into_iter().filter(has).collect())
}

/// For an export, whose reader has no switches to see it by.
pub fn uncounted_remark(session: Session, view: ViewSignals) -> Option<String> {
    let noun = |kind| match kind {
        TimeKind::Idle => "idle time",
        TimeKind::Wait => "waits",
        TimeKind::Async => "async slices",
        TimeKind::Unfinished => "unfinished slices",
        TimeKind::Overlap => "overlap",
    };
    let excluded = kinds_of_uncounted_time(session, view)?.into_iter().filter(|&kind| view.excluded().contains(kind));
    let nouns: Vec<_> = excluded.map(noun).collect();
    (!nouns.is_empty()).then(|| format!("without {}", nouns.join(", ")))
}

/// Whether the worker's trace is as the view says, and it has had all files.
pub fn is_up_to_date(session: Session, view: ViewSignals, updater: TraceUpdater) -> bool {
    let TraceUpdater { queue, offered, is_busy, .. } = updater;
    offered.track();
    let (symbol_options, file_settings) =
        session.trace_info(|trace_info| (trace_info.summary.code.symbol_options, trace_info.file_settings()));
    let has_tracks = session.trace_info(|trace_info| trace_info.summary.query_tracks == *view.query_tracks.read());
    let is_as_wanted =
        symbol_options == view.symbol_options.get() && file_settings == *view.file_settings.read() && has_tracks;
    !is_busy.get() && (!session.is_ready() || is_as_wanted && queue.read_value().is_empty())
}

/// Of the trace that is on the screen, even while another is on its way.
pub fn shown_state(session: Session, view: ViewSignals) -> Option<String> {
    let trace = session.trace.get_untracked()?;
    Some(write::write(&untrack(|| view.save()), &trace.trace_info))
}
