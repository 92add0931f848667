//! Changes of the selection. Most need an answer from the worker, so they queue: three presses of a key make
//! three steps, and an answer that comes after the user has moved on is dropped.

use std::sync::Arc;

use api::{
    events::{EventDetails, EventDetailsRequest, EventLocator, FirstEventRequest},
    query::SelectedRow,
    search::{Direction, NextMatchRequest, SearchAnchor, SearchQuery},
    trace::{EventId, Interval},
};
use leptos::{prelude::*, task::spawn_local};
use view::panel::Panel;

use super::{
    navigate::{move_window, reveal_row, zoom_to},
    panels::clear_path,
};
use crate::{
    state::{
        derived::{is_up_to_date, time_in_view, track_layout},
        moves::{Move, Moves},
        resource::{OnNewRequest, QueryResource},
        session::Session,
        stores::Stores,
        timeline::TimelineState,
        view::ViewSignals,
    },
    ui::names::abridged,
};

/// A held key should not run on after it is let go.
const MAX_QUEUED: usize = 4;

pub fn move_selection(stores: Stores, step: Move) {
    if matches!(step, Move::Click(_) | Move::Fit(_) | Move::To(_) | Move::Listed(_)) {
        stores.moves.cancel();
    }
    let mut selecting = stores.moves.pending.write_value();
    if selecting.queue.len() < MAX_QUEUED && untrack(|| stores.session.is_ready()) {
        selecting.queue.push_back(step);
        if selecting.queue.len() == 1 {
            spawn_local(make_moves(stores, selecting.epoch));
        }
    }
}

pub fn select_range(view: ViewSignals, moves: Moves, range: Interval) {
    moves.cancel();
    view.range.set(Some(range));
    view.selection_is_newer.set(false);
    view.panel.update(|panel| {
        if matches!(panel, Panel::Selection | Panel::ImportLog) {
            *panel = if view.comparison.read_untracked().pinned.is_empty() { Panel::Table } else { Panel::Diff }
        }
    });
}

pub fn clear_selection(view: ViewSignals, moves: Moves) {
    moves.cancel();
    set_selection(view, None, None);
    clear_path(view);
    view.range.set(None);
}

pub fn search_for(view: ViewSignals, moves: Moves, query: SearchQuery) {
    moves.cancel();
    view.search.set(query);
    view.match_number.set(None);
}

/// Selects the event that a stored view or an attribute names.
pub fn watch_pending_event(stores: Stores) {
    let sought = stores.view.pending_event;
    let found = QueryResource::new(stores.session, OnNewRequest::Overtakes, move || {
        sought.get().filter(|_| stores.session.is_ready() && is_up_to_date(stores.session, stores.view, stores.updater))
    });
    Effect::new(move || {
        let Some(EventLocator { name, exactly, .. }) = found.answered().filter(|_| found.is_current()) else {
            return;
        };
        let answer = found.latest();
        sought.set(None);
        let Some(answer) = answer.filter(|_| !stores.loader.is_reading()) else { return };
        let Some(details) = Option::clone(&answer) else {
            return spawn_local(async move {
                stores.notices.show_error(format!("The event to select, “{}”, is not in this trace.", abridged(&name)))
            });
        };
        let (id, interval, selected_row) =
            (details.summary.id, details.summary.interval, untrack(|| stores.view.selected_row.get()));
        match selected_row {
            Some(_) => stores.view.selection.set(Some(Arc::new(details))),
            None => set_selection(stores.view, Some(details), None),
        }
        // A stored view says for itself what is in view.
        if exactly.is_none() {
            untrack(|| bring_into_view(stores.session, stores.view, stores.timeline, id, interval));
        }
    });
}

fn set_selection(view: ViewSignals, details: Option<EventDetails>, match_number: Option<u64>) {
    let selected_row = |details: &EventDetails| {
        Some(SelectedRow { event: Some(details.summary.id), ..details.function.clone()?.into() })
    };
    view.selected_row.set(details.as_ref().and_then(selected_row));
    view.row_is_highlighted.set(false);
    view.highlighted_entry.maybe_update(|test| test.take().is_some());
    if details.is_none() {
        view.selection_is_newer.set(false);
    }
    view.selection.set(details.map(Arc::new));
    view.match_number.set(match_number);
}

