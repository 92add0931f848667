//! The events that were recorded, and the layout that each gives its records. See perf_event_open(2).

use model::Registers;

use crate::bytes::Bytes;

const IP: u64 = 1;
const TID: u64 = 1 << 1;
const TIME: u64 = 1 << 2;
const ADDR: u64 = 1 << 3;
const READ: u64 = 1 << 4;
const CALLCHAIN: u64 = 1 << 5;
const ID: u64 = 1 << 6;
const CPU: u64 = 1 << 7;
const PERIOD: u64 = 1 << 8;
const STREAM_ID: u64 = 1 << 9;
const RAW: u64 = 1 << 10;
const BRANCH_STACK: u64 = 1 << 11;
const REGS_USER: u64 = 1 << 12;
const STACK_USER: u64 = 1 << 13;
const IDENTIFIER: u64 = 1 << 16;

const TRACEPOINT: u32 = 2;
const HARDWARE_EVENTS: [&str; 6] =
    ["cycles", "instructions", "cache-references", "cache-misses", "branches", "branch-misses"];
const SOFTWARE_EVENTS: [&str; 7] =
    ["cpu-clock", "task-clock", "page-faults", "context-switches", "cpu-migrations", "minor-faults", "major-faults"];

pub struct Attribute {
    /// What perf calls it. Until the file says so, it is a guess.
    pub name: String,
    /// The id of its format, if it is one.
    pub tracepoint: Option<u64>,
    fixed_period: Option<u64>,
    sample_type: u64,
    read_format: u64,
    branch_type: u64,
    user_registers: u64,
    /// Whether records other than samples end with a time and an id.
    has_trailers: bool,
}

#[derive(Default)]
pub struct SampleRecord<'a> {
    pub address: Option<u64>,
    pub ids: Option<[u32; 2]>,
    pub time: Option<u64>,
    pub cpu: Option<u32>,
    pub period: Option<u64>,
    /// Addresses and markers, from the leaf.
    pub call_chain: &'a [[u8; 8]],
    pub payload: &'a [u8],
    pub user_stack: Option<(Registers, &'a [u8])>,
    /// It has a copy of a stack that cannot be unwound.
    pub has_other_stack: bool,
}

impl Attribute {
    pub fn read(bytes: &[u8]) -> Option<Self> {
        // Older kernels have fewer fields.
        let word = |place: usize| Bytes(bytes.get(8 * place..)?).u64();
        let (kind, config, flags) = (word(0)? as u32, word(1)?, word(5)?);
        let names: &[&str] = match kind {
            0 => &HARDWARE_EVENTS,
            1 => &SOFTWARE_EVENTS,
            _ => &[],
        };
        Some(Self {
            name: names
                .get(config as u32 as usize)
                .map_or_else(|| format!("event-{kind}-{config:x}"), |&name| name.into()),
            tracepoint: (kind == TRACEPOINT).then_some(config),
            fixed_period: word(2).filter(|_| flags & 1 << 10 == 0),
            sample_type: word(3)?,
            read_format: word(4)?,
            branch_type: word(9).unwrap_or(0),
            user_registers: word(10).unwrap_or(0),
            has_trailers: flags & 1 << 18 != 0,
        })
    }

    pub fn has_times(&self) -> bool {
        self.sample_type & TIME != 0
    }

    fn bytes_of(&self, fields: u64) -> usize {
        8 * (self.sample_type & fields).count_ones() as usize
    }

    /// It says which event a record is of, and is at the same place for all of them.
    pub fn id(&self, body: &[u8], is_sample: bool) -> Option<u64> {
        let at = match (self.sample_type & IDENTIFIER != 0, is_sample) {
            (false, _) if self.sample_type & ID == 0 => return None,
            (true, true) => 0,
            (true, false) => body.len().checked_sub(8)?,
            (false, true) => self.bytes_of(IP | TID | TIME | ADDR),
            (false, false) => body.len().checked_sub(self.bytes_of(ID | STREAM_ID | CPU))?,
        };
        Bytes(body.get(at..).filter(|_| is_sample || self.has_trailers)?).u64()
    }

