//! A view that outlives a change of the trace's files, which numbers the tracks anew.

use std::collections::BTreeMap;

use super::{names::Files, read::read_settings, write::write_settings};
use crate::{
    analysis::Outline,
    model::{Placement, Presence, Window},
    view::state::SavedView,
};

/// It never leaves the page, so no limit applies to it.
#[derive(Clone, Debug, PartialEq)]
pub struct Snapshot {
    text: String,
    /// The text has it only to the nanosecond. None is the whole trace.
    window: Option<Window>,
    /// Where the view has each file that is not removed, by its id.
    pub files: BTreeMap<u32, Placement>,
}

impl Snapshot {
    pub fn new(view: &SavedView, outline: &Outline) -> Self {
        Self {
            text: write_settings(view, outline, Files::ById),
            window: view.window.filter(|&window| window != Window::whole(outline.summary.duration)),
            files: Self::files_of(outline, &view.placements),
        }
    }

    /// There is a placement for each member.
    pub fn files_of(outline: &Outline, placements: &[Placement]) -> BTreeMap<u32, Placement> {
        let files = outline.summary.members.iter().zip(placements).map(|(member, &placement)| (member.id, placement));
        files.filter(|(_, placement)| placement.presence != Presence::Removed).collect()
    }

    /// What was at its default follows the defaults of `outline`, and what names a file that is off waits for it.
    pub fn view(&self, outline: &Outline) -> SavedView {
        let initial = SavedView::initial(outline);
        let mut view = read_settings(&self.text, outline, &initial, Files::ById, usize::MAX).view;
        if let Some(window) = self.window {
            view.window = view.window.map(|_| window.within(outline.summary.duration));
        }
        view
    }
}
