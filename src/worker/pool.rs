//! Hands chunks of text to the helpers in turn, and takes them back in order.

use std::collections::VecDeque;

use futures_channel::mpsc::UnboundedReceiver;
use js_sys::Uint8Array;
use spanloom::import::{Chunk, ImportError, Importer};
use wasm_bindgen::JsValue;
use web_sys::Blob;

use crate::{
    file::{self, Reading, Unreadable},
    helper::Task,
    port::Port,
};

/// One to work on, and one to be read meanwhile.
const CHUNKS_A_HELPER: usize = 2;

pub struct Helper {
    pub port: Port,
    pub replies: UnboundedReceiver<(Result<Chunk, Unreadable>, JsValue)>,
}

impl Helper {
    pub fn new(port: JsValue) -> Self {
        let port = Port::new(port);
        Self { replies: port.messages(), port }
    }
}

/// With fewer helpers than this, taking in their chunks leaves the owner time to read some itself.
const HELPERS_THAT_KEEP_THE_OWNER_BUSY: usize = 3;

/// A chunk that the importer has not had yet.
enum Out {
    /// With this helper, as this part of the file or else in a buffer.
    Away(usize, Option<Blob>),
    Kept(Reading),
}

pub struct Pool<'a> {
    helpers: &'a mut [Helper],
    out: VecDeque<Out>,
    spare_buffers: Vec<Uint8Array>,
    /// Counts the chunks handed out.
    turns: usize,
    sent_bytes: u64,
}

impl<'a> Pool<'a> {
    pub fn new(helpers: &'a mut [Helper]) -> Self {
        Self { helpers, out: VecDeque::new(), spare_buffers: Vec::new(), turns: 0, sent_bytes: 0 }
    }

    pub fn helpers(&self) -> usize {
        self.helpers.len()
    }

    /// Whether to hand out another chunk. The owner, whether it reads chunks or unpacks, is a step ahead too.
    pub fn has_room(&self) -> bool {
        self.out.len() < CHUNKS_A_HELPER * (self.helpers.len() + 1)
    }

    pub fn is_idle(&self) -> bool {
        self.out.is_empty()
    }

    pub fn sent_bytes(&self) -> u64 {
        self.sent_bytes
    }

    /// Sends the next `len` bytes of a file that is its own text.
    pub fn send_part(&mut self, file: &Blob, len: u64) {
        let part = file::slice(file, self.sent_bytes, len);
        let takers = self.helpers.len() + usize::from(self.helpers.len() < HELPERS_THAT_KEEP_THE_OWNER_BUSY);
        // The owner goes first, while the helpers start.
        let out = match (self.turns + takers - 1) % takers {
            helper if helper < self.helpers.len() => self.send(helper, &part.clone(), len as u32, Some(part)),
            _ => Out::Kept(Reading::start(part)),
        };
        self.add(out, len);
    }

    pub fn send_text(&mut self, text: &[u8]) {
        let len = text.len() as u32;
        let buffer = self
            .spare_buffers
            .pop()
            .filter(|array| array.length() >= len)
            .unwrap_or_else(|| Uint8Array::new_with_length(len));
        buffer.subarray(0, len).copy_from(text);
        let out = self.send(self.turns % self.helpers.len(), &buffer.buffer(), len, None);
        self.add(out, len.into());
    }

    fn send(&self, helper: usize, text: &JsValue, len: u32, part: Option<Blob>) -> Out {
        self.helpers[helper].port.post(&Task::Chunk { offset: self.sent_bytes, len }, text);
        Out::Away(helper, part)
    }

    fn add(&mut self, out: Out, len: u64) {
        self.out.push_back(out);
        self.turns += 1;
        self.sent_bytes += len;
    }

    /// Waits for the oldest chunk, and gives it to `importer`.
    pub async fn receive(&mut self, importer: &mut Importer) -> Result<(), ImportError> {
        let text = match self.out.pop_front() {
            None => return Ok(()),
            Some(Out::Kept(reading)) => reading.bytes().await?,
            Some(Out::Away(helper, part)) => {
                let (chunk, buffer) = self.helpers[helper].replies.recv().await.map_err(|_| Unreadable)?;
                let rest = importer.push_chunk(chunk?)?.unwrap_or_default();
                match part {
                    Some(_) if rest.is_empty() => return Ok(()),
                    Some(part) => {
                        Reading::start(file::slice(&part, rest.start as u64, rest.len() as u64)).bytes().await?
                    }
                    None => {
                        let buffer = Uint8Array::new(&buffer);
                        self.spare_buffers.push(buffer.clone());
                        buffer.subarray(rest.start as u32, rest.end as u32).to_vec()
                    }
                }
            }
        };
        importer.push(&text)
    }

    /// Throws away what is still out, so that the helpers are free for another file.
    pub async fn drain(&mut self) {
        for out in self.out.drain(..) {
            if let Out::Away(helper, _) = out {
                _ = self.helpers[helper].replies.recv().await;
            }
        }
    }
}
