//! A worker that reads chunks of text for the owner of a trace.

use js_sys::Uint8Array;
use serde::{Deserialize, Serialize};
use spanloom::import::Chunk;
use wasm_bindgen::{JsCast, JsValue};

use crate::{
    file::{Reading, Unreadable},
    port::Port,
};

/// The text travels beside it, as a part of the file or at the start of a buffer. A buffer goes back beside the
/// [`Chunk`], to be used again.
#[derive(Serialize, Deserialize)]
pub enum Task {
    Chunk {
        offset: u64,
        len: u32,
    },
    /// Whole files of these lengths, one after another. Each is sent back, [`Unreadable`] unless it can be read as a chunk.
    Files(Vec<u32>),
}

pub async fn serve(port: Port) {
    let (sender, mut tasks) = futures_channel::mpsc::unbounded();
    // Reading starts when a task arrives, while those before it are still being worked on.
    port.on_message(move |task: Task, text| _ = sender.unbounded_send((task, text.dyn_into().map(Reading::start))));
    while let Ok((task, text)) = tasks.recv().await {
        let (text, buffer) = match (text, &task) {
            (Ok(reading), _) => (reading.bytes().await, JsValue::UNDEFINED),
            (Err(buffer), &Task::Chunk { len, .. }) => (Ok(Uint8Array::new(&buffer).subarray(0, len).to_vec()), buffer),
            (Err(buffer), _) => (Err(Unreadable), buffer),
        };
        match task {
            Task::Chunk { offset, .. } => {
                port.post(&text.map(|text| Chunk::read(&text, offset)), &buffer);
            }
            Task::Files(scope) => {
                let mut rest = text.as_deref().unwrap_or_default();
                for len in scope {
                    let bytes = rest.split_off(..len as usize).unwrap_or_default();
                    port.post(&Chunk::of_file(bytes).await.ok_or(Unreadable), &buffer);
                }
            }
        }
    }
}
