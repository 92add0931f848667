//! Reading a piece from the middle of a file without knowing what came before it.

use serde::{Deserialize, Serialize};

use super::Method;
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

impl Piece {
    /// `offset` is where `text` starts in the whole.
    pub fn read(method: Method, text: &[u8], offset: u64) -> Self {
        let (read, mut builder) = method.read_piece.map_or_else(Default::default, |read| read(text, offset));
        builder.seal();
        Self { head: text[..read.start].into(), tail: text[read.end..].into(), read_bytes: read.len(), builder }
    }
}
