//! The load that is under way.

use std::sync::Arc;

use api::protocol::LoadProgress;
use futures_channel::oneshot;
use leptos::prelude::*;
use view::{
    history::History,
    inputs::name_of,
    loading::RateMeter,
    open_trace::{OpenTrace, OpenedBy},
    state::ViewState,
};
use web_sys::{AbortController, File};

use super::recent::{Recent, RecentTrace};
use crate::platform::{
    engine::Engine,
    inputs::{FetchedInputs, HostInput},
    runtime::Runtime,
    workers::Workers,
};

#[derive(Clone, PartialEq)]
pub struct Progress {
    pub name: String,
    pub read: LoadProgress,
    /// None while it is being downloaded.
    pub total: Option<u64>,
    /// Bytes of the file a second, once that can be told.
    pub rate: Option<f64>,
    /// Memory ran out, and less of the file is being read.
    pub is_retry: bool,
}

impl Progress {
    pub fn new(title: Option<String>, inputs: &[HostInput]) -> Self {
        let names: Vec<_> = inputs.iter().map(HostInput::name).collect();
        let name = title.unwrap_or_else(|| name_of(&names.iter().map(String::as_str).collect::<Vec<_>>()));
        Self { name, read: LoadProgress::default(), total: None, rate: None, is_retry: false }
    }
}

pub type Outcome = Result<(), String>;

pub const CANCELLED: &str = "Loading was cancelled.";
pub const CRASHED: &str = "Spanloom's engine stopped because of an internal error.";

/// What was on the screen before a load had something to show.
pub struct PreviousTrace {
    pub engine: Option<Engine>,
    pub trace: Option<Arc<OpenTrace>>,
    pub view: ViewState,
    pub history: History,
    pub program_files: Vec<(String, File)>,
    /// For an embedded viewer's Undo.
    pub recent: Option<RecentTrace>,
}

/// A load under way. Dropping it stops it.
pub struct ActiveLoad {
    pub load: u32,
    /// If the trace was open before, the binaries and sources that it had.
    pub reopened: Option<Vec<(String, File)>>,
    pub opener: OpenedBy,
    pub title: Option<String>,
    /// All is read, and only the picture is still to come.
    pub is_loaded: bool,
    pub download: AbortController,
    pub fetched: FetchedInputs,
    /// Why some of the files were left out.
    pub warning: Option<String>,
    pub rate_meter: RateMeter,
    pub max_text_bytes: u64,
    /// Until it has something to show, when it becomes the viewer's.
    pub engine: Option<Engine>,
    pub displaced: Option<PreviousTrace>,
    pub outcome: Option<oneshot::Sender<Outcome>>,
}

impl Drop for ActiveLoad {
    fn drop(&mut self) {
        self.download.abort();
    }
}

#[derive(Clone, Copy)]
pub struct Loader {
    pub workers: Workers,
    pub active: StoredValue<Option<ActiveLoad>, LocalStorage>,
    /// Dropped, which wakes their receivers, when a load ends.
    waiting: StoredValue<Vec<oneshot::Sender<()>>>,
    pub progress: RwSignal<Option<Progress>>,
    /// What the latest worker to crash said.
    pub crash: StoredValue<String>,
    pub loads: StoredValue<u32>,
    pub recent: Recent,
    /// Runs just before another trace takes the screen.
    pub on_replace: StoredValue<Option<Callback<()>>>,
}

impl Loader {
    pub fn new(runtime: Runtime) -> Self {
        Self {
            workers: Workers::new(runtime),
            active: StoredValue::new_local(None),
            waiting: StoredValue::default(),
            progress: RwSignal::new(None),
            crash: StoredValue::default(),
            loads: StoredValue::new(0),
            recent: Recent::new(),
            on_replace: StoredValue::new(None),
        }
    }

    pub fn is_reading(self) -> bool {
        self.active.with_value(|active| active.as_ref().is_some_and(|active| !active.is_loaded))
    }

    /// The number of the load that is under way.
    pub fn load(self) -> Option<u32> {
        self.active.with_value(|active| active.as_ref().map(|active| active.load))
    }

    /// Waits until no load is under way.
    pub async fn settled(self) {
        while self.active.with_value(Option::is_some) {
            let (sender, receiver) = oneshot::channel();
            self.waiting.write_value().push(sender);
            _ = receiver.await;
        }
    }

    pub fn is_busy(self) -> bool {
        self.active.with_value(Option::is_some)
    }

    pub fn with_load<T>(self, change: impl FnOnce(&mut ActiveLoad) -> T) -> Option<T> {
        self.active.write_value().as_mut().map(change)
    }

    pub fn take_load(self) -> Option<ActiveLoad> {
        self.progress.set(None);
        self.waiting.set_value(Vec::new());
        self.active.write_value().take()
    }
}
