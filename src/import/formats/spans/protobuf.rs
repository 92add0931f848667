//! OTLP as protobuf. Messages that follow each other are one message, so a file may hold any number of exports.

use json::quoted;
use model::{Builder, DiagnosticKind};
use prost::encoding::{WireType, decode_key, decode_varint};

use super::{
    args::Args,
    otlp::{KINDS, MAX_DEPTH},
    span::{ParsedSpan, Resource, Spans, id_of_digits},
    tree,
};
use crate::{
    ImportError,
    endings::refuse_if_empty,
    wire::{Decoded, Value, decode, repeated},
};

const CUT_SHORT: DiagnosticKind =
    DiagnosticKind::data_loss("cut-short", "The file ends in the middle of a message, so it is truncated.");
const DAMAGED: DiagnosticKind =
    DiagnosticKind::data_loss("damaged", "Spans and attributes that are not valid protobuf were skipped.");
const NO_SPANS: DiagnosticKind =
    DiagnosticKind::info("no-spans", "Records that are not spans, such as logs or metrics, were skipped.");

/// A field of a message whose fields all have lengths.
struct Part<'a> {
    number: u32,
    bytes: &'a [u8],
    is_whole: bool,
}

/// The last may be cut short. One export is often the whole file, so its first spans must be read all the same.
fn parts(mut message: &[u8]) -> impl Iterator<Item = Part<'_>> {
    std::iter::from_fn(move || {
        message.first()?;
        let key = decode_key(&mut message).ok().filter(|&(_, kind)| kind == WireType::LengthDelimited);
        let Some(((number, _), len)) = key.and_then(|key| Some((key, decode_varint(&mut message).ok()?))) else {
            return Some(Part { number: 0, bytes: std::mem::take(&mut message), is_whole: false });
        };
        let bytes = message.split_off(..len.min(message.len() as u64) as usize)?;
        Some(Part { number, bytes, is_whole: bytes.len() as u64 == len })
    })
}

fn numbered(message: &[u8], number: u32) -> impl Iterator<Item = Part<'_>> {
    parts(message).filter(move |part| part.number == number)
}

/// A span starts with a trace id of 16 bytes and its own of 8.
fn is_span(message: &[u8]) -> bool {
    message.starts_with(&[0x0a, 16]) && message.get(18..20) == Some(&[0x12, 8])
}

pub fn sniff(head: &[u8]) -> bool {
    let scopes = numbered(head, 1).take(64).flat_map(|resource| numbered(resource.bytes, 2));
    head.starts_with(&[0x0a])
        && scopes.filter_map(|scope| numbered(scope.bytes, 2).next()).any(|span| is_span(span.bytes))
}

fn hex(bytes: Value) -> String {
    bytes
        .message()
        .iter()
        .flat_map(|byte| [byte >> 4, byte & 15])
        .filter_map(|digit| char::from_digit(digit.into(), 16))
        .collect()
}

fn any_value(message: &[u8], depth: u8) -> Decoded<Vec<u8>> {
    decode!(message => text = 1, boolean = 2, integer = 3, real = 4, array = 5, pairs = 6, bytes = 7);
    Ok(match () {
        () if text.is_there() => quoted(&text.text()).into(),
        () if boolean.is_there() => (boolean.uint() != 0).to_string().into(),
        () if integer.is_there() => integer.int().to_string().into(),
        () if real.is_there() => serde_json::Value::from(real.real()).to_string().into(),
        () if bytes.is_there() => quoted(&hex(bytes)).into(),
        () if array.is_there() && depth < MAX_DEPTH => {
            let items: Decoded<Vec<_>> =
                repeated(array.message(), 1).map(|item| any_value(item.message(), depth + 1)).collect();
            [b"[", &items?.join(&b',')[..], b"]"].concat()
        }
        () if pairs.is_there() && depth < MAX_DEPTH => Some(attributes(pairs.message(), 1, depth + 1)?.into_json())
            .filter(|text| !text.is_empty())
            .unwrap_or(b"{}".into()),
        () => b"null".into(),
    })
}

fn attributes(message: &[u8], number: u64, depth: u8) -> Decoded<Args> {
    let mut args = Args::default();
    for pair in repeated(message, number) {
        decode!(pair.message() => key = 1, value = 2);
        args.named(&key.text(), &any_value(value.message(), depth)?);
    }
    Ok(args)
}

