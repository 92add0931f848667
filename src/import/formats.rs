//! The one table that tells files apart, by their first bytes and never by their names.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{
    ImportError, archive,
    containers::{Container, Gzip, Utf16, Zstd},
    firefox, folded, foreign, linux, monetdb, ninja, perfetto, pprof, spans, speedscope, trace_event, v8,
};
use crate::{
    model::{Builder, is_binary},
    parts::{MissingPart, in_part},
};

pub(super) const SNIFF_BYTES: usize = 1 << 16;
pub(super) const EXPECTED: &str = "Chrome Trace Event JSON, a Perfetto trace, a V8 .cpuprofile, a Firefox profile, pprof, \
    folded stacks, speedscope JSON, perf script, ftrace or systrace text, OTLP, Jaeger or Zipkin JSON, a ninja log, \
    a MonetDB trace, or a gprofng experiment; plain, gzip or zstd";
pub(super) const EXPERIMENT_GROUP: &[u8] = b"#analyzer experiment group";
pub(super) const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Format {
    TraceEvent,
    CpuProfile,
    Speedscope,
    Pprof,
    Folded,
    /// Two weights a line, as for a differential flame graph.
    FoldedPairs,
    PerfScript,
    Ftrace,
    /// A page with ftrace text in it.
    Systrace,
    Tar,
    Zip,
    MonetdbJson,
    MonetdbTuples,
    MonetdbSaved,
    Perfetto,
    Firefox,
    /// OTLP, Jaeger or Zipkin.
    Spans,
    Ninja,
}

/// How a format is read.
#[derive(Clone, Copy)]
pub struct Method {
    pub(super) name: &'static str,
    pub(super) reader: fn() -> Box<dyn Reader>,
    /// None if the format must be read from its start.
    pub(super) read_piece: Option<ReadPiece>,
}

/// From text and its offset in the whole to the part of it that was read, and that part's events.
type ReadPiece = fn(&[u8], u64) -> (Range<usize>, Builder);

impl Method {
    pub const TRACE_EVENT: Self = trace_event::METHOD;

    /// Whether several workers can share the reading.
    pub fn is_divisible(self) -> bool {
        self.read_piece.is_some()
    }
}

impl Format {
    /// The code for all but Trace Event is fetched when a file needs it.
    pub async fn method(self) -> Result<Method, MissingPart> {
        match self {
            Self::TraceEvent => Ok(Method::TRACE_EVENT),
            Self::PerfScript | Self::Ftrace | Self::Systrace => kernel_text(self).await,
            Self::Tar | Self::Zip => folder(self).await,
            Self::MonetdbJson | Self::MonetdbTuples | Self::MonetdbSaved => query_trace(self).await,
            Self::Perfetto => packets().await,
            Self::Firefox | Self::Spans | Self::Ninja => lanes(self).await,
            _ => profile(self).await,
        }
    }
}

in_part!(
    profiles,
    fn profile(format: Format) -> Method {
        match format {
            Format::CpuProfile => v8::METHOD,
            Format::Speedscope => speedscope::METHOD,
            Format::Pprof => pprof::METHOD,
            Format::Folded => folded::METHOD,
            _ => folded::PAIRS_METHOD,
        }
    }
);

in_part!(
    gprofng,
    fn folder(format: Format) -> Method {
        if format == Format::Zip { archive::ZIP_METHOD } else { archive::TAR_METHOD }
    }
);

in_part!(
    linux,
    fn kernel_text(format: Format) -> Method {
        match format {
            Format::PerfScript => linux::PERF_METHOD,
            Format::Ftrace => linux::FTRACE_METHOD,
            _ => linux::SYSTRACE_METHOD,
        }
    }
);

in_part!(
    monetdb,
    fn query_trace(format: Format) -> Method {
        match format {
            Format::MonetdbJson => monetdb::JSON_METHOD,
            Format::MonetdbTuples => monetdb::TUPLES_METHOD,
            _ => monetdb::SAVED_METHOD,
        }
    }
);

in_part!(
    perfetto,
    fn packets() -> Method {
        perfetto::METHOD
    }
);

in_part!(
    lanes,
    fn lanes(format: Format) -> Method {
        match format {
            Format::Firefox => firefox::METHOD,
            Format::Spans => spans::METHOD,
            _ => ninja::METHOD,
        }
    }
);

#[derive(Clone, Copy)]
pub(super) enum Packing {
    Gzip,
    Zstd,
    /// It holds the function that makes a unit of two bytes.
    Utf16(fn([u8; 2]) -> u16),
}

impl Packing {
    pub async fn open(self) -> Result<Box<dyn Container>, MissingPart> {
        match self {
            Self::Gzip => Ok(Box::<Gzip>::default()),
            Self::Zstd => zstd().await,
            Self::Utf16(unit) => Ok(Box::new(Utf16(unit))),
        }
    }
}

in_part!(
    zstd,
    fn zstd() -> Box<dyn Container> {
        Box::<Zstd>::default()
    }
);

