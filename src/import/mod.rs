//! From a file's bytes to a [`Source`]. A [`Decompressor`] takes off the containers and tells the format, and an
//! [`Importer`] reads the text. Chunks of that text can be read elsewhere, in any order, as [`Chunk`]s.

mod archive;
mod batch;
mod containers;
mod endings;
mod error;
mod firefox;
mod folded;
mod foreign;
mod formats;
mod frames;
mod gprofng;
mod head;
mod importer;
mod lines;
mod linux;
mod monetdb;
mod ninja;
mod nuls;
mod perfetto;
mod piece;
mod pprof;
mod reader;
mod repack;
mod sched;
mod spans;
mod speedscope;
mod trace_event;
mod unpack;
mod v8;
mod whole;

pub use self::{
    batch::{Batch, InputMeta},
    error::ImportError,
    importer::{EarlyEnd, Importer},
    piece::Chunk,
    reader::Format,
    repack::{ArchivedTrace, NamedBytes, Repack, repack},
    unpack::Decompressor,
};
