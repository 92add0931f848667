//! What the user can do, whether by key, by pointer or by button.

use api::{
    flows::PathTarget,
    trace::{Interval, TrackId, Window},
    waits::WaitQuery,
};
use leptos::prelude::*;
use view::state::{Mark, Panel};
use web_sys::WheelEvent;

use crate::{appearance::Chrome, dom, state::Viewer};

/// How much a press of a zoom button or key changes the span.
pub const ZOOM_STEP: f64 = 2.0;

impl Viewer {
    pub fn focus(self) {
        self.root.get_untracked().inspect(|root| dom::focus(root));
    }

    pub fn pick_file(self) {
        self.file_input.get_untracked().inspect(|input| input.click());
    }

    pub fn show_panel(self, panel: Panel) {
        self.view.panel.set(panel);
        self.view.drawer_open.set(true);
        if panel == Panel::Parallelism {
            self.view.arrangement.update(|arrangement| arrangement.shows_busy_threads = true);
        }
    }

    pub fn show_waits(self, track: TrackId) {
        self.view.waiting_thread.set(Some(track));
        self.show_panel(Panel::Waits);
    }

    /// The thread whose waits are asked about, in the range.
    pub fn waiter(self) -> Option<WaitQuery> {
        Some(WaitQuery { track: self.view.waiting_thread.get()?, range: self.view.range.get() })
    }

    pub fn show_path(self, path_target: PathTarget) {
        self.view.path_target.set(Some(path_target));
        self.view.drawer_maximized.set(false);
        self.show_panel(Panel::Path);
        self.reveal_selection.notify();
    }

    pub fn clear_path(self) {
        self.view.path_target.maybe_update(|path_target| path_target.take().is_some());
        if self.view.panel.get_untracked() == Panel::Path {
            self.view.panel.set(Panel::Selection);
        }
    }

    /// Whether the drawer has all the room.
    pub fn is_maximized(self) -> bool {
        let is_the_figure = self.appearance.chrome() == Chrome::None && self.attributes.get("panel").is_some();
        !self.has_timeline() || self.view.drawer_open.get() && (is_the_figure || self.view.drawer_maximized.get())
    }

    pub fn move_window(self, change: impl FnOnce(Window) -> Window) {
        let Some(before) = self.view.window.get_untracked() else { return };
        let after = change(before).within(untrack(|| self.duration()));
        if after != before {
            self.view.window.set(Some(after));
        }
    }

    pub fn scroll_tracks(self, by: f64) {
        let max = self.max_scroll.get_value();
        self.view.main_scroll.update(|scroll| *scroll = (scroll.min(max) + by).clamp(0.0, max));
    }

    pub fn zoom(self, factor: f64) {
        self.move_window(|window| window.zoomed(factor, 0.5));
    }

    /// Over something `width` wide that shows the window, at `anchor` of the way across. The bare wheel is left to
    /// scroll. A trackpad's pinch arrives as the wheel with Ctrl.
    pub fn turn_wheel(self, event: &WheelEvent, anchor: f64, width: f64) {
        let (across, down) = (event.delta_x(), event.delta_y());
        let pixels = if event.delta_mode() == WheelEvent::DOM_DELTA_PIXEL { 1.0 } else { 32.0 };
        if event.ctrl_key() || event.meta_key() {
            // A pinch sends many small steps and a wheel a few large ones.
            let doublings = (down * pixels / 50.0).clamp(-0.6, 0.6);
            self.move_window(|window| window.zoomed(js_sys::Math::pow(2.0, doublings), anchor.clamp(0.0, 1.0)));
        } else if across.abs() > down.abs() || event.shift_key() {
            let distance = if across.abs() > down.abs() { across } else { down };
            self.move_window(|window| window.panned(distance * pixels / width));
        } else {
            return;
        }
        event.prevent_default();
    }

    pub fn show_whole_trace(self) {
        self.move_window(|_| Window::whole(self.duration()));
    }

    /// The range, unless an event was selected after it. The panels go on following the range all the same.
    pub fn selected_range(self) -> Option<Interval> {
        self.view.range.get().filter(|_| !self.view.selection_is_newer.get() || self.view.selection.read().is_none())
    }

    /// The selected range, or else the selected event's.
    pub fn selected_interval(self) -> Option<Interval> {
        self.selected_range().or_else(|| self.view.selection.get().map(|details| details.summary.interval))
    }

    pub fn time_in_view(self) -> Option<Interval> {
        self.view.window.get().map(|window| Interval { start: window.start as i64, end: window.end.ceil() as i64 })
    }

    pub fn zoom_to(self, interval: Interval) {
        self.move_window(|window| match interval.duration() {
            0 => window.centred_on(interval.start as f64).zoomed(1.0 / 8.0, 0.5),
            _ => Window::around(interval),
        });
    }

    /// Centres the selection; if it is in the centre already, or cannot be brought nearer, zooms to fit it.
    pub fn focus_selection(self) {
        let (Some(interval), Some(window)) = (self.selected_interval(), self.view.window.get()) else { return };
        let centred = window.centred_on(interval.start.midpoint(interval.end) as f64).within(self.duration());
        if self.selected_range().is_none() && centred.fraction_of(window.start).abs() > 0.005 {
            self.move_window(|_| centred);
        } else {
            self.zoom_to(interval);
        }
        self.reveal_selection.notify();
    }

    pub fn is_marked(self, interval: Interval) -> bool {
        self.view.marks.with(|marks| marks.iter().any(|mark| mark.interval == interval))
    }

    /// Marks it until the next mark, and uncovers the timeline.
    pub fn point_out(self, interval: Interval, note: &str) {
        self.view.marks.update(|marks| {
            marks.retain(|mark| mark.kept);
            marks.push(Mark { interval, kept: false, note: note.into() });
        });
        self.view.drawer_maximized.set(false);
    }

    /// Marking what is marked in the same way takes the mark off.
    pub fn toggle_mark(self, interval: Interval, kept: bool) {
        self.view.marks.update(|marks| {
            let was_marked = marks.iter().any(|mark| mark.interval == interval && (mark.kept || !kept));
            marks.retain(|mark| mark.interval != interval && (mark.kept || kept || was_marked));
            marks.extend((!was_marked).then_some(Mark { interval, kept, note: String::new() }));
        });
    }

    pub fn unmark(self, interval: Interval) {
        self.view.marks.update(|marks| marks.retain(|mark| mark.interval != interval));
    }

    pub fn expand_all(self) {
        self.view.arrangement.update(|arrangement| {
            arrangement.collapsed_groups.clear();
            arrangement.folded_tracks.clear();
        });
    }

    pub fn collapse_all(self) {
        let groups = self.trace_info(|trace_info| trace_info.groups.len());
        self.view.arrangement.update(|arrangement| arrangement.collapsed_groups = (0..groups).collect());
    }
}
