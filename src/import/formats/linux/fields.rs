//! The headers of `perf script -F` that lack the time or the thread's id.
//!
//! In full, a line is `comm pid/tid [cpu] time: period event: address symbol (module)`. Where no colon marks a field, its
//! width does.

use super::{
    frames,
    header::{self, Header},
    source_lines::is_source_line,
    tracepoints::is_tracepoint,
    words::{Column, columns, first_word, number},
};
use crate::head::contains;

/// Which of the fields that mark a header a line has.
#[derive(Clone, Copy, PartialEq)]
pub struct Fields {
    name: bool,
    id: bool,
    time: bool,
    event: bool,
}

impl Fields {
    pub const NONE: Self = Self { name: false, id: false, time: false, event: false };
    pub const USUAL: Self = Self { name: true, id: true, time: true, event: true };

    /// A file's headers all have the same fields, but a name that ends in a number seems to have an id.
    pub fn fit(self, known: Self) -> bool {
        (self.time, self.event) == (known.time, known.event) && (self.id || !known.id) && (self.name || !known.name)
    }
}

const PERIOD_WIDTH: usize = 10;
const ADDRESS_WIDTH: usize = 17;
/// A name has at most 15 bytes, so at most 8 words, and 7 fields can follow it.
const MAX_COLUMNS: usize = 16;

fn is_event(column: Column) -> bool {
    column.word.ends_with(b":") && column.word[0].is_ascii_alphabetic()
}

fn looks_like_time(word: &[u8]) -> bool {
    word.ends_with(b":") && word[0].is_ascii_digit() && word.contains(&b'.')
}

/// Nearly any text can be read so: see [`is_certain`].
pub fn parse(line: &[u8]) -> Option<(Header<'_>, Fields)> {
    let all: Vec<_> = columns(line).take(MAX_COLUMNS).collect();
    let marker = all.iter().position(|&column| looks_like_time(column.word) || is_event(column) || column.is_address());
    let (who, time, rest) = match marker.map(|index| all[index]) {
        Some(Column { word, start, end }) if looks_like_time(word) => {
            (&line[..start], Some(header::parse_time(&word[..word.len() - 1])?), &line[end..])
        }
        _ => {
            let before = &all[..marker.unwrap_or(all.len())];
            let is_period = |index: usize| {
                let follows_cpu = index > 0 && before[index - 1].word.ends_with(b"]");
                number(before[index].word, 10).is_some() && (before[index].width() >= PERIOD_WIDTH || follows_cpu)
            };
            let kept = before.len() - usize::from(before.len().checked_sub(1).is_some_and(is_period));
            let (who, rest) = line.split_at(before[..kept].last().map_or(0, |column| column.end));
            (who, None, rest)
        }
    };
    let ids = header::of_perf(who);
    let name = ids.as_ref().map_or(header::without_date(who), |ids| ids.name).trim_ascii();
    let fields = Fields {
        name: !name.is_empty(),
        id: ids.is_some(),
        time: time.is_some(),
        event: columns(rest).take(2).any(is_event),
    };
    const MAX_NAME_BYTES: usize = 64;
    (name.len() <= MAX_NAME_BYTES)
        .then(|| (Header { name, time: time.flatten(), rest, ..ids.unwrap_or_default() }, fields))
}

/// Whether it is a header even if no frames follow.
pub fn is_certain(header: &Header, fields: Fields) -> bool {
    let after_period = match columns(header.rest).next() {
        Some(column) if !column.is_address() && number(column.word, 10).is_some() => &header.rest[column.end..],
        _ => header.rest,
    };
    let (event, payload) = if fields.event { first_word(after_period) } else { (&[][..], after_period) };
    let is_marked = fields.time || fields.id && fields.event;
    match columns(payload).next() {
        // A frame whose tab became blanks is wider than a sample that starts with its address.
        Some(column) if column.is_address() => {
            fields != Fields::NONE || payload.len() < header.rest.len() || column.width() == ADDRESS_WIDTH
        }
        Some(_) => is_marked && event.strip_suffix(b":").is_some_and(is_tracepoint),
        None => is_marked,
    }
}

/// Whether it is a line that `-F +insn`, `+iregs` or `+srccode` puts after a sample.
pub fn is_trailer(line: &[u8]) -> bool {
    let is_source_text = matches!(line, [b'|', b'0'..=b'9', ..]);
    is_source_text || [&b" insn:"[..], b" ilen:", b" ABI:"].iter().any(|start| line.starts_with(start))
}

/// Whether the first lines of a file are such headers and their frames. Tables of numbers must not pass.
pub fn sniff(lines: &[&[u8]]) -> bool {
    const MAX_LINES: usize = 60;
    let (mut fitting, mut telling, mut is_header_possible) = (0, 0, false);
    let lines = &lines[..lines.len().min(MAX_LINES)];
    for &line in lines {
        if line.starts_with(b"\t") && frames::parse(line).is_some() {
            fitting += 1 + usize::from(std::mem::take(&mut is_header_possible));
            telling += usize::from(has_module(line) || columns(line).next().is_some_and(Column::is_address));
        } else if is_source_line(line) || is_trailer(line) {
            fitting += 1;
        } else if let Some((header, fields)) = parse(line) {
            is_header_possible = !is_certain(&header, fields);
            if !is_header_possible {
                let names_perf_event = fields.event && (fields.time || fields.id) && is_perf_event(header.rest);
                fitting += 1;
                telling += usize::from(
                    names_perf_event || has_module(frames::within_sample(header.rest)) || has_code_address(header.rest),
                );
            }
        }
    }
    telling > 0 && 3 * fitting >= 2 * lines.len()
}

fn is_perf_event(text: &[u8]) -> bool {
    ["cycles", "-clock", "instructions", "sched:"].iter().any(|name| contains(text, name))
}

fn has_module(frame: &[u8]) -> bool {
    frames::parse(frame)
        .and_then(|frame| frame.module)
        .is_some_and(|module| module.starts_with(b"/") || module.starts_with(b"["))
}

/// As opposed to a number or a hash. Only the kernel's addresses have sixteen digits.
fn has_code_address(text: &[u8]) -> bool {
    let is_code = |word: &[u8]| {
        (4..=12).contains(&word.len()) && word[0] != b'0' && word.iter().any(u8::is_ascii_lowercase)
            || word.starts_with(b"ffff")
    };
    columns(text).any(|column| column.is_address() && is_code(column.word))
}
