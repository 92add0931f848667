//! One event of a kernel. Tasks are named by their places in the recording's list.

use api::trace::ThreadState;
use model::{FrameId, KernelDetail, StackId, StringId};
use store::{Field, Ordered, Record, field_enum};

field_enum! {
    /// What a CPU is running.
    #[derive(Default)]
    pub Context {
        #[default]
        Untold,
        Task,
        Soft,
        Hard,
    }
}

field_enum! {
    pub Stage {
        Insert,
        Issue,
        Complete,
    }
}

field_enum! {
    pub SocketCall {
        Connect,
        Send,
        Receive,
    }
}

/// A disk request's size, operation and stage in one field.
#[derive(Clone, Copy)]
pub struct Transfer(u64);

impl Transfer {
    pub const READ: u8 = 0;
    pub const WRITE: u8 = 1;
    pub const DISCARD: u8 = 2;
    pub const FLUSH: u8 = 3;
    pub const OTHER: u8 = 4;

    pub fn new(operation: u8, sectors: u32) -> Self {
        Self(u64::from(sectors) << 5 | u64::from(operation) << 2)
    }

    pub fn at(self, stage: Stage) -> Self {
        Self(self.0 | stage as u64)
    }

    pub fn stage(self) -> Stage {
        Stage::from_bits(self.0 as i64 & 3)
    }

    pub fn operation(self) -> &'static str {
        ["read", "write", "discard", "flush", "request"][self.0 as usize >> 2 & 7]
    }

    pub fn bytes(self) -> u64 {
        (self.0 >> 5) * 512
    }
}

impl Field for Transfer {
    fn to_bits(self) -> i64 {
        self.0 as i64
    }
    fn from_bits(bits: i64) -> Self {
        Self(bits as u64)
    }
}

#[derive(Clone, Copy)]
pub struct SwitchDetails {
    /// Of the thread that leaves. None if it has exited.
    pub state: Option<ThreadState>,
    /// The kernel's own name for that.
    pub letters: [u8; 2],
    /// Of the thread that comes.
    pub priority: Option<i16>,
}

impl Field for SwitchDetails {
    #[inline]
    fn to_bits(self) -> i64 {
        KernelDetail { priority: self.priority, end_state: self.letters, io_wait: None }.to_bits() << 3
            | self.state.to_bits()
    }

    #[inline]
    fn from_bits(bits: i64) -> Self {
        let KernelDetail { priority, end_state, .. } = Field::from_bits(bits >> 3);
        Self { state: Field::from_bits(bits & 7), letters: end_state, priority }
    }
}

/// A track that a process's markers ask for by name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct NamedTrack {
    pub pid: u32,
    pub name: StringId,
}

impl Field for NamedTrack {
    fn to_bits(self) -> i64 {
        self.name.to_bits() << 32 | self.pid.to_bits()
    }

    fn from_bits(bits: i64) -> Self {
        Self { pid: Field::from_bits(bits), name: Field::from_bits(bits >> 32) }
    }
}

/// Declares an enum whose variants each pack into a kind and three fields.
macro_rules! packed_enum {
    ($($(#[$meta:meta])* $name:ident { $($field:ident: $type:ty),* },)*) => {
        #[derive(Clone, Copy)]
        pub enum SchedEvent { $($(#[$meta])* $name { $($field: $type),* },)* }

        field_enum! { Kind { $($name,)* } }

        impl SchedEvent {
            #[inline]
            fn pack(self) -> (Kind, [i64; 3]) {
                let padded = |bits: &[i64]| std::array::from_fn(|index| bits.get(index).copied().unwrap_or(0));
                match self { $(Self::$name { $($field),* } => (Kind::$name, padded(&[$(Field::to_bits($field)),*])),)* }
            }

            #[inline]
            fn unpack(kind: Kind, bits: [i64; 3]) -> Self {
                let mut bits = bits.into_iter();
                match kind { $(Kind::$name => Self::$name { $($field: Field::from_bits(bits.next().unwrap_or(0))),* },)* }
            }
        }
    };
}

packed_enum! {
    /// If the file does not say which thread left, that is `EXITED_TASK`.
    Switch { left: u32, details: SwitchDetails, came: u32 },
    /// The CPU's events are lost from here on.
    Gap {},
    /// By the waker itself.
    Waking { target: u32, target_cpu: Option<u32> },
    /// Perhaps on the target's CPU, by a bystander.
    Wakeup { target: u32, target_cpu: Option<u32> },
    FirstWakeup { target: u32 },
    Fork { child: u32 },
    /// A thread other than its process's first takes over the first's id.
    Exec { thread: u32, old: u32, file: StringId },
    /// Why the target was in the sleep that has just ended.
    Reason { target: u32, caller: FrameId, is_io: u8 },
    Request { device: u32, sector: u64, transfer: Transfer },
    Interrupt { context: Context, name: StringId },
    Resume { context: Context },
    Socket { socket: u64, call: SocketCall },
    /// A probe on a function of libc, whose stack has the callers that a switch's may lack.
    Call { function: StringId },
    Frequency { cpu: u32, kilohertz: u32 },
    Sample { period: Option<u64> },
    /// Its entry's time means nothing.
    UntimedSample { period: Option<u64> },
    /// Time that the task spent off its CPU at this stack, which may be the sum of many waits.
    OffCpu { duration: Option<u64> },
    Other {},
    Nothing {},
    Begin { frame: FrameId },
    End { frame: FrameId },
    Moment { frame: FrameId },
    Start { frame: FrameId, pid: u32, id: u64 },
    Finish { frame: FrameId, pid: u32, id: u64 },
    Reading { frame: FrameId, pid: u32, value: f64 },
    TrackStart { frame: FrameId, track: NamedTrack, id: u64 },
    TrackFinish { frame: FrameId, track: NamedTrack, id: u64 },
    TrackMoment { frame: FrameId, track: NamedTrack },
}

#[derive(Clone, Copy)]
pub struct Entry {
    pub time: i64,
    pub offset: u64,
    pub cpu: Option<u32>,
    /// The one that was on the CPU.
    pub task: u32,
    pub context: Context,
    /// An index into the recording's kinds of event.
    pub event: u32,
    pub stack: StackId,
    pub what: SchedEvent,
}

impl Entry {
    pub fn has_time(&self) -> bool {
        !matches!(self.what, SchedEvent::UntimedSample { .. } | SchedEvent::OffCpu { .. })
    }
}

impl Record for Entry {
    type Bits = [i64; 10];

    #[inline(always)]
    fn to_bits(&self) -> Self::Bits {
        let (Self { time, offset, cpu, task, context, event, stack, .. }, (kind, [a, b, c])) =
            (*self, self.what.pack());
        [
            time,
            offset.to_bits(),
            cpu.to_bits(),
            task.to_bits(),
            event.to_bits() << 2 | context.to_bits(),
            stack.to_bits(),
            kind.to_bits(),
            a,
            b,
            c,
        ]
    }

    #[inline(always)]
    fn from_bits([time, offset, cpu, task, event, stack, kind, a, b, c]: Self::Bits) -> Self {
        Self {
            time,
            offset: Field::from_bits(offset),
            cpu: Field::from_bits(cpu),
            task: Field::from_bits(task),
            context: Field::from_bits(event & 3),
            event: Field::from_bits(event >> 2),
            stack: Field::from_bits(stack),
            what: SchedEvent::unpack(Field::from_bits(kind), [a, b, c]),
        }
    }
}

impl Ordered for Entry {
    type TieBreak = u64;
    #[inline]
    fn key(&self) -> (i64, u64) {
        (self.time, self.offset)
    }
}
