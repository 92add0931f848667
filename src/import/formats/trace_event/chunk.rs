//! Reads a run of events from the middle of a file.
//!
//! Where the run starts is a guess, which the importer checks: text inside a string or inside args can look
//! just like events. The run holds only whole objects and what separates them, since those mean the same
//! whatever came before.

use std::ops::Range;

use api::protocol::encode;
use model::Builder;

use super::{
    document::Document,
    fields::{Fields, Object},
};

/// Past this, the chunk is left to the importer.
const MAX_GUESSES: usize = 2000;

pub fn split(text: &[u8], offset: u64) -> (Range<usize>, Vec<u8>) {
    let mut from = 0;
    for _ in 0..MAX_GUESSES {
        let Some(start) = memchr::memchr(b'{', &text[from..]).map(|distance| from + distance) else { break };
        from = start + 1;
        let mut fields = Fields::default();
        let object = fields.scan(&text[..text.len().min(start + (1 << 16))], start, &mut |_, _| {});
        if !matches!(object, Ok(Object::Closed(_))) || !fields.look_like_an_event() {
            continue;
        }
        let mut builder = Builder::default();
        let (end, reached_the_edge) = Document::starting_at(offset).read_run(text, start, &mut builder);
        // A run that soon meets a bracket was most likely an array in some event's args.
        if reached_the_edge || end - start >= text.len() - end {
            return builder.into_part().map(|part| (start..end, encode(&part))).unwrap_or_default();
        }
        from = from.max(end);
    }
    Default::default()
}
