//! From the sums of each side to the values that are shown.

use std::ops::Range;

use api::query::{Comparison, DiffMode, Normalization};

use crate::aggregate::sides::Side;

#[derive(Default)]
pub struct SideScaling {
    /// For each side, its title and its number of runs.
    sides: Vec<(String, usize)>,
    pub focus: usize,
    pub form: DiffMode,
    scale: Normalization,
}

impl SideScaling {
    pub(crate) fn new(sides: &[Side], comparison: Option<&Comparison>) -> Self {
        let titles = sides.iter().map(|side| (side.title.clone(), side.runs)).collect();
        match comparison.filter(|_| sides.len() > 1) {
            Some(comparison) => Self {
                sides: titles,
                focus: comparison.focus(sides.len()),
                form: comparison.mode,
                scale: comparison.normalization,
            },
            None => Self { sides: titles, ..Self::default() },
        }
    }

    pub fn sides(&self) -> Range<usize> {
        0..self.sides.len().max(1)
    }

    pub fn is_compared(&self) -> bool {
        self.sides.len() > 1
    }

    pub fn title(&self, side: usize) -> &str {
        &self.sides[side].0
    }

    pub fn runs(&self, side: usize) -> f64 {
        self.sides[side].1 as f64
    }

    /// What a side's count is multiplied by.
    pub fn count_factor(&self, side: usize) -> f64 {
        if matches!(self.scale, Normalization::PerRun | Normalization::ByTotal) { 1.0 / self.runs(side) } else { 1.0 }
    }

    /// Likewise a sum. `wholes` are the baseline's and the side's.
    pub fn factor(&self, side: usize, wholes: impl Fn() -> [f64; 2]) -> f64 {
        match (self.scale == Normalization::ByTotal).then(wholes) {
            Some([baseline, self_weight]) if self_weight != 0.0 => self.count_factor(0) * baseline / self_weight,
            // Where there are no calls to divide by, sides with more runs must not look slower.
            _ if self.is_per_call() => 1.0 / self.runs(side),
            _ => self.count_factor(side),
        }
    }

    pub fn is_per_call(&self) -> bool {
        self.scale == Normalization::PerCall
    }

    pub fn shown(&self, side: usize, value_on: impl Fn(usize) -> Option<f64>) -> Option<f64> {
        let self_weight = value_on(side)?;
        Some(match self.form {
            DiffMode::Delta if side > 0 => self_weight - value_on(0)?,
            DiffMode::Ratio if side > 0 => {
                Some(value_on(0)?).filter(|&value| value != self_weight).map_or(1.0, |baseline| self_weight / baseline)
            }
            _ => self_weight,
        })
    }
}
