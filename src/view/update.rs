//! The page's decisions when the open trace is updated: what the worker is sent, and what becomes of the view.

use std::collections::BTreeMap;

use api::{
    protocol::UpdatedTrace,
    trace::{FileSettings, FileStatus, TraceInfo},
};

use crate::{state::ViewState, stored::carry::carry_over};

/// The worker takes settings for each id, so that a removed file can be asked for too.
pub fn settings_by_id(files: &BTreeMap<u32, FileSettings>) -> Vec<FileSettings> {
    let removed = FileSettings { status: FileStatus::Removed, ..FileSettings::on(FileSettings::CURRENT) };
    let count = files.last_key_value().map_or(0, |(id, _)| id + 1);
    (0..count).map(|id| files.get(&id).copied().unwrap_or(removed)).collect()
}

/// What an update asked of the worker.
pub struct SentUpdate {
    /// The view's, at that time.
    pub file_settings: Vec<FileSettings>,
    /// The number of the first input that it added, or would have.
    pub first_input: u32,
    pub has_traces: bool,
    /// The paths of its binaries and source files.
    pub program_paths: Vec<String>,
    /// They only lay beside the traces, so it is no news if none is of use.
    pub is_optional: bool,
}

#[derive(Debug, PartialEq)]
pub enum UpdateOutcome {
    Done,
    /// Some of the files were added.
    Warning(String),
    Failed(String),
    Cancelled,
    /// The trace refers to none of the binaries and source files.
    Unused(String),
}

impl SentUpdate {
    /// The files that it added, by their ids.
    pub fn added(&self, trace_info: &TraceInfo) -> BTreeMap<u32, FileSettings> {
        let added = trace_info.summary.file_infos.iter().filter(|file_info| file_info.input >= self.first_input);
        added.map(|file_info| (file_info.id, file_info.settings)).collect()
    }

    pub fn outcome(
        &self,
        UpdatedTrace { trace_info, taken, warning }: &UpdatedTrace,
        trace_name: &str,
    ) -> UpdateOutcome {
        let has_added = !self.added(trace_info).is_empty();
        match (warning.clone(), &self.program_paths[..]) {
            (Some(warning), _) if has_added => UpdateOutcome::Warning(warning),
            (Some(warning), _) => UpdateOutcome::Failed(warning),
            (None, _) if self.has_traces && !has_added => UpdateOutcome::Cancelled,
            (None, paths) if paths.is_empty() || *taken > 0 || has_added || self.is_optional => UpdateOutcome::Done,
            (None, [path]) => UpdateOutcome::Unused(format!(
                "{trace_name} does not refer to {path}. It is kept, in case a binary that you drop does."
            )),
            (None, _) => UpdateOutcome::Unused(format!(
                "{trace_name} refers to none of these files. Details lists the missing ones."
            )),
        }
    }

    /// Tracks are numbered anew when the files change, so a view of `old` is carried over to `new`.
    pub fn carry(&self, view: &ViewState, old: &TraceInfo, new: &TraceInfo) -> ViewState {
        let is_same =
            old.summary.file_infos == new.summary.file_infos && old.summary.query_tracks == new.summary.query_tracks;
        let mut carried = if is_same { view.clone() } else { carry_over(view, old, new) };
        for (file_info, settings) in new.summary.file_infos.iter().zip(&mut carried.file_settings) {
            // The worker has the last word on what it was asked, or updates would never end.
            if view.file_settings == self.file_settings || file_info.input >= self.first_input {
                *settings = file_info.settings;
            }
        }
        carried
    }
}
