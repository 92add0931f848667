//! All that one frame of the timeline shows.

use std::sync::Arc;

use api::{events::EventDetails, flows::PathSegment, scene::Scene, trace::Interval};
use leptos::prelude::*;
use view::{
    palette::Palette,
    ruler::Clock,
    state::Mark,
    viewport::{Hit, Viewport},
};

use crate::state::{derived::shown_clock, stores::Stores};

/// All that one frame shows.
pub struct Picture {
    pub viewport: Viewport,
    pub scene: Option<Arc<Scene>>,
    pub palette: Palette,
    pub selection: Option<Arc<EventDetails>>,
    pub hovered: Option<Hit>,
    pub range: Option<Interval>,
    pub marks: Vec<Mark>,
    pub segments: Option<Arc<Vec<PathSegment>>>,
    pub clock: Option<Clock>,
    /// The time that the ruler counts from, and that at which the trace ends.
    pub zero: i64,
    pub end: i64,
}

impl Picture {
    pub fn new(stores: Stores, viewport: Viewport, scene: Option<Arc<Scene>>, hovered: Option<Hit>) -> Self {
        let (view, palette) = (stores.view, stores.appearance.palette.get());
        Self {
            viewport,
            scene,
            palette,
            selection: view.selection.get(),
            hovered,
            range: view.range.get(),
            marks: view.marks.get(),
            segments: stores.timeline.segments.get(),
            clock: shown_clock(stores.session, stores.view),
            zero: 0,
            end: stores.session.duration(),
        }
    }

    /// For a page of its own, where nothing is selected. A critical path would dim all other pages.
    pub fn for_report(self, palette: Palette, zero: i64, is_only_page: bool) -> Self {
        let zero = if self.clock.is_some() { 0 } else { zero };
        Self { palette, zero, selection: None, range: None, segments: self.segments.filter(|_| is_only_page), ..self }
    }
}
