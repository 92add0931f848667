//! What the engine gets from a browser for one load or one update.

use std::{cell::Cell, rc::Rc};

use api::protocol::{LoadProgress, ModuleLoadError, ToPage};
use import::{ImportError, Readers, Registry};
use js_sys::Date;
use model::Trace;
use spanloom::{ByteSource, Helper, Host, OpenBatch, Pending, SymbolCode, open_batch};
use sql::MakeQueryTracks;
use wasm_bindgen::JsValue;

use crate::{blob::BlobSource, helper_link::HelperLink, in_module, modules, server::Server};

/// In milliseconds.
const PROGRESS_INTERVAL: f64 = 200.0;
const MAX_RESERVED_BYTES: u64 = 1_800_000_000;

/// Growing wasm memory is slow, and the allocator grows it in small steps. Pages cost nothing until they are used.
pub fn reserve_memory(bytes: u64) {
    let mut room = Vec::<u8>::new();
    _ = room.try_reserve_exact(bytes.min(MAX_RESERVED_BYTES) as usize);
    std::hint::black_box(room);
}

pub struct BrowserHost {
    server: Rc<Server>,
    helpers: Vec<Box<dyn Helper<BlobSource>>>,
    is_cancelled: Rc<Cell<bool>>,
    next_progress: Cell<f64>,
}

impl BrowserHost {
    pub fn new(server: Rc<Server>, ports: impl Iterator<Item = JsValue>, is_cancelled: Rc<Cell<bool>>) -> Self {
        let helpers = ports.map(|port| Box::new(HelperLink::new(port)) as _).collect();
        Self { server, helpers, is_cancelled, next_progress: 0.0.into() }
    }
}

impl Host for BrowserHost {
    type Source = BlobSource;

    fn store(&self, bytes: Vec<u8>) -> BlobSource {
        BlobSource::of_bytes(&bytes)
    }

    fn read_together(&self, files: &[&BlobSource]) -> Pending<Vec<u8>> {
        BlobSource::concat(files).read_all()
    }

    fn helpers(&self) -> &[Box<dyn Helper<BlobSource>>] {
        &self.helpers
    }

    async fn registry(&self, readers: Readers) -> Result<&'static Registry, ImportError> {
        modules::registry(readers).await
    }

    async fn batch_opener(&self) -> Result<OpenBatch<Self>, ModuleLoadError> {
        in_module!(batch, open_files: OpenBatch<BrowserHost> = open_batch)
    }

    async fn symbol_code(&self) -> Result<&'static SymbolCode, ImportError> {
        modules::symbol_code().await.map_err(|error| ImportError::Host(error.to_string()))
    }

    async fn query_track_maker(&self) -> Result<MakeQueryTracks, ModuleLoadError> {
        modules::query_track_maker().await
    }

    fn now(&self) -> f64 {
        Date::now()
    }

    fn is_cancelled(&self) -> bool {
        self.is_cancelled.get()
    }

    async fn yield_now(&self) {
        self.server.yield_now().await
    }

    fn reserve_memory(&self, bytes: u64) {
        reserve_memory(bytes);
    }

    fn report_progress(&self, progress: LoadProgress, is_last: bool) {
        if is_last || Date::now() >= self.next_progress.get() {
            self.next_progress.set(Date::now() + PROGRESS_INTERVAL);
            self.server.send(&ToPage::Progress(progress));
        }
    }

    fn show_preview(&self, trace: Trace) {
        self.server.send(&ToPage::Preview(self.server.show(trace)));
    }

    fn release_helpers(&self) {
        self.server.send(&ToPage::Read);
    }
}
