//! Replays allocations and frees, to find what leaked and how much was live.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::{
    events::{Packet, in_time_order},
    process::{Process, Scale},
};
use crate::{
    model::{Builder, HeapChange, Interval, Problem, Unit},
    store::for_each,
};

const REALLOC: Problem = Problem::warning(
    "realloc-leaks",
    "The collector does not record which block realloc was given, so each counts as leaked, as it does in gprofng.",
);

/// More than can be addressed.
const LARGEST_BLOCK: u64 = 1 << 57;

#[derive(Default)]
struct Heap {
    /// By packet, how much of what it allocated is still there.
    left: Vec<u64>,
    live: f64,
    /// The time, the packet that allocated, and the bytes.
    changes: Vec<(i64, usize, i64)>,
    now: i64,
    /// By address. One that is allocated again without a free hides the earlier.
    blocks: HashMap<u64, Vec<usize>>,
    /// By start, each with its end and its packet.
    mappings: BTreeMap<u64, (u64, usize)>,
}

impl Heap {
    fn release(&mut self, packet: usize, bytes: u64) {
        let bytes = bytes.min(self.left[packet]);
        self.left[packet] -= bytes;
        self.change(packet, -bytes.cast_signed());
    }

    fn change(&mut self, packet: usize, bytes: i64) {
        self.live += bytes as f64;
        self.changes.extend((bytes != 0).then_some((self.now, packet, bytes)));
    }

    /// Gives the packet that allocated it.
    fn free(&mut self, address: u64) -> Option<usize> {
        let packet = self.blocks.get_mut(&address)?.pop()?;
        self.release(packet, u64::MAX);
        Some(packet)
    }

    fn unmap(&mut self, start: u64, end: u64) {
        while let Some((&first, &(last, packet))) =
            self.mappings.range(..end).next_back().filter(|it| it.1.0 > start && start < end)
        {
            self.mappings.remove(&first);
            self.release(packet, last.min(end) - first.max(start));
            self.mappings
                .extend([(first, (start, packet)), (end, (last, packet))].into_iter().filter(|it| it.0 < it.1.0));
        }
    }
}

pub fn read(packets: &[Packet], process: &mut Process, builder: &mut Builder) {
    const NAMES: [(&str, Unit); 4] = [
        ("heap.allocatedBytes", Unit::BYTES),
        ("heap.allocations", Unit::Count),
        ("heap.leakedBytes", Unit::BYTES),
        ("heap.leaks", Unit::Count),
    ];
    let (scales, packets) = (NAMES.map(|(name, unit)| Scale::new(name, unit, builder)), in_time_order(packets));
    scales[1].tally("Allocations", Some(scales[0]), None, builder);
    scales[3].tally("Leaks", Some(scales[2]), None, builder);
    let name = builder.labels.intern_string("Live heap bytes");
    let (counter, mut heap, mut is_freed) =
        (builder.counter(process.id, name), Heap::default(), vec![false; packets.len()]);
    let is_allocation = |packet: &Packet| matches!(packet.values, [0 | 2 | 3, _, address, ..] if address != 0);
    for_each(packets.iter().enumerate(), |(index, packet)| {
        let [kind, size, address, old, _] = packet.values.map(i64::cast_unsigned);
        heap.now = packet.time;
        let freed = match kind {
            1 => heap.free(address),
            2 if old == 0 => {
                builder.notes.add(&REALLOC, Problem::NOWHERE, "");
                None
            }
            2 => heap.free(old),
            3 | 4 if address != 0 => {
                heap.unmap(address, address.saturating_add(size));
                None
            }
            _ => None,
        };
        freed.inspect(|&packet| is_freed[packet] = true);
        heap.left.push(if is_allocation(packet) { size.min(LARGEST_BLOCK) } else { 0 });
        heap.change(index, heap.left[index].cast_signed());
        match kind {
            _ if !is_allocation(packet) => {}
            3 => heap.mappings.extend((size > 0).then_some((address, (address.saturating_add(size), index)))),
            _ => heap.blocks.entry(address).or_default().push(index),
        }
        builder.reading(counter, packet.time, heap.live, index as u64);
    });
    let mut allocations = vec![None; packets.len()];
    for_each(packets.iter().enumerate().filter(|it| is_allocation(it.1)), |(index, packet)| {
        let ([kind, size, address, ..], leaked) = (packet.values.map(i64::cast_unsigned), heap.left[index]);
        // An empty block can leak too.
        let has_leaked = if kind == 3 { leaked > 0 } else { !is_freed[index] };
        let amounts = [size as f64, 1.0, leaked as f64, u8::from(has_leaked).into()];
        let members = format!(",\"bytes\":{size},\"HSIZE\":{size},\"HLEAKED\":{leaked},\"HVADDR\":{address}");
        let weights = [0, 1, 2, 3].map(|it| (scales[it], amounts[it]));
        allocations[index] = Some(process.add(packet, Interval::at(packet.time), &weights, &members, builder));
    });
    let change =
        |(time, packet, bytes): (_, usize, _)| Some(HeapChange { time, bytes, allocation: allocations[packet]? });
    builder.particulars.heaps.push((process.key, heap.changes.into_iter().filter_map(change).collect()));
}
