//! Paints a scene's rows into plain pixels.
//!
//! A dense screen has tens of thousands of shapes, too many for a canvas call each. A row of slices looks the
//! same at every height, so it is painted as one line here and stretched by the canvas.

use api::{
    scene::{RowContent, Shape, Step},
    trace::Color,
};

use crate::palette::{HEAT, Palette, Rgb};

/// From a scene's pixels to the screen's. They differ when the view has moved since the scene was asked for.
#[derive(Clone, Copy, Debug)]
pub struct Transform {
    pub scale: f64,
    pub offset: f64,
}

impl Transform {
    #[inline(always)]
    pub fn apply(self, x: f32) -> f64 {
        f64::from(x) * self.scale + self.offset
    }
}

type Pixel = [u8; 4];

const DIMMED_ALPHA: u8 = 64;
pub const PALE_ALPHA: u8 = 84;
/// The faintest that a column with anything in it gets.
const SPARSE_ALPHA: u32 = 140;
const COUNTER_AREA_ALPHA: u8 = 110;
/// In CSS pixels.
pub const INSTANT_RADIUS: f64 = 5.0;
const UNFINISHED_FADE: f64 = 60.0;

/// Bands of RGBA lines, one below the other.
#[derive(Default)]
pub struct PixelRows {
    width: usize,
    pixels: Vec<Pixel>,
}

pub struct Brush<'a> {
    pub palette: &'a Palette,
    pub transform: Transform,
    pub pixel_ratio: f64,
    pub searching: bool,
    /// Whether any shape may be dimmed.
    pub dims: bool,
    /// Where a counter's last value ends.
    pub end: f64,
}

impl PixelRows {
    pub fn reset(&mut self, width: usize) {
        self.width = width.max(1);
        self.pixels.clear();
    }

    pub fn lines(&self) -> usize {
        self.pixels.len() / self.width
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn line(&self, number: usize) -> &[Pixel] {
        &self.pixels[number * self.width..][..self.width]
    }

    pub fn bytes(&self) -> &[u8] {
        self.pixels.as_flattened()
    }

    /// Adds a band for a figure that is `height` pixels high on screen, and returns its lines.
    pub fn paint(
        &mut self,
        figure: &RowContent,
        height: usize,
        is_heat: bool,
        brush: &Brush,
    ) -> std::ops::Range<usize> {
        let is_flat = is_heat || matches!(figure, RowContent::Slices(_));
        let (first, lines) = (self.lines(), if is_flat { 1 } else { height.max(1) });
        self.pixels.resize((first + lines) * self.width, [0; 4]);
        let mut band = Band { pixels: &mut self.pixels[first * self.width..], width: self.width, height: lines };
        match figure {
            RowContent::Slices(shapes) => band.slices(shapes, brush),
            RowContent::Instants(shapes) => band.instants(shapes, brush),
            RowContent::Counter { steps, .. } if is_heat => band.heat(steps, brush),
            RowContent::Counter { color, zero, steps } => band.counter(*color, *zero, steps, brush),
        }
        first..first + lines
    }
}

struct Band<'a> {
    pixels: &'a mut [Pixel],
    width: usize,
    height: usize,
}

#[inline(always)]
fn with_alpha([red, green, blue]: Rgb, alpha: u8) -> Pixel {
    [red, green, blue, alpha]
}

