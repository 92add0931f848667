//! Works out when each block from `malloc` or `realloc` was released.
//!
//! The collector does not record which block `realloc` was given. But a block whose memory is handed out again must have
//! been released, and each `realloc` releases at most one.

use std::collections::{BTreeMap, BTreeSet};

use store::for_each;

use super::events::Packet;

/// What became of the block that a call allocated.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    /// By the call of this index.
    Released(usize),
    /// It was never freed, but a later `realloc` may have moved it.
    PossiblyLeaked,
    Leaked,
}

#[derive(Clone, Copy)]
struct Block {
    end: u64,
    call: usize,
}

/// One for each call. It means nothing for a call that allocates no block.
pub fn outcomes(calls: &[Call]) -> Vec<Outcome> {
    let mut outcomes = vec![Outcome::Leaked; calls.len()];
    let mut live = BTreeMap::<u64, Block>::new();
    // The calls of `realloc` that no released block accounts for.
    let mut unmatched = BTreeSet::new();
    // By call, the size under which a block may have been moved by it.
    let mut moves_under = vec![0; calls.len()];
    for_each(calls.iter().enumerate(), |(index, call)| {
        if let Some(block) = call.freed_address().and_then(|address| live.remove(&address)) {
            outcomes[block.call] = Outcome::Released(index);
        }
        // A null result is a failure, unless the size is zero, which frees the block.
        if call.kind == CallKind::Realloc && call.old_address == 0 && (call.address != 0 || call.size == 0) {
            unmatched.insert(index);
            // glibc shrinks a block in place, so one that moves has grown.
            moves_under[index] = if call.size == 0 { u64::MAX } else { call.size };
        }
        if !call.allocates_block() {
            return;
        }
        let end = call.address.saturating_add(call.size.max(1));
        while let Some((&start, &block)) = live.range(..end).next_back().filter(|(_, block)| block.end > call.address) {
            live.remove(&start);
            // Taking the earliest leaves the later ones unmatched, so no block is called leaked that may not be.
            let releaser = unmatched.range(block.call + 1..).next().copied();
            releaser.inspect(|releaser| _ = unmatched.remove(releaser));
            if releaser == Some(index) {
                moves_under[index] = 0;
            }
            outcomes[block.call] = Outcome::Released(releaser.unwrap_or(index));
        }
        live.insert(call.address, Block { end, call: index });
    });

    let (last_unmatched, mut limit) = (unmatched.last().copied().unwrap_or(0), 0);
    for_each(calls.iter().enumerate().rev(), |(index, call)| {
        if outcomes[index] == Outcome::Leaked && index < last_unmatched && call.size < limit {
            outcomes[index] = Outcome::PossiblyLeaked;
        }
        limit = limit.max(moves_under[index]);
    });
    outcomes
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CallKind {
    Malloc,
    Free,
    Realloc,
    Mmap,
    Munmap,
    Unknown,
}

#[derive(Clone, Copy, Debug)]
pub struct Call {
    pub kind: CallKind,
    pub size: u64,
    pub address: u64,
    /// The block that `realloc` was given. The collectors of today leave it zero.
    pub old_address: u64,
}

impl Call {
    pub fn of(packet: &Packet) -> Self {
        use CallKind::*;
        let [kind, size, address, old_address, _] = packet.values.map(i64::cast_unsigned);
        let kind = [Malloc, Free, Realloc, Mmap, Munmap].get(kind.min(5) as usize).copied().unwrap_or(Unknown);
        Self { kind, size: size.min(MAX_BLOCK_BYTES), address, old_address }
    }

    pub fn allocates_block(&self) -> bool {
        matches!(self.kind, CallKind::Malloc | CallKind::Realloc) && self.address != 0
    }

    pub fn allocates(&self) -> bool {
        self.allocates_block() || self.kind == CallKind::Mmap && self.address != 0
    }

    pub fn freed_address(&self) -> Option<u64> {
        match self.kind {
            CallKind::Free => Some(self.address),
            CallKind::Realloc => Some(self.old_address),
            _ => None,
        }
    }
}

/// More than can be addressed.
pub const MAX_BLOCK_BYTES: u64 = 1 << 57;

#[cfg(test)]
mod tests {
    use super::*;

    /// A random program on a first-fit allocator, and for each call whether its block is still there at the end.
    fn run(random: &mut fastrand::Rng) -> (Vec<Call>, Vec<bool>) {
        let (mut calls, mut live) = (Vec::<Call>::new(), Vec::<usize>::new());
        for index in 0..random.usize(1..30) {
            let (size, choice) = (random.u64(1..40), random.u8(..4));
            let old = (choice >= 2 && !live.is_empty()).then(|| calls[live.swap_remove(random.usize(..live.len()))]);
            let fits = |&start: &u64| {
                let mut blocks = live.iter().map(|&call| calls[call]);
                blocks.all(|block| start + size <= block.address || block.address + block.size <= start)
            };
            let address = old.map(|old| old.address).into_iter().chain(1..).find(fits).unwrap();
            calls.push(match (choice, old) {
                (3, Some(old)) => Call { kind: CallKind::Free, size: 0, address: old.address, old_address: 0 },
                (0, _) => Call { kind: CallKind::Malloc, size, address, old_address: 0 },
                _ => Call { kind: CallKind::Realloc, size, address, old_address: 0 },
            });
            live.extend(calls[index].allocates_block().then_some(index));
        }
        let remain = (0..calls.len()).map(|index| live.contains(&index)).collect();
        (calls, remain)
    }

    #[test]
    fn a_leak_is_never_invented_or_missed() {
        let (mut random, mut seen) = (fastrand::Rng::with_seed(1), [0; 3]);
        for _ in 0..3000 {
            let (calls, remain) = run(&mut random);
            for (index, outcome) in outcomes(&calls).into_iter().enumerate() {
                let (kind, is_right) = match outcome {
                    _ if !calls[index].allocates_block() => continue,
                    Outcome::Released(by) => (0, by > index && !remain[index]),
                    Outcome::PossiblyLeaked => (1, true),
                    Outcome::Leaked => (2, remain[index]),
                };
                assert!(is_right, "{outcome:?} for call {index} of {calls:?}");
                seen[kind] += 1;
            }
        }
        assert!(seen.iter().all(|&count| count > 1000), "{seen:?}");
    }
}
