//! One `TracePacket`: what it says about its sequence and its time, and who reads the rest.

use crate::wire::Error;
use model::{Builder, DiagnosticKind};
use store::DenseMap;

use super::{
    clocks::{BOOTTIME, Clocks},
    context::Context,
    events::Events,
    ftrace::Kernel,
    losses::{self, DROPPED, KernelLosses},
    placing, processes, samples,
    sequence::Sequence,
    tracks::Tracks,
    unread::{Kind, Unread},
};
use crate::{
    formats::trace_event::profiles,
    wire::{Decoded, each, repeated},
};

const FTRACE_EVENTS: u64 = 1;
const PROCESS_TREE: u64 = 2;
const TRUSTED_UID: u64 = 3;
const CLOCK_SNAPSHOT: u64 = 6;
const TIMESTAMP: u64 = 8;
const SEQUENCE_ID: u64 = 10;
const TRACK_EVENT: u64 = 11;
const INTERNED_DATA: u64 = 12;
const SEQUENCE_FLAGS: u64 = 13;
const TRACE_CONFIG: u64 = 33;
const FTRACE_STATS: u64 = 34;
const TRACE_STATS: u64 = 35;
const SYNCHRONIZATION_MARKER: u64 = 36;
const STATE_CLEARED: u64 = 41;
const PREVIOUS_DROPPED: u64 = 42;
const PROCESS_DESCRIPTOR: u64 = 43;
const THREAD_DESCRIPTOR: u64 = 44;
const SYSTEM_INFO: u64 = 45;
const COMPRESSED_PACKETS: u64 = 50;
const STREAMING_PROFILE: u64 = 54;
const CLOCK_ID: u64 = 58;
const DEFAULTS: u64 = 59;
const TRACK_DESCRIPTOR: u64 = 60;
const PERF_SAMPLE: u64 = 66;
const TRUSTED_PID: u64 = 79;
const FIRST_ON_SEQUENCE: u64 = 87;
const MACHINE_ID: u64 = 98;
const ZSTD_PACKETS: u64 = 133;
const STACK_SAMPLE: u64 = 135;

/// Nothing, and what the tracer says of itself: service_event, extension_descriptor, trace_uuid and trace_provenance.
const BOOKKEEPING: [u64; 6] = [0, TRACE_CONFIG, 69, 72, 89, 124];

const CLEARS_STATE: u64 = 1;
const NEEDS_STATE: u64 = 2;

const NO_STATE: DiagnosticKind = DiagnosticKind::warning(
    "lost-state",
    "Packets that rely on earlier ones which are lost were skipped. That happens at the start of a ring buffer.",
);
const MACHINES: DiagnosticKind = DiagnosticKind::warning(
    "machines",
    "The trace comes from several machines. Their processes, CPUs and clocks are shown as if from one machine.",
);

#[derive(Default)]
pub struct Packet<'a> {
    timestamp: Option<u64>,
    clock: Option<u32>,
    sequence: u64,
    flags: u64,
    follows_loss: bool,
    is_remote: bool,
    interned: &'a [u8],
    defaults: Option<&'a [u8]>,
    snapshot: Option<&'a [u8]>,
    /// The number of the field that it is mainly about, and its contents.
    data: (u64, &'a [u8]),
    /// It has more than one such field, or its interned data comes in parts. Only the last are kept above.
    has_several: bool,
    bytes: &'a [u8],
}

/// For a first packet that is too long to be seen whole.
pub fn may_start_with(start: &[u8]) -> bool {
    let mut packet = Packet::default();
    _ = packet.decode(start);
    let long_fields: [&[u8]; 4] = [b"\x92\x03", b"\xaa\x08", b"\x8a\x02", b"\xc2\x04"];
    let is_bundle = matches!(start, [0x0a | 0x12, 0x80..=0xff, 0x80..=0xff, ..]);
    packet.is_telling() && start.iter().take(64).any(|&byte| byte >= 0x80)
        || is_bundle
        || long_fields.iter().any(|tag| start.starts_with(tag))
}

