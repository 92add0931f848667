//! Paints the canvas, at most once a frame, from whatever scene is at hand.

mod arrows;
mod path;
mod time_axis;
mod tracks;

use std::sync::Arc;

use api::{events::EventDetails, flows::PathSegment, scene::Scene, trace::Interval};
use leptos::prelude::*;
use view::{
    palette::Palette,
    raster::Sheet,
    state::Mark,
    viewport::{Hit, Viewport},
};

use super::Stage;
use crate::{
    state::{derived::raw_clock, stores::Stores},
    ui::{
        painting,
        pen::{Pen, ThemeCache},
    },
};

/// All that one frame shows.
pub struct Picture {
    viewport: Viewport,
    scene: Option<Arc<Scene>>,
    palette: Palette,
    selection: Option<Arc<EventDetails>>,
    hovered: Option<Hit>,
    range: Option<Interval>,
    marks: Vec<Mark>,
    segments: Option<Arc<Vec<PathSegment>>>,
    clock: Option<i64>,
    /// The time that the ruler counts from, and that at which the trace ends.
    zero: i64,
    end: i64,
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
            clock: raw_clock(stores.session, stores.view),
            zero: 0,
            end: stores.session.duration(),
        }
    }

    /// For a page of its own, where nothing is selected. A critical path would dim all other pages.
    pub fn on_paper(self, palette: Palette, zero: i64, is_only_page: bool) -> Self {
        let zero = if self.clock.is_some() { 0 } else { zero };
        Self { palette, zero, selection: None, range: None, segments: self.segments.filter(|_| is_only_page), ..self }
    }

    /// `sheet` is room for pixels, worth keeping from frame to frame.
    pub fn draw(&self, pen: &Pen, sheet: &mut Sheet) {
        let Some(scene) = &self.scene else { return };
        time_axis::grid_and_ruler(pen, &self.viewport, self.clock, self.zero);
        tracks::paint(pen, self, scene, sheet);
        match &self.segments {
            Some(segments) => path::paint(pen, &self.viewport, segments),
            None => arrows::paint(pen, self, scene),
        }
        arrows::of_selection(pen, self);
        time_axis::marks_and_range(pen, self);
    }
}

/// Returns whether the canvas shows exactly what the state asks for.
pub fn keep_painted(stage: Stage, hovered: Memo<Option<Hit>>) -> Signal<bool> {
    let stores = stage.stores;
    let picture = move || {
        (
            Picture::new(stores, stage.viewport.get(), stage.scene.latest(), hovered.get()),
            stores.appearance.restyled.get(),
        )
    };
    let (mut theme, mut sheet) = (ThemeCache::default(), Sheet::default());
    let is_painted = painting::keep_painted(picture, move |(picture, restyled)| {
        let Viewport { width, height, pixel_ratio, .. } = picture.viewport;
        // Until a new trace has a scene, the old pixels are less jarring than none.
        if let Some(canvas) =
            stage.canvas.get_untracked().filter(|_| picture.scene.is_some() && width.min(height) >= 1.0)
        {
            theme.paint(&canvas, *restyled, (width, height), pixel_ratio, &mut |pen| picture.draw(pen, &mut sheet));
        }
    });
    Signal::derive(move || stage.scene.is_current() && is_painted.get())
}
