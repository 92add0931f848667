//! Reads the browser's files into wasm memory.

use std::ops::Range;

use futures_channel::oneshot;
use futures_util::FutureExt;
use import::ImportError;
use js_sys::{Array, Uint8Array};
use spanloom::{ByteSource, Pending};
use wasm_bindgen::{JsValue, prelude::*};
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::{Blob, ReadableStreamByobReader, ReadableStreamReadResult};

use crate::helper_link::Shareable;

pub struct BlobSource(pub Blob);

impl BlobSource {
    pub fn from_js(blob: JsValue) -> Self {
        Self(blob.unchecked_into())
    }

    pub fn of_bytes(bytes: &[u8]) -> Self {
        Self(Blob::new_with_u8_array_sequence(&Array::of1(&Uint8Array::from(bytes))).unwrap_throw())
    }

    pub fn concat(files: &[&Self]) -> Self {
        Self(Blob::new_with_blob_sequence(&files.iter().map(|Self(blob)| blob).collect::<Array>()).unwrap_throw())
    }

    fn slice(&self, range: Range<u64>) -> Blob {
        self.0.slice_with_f64_and_f64(range.start as f64, range.end as f64).unwrap_throw()
    }
}

impl Shareable for BlobSource {
    fn part(&self, range: Range<u64>) -> JsValue {
        self.slice(range).into()
    }

    fn joined(files: &[&Self]) -> JsValue {
        Self::concat(files).0.into()
    }
}

impl ByteSource for BlobSource {
    fn size(&self) -> u64 {
        self.0.size() as u64
    }

    fn read(&self, range: Range<u64>) -> Pending<Vec<u8>> {
        let blob = if range == (0..self.size()) { self.0.clone() } else { self.slice(range) };
        let (sender, receiver) = oneshot::channel();
        spawn_local(async move { _ = sender.send(read_blob(&blob).await) });
        receiver.map(|bytes| bytes.ok().and_then(Result::ok).ok_or(ImportError::Unreadable)).boxed_local()
    }
}

/// All goes through one small buffer. A new one for each chunk would cost page faults, and gigabytes of them
/// would pile up before the collector came.
async fn read_blob(blob: &Blob) -> Result<Vec<u8>, JsValue> {
    // Not every browser lets a blob's stream fill the caller's buffer.
    let Ok(reader) = ReadableStreamByobReader::new(&blob.stream()) else {
        return Ok(Uint8Array::new(&JsFuture::from(blob.array_buffer()).await?).to_vec());
    };
    let mut bytes = Vec::with_capacity(blob.size() as usize);
    let mut buffer = Uint8Array::new_with_length((blob.size() as u32).clamp(1, 1 << 19));
    while bytes.len() < blob.size() as usize {
        let result: ReadableStreamReadResult =
            JsFuture::from(reader.read_with_array_buffer_view(&buffer)).await?.unchecked_into();
        let filled: Uint8Array = result.get_value().dyn_into()?;
        if filled.length() == 0 {
            return Err(JsValue::UNDEFINED);
        }
        let start = bytes.len();
        bytes.resize(start + filled.length() as usize, 0);
        filled.copy_to(&mut bytes[start..]);
        buffer = Uint8Array::new(&filled.buffer());
    }
    Ok(bytes)
}
