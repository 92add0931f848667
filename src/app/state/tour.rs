//! Where the reader is in a tour. Its steps are the page's elements, or else the view's own.

use std::sync::Arc;

use leptos::prelude::*;
use view::{
    open_trace::{OpenTrace, OpenedBy},
    state::ViewState,
};
use web_sys::Element;

use super::session::Session;

#[derive(Clone, Copy, Default)]
pub struct Tour {
    /// The host's `<spanloom-step>` children.
    pub page_steps: RwSignal<Vec<Element>, LocalStorage>,
    /// The one of those that is shown.
    pub page_place: RwSignal<usize>,
    /// The host's picture, which stands in for the viewer until that is ready, and in print.
    pub poster: RwSignal<Option<Element>, LocalStorage>,
    /// The one of the view's own steps that was last gone to.
    pub own_place: RwSignal<Option<usize>>,
    /// The step as it was once it was drawn. The reader has left it if the view differs.
    pub view_at_step: RwSignal<Option<ViewState>>,
    /// The number of the page's own load. Undo and a stopped query open that trace again as the user's.
    pub page_load: RwSignal<Option<u32>>,
}

impl Tour {
    /// The page's steps and picture say nothing of a file that the reader has opened.
    pub fn shows_page_trace(self, session: Session) -> bool {
        let is_of_page =
            |trace: &Arc<OpenTrace>| trace.opener == OpenedBy::Page || self.page_load.get() == Some(trace.load);
        session.trace.read().as_ref().is_none_or(is_of_page)
    }

    /// The present view counts as this one of the view's own steps.
    pub fn arrive(self, place: Option<usize>) {
        self.own_place.set(place);
        self.view_at_step.set(None);
    }

    pub fn page_step(self) -> Option<Element> {
        self.page_steps.read_untracked().get(self.page_place.get_untracked()).cloned()
    }
}
