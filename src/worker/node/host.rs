//! What the engine gets from Node for one load.

use api::protocol::LoadProgress;
use import::{ImportError, Readers, Registry};
use spanloom::{Helper, Host, SymbolCode};
use wasm_bindgen_futures::JsFuture;

use super::{file::NodeFile, system::JsSystem};
use crate::{helper_link::HelperLink, host::reserve_memory, modules};

pub struct NodeHost {
    system: JsSystem,
    helpers: Vec<Box<dyn Helper<NodeFile>>>,
}

impl NodeHost {
    pub fn new(system: &JsSystem, files: &[NodeFile]) -> Self {
        let ports = system.start_helpers(files.iter().map(|file| file.size as f64).sum());
        Self {
            system: system.clone(),
            helpers: ports.iter().map(|port| Box::new(HelperLink::new(port)) as _).collect(),
        }
    }
}

impl Drop for NodeHost {
    fn drop(&mut self) {
        self.system.end_load();
    }
}

impl Host for NodeHost {
    type Source = NodeFile;

    fn store(&self, bytes: Vec<u8>) -> NodeFile {
        NodeFile { system: self.system.clone(), file: self.system.store(&bytes), size: bytes.len() as u64 }
    }

    fn helpers(&self) -> &[Box<dyn Helper<NodeFile>>] {
        &self.helpers
    }

    async fn registry(&self, readers: Readers) -> Result<&'static Registry, ImportError> {
        modules::registry(readers).await
    }

    async fn symbol_code(&self) -> Result<&'static SymbolCode, ImportError> {
        modules::symbol_code().await.map_err(|error| ImportError::Host(error.to_string()))
    }

    async fn yield_now(&self) {
        _ = JsFuture::from(self.system.yield_now()).await;
    }

    fn reserve_memory(&self, bytes: u64) {
        reserve_memory(bytes);
    }

    fn report_progress(&self, progress: LoadProgress, _: bool) {
        self.system.progress(progress.file_bytes as f64);
    }
}
