//! The one table that tells files apart, by their first bytes and never by their names.

use std::pin::Pin;

use super::{
    Format, ImportError, archive,
    containers::{Codec, Gzip, Utf16, Zstd},
    firefox, folded, foreign,
    gprofng::EXPERIMENT_GROUP,
    head::SNIFF_BYTES,
    linux, monetdb, ninja, perfetto, pprof,
    reader::Embedded,
    spans, speedscope, trace_event, v8,
};
use crate::{
    model::{Builder, is_binary},
    parts::{ModuleLoadError, in_part},
};

const BINARY_FORMATS: [&str; 3] = [archive::NAME, perfetto::FORMAT.name, pprof::FORMAT.name];

impl Format {
    pub const TRACE_EVENT: Self = trace_event::FORMAT;

    /// Whether several workers can share the reading.
    pub fn is_splittable(self) -> bool {
        self.name == Self::TRACE_EVENT.name
    }

    pub fn is_archive(self) -> bool {
        self.name == archive::NAME
    }

    /// Whether a file that starts with this byte is text. Firefox's profiles have a binary form too.
    pub(super) fn is_text(self, first_byte: u8) -> bool {
        let is_binary_format = BINARY_FORMATS.contains(&self.name);
        !is_binary_format && first_byte != json_slabs::MAGIC[0]
    }
}

#[derive(Clone, Copy)]
pub(super) enum Packing {
    Gzip,
    Zstd,
    /// It holds the function that makes a unit of two bytes.
    Utf16(fn([u8; 2]) -> u16),
}

impl Packing {
    pub async fn open(self) -> Result<Box<dyn Codec>, ModuleLoadError> {
        match self {
            Self::Gzip => Ok(Box::<Gzip>::default()),
            Self::Zstd => zstd().await,
            Self::Utf16(unit) => Ok(Box::new(Utf16(unit))),
        }
    }
}

in_part!(
    zstd,
    fn zstd() -> Box<dyn Codec> {
        Box::<Zstd>::default()
    }
);

#[derive(Clone, Copy)]
pub(super) enum Recognized {
    Codec(Packing),
    Format(Fetch),
}

pub(super) type Fetch = fn() -> Pin<Box<dyn Future<Output = Result<Format, ModuleLoadError>>>>;

const TRACE_EVENT: Recognition = Ok(Recognized::Format(|| Box::pin(async { Ok(Format::TRACE_EVENT) })));

/// A format whose code is in a part, which is fetched when a file needs it. `$name` must be the only one of its kind.
macro_rules! fetched {
    ($part:ident::$name:ident, $method:expr) => {
        Ok(Recognized::Format(|| {
            in_part!(
                $part,
                fn $name() -> Format {
                    $method
                }
            );
            Box::pin($name())
        }))
    };
}

/// An error is for a kind of file that is known but not read.
type Recognition = Result<Recognized, ImportError>;
type Sniffer = (fn(&[u8]) -> bool, Recognition);

const SNIFFERS: &[Sniffer] = &[
    (|head| head.starts_with(b"\x1f\x8b"), Ok(Recognized::Codec(Packing::Gzip))),
    (
        |head| matches!(head, [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..]),
        Ok(Recognized::Codec(Packing::Zstd)),
    ),
    (
        |head| matches!(head, [0xff, 0xfe, ..] | [b' '..=b'~', 0, 1..=b'~', 0, ..]),
        Ok(Recognized::Codec(Packing::Utf16(u16::from_le_bytes))),
    ),
    (
        |head| matches!(head, [0xfe, 0xff, ..] | [0, b' '..=b'~', 0, 1..=b'~', ..]),
        Ok(Recognized::Codec(Packing::Utf16(u16::from_be_bytes))),
    ),
    (|head| head.starts_with(b"<!doctype html>\n<html lang=\"en\" data-spanloom="), Err(ImportError::ExportedPage)),
    (|head| head.starts_with(EXPERIMENT_GROUP), Err(ImportError::LoneGroup)),
    (is_binary, Err(ImportError::LoneBinary)),
    (|head| head.starts_with(b"PK\x03\x04"), fetched!(gprofng::zip, archive::ZIP_FORMAT)),
    (
        |head| head.get(257..263).is_some_and(|it| it == b"ustar\0" || it == b"ustar ") && head[..257].contains(&0),
        fetched!(gprofng::tar, archive::TAR_FORMAT),
    ),
    (trace_event::sniff_plain, TRACE_EVENT),
];

