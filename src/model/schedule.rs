//! Who ran where, who waited, and what ended each wait.

use api::trace::{CauseKind, ThreadState};
use store::{Field, Packed, record};

use crate::{
    ids::{StackId, StringId},
    row::{Row, Slice},
    samples::Samples,
};

record! {
    /// A stretch of a thread's life in one state. Its times are those of the slice at the same index.
    pub struct ThreadStateSpan {
        pub state: ThreadState,
        /// Where it ran, or ran next if it is runnable, or ran last if it is blocked.
        pub cpu: Option<u32>,
        /// Where it left its CPU, if it is not running.
        pub stack: StackId,
        /// The thread that ended this sleep. One that an interrupt ended has an index into the causes instead.
        pub waker: Option<u32>,
        pub cause: Option<u32>,
        pub wake_stack: StackId,
        /// How far into this sleep its request began to wait in a disk's queue for no other request's sake, and how long.
        pub queue_start: i64,
        pub queued: i64,
        /// How many spans back the last sleep is, or else the first span.
        pub since_sleep: u32,
        pub detail: KernelDetail,
    }
}

/// What a kernel says of a span beyond its state.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct KernelDetail {
    /// Of a run.
    pub priority: Option<i16>,
    /// The kernel's letters for the state in which a run ended, such as `R+`. Unused ones are zero.
    pub end_state: [u8; 2],
    /// Of a sleep whose reason was given. The reason is the leaf of its stack.
    pub io_wait: Option<bool>,
}

impl Field for KernelDetail {
    #[inline]
    fn to_bits(self) -> i64 {
        let flags = u8::from(self.priority.is_some()) | self.io_wait.map_or(0, |waits| 2 | u8::from(waits) << 2);
        // The kernel's priorities run from -1 to 139.
        let priority = self.priority.map_or(0, |priority| priority.wrapping_add(1) as u8);
        u32::from_le_bytes([self.end_state[0], flags, priority, self.end_state[1]]).into()
    }

    #[inline]
    fn from_bits(bits: i64) -> Self {
        let [first, flags, priority, second] = (bits as u32).to_le_bytes();
        Self {
            priority: (flags & 1 != 0).then_some(i16::from(priority) - 1),
            end_state: [first, second],
            io_wait: (flags & 2 != 0).then_some(flags & 4 != 0),
        }
    }
}

/// One thread's life, state by state.
pub struct ThreadStates {
    /// What spans and CPUs call this thread.
    pub number: u32,
    pub state_spans: Packed<ThreadStateSpan>,
    /// One for each span, with its stack down to its frame. The chart has a slice for each too, and
    /// a second row if the thread called exec.
    pub samples: Samples,
    /// The number of the thread that forked it.
    pub parent: Option<u32>,
    pub former_names: Vec<StringId>,
    /// With the runs that lack an end.
    pub running: i64,
}

impl ThreadStates {
    pub fn row(&self) -> &Row {
        &self.samples.chart[0]
    }

    #[inline(always)]
    pub fn state_span(&self, index: usize) -> (Slice, ThreadStateSpan) {
        (self.row().slices.at(index), self.state_spans.at(index))
    }
}

/// A CPU, a disk, a socket or a garbage collector. Its slices show time that threads account for, so they are never summed.
pub struct Resource {
    pub rows: Vec<Row>,
    /// For a CPU, one for each slice of the first row. It is idle between them.
    pub occupants: Packed<CpuSlice>,
}

record! {
    pub struct CpuSlice {
        /// None where the file does not tell.
        pub thread: Option<u32>,
    }
}

/// What ends a sleep when no thread does.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Cause {
    pub kind: CauseKind,
    /// Such as "disk 8,0".
    pub name: String,
    /// Such as "write", or empty.
    pub operation: &'static str,
}

/// Empty for a file with no scheduler events.
#[derive(Default)]
pub struct Schedule {
    pub switches: u64,
    /// A runtime scheduled the threads, so there are no CPUs, and every wait has the stack that says what it is for.
    pub has_user_threads: bool,
    pub causes: Vec<Cause>,
    /// The index of the track of each thread, by its number, and then those of the resources.
    pub tracks: Vec<u32>,
    /// For each CPU that ran anything, its place in `tracks`.
    pub cpus: Vec<Option<u32>>,
}
