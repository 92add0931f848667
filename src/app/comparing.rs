//! Choosing what is compared and merged, and lining files up.

use leptos::prelude::*;
use spanloom::{
    analysis::{Brief, Comparison, Extent},
    model::{Interval, Placement, Presence, TrackId},
};

use crate::{
    loading::Purpose,
    names::abridged,
    popup::menu_item,
    state::{Mark, Panel, Viewer},
    widgets::{Action, action, heading, remark},
};

impl Viewer {
    /// What the view is narrowed to, if that can become a side.
    pub fn pinnable(self) -> Option<Extent> {
        let extent = Extent { range: self.view.range.get(), episodes: self.view.lens.get().episodes };
        let has_room = self.view.comparison.read().pinned.len() + 1 < Placement::SIDES.into();
        Some(extent).filter(|it| has_room && *it != Extent::default())
    }

    /// Whatever is selected next is compared with it.
    pub fn pin(self, extent: Extent) {
        let (view, place) = (self.view, self.view.comparison.read_untracked().pinned.len());
        self.label_side(extent.range, place);
        view.comparison.update(|it| it.pinned.push(extent.clone()));
        view.range.set(None);
        view.lens.update(|lens| lens.episodes.clear());
        self.show_panel(if extent.episodes.is_empty() { Panel::Changes } else { Panel::Episodes });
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
        let is_label =
            |note: &str| (0..Placement::SIDES.into()).any(|place| note == Comparison::pinned_title(place, place + 1));
        self.view.marks.update(|marks| marks.retain(|mark| Some(mark.interval) != range || !is_label(&mark.note)));
    }

    /// The baseline and the side in focus change places.
    pub fn swap_sides(self) {
        let (view, sides) = (self.view, untrack(|| self.sides()));
        let mut comparison = view.comparison.get_untracked();
        if let Some(first) = comparison.pinned.first_mut() {
            let selected = Extent { range: view.range.get_untracked(), episodes: view.lens.get_untracked().episodes };
            let Extent { range, episodes } = std::mem::replace(first, selected.clone());
            self.unlabel_side(range);
            self.label_side(selected.range, 0);
            view.range.set(range);
            view.lens.update(|lens| lens.episodes = episodes);
            return view.comparison.set(comparison);
        }
        let pair = [sides[0], sides[comparison.focus(sides.len())]];
        let swap = |it: &mut Placement| {
            it.side = pair.iter().position(|&side| side == it.side).map_or(it.side, |at| pair[1 - at])
        };
        view.placements.update(|all| all.iter_mut().for_each(swap));
    }

    /// Files that were given as the baseline go, and further groups are switched off.
    pub fn stop_comparing(self) {
        while !self.view.comparison.read_untracked().pinned.is_empty() {
            self.unpin(0);
        }
        self.drop_baseline();
        self.view.placements.update(|all| {
            let has_current = all.iter().any(|it| it.is_on() && it.side == Placement::CURRENT);
            for placement in all.iter_mut().filter(|it| it.is_on() && it.side > Placement::CURRENT) {
                if has_current { placement.presence = Presence::Off } else { placement.side = Placement::CURRENT }
            }
        });
        if self.view.panel.get_untracked() == Panel::Changes && untrack(|| self.sides()).len() < 2 {
            self.view.panel.set(Panel::Table);
        }
    }

    fn member_of(self, track: TrackId) -> Option<usize> {
        self.outline(|it| Some(it.groups.iter().find(|group| group.tracks.iter().any(|it| it.id == track))?.member))
    }

    /// A file on another side takes its whole side along.
    fn shift_to_meet(self, moved: usize, fixed: usize, by: i64) {
        self.view.placements.update(|all| {
            let side = Some(all[moved].side).filter(|&side| side != all[fixed].side);
            for (_, placement) in all.iter_mut().enumerate().filter(|it| it.0 == moved || Some(it.1.side) == side) {
                placement.shift = (placement.shift + by).clamp(-Placement::LARGEST_SHIFT, Placement::LARGEST_SHIFT);
            }
        });
    }

    /// For the menu of a slice. Lining up takes two: one to stay, and one to move.
    pub fn alignment_actions(self, slice: &Brief) -> Vec<(String, Action)> {
        let is_merged = self.view.placements.read().iter().filter(|it| it.is_on()).count() > 1;
        let Some(own) = self.member_of(slice.id.track).filter(|_| is_merged) else { return Vec::new() };
        let (landmark, chosen) = (self.reviser.landmark, (slice.id, slice.name.clone(), slice.interval.start));
        let mut actions = Vec::new();
        if let Some((id, name, start)) = landmark.get_value()
            && let Some(other) = self.member_of(id.track).filter(|&it| it != own)
        {
            let by = start - slice.interval.start;
            actions.push((
                format!("Move this to start with {}", abridged(&name)),
                action(move || self.shift_to_meet(own, other, by)),
            ));
        }
        let choose = move || {
            landmark.set_value(Some(chosen.clone()));
            self.hint.set(Some("Now right-click the slice of another file that should start with it."));
        };
        actions.push(("Line another file up with this".into(), action(choose)));
        actions
    }

    /// A side that no file is on, if one is left.
    pub fn free_side(self) -> Option<u8> {
        let last = self.view.placements.read().iter().map(|it| it.side).max()?;
        Some(last + 1).filter(|&side| side < Placement::SIDES)
    }
}

pub fn menu(viewer: Viewer) -> Vec<AnyView> {
    let pick = |text: &str, is_folder, purpose| {
        menu_item(viewer, text.into(), action(move || viewer.pick_several(is_folder, purpose)))
    };
    let (baseline, current) = (Purpose::Side(Placement::BASELINE), Purpose::Side(Placement::CURRENT));
    let has_baseline = viewer.sides().len() > 1;
    let stop = viewer
        .is_comparing()
        .then(|| menu_item(viewer, "Stop comparing".into(), action(move || viewer.stop_comparing())));
    let mut items = Vec::from_iter(stop);
    items.extend([
        heading(if has_baseline { "Add to the baseline" } else { "Compare with a baseline" }),
        pick("Baseline files…", false, baseline),
        pick("A baseline folder…", true, baseline),
        remark("Several runs a side tell a change from noise."),
    ]);
    items.extend(
        viewer.free_side().filter(|_| has_baseline).map(|side| pick("A further group…", false, Purpose::Side(side))),
    );
    if viewer.has_timeline() {
        items.push(heading("Compare parts of this trace"));
        items.push(match viewer.pinnable() {
            Some(extent) => {
                menu_item(viewer, "Compare with what is selected".into(), action(move || viewer.pin(extent.clone())))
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
