//! Takes the live view along when the trace's files change.

use api::trace::TraceInfo;

use super::snapshot::Snapshot;
use crate::state::{ViewState, shift_of_zero};

/// The same view of `new`, in which tracks have other numbers and zero may have moved.
pub fn carry_over(view: &ViewState, old: &TraceInfo, new: &TraceInfo) -> ViewState {
    let mut view = view.clone().following(old, new);
    // Zero moves in the other views too only if it is not this view's own settings for the files that moved it.
    let has_new_files =
        new.summary.file_infos.last().map(|last| last.id) > old.summary.file_infos.last().map(|last| last.id);
    if has_new_files && shift_of_zero(old, new) != 0 {
        view.kept_views().for_each(|kept| *kept = std::mem::take(kept).following(old, new));
    }
    Snapshot::new(&view, old).view(new)
}

/// A link's view is shown before its baseline has come, and the user may change it meanwhile. `shown` is that view,
/// `edited` is what the user made of it, and `complete` is the link's view with the baseline. The user's changes win.
pub fn keep_edits(shown: &ViewState, edited: &ViewState, complete: &ViewState) -> ViewState {
    let mut view = complete.clone();
    macro_rules! take_if_edited {
        ($($($field:ident).+),*) => {
            $(if edited.$($field).+ != shown.$($field).+ { view.$($field).+ = Clone::clone(&edited.$($field).+) })*
        };
    }
    macro_rules! take_each_field {
        ($($(#[$meta:meta])* $name:ident: $type:ty,)*) => { take_if_edited!($($name),*) };
    }
    crate::view_fields!(take_each_field);

    // These may name the baseline's tracks, which only `complete` has.
    let [old, new, link] = [shown, edited, complete].map(|view| &view.arrangement);
    view.arrangement.pinned = merged(&old.pinned, &new.pinned, &link.pinned);
    view.arrangement.dropped_groups = merged(&old.dropped_groups, &new.dropped_groups, &link.dropped_groups);
    view.arrangement.dropped_groups.sort_unstable();
    view.arrangement.folded_tracks = merged(&old.folded_tracks, &new.folded_tracks, &link.folded_tracks);
    view.arrangement.collapsed_groups = merged(&old.collapsed_groups, &new.collapsed_groups, &link.collapsed_groups);
    let [old, new, link] = [shown, edited, complete].map(|view| &view.scope);
    view.scope.tracks = merged(&old.tracks, &new.tracks, &link.tracks);
    view.scope.tracks.sort_unstable();
    view.scope.groups_off = merged(&old.groups_off, &new.groups_off, &link.groups_off);
    view.scope.groups_off.sort_unstable();
    // The link's own marks are relative to the zero that the trace has only now.
    for mark in view.marks.iter_mut().filter(|_| edited.marks != shown.marks) {
        let own = shown.marks.iter().zip(&complete.marks).find(|(old, _)| *old == mark);
        mark.interval = own.map_or(mark.interval, |(_, link)| link.interval);
    }
    view
}

/// `complete`, with what the user has added and without what they have taken away.
fn merged<'a, T, C>(shown: &'a C, edited: &'a C, complete: &'a C) -> C
where
    T: Copy + Eq + std::hash::Hash + 'a,
    C: FromIterator<T>,
    &'a C: IntoIterator<Item = &'a T>,
{
    let [old, new, link] = [shown, edited, complete].map(foldhash::HashSet::<&T>::from_iter);
    let kept = complete.into_iter().filter(|item| new.contains(item) || !old.contains(item));
    let added = edited.into_iter().filter(|item| !old.contains(item) && !link.contains(item));
    kept.chain(added).copied().collect()
}
