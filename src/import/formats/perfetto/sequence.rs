//! What the packets of one writer have said so far: interned data, defaults, and where its steps count from.

use std::borrow::Cow;

use foldhash::HashMap;
use model::{DiagnosticKind, FrameId, StackId};
use store::DenseMap;

use super::{clocks::OwnClocks, processes::Identified};
use crate::wire::{Decoded, Value, decode, each, repeated, varints};

pub const UNKNOWN_ID: DiagnosticKind = DiagnosticKind::warning(
    "missing-text",
    "Events refer to names or stacks that the file does not define. These are named \"(unknown)\".",
);

/// The tables of `InternedData`, by the numbers of their fields.
#[derive(Clone, Copy)]
pub enum Table {
    Categories = 1,
    Names = 2,
    ArgNames = 3,
    SourceLocations = 4,
    FunctionNames = 5,
    Frames = 6,
    Callstacks = 7,
    MappingPaths = 17,
    SourcePaths = 18,
    Mappings = 19,
    LogMessages = 20,
    KernelSymbols = 26,
    ArgTexts = 29,
    SampledTasks = 48,
    SampledCounters = 50,
}

#[derive(Default)]
pub struct Sequence {
    /// It has been cleared, and has lost nothing since.
    pub has_state: bool,
    pub has_packets: bool,
    pub has_kernel_events: bool,
    /// By table and id, each entry as it is written. What is made of them is kept beside.
    interned: Vec<DenseMap<Box<[u8]>>>,
    interned_bytes: u64,
    /// By the id of a name, its latest frame, after a hash of the ids of that one's categories.
    pub event_frames: DenseMap<(u64, FrameId)>,
    pub frames: HashMap<u64, FrameId>,
    pub stacks: HashMap<u64, StackId>,
    pub clocks: OwnClocks,
    pub default_clock: Option<u32>,
    pub default_track: Option<u64>,
    /// The tracks of the further values that an event carries: the whole ones, and the real ones.
    pub counter_tracks: [Vec<u64>; 2],
    /// By track, the value of each counter that is given in steps.
    pub counter_values: HashMap<u64, f64>,
    /// By CPU, the latest value of the counter that perf samples by.
    pub perf_counts: HashMap<u64, u64>,
    /// All its defaults, for those that are seldom needed.
    pub defaults: Box<[u8]>,
    /// Before there were tracks, a sequence was one thread's, and its times were steps of microseconds.
    pub thread: Option<Identified>,
    pub microseconds: Option<i64>,
    pub thread_microseconds: i64,
    /// That of its latest track descriptor that has one.
    pub described_thread: Option<Identified>,
}

impl Sequence {
    /// Gives about how much memory that frees.
    #[inline(never)]
    pub fn clear(&mut self) -> u64 {
        let kept = Self {
            has_state: true,
            has_packets: self.has_packets,
            has_kernel_events: self.has_kernel_events,
            clocks: std::mem::take(&mut self.clocks),
            perf_counts: std::mem::take(&mut self.perf_counts),
            thread: self.thread,
            described_thread: self.described_thread,
            ..Self::default()
        };
        std::mem::replace(self, kept).interned_bytes
    }

    #[inline(never)]
    pub fn set_defaults(&mut self, defaults: &[u8]) -> Decoded {
        decode!(defaults => of_events = 11, clock = 58);
        decode!(of_events.message() => track = 11);
        (self.default_clock, self.default_track) =
            (clock.number.map(|id| id as u32).filter(|&id| id != 0), track.number);
        self.counter_tracks = [31, 45].map(|field| varints(of_events.message(), field).collect());
        self.defaults = defaults.into();
        Ok(())
    }

    pub fn set_thread(&mut self, descriptor: &[u8], thread: Identified) -> Decoded {
        decode!(descriptor => reference_time = 6, reference_thread_time = 7);
        self.thread_microseconds = reference_thread_time.int();
        (self.thread, self.microseconds) = (Some(thread), Some(reference_time.int()));
        Ok(())
    }

    /// Gives about how much memory that takes.
    #[inline(never)]
    pub fn intern(&mut self, data: &[u8]) -> Decoded<u64> {
        const ENTRY: u64 = 100;
        const LAST_TABLE: u64 = Table::SampledCounters as u64;
        let mut added = 0;
        each(data, |table, entry| {
            let (..=LAST_TABLE, Ok(entry)) = (table, entry.bytes()) else { return Ok(()) };
            self.interned.resize_with(self.interned.len().max(table as usize + 1), DenseMap::default);
            let id = repeated(entry, 1).next().unwrap_or_default().uint();
            match self.interned[table as usize].insert(id, entry.into()) {
                Some(old) if *old != *entry => (self.event_frames, self.frames, self.stacks) = Default::default(),
                Some(_) => {}
                None => added += ENTRY + entry.len() as u64,
            }
            Ok(())
        })?;
        self.interned_bytes += added;
        Ok(added)
    }

    pub fn entry(&self, table: Table, id: Value) -> Option<&[u8]> {
        self.interned.get(table as usize)?.get(id.number?).map(|bytes| &**bytes)
    }

    /// For the tables whose entries are an id and a text.
    pub fn text(&self, table: Table, id: Value) -> Option<Cow<'_, str>> {
        Some(repeated(self.entry(table, id)?, 2).next().unwrap_or_default().text())
    }
}
