//! The menu for comparing and merging, and the items that align files.

use api::{events::EventSummary, trace::FileSettings};
use leptos::prelude::*;

use crate::{
    actions::{
        compare::{free_side, pin_extent, pinnable_extent, shift_to_meet, stop_comparing},
        dropped_files::{Purpose, pick_several},
    },
    state::{derived::is_comparing, stores::Stores},
    ui::{
        names::abridged,
        popup::menu_item,
        widgets::{Action, action, heading, remark},
    },
};

/// For the menu of a slice. Lining up takes two: one to stay, and one to move.
pub fn alignment_actions(stores: Stores, slice: &EventSummary) -> Vec<(String, Action)> {
    let is_merged = stores.view.file_settings.read().iter().filter(|settings| settings.is_on()).count() > 1;
    let Some(own) = stores.session.file_of_track(slice.id.track).filter(|_| is_merged) else { return Vec::new() };
    let (landmark, chosen) = (stores.updater.landmark, (slice.id, slice.name.clone(), slice.interval.start));
    let mut actions = Vec::new();
    if let Some((id, name, start)) = landmark.get_value()
        && let Some(other) = stores.session.file_of_track(id.track).filter(|&file| file != own)
    {
        let by = start - slice.interval.start;
        actions.push((
            format!("Align this event with {}", abridged(&name)),
            action(move || shift_to_meet(stores.view, own, other, by)),
        ));
    }
    let choose = move || {
        landmark.set_value(Some(chosen.clone()));
        stores.notices.hint.set(Some("Now right-click the slice in another file that should start at the same time."));
    };
    actions.push(("Align to this event".into(), action(choose)));
    actions
}

pub fn compare_menu(stores: Stores) -> Vec<AnyView> {
    let pick = |text: &str, is_folder, purpose| {
        menu_item(stores.popups, text.into(), action(move || pick_several(stores, is_folder, purpose)))
    };
    let (baseline, current) = (Purpose::Side(FileSettings::BASELINE), Purpose::Side(FileSettings::CURRENT));
    let has_baseline = stores.session.sides().len() > 1;
    let stop = is_comparing(stores.session, stores.view).then(|| {
        menu_item(
            stores.popups,
            "Stop comparing".into(),
            action(move || stop_comparing(stores.session, stores.view, stores.updater)),
        )
    });
    let mut items = Vec::from_iter(stop);
    items.extend([
        heading(if has_baseline { "Add to the baseline" } else { "Compare with a baseline" }),
        pick("Baseline files…", false, baseline),
        pick("A baseline folder…", true, baseline),
        remark("Use several runs per side to distinguish a change from noise."),
    ]);
    items.extend(
        free_side(stores.view).filter(|_| has_baseline).map(|side| pick("Another group…", false, Purpose::Side(side))),
    );
    if stores.session.has_timeline() {
        items.push(heading("Compare parts of this trace"));
        items.push(match pinnable_extent(stores.view) {
            Some(extent) => menu_item(
                stores.popups,
                "Compare with the selection".into(),
                action(move || pin_extent(stores.view, extent.clone())),
            ),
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
