//! The functions that the JavaScript loader gives.

use js_sys::{Array, Promise};
use wasm_bindgen::{JsValue, prelude::*};
use web_sys::{Blob, Worker};

#[wasm_bindgen]
extern "C" {
    /// What loader/runtime.js gives.
    pub type Runtime;

    #[wasm_bindgen(method, catch, js_name = startWorker)]
    pub fn start_worker(this: &Runtime) -> Result<Worker, JsValue>;

    #[wasm_bindgen(method, js_name = linkAll)]
    pub fn link_all(this: &Runtime);

    /// Each file comes after its name.
    #[wasm_bindgen(method, js_name = singleFile)]
    pub fn single_file(
        this: &Runtime,
        own: &Array,
        baseline: &Array,
        program: &Array,
        name: &str,
        state: &str,
    ) -> Promise;

    #[wasm_bindgen(method)]
    pub fn gzip(this: &Runtime, blob: &Blob) -> Promise;

    /// The address of their folder.
    #[wasm_bindgen(method, getter)]
    pub fn examples(this: &Runtime) -> Option<String>;
}