async fn make_moves(stores: Stores, epoch: u32) {
    while let Some(step) = stores
        .moves
        .pending
        .with_value(|selecting| selecting.queue.front().copied().filter(|_| selecting.epoch == epoch))
    {
        let generation = stores.session.generation.get_untracked();
        let found =
            destination_of(stores, step).await.filter(|_| generation == stores.session.generation.get_untracked());
        if stores.moves.pending.with_value(|selecting| selecting.epoch != epoch) {
            return;
        }
        stores.moves.pending.write_value().queue.pop_front();
        let Some((details, match_number)) = found else { continue };
        let (id, interval) = (details.summary.id, details.summary.interval);
        set_selection(stores.view, Some(details), match_number);
        // These panels show the selection in their own way, and go on following the range.
        let follows = matches!(
            stores.view.panel.get_untracked(),
            Panel::Flame | Panel::Tree | Panel::Callers | Panel::Source | Panel::Events
        );
        if !follows && !matches!(step, Move::Listed(_)) {
            stores.view.panel.set(Panel::Selection);
            stores.view.range.set(None);
        }
        stores.view.selection_is_newer.set(stores.view.range.get_untracked().is_some());
        if !matches!(step, Move::Listed(_)) {
            stores.view.drawer_maximized.set(false);
        }
        match step {
            Move::Click(_) => stores.view.drawer_open.set(true),
            Move::Fit(_) => {
                bring_into_view(stores.session, stores.view, stores.timeline, id, interval);
                zoom_to(stores.session, stores.view, interval);
            }
            _ => bring_into_view(stores.session, stores.view, stores.timeline, id, interval),
        }
    }
}

async fn destination_of(stores: Stores, step: Move) -> Option<(EventDetails, Option<u64>)> {
    let selection = stores.view.selection.get_untracked();
    let id = match step {
        Move::Click(id) | Move::Fit(id) | Move::To(id) | Move::Listed(id) => id,
        Move::Neighbour(_) if selection.is_none() => {
            stores
                .session
                .ask(untrack(|| rows_from(stores.session, stores.view, stores.timeline, Direction::Forward)))
                .await??
        }
        Move::Row(direction) => {
            stores.session.ask(untrack(|| rows_from(stores.session, stores.view, stores.timeline, direction))).await??
        }
        Move::Neighbour(direction) => {
            let id = selection?.summary.id;
            EventId { index: id.index.checked_add_signed(if direction == Direction::Forward { 1 } else { -1 })?, ..id }
        }
        Move::Flow(direction) => {
            let details = selection?;
            let connections = if direction == Direction::Forward { &details.outgoing } else { &details.incoming };
            connections.iter().map(|connection| connection.other.id).find(|&other| other != details.summary.id)?
        }
        Move::Match(direction) => {
            let (query, window) = (stores.view.search_query()?, stores.view.window.get_untracked()?);
            let edge = if direction == Direction::Forward { window.start } else { window.end + 1.0 };
            let anchor =
                selection.map_or(SearchAnchor::Time(edge as i64), |details| SearchAnchor::Event(details.summary.id));
            return stores
                .session
                .ask(NextMatchRequest { query, anchor, direction })
                .await?
                .map(|(details, number)| (details, Some(number)));
        }
    };
    Some((stores.session.ask(EventDetailsRequest(id)).await??, None))
}

/// Those beyond the selection's or, without one, all.
fn rows_from(session: Session, view: ViewSignals, timeline: TimelineState, direction: Direction) -> FirstEventRequest {
    let (layout, from) = (
        track_layout(session, view, timeline),
        view.selection.get().map(|details| (details.summary.id, details.summary.interval)),
    );
    let shown = time_in_view(view).unwrap_or(Interval::at(0));
    let mut rows = Vec::new();
    for track in [&layout.pinned, &layout.main]
        .into_iter()
        .flat_map(|list| list.between(0.0..f64::MAX))
        .filter_map(|entry| entry.track)
    {
        let during = from.filter(|&(event, _)| event.track == track.id).map_or(shown, |(_, interval)| interval);
        rows.extend((0..track.rows).map(|row| (track.id, row, during)));
    }
    if direction == Direction::Backward {
        rows.reverse();
    }
    let own = from.and_then(|(id, _)| rows.iter().position(|&(listed, row, _)| (listed, row) == (id.track, id.row)));
    FirstEventRequest(rows.split_off(own.map_or(0, |place| place + 1)))
}

fn bring_into_view(session: Session, view: ViewSignals, timeline: TimelineState, id: EventId, interval: Interval) {
    move_window(session, view, |window| {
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
    reveal_row(session, view, timeline, id.track, id.row);
}
