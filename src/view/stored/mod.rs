//! A view as text that outlives the page: in links, exports and the element's `state`. docs/sharing.md has the format.
//!
//! It holds what differs from the trace's initial view, by names and times, so it also fits a later run of the program.

mod names;
mod read;
mod text;
mod write;

pub use self::{
    read::{Restored, read},
    write::write,
};
use super::state::WaitsAs;
use crate::{
    analysis::{Choice, Column, Form, Scale, Visibility},
    model::{JavaView, NameForm, Presence},
};

const VERSION: &str = "1";

/// Whether it asks for nothing but the trace as it is first shown.
pub fn is_initial(text: &str) -> bool {
    text == VERSION
}

const VISIBILITIES: [(Visibility, &str); 2] = [(Visibility::Hidden, "hidden"), (Visibility::Api, "api")];
const WAITS_AS: [(WaitsAs, &str); 2] = [(WaitsAs::InOrder, "inorder"), (WaitsAs::Merged, "merged")];
const NAME_FORMS: [(NameForm, &str); 2] = [(NameForm::Short, "short"), (NameForm::Mangled, "mangled")];
const JAVA_VIEWS: [(JavaView, &str); 2] = [(JavaView::Expert, "expert"), (JavaView::Machine, "machine")];
const FORMS: [(Form, &str); 2] = [(Form::Absolute, "both"), (Form::Ratio, "ratio")];
const SCALES: [(Scale, &str); 4] =
    [(Scale::Sum, "sum"), (Scale::PerRun, "run"), (Scale::ByTotal, "total"), (Scale::PerCall, "call")];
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
