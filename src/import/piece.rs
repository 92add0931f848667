//! Reading a piece from the middle of a file without knowing what came before it.

use serde::{Deserialize, Serialize};

use super::{Unpacker, trace_event};
use crate::model::Builder;

/// The events of one piece of text, for [`super::Importer::push_piece`].
#[derive(Serialize, Deserialize)]
pub struct Piece {
    /// The text before and after the part that the events come from, which is left to the importer.
    #[serde(with = "serde_bytes")]
    pub(super) head: Vec<u8>,
    #[serde(with = "serde_bytes")]
    pub(super) tail: Vec<u8>,
    pub(super) read_bytes: usize,
    pub(super) builder: Builder,
}

/// Of a whole file that is one piece. A larger one is better shared out.
const LARGEST_TEXT: usize = 16 << 20;

impl Piece {
    /// All of a file, if it is Trace Event JSON, is not large, and has no damage to its containers.
    pub async fn of_file(bytes: &[u8]) -> Option<Self> {
        let mut unpacker = Unpacker::default();
        unpacker.feed(bytes);
        unpacker.end();
        unpacker.method().await.ok()?.filter(|it| it.is_divisible())?;
        let piece = Self::read(unpacker.text(LARGEST_TEXT).filter(|it| it.len() < LARGEST_TEXT)?, 0);
        unpacker.into_damage().is_empty().then_some(piece)
    }

    /// `offset` is where `text` starts in the whole.
    pub fn read(text: &[u8], offset: u64) -> Self {
        // Text with NULs in it is left to the importer, which reports them.
        let intact = &text[..memchr::memchr(0, text).unwrap_or(text.len())];
        let (read, mut builder) = trace_event::piece::read(intact, offset);
        builder.seal();
        Self { head: text[..read.start].into(), tail: text[read.end..].into(), read_bytes: read.len(), builder }
    }
}
