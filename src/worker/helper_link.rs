//! Sends tasks to a helper, and matches its replies to them.

use std::{cell::RefCell, collections::VecDeque, ops::Range, rc::Rc};

use futures_channel::oneshot;
use futures_util::{FutureExt, TryFutureExt};
use import::{Chunk, Format, ImportError};
use js_sys::Uint8Array;
use spanloom::{ByteSource, Helper, Pending, TextOfChunk};
use wasm_bindgen::JsValue;

use crate::{helper::HelperTask, port::Port};

/// A file that a helper can read for itself.
pub trait Shareable: ByteSource {
    fn part(&self, range: Range<u64>) -> JsValue;
    fn joined(files: &[&Self]) -> JsValue;
}

/// The chunk, and what travels beside it.
type Reply = (Option<Chunk>, JsValue);

pub struct HelperLink {
    port: Port,
    /// Replies come in the order of the tasks.
    awaited: Rc<RefCell<VecDeque<oneshot::Sender<Reply>>>>,
    spare_buffers: Rc<RefCell<Vec<Uint8Array>>>,
}

impl HelperLink {
    pub fn new(port: JsValue) -> Self {
        let link = Self { port: Port::new(port), awaited: Rc::default(), spare_buffers: Rc::default() };
        let awaited = link.awaited.clone();
        link.port.on_message(move |chunk, beside| {
            if let Some(sender) = awaited.borrow_mut().pop_front() {
                _ = sender.send((chunk, beside));
            }
        });
        link
    }

    fn next_reply(&self) -> impl Future<Output = Result<(Chunk, JsValue), ImportError>> + use<> {
        let (sender, receiver) = oneshot::channel();
        self.awaited.borrow_mut().push_back(sender);
        receiver
            .map(|reply| reply.ok().and_then(|(chunk, beside)| Some((chunk?, beside))).ok_or(ImportError::Unreadable))
    }

    fn next_chunk(&self) -> Pending<Chunk> {
        self.next_reply().map_ok(|(chunk, _)| chunk).boxed_local()
    }
}

impl<S: Shareable> Helper<S> for HelperLink {
    fn read_range(&self, format: Format, file: &S, range: Range<u64>) -> Pending<Chunk> {
        let task = HelperTask::Chunk {
            format: format.name.into(),
            offset: range.start,
            len: (range.end - range.start) as u32,
        };
        self.port.post(&task, &file.part(range));
        self.next_chunk()
    }

    fn read_text(&self, format: Format, text: &[u8], offset: u64) -> Pending<(Chunk, TextOfChunk)> {
        let (len, spare_buffers) = (text.len() as u32, self.spare_buffers.clone());
        let spare = spare_buffers.borrow_mut().pop().filter(|buffer| buffer.length() >= len);
        let buffer = spare.unwrap_or_else(|| Uint8Array::new_with_length(len));
        buffer.subarray(0, len).copy_from(text);
        self.port.post(&HelperTask::Chunk { format: format.name.into(), offset, len }, &buffer.buffer());
        let with_text = |(chunk, buffer): (Chunk, JsValue)| {
            let text: TextOfChunk = Box::new(move |range| {
                let buffer = Uint8Array::new(&buffer);
                spare_buffers.borrow_mut().push(buffer.clone());
                buffer.subarray(range.start as u32, range.end as u32).to_vec()
            });
            (chunk, text)
        };
        self.next_reply().map_ok(with_text).boxed_local()
    }

    fn read_files(&self, files: &[&S]) -> Vec<Pending<Chunk>> {
        let sizes = files.iter().map(|file| file.size() as u32).collect();
        self.port.post(&HelperTask::Files { sizes }, &S::joined(files));
        files.iter().map(|_| self.next_chunk()).collect()
    }
}
