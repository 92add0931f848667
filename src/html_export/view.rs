//! The view as an exported page stores it. It says nothing of the files that are left out.

use super::ListedFile;
use crate::{
    analysis::Outline,
    model::Placement,
    view::{
        lots::{in_use, name_of},
        state::SavedView,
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

/// `title` is the trace's, if it was given one.
pub fn exported_view(view: &SavedView, outline: &Outline, lots: &[ListedFile], title: Option<&str>) -> ExportedView {
    let is_kept: Vec<_> = outline.summary.members.iter().map(|member| member.placement.is_on()).collect();
    let kept: Vec<_> = (0..is_kept.len()).filter(|&index| is_kept[index]).collect();

    // From here on they describe the trace that the page will open.
    let (mut view, mut outline) = (view.clone(), outline.clone());
    let keep = |placements: &mut Vec<Placement>| {
        *placements = placements.iter().zip(&is_kept).filter(|(_, is_kept)| **is_kept).map(|(own, _)| *own).collect()
    };
    keep(&mut view.placements);
    view.other_views.iter_mut().for_each(|other| keep(&mut other.placements));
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
