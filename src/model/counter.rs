//! A value over time. Each point holds until the next, and the last until the end of the trace. NaN is no value.

use std::ops::Range;

use api::trace::Color;
use serde::{Deserialize, Serialize};
use store::{Mipmap, Packed, Summary, record};

record! {
    pub struct Point {
        pub time: i64,
        pub value: f64,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Extremes {
    pub min: f64,
    pub max: f64,
}

impl Extremes {
    #[inline]
    pub fn of(value: f64) -> Self {
        Self { min: value, max: value }
    }
}

impl Summary for Extremes {
    const EMPTY: Self = Self { min: f64::INFINITY, max: f64::NEG_INFINITY };

    #[inline]
    fn merge(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }
}

/// How its file wants a counter drawn.
#[derive(Clone, Copy, Default)]
pub struct CounterAppearance {
    /// Without one, the name decides it.
    pub color: Option<Color>,
    pub style: Style,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Style {
    #[default]
    Area,
    /// Its changes matter more than its size, so its scale does not start at zero.
    Level,
    /// From 0 to 1. It is a strip of a heat map.
    Share,
}

/// What a counter is in its file, where its track's name or unit is another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum CounterSource {
    Named(String),
    /// Of this CPU. The track has it in MHz.
    CpuFrequency(u32),
}

pub struct Counter {
    pub source: Option<CounterSource>,
    pub look: CounterAppearance,
    pub points: Packed<Point>,
    index: Mipmap<Extremes>,
}

impl Counter {
    pub(super) fn new(points: Packed<Point>, look: CounterAppearance) -> Self {
        Self {
            index: Mipmap::new(points.len(), |index| Extremes::of(points.at(index).value)),
            points,
            look,
            source: None,
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = Point> {
        self.points.iter()
    }

    pub fn extremes_of(&self, range: Range<usize>) -> Extremes {
        self.index.summarize(range, |index| Extremes::of(self.points.at(index).value))
    }

    pub fn extremes(&self) -> Extremes {
        self.extremes_of(0..self.points.len())
    }
}