pub(super) trait Reader {
    fn push(&mut self, bytes: &[u8], builder: &mut Builder) -> Result<(), ImportError>;
    /// Passes over text that was read as a piece, if a piece can truly start here. Says whether it did.
    fn skip(&mut self, _len: usize, _builder: &mut Builder) -> Result<bool, ImportError> {
        Ok(false)
    }
    fn finish(&mut self, builder: &mut Builder) -> Result<(), ImportError>;

    /// Reports what it has held back. The text goes on, so that its end is no damage.
    fn finish_early(&mut self, _builder: &mut Builder) {}

    /// The most memory that what it has held back will need.
    fn peak_bytes(&self) -> u64 {
        0
    }
}

#[derive(Clone, Copy)]
pub(super) enum Recognized {
    Container(Packing),
    Format(Format),
}

/// An error is for a kind of file that is known but not read.
type Recognition = Result<Recognized, ImportError>;
type Sniffer = (fn(&[u8]) -> bool, Recognition);

const SNIFFERS: &[Sniffer] = &[
    (|head| head.starts_with(b"\x1f\x8b"), Ok(Recognized::Container(Packing::Gzip))),
    (
        |head| matches!(head, [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..]),
        Ok(Recognized::Container(Packing::Zstd)),
    ),
    (
        |head| matches!(head, [0xff, 0xfe, ..] | [b' '..=b'~', 0, 1..=b'~', 0, ..]),
        Ok(Recognized::Container(Packing::Utf16(u16::from_le_bytes))),
    ),
    (
        |head| matches!(head, [0xfe, 0xff, ..] | [0, b' '..=b'~', 0, 1..=b'~', ..]),
        Ok(Recognized::Container(Packing::Utf16(u16::from_be_bytes))),
    ),
    (|head| head.starts_with(b"<!doctype html>\n<html lang=\"en\" data-spanloom="), Err(ImportError::ExportedPage)),
    (|head| head.starts_with(EXPERIMENT_GROUP), Err(ImportError::LoneGroup)),
    (is_binary, Err(ImportError::LoneBinary)),
    (|head| head.starts_with(b"PK\x03\x04"), Ok(Recognized::Format(Format::Zip))),
    (
        |head| head.get(257..263).is_some_and(|it| it == b"ustar\0" || it == b"ustar ") && head[..257].contains(&0),
        Ok(Recognized::Format(Format::Tar)),
    ),
    (trace_event::sniff_plain, Ok(Recognized::Format(Format::TraceEvent))),
];

/// The rest of the table, which a Chrome trace need not download.
const LATER_SNIFFERS: &[Sniffer] = &[
    (perfetto::sniff, Ok(Recognized::Format(Format::Perfetto))),
    (monetdb::sniff_json, Ok(Recognized::Format(Format::MonetdbJson))),
    (firefox::sniff, Ok(Recognized::Format(Format::Firefox))),
    (speedscope::sniff, Ok(Recognized::Format(Format::Speedscope))),
    (v8::sniff, Ok(Recognized::Format(Format::CpuProfile))),
    (spans::sniff, Ok(Recognized::Format(Format::Spans))),
    (trace_event::sniff, Ok(Recognized::Format(Format::TraceEvent))),
    (ninja::sniff, Ok(Recognized::Format(Format::Ninja))),
    (linux::sniff_systrace, Ok(Recognized::Format(Format::Systrace))),
    (linux::sniff_ftrace, Ok(Recognized::Format(Format::Ftrace))),
    (linux::sniff_perf, Ok(Recognized::Format(Format::PerfScript))),
    (monetdb::sniff_tuples, Ok(Recognized::Format(Format::MonetdbTuples))),
    (monetdb::sniff_saved, Ok(Recognized::Format(Format::MonetdbSaved))),
    (pprof::sniff, Ok(Recognized::Format(Format::Pprof))),
    (trace_event::sniff_past_junk, Ok(Recognized::Format(Format::TraceEvent))),
    (folded::sniff_pairs, Ok(Recognized::Format(Format::FoldedPairs))),
    (folded::sniff, Ok(Recognized::Format(Format::Folded))),
];

fn first_match(sniffers: &[Sniffer], head: &[u8]) -> Option<Recognition> {
    sniffers.iter().find(|(matches, _)| matches(head)).map(|it| it.1.clone())
}

in_part!(
    sniffers,
    fn later_recognizer() -> fn(&[u8]) -> Recognition {
        |head| {
            let refusal = foreign::refusal(head).map(Err);
            refusal.or_else(|| first_match(LATER_SNIFFERS, head)).unwrap_or_else(|| Err(describe(head)))
        }
    }
);

pub(super) async fn recognize(head: &[u8]) -> Recognition {
    match first_match(SNIFFERS, head) {
        Some(outcome) => outcome,
        None => later_recognizer().await?(head),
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
        ImportError::Unrecognized(format!(
            "it starts with “{}”",
            start.split_whitespace().collect::<Vec<_>>().join(" ")
        ))
    }
}
