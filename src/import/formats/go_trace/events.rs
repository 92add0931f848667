//! The encoding of the events that a thread writes: a type, the ticks since the last event, and a fixed number of varints.

use crate::bytes::Bytes;

/// Those that have no variant of their own change nothing that is shown.
#[derive(Clone, Copy)]
pub enum GoEvent {
    Create {
        id: u64,
        entry: u64,
        is_blocked: bool,
    },
    /// A thread of C code calls into Go.
    CreateInSyscall {
        id: u64,
    },
    Start {
        id: u64,
        sequence: u64,
    },
    Destroy,
    /// It is preempted, or yields.
    Stop {
        stack: u64,
    },
    Block {
        reason: u64,
        stack: u64,
    },
    Unblock {
        id: u64,
        sequence: u64,
        stack: u64,
    },
    /// To a coroutine.
    Switch {
        id: u64,
        sequence: u64,
        ends: bool,
    },
    SyscallBegin {
        stack: u64,
    },
    SyscallEnd {
        is_blocked: bool,
    },
    /// It comes before a goroutine's first event in each generation.
    Status {
        id: u64,
        thread: u64,
        status: u64,
        stack: u64,
    },
    PauseBegin {
        reason: u64,
    },
    PauseEnd,
    CollectionBegin,
    CollectionEnd,
    AssistBegin,
    AssistEnd,
    Heap {
        bytes: u64,
        is_goal: bool,
    },
    TaskBegin {
        task: u64,
        name: u64,
    },
    TaskEnd {
        task: u64,
    },
    Region {
        name: u64,
        stack: u64,
        is_begin: bool,
    },
    Log {
        key: u64,
        text: u64,
    },
    Other,
}

/// How many varints follow the ticks. The codes are those of Go's `internal/trace/tracev2/events.go`.
fn arg_count(code: u8) -> Option<usize> {
    Some(match code {
        11 | 17 | 18 | 23 | 24 | 27 | 36 => 0,
        15 | 28 | 30 | 31 | 32 | 34 | 35 | 37 | 38 | 39 | 130 | 133 | 136 => 1,
        9 | 10 | 13 | 16 | 19 | 20 | 22 | 26 | 29 | 33 | 41 | 45 | 46 | 131 | 132 | 134 | 135 => 2,
        12 | 14 | 21 | 25 | 42 | 43 | 47 | 128 | 129 => 3,
        40 | 44 | 48 => 4,
        _ => return None,
    })
}

impl GoEvent {
    /// With its ticks. None if it is of an unknown type, whose length cannot be told.
    #[inline]
    pub fn read(bytes: &mut Bytes) -> Option<(u64, Self)> {
        let (code, ticks, mut args) = (bytes.u8()?, bytes.varint()?, [0; 4]);
        for arg in &mut args[..arg_count(code)?] {
            *arg = bytes.varint()?;
        }
        let [a, b, c, d] = args;
        let event = match code {
            14 | 47 => Self::Create { id: a, entry: b, is_blocked: code == 47 },
            15 => Self::CreateInSyscall { id: a },
            16 => Self::Start { id: a, sequence: b },
            17 | 18 => Self::Destroy,
            19 => Self::Stop { stack: b },
            20 => Self::Block { reason: a, stack: b },
            21 => Self::Unblock { id: a, sequence: b, stack: c },
            22 => Self::SyscallBegin { stack: b },
            23 | 24 => Self::SyscallEnd { is_blocked: code == 24 },
            25 | 48 => Self::Status { id: a, thread: b, status: c, stack: d },
            26 => Self::PauseBegin { reason: a },
            27 => Self::PauseEnd,
            28 | 29 => Self::CollectionBegin,
            30 => Self::CollectionEnd,
            35 => Self::AssistBegin,
            36 => Self::AssistEnd,
            37 | 38 => Self::Heap { bytes: a, is_goal: code == 38 },
            40 => Self::TaskBegin { task: a, name: c },
            41 => Self::TaskEnd { task: a },
            42 | 43 => Self::Region { name: b, stack: c, is_begin: code == 42 },
            44 => Self::Log { key: b, text: c },
            45 | 46 => Self::Switch { id: a, sequence: b, ends: code == 46 },
            _ => Self::Other,
        };
        Some((ticks, event))
    }

    /// The goroutine that it starts or unblocks, and its sequence number among that one's events.
    pub fn sequence(self) -> Option<(u64, u64)> {
        match self {
            Self::Start { id, sequence } | Self::Unblock { id, sequence, .. } | Self::Switch { id, sequence, .. } => {
                Some((id, sequence))
            }
            _ => None,
        }
    }

    /// The goroutine that it is about, if that is not the one which is running.
    pub fn target(self) -> Option<u64> {
        match self {
            Self::Create { id, .. } | Self::CreateInSyscall { id } | Self::Status { id, .. } => Some(id),
            _ => self.sequence().map(|(id, _)| id),
        }
    }
}
