//! What a trace is, whatever its format, and the [`Builder`] that importers fill.

mod alignment;
mod args;
mod builder;
mod call_graph;
mod category;
mod chart;
mod counter;
mod derived_tracks;
mod diagnostics;
mod file_set;
mod flows;
mod frames;
mod ids;
pub mod limits;
mod metadata;
mod program_files;
mod row;
mod runs;
mod sampled_slices;
mod samples;
mod schedule;
mod stack_snapshots;
mod stacks;
mod strings;
mod symbolicated;
mod trace;
mod trace_file;

pub use self::{
    args::{ArgsReader, ArgsStore},
    builder::{
        AsyncId, Builder, Deferred, InstantScope, SampleInput, Tally,
        custom_tracks::TrackDescriptor,
        finished::TrackParent,
        merge::BuilderPart,
        preview::Preview,
        staged::{BeginEnd, Binding, Event, FlowPhase},
    },
    call_graph::{CallEdge, CallGraph, FunctionTotal},
    category::Category,
    counter::{Counter, CounterAppearance, CounterSource, Extremes, Point, Style},
    diagnostics::{DiagnosticKind, Diagnostics},
    flows::{Flow, Flows},
    frames::{Activity, AddressKind, CodeLocation, Frame, FrameTable, GpuOpKind, Instruction},
    ids::{ArgsId, CounterId, CustomTrackId, FrameId, ProcessId, RecordedId, StackId, StringId, ThreadId},
    metadata::{CallStats, DisplayNames, FileRole, HeapChange, Nesting, PrivateText, Screenshot},
    program_files::{
        AppliedSourceMaps, ProgramFile, ProgramFiles, RecordingFile, as_path, common_suffix_len, normalize_path,
        package_of,
    },
    row::{Row, RowKind, Slice},
    samples::{Sample, Samples},
    schedule::{Cause, CpuSlice, KernelDetail, Resource, ThreadStateSpan, ThreadStates},
    stack_snapshots::{Mapping, Registers, StackSnapshot, StackSnapshots},
    stacks::{Leaf, Stacks},
    strings::Strings,
    symbolicated::SymbolicatedStacks,
    trace::{FileAlignment, Trace, describe_file},
    trace_file::{Content, Group, TraceFile, Track},
};
