//! The named views of one trace.

use leptos::prelude::*;
use view::{
    state::ViewState,
    stored::{read::MAX_VIEWS, snapshot::Snapshot},
};

use super::{record::record_step, update_queue::restore_with_files};
use crate::state::stores::Stores;

/// The number and the name of each view, in the order in which they were made.
pub fn view_names(stores: Stores) -> Vec<(u32, String)> {
    let mut views: Vec<_> =
        stores.view.other_views.with(|others| others.iter().map(|view| (view.number, view.name.clone())).collect());
    let number = stores.view.number.get();
    views.insert(views.partition_point(|&(other, _)| other < number), (number, stores.view.name.get()));
    views
}

/// `change` gets the present view and the others, and gives the next.
fn change_view(stores: Stores, change: impl FnOnce(ViewState, &mut Vec<ViewState>) -> ViewState) {
    let mut present = untrack(|| stores.view.save());
    let (mut others, tour) = (std::mem::take(&mut present.other_views), std::mem::take(&mut present.tour));
    let next = change(present, &mut others);
    show_kept_view(stores, ViewState { other_views: others, tour, ..next });
}

/// It may have the files elsewhere than they are now.
pub fn show_kept_view(stores: Stores, next: ViewState) {
    let Some(trace) = stores.session.trace.get_untracked() else { return };
    stores.moves.cancel();
    // Its times are relative to its own settings for the files, and must not move when that is applied.
    let moves_files = next.file_settings != trace.trace_info.file_settings();
    let snapshot = moves_files.then(|| Snapshot::new(&next, &trace.trace_info));
    stores.view.restore(next);
    record_step(stores);
    snapshot
        .into_iter()
        .for_each(|snapshot| restore_with_files(stores.session, stores.updater, stores.notices, snapshot));
}

pub fn switch_view(stores: Stores, number: u32) {
    change_view(stores, |present, others| {
        others.insert(others.partition_point(|view| view.number < present.number), present);
        others.remove(others.iter().position(|view| view.number == number).unwrap_or(0))
    });
}

/// It starts as a copy of the present one.
pub fn add_view(stores: Stores) {
    let numbers: Vec<_> = untrack(|| view_names(stores)).into_iter().map(|(number, _)| number).collect();
    if numbers.len() > MAX_VIEWS {
        return stores
            .notices
            .error
            .set(Some(format!("A trace can have {MAX_VIEWS} additional views. Delete one first.")));
    }
    // A stored view has 16 bits for it.
    let mut candidates = (numbers.last().map_or(0, |last| last + 1)..=u16::MAX.into()).chain(0..);
    let number = candidates.find(|number| !numbers.contains(number)).unwrap_or_default();
    change_view(stores, |present, others| {
        let copy = ViewState { number, name: String::new(), ..present.clone() };
        others.insert(others.partition_point(|view| view.number < present.number), present);
        copy
    });
}

pub fn remove_view(stores: Stores) {
    change_view(stores, |present, others| others.pop().unwrap_or(present));
}
