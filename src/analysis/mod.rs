//! Answers about a trace, as pure functions. Times in and out are from the start of the trace.

mod details;
mod outline;
mod search;
mod table;
mod walk;

pub use details::{Brief, Connection, Details, EventKind, brief, details};
pub use outline::{GroupOutline, Outline, Summary, TrackKind, TrackOutline, outline};
pub use search::{Anchor, Direction, Matches, Mode, Query};
pub use table::{Column, Order, Table, TableRow};
