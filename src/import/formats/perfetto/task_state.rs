//! The `prev_state` of a switch. Linux 4.14 gave the bits from 0x40 up new meanings.

use api::trace::ThreadState;

use crate::{
    sched::codes,
    wire::{Decoded, decode},
};

/// Parked from Linux 4.14 on, and dead before.
pub const PARKED_OR_DEAD: u64 = 0x40;
pub const OLD_PARKED: u64 = 0x200;
/// Uninterruptible, but only waiting for work.
const OLD_IDLE: u64 = 0x402;

/// For any state but [`PARKED_OR_DEAD`]. None if the thread has exited.
pub fn state(bits: u64) -> Option<ThreadState> {
    match bits {
        OLD_PARKED | OLD_IDLE => Some(ThreadState::Sleeping),
        _ => codes::state(bits),
    }
}

pub fn letters(bits: u64) -> [u8; 2] {
    match bits {
        OLD_PARKED => *b"P\0",
        OLD_IDLE => *b"I\0",
        _ => codes::letters(bits),
    }
}

#[derive(Default)]
pub struct KernelVersion {
    /// The major and the minor number.
    release: Option<(u32, u32)>,
    has_new_states: bool,
}

impl KernelVersion {
    /// Takes a `SystemInfo`.
    pub fn take(&mut self, system: &[u8]) -> Decoded {
        decode!(system => utsname = 1);
        decode!(utsname.message() => release = 3);
        let release = release.text();
        let mut numbers = release.split(|mark: char| !mark.is_ascii_digit()).map(|number| number.parse().ok());
        self.release = numbers.next().flatten().zip(numbers.next().flatten()).or(self.release);
        Ok(())
    }

    /// For a trace that does not name its kernel: only new ones report a thread as just idle, or as preempted in this bit.
    #[inline(always)]
    pub fn observe(&mut self, bits: u64) {
        self.has_new_states |= matches!(bits, 0x80 | 0x100);
    }

    pub fn parked_or_dead(&self) -> Option<ThreadState> {
        self.release.map_or(self.has_new_states, |release| release >= (4, 14)).then_some(ThreadState::Sleeping)
    }
}
