//! Arrows from a moment in one slice to a moment in another.

use serde::{Deserialize, Serialize};

use super::{EventId, Interval, LabelId, TrackId};
use crate::store::{Ordered, Packed, Sorter, field_enum, for_each, record};

field_enum! {
    #[derive(Serialize, Deserialize)]
    pub LinkKind {
        Flow,
        Wake,
        /// A wake after which the waker leaves its CPU at once, as in a call or a return.
        HandOver,
        /// To a thread that is forked, or that goes on under another id after an exec.
        Birth,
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

impl LinkKind {
    pub fn is_to_child(self) -> bool {
        matches!(self, Self::Call | Self::Spawn)
    }
}

record! {
    pub struct Link {
        pub from_time: i64,
        pub to_time: i64,
        pub label: LabelId,
        pub kind: LinkKind,
        pub(crate) from_track: u32,
        pub(crate) from_row: u32,
        pub(crate) from_index: u32,
        pub(crate) to_track: u32,
        pub(crate) to_row: u32,
        pub(crate) to_index: u32,
    }
}

impl Link {
    pub fn from(&self, source: u32) -> EventId {
        EventId { track: TrackId { source, index: self.from_track }, row: self.from_row, index: self.from_index }
    }

    pub fn to(&self, source: u32) -> EventId {
        EventId { track: TrackId { source, index: self.to_track }, row: self.to_row, index: self.to_index }
    }

    #[inline]
    fn interval(&self) -> Interval {
        Interval::between(self.from_time, self.to_time)
    }
}

impl Ordered for Link {
    type Tie = (i64, u32, u32);
    #[inline]
    fn key(&self) -> (i64, Self::Tie) {
        (self.interval().start, (self.interval().end, self.from_track, self.to_track))
    }
}

const BLOCK_LEN: usize = 256;
const MOST_SCANNED: usize = 1 << 19;

/// Links in order of their earlier end, in blocks that each know how far they reach.
pub struct Links {
    links: Packed<Link>,
    reach: Vec<i64>,
}

impl Links {
    pub(crate) fn new(links: Sorter<Link>) -> Self {
        let links: Packed<Link> = links.into_sorted().collect();
        let mut reach = vec![i64::MIN; links.len().div_ceil(BLOCK_LEN)];
        for_each(links.iter().enumerate(), |(index, link)| {
            reach[index / BLOCK_LEN] = reach[index / BLOCK_LEN].max(link.interval().end);
        });
        Self { links, reach }
    }

    pub fn count(&self) -> usize {
        self.links.len()
    }

    #[inline(always)]
    pub fn at(&self, index: usize) -> Link {
        self.links.at(index)
    }

    /// The links that touch `interval`. If there are more than about `limit`, an even sample of them, and true.
    pub fn touching(&self, interval: Interval, limit: usize) -> (impl Iterator<Item = Link>, bool) {
        let end = self.links.partition_point(0, |link| link.interval().start <= interval.end);
        let blocks = (0..end.div_ceil(BLOCK_LEN)).filter(move |&block| self.reach[block] >= interval.start);
        let candidates = blocks.clone().count() * BLOCK_LEN;
        // Blocks that lie wholly before the interval are candidates for a few long links, which a sample would miss.
        let before = self.links.partition_point(0, |link| link.interval().start < interval.start);
        let crowd = if candidates <= MOST_SCANNED { end.saturating_sub(before) } else { candidates };
        // A power of two, so that the sample stays much the same while the view moves.
        let stride = crowd.div_ceil(limit).next_power_of_two();
        let indexes = blocks.flat_map(move |block| {
            ((block * BLOCK_LEN).next_multiple_of(stride)..end.min((block + 1) * BLOCK_LEN)).step_by(stride)
        });
        (
            indexes.map(|index| self.links.at(index)).filter(move |link| link.interval().end >= interval.start),
            stride > 1,
        )
    }
}
