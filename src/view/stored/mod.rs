//! A view as text that outlives the page: in links, exports and the element's `state`. docs/sharing.md has the format.
//!
//! It holds what differs from the trace's initial view, by names and times, so it also fits a later run of the program.
//!
//! The text starts with its version, which says what that initial view is: [`SavedView::initial`] for the version that
//! is written, and `version1::first_view` for `1~` texts.
//!
//! - **To add a setting**, add the field in `view::state`, its old behaviour in `version1`, and a key in `write` and
//!   `read`. Write the key only where the value differs from `self.initial`.
//! - **To change a default**, change [`SavedView::initial`] and leave `version1` alone. The old value needs a key too,
//!   because a `1~` view is written again in the present version. Once a version is released, first freeze its
//!   initial view as `version1` does, and raise `VERSION`.
//! - **To rename what a key holds**, such as a metric, translate the old name in `read` when the version is 1.
//!
//! [`SavedView::initial`]: super::state::SavedView::initial

mod carry;
mod names;
mod read;
mod snapshot;
mod text;
mod version1;
mod write;

pub use self::{
    carry::{carry_over, keep_edits},
    read::{MAX_TRANSFORMS, MAX_VIEWS, Restored, read},
    snapshot::Snapshot,
    write::write,
};
use super::{changes::ChangeColumn, state::WaitsAs};
use crate::{
    analysis::{Choice, Column, Form, Scale, TimeKind, Visibility},
    model::{JavaView, NameForm, Presence},
};

const VERSION: &str = "2";

/// Whether it asks for nothing but the trace as it is first shown.
pub fn is_initial(text: &str) -> bool {
    text == VERSION
}

const VISIBILITIES: [(Visibility, &str); 2] = [(Visibility::Hidden, "hidden"), (Visibility::Api, "api")];
const WAITS_AS: [(WaitsAs, &str); 2] = [(WaitsAs::InOrder, "inorder"), (WaitsAs::Merged, "merged")];
const NAME_FORMS: [(NameForm, &str); 2] = [(NameForm::Short, "short"), (NameForm::Mangled, "mangled")];
const JAVA_VIEWS: [(JavaView, &str); 2] = [(JavaView::Expert, "expert"), (JavaView::Machine, "machine")];
const FORMS: [(Form, &str); 2] = [(Form::Absolute, "both"), (Form::Ratio, "ratio")];
const TIME_KINDS: [(TimeKind, &str); 4] = [
    (TimeKind::Wait, "waits"),
    (TimeKind::Async, "async"),
    (TimeKind::Unfinished, "unfinished"),
    (TimeKind::Overlap, "overlap"),
];
const SCALES: [(Scale, &str); 4] =
    [(Scale::Sum, "sum"), (Scale::PerRun, "run"), (Scale::ByTotal, "total"), (Scale::PerCall, "call")];
const CHANGE_COLUMNS: [(ChangeColumn, &str); 7] = [
    (ChangeColumn::Name, "name"),
    (ChangeColumn::Before, "before"),
    (ChangeColumn::After, "after"),
    (ChangeColumn::Delta, "change"),
    (ChangeColumn::Percent, "percent"),
    (ChangeColumn::Size, "size"),
    (ChangeColumn::Significance, "why"),
];
const PRESENCES: [(Presence, &str); 3] = [(Presence::On, "on"), (Presence::Off, "off"), (Presence::Removed, "removed")];
const CHOICES: [(Choice, &str); 3] = [(Choice::Open, "open"), (Choice::Closed, "closed"), (Choice::Hot, "hot")];

/// The index is that of a measure.
fn columns(index: u8) -> [(Column, &'static str); 12] {
    use Column::*;
    [
        (Name, "name"),
        (Start, "start"),
        (Count, "count"),
        (Total(index), "total"),
        (Own(index), "self"),
        (Mean, "mean"),
        (Min, "min"),
        (Median, "median"),
        (P99, "p99"),
        (Max, "max"),
        (Track, "track"),
        (Stack, "stack"),
    ]
}
