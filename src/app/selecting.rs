//! Changes of the selection. Most need an answer from the worker, so they queue: three presses of a key make
//! three steps, and an answer that comes after the user has moved on is dropped.

use std::{collections::VecDeque, sync::Arc};

use api::{
    events::{EventDetails, EventDetailsRequest, EventLocator, FirstEventRequest},
    query::SelectedRow,
    search::{Direction, NextMatchRequest, SearchAnchor, SearchQuery},
    trace::{EventId, Interval},
};
use leptos::{prelude::*, task::spawn_local};
use view::state::Panel;

use crate::{
    follow::{Newer, QueryResource},
    names::abridged,
    state::Viewer,
};

#[derive(Clone, Copy)]
pub enum Move {
    /// To an event that the user can see.
    Click(EventId),
    Fit(EventId),
    /// To one that may be out of view, as with all below.
    To(EventId),
    /// From a list, which stays in view.
    Listed(EventId),
    Neighbour(Direction),
    /// To the next row up or down that has something at the selection's time or, on another track, in view.
    Row(Direction),
    Flow(Direction),
    /// From the selection, or else from the edge of the window.
    Match(Direction),
}

/// A held key should not run on after it is let go.
const MAX_QUEUED: usize = 4;

#[derive(Default)]
pub struct Selecting {
    /// The first is under way.
    queue: VecDeque<Move>,
    /// Counts the times that the queue was given up.
    epoch: u32,
}

impl Viewer {
    pub fn select(self, step: Move) {
        if matches!(step, Move::Click(_) | Move::Fit(_) | Move::To(_) | Move::Listed(_)) {
            self.give_up_moves();
        }
        let mut selecting = self.selecting.write_value();
        if selecting.queue.len() < MAX_QUEUED && untrack(|| self.is_ready()) {
            selecting.queue.push_back(step);
            if selecting.queue.len() == 1 {
                spawn_local(self.make_moves(selecting.epoch));
            }
        }
    }

    pub fn select_range(self, range: Interval) {
        self.give_up_moves();
        self.view.range.set(Some(range));
        self.view.selection_is_newer.set(false);
        self.view.panel.update(|panel| {
            if matches!(panel, Panel::Selection | Panel::ImportLog) {
                *panel =
                    if self.view.comparison.read_untracked().pinned.is_empty() { Panel::Table } else { Panel::Diff }
            }
        });
    }

    pub fn clear_selection(self) {
        self.give_up_moves();
        self.set_selection(None, None);
        self.clear_path();
        self.view.range.set(None);
    }

    pub fn search_for(self, query: SearchQuery) {
        self.give_up_moves();
        self.view.search.set(query);
        self.view.match_number.set(None);
    }

    /// Selects the event that a stored view or an attribute names.
    pub fn watch_pending_event(self) {
        let sought = self.view.pending_event;
        let found = QueryResource::new(self, Newer::Overtakes, move || {
            sought.get().filter(|_| self.is_ready() && self.is_revised())
        });
        Effect::new(move || {
            let Some(EventLocator { name, exactly, .. }) = found.answered().filter(|_| found.is_current()) else {
                return;
            };
            let answer = found.latest();
            sought.set(None);
            let Some(answer) = answer.filter(|_| !self.loader.is_reading()) else { return };
            let Some(details) = Option::clone(&answer) else {
                return spawn_local(async move {
                    self.show_error(format!("The event to select, “{}”, is not in this trace.", abridged(&name)))
                });
            };
            let (id, interval, selected_row) =
                (details.summary.id, details.summary.interval, untrack(|| self.view.selected_row.get()));
            match selected_row {
                Some(_) => self.view.selection.set(Some(Arc::new(details))),
                None => self.set_selection(Some(details), None),
            }
            // A stored view says for itself what is in view.
            if exactly.is_none() {
                untrack(|| self.bring_into_view(id, interval));
            }
        });
    }

    pub fn give_up_moves(self) {
        self.selecting.update_value(|selecting| {
            (selecting.queue, selecting.epoch) = (VecDeque::new(), selecting.epoch.wrapping_add(1))
        });
    }

    fn set_selection(self, details: Option<EventDetails>, match_number: Option<u64>) {
        let selected_row = |details: &EventDetails| {
            Some(SelectedRow { event: Some(details.summary.id), ..details.function.clone()?.into() })
        };
        self.view.selected_row.set(details.as_ref().and_then(selected_row));
        self.view.row_is_highlighted.set(false);
        self.view.highlighted_entry.maybe_update(|test| test.take().is_some());
        if details.is_none() {
            self.view.selection_is_newer.set(false);
        }
        self.view.selection.set(details.map(Arc::new));
        self.view.match_number.set(match_number);
    }

