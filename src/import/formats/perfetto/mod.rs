//! Perfetto's protobuf: a stream of packets. Those of one writer form a sequence, and rely on what its earlier ones said.

mod annotations;
mod clocks;
mod context;
mod events;
mod ftrace;
mod losses;
mod packet;
mod placing;
mod processes;
mod samples;
mod sequence;
mod task_state;
mod tracks;
mod unread;

use std::{io::Read, ops::Range};

use model::{Builder, DiagnosticKind};
use store::repeat;

use self::packet::{Interpreter, Packet};
use crate::{
    endings::{CUT_SHORT, DAMAGED, refuse_if_empty},
    error::ImportError,
    inflation::{INFLATED, is_overinflated},
    reader::{Format, Reader, Syntax},
    wire,
};

pub const FORMAT: Format = Format {
    name: "perfetto-proto",
    title: "a Perfetto trace",
    syntax: Syntax::Binary,
    sniff,
    reader: || Box::<Stream>::default(),
    split: None,
};

const BAD_PACKET: DiagnosticKind =
    DiagnosticKind::warning("bad-packet", "Packets that are damaged were skipped, wholly or in part.");

/// Perfetto's own limit. It holds for a compressed one's contents too.
const MAX_PACKET: usize = 256 << 20;

/// This much of a trace is searched for clock snapshots before it is read, so that they may follow the events that
/// need them. The tracing service, which writes the larger traces, puts them first.
const MAX_LOOKAHEAD: usize = 8 << 20;

enum Framing {
    /// Where the packet lies. That may be past the end of what has come.
    Packet(Range<usize>),
    Incomplete,
    Broken,
}

/// A trace has one field, whose tag stands before each packet.
#[inline(always)]
fn frame(bytes: &[u8]) -> Framing {
    const TAG: u8 = 0x0a;
    let mut rest = match bytes {
        &[TAG, len @ ..0x80, ..] => return Framing::Packet(2..2 + usize::from(len)),
        [TAG, rest @ ..] => rest,
        [] => return Framing::Incomplete,
        _ => return Framing::Broken,
    };
    match prost::decode_length_delimiter(&mut rest) {
        Ok(len @ ..=MAX_PACKET) => Framing::Packet(bytes.len() - rest.len()..bytes.len() - rest.len() + len),
        Err(_) if bytes.len() <= 10 => Framing::Incomplete,
        _ => Framing::Broken,
    }
}

/// There is no magic number, so the head must be packets, and one must hold something that only a trace would.
fn sniff(mut head: &[u8]) -> bool {
    const ENOUGH: usize = 4;
    let (mut is_telling, mut whole) = (false, 0);
    while whole < ENOUGH || !is_telling {
        match frame(head) {
            Framing::Packet(range) if range.end <= head.len() => {
                let mut packet = Packet::default();
                if packet.decode(&head[range.clone()]).is_err() {
                    return false;
                }
                (is_telling, whole, head) = (is_telling || packet.is_telling(), whole + 1, &head[range.end..]);
            }
            Framing::Packet(range) => return is_telling || whole == 0 && packet::may_start_with(&head[range.start..]),
            Framing::Incomplete => break,
            Framing::Broken => return false,
        }
    }
    is_telling
}

#[derive(Default)]
struct Stream {
    unread: Vec<u8>,
    /// Of what is unread, as if compressed packets were written out.
    offset: u64,
    /// After damage to the framing, nothing tells where a packet starts.
    is_lost: bool,
    /// Of the file itself, up to the end of the packet at hand.
    packed_bytes: u64,
    has_looked_ahead: bool,
    is_overinflated: bool,
    interpreter: Interpreter,
}

impl Stream {
    fn read_unread(&mut self, builder: &mut Builder) {
        let mut unread = std::mem::take(&mut self.unread);
        if !std::mem::replace(&mut self.has_looked_ahead, true) {
            self.look_ahead(&unread[..unread.len().min(MAX_LOOKAHEAD)]);
        }
        let read;
        (read, self.is_lost) = self.read(&unread, false, builder);
        unread.drain(..read);
        self.unread = unread;
    }

