//! Cuts text that comes in chunks into lines.

use model::{Builder, DiagnosticKind};
use store::repeat;

use crate::head::{BYTE_ORDER_MARK, SNIFF_BYTES};

pub(super) const INVALID_TEXT: DiagnosticKind =
    DiagnosticKind::info("invalid-text", "Bytes that are not UTF-8 are shown as U+FFFD.");
pub(super) const OPEN_LINE: DiagnosticKind =
    DiagnosticKind::info("open-line", "The last line has no line break, so the file may be truncated there.");
const LONG_LINE: DiagnosticKind = DiagnosticKind::warning("too-large", "Lines of over 16 MiB were skipped.");
const MAX_LINE_LEN: usize = 16 << 20;

/// Without a byte order mark or blanks at its end.
#[inline]
pub(super) fn trimmed(line: &[u8]) -> &[u8] {
    line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line).trim_ascii_end()
}

fn after_nuls(line: &[u8]) -> &[u8] {
    &line[line.iter().take_while(|&&byte| byte == 0).count()..]
}

/// The lines at the start of a file, trimmed, less one that the sniffer sees only a part of and those with NULs in them.
pub(super) fn whole_lines(head: &[u8]) -> Vec<&[u8]> {
    let mut lines: Vec<_> = head.split(|byte| b"\r\n".contains(byte)).map(after_nuls).map(trimmed).collect();
    lines.pop_if(|_| head.len() == SNIFF_BYTES);
    lines.retain(|line| !line.is_empty() && !line.starts_with(b"#") && !line.contains(&0));
    lines
}

/// What lies between a line and the one before it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Separator {
    LineBreak,
    BlankLine,
    /// Lines may have been lost.
    Damage,
}

pub(super) struct Line<'a> {
    /// Trimmed.
    pub text: &'a [u8],
    pub offset: u64,
    /// As much of the text after it as is at hand.
    pub following: &'a [u8],
    pub separator: Separator,
}

#[derive(Default)]
pub(super) struct Lines {
    /// The start of a line whose end has not come.
    partial: Vec<u8>,
    /// Of that line, and how long it is so far, which is more than is kept if it is too long.
    offset: u64,
    partial_len: usize,
    /// Damage has cut that line.
    is_cut: bool,
    gap: Gap,
}

/// What has come since the last line with text.
#[derive(Default)]
struct Gap {
    line_feeds: u8,
    carriage_returns: u8,
    has_damage: bool,
}

impl Gap {
    #[inline]
    fn add(&mut self, line_end: u8) {
        let count = if line_end == b'\n' { &mut self.line_feeds } else { &mut self.carriage_returns };
        *count = count.saturating_add(1);
    }

    /// Carriage returns count only in a file that has no line feeds.
    #[inline]
    fn separator(&self) -> Separator {
        match self {
            Self { has_damage: true, .. } => Separator::Damage,
            Self { line_feeds: 2.., .. } | Self { line_feeds: 0, carriage_returns: 2.., .. } => Separator::BlankLine,
            _ => Separator::LineBreak,
        }
    }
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
                _ if self.is_cut => self.is_cut = false,
                _ if len > MAX_LINE_LEN => {
                    builder.diagnostics.add(&LONG_LINE, self.offset, "");
                    self.gap.has_damage = true;
                }
                // The start of the file counts as a line break.
                [] if self.offset == 0 => self.gap.add(bytes[end]),
                [] => {}
                text => {
                    let separator = std::mem::take(&mut self.gap).separator();
                    taken = take(Line { text, offset: self.offset, following, separator }, builder);
                }
            }
            self.gap.add(bytes[end]);
            self.partial.clear();
            (self.partial_len, self.offset, bytes) = (0, self.offset + (len + 1 + taken) as u64, &following[taken..]);
            true
        });
        self.hold(bytes);
    }

    /// Passes over `len` bytes that were lost, and drops the line that they cut. If they begin between two lines, they
    /// are taken to end between two as well.
    pub fn skip_damage(&mut self, len: u64) {
        self.is_cut |= !trimmed(&self.partial).is_empty();
        self.offset += std::mem::take(&mut self.partial_len) as u64 + len;
        self.partial.clear();
        self.gap.has_damage = true;
    }

    /// Whether the text so far ends with a whole line, and no blank one after it.
    pub fn ends_without_blank_line(&self) -> bool {
        trimmed(&self.partial).is_empty() && self.gap.separator() == Separator::LineBreak
    }

    /// Gives `take` the last line if that has no line break. It says whether to report that the line may be cut short.
    pub fn finish(&mut self, builder: &mut Builder, take: impl FnOnce(Line, &mut Builder) -> bool) {
        let Self { partial, offset, partial_len, is_cut, gap } = std::mem::take(self);
        let (text, separator) = (trimmed(&partial), gap.separator());
        if partial_len > MAX_LINE_LEN {
            builder.diagnostics.add(&LONG_LINE, offset, "");
        } else if !text.is_empty() && !is_cut && take(Line { text, offset, following: &[], separator }, builder) {
            builder.diagnostics.add(&OPEN_LINE, offset, "");
        }
    }

    fn hold(&mut self, text: &[u8]) {
        self.partial_len = self.partial_len.saturating_add(text.len()).min(usize::MAX / 2);
        if self.partial_len <= MAX_LINE_LEN {
            self.partial.extend_from_slice(text);
        }
    }
}