    /// Of a record that is no sample.
    pub fn time(&self, body: &[u8]) -> Option<u64> {
        let at = body.len().checked_sub(self.bytes_of(TIME | ID | STREAM_ID | CPU | IDENTIFIER))?;
        Bytes(&body[at..]).u64().filter(|_| self.has_trailers && self.has_times())
    }

    fn registers(&self, values: &[[u8; 8]]) -> Option<Registers> {
        let mask = self.user_registers;
        let get = |number: u32| {
            let place = (mask & ((1 << number) - 1)).count_ones() as usize;
            values.get(place).filter(|_| mask >> number & 1 == 1).map(|&value| u64::from_le_bytes(value))
        };
        // The highest register tells the processor: R15 of x86-64, or the PC or VG of AArch64.
        match mask.checked_ilog2()? {
            8..=23 => Some(Registers { frame: get(6)?, stack: get(7)?, instruction: get(8)?, link: None }),
            32 | 46 if mask >> 33 & 0x1fff == 0 => {
                Some(Registers { frame: get(29)?, link: Some(get(30)?), stack: get(31)?, instruction: get(32)? })
            }
            _ => None,
        }
    }

    #[inline]
    pub fn sample<'a>(&self, body: &'a [u8]) -> Option<SampleRecord<'a>> {
        let (mut bytes, has) = (Bytes(body), |field: u64| self.sample_type & field != 0);
        let mut word = |field| if has(field) { bytes.u64().map(Some) } else { Some(None) };
        let [_, address, ids, time, _, _, _, cpu, period] =
            [IDENTIFIER, IP, TID, TIME, ADDR, ID, STREAM_ID, CPU, PERIOD].map(&mut word);
        let mut sample = SampleRecord {
            address: address?,
            ids: ids?.map(|ids| [ids as u32, (ids >> 32) as u32]),
            time: time?,
            cpu: cpu?.map(|cpu| cpu as u32),
            period: period?.or(self.fixed_period),
            ..SampleRecord::default()
        };

        let words = |bytes: &mut Bytes<'a>, count: u64| Some(bytes.take(count.checked_mul(8)?)?.as_chunks().0);
        if has(READ) {
            let [times, per_value] = [0b11, 0b10100].map(|fields| u64::from((self.read_format & fields).count_ones()));
            let values = if self.read_format & 0b1000 != 0 { bytes.u64()? } else { 1 };
            words(&mut bytes, values.checked_mul(1 + per_value)?.checked_add(times)?)?;
        }
        if has(CALLCHAIN) {
            let len = bytes.u64()?;
            sample.call_chain = words(&mut bytes, len)?;
        }
        if has(RAW) {
            let len = bytes.u32()?;
            sample.payload = bytes.take(len.into())?;
        }
        if !has(REGS_USER) || !has(STACK_USER) {
            return Some(sample);
        }
        if has(BRANCH_STACK) {
            let (len, has_index, has_counters) = (bytes.u64()?, self.branch_type >> 17 & 1, self.branch_type >> 19 & 1);
            words(&mut bytes, len.checked_mul(3 + has_counters)?.checked_add(has_index)?)?;
        }
        const ABI_64: u64 = 2;
        let abi = bytes.u64()?;
        if abi == ABI_64 {
            let (values, room) = (words(&mut bytes, self.user_registers.count_ones().into())?, bytes.u64()?);
            let memory = bytes.take(room)?;
            let used = if room > 0 { bytes.u64()?.min(room) } else { 0 };
            sample.user_stack = self.registers(values).map(|registers| (registers, &memory[..used as usize]));
        }
        sample.has_other_stack = abi != 0 && sample.user_stack.is_none();
        Some(sample)
    }
}
