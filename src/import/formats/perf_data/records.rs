//! Keeps what the records say until the file's end, which has the names of the events and the formats of tracepoints.

use std::rc::Rc;

use api::trace::MAX_TIME;
use foldhash::HashMap;
use model::{Builder, DiagnosticKind, Mapping, StackId, StackSnapshot, Stacks};
use store::{Ordered, Sorter, record};

use super::{
    attributes::{Attribute, SampleRecord},
    codes::record::{AUXTRACE, COMM, FORK, LOST, LOST_SAMPLES, MMAP, MMAP2, SAMPLE, SWITCH, SWITCH_CPU_WIDE, THROTTLE},
};
use crate::{
    bytes::Bytes,
    sched::{MAX_CPUS, codes::LOST_EVENTS},
};

/// In a call chain, what follows is in the kernel. Other values from the second on are other such markers.
const KERNEL_CONTEXT: u64 = -128i64 as u64;
const FIRST_MARKER: u64 = -4095i64 as u64;
/// In a record's header.
const CPU_MODE: u16 = 7;
const KERNEL_MODE: u16 = 1;
pub const MAX_EVENTS: usize = 4096;

const BAD_RECORD: DiagnosticKind = DiagnosticKind::warning(
    "bad-record",
    "Records that are damaged, or of an event that the file does not describe, were skipped.",
);
const THROTTLED: DiagnosticKind = DiagnosticKind::info(
    "throttled",
    "The kernel paused the sampling at times, so some samples are missing. Record at a lower frequency.",
);
const OTHER_STACKS: DiagnosticKind = DiagnosticKind::warning(
    "other-stacks",
    "Stacks are unwound only for 64-bit x86 and Arm programs, so these samples lack their callers. Open the output of perf script.",
);
const OTHER_RECORDS: DiagnosticKind = DiagnosticKind::info("other-records", "Some kinds of record were skipped.");

record! {
    /// Its stack is one of addresses, and its payload an offset among all payloads, with a length in the low 16 bits.
    pub struct StagedSample {
        pub time: i64,
        pub offset: u64,
        pub event: u32,

        pub pid: Option<u32>,
        pub tid: Option<u32>,
        pub cpu: Option<u32>,
        pub period: Option<u64>,
        pub stack: StackId,
        pub snapshot: Option<u32>,
        pub payload: u64,
    }
}

impl Ordered for StagedSample {
    type TieBreak = u64;

