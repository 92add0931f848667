//! A type for each kind of index, so that one cannot be used for another.

use serde::{Deserialize, Serialize};
use store::Field;

macro_rules! ids {
    ($($(#[$meta:meta])* $name:ident,)*) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Default, Serialize, Deserialize)]
        pub struct $name(u32);

        impl $name {
            #[inline]
            pub(super) fn new(index: usize) -> Self {
                Self(index as u32)
            }

            #[inline]
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl Field for $name {
            #[inline]
            fn to_bits(self) -> i64 {
                self.0.into()
            }
            #[inline]
            fn from_bits(bits: i64) -> Self {
                Self(bits as u32)
            }
        }
    )*};
}

ids! {
    StringId,
    /// A name with its category and colour.
    FrameId,
    ArgsId,
    ProcessId,
    ThreadId,
    CounterId,
    CustomTrackId,
    StackId,
}

impl StackId {
    pub const EMPTY: Self = Self(0);
}

impl StringId {
    pub const EMPTY: Self = Self(0);
}

/// What a file calls a process or a thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum RecordedId {
    Number(i64),
    Text(StringId),
    /// The file gives it no id, only this place among the others.
    Nth(u32),
}
