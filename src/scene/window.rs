//! The visible stretch of time, and how it maps to pixels.

use serde::{Deserialize, Serialize};

use super::SceneRequest;
use crate::model::Interval;

/// Nanoseconds from the start of the trace. They are floats so that zooming and panning are smooth.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Window {
    #[serde(rename = "startNs")]
    pub start: f64,
    #[serde(rename = "endNs")]
    pub end: f64,
}

const NARROWEST: f64 = 4.0;

impl Window {
    pub fn whole(duration: i64) -> Self {
        Self { start: 0.0, end: (duration as f64).max(NARROWEST) }
    }

    /// `interval` in the middle, with a margin.
    pub fn around(interval: Interval) -> Self {
        let margin = interval.duration() as f64 * 0.1;
        Self { start: interval.start as f64 - margin, end: interval.end as f64 + margin }
    }

    pub fn span(self) -> f64 {
        self.end - self.start
    }

    /// The time at `fraction` of the way across.
    pub fn at(self, fraction: f64) -> f64 {
        self.start + self.span() * fraction
    }

    pub fn fraction_of(self, time: f64) -> f64 {
        (time - self.start) / self.span()
    }

    #[must_use]
    pub fn panned(self, widths: f64) -> Self {
        Self { start: self.at(widths), end: self.at(1.0 + widths) }
    }

    #[must_use]
    pub fn centred_on(self, time: f64) -> Self {
        self.panned(self.fraction_of(time) - 0.5)
    }

    /// Multiplies the span by `factor`, keeping the time at `fraction` in its place.
    #[must_use]
    pub fn zoomed(self, factor: f64, fraction: f64) -> Self {
        let span = (self.span() * factor).max(self.narrowest().min(self.span()));
        let start = self.at(fraction) - span * fraction;
        if span == self.span() { self } else { Self { start, end: start + span } }
    }

    /// Far from zero a float runs out of digits, and a window must still have some to spare.
    fn narrowest(self) -> f64 {
        NARROWEST.max(self.end.abs() * 2f64.powi(-46))
    }

    /// Moved, and if need be resized, to lie within a trace.
    #[must_use]
    pub fn within(self, duration: i64) -> Self {
        let whole = Self::whole(duration);
        if self.span().is_nan() || self.span() >= whole.end {
            return whole;
        }
        let narrowest = Self { end: self.end.clamp(0.0, whole.end), ..self }.narrowest();
        let sized = if self.span() < narrowest * 0.99 {
            Self { start: self.at(0.5) - narrowest / 2.0, end: self.at(0.5) + narrowest / 2.0 }
        } else {
            self
        };
        let span = sized.span().max(narrowest);
        if sized.start < 0.0 {
            Self { start: 0.0, end: span }
        } else if sized.end > whole.end {
            Self { start: whole.end - span, end: whole.end }
        } else {
            sized
        }
    }
}

/// How far a scene reaches past each end of its window, in widths.
const MARGIN: f64 = 1.0 / 16.0;

/// From one source's clock to pixels. The large part of a time is taken off before it becomes a float.
pub(super) struct Axis {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_window_within_the_trace_is_left_alone_and_others_are_brought_in() {
        let window = |start, end| Window { start, end };
        assert_eq!(window(10.5, 20.25).within(100), window(10.5, 20.25));
        assert_eq!(window(-5.0, 15.0).within(100), window(0.0, 20.0));
        assert_eq!(window(95.0, 115.0).within(100), window(80.0, 100.0));
        assert_eq!(window(-50.0, 500.0).within(100), window(0.0, 100.0));
        assert_eq!(window(50.0, 50.0).within(100), window(48.0, 52.0));
        assert_eq!(window(f64::NAN, 1.0).within(100), window(0.0, 100.0));
        assert_eq!(window(1e300, 1e300).within(100), window(96.0, 100.0));
    }

    #[test]
    fn zooming_keeps_the_time_under_the_pointer_and_stops_at_nanoseconds() {
        let mut window = Window::whole(3_600_000_000_000);
        let pointed_at = window.at(0.3);
        for _ in 0..100 {
            window = window.zoomed(0.5, 0.3).within(3_600_000_000_000);
        }
        assert!((window.span() - NARROWEST).abs() < 0.01 && (window.at(0.3) - pointed_at).abs() < 0.1, "{window:?}");
    }
}
