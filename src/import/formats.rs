//! The one table that tells files apart, by their first bytes and never by their names.

use super::{
    ImportError,
    container::{Container, Gzip, Utf16},
    trace_event,
};
use crate::model::Builder;

pub(super) const SNIFF_BYTES: usize = 1 << 16;
pub(super) const EXPECTED: &str = "Chrome Trace Event JSON, plain or gzipped: an array of events, an object with \
                                   \"traceEvents\", or one event a line";

pub(super) struct Format {
    pub name: &'static str,
    pub reader: fn() -> Box<dyn Reader>,
}

pub(super) trait Reader {
    fn push(&mut self, bytes: &[u8], builder: &mut Builder) -> Result<(), ImportError>;
    fn finish(&mut self, builder: &mut Builder) -> Result<(), ImportError>;
}

#[derive(Clone, Copy)]
pub(super) enum Recognized {
    Container(fn() -> Box<dyn Container>),
    Format(&'static Format),
}

/// An error names a kind of file that is known but not read.
type Sniffer = (fn(&[u8]) -> bool, Result<Recognized, &'static str>);

const SNIFFERS: &[Sniffer] = &[
    (|head| head.starts_with(b"\x1f\x8b"), Ok(Recognized::Container(|| Box::new(Gzip::default())))),
    (
        |head| matches!(head, [0xff, 0xfe, ..] | [b'[' | b'{', 0, 1..=255, 0, ..]),
        Ok(Recognized::Container(|| Box::new(Utf16::new(u16::from_le_bytes)))),
    ),
    (
        |head| matches!(head, [0xfe, 0xff, ..] | [0, b'[' | b'{', 0, 1..=255, ..]),
        Ok(Recognized::Container(|| Box::new(Utf16::new(u16::from_be_bytes)))),
    ),
    (trace_event::sniff, Ok(Recognized::Format(&trace_event::FORMAT))),
    (|head| head.starts_with(b"PK\x03\x04"), Err("a zip archive")),
    (|head| head.get(257..262) == Some(b"ustar"), Err("a tar archive")),
    (|head| head.starts_with(b"\x28\xb5\x2f\xfd"), Err("a zstd file")),
    (|head| head.starts_with(b"\xfd7zXZ"), Err("an xz file")),
    (|head| head.starts_with(b"BZh"), Err("a bzip2 file")),
];

pub(super) fn recognize(head: &[u8]) -> Result<Recognized, ImportError> {
    match SNIFFERS.iter().find(|(matches, _)| matches(head)) {
        Some((_, outcome)) => outcome.map_err(ImportError::Unsupported),
        None => Err(describe(head)),
    }
}

fn describe(head: &[u8]) -> ImportError {
    let text = String::from_utf8_lossy(head);
    let start: String = text.trim_start_matches('\u{feff}').trim().chars().take(40).collect();
    if start.is_empty() && head.len() < SNIFF_BYTES {
        ImportError::Empty
    } else if start.chars().any(|c| c == char::REPLACEMENT_CHARACTER || c.is_control() && !c.is_whitespace()) {
        ImportError::Unrecognized("it holds binary data".into())
    } else {
        ImportError::Unrecognized(format!("it starts with “{}”", start.lines().next().unwrap_or("")))
    }
}