fn span(message: &[u8]) -> Decoded<ParsedSpan> {
    decode!(message => trace = 1, own = 2, parent = 4, name = 5, kind = 6, start = 7, end = 8, status = 15);
    decode!(status.message() => status_message = 2, code = 3);
    let id = |trace, span| id_of_digits([hex(trace).as_bytes(), hex(span).as_bytes()]);
    let mut args = attributes(message, 9, 0)?;
    for (key, text) in [("status", status_message.text().into()), ("trace_id", hex(trace)), ("span_id", hex(own))] {
        args.named(key, if text.is_empty() { text } else { quoted(&text) }.as_bytes());
    }
    let (mut flows, mut events) = (Vec::new(), Vec::new());
    for link in repeated(message, 13) {
        decode!(link.message() => trace = 1, span = 2);
        flows.extend(id(trace, span));
    }
    for event in repeated(message, 11) {
        decode!(event.message() => time = 1, name = 2);
        events.push((time.is_there().then(|| time.int()), name.text().into(), attributes(event.message(), 3, 0)?));
    }
    Ok(ParsedSpan {
        id: id(trace, own),
        parent: id(trace, parent),
        flows,
        name: name.text().into(),
        kind: KINDS.get(kind.uint() as usize).copied().unwrap_or_default().into(),
        start: start.is_there().then(|| start.int()),
        end: end.is_there().then(|| end.int()),
        is_error: code.uint() == 2,
        events,
        args,
        ..ParsedSpan::default()
    })
}

fn read_resource(message: &[u8], file: &[u8], spans: &mut Spans, builder: &mut Builder) {
    let first = |message, number| numbered(message, number).next().map_or(&[][..], |part| part.bytes);
    let offset_of = |bytes: &[u8]| bytes.as_ptr().addr() - file.as_ptr().addr();
    // A part that the end of the file cuts short is reported as that.
    let is_damaged = |part: &Part| {
        part.number == 0 && !part.bytes.is_empty()
            || !part.is_whole && offset_of(part.bytes) + part.bytes.len() < file.len()
    };
    let all = parts(message).chain(numbered(message, 2).flat_map(|scope| parts(scope.bytes)));
    all.filter(is_damaged).for_each(|part| builder.diagnostics.add(&DAMAGED, offset_of(part.bytes) as u64, ""));
    let shared = attributes(first(message, 1), 1, 0)
        .inspect_err(|_| builder.diagnostics.add(&DAMAGED, offset_of(message) as u64, ""));
    let shared = shared.unwrap_or_default().into_json();
    let resource = Resource { service: json::Value::of(&shared).get("service.name").text(), json: shared };
    for scope in numbered(message, 2) {
        let library = String::from_utf8_lossy(first(first(scope.bytes, 1), 1));
        let library = if library.is_empty() { String::new() } else { quoted(&library) };
        for Part { bytes, .. } in numbered(scope.bytes, 2).filter(|part| part.is_whole) {
            let offset = offset_of(bytes);
            match is_span(bytes).then(|| span(bytes)) {
                Some(Ok(mut draft)) => {
                    draft.args.named("scope", library.as_bytes());
                    spans.add(ParsedSpan { offset: offset as u64, ..draft }, &resource, builder);
                }
                Some(Err(_)) => builder.diagnostics.add(&DAMAGED, offset as u64, ""),
                None => builder.diagnostics.add(&NO_SPANS, offset as u64, ""),
            }
        }
    }
}

pub fn read(file: &[u8], builder: &mut Builder) -> Result<(), ImportError> {
    let mut spans = Spans::default();
    for Part { number, bytes, is_whole } in parts(file) {
        if number == 1 {
            read_resource(bytes, file, &mut spans, builder);
        }
        if number == 0 && !bytes.is_empty() {
            builder.diagnostics.add(&DAMAGED, (file.len() - bytes.len()) as u64, "");
        } else if !is_whole {
            builder.diagnostics.add(&CUT_SHORT, file.len() as u64, "");
        }
    }
    tree::report(spans, builder)?;
    refuse_if_empty(builder, ImportError::NoEvents)
}
