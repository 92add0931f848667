//! What a trace is, whatever its format, and the [`Builder`] that importers fill.

mod alignment;
mod args;
mod builder;
mod chart;
mod color;
mod counter;
mod files;
mod ids;
mod labels;
pub(crate) mod limits;
mod links;
mod member;
mod membership;
mod notes;
mod particulars;
mod rendition;
mod row;
mod runs;
mod samples;
mod schedule;
mod source;
mod stacks;
mod strings;
mod time;
mod trace;
mod window;

pub(crate) use args::ArgsReader;
pub use args::{ArgTree, ArgsStore};
pub(crate) use builder::{
    AsyncId, BeginEnd, Binding, Builder, Deferred, Event, FlowPhase, InstantScope, Preview, SampleInput, Tally,
    TrackDescriptor, TrackParent, compare_names,
};
pub use color::Color;
pub use counter::{Counter, Extremes, Look, Point, Style};
pub use files::{ProgramFile, ProgramFiles, RecordingFile, base_name, has_trace_extension, is_binary};
pub(crate) use files::{as_path, common_suffix_len, normalize_path};
pub use ids::{ArgsId, EventId, FrameId, RecordedId, StackId, StringId, TrackId};
pub(crate) use ids::{CounterId, CustomTrackId, ProcessId, ThreadId};
pub use labels::{Activity, AddressKind, CodeLocation, Frame, FrameTable, GpuOpKind, Instruction};
pub use links::{Flow, FlowKind, Flows};
pub use member::{FileInfo, FileSettings, FileStatus, drop_baseline, group_label, sides_of};
pub(crate) use notes::{DiagnosticKind, Diagnostics};
pub use notes::{Note, Severity};
pub use particulars::{CallStats, DisplayNames, HeapChange, Job, Metadata, TablePreset};
pub use rendition::{JavaView, NameForm, SymbolOptions, SymbolicatedStacks};
pub use row::{Row, RowKind, Slice, SliceAggregate};
pub use samples::{Metric, Metrics, Sample, Samples, Unit};
pub use schedule::{Cause, CauseKind, Occupant, Resource, Schedule, ThreadState, ThreadStateSpan, ThreadStates};
pub use source::{Content, Group, Totals, TraceFile, Track};
pub use stacks::Stacks;
pub(crate) use strings::Strings;
pub use time::Interval;
pub(crate) use time::MAX_TIME;
pub use trace::{FileAlignment, Trace};
pub use window::Window;

pub use crate::json::Node as ArgNode;