    fn look_ahead(&mut self, mut bytes: &[u8]) {
        repeat(|| match frame(bytes) {
            Framing::Packet(range) if range.end <= bytes.len() => {
                self.interpreter.look_ahead(&bytes[range.clone()]);
                bytes = &bytes[range.end..];
                true
            }
            _ => false,
        });
    }

    /// Gives how many bytes it has read, and whether what follows them is no packet.
    fn read(&mut self, bytes: &[u8], is_inflated: bool, builder: &mut Builder) -> (usize, bool) {
        let (mut at, mut is_broken) = (0, false);
        repeat(|| {
            let range = match frame(&bytes[at..]) {
                Framing::Packet(range) if at + range.end <= bytes.len() => range,
                frame => {
                    is_broken = matches!(frame, Framing::Broken);
                    return false;
                }
            };
            let offset = self.offset;
            self.offset += range.end as u64;
            self.packed_bytes += if is_inflated { 0 } else { range.end as u64 };
            let mut packet = Packet::default();
            let outcome = packet.decode(&bytes[at..][range.clone()]).and_then(|()| match packet.compressed() {
                Some(compressed) if !is_inflated => self.inflate(compressed, builder),
                _ => self.interpreter.take(&packet, offset, builder),
            });
            if outcome.is_err() {
                builder.diagnostics.add(&BAD_PACKET, offset, "");
            }
            at += range.end;
            !self.is_overinflated
        });
        (at, is_broken)
    }

    #[inline(never)]
    fn inflate(&mut self, (mut bytes, is_zstd): (&[u8], bool), builder: &mut Builder) -> wire::Decoded {
        let (mut packets, mut is_whole) = (Vec::new(), true);
        // A decoder stops at the end of its frame, and another may follow.
        while is_whole && !bytes.is_empty() {
            let decoder: Box<dyn Read> = match is_zstd {
                true => match ruzstd::decoding::StreamingDecoder::new(&mut bytes) {
                    Ok(decoder) => Box::new(decoder),
                    Err(_) => {
                        is_whole = false;
                        break;
                    }
                },
                false => Box::new(flate2::bufread::ZlibDecoder::new(&mut bytes)),
            };
            let room = (MAX_PACKET - packets.len()) as u64;
            is_whole = decoder.take(room).read_to_end(&mut packets).is_ok() && packets.len() < MAX_PACKET;
        }
        let (offset, unpacked) = (self.offset, self.offset + packets.len() as u64);
        let is_read = self.read(&packets, true, builder).0 == packets.len();
        // What is no packet has cost its time too.
        self.offset = self.offset.max(unpacked);
        self.is_overinflated = is_overinflated(self.offset, self.packed_bytes);
        if self.is_overinflated {
            builder.diagnostics.add(&INFLATED, offset, "");
        }
        if is_read && is_whole { Ok(()) } else { Err(wire::Error) }
    }
}

impl Reader for Stream {
    fn push(&mut self, bytes: &[u8], builder: &mut Builder) -> Result<(), ImportError> {
        if !self.is_lost && !self.is_overinflated {
            self.unread.extend_from_slice(bytes);
            if self.has_looked_ahead || self.unread.len() >= MAX_LOOKAHEAD {
                self.read_unread(builder);
            }
        }
        Ok(())
    }

    fn finish(&mut self, builder: &mut Builder) -> Result<(), ImportError> {
        self.finish_early(builder);
        if !self.unread.is_empty() && !self.is_overinflated {
            builder.diagnostics.add(if self.is_lost { &DAMAGED } else { &CUT_SHORT }, self.offset, "");
        }
        match refuse_if_empty(builder, ImportError::NoEvents) {
            Err(ImportError::NoEvents) if let Some(diagnostic) = builder.diagnostics.0.first() => {
                Err(ImportError::NothingReadable(diagnostic.message()))
            }
            verdict => verdict,
        }
    }

    fn finish_early(&mut self, builder: &mut Builder) {
        builder.metadata.args_prefix = Some("debug");
        if !self.has_looked_ahead {
            self.read_unread(builder);
        }
        std::mem::take(&mut self.interpreter).finish(builder);
    }

    fn outline(&self, builder: &Builder) -> Option<Builder> {
        Some(self.interpreter.outline(builder))
    }

    fn peak_bytes(&self) -> u64 {
        self.interpreter.peak_bytes()
    }
}
