//! From a file's bytes to a [`TraceFile`]. A [`Decompressor`] decompresses it and detects the format, and an
//! [`Importer`] reads the text. Chunks of that text can be read elsewhere, in any order, as [`Chunk`]s.

mod arg_stacks;
mod batch;
mod bytes;
mod chunk;
mod codecs;
mod collector;
mod decompressor;
mod endings;
mod error;
mod estimated_stacks;
mod foreign;
mod formats;
mod frames;
mod head;
mod importer;
mod inflation;
mod json_stream;
mod lines;
mod nuls;
mod other_format;
mod outline;
mod reader;
mod registry;
mod repack;
mod roles;
mod sched;
mod web;
mod whole;
mod wire;

pub use self::{
    batch::Batch,
    chunk::Chunk,
    decompressor::Decompressor,
    error::ImportError,
    formats::FORMATS,
    importer::{EarlyEnd, Importer},
    reader::Format,
    registry::{Readers, Registry, explain},
    repack::repack,
};
