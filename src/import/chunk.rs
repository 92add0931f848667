//! Reading a chunk from the middle of a file without knowing what came before it.

use serde::{Deserialize, Serialize};

use crate::{
    decompressor::Decompressor,
    error::ImportError,
    reader::{Format, Split},
    registry::{LoadRegistry, Readers},
};

/// The events of one chunk of text, for [`super::Importer::push_chunk`].
#[derive(Serialize, Deserialize)]
pub struct Chunk {
    /// The text before and after the part that the events come from, which is left to the importer.
    #[serde(with = "serde_bytes")]
    pub(super) head: Vec<u8>,
    #[serde(with = "serde_bytes")]
    pub(super) tail: Vec<u8>,
    pub(super) read_bytes: usize,
    #[serde(with = "serde_bytes")]
    pub(super) records: Vec<u8>,
}

/// Of a whole file that is one chunk. A larger one is better shared out.
const MAX_TEXT: usize = 16 << 20;

impl Chunk {
    /// All of a file, if it is Trace Event JSON, is not large, and has no damage to its containers.
    pub async fn of_file(bytes: &[u8]) -> Option<Self> {
        let mut decompressor = Decompressor::default();
        decompressor.feed(bytes);
        decompressor.end();
        // Other formats are left to the importer, so their code is not needed.
        decompressor
            .format(async |_| Err(ImportError::NoEvents))
            .await
            .ok()?
            .filter(|format| format.is_trace_events())?;
        let chunk = Self::read(
            Format::TRACE_EVENT.split?,
            decompressor.text(MAX_TEXT).filter(|text| text.len() < MAX_TEXT)?,
            0,
        );
        decompressor.into_damage().is_empty().then_some(chunk)
    }

    /// `offset` is where `text` starts in the whole. It has no records if the code of the format with this name
    /// cannot be had.
    pub async fn of_format(name: &str, text: &[u8], offset: u64, registry: impl LoadRegistry) -> Self {
        let split = match name == Format::TRACE_EVENT.name {
            true => Format::TRACE_EVENT.split,
            false => registry(Readers::Common).await.ok().and_then(|registry| (registry.find_split)(name)),
        };
        Self::read(split.unwrap_or(|_, _| Default::default()), text, offset)
    }

    pub fn has_records(&self) -> bool {
        self.read_bytes > 0
    }

    fn read(split: Split, text: &[u8], offset: u64) -> Self {
        // Text with NULs in it is left to the importer, which reports them.
        let intact = &text[..memchr::memchr(0, text).unwrap_or(text.len())];
        let (read, records) = split(intact, offset);
        Self { head: text[..read.start].into(), tail: text[read.end..].into(), read_bytes: read.len(), records }
    }
}