impl<'a> Packet<'a> {
    #[inline(always)]
    pub fn decode(&mut self, bytes: &'a [u8]) -> Decoded {
        self.bytes = bytes;
        each(
            bytes,
            #[inline(always)]
            |number, value| {
                match number {
                    TIMESTAMP => self.timestamp = Some(value.uint()?),
                    CLOCK_ID => self.clock = Some(value.uint()? as u32).filter(|&clock| clock != 0),
                    SEQUENCE_ID => self.sequence = value.uint()?,
                    SEQUENCE_FLAGS => self.flags |= value.uint()?,
                    STATE_CLEARED => self.flags |= CLEARS_STATE * u64::from(value.is_true()?),
                    PREVIOUS_DROPPED => self.follows_loss = value.is_true()?,
                    MACHINE_ID => self.is_remote = value.is_true()?,
                    INTERNED_DATA => {
                        self.has_several |= !self.interned.is_empty();
                        self.interned = value.bytes()?;
                    }
                    DEFAULTS => self.defaults = Some(value.bytes()?),
                    CLOCK_SNAPSHOT => self.snapshot = Some(value.bytes()?),
                    TRUSTED_UID | TRUSTED_PID | FIRST_ON_SEQUENCE | SYNCHRONIZATION_MARKER => {}
                    _ if number < STREAMING_PROFILE => self.set_data(number, value.bytes()?),
                    _ => value.bytes().into_iter().for_each(|bytes| self.set_data(number, bytes)),
                }
                Ok(())
            },
        )
    }

    #[inline(always)]
    fn set_data(&mut self, number: u64, bytes: &'a [u8]) {
        self.has_several |= self.data.0 != 0;
        self.data = (number, bytes);
    }

    #[inline(never)]
    fn for_each_message(&self, take: &mut dyn FnMut(u64, &'a [u8]) -> Decoded) -> Decoded {
        each(self.bytes, |number, value| value.bytes().map_or(Ok(()), |bytes| take(number, bytes)))
    }

    pub fn is_telling(&self) -> bool {
        const KINDS: [u64; 7] =
            [FTRACE_EVENTS, PROCESS_TREE, TRACK_EVENT, TRACE_CONFIG, TRACK_DESCRIPTOR, PERF_SAMPLE, STACK_SAMPLE];
        let is_message = |bytes: &[u8]| !bytes.is_empty() && each(bytes, |_, _| Ok(())).is_ok();
        self.sequence != 0 && self.data.0 != 0
            || self.compressed().is_some()
            || self.snapshot.is_some_and(is_message)
            || KINDS.contains(&self.data.0) && is_message(self.data.1)
    }

    /// Further packets, and whether they are in zstd rather than zlib.
    #[inline(always)]
    pub fn compressed(&self) -> Option<(&'a [u8], bool)> {
        matches!(self.data.0, COMPRESSED_PACKETS | ZSTD_PACKETS).then_some((self.data.1, self.data.0 == ZSTD_PACKETS))
    }
}

#[derive(Default)]
pub struct Interpreter {
    sequences: Vec<Sequence>,
    /// By the id of a sequence.
    places: DenseMap<usize>,
    clocks: Clocks,
    tracks: Tracks,
    events: Events,
    kernel: Kernel,
    kernel_losses: KernelLosses,
    roster: processes::ProcessTable,
    unread: Unread,
    interned_bytes: u64,
}

impl Interpreter {
    #[inline(always)]
    pub fn take(&mut self, packet: &Packet, offset: u64, builder: &mut Builder) -> Decoded {
        let place = self.places.get(packet.sequence).copied().unwrap_or_else(|| self.add_sequence(packet.sequence));
        let sequence = &mut self.sequences[place];
        // A sequence's first packet says so too.
        if std::mem::replace(&mut sequence.has_packets, true) && packet.follows_loss {
            builder.diagnostics.add(&DROPPED, offset, "");
            sequence.has_state = false;
            sequence.has_kernel_events.then(|| self.kernel.note_loss());
        }
        sequence.has_kernel_events |= packet.data.0 == FTRACE_EVENTS;
        if packet.is_remote {
            builder.diagnostics.add(&MACHINES, offset, "");
        }
        if packet.flags & CLEARS_STATE != 0 {
            self.interned_bytes -= sequence.clear();
        }
        packet.defaults.map_or(Ok(()), |defaults| sequence.set_defaults(defaults))?;
        if packet.has_several {
            for interned in repeated(packet.bytes, INTERNED_DATA) {
                self.interned_bytes += sequence.intern(interned.message())?;
            }
        } else if !packet.interned.is_empty() {
            self.interned_bytes += sequence.intern(packet.interned)?;
        }
        packet.snapshot.map_or(Ok(()), |snapshot| self.clocks.take(snapshot, &mut sequence.clocks))?;
        let (kind, data) = packet.data;
        let clock = packet.clock.or(sequence.default_clock).unwrap_or(BOOTTIME);
        let has_time = packet.snapshot.is_none() || kind != 0;
        let stamp =
            packet.timestamp.filter(|_| has_time).and_then(|time| self.clocks.read(&mut sequence.clocks, clock, time));
        if packet.flags & NEEDS_STATE != 0 && !sequence.has_state && kind != TRACK_DESCRIPTOR {
            builder.diagnostics.add(&NO_STATE, offset, "");
            return Ok(());
        }

        let Self { clocks, tracks, events, kernel, kernel_losses, roster, unread, .. } = self;
        let mut context = Context { sequence, clocks, unread, builder, stamp, offset };
        if kind == TRACK_EVENT && !packet.has_several {
            return events.take(data, tracks, &mut context);
        }
        let mut take = |kind, data| {
            match kind {
                TRACK_EVENT => events.take(data, tracks, &mut context)?,
                TRACK_DESCRIPTOR => {
                    let thread = tracks.describe(data, roster, context.builder)?;
                    context.sequence.described_thread = thread.or(context.sequence.described_thread);
                }
                FTRACE_EVENTS => kernel.take(data, &mut context)?,
                PROCESS_TREE => roster.take_tree(data)?,
                PROCESS_DESCRIPTOR => _ = roster.take_process(data, &[], context.builder)?,
                THREAD_DESCRIPTOR => {
                    context.sequence.set_thread(data, roster.take_thread(data, &[], context.builder)?)?
                }
                PERF_SAMPLE => samples::of_perf(data, &mut kernel.recording, &mut context)?,
                STACK_SAMPLE => samples::of_any_profiler(data, &mut kernel.recording, &mut context)?,
                STREAMING_PROFILE => samples::of_chrome(data, tracks, &mut kernel.recording, &mut context)?,
                COMPRESSED_PACKETS | ZSTD_PACKETS => return Err(Error),
                SYSTEM_INFO => kernel.version.take(data)?,
                TRACE_STATS => losses::note_packet_losses(data, &mut context)?,
                FTRACE_STATS => kernel_losses.take(data, &mut context)?,
                _ if BOOKKEEPING.contains(&kind) => {}
                _ => context.unread.add(Kind::Packet, kind, offset),
            }
            Ok(())
        };
        if packet.has_several {
            packet.for_each_message(&mut |number, data| match number {
                INTERNED_DATA | DEFAULTS | CLOCK_SNAPSHOT | SYNCHRONIZATION_MARKER => Ok(()),
                _ => take(number, data),
            })
        } else {
            take(kind, data)
        }
    }