    async fn make_moves(self, epoch: u32) {
        while let Some(step) =
            self.selecting.with_value(|selecting| selecting.queue.front().copied().filter(|_| selecting.epoch == epoch))
        {
            let generation = self.generation.get_untracked();
            let found = self.destination(step).await.filter(|_| generation == self.generation.get_untracked());
            if self.selecting.with_value(|selecting| selecting.epoch != epoch) {
                return;
            }
            self.selecting.write_value().queue.pop_front();
            let Some((details, match_number)) = found else { continue };
            let (id, interval) = (details.summary.id, details.summary.interval);
            self.set_selection(Some(details), match_number);
            // These panels show the selection in their own way, and go on following the range.
            let follows = matches!(
                self.view.panel.get_untracked(),
                Panel::Flame | Panel::Tree | Panel::Callers | Panel::Source | Panel::Events
            );
            if !follows && !matches!(step, Move::Listed(_)) {
                self.view.panel.set(Panel::Selection);
                self.view.range.set(None);
            }
            self.view.selection_is_newer.set(self.view.range.get_untracked().is_some());
            if !matches!(step, Move::Listed(_)) {
                self.view.drawer_maximized.set(false);
            }
            match step {
                Move::Click(_) => self.view.drawer_open.set(true),
                Move::Fit(_) => {
                    self.bring_into_view(id, interval);
                    self.zoom_to(interval);
                }
                _ => self.bring_into_view(id, interval),
            }
        }
    }

    async fn destination(self, step: Move) -> Option<(EventDetails, Option<u64>)> {
        let selection = self.view.selection.get_untracked();
        let id = match step {
            Move::Click(id) | Move::Fit(id) | Move::To(id) | Move::Listed(id) => id,
            Move::Neighbour(_) if selection.is_none() => {
                self.ask(untrack(|| self.rows_from(Direction::Forward))).await??
            }
            Move::Row(direction) => self.ask(untrack(|| self.rows_from(direction))).await??,
            Move::Neighbour(direction) => {
                let id = selection?.summary.id;
                EventId {
                    index: id.index.checked_add_signed(if direction == Direction::Forward { 1 } else { -1 })?,
                    ..id
                }
            }
            Move::Flow(direction) => {
                let details = selection?;
                let connections = if direction == Direction::Forward { &details.outgoing } else { &details.incoming };
                connections.iter().map(|connection| connection.other.id).find(|&other| other != details.summary.id)?
            }
            Move::Match(direction) => {
                let (query, window) = (self.view.search_query()?, self.view.window.get_untracked()?);
                let edge = if direction == Direction::Forward { window.start } else { window.end + 1.0 };
                let anchor = selection
                    .map_or(SearchAnchor::Time(edge as i64), |details| SearchAnchor::Event(details.summary.id));
                return self
                    .ask(NextMatchRequest { query, anchor, direction })
                    .await?
                    .map(|(details, number)| (details, Some(number)));
            }
        };
        Some((self.ask(EventDetailsRequest(id)).await??, None))
    }

    /// Those beyond the selection's or, without one, all.
    fn rows_from(self, direction: Direction) -> FirstEventRequest {
        let (layout, from) =
            (self.layout(), self.view.selection.get().map(|details| (details.summary.id, details.summary.interval)));
        let shown = self.time_in_view().unwrap_or(Interval::at(0));
        let mut rows = Vec::new();
        for track in [&layout.pinned, &layout.main]
            .into_iter()
            .flat_map(|list| list.between(0.0..f64::MAX))
            .filter_map(|entry| entry.track)
        {
            let during = from.filter(|it| it.0.track == track.id).map_or(shown, |it| it.1);
            rows.extend((0..track.rows).map(|row| (track.id, row, during)));
        }
        if direction == Direction::Backward {
            rows.reverse();
        }
        let own = from.and_then(|(id, _)| rows.iter().position(|it| (it.0, it.1) == (id.track, id.row)));
        FirstEventRequest(rows.split_off(own.map_or(0, |place| place + 1)))
    }

    fn bring_into_view(self, id: EventId, interval: Interval) {
        if let Some(trace) = self.trace.get_untracked() {
            self.view.arrangement.update(|arrangement| arrangement.reveal(&trace.trace_info, id.track, id.row));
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
}
