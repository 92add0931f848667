//! Ranges that the host page gives.

use api::trace::Window;
use wasm_bindgen::JsValue;

pub fn window_from_js(range: JsValue) -> Result<Window, String> {
    serde_wasm_bindgen::from_value(range).map_err(|_| BAD_RANGE.into()).and_then(checked_range)
}

const BAD_RANGE: &str = "A range is {startNs, endNs}: two numbers, the smaller first.";

pub fn checked_range(range: Window) -> Result<Window, String> {
    if range.start <= range.end { Ok(range) } else { Err(BAD_RANGE.into()) }
}
