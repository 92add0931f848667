//! Comparing: a profile then has one set of sums for each side, and every view reads them all.

mod changes;
mod matching;
mod reading;

use serde::{Deserialize, Serialize};

pub use self::changes::{Change, Changes};
pub(super) use self::{
    matching::{Matcher, is_anonymous, steady},
    reading::Reading,
};
use super::{analyzer::Analyzer, lens::Inquiry, listing::Refusal};
use crate::model::{Interval, Metric, Placement, Trace};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    /// With any, the sides are these parts of the trace, and then the part that the lens has. Otherwise they are
    /// those that the files are on.
    pub pinned: Vec<Extent>,
    /// The side that is set against the baseline where there is room for only two.
    pub focus: Option<u8>,
    pub form: Form,
    pub scale: Scale,
    /// Names are matched only if they are the same, in the same place.
    pub is_exact: bool,
}

/// As in a [`super::Lens`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Extent {
    pub range: Option<Interval>,
    pub episodes: Vec<(u32, u32)>,
}

/// How the values of a side other than the baseline are shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Form {
    Absolute,
    #[default]
    Delta,
    Ratio,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Scale {
    #[default]
    Sum,
    PerRun,
    /// Each side is stretched to the baseline's total.
    ByTotal,
    PerCall,
}

/// Of a row that is on one side only.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Novelty {
    New,
    Gone,
}

impl Novelty {
    pub fn of(is_in_baseline: bool, is_in_other: bool) -> Option<Self> {
        (is_in_baseline != is_in_other).then_some(if is_in_other { Self::New } else { Self::Gone })
    }

    pub fn word(self) -> &'static str {
        if self == Self::New { "new" } else { "gone" }
    }
}

impl Comparison {
    /// gprofng's: a larger ratio is only said to be larger.
    pub const LARGEST_RATIO: f64 = 99.999;

    pub fn pinned_title(place: usize, count: usize) -> String {
        match place {
            0 => Placement::side_title(Placement::BASELINE),
            _ if place == count => Placement::side_title(Placement::CURRENT),
            _ => format!("Part {}", place + 1),
        }
    }

    /// Among `count` sides.
    pub fn focus(&self, count: usize) -> usize {
        self.focus.map_or(self.pinned.len().max(1), usize::from).min(count - 1)
    }
}

#[derive(Clone)]
pub(super) struct Side {
    pub title: String,
    pub sources: Vec<u32>,
    pub extent: Extent,
    /// Each source is one, unless they are the parts of one.
    pub runs: usize,
}

impl Inquiry {
    /// There is one if nothing is compared.
    pub(super) fn sides(&self, trace: &Trace) -> Vec<Side> {
        let extent = Extent { range: self.lens.range, episodes: self.lens.episodes.clone() };
        let own =
            |title, extent| Side { title, sources: trace.own_sources().map(|it| it.0).collect(), extent, runs: 1 };
        let Some(Comparison { pinned, .. }) = &self.comparison else { return vec![own(String::new(), extent)] };
        if !pinned.is_empty() {
            let extents = pinned.iter().cloned().chain([extent]).enumerate();
            return extents.map(|(place, it)| own(Comparison::pinned_title(place, pinned.len()), it)).collect();
        }
        let all: Vec<_> = trace.sources().map(|it| it.0).collect();
        let side = |sources: &[u32]| Side {
            title: Placement::side_title(trace.member(sources[0]).placement.side),
            sources: sources.into(),
            extent: extent.clone(),
            runs: if sources.iter().any(|&id| trace.member(id).is_part) { 1 } else { sources.len() },
        };
        all.chunk_by(|&a, &b| trace.seat(a).side == trace.seat(b).side).map(side).collect()
    }

    /// Whether the sides are different files, in which one thing may go by different names.
    pub(super) fn matches_loosely(&self, trace: &Trace) -> bool {
        self.comparison.as_ref().is_some_and(|it| it.pinned.is_empty() && !it.is_exact) && trace.seat(0).is_baseline
    }
}

impl Analyzer {
    /// A side that lacks the metric would read as one where nothing took any time.
    pub(super) fn check_comparable(&self, inquiry: &Inquiry, sides: &[Side]) -> Result<(), Refusal> {
        let first = inquiry.measures.iter().chain(&self.default_measures).next();
        let Some(name) = first.filter(|&name| sides.len() > 1 && self.metrics.iter().any(|it| it.name == *name)) else {
            return Ok(());
        };
        let has_it = |&id: &u32| {
            let source = self.trace.source_at(id);
            source.metrics.position(name).is_some()
                || name == Metric::WALL && (source.totals.slices > 0 || source.metrics.list.is_empty())
        };
        let lacking = sides.iter().find(|side| !side.sources.iter().any(has_it));
        lacking.map_or(Ok(()), |side| Err(Refusal::NotMeasured(side.title.clone(), name.clone())))
    }
}
