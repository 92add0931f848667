//! Starts workers.

use leptos::prelude::*;
use web_sys::{Blob, Worker};

use crate::{
    element::Runtime,
    engine::{Engine, NO_WORKER},
};

/// A smaller file is read before helpers would have started.
const SMALLEST_SHARED_FILE: f64 = 2e6;
/// More would wait for the browser's reading of the file, and for the worker that takes in their pieces.
const MOST_HELPERS: f64 = 8.0;

#[derive(Clone, Copy)]
pub struct Workers {
    runtime: StoredValue<Runtime, LocalStorage>,
    /// Started ahead of need, so that a drop does not wait for it.
    spare: StoredValue<Option<Engine>, LocalStorage>,
}

impl Workers {
    pub fn new(runtime: StoredValue<Runtime, LocalStorage>) -> Self {
        Self { runtime, spare: StoredValue::new_local(None) }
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

    /// With a helper for each further core, if the file is worth it.
    pub fn engine_for(self, file: &Blob) -> Result<Engine, String> {
        let spare = self.spare.write_value().take().filter(|spare| !spare.has_failed());
        let engine = spare.map_or_else(|| self.start().map(Engine::new), Ok)?;
        let cores = window().navigator().hardware_concurrency();
        if file.size() >= SMALLEST_SHARED_FILE && file.type_() != super::folders::TAR {
            (0..(cores - 1.0).min(MOST_HELPERS) as usize)
                .map_while(|_| self.start().ok())
                .for_each(|it| engine.add_helper(it));
        }
        Ok(engine)
    }
}
