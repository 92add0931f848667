//! Reads the packets of one kind of data by the layout that the log gives.

use api::trace::{Diagnostic, MAX_TIME};
use model::{Builder, DiagnosticKind};
use store::sorted_by_rank;

use super::{log::Log, packets::string_at};

const NO_FIELD: DiagnosticKind = DiagnosticKind::warning(
    "missing-field",
    "Data was skipped, because the log does not say where its packets have a field.",
);

/// What every packet has, and up to five fields of its own kind.
#[derive(Clone, Copy)]
pub struct Packet<'a> {
    pub time: i64,
    pub tid: i64,
    pub cpu: i64,
    pub stack: u64,
    /// One that the layout lacks is zero.
    pub values: [i64; 5],
    pub text: &'a [u8],
}

pub struct Kind {
    pub file: &'static str,
    pub packet_kinds: &'static [u16],
    pub fields: &'static [&'static str],
    /// So many of the first fields must be there.
    needed: usize,
}

pub const CLOCK: Kind = Kind { file: "profile", packet_kinds: &[8], fields: &["NTICK"], needed: 1 };
pub const COUNTERS: Kind =
    Kind { file: "hwcounters", packet_kinds: &[3, 7], fields: &["HWCTAG", "HWCINT", "VADDR"], needed: 2 };
pub const HEAP: Kind =
    Kind { file: "heaptrace", packet_kinds: &[5], fields: &["HTYPE", "HSIZE", "HVADDR", "HOVADDR"], needed: 3 };
pub const IO: Kind =
    Kind { file: "iotrace", packet_kinds: &[19], fields: &["IOTYPE", "IOFD", "IONBYTE", "IORQST", "IOOFD"], needed: 4 };
pub const SYNC: Kind = Kind { file: "synctrace", packet_kinds: &[2], fields: &["SRQST", "SOBJ"], needed: 1 };

/// The time of an event is within a year of its process's start. Any other is damage.
pub const MAX_RUN_LEN: i64 = 366 * 86_400 * 1_000_000_000;

impl Kind {
    pub fn is_recorded(&self, log: &Log) -> bool {
        self.packet_kinds.iter().any(|&kind| log.has_packets(kind))
    }

    /// Those from `start` on, in the order of the file, which is by blocks of one thread.
    pub fn packets<'a>(&self, file: &'a [u8], start: usize, log: &Log, builder: &mut Builder) -> Vec<Packet<'a>> {
        let layout = |&kind: &u16| {
            let mut needed = ["THRID", "FRINFO"].iter().chain(&self.fields[..self.needed]);
            if let Some(name) = needed.find(|name| log.has_packets(kind) && log.field(kind, name).is_none()) {
                builder.diagnostics.add(&NO_FIELD, Diagnostic::NO_OFFSET, &format!("{name} in {}", self.file));
                return None;
            }
            let [time, tid, stack] = ["TSTAMP", "THRID", "FRINFO"].map(|name| log.field(kind, name));
            let values: [_; 5] = std::array::from_fn(|index| log.field(kind, self.fields.get(index)?));
            Some((kind, [time?, tid?, stack?], log.field(kind, "CPUID"), values, log.field(kind, "IOFNAME")))
        };
        let (layouts, encoding): (Vec<_>, _) = (self.packet_kinds.iter().filter_map(layout).collect(), log.encoding());
        let times = log.start.saturating_sub(1_000_000_000)..(log.start + MAX_RUN_LEN).min(MAX_TIME / 2);
        let mut packets = Vec::new();
        encoding.each_packet((self.file, file), start, builder, |kind, bytes| {
            // Damage seldom looks like a kind that the log declares.
            let Some((_, common, cpu, values, text)) = layouts.iter().find(|&&(known, ..)| known == kind) else {
                return log.has_packets(kind);
            };
            let [Some(time), Some(tid), Some(stack)] = common.map(|field| field.read(bytes, encoding)) else {
                return false;
            };
            let cpu = cpu.and_then(|field| field.read(bytes, encoding)).unwrap_or(-1);
            let values = values.map(|field| field.map_or(Some(0), |field| field.read(bytes, encoding)));
            let is_sound = times.contains(&time) && values.iter().all(Option::is_some);
            let (values, text) =
                (values.map(Option::unwrap_or_default), text.map_or(&[][..], |field| string_at(bytes, field.offset)));
            packets.extend(is_sound.then_some(Packet { time, tid, cpu, stack: stack as u64, values, text }));
            is_sound
        });
        packets
    }
}

pub fn in_time_order<'a>(packets: &[Packet<'a>]) -> Vec<Packet<'a>> {
    let first = packets.iter().map(|packet| packet.time).min().unwrap_or(0);
    sorted_by_rank(packets, |packet| ((packet.time - first) as u64) << 8, |_, _| std::cmp::Ordering::Equal)
}
