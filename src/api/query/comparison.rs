//! Which sides are compared, and how their values are shown.

use serde::{Deserialize, Serialize};

use crate::trace::{FileSettings, Interval};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    /// With any, the sides are these parts of the trace, and then the part that the scope has. Otherwise they are
    /// those that the files are on.
    pub pinned: Vec<Extent>,
    /// The side that is set against the baseline where there is room for only two.
    pub focus: Option<u8>,
    pub mode: DiffMode,
    pub normalization: Normalization,
    /// Names are matched only if they are the same, in the same place.
    pub is_exact: bool,
}

/// As in a [`super::Scope`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Extent {
    pub range: Option<Interval>,
    pub jobs: Vec<(u32, u32)>,
}

/// How the values of a side other than the baseline are shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum DiffMode {
    Absolute,
    #[default]
    Delta,
    Ratio,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Normalization {
    #[default]
    Sum,
    PerRun,
    /// Each side is stretched to the baseline's total.
    ByTotal,
    PerCall,
}

/// Of a row that is on one side only.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum DiffStatus {
    New,
    Gone,
}

impl DiffStatus {
    pub fn of(is_in_baseline: bool, is_in_other: bool) -> Option<Self> {
        (is_in_baseline != is_in_other).then_some(if is_in_other { Self::New } else { Self::Gone })
    }

    pub fn word(self) -> &'static str {
        if self == Self::New { "new" } else { "gone" }
    }
}

impl Comparison {
    /// gprofng's: a larger ratio is only said to be larger.
    pub const MAX_RATIO: f64 = 99.999;

    pub fn pinned_title(place: usize, count: usize) -> String {
        match place {
            0 => FileSettings::side_title(FileSettings::BASELINE),
            _ if place == count => FileSettings::side_title(FileSettings::CURRENT),
            _ => format!("Part {}", place + 1),
        }
    }

    /// Among `count` sides.
    pub fn focus(&self, count: usize) -> usize {
        self.focus.map_or(self.pinned.len().max(1), usize::from).min(count - 1)
    }
}
