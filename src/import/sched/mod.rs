//! From a kernel's events, however they were written down, to threads' states and the flows between them.
//!
//! An importer fills a [`SchedEvents`]. It is replayed in time order at the end, since what an event means depends on which
//! kinds the whole file has.

mod causes;
pub(super) mod codes;
mod cpus;
mod devices;
mod entry;
mod hybrid;
mod labels;
mod life;
mod links;
pub(super) mod markers;
mod recording;
mod replay;
mod sampling;
mod scheduler;
mod threads;
mod wakers;

pub(super) use self::{
    entry::{Context, Entry, SocketCall, Stage, Transfer, What},
    recording::{MAX_CPUS, NOBODY, SchedEvents},
};
