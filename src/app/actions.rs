//! What the user can do, whether by key, by pointer or by button.

use std::sync::Arc;

use leptos::{prelude::*, task::spawn_local};
use spanloom::{
    analysis::{Anchor, Details, Direction, Query},
    model::{EventId, Interval},
    protocol::{DetailsOf, NextMatch},
    scene::Window,
};

use crate::state::{Mark, Panel, Viewer};

/// How much a press of a zoom button or key changes the span.
pub const ZOOM_STEP: f64 = 2.0;

impl Viewer {
    pub fn focus(self) {
        if let Some(root) = self.root.get_untracked() {
            let options = web_sys::FocusOptions::new();
            options.set_prevent_scroll(true);
            _ = root.focus_with_options(&options);
        }
    }

    pub fn pick_file(self) {
        self.file_input.get_untracked().inspect(|input| input.click());
    }

    pub fn show_panel(self, panel: Panel) {
        self.panel.set(panel);
        self.drawer_open.set(true);
    }

    pub fn move_window(self, change: impl FnOnce(Window) -> Window) {
        let Some(before) = self.view.window.get_untracked() else { return };
        let after = change(before).within(untrack(|| self.duration()));
        if after != before {
            self.view.window.set(Some(after));
        }
    }

    pub fn zoom(self, factor: f64) {
        self.move_window(|window| window.zoomed(factor, 0.5));
    }

    pub fn show_whole_trace(self) {
        self.move_window(|_| Window::whole(self.duration()));
    }

    /// The selected range, or else the selected event's.
    pub fn selected_interval(self) -> Option<Interval> {
        self.view.range.get().or_else(|| self.view.selection.get().map(|details| details.brief.interval))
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
        if self.view.range.get().is_none() && centred.fraction_of(window.start).abs() > 0.005 {
            self.move_window(|_| centred);
        } else {
            self.zoom_to(interval);
        }
        self.reveal_selection.notify();
    }

    pub fn is_marked(self, interval: Interval) -> bool {
        self.view.marks.with(|marks| marks.iter().any(|mark| mark.interval == interval))
    }

    /// Marking what is marked in the same way takes the mark off.
    pub fn toggle_mark(self, interval: Interval, kept: bool) {
        self.view.marks.update(|marks| {
            let was_marked = marks.iter().any(|mark| mark.interval == interval && (mark.kept || !kept));
            marks.retain(|mark| mark.interval != interval && (mark.kept || kept || was_marked));
            marks.extend((!was_marked).then_some(Mark { interval, kept }));
        });
    }

    pub fn unmark(self, interval: Interval) {
        self.view.marks.update(|marks| marks.retain(|mark| mark.interval != interval));
    }

    pub fn select_range(self, range: Interval) {
        self.view.range.set(Some(range));
        self.panel.set(Panel::Table);
    }

    pub fn clear_selection(self) {
        self.view.selection.set(None);
        self.view.range.set(None);
        self.view.match_number.set(None);
    }

    fn set_selection(self, details: Details) {
        self.clear_selection();
        self.view.selection.set(Some(Arc::new(details)));
    }

    /// Selects an event that the user can see, and then calls `then` with its interval.
    pub fn select(self, id: EventId, then: impl FnOnce(Interval) + 'static) {
        spawn_local(async move {
            if let Some(details) = self.ask(DetailsOf(id)).await.flatten() {
                let interval = details.brief.interval;
                self.set_selection(details);
                self.panel.set(Panel::Selection);
                then(interval);
            }
        });
    }

    /// Selects an event and brings it into view.
    pub fn go_to(self, id: EventId) {
        self.select(id, move |interval| self.bring_into_view(id, interval));
    }

    fn bring_into_view(self, id: EventId, interval: Interval) {
        if let Some(trace) = self.trace.get_untracked() {
            self.view.arrangement.update(|arrangement| arrangement.reveal(&trace.outline, id.track, id.row));
        }
        self.move_window(|window| {
            let (start, end) = (window.fraction_of(interval.start as f64), window.fraction_of(interval.end as f64));
            let shown = end.min(1.0) - start.max(0.0);
            if shown >= (end - start).min(0.1) {
                window
            } else if end - start < 0.8 {
                window.panned(start.midpoint(end) - 0.5)
            } else {
                window.panned(start - 0.1)
            }
        });
        self.reveal_selection.notify();
    }

    /// The one before or after the selected event in its row.
    pub fn go_to_neighbour(self, direction: Direction) {
        let Some(id) = self.view.selection.get().map(|details| details.brief.id) else { return };
        if let Some(index) = id.index.checked_add_signed(if direction == Direction::Forward { 1 } else { -1 }) {
            self.go_to(EventId { index, ..id });
        }
    }

    pub fn follow_flow(self, direction: Direction) {
        let Some(details) = self.view.selection.get() else { return };
        let connections = if direction == Direction::Forward { &details.outgoing } else { &details.incoming };
        if let Some(connection) = connections.iter().find(|connection| connection.other.id != details.brief.id) {
            self.go_to(connection.other.id);
        }
    }

    pub fn search_for(self, query: Query) {
        self.view.search.set(query);
        self.view.match_number.set(None);
    }

    /// From the selection, or else from the edge of the window.
    pub fn go_to_match(self, direction: Direction) {
        let (Some(query), Some(window)) = (self.view.query(), self.view.window.get()) else { return };
        let edge = if direction == Direction::Forward { window.start } else { window.end + 1.0 };
        let anchor =
            self.view.selection.get().map_or(Anchor::Time(edge as i64), |details| Anchor::Event(details.brief.id));
        spawn_local(async move {
            if let Some((details, number)) = self.ask(NextMatch { query, anchor, direction }).await.flatten() {
                let (id, interval) = (details.brief.id, details.brief.interval);
                self.set_selection(details);
                self.panel.set(Panel::Selection);
                self.view.match_number.set(Some(number));
                self.bring_into_view(id, interval);
            }
        });
    }

    pub fn expand_all(self) {
        self.view.arrangement.update(|arrangement| {
            arrangement.collapsed_groups.clear();
            arrangement.folded_tracks.clear();
        });
    }

    pub fn collapse_all(self) {
        let groups = self.outline(|outline| outline.groups.len());
        self.view.arrangement.update(|arrangement| arrangement.collapsed_groups = (0..groups).collect());
    }
}
