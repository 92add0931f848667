//! The kinds of time that are not work.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TimeKind {
    /// Idle samples, and the self time of slices that only enclose others.
    Idle,
    /// A thread sleeps, or is blocked until another thread or a device is done.
    Wait,
    /// Slices that are on no thread.
    Async,
    /// The self time of a slice whose end is not in the file.
    Unfinished,
    /// Time that another slice already accounts for.
    Overlap,
}

impl TimeKind {
    pub const ALL: [Self; 5] = [Self::Idle, Self::Wait, Self::Async, Self::Unfinished, Self::Overlap];
}

/// A set of [`TimeKind`]s.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TimeKinds(u8);

impl From<TimeKind> for TimeKinds {
    #[inline(always)]
    fn from(kind: TimeKind) -> Self {
        Self(1 << kind as u8)
    }
}

impl TimeKinds {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self((1 << TimeKind::ALL.len()) - 1);
    pub const SETS: usize = Self::ALL.0 as usize + 1;

    #[must_use]
    #[inline(always)]
    pub fn with(self, other: impl Into<Self>) -> Self {
        Self(self.0 | other.into().0)
    }

    #[must_use]
    #[inline(always)]
    pub fn without(self, other: impl Into<Self>) -> Self {
        Self(self.0 & !other.into().0)
    }

    #[must_use]
    pub fn toggled(self, kind: TimeKind) -> Self {
        Self(self.0 ^ Self::from(kind).0)
    }

    #[inline(always)]
    pub fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    #[inline(always)]
    pub fn contains(self, kind: TimeKind) -> bool {
        self.intersects(kind.into())
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Below [`Self::SETS`].
    #[inline(always)]
    pub fn index(self) -> usize {
        self.0.into()
    }

    /// Every set, in the order of their indexes.
    pub fn all_sets() -> impl Iterator<Item = Self> {
        (0..=Self::ALL.0).map(Self)
    }
}
