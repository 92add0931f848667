//! A generation is about a second of a trace. It has its own strings and stacks, which may follow their use.

use foldhash::HashMap;
use model::{Builder, CodeLocation, DiagnosticKind, StackId, StringId};

use crate::bytes::Bytes;

pub const BAD_BATCH: DiagnosticKind =
    DiagnosticKind::data_loss("bad-batch", "Batches with an unknown or damaged event were read only up to that.");

const STACKS: u8 = 2;
const STRINGS: u8 = 4;
const CPU_SAMPLES: u8 = 6;
const FREQUENCY: u8 = 8;
const SYNC: u8 = 50;
const CLOCK_SNAPSHOT: u8 = 51;

/// Some events of one thread.
pub struct Batch {
    pub thread: u64,
    pub ticks: u64,
    pub offset: u64,
    pub bytes: Vec<u8>,
}

pub struct CpuSample {
    pub ticks: u64,
    pub goroutine: u64,
    pub stack: u64,
    pub offset: u64,
}

#[derive(Default)]
pub struct Generation {
    pub number: u64,
    /// In the file's order, which is that of time for each thread.
    pub batches: Vec<Batch>,
    pub samples: Vec<CpuSample>,
    pub ticks_per_second: Option<u64>,
    /// A reading of the ticks, and the nanoseconds since 1970 at that moment.
    pub wall_clock: Option<(u64, i64)>,
    pub tables: Tables,
    pub bytes: u64,
}

#[derive(Default)]
pub struct Tables {
    strings: HashMap<u64, StringId>,
    /// The ids of each frame's function and file, and its line, from the leaf.
    frames: HashMap<u64, Vec<[u64; 3]>>,
    stacks: HashMap<u64, StackId>,
}

impl Tables {
    pub fn string(&self, id: u64) -> StringId {
        self.strings.get(&id).copied().unwrap_or(StringId::EMPTY)
    }

    pub fn stack(&mut self, id: u64, builder: &mut Builder) -> StackId {
        if let Some(&known) = self.stacks.get(&id) {
            return known;
        }
        let call = |caller, [function, file, line]: [u64; 3]| {
            let location = CodeLocation { file: self.string(file), line: line as u32, ..CodeLocation::default() };
            let frame = builder.frame_table.intern_at(self.string(function), StringId::EMPTY, None, location);
            if builder.frame_table.name(frame) == "runtime.goexit" {
                caller
            } else {
                builder.stacks.push(caller, frame)
            }
        };
        let stack = self.frames.get(&id).into_iter().flatten().copied().rfold(StackId::EMPTY, call);
        self.stacks.insert(id, stack);
        stack
    }
}

impl Generation {
    /// The runtime writes the strings last.
    pub fn has_tables(&self) -> bool {
        self.ticks_per_second.is_some() && !self.tables.strings.is_empty()
    }

    fn read_entry(&mut self, bytes: &mut Bytes, batch: &Batch, builder: &mut Builder) -> Option<()> {
        match (batch.bytes[0], bytes.u8()?) {
            (STACKS, 3) => {
                let (id, len) = (bytes.varint()?, bytes.varint()?);
                let frame =
                    |_| bytes.varint().and_then(|_address| Some([bytes.varint()?, bytes.varint()?, bytes.varint()?]));
                self.tables.frames.insert(id, (0..len).map(frame).collect::<Option<_>>()?);
            }
            (STRINGS, 5) => {
                let (id, len) = (bytes.varint()?, bytes.varint()?);
                self.tables
                    .strings
                    .insert(id, builder.frame_table.intern_string(&String::from_utf8_lossy(bytes.take(len)?)));
            }
            (CPU_SAMPLES, 7) => {
                let [ticks, _thread, _processor, goroutine, stack] = [(); 5].map(|()| bytes.varint());
                self.samples.push(CpuSample {
                    ticks: ticks?,
                    goroutine: goroutine?,
                    stack: stack?,
                    offset: batch.offset,
                });
            }
            (FREQUENCY | SYNC, FREQUENCY) => self.ticks_per_second = Some(bytes.varint().filter(|&ticks| ticks > 0)?),
            (SYNC, CLOCK_SNAPSHOT) => {
                let [ticks, _monotonic, seconds, nanoseconds] = [(); 4].map(|()| bytes.varint());
                let time = seconds?.checked_mul(1_000_000_000)?.checked_add(nanoseconds?)?;
                self.wall_clock = Some((batch.ticks.checked_add(ticks?)?, time.try_into().ok()?));
            }
            (kind, code) => (kind == code).then_some(())?,
        }
        Some(())
    }

    pub fn add(&mut self, batch: Batch, builder: &mut Builder) {
        self.bytes += batch.bytes.len() as u64 + 64;
        if !matches!(batch.bytes.first(), Some(&(STACKS | STRINGS | CPU_SAMPLES | FREQUENCY | SYNC))) {
            return self.batches.push(batch);
        }
        let mut bytes = Bytes(&batch.bytes);
        while !bytes.0.is_empty() {
            if self.read_entry(&mut bytes, &batch, builder).is_none() {
                return builder.diagnostics.add(&BAD_BATCH, batch.offset, "");
            }
        }
    }
}
