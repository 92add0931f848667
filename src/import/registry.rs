//! Tells from a file's first bytes how to decode it and which format it has.

use itertools::Itertools;
use model::Builder;

use crate::{
    codecs::{Bzip2, Codec, Gzip, LengthPrefixed, Utf16, Xz, Zstd},
    error::ImportError,
    foreign,
    formats::{FORMATS, archive, linux::embedded, nsight, spans, trace_event},
    head::SNIFF_BYTES,
    reader::{Embedded, Format, Split, Syntax},
};

pub enum Detected {
    Codec(Box<dyn Codec>),
    Format(Format),
    /// [`Readers::Sqlite`] knows its format.
    Sqlite,
}

/// The formats that an import can choose from. They are a value, so that a program can do without the code of most.
pub struct Registry {
    pub(crate) detect: fn(&[u8]) -> Result<Detected, ImportError>,
    /// For JSON in which no trace event was found.
    pub(crate) detect_json: fn(&[u8]) -> Option<Format>,
    /// By the name of a format.
    pub(crate) find_split: fn(&str) -> Option<Split>,
    pub(crate) read_ftrace: fn(Vec<Embedded>, &mut Builder),
    /// Copies a database without the rows that are not read.
    pub(crate) copy_read_rows: fn(&[u8]) -> Result<Vec<u8>, ImportError>,
}

/// Which [`Registry`] is needed.
#[derive(Clone, Copy, PartialEq)]
pub enum Readers {
    Common,
    Sqlite,
}

/// Gives a registry, whose code may first have to be fetched.
pub trait LoadRegistry: AsyncFn(Readers) -> Result<&'static Registry, ImportError> {}

impl<F: AsyncFn(Readers) -> Result<&'static Registry, ImportError>> LoadRegistry for F {}

impl Registry {
    pub const COMMON: &Self = &Self {
        detect,
        detect_json,
        find_split,
        read_ftrace: embedded::read,
        copy_read_rows: |_| Err(ImportError::Unreadable),
    };
    pub const SQLITE: &Self = &Self {
        detect: |_| Ok(Detected::Format(nsight::FORMAT)),
        detect_json: |_| None,
        find_split: |_| None,
        read_ftrace: |_, _| {},
        copy_read_rows: nsight::copy_read_rows,
    };

    /// For a program that has all the code at hand.
    pub async fn linked(readers: Readers) -> Result<&'static Self, ImportError> {
        Ok(if readers == Readers::Sqlite { Self::SQLITE } else { Self::COMMON })
    }
}

impl Format {
    pub const TRACE_EVENT: Self = trace_event::FORMAT;
}

/// Knows only gzip, UTF-16 and Trace Event JSON, and needs no other format's code.
pub fn detect_common(head: &[u8]) -> Option<Detected> {
    Some(match head {
        [0x1f, 0x8b, ..] => Detected::Codec(Box::<Gzip>::default()),
        [0xff, 0xfe, ..] | [b' '..=b'~', 0, 1..=b'~', 0, ..] => Detected::Codec(Box::new(Utf16(u16::from_le_bytes))),
        [0xfe, 0xff, ..] | [0, b' '..=b'~', 0, 1..=b'~', ..] => Detected::Codec(Box::new(Utf16(u16::from_be_bytes))),
        _ if (Format::TRACE_EVENT.sniff)(head) && !archive::is_tar(head) => Detected::Format(Format::TRACE_EVENT),
        _ => return None,
    })
}

/// Copied at compile time, so that using it does not link SQLite.
const COMMON_FORMATS: [Format; FORMATS.len() - 1] = *FORMATS.first_chunk().expect("it is shorter");

fn detect(head: &[u8]) -> Result<Detected, ImportError> {
    if matches!(head, [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..]) {
        return Ok(Detected::Codec(Box::<Zstd>::default()));
    }
    if head.starts_with(b"\xfd7zXZ") {
        return Ok(Detected::Codec(Box::<Xz>::default()));
    }
    if matches!(head, [b'B', b'Z', b'h', b'1'..=b'9', ..]) && !archive::is_tar(head) {
        return Ok(Detected::Codec(Box::<Bzip2>::default()));
    }
    if spans::is_length_prefixed(head) {
        return Ok(Detected::Codec(Box::<LengthPrefixed>::default()));
    }
    if nsight::is_database(head) {
        return Ok(Detected::Sqlite);
    }
    // An archive starts with the name of a file, which may look like another kind's magic number.
    if let Some(error) =
        foreign::error(head).filter(|_| !archive::is_tar(head) && !(spans::PROTOBUF_FORMAT.sniff)(head))
    {
        return Err(error);
    }
    COMMON_FORMATS
        .iter()
        .find(|format| (format.sniff)(head))
        .map(|&format| Detected::Format(format))
        .ok_or_else(|| describe(head))
}

fn detect_json(text: &[u8]) -> Option<Format> {
    COMMON_FORMATS.iter().copied().find(|format| format.syntax == Syntax::Json && (format.sniff)(text))
}

fn find_split(name: &str) -> Option<Split> {
    COMMON_FORMATS.iter().filter(|format| format.name == name).find_map(|format| format.split)
}

/// What is needed of a format before its reader is.
#[derive(Clone, Copy)]
struct FormatSummary {
    title: &'static str,
    json_sniffer: Option<fn(&[u8]) -> bool>,
}

/// Copied at compile time, so that using it links no reader.
const SUMMARIES: [FormatSummary; FORMATS.len()] = {
    let mut summaries = [FormatSummary { title: "", json_sniffer: None }; FORMATS.len()];
    let mut index = 0;
    while index < FORMATS.len() {
        let Format { title, syntax, sniff, .. } = FORMATS[index];
        summaries[index] =
            FormatSummary { title, json_sniffer: if matches!(syntax, Syntax::Json) { Some(sniff) } else { None } };
        index += 1;
    }
    summaries
};

pub fn is_other_json(text: &[u8]) -> bool {
    SUMMARIES.iter().filter_map(|summary| summary.json_sniffer).any(|sniff| sniff(text))
}

/// What the user is told: the cause and, for a file of the wrong kind, the kinds that would open.
pub fn explain(error: &ImportError) -> String {
    use ImportError::*;
    if !matches!(error, Unrecognized(_) | NoEvents | NoTraces) {
        return error.to_string();
    }
    const ARCHIVE: &str = archive::TAR_FORMAT.title;
    const FOLDER: &str = archive::FOLDER_FORMAT.title;
    let titles = SUMMARIES.iter().map(|summary| summary.title).filter(|&title| title != ARCHIVE).unique().join(", ");
    format!("{error} Expected {titles}, {FOLDER}, or {ARCHIVE}; plain, gzip, zstd, xz or bzip2.")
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
