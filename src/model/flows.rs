//! Arrows from a moment in one slice to a moment in another.

use api::trace::{EventId, FlowKind, Interval, TrackId};
use store::{Ordered, Packed, Sorter, for_each, record};

use crate::ids::FrameId;

record! {
    pub struct Flow {
        pub from_time: i64,
        pub to_time: i64,
        pub frame: FrameId,
        pub kind: FlowKind,
        pub from_track: u32,
        pub from_row: u32,
        pub from_index: u32,
        pub to_track: u32,
        pub to_row: u32,
        pub to_index: u32,
    }
}

impl Flow {
    pub fn from(&self, file: u32) -> EventId {
        EventId { track: TrackId { file, index: self.from_track }, row: self.from_row, index: self.from_index }
    }

    pub fn to(&self, file: u32) -> EventId {
        EventId { track: TrackId { file, index: self.to_track }, row: self.to_row, index: self.to_index }
    }

    #[inline]
    fn interval(&self) -> Interval {
        Interval::between(self.from_time, self.to_time)
    }
}

impl Ordered for Flow {
    type TieBreak = (i64, u32, u32);
    #[inline]
    fn key(&self) -> (i64, Self::TieBreak) {
        (self.interval().start, (self.interval().end, self.from_track, self.to_track))
    }
}

const BLOCK_LEN: usize = 256;
const MAX_SCANNED: usize = 1 << 19;

/// Flows in order of their earlier end, in blocks that each know how far they reach.
pub struct Flows {
    flows: Packed<Flow>,
    reach: Vec<i64>,
}

impl Flows {
    pub fn new(flows: Sorter<Flow>) -> Self {
        let flows: Packed<Flow> = flows.into_sorted().collect();
        let mut reach = vec![i64::MIN; flows.len().div_ceil(BLOCK_LEN)];
        for_each(flows.iter().enumerate(), |(index, flow)| {
            reach[index / BLOCK_LEN] = reach[index / BLOCK_LEN].max(flow.interval().end);
        });
        Self { flows, reach }
    }

    /// For when tracks or slices have moved. `place` is given the track, the row and the index of each end.
    pub(super) fn move_ends(&mut self, place: &dyn Fn([u32; 3]) -> [u32; 3]) {
        let moved = |flow: Flow| {
            let [from_track, from_row, from_index] = place([flow.from_track, flow.from_row, flow.from_index]);
            let [to_track, to_row, to_index] = place([flow.to_track, flow.to_row, flow.to_index]);
            Flow { from_track, from_row, from_index, to_track, to_row, to_index, ..flow }
        };
        self.flows = self.flows.iter().map(moved).collect();
    }

    pub fn count(&self) -> usize {
        self.flows.len()
    }

    #[inline(always)]
    pub fn at(&self, index: usize) -> Flow {
        self.flows.at(index)
    }

    /// The flows that touch `interval`. If there are more than about `limit`, an even sample of them, and true.
    pub fn touching(&self, interval: Interval, limit: usize) -> (impl Iterator<Item = Flow>, bool) {
        let end = self.flows.partition_point(0, |flow| flow.interval().start <= interval.end);
        let blocks = (0..end.div_ceil(BLOCK_LEN)).filter(move |&block| self.reach[block] >= interval.start);
        let candidates = blocks.clone().count() * BLOCK_LEN;
        // Blocks that lie wholly before the interval are candidates for a few long flows, which a sample would miss.
        let before = self.flows.partition_point(0, |flow| flow.interval().start < interval.start);
        let crowd = if candidates <= MAX_SCANNED { end.saturating_sub(before) } else { candidates };
        // A power of two, so that the sample stays much the same while the view moves.
        let stride = crowd.div_ceil(limit).next_power_of_two();
        let indexes = blocks.flat_map(move |block| {
            ((block * BLOCK_LEN).next_multiple_of(stride)..end.min((block + 1) * BLOCK_LEN)).step_by(stride)
        });
        (
            indexes.map(|index| self.flows.at(index)).filter(move |flow| flow.interval().end >= interval.start),
            stride > 1,
        )
    }
}
