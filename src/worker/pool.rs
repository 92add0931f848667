//! Hands pieces of text to the helpers in turn, and takes them back in order.

use std::collections::VecDeque;

use futures_channel::mpsc::UnboundedReceiver;
use js_sys::Uint8Array;
use spanloom::import::{Format, Importer, Piece};
use wasm_bindgen::JsValue;
use web_sys::Blob;

use crate::{
    file::{self, Reading},
    helper::Task,
    port::Port,
};

/// One to work on, and one to be read meanwhile.
const PIECES_A_HELPER: usize = 2;

struct Helper {
    port: Port,
    replies: UnboundedReceiver<(Result<Piece, String>, JsValue)>,
}

pub struct Pool {
    helpers: Vec<Helper>,
    format: Format,
    /// For each piece that is out, its part of the file, or none if it went in a buffer.
    out: VecDeque<Option<Blob>>,
    spare_buffers: Vec<Uint8Array>,
    received: usize,
    sent_bytes: u64,
}

impl Pool {
    pub fn new(ports: Vec<Port>, format: Format) -> Self {
        let helpers = ports.into_iter().map(|port| Helper { replies: port.messages(), port }).collect();
        Self { helpers, format, out: VecDeque::new(), spare_buffers: Vec::new(), received: 0, sent_bytes: 0 }
    }

    pub fn helpers(&self) -> usize {
        self.helpers.len()
    }

    pub fn has_room(&self) -> bool {
        self.out.len() < PIECES_A_HELPER * self.helpers.len()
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
        self.send(&part, len as u32);
        self.out.push_back(Some(part));
    }

    pub fn send_text(&mut self, text: &[u8]) {
        let len = text.len() as u32;
        let buffer = self
            .spare_buffers
            .pop()
            .filter(|it| it.length() >= len)
            .unwrap_or_else(|| Uint8Array::new_with_length(len));
        buffer.subarray(0, len).copy_from(text);
        self.send(&buffer.buffer(), len);
        self.out.push_back(None);
    }

    fn send(&mut self, text: &JsValue, len: u32) {
        let turn = (self.received + self.out.len()) % self.helpers.len();
        self.helpers[turn].port.post(&Task { format: self.format, offset: self.sent_bytes, len }, text);
        self.sent_bytes += u64::from(len);
    }

    /// Waits for the oldest piece, and gives it to `importer`.
    pub async fn receive(&mut self, importer: &mut Importer) -> Result<(), String> {
        let turn = self.received % self.helpers.len();
        let (piece, buffer) = self.helpers[turn].replies.recv().await.map_err(|error| error.to_string())?;
        self.received += 1;
        let (part, buffer) = (self.out.pop_front().flatten(), Uint8Array::new(&buffer));
        if let Some(rest) = importer.push_piece(piece?).map_err(|error| error.to_string())? {
            let text = match &part {
                Some(part) => Reading::start(file::slice(part, rest.start as u64, rest.len() as u64)).bytes().await?,
                None => buffer.subarray(rest.start as u32, rest.end as u32).to_vec(),
            };
            importer.push(&text).map_err(|error| error.to_string())?;
        }
        self.spare_buffers.extend(part.is_none().then_some(buffer));
        Ok(())
    }
}
