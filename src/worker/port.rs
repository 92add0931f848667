//! Messages between threads. Each is an array: the encoded message, and what travels beside it.

use api::protocol::{decode, encode};

use js_sys::{Array, ArrayBuffer, Uint8Array};
use serde::{Serialize, de::DeserializeOwned};
use wasm_bindgen::{JsValue, prelude::*};
use web_sys::{MessageEvent, MessagePort};

pub struct Port(MessagePort);

impl Port {
    pub fn new(port: JsValue) -> Self {
        Self(port.unchecked_into())
    }

    /// A worker's scope has the same two members as a port.
    pub fn to_page() -> Self {
        Self::new(js_sys::global().into())
    }

    /// A buffer that travels beside the message is moved, not copied.
    pub fn post(&self, message: &impl Serialize, beside: &JsValue) {
        let message = Uint8Array::from(&encode(message)[..]);
        let moved = Array::of1(&message.buffer());
        if beside.is_instance_of::<ArrayBuffer>() {
            moved.push(beside);
        }
        self.0.post_message_with_transferable(&Array::of2(&message, beside), &moved).unwrap_throw();
    }

    /// Listens for as long as the worker lives.
    pub fn on_message<T: DeserializeOwned>(&self, mut receive: impl FnMut(T, JsValue) + 'static) {
        let listener = Closure::<dyn FnMut(MessageEvent)>::new(move |event: MessageEvent| {
            let parts: Array = event.data().unchecked_into();
            let message: Uint8Array = parts.get(0).unchecked_into();
            let decoded = decode(&message.to_vec()).unwrap_throw();
            receive(decoded, parts.get(1));
        });
        self.0.set_onmessage(Some(listener.into_js_value().unchecked_ref()));
    }
}
