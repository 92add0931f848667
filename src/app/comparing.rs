//! Choosing what is compared and merged, and lining files up.

use api::{
    events::EventSummary,
    query::{Comparison, Extent},
    trace::{FileSettings, FileStatus, Interval, TrackId},
};
use leptos::prelude::*;
use view::state::{Mark, Panel};

use crate::{
    loading::handed::Purpose,
    names::abridged,
    popup::menu_item,
    state::Viewer,
    widgets::{Action, action, heading, remark},
};

impl Viewer {
    /// What the view is narrowed to, if that can become a side.
    pub fn pinnable(self) -> Option<Extent> {
        let extent = Extent { range: self.view.range.get(), jobs: self.view.scope.get().jobs };
        let has_room = self.view.comparison.read().pinned.len() + 1 < FileSettings::SIDES.into();
        Some(extent).filter(|extent| has_room && *extent != Extent::default())
    }

    /// Whatever is selected next is compared with it.
    pub fn pin(self, extent: Extent) {
        let (view, place) = (self.view, self.view.comparison.read_untracked().pinned.len());
        self.label_side(extent.range, place);
        view.comparison.update(|comparison| comparison.pinned.push(extent.clone()));
        view.range.set(None);
        view.scope.update(|scope| scope.jobs.clear());
        self.show_panel(if extent.jobs.is_empty() { Panel::Diff } else { Panel::Jobs });
    }

    pub fn unpin(self, place: usize) {
        let range = self.view.comparison.write().pinned.remove(place).range;
        self.unlabel_side(range);
    }

    /// A note that the user has written on the range stays in place of the label.
    fn label_side(self, range: Option<Interval>, place: usize) {
        let (Some(interval), mut marks) = (range, self.view.marks.write()) else { return };
        marks.retain(|mark| mark.interval != interval || mark.kept && !mark.note.is_empty());
        if !marks.iter().any(|mark| mark.interval == interval) {
            marks.push(Mark { interval, kept: true, note: Comparison::pinned_title(place, place + 1) });
        }
    }

    fn unlabel_side(self, range: Option<Interval>) {
        let is_label = |note: &str| {
            (0..FileSettings::SIDES.into()).any(|place| note == Comparison::pinned_title(place, place + 1))
        };
        self.view.marks.update(|marks| marks.retain(|mark| Some(mark.interval) != range || !is_label(&mark.note)));
    }

    /// The baseline and the side in focus change places.
    pub fn swap_sides(self) {
        let (view, sides) = (self.view, untrack(|| self.sides()));
        let mut comparison = view.comparison.get_untracked();
        if let Some(first) = comparison.pinned.first_mut() {
            let selected = Extent { range: view.range.get_untracked(), jobs: view.scope.get_untracked().jobs };
            let Extent { range, jobs } = std::mem::replace(first, selected.clone());
            self.unlabel_side(range);
            self.label_side(selected.range, 0);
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
    pub fn stop_comparing(self) {
        while !self.view.comparison.read_untracked().pinned.is_empty() {
            self.unpin(0);
        }
        self.drop_baseline();
        self.view.file_settings.update(|all| {
            let has_current = all.iter().any(|settings| settings.is_on() && settings.side == FileSettings::CURRENT);
            for settings in all.iter_mut().filter(|settings| settings.is_on() && settings.side > FileSettings::CURRENT)
            {
                if has_current { settings.status = FileStatus::Off } else { settings.side = FileSettings::CURRENT }
            }
        });
        if self.view.panel.get_untracked() == Panel::Diff && untrack(|| self.sides()).len() < 2 {
            self.view.panel.set(Panel::Table);
        }
    }

    fn member_of(self, track: TrackId) -> Option<usize> {
        self.trace_info(|trace_info| {
            Some(trace_info.groups.iter().find(|group| group.tracks.iter().any(|it| it.id == track))?.info_index)
        })
    }

    /// A file on another side takes its whole side along.
    fn shift_to_meet(self, moved: usize, fixed: usize, by: i64) {
        self.view.file_settings.update(|all| {
            let side = Some(all[moved].side).filter(|&side| side != all[fixed].side);
            for (_, settings) in all.iter_mut().enumerate().filter(|it| it.0 == moved || Some(it.1.side) == side) {
                settings.shift = (settings.shift + by).clamp(-FileSettings::MAX_SHIFT, FileSettings::MAX_SHIFT);
            }
        });
    }

    /// For the menu of a slice. Lining up takes two: one to stay, and one to move.
    pub fn alignment_actions(self, slice: &EventSummary) -> Vec<(String, Action)> {
        let is_merged = self.view.file_settings.read().iter().filter(|settings| settings.is_on()).count() > 1;
        let Some(own) = self.member_of(slice.id.track).filter(|_| is_merged) else { return Vec::new() };
        let (landmark, chosen) = (self.updater.landmark, (slice.id, slice.name.clone(), slice.interval.start));
        let mut actions = Vec::new();
        if let Some((id, name, start)) = landmark.get_value()
            && let Some(other) = self.member_of(id.track).filter(|&it| it != own)
        {
            let by = start - slice.interval.start;
            actions.push((
                format!("Align this event with {}", abridged(&name)),
                action(move || self.shift_to_meet(own, other, by)),
            ));
        }
        let choose = move || {
            landmark.set_value(Some(chosen.clone()));
            self.hint.set(Some("Now right-click the slice in another file that should start at the same time."));
        };
        actions.push(("Align to this event".into(), action(choose)));
        actions
    }

    /// A side that no file is on, if one is left.
    pub fn free_side(self) -> Option<u8> {
        let last = self.view.file_settings.read().iter().map(|settings| settings.side).max()?;
        Some(last + 1).filter(|&side| side < FileSettings::SIDES)
    }
}

pub fn menu(viewer: Viewer) -> Vec<AnyView> {
    let pick = |text: &str, is_folder, purpose| {
        menu_item(viewer, text.into(), action(move || viewer.pick_several(is_folder, purpose)))
    };
    let (baseline, current) = (Purpose::Side(FileSettings::BASELINE), Purpose::Side(FileSettings::CURRENT));
    let has_baseline = viewer.sides().len() > 1;
    let stop = viewer
        .is_comparing()
        .then(|| menu_item(viewer, "Stop comparing".into(), action(move || viewer.stop_comparing())));
    let mut items = Vec::from_iter(stop);
    items.extend([
        heading(if has_baseline { "Add to the baseline" } else { "Compare with a baseline" }),
        pick("Baseline files…", false, baseline),
        pick("A baseline folder…", true, baseline),
        remark("Use several runs per side to distinguish a change from noise."),
    ]);
    items.extend(
        viewer.free_side().filter(|_| has_baseline).map(|side| pick("Another group…", false, Purpose::Side(side))),
    );
    if viewer.has_timeline() {
        items.push(heading("Compare parts of this trace"));
        items.push(match viewer.pinnable() {
            Some(extent) => {
                menu_item(viewer, "Compare with the selection".into(), action(move || viewer.pin(extent.clone())))
            }
            None => remark("Select the first range, and come back here."),
        });
    }
    items.extend([
        heading("Merge into this trace"),
        pick("More files…", false, current),
        pick("A folder…", true, current),
    ]);
    items
}
