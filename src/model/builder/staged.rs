//! Events as the builder keeps them until it has seen them all.

use serde::{Deserialize, Serialize};
use store::{Ordered, field_enum, record};

use crate::{
    ids::{ArgsId, FrameId, ProcessId, StackId},
    row::Slice,
};

field_enum! {
    pub BeginEnd {
        Begin,
        End,
        /// Only in an async operation, as is `Step`.
        Instant,
        Step,
    }
}

field_enum! {
    /// In this order at one moment, so that an id can end one flow and start the next.
    pub FlowPhase {
        Step,
        End,
        /// An end after which even a carried flow has no other.
        Stop,
        Start,
    }
}

field_enum! {
    /// Which slice a flow's point belongs to.
    pub Binding {
        Enclosing,
        /// The first to start at or after it.
        Next,
        /// The one that starts with it and has its frame. One such start may have many ends.
        Carrier,
    }
}

record! {
    pub struct Span {
        pub start: i64,
        pub duration: Option<i64>,
        pub offset: u64,
        pub frame: FrameId,
        pub args: Option<ArgsId>,
        pub end_args: Option<ArgsId>,
        /// How far its end is from its begin in the file, which may be before it. Zero if it came whole.
        pub end_distance: i64,
        pub flags: u8,
    }
}

impl Span {
    // These are clear of the flags of [`Slice`], which pass through.
    /// It nests with nothing.
    pub const DETACHED: u8 = 0x80;
    pub const NAMELESS_END: u8 = 0x40;

    #[inline]
    pub fn new(event: Event, end: Option<i64>) -> Self {
        let Event { time: start, frame, args, offset } = event;
        Self {
            start,
            duration: end.map(|end| end - start),
            offset,
            frame,
            args,
            end_args: None,
            end_distance: 0,
            flags: 0,
        }
    }

    /// Until it is [`Span::ended`], its end is past all else in the file.
    #[inline(always)]
    pub fn begun(ThreadEdge { time, frame, args, offset, .. }: ThreadEdge) -> Self {
        Self { end_distance: i64::MAX / 2, ..Self::new(Event { time, frame, args, offset }, None) }
    }

    #[inline(always)]
    pub fn ended(self, end: ThreadEdge) -> Self {
        let end_distance = end.offset as i64 - self.offset as i64;
        Self { duration: Some(end.time - self.start), end_args: end.args, end_distance, ..self }
    }

    /// None unless it came as a begin and an end.
    #[inline(always)]
    pub fn end_offset(&self) -> Option<u64> {
        (self.end_distance != 0).then(|| self.offset.wrapping_add_signed(self.end_distance))
    }

    #[inline]
    pub fn length(&self) -> i64 {
        self.duration.unwrap_or(i64::MAX)
    }

    #[inline]
    pub fn to_slice(self, trace_end: i64) -> Slice {
        let Self { start, frame, args, end_args, .. } = self;
        let flags = self.flags & !(Self::DETACHED | Self::NAMELESS_END)
            | if self.duration.is_none() { Slice::UNFINISHED } else { 0 };
        let duration = self.duration.unwrap_or(trace_end - start);
        Slice { start, duration, frame, args, end_args, parent: 0, flags, thread_time: None }
    }
}

/// Parents before children: the longest first, unless the order of their begins says which is which.
impl Ordered for Span {
    type TieBreak = (i64, u64);
    #[inline]
    fn key(&self) -> (i64, Self::TieBreak) {
        (self.start, (if self.end_distance == 0 { -self.length() } else { 0 }, self.offset))
    }
}

macro_rules! ordered_by_time_then_file {
    ($($name:ident),*) => {$(
        impl Ordered for $name {
            type TieBreak = u64;
            #[inline]
            fn key(&self) -> (i64, u64) {
                (self.time, self.offset)
            }
        }
    )*};
}
ordered_by_time_then_file!(ThreadEdge, AsyncEdge, FlowPoint, CounterSample, StagedSample);

record! {
    pub struct ThreadEdge {
        pub time: i64,
        pub offset: u64,
        pub frame: FrameId,
        pub args: Option<ArgsId>,
        pub edge: BeginEnd,
        pub pair_key: Option<u32>,
    }
}

record! {
    pub struct AsyncEdge {
        pub time: i64,
        pub offset: u64,
        pub frame: FrameId,
        pub args: Option<ArgsId>,
        pub edge: BeginEnd,
        pub id: u64,
        pub process: ProcessId,
    }
}

record! {
    pub struct FlowPoint {
        pub time: i64,
        pub offset: u64,
        pub frame: FrameId,
        pub id: u64,
        pub phase: FlowPhase,
        pub binding: Binding,
    }
}

record! {
    pub struct CounterSample {
        pub time: i64,
        pub offset: u64,
        pub value: f64,
    }
}

record! {
    pub struct StagedSample {
        pub time: i64,
        pub offset: u64,
        pub duration: i64,
        pub stack: StackId,
        pub args: Option<ArgsId>,
        pub weights: u32,
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Event {
    /// Within [`super::MAX_TIME`].
    pub time: i64,
    pub frame: FrameId,
    pub args: Option<ArgsId>,
    /// Where it is in the file. It orders simultaneous events and locates diagnostics.
    pub offset: u64,
}

/// What a row with one slice takes while it is being built.
pub const ROW_BYTES: u64 = 500;
