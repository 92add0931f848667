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
