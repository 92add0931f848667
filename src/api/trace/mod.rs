//! The words for the parts of a trace, and what the page knows of the open one.

mod args;
mod color;
mod diagnostic;
mod files;
mod ids;
mod info;
mod kinds;
mod metric;
mod paths;
mod symbols;
mod time;
mod window;

pub use self::{
    args::{ArgNode, ArgTree},
    color::Color,
    diagnostic::{Diagnostic, Severity},
    files::{FileInfo, FileSettings, FileStatus, group_label, remove_baseline_settings, sides_of},
    ids::{EventId, TrackId},
    info::{GroupInfo, Prominence, TablePreset, TraceInfo, TraceSummary, TrackInfo, TrackKind, is_busy_enough},
    kinds::{CauseKind, FlowKind, Operation, ThreadState, TrackRole},
    metric::{KeyArg, Metric, Unit},
    paths::{
        KERNEL_SYMBOLS, RecordingFolders, base_name, compare_names, has_ending, has_trace_extension, is_binary,
        is_jit_map, is_source_file, is_within,
    },
    symbols::{JavaView, NameForm, SymbolOptions},
    time::{Interval, MAX_TIME},
    window::Window,
};
