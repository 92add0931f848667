//! Reads parts of a file into wasm memory.

use futures_channel::oneshot;
use js_sys::Uint8Array;
use serde::{Deserialize, Serialize};
use spanloom::import::ImportError;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::{Blob, ReadableStreamByobReader, ReadableStreamReadResult};

#[derive(Debug, Serialize, Deserialize)]
pub struct Unreadable;

impl From<Unreadable> for ImportError {
    fn from(Unreadable: Unreadable) -> Self {
        Self::Unreadable
    }
}

pub fn slice(file: &Blob, start: u64, len: u64) -> Blob {
    file.slice_with_f64_and_f64(start as f64, (start + len) as f64).unwrap_throw()
}

/// A read that goes on whether or not anyone is waiting for it yet.
pub struct Reading(oneshot::Receiver<Result<Vec<u8>, JsValue>>);

impl Reading {
    pub fn start(blob: Blob) -> Self {
        let (sender, receiver) = oneshot::channel();
        spawn_local(async move { _ = sender.send(read(&blob).await) });
        Self(receiver)
    }

    pub fn done(bytes: Vec<u8>) -> Self {
        let (sender, receiver) = oneshot::channel();
        _ = sender.send(Ok(bytes));
        Self(receiver)
    }

    pub async fn bytes(self) -> Result<Vec<u8>, Unreadable> {
        self.0.await.ok().and_then(Result::ok).ok_or(Unreadable)
    }
}

/// All goes through one small buffer. A new one for each chunk would cost page faults, and gigabytes of them
/// would pile up before the collector came.
async fn read(blob: &Blob) -> Result<Vec<u8>, JsValue> {
    // Not every browser lets a blob's stream fill the caller's buffer.
    let Ok(reader) = ReadableStreamByobReader::new(&blob.stream()) else {
        return Ok(Uint8Array::new(&JsFuture::from(blob.array_buffer()).await?).to_vec());
    };
    let (mut bytes, mut buffer) =
        (Vec::with_capacity(blob.size() as usize), Uint8Array::new_with_length((blob.size() as u32).clamp(1, 1 << 19)));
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

const CHUNK_BYTES: u64 = 2 << 20;

/// A whole file in order, read ahead of need.
pub struct Sequence<'a> {
    file: &'a Blob,
    ahead: Option<Reading>,
    /// How many bytes have been handed out.
    pub position: u64,
}

impl<'a> Sequence<'a> {
    /// `whole` is for a small file that is being read already.
    pub fn new(file: &'a Blob, whole: Option<Reading>) -> Self {
        Self { file, ahead: whole, position: 0 }
    }

    /// The first chunk is small and comes alone: it may be all that is needed to tell how to read the rest.
    pub async fn next(&mut self) -> Result<Option<Vec<u8>>, Unreadable> {
        let (start, size) = (self.position, self.file.size() as u64);
        if start == size {
            return Ok(None);
        }
        let first_len = if self.ahead.is_some() { size } else { 1 << 17 };
        let end = size.min(start + if start == 0 { first_len } else { CHUNK_BYTES });
        let reading = self.ahead.take().unwrap_or_else(|| Reading::start(slice(self.file, start, end - start)));
        self.ahead = (start > 0 && end < size).then(|| Reading::start(slice(self.file, end, CHUNK_BYTES)));
        self.position = end;
        reading.bytes().await.map(Some)
    }
}
