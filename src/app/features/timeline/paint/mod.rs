//! Paints the canvas, at most once a frame, from whatever scene is at hand.

mod arrows;
mod path;
pub mod picture;
mod time_axis;
mod tracks;

use leptos::prelude::*;
use view::{
    raster::PixelRows,
    viewport::{Hit, Viewport},
};

use self::picture::Picture;
use super::stage::TimelineContext;
use crate::ui::{
    painting,
    pen::{Pen, ThemeCache},
};

/// Returns whether the canvas shows exactly what the state asks for.
pub fn keep_painted(stage: TimelineContext, hovered: Memo<Option<Hit>>) -> Signal<bool> {
    let stores = stage.stores;
    let picture = move || {
        (
            Picture::new(stores, stage.viewport.get(), stage.scene.latest(), hovered.get()),
            stores.appearance.restyled.get(),
        )
    };
    let (mut theme, mut sheet) = (ThemeCache::default(), PixelRows::default());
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

impl Picture {
    /// `sheet` is room for pixels, worth keeping from frame to frame.
    pub fn draw(&self, pen: &Pen, sheet: &mut PixelRows) {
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