/// JSON other than Trace Event's. Each is also tried on all of a text in which no event was found.
const JSON_SNIFFERS: &[Sniffer] = &[
    (monetdb::sniff_json, fetched!(monetdb::json, monetdb::JSON_FORMAT)),
    (firefox::sniff, fetched!(lanes::firefox, firefox::FORMAT)),
    (speedscope::sniff, fetched!(profiles::speedscope, speedscope::FORMAT)),
    (v8::sniff, fetched!(profiles::v8, v8::FORMAT)),
    (spans::sniff, fetched!(lanes::spans, spans::FORMAT)),
];

/// Its first byte is a line break, so it could pass for blanks before JSON.
const PERFETTO: Sniffer = (perfetto::sniff, fetched!(perfetto::packets, perfetto::FORMAT));

/// The rest of the table, which a Chrome trace need not download.
const LATER_SNIFFERS: &[Sniffer] = &[
    (trace_event::sniff, TRACE_EVENT),
    (ninja::sniff, fetched!(lanes::ninja, ninja::FORMAT)),
    (linux::sniff_systrace, fetched!(linux::systrace, linux::SYSTRACE_FORMAT)),
    (linux::sniff_ftrace, fetched!(linux::ftrace, linux::FTRACE_FORMAT)),
    (linux::sniff_perf, fetched!(linux::perf, linux::PERF_FORMAT)),
    (monetdb::sniff_tuples, fetched!(monetdb::tuples, monetdb::TUPLES_FORMAT)),
    (monetdb::sniff_saved, fetched!(monetdb::saved, monetdb::SAVED_FORMAT)),
    (pprof::sniff, fetched!(profiles::pprof, pprof::FORMAT)),
    (trace_event::sniff_past_junk, TRACE_EVENT),
    (folded::sniff_pairs, fetched!(profiles::pairs, folded::PAIRS_FORMAT)),
    (folded::sniff, fetched!(profiles::folded, folded::FORMAT)),
];

fn first_match(sniffers: &[Sniffer], head: &[u8]) -> Option<Recognition> {
    sniffers.iter().find(|(matches, _)| matches(head)).map(|it| it.1.clone())
}

in_part!(
    sniffers,
    fn later_recognizer() -> fn(&[u8]) -> Recognition {
        |head| {
            let error = foreign::error(head).map(Err);
            let tables = [&[PERFETTO][..], JSON_SNIFFERS, LATER_SNIFFERS];
            error
                .or_else(|| tables.into_iter().find_map(|table| first_match(table, head)))
                .unwrap_or_else(|| Err(describe(head)))
        }
    }
);

pub(super) async fn recognize(head: &[u8]) -> Recognition {
    match first_match(SNIFFERS, head) {
        Some(outcome) => outcome,
        None => later_recognizer().await?(head),
    }
}

pub(super) fn recognize_json(text: &[u8]) -> Option<Fetch> {
    match first_match(JSON_SNIFFERS, text)? {
        Ok(Recognized::Format(fetch)) => Some(fetch),
        _ => None,
    }
}

pub(super) async fn ftrace_reader() -> Result<fn(Vec<Embedded>, &mut Builder), ModuleLoadError> {
    in_part!(
        linux,
        fn embedded_ftrace() -> fn(Vec<Embedded>, &mut Builder) {
            linux::embedded::read
        }
    );
    embedded_ftrace().await
}

fn describe(head: &[u8]) -> ImportError {
    let text = String::from_utf8_lossy(head);
    let start: String = text.trim_start_matches('\u{feff}').trim().chars().take(40).collect();
    if start.is_empty() && head.len() < SNIFF_BYTES {
        ImportError::Empty
    } else if start.chars().any(|c| c == char::REPLACEMENT_CHARACTER || c.is_control() && !c.is_whitespace()) {
        ImportError::Unrecognized("it contains binary data".into())
    } else {
        ImportError::Unrecognized(format!(
            "it starts with “{}”",
            start.split_whitespace().collect::<Vec<_>>().join(" ")
        ))
    }
}
