//! What the timeline has worked out that others need too.

use std::sync::Arc;

use api::{
    flows::PathSegment,
    trace::{TrackId, Window},
};
use leptos::prelude::*;

/// A smooth move of the timeline. The view has its new window from the start.
#[derive(Clone, Copy)]
pub struct Transition {
    pub from: Window,
    pub to: Window,
    /// From 0 to 1.
    pub progress: f64,
}

#[derive(Clone, Copy, Default)]
pub struct TimelineState {
    /// How far the tracks can be scrolled at their present size.
    pub max_scroll: StoredValue<f64>,
    /// The order of the tracks, if they are sorted by their flows.
    pub order: RwSignal<Option<Arc<Vec<TrackId>>>>,
    /// The tracks of which the filter keeps anything, if the others are hidden.
    pub kept: RwSignal<Option<Vec<TrackId>>>,
    /// The critical path in the window.
    pub segments: RwSignal<Option<Arc<Vec<PathSegment>>>>,
    /// The timeline scrolls to this track and row whenever it is set.
    pub revealed: RwSignal<Option<(TrackId, u32)>>,
    pub transition: RwSignal<Option<Transition>>,
}
