//! The open trace, and the worker that answers requests about it.

use std::sync::Arc;

use api::{
    protocol::{ModuleLoadError, decode},
    request::{AnyRequest, Request},
    trace::{TraceInfo, TrackId, sides_of},
    uncounted::UncountedTime,
};
use leptos::prelude::*;
use view::{file_names, inputs::comparison_title, open_trace::OpenTrace};

use crate::platform::engine::Engine;

pub const NO_TRACE: &str = "No trace is open.";

#[derive(Clone, Copy)]
pub struct Session {
    pub engine: StoredValue<Option<Engine>, LocalStorage>,
    pub trace: RwSignal<Option<Arc<OpenTrace>>>,
    /// Counts the traces opened and updated, so that a response about one is never taken for the next.
    pub generation: RwSignal<u32>,
    /// How much of the trace is not work, once a panel has asked.
    pub uncounted: RwSignal<Option<Arc<UncountedTime>>>,
    /// For each part of the screen, whether it shows exactly what the view asks for.
    pub drawn: RwSignal<Vec<Signal<bool>>>,
    /// How many typed expressions wait for their check, and so have not been applied yet.
    pub pending_expressions: RwSignal<u32>,
    /// The generation of the last trace whose load has ended with its picture.
    pub pictured: RwSignal<u32>,
    /// In seconds, of each SQL query that is with the worker.
    pub query_time_limits: StoredValue<Vec<u32>>,
}

impl Session {
    pub fn new() -> Self {
        Self {
            engine: StoredValue::new_local(None),
            trace: RwSignal::new(None),
            generation: RwSignal::new(0),
            uncounted: RwSignal::default(),
            drawn: RwSignal::default(),
            pending_expressions: RwSignal::new(0),
            pictured: RwSignal::new(0),
            query_time_limits: StoredValue::default(),
        }
    }

    /// Reads from the trace info of the open trace, or gives the default.
    pub fn trace_info<T: Default>(self, read: impl FnOnce(&TraceInfo) -> T) -> T {
        self.trace.with(|trace| trace.as_ref().map(|trace| read(&trace.trace_info))).unwrap_or_default()
    }

    /// With its detail.
    pub fn track_name(self, id: TrackId) -> Option<(String, String)> {
        self.trace_info(|trace_info| trace_info.track(id).map(|track| (track.name.clone(), track.detail.clone())))
    }

    pub fn duration(self) -> i64 {
        self.trace_info(|trace_info| trace_info.summary.duration)
    }

    pub fn has_trace(self) -> bool {
        self.trace.with(Option::is_some)
    }

    /// Whether a trace is open and has loaded.
    pub fn is_ready(self) -> bool {
        self.trace.with(|trace| trace.as_ref().is_some_and(|trace| !trace.is_preview))
    }

    /// The name of the trace, or what is compared with what.
    pub fn title(self) -> Option<String> {
        let trace = self.trace.get()?;
        comparison_title(&trace.trace_info.summary.file_infos).or_else(|| Some(trace.name.clone()))
    }

    /// The title of a picture or a report.
    pub fn export_title(self) -> Option<String> {
        let trace = self.trace.get()?;
        comparison_title(&trace.trace_info.summary.file_infos).or_else(|| Some(trace.exported_name()))
    }

    /// For a file that is made from the trace.
    pub fn file_name(self, ending: &str) -> String {
        let name = self.trace.get_untracked().map(|trace| trace.exported_name()).unwrap_or_default();
        [file_names::stem(&name), ending].concat()
    }

    pub fn has_timeline(self) -> bool {
        !self.trace_info(|trace_info| !trace_info.summary.has_timeline)
    }

    pub fn has_flows(self) -> bool {
        self.trace_info(|trace_info| trace_info.summary.flows > 0)
    }

    pub fn has_switches(self) -> bool {
        self.trace_info(|trace_info| trace_info.summary.switches > 0)
    }

    /// Whether its frames refer to binaries or sources.
    pub fn has_code(self) -> bool {
        self.trace_info(|trace_info| trace_info.summary.code.is_known)
    }

    /// Those that the files are on.
    pub fn sides(self) -> Vec<u8> {
        self.trace_info(|trace_info| sides_of(trace_info.summary.file_infos.iter().map(|file_info| file_info.settings)))
    }

    /// None if no trace is open, or it is closed first.
    pub async fn ask<Q: Request>(self, request: Q) -> Option<Q::Response> {
        decode(&self.send(request.into()).await?)
    }

    /// Likewise, or else why there is no answer.
    pub async fn answer<Q: Request>(self, request: Q) -> Result<Q::Response, String> {
        self.ask(request).await.ok_or_else(|| self.unavailable_reason())
    }

    /// Why a request got no answer.
    pub fn unavailable_reason(self) -> String {
        match self.engine.with_value(|engine| engine.as_ref().map(Engine::has_failed)) {
            None => NO_TRACE.into(),
            Some(true) => "The engine has stopped. Open the file again.".into(),
            Some(false) => ModuleLoadError.to_string(),
        }
    }

    /// The answer is still encoded.
    pub async fn send(self, request: AnyRequest) -> Option<Vec<u8>> {
        self.engine.with_value(|engine| engine.as_ref().map(|engine| engine.ask(request)))?.await
    }

    pub fn file_of_track(self, track: TrackId) -> Option<usize> {
        self.trace_info(|trace_info| {
            Some(
                trace_info.groups.iter().find(|group| group.tracks.iter().any(|listed| listed.id == track))?.info_index,
            )
        })
    }
}
