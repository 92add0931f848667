//! OTLP's JSON: resources hold scopes, which hold spans. Each value of an attribute is wrapped in an object that names
//! its type.

use json::{Cursor, Object, Stop, Value, contents, parse_integer};
use model::{Builder, DiagnosticKind};

use super::{
    args::Args,
    span::{ParsedSpan, Resource, Spans, id},
};

pub const KINDS: [&str; 6] = ["", "internal", "server", "client", "producer", "consumer"];
/// What lies deeper stays wrapped.
pub const MAX_DEPTH: u8 = 8;

const BAD_SPAN: DiagnosticKind = DiagnosticKind::warning("bad-span", "Spans that are not valid JSON were skipped.");

// Each has had two names.
pub const RESOURCES: [&str; 2] = ["resourceSpans", "batches"];
pub const SCOPES: [&str; 2] = ["scopeSpans", "instrumentationLibrarySpans"];
pub const SCOPE: [&str; 2] = ["scope", "instrumentationLibrary"];

/// An integer may be written as a string.
fn without_quotes(integer: &[u8]) -> &[u8] {
    if parse_integer(contents(integer)).is_some() { contents(integer) } else { integer }
}

fn unwrapped(wrapped: Value, depth: u8) -> Vec<u8> {
    let Some(&(kind, value)) = wrapped.object().0.first() else { return b"null".into() };
    match kind {
        b"arrayValue" if depth < MAX_DEPTH => {
            let items: Vec<_> = value.get("values").items().map(|value| unwrapped(value, depth + 1)).collect();
            [b"[", &items.join(&b',')[..], b"]"].concat()
        }
        b"kvlistValue" if depth < MAX_DEPTH => Some(attributes(value.get("values"), depth + 1).into_json())
            .filter(|text| !text.is_empty())
            .unwrap_or(b"{}".into()),
        b"intValue" => without_quotes(value.token).into(),
        _ => value.token.into(),
    }
}

fn add_attribute(pair: Value, depth: u8, args: &mut Args) {
    let pair = pair.object();
    args.add(pair.get("key").token, &unwrapped(pair.get("value"), depth));
}

fn attributes(list: Value, depth: u8) -> Args {
    let mut args = Args::default();
    list.items().filter(|pair| pair.damage.is_none()).for_each(|pair| add_attribute(pair, depth, &mut args));
    args
}

/// Most of a file is attributes with a string or an integer, written without blanks. This gives the key and the value of one.
#[inline(always)]
fn usual_attribute<'a>(cursor: &mut Cursor<'a>) -> Option<(&'a [u8], &'a [u8])> {
    let key = cursor.skip_text(br#"{"key":"#).then(|| cursor.token_in_line())?.ok()?;
    let value = match cursor.skip_text(br#","value":{"stringValue":"#) {
        true => cursor.token_in_line().ok()?,
        false => without_quotes(cursor.skip_text(br#","value":{"intValue":"#).then(|| cursor.token_in_line())?.ok()?),
    };
    cursor.skip_text(b"}}").then_some((key, value))
}

fn read_attributes(cursor: &mut Cursor, args: &mut Args) -> Result<(), Stop> {
    cursor.enter(b'[')?;
    while cursor.has_item()? {
        let before = *cursor;
        match usual_attribute(cursor) {
            Some((key, value)) => args.add(key, value),
            None => {
                *cursor = before;
                add_attribute(Value::of(cursor.token()?), 0, args);
            }
        }
    }
    Ok(())
}

pub fn resource(resource: Value) -> Resource {
    let list = resource.get("attributes");
    let name = list.items().find(|value| value.get("key").text() == "service.name").unwrap_or_default();
    Resource { service: name.get("value").get("stringValue").text(), json: attributes(list, 0).into_json() }
}

pub fn read_resource(value: Value, spans: &mut Spans, builder: &mut Builder) {
    let members = value.object();
    let resource = resource(members.get("resource"));
    members.either(&SCOPES).items().for_each(|scope| read_scope(scope, &resource, spans, builder));
}

pub fn read_scope(scope: Value, resource: &Resource, spans: &mut Spans, builder: &mut Builder) {
    let members = scope.object();
    let library = members.either(&SCOPE).get("name");
    for value in members.get("spans").items().filter(|value| value.damage.is_none()) {
        match span(&mut Cursor::new(value.token), library.whole(), value.offset as u64) {
            Ok(span) => spans.add(span, resource, builder),
            Err(_) => builder.diagnostics.add(&BAD_SPAN, value.offset as u64, ""),
        }
    }
}

/// An enum may be given by its number or by its name.
fn kind(kind: Value) -> &'static str {
    let is_named = |name: &&&str| kind.text().rsplit('_').next().is_some_and(|word| word.eq_ignore_ascii_case(name));
    kind.index().and_then(|index| KINDS.get(index)).or_else(|| KINDS.iter().find(is_named)).copied().unwrap_or_default()
}

/// `library` is the name of its scope, as JSON.
#[inline(never)]
pub fn span(cursor: &mut Cursor, library: &[u8], offset: u64) -> Result<ParsedSpan, Stop> {
    let mut span = ParsedSpan { args: Args::of_a_span(), offset, ..ParsedSpan::default() };
    if cursor.peek()? != b'{' {
        return cursor.skip().map(|()| span);
    }
    let ([mut trace, mut own, mut parent], mut status) = ([Value::default(); 3], Object::default());
    let event = |event: Object| {
        (event.get("timeUnixNano").integer(), event.get("name").text(), attributes(event.get("attributes"), 0))
    };
    cursor.enter(b'{')?;
    while let Some(key) = cursor.key_in_line()? {
        if key == b"attributes" && cursor.peek()? == b'[' {
            read_attributes(cursor, &mut span.args)?;
            continue;
        }
        let value = Value::of(cursor.token_in_line()?);
        match key {
            b"traceId" => trace = value,
            b"spanId" => own = value,
            b"parentSpanId" => parent = value,
            b"name" => span.name = value.text(),
            b"kind" => span.kind = kind(value).into(),
            b"startTimeUnixNano" => span.start = value.integer(),
            b"endTimeUnixNano" => span.end = value.integer(),
            b"status" => status = value.object(),
            b"events" => span.events = value.items().map(Value::object).map(event).collect(),
            b"links" => {
                span.flows = value.items().filter_map(|link| id(link.get("traceId"), link.get("spanId"))).collect()
            }
            _ => {}
        }
    }
    (span.id, span.parent) = (id(trace, own), id(trace, parent));
    span.is_error = matches!(contents(status.get("code").token), b"2" | b"STATUS_CODE_ERROR");
    span.args.add(br#""status""#, status.get("message").whole());
    span.args.add(br#""trace_id""#, trace.whole());
    span.args.add(br#""span_id""#, own.whole());
    span.args.add(br#""scope""#, library);
    Ok(span)
}
