//! Prepares the files of an exported HTML page, for the page and for the command.

use std::pin::Pin;

use js_sys::{Array, Function, Uint8Array};
use serde_bytes::ByteBuf;
use spanloom::{
    html_export::command::select,
    import::{self, ImportError, Repack},
    parts::ModuleLoadError,
    protocol::{Repacked, encode},
    split,
};
use wasm_bindgen::prelude::*;
use web_sys::Blob;

use crate::file::Reading;

type Work<T> = Pin<Box<dyn Future<Output = T>>>;

split!(
    repack,
    /// The result is an encoded [`Repacked`].
    pub fn repack(file: Blob, what: Repack) -> Result<Work<Vec<u8>>, ModuleLoadError> {
        Ok(Box::pin(async move {
            let archive = async { import::repack(&Reading::start(file).bytes().await?, &what).await };
            let repacked: Repacked = archive.await.map(ByteBuf::from).map_err(|error| error.to_string());
            encode(&repacked)
        }))
    }
);

split!(
    command,
    fn start_selecting(request: String, read: Function) -> Result<Work<Result<Array, String>>, ModuleLoadError> {
        Ok(Box::pin(async move {
            let read = |index: usize, offset: u64, len: usize| {
                let bytes = read.call3(&JsValue::NULL, &index.into(), &(offset as f64).into(), &len.into());
                bytes.map(|bytes| bytes.unchecked_into::<Uint8Array>().to_vec()).map_err(|_| ImportError::Unreadable)
            };
            let selection = select(serde_json::from_str(&request).map_err(|error| error.to_string())?, &read).await?;
            let to_js = |bytes: &Option<Vec<u8>>| JsValue::from(bytes.as_deref().map(Uint8Array::from));
            let json = serde_json::to_string(&selection).map_err(|error| error.to_string())?;
            Ok(Array::of2(&json.into(), &selection.repacked.iter().map(to_js).collect::<Array>()))
        }))
    }
);

/// For loader/headless.js. It takes a `Request` as JSON, and gives a `Selection` as JSON and its repacked files.
#[wasm_bindgen]
pub async fn select_files(request: String, read: Function) -> Result<Array, JsError> {
    start_selecting(request, read).await?.await.map_err(|message| JsError::new(&message))
}
