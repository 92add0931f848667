//! The visible stretch of time.

use serde::{Deserialize, Serialize};

use super::time::Interval;

/// Nanoseconds from the start of the trace. They are floats so that zooming and panning are smooth.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Window {
    #[serde(rename = "startNs")]
    pub start: f64,
    #[serde(rename = "endNs")]
    pub end: f64,
}

const MIN_WIDTH: f64 = 4.0;

impl Window {
    pub fn whole(duration: i64) -> Self {
        Self { start: 0.0, end: (duration as f64).max(MIN_WIDTH) }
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
        MIN_WIDTH.max(self.end.abs() * 2f64.powi(-46))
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
        assert!((window.span() - MIN_WIDTH).abs() < 0.01 && (window.at(0.3) - pointed_at).abs() < 0.1, "{window:?}");
    }
}
