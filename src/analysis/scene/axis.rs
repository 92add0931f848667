//! How times map to pixels.

use api::{scene::SceneRequest, trace::Interval};

/// How far a scene reaches past each end of its window, in widths.
const MARGIN: f64 = 1.0 / 16.0;

/// From one file's clock to pixels. The large part of a time is taken off before it becomes a float.
pub(crate) struct Axis {
    /// The whole nanosecond at or before the window's start, and how far before.
    anchor: i64,
    lead: f64,
    pixels_per_ns: f64,
    /// Columns are counted from the start of the trace, so that they keep their contents while the view pans.
    column_phase: f64,
    width: f64,
    pub pixel_ratio: f64,
    /// The window and its margins.
    pub covered: Interval,
}

impl Axis {
    pub fn new(request: &SceneRequest, origin: i64) -> Self {
        let SceneRequest { window, width, pixel_ratio, .. } = *request;
        let covered = Interval { start: window.at(-MARGIN).floor() as i64, end: window.at(1.0 + MARGIN).ceil() as i64 };
        let pixels_per_ns = width / window.span();
        Self {
            anchor: origin.saturating_add(window.start.floor() as i64),
            lead: window.start - window.start.floor(),
            pixels_per_ns,
            column_phase: window.start * pixels_per_ns,
            width,
            pixel_ratio,
            covered: covered.shifted(origin),
        }
    }

    #[inline]
    pub fn exact_x(&self, time: i64) -> f64 {
        (time.wrapping_sub(self.anchor) as f64 - self.lead) * self.pixels_per_ns
    }

    /// Held near the window, where an `f32` is still precise.
    #[inline]
    pub fn x(&self, time: i64) -> f32 {
        self.exact_x(time).max(-self.width).min(2.0 * self.width) as f32
    }

    #[inline]
    pub fn pixels(&self, duration: i64) -> f64 {
        duration as f64 * self.pixels_per_ns
    }

    /// The left edge of the column that holds `time`, and the first time of the next column.
    #[inline]
    pub fn column(&self, time: i64, column_width: f64) -> (f64, i64) {
        let phase = self.column_phase - (self.column_phase / column_width).floor() * column_width;
        let left = ((self.exact_x(time) + phase) / column_width).floor() * column_width - phase;
        let next = ((left + column_width) / self.pixels_per_ns + self.lead).ceil() as i64;
        (left, self.anchor.saturating_add(next).max(time + 1))
    }
}
