//! What Node does for the engine. command/system.js has the other side, with the types.

use std::io;

use js_sys::{Array, Promise};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    #[derive(Clone)]
    pub type JsSystem;

    /// Gives `[name, file, size]` for each.
    #[wasm_bindgen(method, catch)]
    pub fn open(this: &JsSystem, paths: Array) -> Result<Array, js_sys::Error>;
    #[wasm_bindgen(method)]
    pub fn read(this: &JsSystem, file: &JsValue, offset: f64, target: &mut [u8]) -> bool;
    #[wasm_bindgen(method)]
    pub fn store(this: &JsSystem, bytes: &[u8]) -> JsValue;
    #[wasm_bindgen(method, js_name = startHelpers)]
    pub fn start_helpers(this: &JsSystem, size: f64) -> Array;
    #[wasm_bindgen(method, js_name = endLoad)]
    pub fn end_load(this: &JsSystem);
    #[wasm_bindgen(method, js_name = yieldNow)]
    pub fn yield_now(this: &JsSystem) -> Promise;
    #[wasm_bindgen(method)]
    pub fn progress(this: &JsSystem, bytes: f64);
    #[wasm_bindgen(method, catch)]
    pub fn print(this: &JsSystem, descriptor: u8, bytes: &[u8]) -> Result<(), js_sys::Error>;
    #[wasm_bindgen(method, catch)]
    pub fn output(this: &JsSystem, path: &str, is_folder: bool, may_replace: bool) -> Result<(), js_sys::Error>;
    #[wasm_bindgen(method, catch)]
    pub fn create(this: &JsSystem, path: &str) -> Result<(), js_sys::Error>;
    #[wasm_bindgen(method, catch)]
    pub fn write(this: &JsSystem, bytes: &[u8]) -> Result<(), js_sys::Error>;
    #[wasm_bindgen(method, catch)]
    pub fn commit(this: &JsSystem) -> Result<(), js_sys::Error>;
}

pub fn io_error(error: js_sys::Error) -> io::Error {
    io::Error::other(String::from(error.message()))
}
