//! Answers about a trace. Times in and out are from the start of the trace.
//!
//! All that is summed goes one way: [`gather`] takes the events that a [`Scope`] keeps, slices and samples alike, and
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
pub use busy::{Parallelism, SerialInterval, Workload};
pub use changes::{Diff, DiffRow};
pub(crate) use colors::Colored;
pub use colors::{ColorRule, Coloring};
pub use compare::{Comparison, DiffMode, DiffStatus, Extent, Normalization};
pub use details::{Connection, EventDetails, EventKind, EventSummary, event_details, event_summary, key_args};
pub use durations::{Bin, Distribution, Histogram};
pub use episodes::{SelectedJobs, selected_jobs};
pub use flame::{Flame, FlameNode, FlameRequest};
pub use inquiry::AggregateQuery;
pub use keys::{BY_STACK, RowKey, SelectedRow};
pub use language::{
    Completion, Completions, ExpressionRole, ParseError, arg_test, filter_tests, literal, narrow, narrow_replacing,
    range_pattern_of, split_name, unreplaced,
};
pub use legend::{Legend, LegendEntry};
pub use lens::{Function, FunctionLocation, Scope, Transform, Visibility, pattern};
pub use links::{FlowMatrix, PathBreakdown, PathSegment, PathShare, PathTarget, flow_matrix};
pub use listing::{
    Cell, CodeInfo, CodeLine, CodeView, Column, ColumnInfo, SortOrder, TableKind, TablePage, TableRequest, TableRow,
};
pub(crate) use outline::is_busy_enough;
pub use outline::{GroupInfo, SymbolInfo, TraceInfo, TraceSummary, TrackInfo, TrackKind, trace_info};
pub use overview::{Overview, Peak, ProgramFileStatus, Statistics};
pub use ranks::{Collective, Device, Rank, Ranks, ranks};
pub use refusal::QueryError;
pub use search::{Direction, Matches, SearchAnchor, SearchMode, SearchQuery};
pub use spread::DurationStats;
pub use unfolding::{Expansion, RevealTarget, TreeExpansion};
pub use waiter::{FlameStyle, WaitFlame, WaitQuery};
pub use waits::{
    Blocker, ThreadTimes, TimeBreakdownRow, Wait, WaitAnalysis, WakeupDetails, thread_times, wakeup_details,
};
pub use whereabouts::EventLocator;
pub use work::{TimeKind, TimeKinds, UncountedTime};
