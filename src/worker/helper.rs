//! A worker that reads chunks of text for the one that has the trace.

use import::Chunk;
use js_sys::Uint8Array;
use serde::{Deserialize, Serialize};
use spanloom::ByteSource;
use wasm_bindgen::{JsCast, JsValue};

use crate::{blob::BlobSource, modules, port::Port};

/// The text travels beside it, as a blob or at the start of a buffer. Each reply is an `Option<Chunk>`. A chunk's
/// buffer goes back beside it, to be used again.
#[derive(Serialize, Deserialize)]
pub enum HelperTask {
    Chunk {
        format: String,
        offset: u64,
        len: u32,
    },
    /// Whole files of these sizes, one after another. Each gets a reply.
    Files {
        sizes: Vec<u32>,
    },
}

impl HelperTask {
    fn text_len(&self) -> u32 {
        match self {
            Self::Chunk { len, .. } => *len,
            Self::Files { sizes } => sizes.iter().sum(),
        }
    }
}

pub async fn serve(port: Port) {
    let (sender, mut tasks) = futures_channel::mpsc::unbounded();
    // Reading starts when a task arrives, while those before it are still being worked on.
    port.on_message(move |task: HelperTask, text| {
        _ = sender.unbounded_send((task, text.dyn_into().map(|blob| BlobSource(blob).read_all())))
    });
    while let Ok((task, text)) = tasks.recv().await {
        let (text, buffer) = match (text, &task) {
            (Ok(pending), _) => (pending.await.ok(), JsValue::UNDEFINED),
            (Err(nothing), _) if nothing.is_undefined() => (None, nothing),
            (Err(buffer), task) => (Some(Uint8Array::new(&buffer).subarray(0, task.text_len()).to_vec()), buffer),
        };
        match task {
            HelperTask::Chunk { format, offset, .. } => {
                let chunk = match text {
                    Some(text) => Some(Chunk::of_format(&format, &text, offset, modules::registry).await),
                    None => None,
                };
                port.post(&chunk, &buffer)
            }
            HelperTask::Files { sizes } => {
                let mut rest = text.as_deref().unwrap_or_default();
                for size in sizes {
                    let bytes = rest.split_off(..size as usize).unwrap_or_default();
                    port.post(&Chunk::of_file(bytes).await, &JsValue::UNDEFINED);
                }
            }
        }
    }
}
