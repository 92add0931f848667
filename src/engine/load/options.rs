//! The limits of a load, and how much of them is used.

use api::protocol::LoadProgress;

#[derive(Clone, Copy)]
pub struct LoadOptions {
    /// Reading stops after about this much text.
    pub max_text_bytes: u64,
    /// Or before the trace would need more memory than this.
    pub max_memory: u64,
    pub sizes: ReadSizes,
}

impl Default for LoadOptions {
    fn default() -> Self {
        // Of the 4.29 GB that wasm can address, the rest is for searches, tables and chunks on their way.
        Self { max_text_bytes: u64::MAX, max_memory: 3_700_000_000, sizes: ReadSizes::default() }
    }
}

/// In bytes. They change how fast a file is read, and never the result.
#[derive(Clone, Copy)]
pub struct ReadSizes {
    /// It is small, since it may be all that is needed to tell how to read the rest.
    pub first_read: u64,
    /// A browser takes twice as long for many small ranges. It notices that the file has changed only between two ranges.
    pub read: u64,
    /// Large chunks cost less a byte, but the last chunk leaves all helpers but one idle.
    pub min_chunk: u64,
    pub max_chunk: u64,
    pub max_decompressed_chunk: u64,
    /// Among several files, one that is no larger goes to a helper whole.
    pub max_whole_file: u64,
}

impl Default for ReadSizes {
    fn default() -> Self {
        Self {
            first_read: 1 << 17,
            read: 32 << 20,
            min_chunk: 1 << 20,
            max_chunk: 16 << 20,
            max_decompressed_chunk: 4 << 20,
            max_whole_file: 8_000_000,
        }
    }
}

/// What the files before the current one have used.
#[derive(Clone, Copy)]
pub struct Budget {
    pub options: LoadOptions,
    pub progress: LoadProgress,
    pub memory: u64,
}

impl Budget {
    pub fn new(options: LoadOptions, memory: u64) -> Self {
        Self { options, progress: LoadProgress::default(), memory }
    }

    pub fn has_room_for(&self, text_bytes: u64, memory: u64) -> bool {
        self.progress.text_bytes + text_bytes < self.options.max_text_bytes
            && self.memory + memory < self.options.max_memory
    }
}
