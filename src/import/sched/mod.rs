//! From a kernel's events, however they were written down, to threads' states and the flows between them.
//!
//! An importer fills a [`SchedEvents`]. It is replayed in time order at the end, since what an event means depends on which
//! kinds the whole file has.

mod causes;
pub(crate) mod codes;
pub(crate) mod command;
mod cpus;
mod devices;
mod entry;
mod flows;
mod frames;
mod hybrid;
mod life;
pub(crate) mod markers;
mod recording;
mod replay;
mod sampling;
mod scheduler;
mod threads;
pub(crate) mod user_threads;
mod wakers;

pub(crate) use self::{
    entry::{Context, Entry, SchedEvent, SocketCall, Stage, SwitchDetails, Transfer},
    recording::{EXITED_TASK, MAX_CPUS, SchedEvents},
};
