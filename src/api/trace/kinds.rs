//! The kinds of flows, thread states, wakeup causes, operations and tracks.

use serde::{Deserialize, Serialize};
use store::field_enum;

use super::color::Color;

field_enum! {
    #[derive(Serialize, Deserialize)]
    pub FlowKind {
        Flow,
        Wakeup,
        /// A wakeup after which the waker leaves its CPU at once, as in a call or a return.
        SyncWakeup,
        /// To a thread that is forked, or that goes on under another id after an exec.
        Fork,
        /// To or from a disk or a socket.
        Io,
        /// From the end of a slice to the start of one that needs its result.
        Dependency,
        /// From a slice to a child, which may be on any track, overlap its siblings and outlast its parent.
        Call,
        /// To a child that its parent does not wait for.
        Spawn,
    }
}

impl FlowKind {
    pub fn is_to_child(self) -> bool {
        matches!(self, Self::Call | Self::Spawn)
    }
}

field_enum! {
    #[derive(Hash, Serialize, Deserialize)]
    pub ThreadState {
        Running,
        Runnable,
        Sleeping,
        Uninterruptible,
        /// The file lost the switch that would tell.
        Unknown,
    }
}

impl ThreadState {
    pub const ALL: [Self; 5] = [Self::Running, Self::Runnable, Self::Sleeping, Self::Uninterruptible, Self::Unknown];

    pub fn is_blocked(self) -> bool {
        matches!(self, Self::Sleeping | Self::Uninterruptible)
    }

    pub fn name(self) -> &'static str {
        ["running", "runnable", "sleeping", "uninterruptible", "unknown"][self as usize]
    }

    pub const fn color(self) -> Color {
        [Color::GREEN, Color::ORANGE, Color::BLUE, Color::RED, Color::DARK_GREY][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum CauseKind {
    Timer,
    Disk,
    Network,
    Interrupt,
}

impl CauseKind {
    pub const fn color(self) -> Color {
        [Color::YELLOW, Color::RED, Color::TEAL, Color::PINK][self as usize]
    }
}

/// What a function, a slice or a traced call does, as far as a diagnosis needs to know.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Operation {
    #[default]
    Other,
    /// It waits for a lock.
    Lock,
    /// It waits for a disk.
    Io,
    /// It waits for a database.
    Query,
    /// It waits for a server or a child process.
    Request,
    /// It waits for something to do, for a timer or for other threads, as it is meant to.
    Sleep,
    /// The runtime stops the program, mostly to collect garbage.
    Pause,
    /// A garbage collector works beside the program.
    Collector,
    /// It runs other code, so its own name says nothing of the work.
    Dispatch,
    /// Likewise, as one turn of an event loop.
    Task,
    /// Likewise, as an entry into a script.
    Script,
    /// Likewise, as one iteration of a training loop.
    Step,
    /// A browser computes styles or positions.
    Layout,
    /// It queues work on a device.
    Launch,
    /// It compiles what its first key arg names, with the same result each time.
    Compile,
}

impl Operation {
    pub fn is_wait(self) -> bool {
        matches!(self, Self::Lock | Self::Io | Self::Query | Self::Request | Self::Sleep)
    }

    pub fn is_remote(self) -> bool {
        matches!(self, Self::Query | Self::Request)
    }

    pub fn is_dispatch(self) -> bool {
        matches!(self, Self::Dispatch | Self::Task | Self::Script | Self::Step)
    }

    pub fn is_collection(self) -> bool {
        matches!(self, Self::Pause | Self::Collector)
    }
}

/// What a thread or a counter is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum TrackRole {
    #[default]
    Other,
    /// The thread that handles a user's input.
    Interactive,
    /// A thread of the kernel, of the tracer, or of a program other than the one that the tracer ran.
    Background,
    /// A counter of the memory that is in use.
    Memory,
    /// A counter of items that wait for their turn.
    Queue,
    /// Its slices are made from other events, and are about the thread before it.
    Derived,
}
