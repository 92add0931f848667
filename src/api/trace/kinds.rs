//! The kinds of flows, of thread states, and of what ends a sleep.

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
