//! A file that Node reads.

use std::ops::Range;

use futures_util::{FutureExt, StreamExt, future::ready, stream};
use import::ImportError;
use js_sys::Array;
use spanloom::{ByteSource, Pending, Pieces};
use wasm_bindgen::JsValue;

use super::system::JsSystem;
use crate::helper_link::Shareable;

#[derive(Clone)]
pub struct NodeFile {
    pub system: JsSystem,
    /// A descriptor or shared memory, so any thread can read it.
    pub file: JsValue,
    pub size: u64,
}

impl ByteSource for NodeFile {
    fn size(&self) -> u64 {
        self.size
    }

    fn read(&self, Range { start, end }: Range<u64>) -> Pending<Vec<u8>> {
        let mut bytes = vec![0; (end - start) as usize];
        let is_read = self.system.read(&self.file, start as f64, &mut bytes);
        ready(is_read.then_some(bytes).ok_or(ImportError::Unreadable)).boxed_local()
    }

    fn read_pieces(&self, Range { start, end }: Range<u64>) -> Pieces {
        const PIECE: u64 = 1 << 20;
        let file = self.clone();
        stream::iter((start..end).step_by(PIECE as usize))
            .then(move |start| file.read(start..end.min(start + PIECE)))
            .boxed_local()
    }
}

/// As a list of `[file, offset, length]`, which command/helper.js reads.
impl Shareable for NodeFile {
    fn part(&self, Range { start, end }: Range<u64>) -> JsValue {
        Array::of1(&Array::of3(&self.file, &(start as f64).into(), &((end - start) as f64).into())).into()
    }

    fn joined(files: &[&Self]) -> JsValue {
        files.iter().map(|file| Array::of3(&file.file, &0.into(), &(file.size as f64).into())).collect::<Array>().into()
    }
}
