//! Feeds a file to the importer, while the browser reads ahead.

use std::collections::VecDeque;

use js_sys::Uint8Array;
use spanloom::{import::Importer, model::Source};
use wasm_bindgen::UnwrapThrowExt;
use wasm_bindgen_futures::JsFuture;
use web_sys::Blob;

const PIECE_BYTES: u64 = 16 << 20;
const PIECES_AHEAD: usize = 2;
/// Copied into wasm memory at a time: little enough to be in the processor's cache when it is scanned.
const BITE_BYTES: u32 = 256 << 10;

const UNREADABLE: &str =
    "The browser could not read the file. It may be a folder, or have changed since it was picked.";

pub async fn import(file: &Blob, report_progress: impl Fn(u64)) -> Result<Source, String> {
    // Growing wasm memory is slow, and the allocator grows it in small steps. Pages cost nothing until used.
    drop(std::hint::black_box(Vec::<u8>::with_capacity((file.size() / 3.0).min(1e9) as usize)));
    let mut reads = (0..(file.size() as u64).div_ceil(PIECE_BYTES)).map(|piece| {
        let [start, end] = [piece, piece + 1].map(|piece| (piece * PIECE_BYTES) as f64);
        JsFuture::from(file.slice_with_f64_and_f64(start, end).unwrap_throw().array_buffer())
    });
    let mut pending: VecDeque<_> = reads.by_ref().take(PIECES_AHEAD).collect();
    let (mut importer, mut buffer, mut done) = (Importer::default(), vec![0; BITE_BYTES as usize], 0);
    while let Some(read) = pending.pop_front() {
        let piece = Uint8Array::new(&read.await.map_err(|_| UNREADABLE)?);
        pending.extend(reads.next());
        for start in (0..piece.length()).step_by(BITE_BYTES as usize) {
            let bite = piece.subarray(start, start + BITE_BYTES);
            let buffer = &mut buffer[..bite.length() as usize];
            bite.copy_to(buffer);
            importer.push(buffer).map_err(|error| error.to_string())?;
        }
        done += u64::from(piece.length());
        report_progress(done);
    }
    importer.finish().map_err(|error| error.to_string())
}
