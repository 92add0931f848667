//! Replays allocations and frees, to find what leaked and how much was live.

use std::collections::BTreeMap;

use api::trace::{Diagnostic, Interval, Unit};
use foldhash::HashMap;
use model::{Builder, DiagnosticKind, HeapChange};
use store::for_each;

use super::{
    blocks::{self, Call, CallKind, Outcome},
    events::{Packet, in_time_order},
    process::{Process, Scale},
};

const REALLOC: DiagnosticKind = DiagnosticKind::info(
    "realloc-leaks",
    "The collector does not record which block realloc was given. Blocks that it may have moved are listed as possible leaks.",
);

#[derive(Clone, Copy)]
struct Change {
    time: i64,
    /// The call that allocated.
    call: usize,
    bytes: i64,
}

#[derive(Default)]
struct Heap {
    /// By call, how much of what it allocated is still there.
    left: Vec<u64>,
    live: f64,
    changes: Vec<Change>,
    now: i64,
    /// By start, each with its end and its call.
    mappings: BTreeMap<u64, (u64, usize)>,
}

impl Heap {
    fn release(&mut self, call: usize, bytes: u64) {
        let bytes = bytes.min(self.left[call]);
        self.left[call] -= bytes;
        self.change(call, -bytes.cast_signed());
    }

    fn change(&mut self, call: usize, bytes: i64) {
        self.live += bytes as f64;
        self.changes.extend((bytes != 0).then_some(Change { time: self.now, call, bytes }));
    }

    fn unmap(&mut self, start: u64, end: u64) {
        while let Some((&first, &(last, call))) =
            self.mappings.range(..end).next_back().filter(|(_, (last, _))| *last > start && start < end)
        {
            self.mappings.remove(&first);
            self.release(call, last.min(end) - first.max(start));
            let rests = [(first, (start, call)), (end, (last, call))];
            self.mappings.extend(rests.into_iter().filter(|(start, (end, _))| start < end));
        }
    }

    /// Adds the counter of live bytes on the way.
    fn replay(
        packets: &[Packet],
        calls: &[Call],
        outcomes: &[Outcome],
        process: &Process,
        builder: &mut Builder,
    ) -> Self {
        let name = builder.frame_table.intern_string("Live heap bytes");
        let (counter, mut heap) = (builder.counter(process.id, name), Self::default());
        // By the call that releases them.
        let mut releases = HashMap::<usize, Vec<usize>>::default();
        for_each(calls.iter().enumerate(), |(index, call)| {
            heap.now = packets[index].time;
            for block in releases.remove(&index).unwrap_or_default() {
                heap.release(block, u64::MAX);
            }
            if let Outcome::Released(by) = outcomes[index] {
                releases.entry(by).or_default().push(index);
            }
            let end = call.address.saturating_add(call.size);
            if matches!(call.kind, CallKind::Mmap | CallKind::Munmap) && call.address != 0 {
                heap.unmap(call.address, end);
                heap.mappings
                    .extend((call.kind == CallKind::Mmap && call.size > 0).then_some((call.address, (end, index))));
            }
            heap.left.push(if call.allocates() { call.size } else { 0 });
            heap.change(index, heap.left[index].cast_signed());
            builder.reading(counter, heap.now, heap.live, index as u64);
        });
        heap
    }
}

/// By call, whether gprofng takes its block for freed. It goes only by the addresses that were recorded as freed.
fn freed_for_gprofng(calls: &[Call]) -> Vec<bool> {
    let (mut is_freed, mut blocks) = (vec![false; calls.len()], HashMap::<u64, Vec<usize>>::default());
    for_each(calls.iter().enumerate(), |(index, call)| {
        if let Some(block) = call.freed_address().and_then(|address| blocks.get_mut(&address)?.pop()) {
            is_freed[block] = true;
        }
        if call.allocates_block() {
            blocks.entry(call.address).or_default().push(index);
        }
    });
    is_freed
}

/// A metric of bytes, and the one that counts their blocks.
#[derive(Clone, Copy)]
struct Sums {
    bytes: Scale,
    count: Scale,
}

impl Sums {
    /// With a title, the overview has their statistics.
    fn new(bytes: &str, count: &str, title: Option<&'static str>, builder: &mut Builder) -> Self {
        let (bytes, count) = (Scale::new(bytes, Unit::BYTES, builder), Scale::new(count, Unit::Count, builder));
        title.inspect(|title| count.tally(title, Some(bytes), None, builder));
        Self { bytes, count }
    }
}

pub fn read(packets: &[Packet], process: &mut Process, builder: &mut Builder) {
    let packets = in_time_order(packets);
    let calls: Vec<_> = packets.iter().map(Call::of).collect();
    let (outcomes, is_freed) = (blocks::outcomes(&calls), freed_for_gprofng(&calls));
    let heap = Heap::replay(&packets, &calls, &outcomes, process, builder);
    let is_doubtful = |index: usize| calls[index].allocates_block() && outcomes[index] == Outcome::PossiblyLeaked;

    let allocated = Sums::new("heap.allocatedBytes", "heap.allocations", Some("Allocations"), builder);
    let definite = Sums::new("heap.definitelyLeakedBytes", "heap.definiteLeaks", Some("Leaks"), builder);
    let possible = (0..calls.len())
        .any(is_doubtful)
        .then(|| Sums::new("heap.possiblyLeakedBytes", "heap.possibleLeaks", Some("Possible leaks"), builder));
    let of_gprofng = Sums::new("heap.leakedBytes", "heap.leaks", None, builder);
    for scale in [of_gprofng.bytes, of_gprofng.count] {
        scale.describe("as gprofng counts", builder);
    }

    let (mut allocations, mut weights) = (vec![None; calls.len()], Vec::new());
    for_each(calls.iter().enumerate().filter(|(_, call)| call.allocates()), |(index, call)| {
        let (Call { size, address, .. }, left) = (*call, heap.left[index]);
        // An empty block can leak too.
        let (leaked, leaked_for_gprofng) = match (call.kind, outcomes[index]) {
            (CallKind::Mmap, _) => ((left > 0).then_some(left), (left > 0).then_some(left)),
            (_, Outcome::Released(_)) => (None, (!is_freed[index]).then_some(size)),
            _ => (Some(size), (!is_freed[index]).then_some(size)),
        };
        if is_doubtful(index) {
            builder.diagnostics.add(&REALLOC, Diagnostic::NO_OFFSET, "");
        }
        let leaks = possible.filter(|_| is_doubtful(index)).unwrap_or(definite);
        weights.clear();
        for (sums, bytes) in [(allocated, Some(size)), (leaks, leaked), (of_gprofng, leaked_for_gprofng)] {
            weights.extend(bytes.into_iter().flat_map(|bytes| [(sums.bytes, bytes as f64), (sums.count, 1.0)]));
        }
        let members = format!(
            ",\"bytes\":{size},\"HSIZE\":{size},\"HLEAKED\":{},\"HVADDR\":{address}",
            leaked_for_gprofng.unwrap_or(0)
        );
        allocations[index] =
            Some(process.add(&packets[index], Interval::at(packets[index].time), &weights, &members, builder));
    });
    let change = |Change { time, call, bytes }| Some(HeapChange { time, bytes, allocation: allocations[call]? });
    builder.metadata.heaps.push((process.key, heap.changes.into_iter().filter_map(change).collect()));
}
