//! Chrome's Trace Event format: [`document`] finds the events, [`fields`] splits one into its members, and
//! [`events`] says what they mean.

mod chunk;
mod colors;
mod diagnostics;
mod document;
mod events;
mod fields;
mod metadata;
pub(crate) mod producers;
pub(crate) mod profiles;
mod recent;
mod samples;
mod sections;
mod stacks;
mod templates;
mod values;

use api::protocol::decode;
use model::Builder;

use self::document::Document;
use crate::{
    error::ImportError,
    head::{BYTE_ORDER_MARK, contains},
    reader::{Embedded, Format, Reader, Syntax},
};

pub const FORMAT: Format = Format {
    name: "chrome-json",
    title: "Chrome Trace Event JSON",
    syntax: Syntax::TraceEvents,
    sniff: sniff_plain,
    reader: || Box::<TraceEventReader>::default(),
    split: Some(chunk::split),
};

pub const ANY_JSON: Format = Format { sniff, ..FORMAT };
pub const AFTER_JUNK: Format = Format { sniff: sniff_past_junk, ..FORMAT };

/// Events may come after any amount of other data, so any JSON object, or array of them, gets a try.
pub fn sniff(head: &[u8]) -> bool {
    let mut marks =
        head.strip_prefix(BYTE_ORDER_MARK).unwrap_or(head).iter().filter(|byte| !byte.is_ascii_whitespace());
    matches!(
        (marks.next(), marks.next()),
        (Some(b'['), Some(b'{' | b']' | b',') | None) | (Some(b'{'), Some(b'"' | b'}') | None)
    )
}

/// Nothing else looks like this.
fn sniff_plain(head: &[u8]) -> bool {
    sniff(head) && sniff_past_junk(head)
}

/// For a file that starts with something else, such as a line of a log or half an event.
fn sniff_past_junk(head: &[u8]) -> bool {
    let has = |text: &str| contains(head, text);
    has("\"ph\":") && has("\"ts\":") || has("\"traceEvents\":")
}

/// Holds the part of an event that is left at the end of one chunk of the file until the next completes it.
#[derive(Default)]
struct TraceEventReader {
    document: Document,
    unread: Vec<u8>,
    /// How long `unread` must be before it is worth scanning again. Doubling keeps a huge event linear.
    retry_at: usize,
}

/// Enough of a new chunk to complete nearly any event, so that the rest can be scanned where it lies.
const SEAM_BYTES: usize = 1 << 14;

impl Reader for TraceEventReader {
    fn push(&mut self, mut bytes: &[u8], builder: &mut Builder) -> Result<(), ImportError> {
        while !self.unread.is_empty() {
            let wanted = self.retry_at.saturating_sub(self.unread.len()).max(SEAM_BYTES);
            let (seam, rest) = bytes.split_at(wanted.min(bytes.len()));
            self.unread.extend_from_slice(seam);
            if self.unread.len() < self.retry_at {
                return Ok(());
            }
            let left = self.unread.len() - self.document.read(&self.unread, false, builder)?;
            if left <= seam.len() {
                self.unread.clear();
                bytes = &bytes[seam.len() - left..];
            } else {
                self.unread.drain(..self.unread.len() - left);
                self.retry_at = Self::retry_length(left);
                bytes = rest;
            }
        }
        let read = self.document.read(bytes, false, builder)?;
        self.unread.extend_from_slice(&bytes[read..]);
        self.retry_at = Self::retry_length(self.unread.len());
        Ok(())
    }

    fn take_chunk(&mut self, len: usize, records: &[u8], builder: &mut Builder) -> Result<bool, ImportError> {
        // Looking again at a huge unfinished value for every chunk of it would take quadratic time.
        if self.unread.len() <= len {
            let read = self.document.read(&self.unread, false, builder)?;
            self.unread.drain(..read);
        }
        let part = decode(records).filter(|_| self.unread.is_empty() && self.document.skip(len));
        Ok(part.map(|part| builder.merge(part)).is_some())
    }

    fn skip_damage(&mut self, len: u64, builder: &mut Builder) -> Result<(), ImportError> {
        let unread = std::mem::take(&mut self.unread);
        let cut = unread.len() - self.document.read(&unread, false, builder)?;
        self.document.skip_damage(cut as u64, len);
        Ok(())
    }

    fn take_ftrace(&mut self, builder: &mut Builder) -> Result<Vec<Embedded>, ImportError> {
        self.document.read(&std::mem::take(&mut self.unread), true, builder)?;
        Ok(std::mem::take(&mut self.document.sections.ftrace))
    }

    fn finish_early(&mut self, builder: &mut Builder) {
        _ = self.document.read(&self.unread, false, builder);
        std::mem::take(&mut self.document.sections).finish(builder);
        producers::mark(builder);
    }

    fn finish(&mut self, builder: &mut Builder) -> Result<(), ImportError> {
        self.document.read(&self.unread, true, builder)?;
        std::mem::take(&mut self.document.sections).finish(builder);
        producers::mark(builder);
        self.document.finish(builder)
    }

    fn peak_bytes(&self) -> u64 {
        self.document.sections.peak_bytes()
    }
}

impl TraceEventReader {
    fn retry_length(unread: usize) -> usize {
        (2 * unread).min(document::MAX_VALUE).max(unread + 1)
    }
}