    fn key(&self) -> (i64, u64) {
        (self.time, self.offset)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Address {
    /// Within the call, for a caller.
    pub value: u64,
    pub is_kernel: bool,
}

impl model::Leaf for Address {}

/// What happens to a process or a thread.
pub enum Change {
    Map { pid: u32, mapping: Mapping },
    Name { pid: u32, tid: u32, name: Rc<[u8]>, is_exec: bool },
    Fork { parent: [u32; 2], child: [u32; 2] },
}

#[derive(Default)]
pub struct Records {
    pub attributes: Vec<Attribute>,
    /// By id, the place of its attribute.
    pub events: HashMap<u64, u32>,
    pub samples: Sorter<StagedSample>,
    pub stacks: Stacks<Address>,
    pub payloads: Vec<u8>,
    pub snapshots: Vec<StackSnapshot>,
    /// Each after its time and its offset.
    pub changes: Vec<((i64, u64), Change)>,
    pub tracing_data: Vec<u8>,
    kept_bytes: u64,
}

fn time_of(time: Option<u64>) -> Option<i64> {
    time.unwrap_or(0).try_into().ok().filter(|&time| time <= MAX_TIME / 2)
}

impl Records {
    pub fn declare(&mut self, attribute: &[u8], ids: &[u8]) -> Option<()> {
        let place = Some(self.attributes.len()).filter(|&place| place <= MAX_EVENTS)?;
        self.attributes.push(Attribute::read(attribute)?);
        self.events.extend(ids.as_chunks().0.iter().map(|&id| (u64::from_le_bytes(id), place as u32)));
        Some(())
    }

    fn event_of(&self, body: &[u8], is_sample: bool) -> Option<u32> {
        let id = self.attributes.first()?.id(body, is_sample).filter(|&id| id != 0 && self.attributes.len() > 1);
        id.map_or(Some(0), |id| self.events.get(&id).copied().or((!is_sample).then_some(0)))
    }

    fn stack(&mut self, sample: &SampleRecord, is_kernel: bool) -> StackId {
        let chain = sample.call_chain.iter().map(|&entry| u64::from_le_bytes(entry));
        let (mut addresses, mut context, mut is_leaf) = (Vec::with_capacity(chain.len() + 1), is_kernel, true);
        for entry in chain {
            if entry >= FIRST_MARKER {
                (context, is_leaf) = (entry == KERNEL_CONTEXT, true);
            } else if entry != 0 {
                addresses.push(Address { value: entry - u64::from(!std::mem::take(&mut is_leaf)), is_kernel: context });
            }
        }
        if addresses.is_empty() {
            addresses.extend(sample.address.map(|value| Address { value, is_kernel }));
        }
        if let Some((registers, _)) = sample.user_stack {
            addresses.retain(|address| address.is_kernel);
            addresses.push(Address { value: registers.instruction, is_kernel: false });
        }
        addresses.into_iter().rfold(StackId::EMPTY, |caller, address| self.stacks.push(caller, address))
    }

    fn sample(&mut self, misc: u16, body: &[u8], offset: u64, builder: &mut Builder) -> Option<()> {
        let event = self.event_of(body, true)?;
        let attribute = &self.attributes[event as usize];
        let sample = attribute.sample(body)?;
        if sample.has_other_stack {
            builder.diagnostics.add(&OTHER_STACKS, offset, "");
        }
        let payload = if attribute.tracepoint.is_some() { sample.payload } else { &[] };
        let staged = StagedSample {
            time: time_of(sample.time)?,
            offset,
            event,

            pid: sample.ids.map(|[pid, _]| pid).filter(|&pid| pid != u32::MAX),
            tid: sample.ids.map(|[_, tid]| tid).filter(|&tid| tid != u32::MAX),
            cpu: sample.cpu.filter(|&cpu| cpu < MAX_CPUS),
            period: sample.period.filter(|&period| period <= MAX_TIME as u64),
            stack: self.stack(&sample, misc & CPU_MODE == KERNEL_MODE),
            snapshot: sample.user_stack.map(|_| self.snapshots.len() as u32),
            payload: (self.payloads.len() as u64) << 16 | payload.len() as u64,
        };
        self.payloads.extend_from_slice(payload);
        if let Some((registers, memory)) = sample.user_stack {
            // 400 bytes are for its placeholder frame.
            self.kept_bytes += 400 + self.snapshots.push_mut(StackSnapshot::new(registers, memory)).bytes();
        }
        self.samples.push(staged);
        Some(())
    }

    fn mapping(misc: u16, body: &[u8], is_extended: bool, builder: &mut Builder) -> Option<Option<Change>> {
        const IS_DATA: u16 = 1 << 13;
        const HAS_BUILD_ID: u16 = 1 << 14;
        let mut bytes = Bytes(body);
        let (pid, _, start, len, mut file_offset) =
            (bytes.u32()?, bytes.u32()?, bytes.u64()?, bytes.u64()?, bytes.u64()?);
        let identity = bytes.take(if is_extended { 32 } else { 0 })?;
        let path = String::from_utf8_lossy(bytes.c_string());
        if misc & CPU_MODE == KERNEL_MODE {
            // It gives the address of one symbol, which shows how far the kernel was moved.
            if let Some(symbol) = path.strip_prefix("[kernel.kallsyms]") {
                builder.files.kernel_symbol = Some((symbol.into(), file_offset));
            }
            return Some(None);
        }
        let mut path = path.trim_end_matches(" (deleted)").to_owned();
        if ["//anon", "/dev/zero", "/anon_hugepage", "/memfd:", "[anon", "[heap]"]
            .iter()
            .any(|start| path.starts_with(start))
        {
            (path, file_offset) = (format!("/tmp/perf-{pid}.map"), start);
        } else if misc & HAS_BUILD_ID != 0
            && let [len, _, _, _, id @ ..] = identity
        {
            builder.files.build_ids.insert(path.clone(), id[..usize::from(*len).min(20)].into());
        }
        let mapping = Mapping {
            start,
            end: start.saturating_add(len),
            file_offset,
            binary: builder.frame_table.intern_string(&path),
        };
        Some((misc & IS_DATA == 0).then_some(Change::Map { pid, mapping }))
    }

    fn read(&mut self, kind: u32, misc: u16, body: &[u8], offset: u64, builder: &mut Builder) -> Option<()> {
        let mut bytes = Bytes(body);
        let change = match kind {
            SAMPLE => return self.sample(misc, body, offset, builder),
            MMAP | MMAP2 => Self::mapping(misc, body, kind == MMAP2, builder)?,
            COMM => Some(Change::Name {
                pid: bytes.u32()?,
                tid: bytes.u32()?,
                name: bytes.c_string().into(),
                is_exec: misc & 1 << 13 != 0,
            }),
            FORK => {
                let [pid, parent_pid, tid, parent_tid] = [(); 4].map(|()| bytes.u32());
                Some(Change::Fork { parent: [parent_pid?, parent_tid?], child: [pid?, tid?] })
            }
            THROTTLE => {
                builder.diagnostics.add(&THROTTLED, offset, "");
                None
            }
            LOST | LOST_SAMPLES => {
                let lost = bytes.take(if kind == LOST { 8 } else { 0 }).and_then(|_| bytes.u64())?;
                (lost > 0).then(|| builder.diagnostics.add(&LOST_EVENTS, offset, ""));
                None
            }
            SWITCH | SWITCH_CPU_WIDE | AUXTRACE => {
                let name = if kind == AUXTRACE {
                    "a processor trace, such as Intel PT"
                } else {
                    "--switch-events; record sched:sched_switch"
                };
                builder.diagnostics.add(&OTHER_RECORDS, offset, name);
                None
            }
            _ => None,
        };
        if let Some(change) = change {
            let time = time_of(self.attributes[self.event_of(body, false)? as usize].time(body))?;
            self.changes.push(((time, offset), change));
            self.kept_bytes += 200;
        }
        Some(())
    }

    /// For a record of the kernel's.
    pub fn add(&mut self, kind: u32, misc: u16, body: &[u8], offset: u64, builder: &mut Builder) {
        if self.read(kind, misc, body, offset, builder).is_none() {
            builder.diagnostics.add(&BAD_RECORD, offset, "");
        }
    }

    /// The samples are copied once more before they are freed, and each payload may be a switch.
    pub fn peak_bytes(&self) -> u64 {
        4 * self.samples.bytes() + 6 * self.payloads.len() as u64 + 300 * self.stacks.count() as u64 + self.kept_bytes
    }
}
