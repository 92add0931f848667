//! Where the reader is in a tour. Its steps are the page's elements, or else the view's own.

use leptos::prelude::*;
use view::{open_trace::OpenedBy, state::ViewState};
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
    pub arrival: RwSignal<Option<ViewState>>,
}

impl Tour {
    /// The page's steps and picture say nothing of a file that the reader has opened.
    pub fn is_of_page(session: Session) -> bool {
        session.trace.with(|trace| trace.as_ref().is_none_or(|trace| trace.opener == OpenedBy::Page))
    }

    pub fn page_step(self) -> Option<Element> {
        self.page_steps.read_untracked().get(self.page_place.get_untracked()).cloned()
    }
}
