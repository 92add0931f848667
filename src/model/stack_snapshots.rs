//! Registers and stack memory that a profiler copied in place of the callers. They are unwound once the binaries come.

use crate::ids::StringId;

/// Executable memory of a process.
#[derive(Clone, Copy)]
pub struct Mapping {
    pub start: u64,
    pub end: u64,
    /// Where `start` is in the binary.
    pub file_offset: u64,
    pub binary: StringId,
}

impl Mapping {
    pub fn offset_of(self, address: u64) -> u64 {
        (address - self.start).wrapping_add(self.file_offset)
    }
}

#[derive(Clone, Copy, Hash)]
pub struct Registers {
    pub instruction: u64,
    pub stack: u64,
    pub frame: u64,
    /// That of AArch64. None on x86-64.
    pub link: Option<u64>,
}

pub struct StackSnapshot {
    pub registers: Registers,
    /// Its place among the address spaces.
    pub space: u32,
    compressed: Box<[u8]>,
}

impl StackSnapshot {
    pub fn new(registers: Registers, memory: &[u8]) -> Self {
        Self { registers, space: 0, compressed: lz4_flex::compress_prepend_size(memory).into() }
    }

    /// From the stack pointer up.
    pub fn memory(&self) -> Vec<u8> {
        lz4_flex::decompress_size_prepended(&self.compressed).unwrap_or_default()
    }

    pub fn bytes(&self) -> u64 {
        (size_of::<Self>() + self.compressed.len()) as u64
    }
}

#[derive(Default)]
pub struct StackSnapshots {
    pub list: Vec<StackSnapshot>,
    /// Each has its mappings in order.
    pub spaces: Vec<Vec<Mapping>>,
}
