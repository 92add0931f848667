//! Answers about a trace. Times in and out are from the start of the trace.
//!
//! All that is summed goes one way: [`gather`] takes the events that a [`Lens`] keeps, slices and samples alike, and
//! adds their weights to a tree of stacks, a [`profile::Profile`]. Every table and graph is a reading of that tree.

mod analyzer;
mod annotated;
mod batches;
mod branches;
mod busy;
mod callers;
mod changes;
mod colors;
mod compare;
mod details;
mod durations;
mod episodes;
mod events;
mod export;
mod family;
mod flame;
mod forest;
mod gather;
mod inquiry;
mod kept;
mod keys;
mod language;
mod legend;
mod lens;
mod links;
mod list;
mod listing;
mod lit;
mod measures;
mod observer;
mod outline;
mod overview;
mod places;
mod profile;
mod ranks;
mod refusal;
mod reshape;
mod search;
mod sheet;
mod shortcuts;
mod spread;
mod table;
mod tree;
mod unfolding;
mod waiter;
mod waits;
mod walk;
mod whereabouts;
mod whole_stacks;
mod work;

pub use analyzer::Analyzer;
pub use annotated::{Disassembler, disassemble};
pub use busy::{Parallelism, Serial, Workload};
pub use changes::{Change, Changes};
pub(crate) use colors::Colored;
pub use colors::{Coloring, Rule};
pub use compare::{Comparison, Extent, Form, Novelty, Scale};
pub use details::{Brief, Connection, Details, EventKind, brief, details, gist};
pub use durations::{Bin, Distribution, Histogram};
pub use episodes::{Chosen, chosen};
pub use flame::{Flame, FlameBox, FlameRequest};
pub use inquiry::Inquiry;
pub use keys::{BY_STACK, Heading, Pick};
pub use language::{
    Completion, Completions, Fault, Role, arg_test, filter_tests, literal, narrow, narrow_replacing, range_pattern_of,
    split_name, unreplaced,
};
pub use legend::{Legend, LegendEntry};
pub use lens::{Function, Lens, Place, Transform, Visibility, pattern};
pub use links::{Goal, Leg, Passed, Share, Shares, passed};
pub use listing::{
    Cell, CodeLine, CodePart, CodeView, Column, ColumnInfo, Line, ListPart, ListRequest, Listing, Order,
};
pub(crate) use outline::is_in_summary;
pub use outline::{CodeOutline, GroupOutline, Outline, Summary, TrackKind, TrackOutline, outline};
pub use overview::{FileStatus, Overview, Peak, Statistics};
pub use ranks::{Collective, Device, Rank, Ranks, ranks};
pub use refusal::Refusal;
pub use search::{Anchor, Direction, Matches, Mode, Query};
pub use spread::Spread;
pub use unfolding::{Choice, Sought, Unfolding};
pub use waiter::{FlameStyle, WaitFlame, Waiter};
pub use waits::{AccountLine, Blame, Culprit, Story, ThreadTimes, Wait, story, thread_times};
pub use whereabouts::Whereabouts;
pub use work::{TimeKind, TimeKinds, Uncounted};
