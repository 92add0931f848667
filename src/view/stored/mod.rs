//! A view as text that outlives the page: in links, exports and the element's `state`. docs/sharing.md has the format.
//!
//! It holds what differs from the trace's initial view, by names and times, so it also fits a later run of the program.
//!
//! The text starts with its version, which says what that initial view is: [`ViewState::initial`] for the version that
//! is written, and `version1::first_view` for `1~` texts.
//!
//! - **To add a setting**, add the field in `view::state`, its old behaviour in `version1`, and a key in `write` and
//!   `read`. Write the key only where the value differs from `self.initial`.
//! - **To change a default**, change [`ViewState::initial`] and leave `version1` alone. The old value needs a key too,
//!   because a `1~` view is written again in the present version. Once a version is released, first freeze its
//!   initial view as `version1` does, and raise `VERSION`.
//! - **To rename what a key holds**, such as a metric, translate the old name in `read` when the version is 1.
//!
//! [`ViewState::initial`]: super::state::ViewState::initial

pub mod carry;
mod names;
pub mod read;
pub mod snapshot;
mod text;
mod version1;
pub mod write;

use api::{
    query::{DiffMode, Normalization, TimeKind, Visibility},
    table::Column,
    trace::{FileStatus, JavaView, NameForm},
    tree::Expansion,
};

use crate::{diff::order::DiffColumn, state::WaitView};

const VERSION: &str = "2";

/// Whether it asks for nothing but the trace as it is first shown.
pub fn is_initial(text: &str) -> bool {
    text == VERSION
}

const VISIBILITIES: [(Visibility, &str); 2] = [(Visibility::Hidden, "hidden"), (Visibility::Api, "api")];
const WAIT_VIEW: [(WaitView, &str); 2] = [(WaitView::InOrder, "inorder"), (WaitView::Merged, "merged")];
const NAME_FORMS: [(NameForm, &str); 2] = [(NameForm::Short, "short"), (NameForm::Mangled, "mangled")];
const JAVA_VIEWS: [(JavaView, &str); 2] = [(JavaView::Expert, "expert"), (JavaView::Machine, "machine")];
const FORMS: [(DiffMode, &str); 2] = [(DiffMode::Absolute, "both"), (DiffMode::Ratio, "ratio")];
const TIME_KINDS: [(TimeKind, &str); 4] = [
    (TimeKind::Wait, "waits"),
    (TimeKind::Async, "async"),
    (TimeKind::Unfinished, "unfinished"),
    (TimeKind::Overlap, "overlap"),
];
const SCALES: [(Normalization, &str); 4] = [
    (Normalization::Sum, "sum"),
    (Normalization::PerRun, "run"),
    (Normalization::ByTotal, "total"),
    (Normalization::PerCall, "call"),
];
const CHANGE_COLUMNS: [(DiffColumn, &str); 7] = [
    (DiffColumn::Name, "name"),
    (DiffColumn::Before, "before"),
    (DiffColumn::After, "after"),
    (DiffColumn::Delta, "change"),
    (DiffColumn::Percent, "percent"),
    (DiffColumn::Size, "size"),
    (DiffColumn::Significance, "why"),
];
const FILE_STATUSES: [(FileStatus, &str); 3] =
    [(FileStatus::On, "on"), (FileStatus::Off, "off"), (FileStatus::Removed, "removed")];
const CHOICES: [(Expansion, &str); 3] =
    [(Expansion::Open, "open"), (Expansion::Closed, "closed"), (Expansion::Hot, "hot")];

/// The index is that of a metric.
fn columns(index: u8) -> [(Column, &'static str); 12] {
    use Column::*;
    [
        (Name, "name"),
        (Start, "start"),
        (Count, "count"),
        (Total(index), "total"),
        (SelfWeight(index), "self"),
        (Mean, "mean"),
        (Min, "min"),
        (Median, "median"),
        (P99, "p99"),
        (Max, "max"),
        (Track, "track"),
        (Stack, "stack"),
    ]
}
