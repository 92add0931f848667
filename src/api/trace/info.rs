//! What the page knows of a trace before it requests any part of it.

use crate::sql::QueryTrack;
use serde::{Deserialize, Serialize};

use super::{
    diagnostic::Diagnostic,
    files::{FileInfo, FileSettings},
    ids::TrackId,
    metric::Metric,
    symbols::SymbolOptions,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TraceInfo {
    pub summary: TraceSummary,
    pub groups: Vec<GroupInfo>,
    /// How many events touch each of `ACTIVITY_BINS` equal parts of the trace.
    pub activity: Vec<u32>,
}

impl TraceInfo {
    pub fn tracks(&self) -> impl Iterator<Item = &TrackInfo> + Clone {
        self.groups.iter().flat_map(|group| &group.tracks)
    }

    pub fn track(&self, id: TrackId) -> Option<&TrackInfo> {
        self.tracks().find(|track| track.id == id)
    }

    pub fn file_settings(&self) -> Vec<FileSettings> {
        self.summary.file_infos.iter().map(|file_info| file_info.settings).collect()
    }

    /// Whether any samples are drawn.
    pub fn has_charts(&self) -> bool {
        self.tracks().any(|track| track.kind == TrackKind::Samples && track.rows > 0)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TraceSummary {
    pub format: String,
    /// The time on the first file's clock at which the trace starts.
    pub clock_start: i64,
    /// The same moment in nanoseconds from 1970, if the file's clock tells the date.
    pub date_start: Option<i64>,
    pub duration: i64,
    pub slices: u64,
    pub slice_duration: f64,
    pub instants: u64,
    pub counter_points: u64,
    pub flows: u64,
    pub switches: u64,
    pub metrics: Vec<Metric>,
    /// One of the metrics, if there are any.
    pub default_metric: String,
    /// Those that come from a profiler's samples, and so are subject to chance.
    pub sampled_metrics: Vec<String>,
    /// The formulas that the metrics allow, such as IPC.
    pub formulas: Vec<String>,
    pub libraries: Vec<String>,
    /// False for a call tree whose samples have no times.
    pub has_timeline: bool,
    pub diagnostics: Vec<Diagnostic>,
    pub code: SymbolInfo,
    pub jobs: u32,
    /// What the file's users call a job, and a slice.
    pub job_noun: String,
    pub step_noun: String,
    /// Likewise for a process.
    pub process_noun: String,
    /// Figures that the users of its format look at first, in a few words each.
    pub highlights: Vec<String>,
    /// Their times, in order.
    pub screenshots: Vec<i64>,
    /// The counts above leave out those that are a baseline.
    pub file_infos: Vec<FileInfo>,
    pub presets: Vec<TablePreset>,
    /// Those that were asked for. One whose query failed has no track.
    pub query_tracks: Vec<QueryTrack>,
    /// Whether any file is one step of a build.
    pub has_build_steps: bool,
    /// Whether any slice has a [`GpuOpKind`].
    pub has_gpu_ops: bool,
    /// Whether anything only encloses or awaits other work.
    pub has_idle: bool,
    /// Slices have their parents by calls, and not by their rows.
    pub has_calls: bool,
    /// Whether any slice or sample has a caller.
    pub has_stacks: bool,
    /// A file has only a call graph, from which its stacks are estimated.
    pub has_estimated_stacks: bool,
    /// The built-in groupings that would give more than one row.
    pub groupings: Vec<String>,
}

impl TraceSummary {
    pub fn metric(&self, name: &str) -> Option<&Metric> {
        self.metrics.iter().find(|metric| metric.name == name)
    }

    pub fn samples(&self) -> f64 {
        self.metric(Metric::SAMPLES).map_or(0.0, |metric| metric.total)
    }

    /// It has traced allocations or calls, and nothing that says where the time went.
    pub fn has_no_time_metric(&self) -> bool {
        let has_weight = self.metric(&self.default_metric).is_some_and(|metric| metric.total > 0.0);
        self.switches + self.slices == 0 && self.samples() == 0.0 && has_weight
    }
}

/// What the frames say of the program, and how they are shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SymbolInfo {
    /// Some frame has a line or an address.
    pub is_known: bool,
    /// The recording itself has frames for inlined functions.
    pub has_own_inlining: bool,
    pub has_binaries: bool,
    pub has_java_views: bool,
    pub symbol_options: SymbolOptions,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GroupInfo {
    pub name: String,
    pub detail: String,
    /// The place of its file among the trace's files.
    pub info_index: usize,
    pub is_baseline: bool,
    pub tracks: Vec<TrackInfo>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TrackInfo {
    pub id: TrackId,
    pub name: String,
    pub detail: String,
    /// What it works on, such as a page's URL. Stored views do not depend on it.
    pub subject: String,
    /// Its slices describe others, as an interaction does, and are in no sum.
    pub is_derived: bool,
    /// Its samples are also drawn among its thread's slices.
    pub is_merged: bool,
    pub kind: TrackKind,
    pub rows: u32,
    /// How long its thread was at work, if it is a thread's.
    pub busy: Option<i64>,
    /// It is a counter from 0 to 1, and a strip of a heat map.
    pub is_share: bool,
    /// Its first row has only the moments at which it began to wait, and needs no room of its own.
    pub has_wait_marks: bool,
    /// Those of its flame chart, if that is made as it is drawn.
    pub deferred_slices: u64,
    pub prominence: Prominence,
}

/// How much a track is likely to matter, the most first. The tracks of one thread share it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Prominence {
    /// A busy thread that handles a user's input.
    Interactive,
    Busy,
    Light,
    /// A counter, a device, or slices that are on no thread.
    NoThread,
    NearIdle,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum TrackKind {
    Thread,
    Lanes,
    Samples,
    Counter { min: f64, max: f64 },
    States,
    Resource,
}

/// **Hide idle threads** keeps the threads that are busy for more than one of `parts` parts of the trace.
pub fn is_busy_enough(busy: Option<i64>, duration: i64, parts: Option<u32>) -> bool {
    busy.zip(parts).is_none_or(|(busy, parts)| busy > duration / i64::from(parts.max(1)))
}

/// A table that the users of a format will want: a filter and a grouping.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TablePreset {
    pub title: String,
    pub filter: String,
    pub by: String,
    /// For the ways in which a row lies within others. Empty if it never does.
    pub chains_title: String,
}
