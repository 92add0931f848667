//! Reads a whole file from its start to its end.

use futures_util::{FutureExt, StreamExt};
use import::{Decompressor, ImportError};

use super::options::ReadSizes;
use crate::source::{ByteSource, Pending, Pieces};

pub struct SequentialRead<'a> {
    source: &'a dyn ByteSource,
    sizes: ReadSizes,
    /// The rest of the range that is being read.
    pieces: Option<Pieces>,
    /// How many bytes have been handed out.
    pub position: u64,
}

impl<'a> SequentialRead<'a> {
    /// `whole` is all of a small file that is being read already.
    pub fn new(source: &'a dyn ByteSource, sizes: ReadSizes, whole: Option<Pending<Vec<u8>>>) -> Self {
        Self { source, sizes, pieces: whole.map(|bytes| bytes.into_stream().boxed_local()), position: 0 }
    }

    /// Gives `decompressor` the next bytes, or tells it of the end. Returns false at the end.
    pub async fn feed(&mut self, decompressor: &mut Decompressor) -> Result<bool, ImportError> {
        let (start, size) = (self.position, self.source.size());
        if start == size {
            decompressor.end();
            return Ok(false);
        }
        // After the first read, helpers may take over.
        let end = size.min(start.saturating_add(if start == 0 { self.sizes.first_read } else { self.sizes.read }));
        match self.pieces.get_or_insert_with(|| self.source.read_pieces(start..end)).next().await.transpose()? {
            Some(piece) => {
                self.position += piece.len() as u64;
                decompressor.feed(piece);
            }
            None => self.pieces = None,
        }
        Ok(true)
    }
}
