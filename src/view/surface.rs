//! What a picture is drawn on: a canvas, or an SVG file. Lengths are CSS pixels.

use std::ops::Range;

use crate::raster::PixelRows;

pub type Point = (f64, f64);

pub trait Surface {
    /// Of all that follows.
    fn color(&self, color: &str, alpha: f64);
    fn rect(&self, corner: Point, size: Point);
    fn rounded_rect(&self, corner: Point, size: Point, radius: f64);
    fn triangle(&self, corners: [Point; 3]);
    /// Of the curves that follow.
    fn stroke(&self, color: &str, thickness: f64);
    /// A cubic Bézier.
    fn curve(&self, points: [Point; 4]);
    fn text(&self, text: &str, baseline_start: Point);
    /// Until [`Self::unclip`], nothing outside these heights gets through.
    fn clip(&self, heights: Range<f64>);
    fn unclip(&self);
    /// Stretches each band, some lines of the sheet, over some heights.
    fn bands(&self, sheet: &PixelRows, width: f64, bands: &[(Range<usize>, Range<f64>)]);
}

/// In pixels. Safari on iOS leaves a larger canvas blank.
pub const MAX_CANVAS_AREA: f64 = 4096.0 * 4096.0;

/// `ratio`, or less if a canvas of this size would have too many pixels.
pub fn affordable_ratio(ratio: f64, (width, height): Point) -> f64 {
    // Each side is rounded to whole pixels.
    ratio.min((MAX_CANVAS_AREA / ((width + 2.0) * (height + 2.0))).sqrt())
}
