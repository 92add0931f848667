//! A view that outlives a change of the trace's files, which numbers the tracks anew.

use std::collections::BTreeMap;

use api::trace::{FileSettings, FileStatus, TraceInfo, Window};

use super::{names::Files, read::read_settings, write::write_settings};
use crate::state::ViewState;

/// It never leaves the page, so no limit applies to it.
#[derive(Clone, Debug, PartialEq)]
pub struct Snapshot {
    text: String,
    /// The text has it only to the nanosecond. None is the whole trace.
    window: Option<Window>,
    /// Where the view has each file that is not removed, by its id.
    pub files: BTreeMap<u32, FileSettings>,
}

impl Snapshot {
    pub fn new(view: &ViewState, trace_info: &TraceInfo) -> Self {
        Self {
            text: write_settings(view, trace_info, Files::ById),
            window: view.window.filter(|&window| window != Window::whole(trace_info.summary.duration)),
            files: Self::files_of(trace_info, &view.file_settings),
        }
    }

    /// There is an entry for each file.
    pub fn files_of(trace_info: &TraceInfo, file_settings: &[FileSettings]) -> BTreeMap<u32, FileSettings> {
        let files = trace_info
            .summary
            .file_infos
            .iter()
            .zip(file_settings)
            .map(|(file_info, &settings)| (file_info.id, settings));
        files.filter(|(_, settings)| settings.status != FileStatus::Removed).collect()
    }

    /// What was at its default follows the defaults of `trace_info`, and what names a file that is off waits for it.
    pub fn view(&self, trace_info: &TraceInfo) -> ViewState {
        let initial = ViewState::initial(trace_info);
        let mut view = read_settings(&self.text, trace_info, &initial, Files::ById, usize::MAX).view;
        if let Some(window) = self.window {
            view.window = view.window.map(|_| window.within(trace_info.summary.duration));
        }
        view
    }
}
