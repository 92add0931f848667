//! Merges the events of a generation's threads. Their clocks can differ a little, so an event that starts or unblocks a
//! goroutine also waits for the one with the previous sequence number.

use std::{
    cmp::Reverse,
    collections::{BTreeSet, BinaryHeap},
};

use itertools::Itertools;
use model::{Builder, DiagnosticKind};
use store::{InOrder, repeat};

use super::{
    events::GoEvent,
    generation::{BAD_BATCH, Batch},
};
use crate::bytes::Bytes;

const MISSING_EVENTS: DiagnosticKind = DiagnosticKind::data_loss(
    "lost-events",
    "Some goroutine events are missing, so the states near the gap may be wrong.",
);

#[derive(Clone, Copy)]
pub struct Timed {
    pub ticks: u64,
    pub thread: u64,
    pub event: GoEvent,
    pub offset: u64,
}

pub trait Consumer {
    fn is_ready_for(&self, event: GoEvent) -> bool;
    /// Returns the goroutine that the thread was running, whose state may have changed.
    fn take(&mut self, timed: Timed, builder: &mut Builder) -> Option<u64>;
}

/// The events of one thread.
struct Queue<'a> {
    batches: std::vec::IntoIter<&'a Batch>,
    bytes: Bytes<'a>,
    next: Timed,
}

impl Queue<'_> {
    /// Gives the ticks of the event that is then `next`.
    fn advance(&mut self, builder: &mut Builder) -> Option<u64> {
        loop {
            while self.bytes.0.is_empty() {
                let batch = self.batches.next()?;
                (self.bytes, self.next.ticks, self.next.offset) = (Bytes(&batch.bytes), batch.ticks, batch.offset);
            }
            if let Some((ticks, event)) = GoEvent::read(&mut self.bytes) {
                (self.next.ticks, self.next.event) = (self.next.ticks.saturating_add(ticks), event);
                return Some(self.next.ticks);
            }
            builder.diagnostics.add(&BAD_BATCH, self.next.offset, "");
            self.bytes = Bytes::default();
        }
    }
}

pub fn merge(batches: &[Batch], consumer: &mut impl Consumer, builder: &mut Builder) {
    let by_thread = batches.iter().in_order_by(|a, b| a.thread.cmp(&b.thread)).collect_vec();
    let queue = |own: &[_]| {
        let batches: Vec<&Batch> = own.to_vec();
        let next = Timed { ticks: 0, thread: batches[0].thread, event: GoEvent::Other, offset: 0 };
        Queue { batches: batches.into_iter(), bytes: Bytes::default(), next }
    };
    let mut queues: Vec<_> = by_thread.chunk_by(|a, b| a.thread == b.thread).map(queue).collect();
    let first =
        queues.iter_mut().enumerate().filter_map(|(place, queue)| Some(Reverse((queue.advance(builder)?, place))));
    let mut ready: BinaryHeap<_> = first.collect();
    // The queues that wait: by their ticks, and by the goroutine and the sequence number that they wait for.
    let (mut by_ticks, mut by_goroutine) = (BTreeSet::new(), BTreeSet::new());
    let awaited = |event: GoEvent| event.sequence().unwrap_or_default();

    repeat(|| {
        let place = match ready.pop() {
            Some(Reverse((ticks, place))) if !consumer.is_ready_for(queues[place].next.event) => {
                by_ticks.insert((ticks, place));
                by_goroutine.insert((awaited(queues[place].next.event), place));
                return true;
            }
            Some(Reverse((_, place))) => place,
            None => {
                let Some((_, place)) = by_ticks.pop_first() else { return false };
                by_goroutine.remove(&(awaited(queues[place].next.event), place));
                builder.diagnostics.add(&MISSING_EVENTS, queues[place].next.offset, "");
                place
            }
        };
        let timed = queues[place].next;
        let changed = [consumer.take(timed, builder), timed.event.target()];
        ready.extend(queues[place].advance(builder).map(|ticks| Reverse((ticks, place))));
        for id in changed.into_iter().flatten() {
            if let Some(&first @ (_, waiting)) =
                by_goroutine.range(((id, 0), 0)..).next().filter(|((own, _), _)| *own == id)
            {
                by_goroutine.remove(&first);
                by_ticks.remove(&(queues[waiting].next.ticks, waiting));
                ready.push(Reverse((queues[waiting].next.ticks, waiting)));
            }
        }
        true
    });
}