impl Band<'_> {
    #[inline(always)]
    fn column(&self, x: f64) -> usize {
        ((x + 0.5) as usize).min(self.width)
    }

    #[inline(always)]
    fn fill(&mut self, line: usize, left: f64, right: f64, pixel: Pixel) {
        let (left, right) = (self.column(left), self.column(right));
        self.pixels[line * self.width..][left..right.max(left)].fill(pixel);
    }

    fn slices(&mut self, shapes: &[Shape], brush: &Brush) {
        // Matches go over the rest, and narrow slices over wide ones, so that each keeps a pixel.
        for dimmed in [true, false].into_iter().filter(|&dimmed| brush.dims || !dimmed) {
            for shape in shapes {
                if (shape.fill == 0 || shape.is_pale()) && shape.is_dimmed() == dimmed {
                    self.wide_slice(shape, brush);
                }
            }
            for shape in shapes {
                if shape.fill > 0 && !shape.is_pale() && shape.is_dimmed() == dimmed {
                    self.narrow_slices(shape, brush);
                }
            }
        }
    }

    #[inline(always)]
    fn wide_slice(&mut self, shape: &Shape, brush: &Brush) {
        let (left, right) = (brush.transform.apply(shape.left), brush.transform.apply(shape.right));
        let alpha = match (shape.is_dimmed(), shape.is_pale() && !brush.searching) {
            (true, _) if shape.is_pale() => DIMMED_ALPHA / 3,
            (true, _) => DIMMED_ALPHA,
            (_, true) => PALE_ALPHA,
            _ => u8::MAX,
        };
        let gap = if right - left >= 5.0 * brush.pixel_ratio { brush.pixel_ratio.floor().max(1.0) } else { 0.0 };
        let right = (right - gap).max(left + 1.0);
        self.fill(0, left, right, with_alpha(brush.palette.fill(shape.color), alpha));
        if shape.is_unfinished() {
            let length = (UNFINISHED_FADE * brush.pixel_ratio).min(right - left);
            for x in self.column(right - length)..self.column(right) {
                self.pixels[x][3] = (f64::from(alpha) * (0.1 + 0.9 * (right - x as f64) / length).min(1.0)) as u8;
            }
        }
        if shape.has_begun_earlier() {
            let length = (UNFINISHED_FADE * brush.pixel_ratio).min(right - left);
            for x in self.column(left)..self.column(left + length) {
                self.pixels[x][3] =
                    (f64::from(self.pixels[x][3]) * (0.2 + 0.8 * (x as f64 - left) / length).min(1.0)) as u8;
            }
        }
    }

    #[inline(always)]
    fn narrow_slices(&mut self, shape: &Shape, brush: &Brush) {
        let is_match = brush.searching && !shape.is_dimmed();
        let alpha = match (shape.is_dimmed(), is_match) {
            (true, _) => DIMMED_ALPHA,
            (_, true) => u8::MAX,
            _ => (SPARSE_ALPHA + u32::from(shape.fill) * (255 - SPARSE_ALPHA) / 255) as u8,
        };
        let left = brush.transform.apply(shape.left);
        let width = if is_match { 2.0 * brush.pixel_ratio } else { brush.transform.scale.max(1.0) };
        for x in self.column(left)..self.column(left + width) {
            // A lone sliver in the fill's pale colour would be lost in the background.
            let is_alone = self.pixels[x.saturating_sub(1)][3] == 0 && self.pixels[x][3] == 0;
            let stands_out = is_match || is_alone && shape.fill < 128;
            let color = if stands_out { brush.palette.line(shape.color) } else { brush.palette.fill(shape.color) };
            self.pixels[x] = with_alpha(color, alpha.max(self.pixels[x][3]));
        }
    }

    /// Diamonds.
    fn instants(&mut self, shapes: &[Shape], brush: &Brush) {
        let middle = self.height as f64 / 2.0;
        let radius = (INSTANT_RADIUS * brush.pixel_ratio).min(middle + 1.0);
        let dimmed_first =
            shapes.iter().filter(|shape| shape.is_dimmed()).chain(shapes.iter().filter(|shape| !shape.is_dimmed()));
        for shape in dimmed_first {
            let x = brush.transform.apply(shape.left).floor() + 0.5;
            let pixel =
                with_alpha(brush.palette.line(shape.color), if shape.is_dimmed() { DIMMED_ALPHA } else { u8::MAX });
            for line in 0..self.height {
                let reach = (radius - (line as f64 + 0.5 - middle).abs()) * 0.8;
                self.fill(line, x - reach, x + reach, pixel);
            }
        }
    }

    fn heat(&mut self, steps: &[Step], brush: &Brush) {
        let x = |step: &Step| brush.transform.apply(step.x);
        for (number, step) in steps.iter().enumerate() {
            let (left, right) = (x(step), steps.get(number + 1).map_or(brush.end, x));
            for (share, right) in [(step.last, right), (step.high, left + 1.0)] {
                let color = HEAT.iter().rfind(|&&(threshold, _)| share > threshold);
                color.inspect(|&&(_, color)| self.fill(0, left, right, with_alpha(color, u8::MAX)));
            }
        }
    }

    /// The area between zero and the value, under a line that takes in every column's extremes.
    fn counter(&mut self, color: Color, zero: f32, steps: &[Step], brush: &Brush) {
        let (area, line) =
            (with_alpha(brush.palette.fill(color), COUNTER_AREA_ALPHA), with_alpha(brush.palette.line(color), u8::MAX));
        let thickness = (brush.pixel_ratio.round() as usize).clamp(1, self.height);
        let room = (self.height - thickness) as f32;
        let y = |height: f32| ((1.0 - height.clamp(0.0, 1.0)) * room).round() as usize;
        let x = |step: &Step| brush.transform.apply(step.x);

        for (number, step) in steps.iter().enumerate().filter(|&(_, step)| !step.last.is_nan()) {
            let (left, right) = (x(step), steps.get(number + 1).map_or(brush.end, x));
            let (level, base) = (y(step.last), y(zero));
            (level.min(base)..level.max(base) + thickness).for_each(|row| self.fill(row, left, right, area));
            (level..level + thickness).for_each(|row| self.fill(row, left, right, line));
        }
        let mut before = None;
        for step in steps.iter().filter(|step| step.high.is_finite()) {
            let previous = before.replace(step.last).unwrap_or(step.last);
            let rows = y(step.high.max(previous))..y(step.low.min(previous)) + thickness;
            rows.for_each(|row| self.fill(row, x(step), x(step) + thickness as f64, line));
        }
    }
}
