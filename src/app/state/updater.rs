//! Changes to the open trace that wait for the worker, or are with it.

use std::collections::VecDeque;

use api::trace::EventId;
use futures_channel::oneshot;
use leptos::prelude::*;
use view::{state::ViewState, stored::snapshot::Snapshot};
use web_sys::{AbortController, File};

use super::loader::Outcome;
use crate::platform::inputs::HostInput;

#[derive(Default)]
pub struct PendingUpdate {
    /// Files that the open trace may refer to, each after its path.
    pub files: Vec<(String, File)>,
    /// They only lay beside the traces, so it is no news if none is of use.
    pub is_optional: bool,
    /// These are opened in its place if it has no use for any of them.
    pub fallback: Vec<File>,
    /// Traces to add to it, and their side.
    pub traces: Vec<HostInput>,
    pub side: u8,
    /// With no traces, there is then no baseline.
    pub replaces_baseline: bool,
    pub outcome: Option<oneshot::Sender<Outcome>>,
}

/// Traces that are being downloaded or read.
#[derive(Clone)]
pub struct Adding {
    pub download: AbortController,
    pub is_baseline: bool,
    /// The page has since asked for no baseline, so that stopping is no failure.
    pub is_withdrawn: bool,
}

#[derive(Clone, Copy)]
pub struct TraceUpdater {
    pub queue: StoredValue<VecDeque<PendingUpdate>, LocalStorage>,
    pub offered: Trigger,
    pub is_busy: RwSignal<bool>,
    pub adding: StoredValue<Option<Adding>, LocalStorage>,
    /// Counts the calls of `compare`, since only the latest counts.
    pub comparisons: StoredValue<u32>,
    /// The binaries and sources that the trace has been given.
    pub program_files: StoredValue<Vec<(String, File)>, LocalStorage>,
    /// An earlier view, which is shown once the files are back where it has them.
    pub restoring: StoredValue<Option<Snapshot>>,
    /// What could be shown of a link's view while it waits for files. Any difference from it is the user's work.
    pub provisional: StoredValue<Option<ViewState>>,
    /// A stored view that can be read in full only once the files are where it says.
    pub deferred_state: StoredValue<Option<String>>,
    /// The slice that another file is to be lined up with: its name and its start.
    pub landmark: StoredValue<Option<(EventId, String, i64)>>,
}

impl Default for TraceUpdater {
    fn default() -> Self {
        Self {
            queue: StoredValue::new_local(VecDeque::new()),
            offered: Trigger::new(),
            is_busy: RwSignal::new(false),
            adding: StoredValue::new_local(None),
            comparisons: StoredValue::new(0),
            program_files: StoredValue::new_local(Vec::new()),
            restoring: StoredValue::new(None),
            provisional: StoredValue::new(None),
            deferred_state: StoredValue::new(None),
            landmark: StoredValue::new(None),
        }
    }
}

impl TraceUpdater {
    /// They were meant for a trace that is no longer shown.
    pub fn forget_updates(self) {
        self.queue.write_value().clear();
        self.deferred_state.set_value(None);
        self.restoring.set_value(None);
        self.provisional.set_value(None);
        self.landmark.set_value(None);
    }

    pub fn is_adding(self) -> bool {
        self.is_busy.get() && self.adding.read_value().is_some()
    }

    pub fn is_restoring(self) -> bool {
        self.restoring.read_value().is_some()
    }

    /// Whether traces, binaries or sources are on their way.
    pub fn expects_files(self) -> bool {
        self.adding.read_value().as_ref().is_some_and(|adding| !adding.download.signal().aborted())
            || self.queue.read_value().iter().any(|offer| !offer.traces.is_empty() || !offer.files.is_empty())
    }
}
