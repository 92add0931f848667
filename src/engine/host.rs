//! What the engine needs of the program that runs it. Only the type of its files is required.

use std::{ops::Range, rc::Rc};

use api::protocol::{LoadProgress, ModuleLoadError};
use futures_util::{FutureExt, future::try_join_all};
use import::{Chunk, Format, ImportError, Readers, Registry};
use model::Trace;
use sql::{MAKE_QUERY_TRACKS, MakeQueryTracks};

use crate::{
    load::{OpenBatch, open_batch},
    program_files::SymbolCode,
    source::{ByteSource, Pending},
};

#[expect(async_fn_in_trait, reason = "the engine runs on one thread, so its futures need not be Send")]
pub trait Host: Sized {
    type Source: ByteSource;

    /// Keeps a file that was found in an archive until it is read.
    fn store(&self, bytes: Vec<u8>) -> Self::Source;

    /// The bytes of several small files, one after another.
    fn read_together(&self, files: &[&Self::Source]) -> Pending<Vec<u8>> {
        try_join_all(files.iter().map(|file| file.read_all())).map(|all| Ok(all?.concat())).boxed_local()
    }

    fn helpers(&self) -> &[Box<dyn Helper<Self::Source>>] {
        &[]
    }

    /// It is awaited only for a file that is not plain Trace Event JSON.
    async fn registry(&self, readers: Readers) -> Result<&'static Registry, ImportError> {
        Registry::linked(readers).await
    }

    /// It is awaited only for several files, or for an archive.
    async fn batch_opener(&self) -> Result<OpenBatch<Self>, ModuleLoadError> {
        Ok(open_batch)
    }

    /// It is awaited only if there is something to symbolicate.
    async fn symbol_code(&self) -> Result<&'static SymbolCode, ImportError> {
        Ok(SymbolCode::FULL)
    }

    /// It is awaited only if a query is to be shown as a track.
    async fn query_track_maker(&self) -> Result<MakeQueryTracks, ModuleLoadError> {
        Ok(MAKE_QUERY_TRACKS)
    }

    /// In milliseconds. A host whose clock stands still gets no previews.
    fn now(&self) -> f64 {
        0.0
    }

    fn is_cancelled(&self) -> bool {
        false
    }

    /// Lets in the helpers' replies, if they come only between tasks.
    async fn yield_now(&self) {}

    /// A hint that about this much memory is about to be used.
    fn reserve_memory(&self, _bytes: u64) {}

    /// `is_last` says that all of the only file has been read.
    fn report_progress(&self, _progress: LoadProgress, _is_last: bool) {}

    /// A rough picture of what has been read so far.
    fn show_preview(&self, _trace: Trace) {}

    /// The helpers have nothing more to do.
    fn release_helpers(&self) {}
}

/// Gives a part of the text that a chunk was read from.
pub type TextOfChunk = Box<dyn FnOnce(Range<usize>) -> Vec<u8>>;

/// Reads chunks on another thread. It does its tasks in the order in which it gets them.
pub trait Helper<S> {
    /// For a file that is its own text.
    fn read_range(&self, format: Format, file: &S, range: Range<u64>) -> Pending<Chunk>;

    /// For decompressed text that starts at `offset` in the whole.
    fn read_text(&self, format: Format, text: &[u8], offset: u64) -> Pending<(Chunk, TextOfChunk)>;

    /// One result for each file. It is an error if [`Chunk::of_file`] declines the file.
    fn read_files(&self, files: &[&S]) -> Vec<Pending<Chunk>>;
}

/// Reads on the caller's thread, with all formats.
pub struct LocalHost;

impl Host for LocalHost {
    type Source = Rc<dyn ByteSource>;

    fn store(&self, bytes: Vec<u8>) -> Self::Source {
        Rc::new(bytes)
    }
}
