//! Reads the browser's files into wasm memory.

use std::ops::Range;

use futures_channel::oneshot;
use futures_util::{FutureExt, StreamExt, stream};
use import::ImportError;
use js_sys::{Array, Uint8Array};
use spanloom::{ByteSource, Pending, Pieces};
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
        spawn_local(async move { _ = sender.send(read_blob(blob).await) });
        receiver.map(|bytes| bytes.ok().and_then(Result::ok).ok_or(ImportError::Unreadable)).boxed_local()
    }

    fn read_pieces(&self, range: Range<u64>) -> Pieces {
        let next = async |mut reader: BlobReader| {
            let mut piece = Vec::new();
            let has_more = reader.read_into(&mut piece).await.map_err(|_| ImportError::Unreadable)?;
            Ok(has_more.then_some((piece, reader)))
        };
        stream::try_unfold(BlobReader::new(self.slice(range)), next).boxed_local()
    }
}

async fn read_blob(blob: Blob) -> Result<Vec<u8>, JsValue> {
    let (mut bytes, mut reader) = (Vec::with_capacity(blob.size() as usize), BlobReader::new(blob));
    while reader.read_into(&mut bytes).await? {}
    Ok(bytes)
}

struct BlobReader {
    blob: Blob,
    /// Not every browser lets a blob's stream fill the caller's buffer.
    stream: Option<ReadableStreamByobReader>,
    /// All goes through this. A new one for each piece would cost page faults, and gigabytes of them would pile up before
    /// the collector came.
    buffer: Uint8Array,
    left: usize,
}

impl BlobReader {
    fn new(blob: Blob) -> Self {
        let (stream, left) = (ReadableStreamByobReader::new(&blob.stream()).ok(), blob.size() as usize);
        Self { blob, stream, buffer: Uint8Array::new_with_length(left.clamp(1, 1 << 19) as u32), left }
    }

    /// Adds the next piece, and says whether there was one.
    async fn read_into(&mut self, bytes: &mut Vec<u8>) -> Result<bool, JsValue> {
        let piece = match &self.stream {
            _ if self.left == 0 => return Ok(false),
            Some(stream) => {
                let result: ReadableStreamReadResult =
                    JsFuture::from(stream.read_with_array_buffer_view(&self.buffer)).await?.unchecked_into();
                let filled: Uint8Array = result.get_value().dyn_into()?;
                self.buffer = Uint8Array::new(&filled.buffer());
                filled
            }
            None => Uint8Array::new(&JsFuture::from(self.blob.array_buffer()).await?),
        };
        let (start, len) = (bytes.len(), piece.length() as usize);
        self.left = self.left.checked_sub(len).filter(|_| len > 0).ok_or(JsValue::UNDEFINED)?;
        bytes.resize(start + len, 0);
        piece.copy_to(&mut bytes[start..]);
        Ok(true)
    }
}
