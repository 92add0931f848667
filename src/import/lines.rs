//! Cuts text that comes in pieces into lines.

use super::head::{BYTE_ORDER_MARK, SNIFF_BYTES};
use crate::{
    model::{Builder, Problem},
    store::repeat,
};

pub(super) const INVALID_TEXT: Problem = Problem::info("invalid-text", "Bytes that are not UTF-8 are shown as U+FFFD.");
const OPEN_LINE: Problem = Problem::info(
    "open-line",
    "The last line has no line break, so the file may be cut short there. It was read as it stands.",
);
const LONG_LINE: Problem = Problem::warning("too-large", "Lines of over 16 MiB were skipped.");
const LONGEST_LINE: usize = 16 << 20;

/// Without a byte order mark or blanks at its end.
#[inline]
pub(super) fn trimmed(line: &[u8]) -> &[u8] {
    line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line).trim_ascii_end()
}

/// The lines at the start of a file, trimmed, less one that the sniffer sees only a part of.
pub(super) fn whole_lines(head: &[u8]) -> Vec<&[u8]> {
    let mut lines: Vec<_> = head.split(|byte| b"\r\n".contains(byte)).map(trimmed).collect();
    lines.pop_if(|_| head.len() == SNIFF_BYTES);
    lines.retain(|line| !line.is_empty() && !line.starts_with(b"#"));
    lines
}

pub(super) struct Line<'a> {
    /// Trimmed.
    pub text: &'a [u8],
    pub offset: u64,
    /// As much of the text after it as is at hand.
    pub following: &'a [u8],
}

#[derive(Default)]
pub(super) struct Lines {
    /// The start of a line whose end has not come.
    partial: Vec<u8>,
    /// Of that line, and how long it is so far, which is more than is kept if it is too long.
    offset: u64,
    partial_len: usize,
}

impl Lines {
    /// Gives `take` each line that is not blank. It returns how many of the following bytes it has read too, which must
    /// be whole lines.
    #[inline(always)]
    pub fn push(&mut self, mut bytes: &[u8], builder: &mut Builder, mut take: impl FnMut(Line, &mut Builder) -> usize) {
        repeat(|| {
            let Some(end) = memchr::memchr2(b'\n', b'\r', bytes) else { return false };
            let (mut line, following) = (&bytes[..end], &bytes[end + 1..]);
            let len = self.partial_len + line.len();
            if self.partial_len > 0 {
                self.hold(line);
                line = &self.partial;
            }
            let mut taken = 0;
            match trimmed(line) {
                _ if len > LONGEST_LINE => builder.notes.add(&LONG_LINE, self.offset, ""),
                [] => {}
                text => taken = take(Line { text, offset: self.offset, following }, builder),
            }
            self.partial.clear();
            (self.partial_len, self.offset, bytes) = (0, self.offset + (len + 1 + taken) as u64, &following[taken..]);
            true
        });
        self.hold(bytes);
    }

    /// Gives `take` the last line if that has no line break. It says whether it took the line as it stands.
    pub fn finish(&mut self, builder: &mut Builder, take: impl FnOnce(Line, &mut Builder) -> bool) {
        let Self { partial, offset, partial_len } = std::mem::take(self);
        let text = trimmed(&partial);
        if partial_len > LONGEST_LINE {
            builder.notes.add(&LONG_LINE, offset, "");
        } else if !text.is_empty() && take(Line { text, offset, following: &[] }, builder) {
            builder.notes.add(&OPEN_LINE, offset, "");
        }
    }

    fn hold(&mut self, text: &[u8]) {
        self.partial_len = self.partial_len.saturating_add(text.len()).min(usize::MAX / 2);
        if self.partial_len <= LONGEST_LINE {
            self.partial.extend_from_slice(text);
        }
    }
}
