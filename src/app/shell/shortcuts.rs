//! The one list of what keys do. Letters and punctuation do what they do in Perfetto.

use api::search::{Direction, SearchQuery};
use leptos::{html::Input, prelude::*};

use crate::{
    actions::{
        load::cancel_load,
        marks::{remove_mark, toggle_mark},
        navigate::{ZOOM_STEP, focus_selection, move_window, show_whole_trace, zoom_by},
        select::{clear_selection, move_selection, search_for, select_range},
    },
    state::{
        derived::{selected_interval, time_in_view},
        moves::Move,
        popups::Menu,
        stores::Stores,
    },
};

pub struct Shortcut {
    /// What the palette calls it. It is empty if the palette has a control that does the same.
    pub title: &'static str,
    /// How the palette shows its key.
    pub hint: &'static str,
    /// The values of `KeyboardEvent.key` that run it, in lower case.
    keys: &'static [&'static str],
    needs_shift: bool,
    needs: Needs,
    pub run: fn(Stores),
}

#[derive(Clone, Copy)]
enum Needs {
    Nothing,
    Load,
    Error,
    Trace,
    Timeline,
    /// A selected event or range.
    Interval,
    /// That, or a selected row.
    Selection,
}

const fn shortcut(
    title: &'static str,
    hint: &'static str,
    keys: &'static [&'static str],
    needs: Needs,
    run: fn(Stores),
) -> Shortcut {
    Shortcut { title, hint, keys, needs_shift: false, needs, run }
}

/// Of those with the same key, the first that is available runs. The keyboard handles the ones without keys itself.
#[rustfmt::skip]
pub const SHORTCUTS: &[Shortcut] = &[
    shortcut("", "", &["?"], Needs::Nothing, |stores| stores.popups.help_open.set(true)),
    shortcut("", "", &["escape"], Needs::Load, cancel_load),
    shortcut("", "", &["escape"], Needs::Error, |stores| stores.notices.error.set(None)),
    shortcut("Filter by the selection, or transform the stacks", "E", &["e"], Needs::Selection,
        |stores| stores.popups.open_menu_under_toolbar(Menu::ActionsOfSelection)),
    shortcut("Clear the selection", "Esc", &["escape"], Needs::Selection, |stores| clear_selection(stores.view, stores.moves)),
    shortcut("", "", &["escape"], Needs::Trace, |stores| search_for(stores.view, stores.moves, SearchQuery::default())),
    // The row that has the focus in a panel may have actions without being selected.
    shortcut("", "", &["e"], Needs::Trace, |stores| stores.popups.open_menu_under_toolbar(Menu::ActionsOfSelection)),
    shortcut("Centre or fit the selection", "F", &["f"], Needs::Interval, |stores| focus_selection(stores.session, stores.view, stores.timeline)),
    shortcut("Follow a flow forward", "]", &["]"], Needs::Interval,
        |stores| move_selection(stores, Move::Flow(Direction::Forward))),
    shortcut("Follow a flow back", "[", &["["], Needs::Interval,
        |stores| move_selection(stores, Move::Flow(Direction::Backward))),
    Shortcut {
        needs_shift: true,
        ..shortcut("Mark the selection permanently", "Shift+M", &["m"], Needs::Interval,
            |stores| mark_selection(stores, true))
    },
    shortcut("Mark the selection temporarily", "M", &["m"], Needs::Interval, |stores| mark_selection(stores, false)),
    shortcut("Remove the selection's mark", "Delete", &["delete", "backspace"], Needs::Interval,
        |stores| _ = selected_interval(stores.view).inspect(|&interval| remove_mark(stores.view, interval))),
    shortcut("Search", "/", &["/"], Needs::Trace, |stores| start_typing(stores.elements.search_input)),
    shortcut("Filter", "\\", &["\\"], Needs::Trace, |stores| start_typing(stores.elements.filter_input)),
    shortcut("Select the next slice in the row", ".", &["."], Needs::Timeline,
        |stores| move_selection(stores, Move::Neighbour(Direction::Forward))),
    shortcut("Select the previous slice in the row", ",", &[","], Needs::Timeline,
        |stores| move_selection(stores, Move::Neighbour(Direction::Backward))),
    shortcut("Select in the row below", "Shift+↓", &[], Needs::Timeline,
        |stores| move_selection(stores, Move::Row(Direction::Forward))),
    shortcut("Select in the row above", "Shift+↑", &[], Needs::Timeline,
        |stores| move_selection(stores, Move::Row(Direction::Backward))),
    shortcut("Select the slice's range, or the visible range", "R", &["r"], Needs::Timeline,
        select_visible_range),
    shortcut("Pan left", "A", &[], Needs::Timeline, |stores| move_window(stores.session, stores.view, |window| window.panned(-0.5))),
    shortcut("Pan right", "D", &[], Needs::Timeline, |stores| move_window(stores.session, stores.view, |window| window.panned(0.5))),
    shortcut("", "", &["q"], Needs::Trace, |stores| stores.view.drawer_open.update(|open| *open = !*open)),
    shortcut("", "", &["0"], Needs::Trace, |stores| show_whole_trace(stores.session, stores.view)),
    shortcut("", "", &["+", "="], Needs::Trace, |stores| zoom_by(stores.session, stores.view, 1.0 / ZOOM_STEP)),
    shortcut("", "", &["-"], Needs::Trace, |stores| zoom_by(stores.session, stores.view, ZOOM_STEP)),
];

impl Shortcut {
    pub fn is_available(&self, stores: Stores) -> bool {
        match self.needs {
            Needs::Nothing => true,
            Needs::Load => stores.loader.progress.read().is_some(),
            Needs::Error => stores.notices.error.read().is_some(),
            Needs::Trace => stores.session.has_trace(),
            Needs::Timeline => stores.session.has_trace() && stores.session.has_timeline(),
            Needs::Interval => selected_interval(stores.view).is_some(),
            Needs::Selection => selected_interval(stores.view).is_some() || stores.view.selected_row.read().is_some(),
        }
    }
}

/// Says whether the key is the viewer's. With a trace open it is, even if there is nothing for it to act on.
pub fn run_shortcut(stores: Stores, key: &str, has_shift: bool) -> bool {
    let mut with_key =
        SHORTCUTS.iter().filter(|shortcut| shortcut.keys.contains(&key) && (has_shift || !shortcut.needs_shift));
    match with_key.clone().find(|shortcut| shortcut.is_available(stores)) {
        Some(shortcut) => (shortcut.run)(stores),
        None => return stores.session.has_trace() && with_key.next().is_some(),
    }
    true
}

fn mark_selection(stores: Stores, is_permanent: bool) {
    selected_interval(stores.view).inspect(|&interval| toggle_mark(stores.view, interval, is_permanent));
}

fn select_visible_range(stores: Stores) {
    selected_interval(stores.view)
        .or(time_in_view(stores.view))
        .inspect(|&interval| select_range(stores.view, stores.moves, interval));
}

pub fn start_typing(input: NodeRef<Input>) {
    if let Some(input) = input.get() {
        _ = input.focus();
        input.select();
    }
}
