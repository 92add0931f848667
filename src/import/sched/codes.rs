//! What the kernel means by the numbers and letters in its events.

use api::trace::ThreadState;
use model::DiagnosticKind;

use super::entry::Transfer;

pub const LOST_EVENTS: DiagnosticKind =
    DiagnosticKind::data_loss("lost-events", "The tracer says that it lost events. Record with a larger buffer.");

/// By their numbers.
pub const SOFT_INTERRUPTS: [&str; 10] =
    ["HI", "TIMER", "NET_TX", "NET_RX", "BLOCK", "IRQ_POLL", "TASKLET", "SCHED", "HRTIMER", "RCU"];

/// Of a thread that leaves its CPU. None if it has exited.
pub fn state(bits: u64) -> Option<ThreadState> {
    match bits as u8 {
        0 => Some(ThreadState::Runnable),
        bits if bits & (16 | 32 | 64) != 0 => None,
        bits if bits & 3 == 2 => Some(ThreadState::Uninterruptible),
        _ => Some(ThreadState::Sleeping),
    }
}

/// As ftrace prints a state. The bit for a preemption has moved between kernels, but is always above the first byte.
pub fn letters(bits: u64) -> [u8; 2] {
    match (bits as u8, bits >> 8) {
        (0, 0) => *b"R\0",
        (0, _) => *b"R+",
        (0x82, _) => *b"DK",
        (low, _) => [b"SDTtXZPI"[low.trailing_zeros() as usize], 0],
    }
}

/// A request's first sector and its transfer. `flags` are as in its `rwbs`.
pub fn request(flags: &[u8], sector: u64, sectors: u32) -> (u64, Transfer) {
    let operation = match flags {
        [b'F', b'R', ..] | [b'R', ..] => Transfer::READ,
        [b'F', b'W', ..] | [b'W', ..] => Transfer::WRITE,
        [b'D', ..] => Transfer::DISCARD,
        [b'F', ..] => Transfer::FLUSH,
        _ => Transfer::OTHER,
    };
    // A flush has no sector, which is 0 in one event and all ones in the next.
    (if sector == u64::MAX { 0 } else { sector }, Transfer::new(operation, sectors))
}
