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
    Berth, Binding, Builder, Deferred, Edge, Event, FlowPhase, Home, Observation, Operation, Scope, Sketch, Tally,
    compare_names,
};
pub use color::Color;
pub use counter::{Counter, Extremes, Look, Point, Style};
pub use files::{File, Files, RecordingFile, base_name, is_binary, sounds_like_a_trace};
pub(crate) use files::{as_path, likeness, tidy_path};
pub use ids::{ArgsId, EventId, Key, LabelId, StackId, StringId, TrackId};
pub(crate) use ids::{CounterId, DeclaredId, ProcessId, ThreadId};
pub use labels::{Duty, Effort, Instruction, Label, Labels, Site, Spot};
pub use links::{Link, LinkKind, Links};
pub use member::{Member, Placement, Presence, drop_baseline, group_label, sides_of};
pub use notes::{Note, Severity};
pub(crate) use notes::{Notes, Problem};
pub use particulars::{Breakdown, Episode, HeapChange, Particulars, Tallied, Terms};
pub use rendition::{JavaView, NameForm, Presentation, Rendition};
pub use row::{Row, RowKind, Slice, Stretch};
pub use samples::{Metric, Metrics, Sample, Samples, Unit};
pub use schedule::{Cause, CauseKind, History, Occupant, Phase, Resource, Schedule, ThreadState};
pub use source::{Content, Group, Source, Totals, Track};
pub use stacks::Stacks;
pub(crate) use strings::Strings;
pub use time::Interval;
pub(crate) use time::MAX_TIME;
pub use trace::{Seat, Trace};
pub use window::Window;

pub use crate::json::Node as ArgNode;
