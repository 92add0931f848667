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
    needs: Precondition,
    pub run: fn(Stores),
}

#[derive(Clone, Copy)]
enum Precondition {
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
    needs: Precondition,
    run: fn(Stores),
) -> Shortcut {
    Shortcut { title, hint, keys, needs_shift: false, needs, run }
}

/// Of those with the same key, the first that is available runs. The keyboard handles the ones without keys itself.
#[rustfmt::skip]
pub const SHORTCUTS: &[Shortcut] = &[
    shortcut("", "", &["?"], Precondition::Nothing, |stores| stores.popups.help_open.set(true)),
    shortcut("", "", &["escape"], Precondition::Load, cancel_load),
    shortcut("", "", &["escape"], Precondition::Error, |stores| stores.notices.error.set(None)),
    shortcut("Filter by the selection, or transform the stacks", "E", &["e"], Precondition::Selection,
        |stores| stores.popups.open_menu_under_toolbar(Menu::ActionsOfSelection)),
    shortcut("Clear the selection", "Esc", &["escape"], Precondition::Selection, |stores| clear_selection(stores.view, stores.moves)),
    shortcut("", "", &["escape"], Precondition::Trace, |stores| search_for(stores.view, stores.moves, SearchQuery::default())),
    // The row that has the focus in a panel may have actions without being selected.
    shortcut("", "", &["e"], Precondition::Trace, |stores| stores.popups.open_menu_under_toolbar(Menu::ActionsOfSelection)),
    shortcut("Centre or fit the selection", "F", &["f"], Precondition::Interval, |stores| focus_selection(stores.session, stores.view, stores.timeline)),
    shortcut("Follow a flow forward", "]", &["]"], Precondition::Interval,
        |stores| move_selection(stores, Move::Flow(Direction::Forward))),
    shortcut("Follow a flow back", "[", &["["], Precondition::Interval,
        |stores| move_selection(stores, Move::Flow(Direction::Backward))),
    Shortcut {
        needs_shift: true,
        ..shortcut("Mark the selection permanently", "Shift+M", &["m"], Precondition::Interval,
            |stores| mark_selection(stores, true))
    },
    shortcut("Mark the selection temporarily", "M", &["m"], Precondition::Interval, |stores| mark_selection(stores, false)),
    shortcut("Remove the selection's mark", "Delete", &["delete", "backspace"], Precondition::Interval,
        |stores| _ = selected_interval(stores.view).inspect(|&interval| remove_mark(stores.view, interval))),
    shortcut("Search", "/", &["/"], Precondition::Trace, |stores| start_typing(stores.elements.search_input)),
    shortcut("Filter", "\\", &["\\"], Precondition::Trace, |stores| start_typing(stores.elements.filter_input)),
    shortcut("Select the next slice in the row", ".", &["."], Precondition::Timeline,
        |stores| move_selection(stores, Move::Neighbour(Direction::Forward))),
    shortcut("Select the previous slice in the row", ",", &[","], Precondition::Timeline,
        |stores| move_selection(stores, Move::Neighbour(Direction::Backward))),
    shortcut("Select in the row below", "Shift+↓", &[], Precondition::Timeline,
        |stores| move_selection(stores, Move::Row(Direction::Forward))),
    shortcut("Select in the row above", "Shift+↑", &[], Precondition::Timeline,
        |stores| move_selection(stores, Move::Row(Direction::Backward))),
    shortcut("Select the slice's range, or the visible range", "R", &["r"], Precondition::Timeline,
        select_visible_range),
    shortcut("Pan left", "A", &[], Precondition::Timeline, |stores| move_window(stores.session, stores.view, |window| window.panned(-0.5))),
    shortcut("Pan right", "D", &[], Precondition::Timeline, |stores| move_window(stores.session, stores.view, |window| window.panned(0.5))),
    shortcut("", "", &["q"], Precondition::Trace, |stores| stores.view.drawer_open.update(|open| *open = !*open)),
    shortcut("", "", &["0"], Precondition::Trace, |stores| show_whole_trace(stores.session, stores.view)),
    shortcut("", "", &["+", "="], Precondition::Trace, |stores| zoom_by(stores.session, stores.view, 1.0 / ZOOM_STEP)),
    shortcut("", "", &["-"], Precondition::Trace, |stores| zoom_by(stores.session, stores.view, ZOOM_STEP)),
];

impl Shortcut {
    pub fn is_available(&self, stores: Stores) -> bool {
        match self.needs {
            Precondition::Nothing => true,
            Precondition::Load => stores.loader.progress.read().is_some(),
            Precondition::Error => stores.notices.error.read().is_some(),
            Precondition::Trace => stores.session.has_trace(),
            Precondition::Timeline => stores.session.has_trace() && stores.session.has_timeline(),
            Precondition::Interval => selected_interval(stores.view).is_some(),
            Precondition::Selection => {
                selected_interval(stores.view).is_some() || stores.view.selected_row.read().is_some()
            }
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
