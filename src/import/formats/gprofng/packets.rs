//! The framing of gprofng's binary files, and the fields in a packet.

use api::trace::Diagnostic;
use model::{Builder, DiagnosticKind};

use super::tags::Tag;

const BAD_PACKET: DiagnosticKind = DiagnosticKind::warning(
    "bad-packet",
    "Packets that are truncated or damaged were skipped, with the rest of their block.",
);
/// No packet crosses a multiple of this.
pub const BLOCK: usize = 1 << 16;
const UNWRITTEN: usize = 1 << 14;

#[derive(Clone, Copy)]
pub struct Encoding {
    pub is_big_endian: bool,
    /// In bytes.
    pub word: usize,
}

impl Encoding {
    /// `size` is at most 8.
    #[inline(always)]
    pub fn number(self, bytes: &[u8], at: usize, size: usize) -> Option<u64> {
        let field = bytes.get(at..)?.get(..size)?;
        let value = match *field {
            [a, b, c, d, e, f, g, h] => u64::from_le_bytes([a, b, c, d, e, f, g, h]),
            _ => field.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte)),
        };
        Some(if self.is_big_endian { value.swap_bytes() >> (64 - 8 * size) } else { value })
    }

    /// Calls `take` with the kind and the bytes of each packet from `at` on. It says whether the packet made sense.
    #[inline(always)]
    pub fn each_packet<'a>(
        self,
        (name, file): (&str, &'a [u8]),
        mut at: usize,
        builder: &mut Builder,
        mut take: impl FnMut(u16, &'a [u8]) -> bool,
    ) {
        store::repeat(|| {
            let Some((size, kind)) = self.number(file, at, 2).zip(self.number(file, at + 2, 2)) else { return false };
            let packet =
                file.get(at..at + size as usize).filter(|bytes| bytes.len() >= 4 && at % BLOCK + bytes.len() <= BLOCK);
            at = match packet {
                _ if size == 0 => (at + 1).next_multiple_of(UNWRITTEN),
                Some(packet) if kind == 0 || kind == 0xffff || take(kind as u16, packet) => at + packet.len(),
                _ => {
                    builder.diagnostics.add(&BAD_PACKET, Diagnostic::NO_OFFSET, &format!("{name} at byte {at}"));
                    (at + 1).next_multiple_of(BLOCK)
                }
            };
            true
        });
    }
}

/// Up to its NUL, or else to the end.
pub fn string_at(packet: &[u8], at: usize) -> &[u8] {
    packet.get(at..).unwrap_or_default().split(|&byte| byte == 0).next().unwrap_or_default()
}

#[derive(Clone, Copy)]
pub struct Field {
    pub offset: usize,
    size: usize,
    is_signed: bool,
}

impl Field {
    pub fn of(tag: Tag) -> Option<Self> {
        let kind = tag.get("type")?;
        let size = if kind.ends_with("64") { 8 } else { 4 };
        Some(Self { offset: tag.number("offset")?.try_into().ok()?, size, is_signed: kind == "INT32" })
    }

    #[inline(always)]
    pub fn read(self, packet: &[u8], encoding: Encoding) -> Option<i64> {
        let bits = encoding.number(packet, self.offset, self.size)?;
        Some(if self.is_signed { (bits as i32).into() } else { bits as i64 })
    }
}
