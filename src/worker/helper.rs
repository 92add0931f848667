//! A worker that reads pieces of text for the owner of a trace.

use js_sys::Uint8Array;
use serde::{Deserialize, Serialize};
use spanloom::import::{Format, Piece};
use wasm_bindgen::{JsCast, JsValue, UnwrapThrowExt};

use crate::{
    file::{Reading, Unreadable},
    port::Port,
};

/// The text travels beside it, as a part of the file or at the start of a buffer. A buffer goes back beside the
/// [`Piece`], to be used again.
#[derive(Serialize, Deserialize)]
pub struct Task {
    /// None for a whole file, which is sent back [`Unreadable`] unless it is small and can be read as a piece.
    pub format: Option<Format>,
    pub offset: u64,
    pub len: u32,
}

pub async fn serve(port: Port) {
    let (sender, mut tasks) = futures_channel::mpsc::unbounded();
    // Reading starts when a task arrives, while those before it are still being worked on.
    port.on_message(move |task: Task, text| _ = sender.unbounded_send((task, text.dyn_into().map(Reading::start))));
    while let Ok((Task { format, offset, len }, text)) = tasks.recv().await {
        let (text, buffer) = match text {
            Ok(reading) => (reading.bytes().await, JsValue::UNDEFINED),
            Err(buffer) => (Ok(Uint8Array::new(&buffer).subarray(0, len).to_vec()), buffer),
        };
        let piece = match (format, text) {
            (_, Err(unreadable)) => Err(unreadable),
            (Some(format), Ok(text)) => Ok(Piece::read(format.method().await.unwrap_throw(), &text, offset)),
            (None, Ok(bytes)) => Piece::of_file(&bytes).await.ok_or(Unreadable),
        };
        port.post(&piece, &buffer);
    }
}
