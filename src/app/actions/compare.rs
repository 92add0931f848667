//! Choosing what is compared and merged, and lining files up.

use api::{
    query::{Comparison, Extent},
    trace::{FileSettings, FileStatus, Interval},
};
use leptos::prelude::*;
use view::{panel::Panel, state::Mark};

use super::{panels::show_panel, update_queue::remove_baseline};
use crate::state::{session::Session, updater::TraceUpdater, view::ViewSignals};

/// What the view is narrowed to, if that can become a side.
pub fn pinnable_extent(view: ViewSignals) -> Option<Extent> {
    let extent = Extent { range: view.range.get(), jobs: view.scope.get().jobs };
    let has_room = view.comparison.read().pinned.len() + 1 < FileSettings::SIDES.into();
    Some(extent).filter(|extent| has_room && *extent != Extent::default())
}

/// Whatever is selected next is compared with it.
pub fn pin_extent(view: ViewSignals, extent: Extent) {
    let place = view.comparison.read_untracked().pinned.len();
    label_side(view, extent.range, place);
    view.comparison.update(|comparison| comparison.pinned.push(extent.clone()));
    view.range.set(None);
    view.scope.update(|scope| scope.jobs.clear());
    show_panel(view, if extent.jobs.is_empty() { Panel::Diff } else { Panel::Jobs });
}

pub fn unpin_extent(view: ViewSignals, place: usize) {
    let range = view.comparison.write().pinned.remove(place).range;
    unlabel_side(view, range);
}

/// A note that the user has written on the range stays in place of the label.
fn label_side(view: ViewSignals, range: Option<Interval>, place: usize) {
    let (Some(interval), mut marks) = (range, view.marks.write()) else { return };
    marks.retain(|mark| mark.interval != interval || mark.kept && !mark.note.is_empty());
    if !marks.iter().any(|mark| mark.interval == interval) {
        marks.push(Mark { interval, kept: true, note: Comparison::pinned_title(place, place + 1) });
    }
}

fn unlabel_side(view: ViewSignals, range: Option<Interval>) {
    let is_label =
        |note: &str| (0..FileSettings::SIDES.into()).any(|place| note == Comparison::pinned_title(place, place + 1));
    view.marks.update(|marks| marks.retain(|mark| Some(mark.interval) != range || !is_label(&mark.note)));
}

/// The baseline and the side in focus change places.
pub fn swap_sides(session: Session, view: ViewSignals) {
    let sides = untrack(|| session.sides());
    let mut comparison = view.comparison.get_untracked();
    if let Some(first) = comparison.pinned.first_mut() {
        let selected = Extent { range: view.range.get_untracked(), jobs: view.scope.get_untracked().jobs };
        let Extent { range, jobs } = std::mem::replace(first, selected.clone());
        unlabel_side(view, range);
        label_side(view, selected.range, 0);
        view.range.set(range);
        view.scope.update(|scope| scope.jobs = jobs);
        return view.comparison.set(comparison);
    }
    let pair = [sides[0], sides[comparison.focus(sides.len())]];
    let swap = |settings: &mut FileSettings| {
        settings.side = pair.iter().position(|&side| side == settings.side).map_or(settings.side, |at| pair[1 - at])
    };
    view.file_settings.update(|all| all.iter_mut().for_each(swap));
}

/// Files that were given as the baseline go, and further groups are switched off.
pub fn stop_comparing(session: Session, view: ViewSignals, updater: TraceUpdater) {
    while !view.comparison.read_untracked().pinned.is_empty() {
        unpin_extent(view, 0);
    }
    remove_baseline(session, view, updater);
    view.file_settings.update(|all| {
        let has_current = all.iter().any(|settings| settings.is_on() && settings.side == FileSettings::CURRENT);
        for settings in all.iter_mut().filter(|settings| settings.is_on() && settings.side > FileSettings::CURRENT) {
            if has_current { settings.status = FileStatus::Off } else { settings.side = FileSettings::CURRENT }
        }
    });
    if view.panel.get_untracked() == Panel::Diff && untrack(|| session.sides()).len() < 2 {
        view.panel.set(Panel::Table);
    }
}

/// A file on another side takes its whole side along.
pub fn shift_to_meet(view: ViewSignals, moved: usize, fixed: usize, by: i64) {
    view.file_settings.update(|all| {
        let side = Some(all[moved].side).filter(|&side| side != all[fixed].side);
        for (_, settings) in
            all.iter_mut().enumerate().filter(|(index, settings)| *index == moved || Some(settings.side) == side)
        {
            settings.shift = (settings.shift + by).clamp(-FileSettings::MAX_SHIFT, FileSettings::MAX_SHIFT);
        }
    });
}

/// A side that no file is on, if one is left.
pub fn free_side(view: ViewSignals) -> Option<u8> {
    let last = view.file_settings.read().iter().map(|settings| settings.side).max()?;
    Some(last + 1).filter(|&side| side < FileSettings::SIDES)
}
