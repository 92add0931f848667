//! Reads a whole file in order, one read ahead of need.

use import::{Decompressor, ImportError};

use super::options::ReadSizes;
use crate::source::{ByteSource, Pending};

pub struct ReadAhead<'a> {
    source: &'a dyn ByteSource,
    sizes: ReadSizes,
    next: Option<Pending<Vec<u8>>>,
    /// How many bytes have been handed out.
    pub position: u64,
}

impl<'a> ReadAhead<'a> {
    /// `whole` is all of a small file that is being read already.
    pub fn new(source: &'a dyn ByteSource, sizes: ReadSizes, whole: Option<Pending<Vec<u8>>>) -> Self {
        Self { source, sizes, next: whole, position: 0 }
    }

    /// Gives `decompressor` the next bytes, or tells it of the end. Returns false at the end.
    pub async fn feed(&mut self, decompressor: &mut Decompressor) -> Result<bool, ImportError> {
        let (start, size) = (self.position, self.source.size());
        if start == size {
            decompressor.end();
            return Ok(false);
        }
        let range_from = |start: u64| {
            start..size.min(start.saturating_add(if start == 0 { self.sizes.first_read } else { self.sizes.read }))
        };
        let end = if start == 0 && self.next.is_some() { size } else { range_from(start).end };
        let bytes = self.next.take().unwrap_or_else(|| self.source.read(start..end));
        // After the first read, helpers may take over.
        self.next = (start > 0 && end < size).then(|| self.source.read(range_from(end)));
        self.position = end;
        decompressor.feed(bytes.await?);
        Ok(true)
    }
}
