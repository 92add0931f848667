//! The engine: it opens files, and answers requests about them. It has no I/O and no executor of its own.
//!
//! [`open`] reads any [`ByteSource`] into a trace, and [`respond`] answers one request about it. A [`Service`]
//! interleaves many requests, and [`update_trace`] changes the trace that it has. All are futures for any executor.
//!
//! The crates exist for this project's binaries and tests. The public API is the custom element.

pub mod export;
pub mod handlers;
mod host;
mod load;
mod program_files;
mod service;
mod source;
mod update;

pub use self::{
    host::{Helper, Host, LocalHost, TextOfChunk},
    load::{
        OpenBatch, Opened,
        file::load_file,
        open, open_batch,
        options::{LoadOptions, ReadSizes},
        several::Input,
    },
    program_files::{OfferedFiles, SymbolCode},
    service::{Finished, Outcome, Service},
    source::{ByteSource, Pending, Pieces},
    update::update_trace,
};
