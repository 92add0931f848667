//! The view as an exported page stores it. It says nothing of the files that are left out.

use super::ListedFile;
use crate::{
    analysis::Outline,
    model::{Placement, Presence},
    view::{
        lots::{in_use, name_of},
        state::{SavedView, view_title},
        stored,
    },
};

pub struct ExportedView {
    /// The lots that the page opens.
    pub own: Vec<usize>,
    /// Those that it compares them with.
    pub baseline: Vec<usize>,
    pub title: String,
    pub state: String,
}

/// Whether `other` shows a file that is switched off now, and so stays out of the page.
fn loses_files(other: &SavedView, outline: &Outline) -> bool {
    let mut files = outline.summary.members.iter().zip(&other.placements);
    files.any(|(member, placement)| member.placement.presence == Presence::Off && placement.is_on())
}

/// For the user to read before saving: a line for each other view that the page cannot show as it is.
pub fn view_warnings(view: &SavedView, outline: &Outline) -> Vec<String> {
    let warning = |other: &SavedView| {
        format!(
            "The view \"{}\" uses files that are switched off in this one. They are left out, so it will show other \
             data. Its notes are kept.",
            view_title(other.number, &other.name)
        )
    };
    view.other_views.iter().filter(|other| loses_files(other, outline)).map(warning).collect()
}

/// `title` is the trace's, if it was given one.
pub fn exported_view(view: &SavedView, outline: &Outline, lots: &[ListedFile], title: Option<&str>) -> ExportedView {
    let is_kept: Vec<_> = outline.summary.members.iter().map(|member| member.placement.is_on()).collect();
    let kept: Vec<_> = (0..is_kept.len()).filter(|&index| is_kept[index]).collect();

    // From here on they describe the trace that the page will open.
    let (mut view, mut outline) = (view.clone(), outline.clone());
    let keep = |placements: &mut Vec<Placement>| {
        *placements = placements.iter().zip(&is_kept).filter(|(_, is_kept)| **is_kept).map(|(own, _)| *own).collect()
    };
    // What was last clicked may be a function that only a file that stays out has.
    let forget_selection = |view: &mut SavedView| {
        if kept.len() < is_kept.len() {
            (view.pick, view.pick_is_lit, view.lit_entry, view.sought_event) = (None, false, None, None);
            view.chain.clear();
        }
    };
    keep(&mut view.placements);
    forget_selection(&mut view);
    for other in &mut view.other_views {
        // Whoever opens the page has not seen the warning.
        if loses_files(other, &outline) {
            other.name = format!("{} (files left out)", view_title(other.number, &other.name));
        }
        keep(&mut other.placements);
        forget_selection(other);
        if !other.placements.iter().any(Placement::is_on) {
            other.placements.clone_from(&view.placements);
        }
    }
    outline.groups.iter_mut().for_each(|group| group.member = kept.partition_point(|&index| index < group.member));
    outline.summary.members.retain(|member| member.placement.is_on());

    let [own, baseline] = in_use(&outline.summary.members);
    let names: Vec<_> = own.iter().map(|&lot| &*lots[lot].name).collect();
    let title = title.map_or_else(|| name_of(&names), String::from);
    for member in outline.summary.members.iter_mut().filter(|member| own.binary_search(&(member.lot as usize)).is_ok())
    {
        member.given_side = Placement::CURRENT;
        // The page names a single file by the title.
        if let [only] = names[..] {
            member.name = [&title, member.name.strip_prefix(only).unwrap_or_default()].concat();
        }
    }
    ExportedView { own, baseline, title, state: stored::write(&view, &outline) }
}
