//! OTLP: resources hold scopes, which hold spans. Each value of an attribute is wrapped in an object that names its type.

use json::{Object, Value, contents, parse_integer};

use super::span::{Args, ParsedSpan, Spans, id};

pub const KINDS: [&str; 6] = ["", "internal", "server", "client", "producer", "consumer"];
/// What lies deeper stays wrapped.
pub const MAX_DEPTH: u8 = 8;

fn unwrapped(wrapped: Value, depth: u8) -> Vec<u8> {
    let Some(&(kind, value)) = wrapped.object().0.first() else { return b"null".into() };
    match kind {
        b"arrayValue" if depth < MAX_DEPTH => {
            let items: Vec<_> = value.get("values").items().map(|value| unwrapped(value, depth + 1)).collect();
            [b"[", &items.join(&b',')[..], b"]"].concat()
        }
        b"kvlistValue" if depth < MAX_DEPTH => Some(attributes(value.get("values"), depth + 1).json())
            .filter(|text| !text.is_empty())
            .unwrap_or(b"{}".into()),
        b"intValue" if parse_integer(contents(value.token)).is_some() => contents(value.token).into(),
        _ => value.token.into(),
    }
}

fn attributes(list: Value, depth: u8) -> Args {
    let mut args = Args::default();
    for pair in list.items().filter(|value| value.damage.is_none()).map(Value::object) {
        args.add(pair.get("key").token, &unwrapped(pair.get("value"), depth));
    }
    args
}

pub fn read(resources: Value, spans: &mut Spans) {
    for resource in resources.items().map(Value::object) {
        let list = resource.get("resource").get("attributes");
        let name = list.items().find(|value| value.get("key").text() == "service.name").unwrap_or_default();
        let (service, shared) = (name.get("value").get("stringValue").text(), attributes(list, 0).json());
        for scope in resource.either(&["scopeSpans", "instrumentationLibrarySpans"]).items().map(Value::object) {
            let library = scope.either(&["scope", "instrumentationLibrary"]).get("name");
            for value in scope.get("spans").items().filter(|value| value.damage.is_none()) {
                let mut draft = ParsedSpan { service: service.clone(), offset: value.offset, ..span(&value.object()) };
                draft.args.named("scope", library.whole());
                draft.resource = shared.clone();
                spans.add(draft);
            }
        }
    }
}

/// An enum may be given by its number or by its name.
fn span(span: &Object) -> ParsedSpan {
    let (trace, status, kind) = (span.get("traceId"), span.get("status").object(), span.get("kind"));
    let mut args = attributes(span.get("attributes"), 0);
    args.named("status", status.get("message").whole());
    args.named("trace_id", trace.whole());
    args.named("span_id", span.get("spanId").whole());
    let is_named = |name: &&&str| kind.text().rsplit('_').next().is_some_and(|word| word.eq_ignore_ascii_case(name));
    let kind = kind.index().and_then(|index| KINDS.get(index)).or_else(|| KINDS.iter().find(is_named));
    let event = |object: Object| {
        (object.get("timeUnixNano").integer(), object.get("name").text(), attributes(object.get("attributes"), 0))
    };
    ParsedSpan {
        id: id(trace, span.get("spanId")),
        parent: id(trace, span.get("parentSpanId")),
        flows: span.get("links").items().filter_map(|value| id(value.get("traceId"), value.get("spanId"))).collect(),
        name: span.get("name").text(),
        kind: kind.copied().unwrap_or_default().into(),
        start: span.get("startTimeUnixNano").integer(),
        end: span.get("endTimeUnixNano").integer(),
        is_error: matches!(contents(status.get("code").token), b"2" | b"STATUS_CODE_ERROR"),
        events: span.get("events").items().map(Value::object).map(event).collect(),
        args,
        ..ParsedSpan::default()
    }
}
