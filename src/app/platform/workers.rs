//! Starts workers.

use leptos::prelude::*;
use web_sys::{Blob, Worker};

use super::{
    engine::{Engine, NO_WORKER},
    folders::TAR,
    runtime::Runtime,
};

/// A smaller file is read before helpers would have started.
const MIN_SHARED_FILE: f64 = 2e6;
/// More would wait for the browser's reading of the file, and for the worker that takes in their chunks.
const MAX_HELPERS: f64 = 8.0;

#[derive(Clone, Copy)]
pub struct Workers {
    pub runtime: StoredValue<Runtime, LocalStorage>,
    /// Started ahead of need, so that a drop does not wait for it.
    spare: StoredValue<Option<Engine>, LocalStorage>,
}

impl Workers {
    pub fn new(runtime: Runtime) -> Self {
        Self { runtime: StoredValue::new_local(runtime), spare: StoredValue::new_local(None) }
    }

    fn start(self) -> Result<Worker, String> {
        self.runtime.with_value(Runtime::start_worker).map_err(|_| NO_WORKER.into())
    }

    pub fn warm_up(self) {
        if self.spare.with_value(Option::is_none) {
            self.spare.set_value(self.start().ok().map(Engine::new));
        }
    }

    pub fn cool_down(self) {
        self.spare.set_value(None);
    }

    pub fn engine(self) -> Result<Engine, String> {
        let spare = self.spare.write_value().take().filter(|spare| !spare.has_failed());
        spare.map_or_else(|| self.start().map(Engine::new), Ok)
    }

    /// One for each further core, if the files are worth it.
    pub fn add_helpers(self, engine: &Engine, files: &[Blob]) {
        let size: f64 = files.iter().filter(|blob| blob.type_() != TAR).map(Blob::size).sum();
        let cores = if size >= MIN_SHARED_FILE { window().navigator().hardware_concurrency() } else { 1.0 };
        (0..(cores - 1.0).min(MAX_HELPERS) as usize)
            .map_while(|_| self.start().ok())
            .for_each(|worker| engine.add_helper(worker));
    }
}