    #[cold]
    fn add_sequence(&mut self, id: u64) -> usize {
        self.places.insert(id, self.sequences.len());
        self.sequences.push(Sequence::default());
        self.sequences.len() - 1
    }

    /// Takes a packet's clock snapshot before its turn. Damage is noted when its turn comes.
    #[inline(always)]
    pub fn look_ahead(&mut self, packet: &[u8]) {
        if let Some(snapshot) = repeated(packet, CLOCK_SNAPSHOT).next() {
            _ = self.clocks.take_shared(snapshot.message());
        }
    }

    pub fn finish(self, builder: &mut Builder) {
        let Self { clocks, tracks, mut kernel, mut roster, unread, .. } = self;
        kernel.finish();
        if !kernel.recording.is_empty() {
            roster.tell(&mut kernel.recording, builder);
            kernel.place_new_threads();
            kernel.recording.marker_tracks = tracks.declare_marker_tracks(builder);
            kernel.recording.replay(false, builder);
        }
        profiles::join(builder);
        roster.name_all(builder);
        let (shown, descriptors) = tracks.finish(builder);
        placing::place_all(shown, &descriptors, builder);
        unread.report(&mut builder.diagnostics);
        builder.metadata.clock_base = clocks.epoch();
    }

    pub fn outline(&self, builder: &Builder) -> Builder {
        self.kernel.recording.outline(builder)
    }

    pub fn peak_bytes(&self) -> u64 {
        const SEQUENCE: u64 = 2000;
        self.kernel.recording.peak_bytes()
            + self.tracks.peak_bytes()
            + self.interned_bytes
            + SEQUENCE * self.sequences.len() as u64
    }
}
