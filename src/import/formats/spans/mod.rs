//! Distributed traces: OpenTelemetry's OTLP, and Jaeger's and Zipkin's JSON. In JSON there may be one document, or one a line.

mod jaeger;
mod literals;
mod otlp;
mod protobuf;
mod span;
mod tree;
mod zipkin;

use json::Value;
use model::{Builder, DiagnosticKind};

use self::{span::Spans, zipkin::Parts};
use super::trace_event;
use crate::{
    endings::{refuse_if_empty, report_damage},
    error::ImportError,
    head::{SNIFF_BYTES, contains_quoted},
    lines,
    reader::{Format, Syntax},
    whole::Whole,
};

pub const FORMAT: Format = Format {
    name: "otel",
    title: "OTLP, Jaeger or Zipkin",
    syntax: Syntax::Json,
    sniff,
    reader: || Whole::reader(read),
};

pub const PROTOBUF_FORMAT: Format =
    Format { syntax: Syntax::Binary, sniff: protobuf::sniff, reader: || Whole::reader(protobuf::read), ..FORMAT };

/// Whether a file starts as the collector's file exporter starts one: with a length, and then a message.
pub fn is_length_prefixed(head: &[u8]) -> bool {
    // A bare message starts with 0x0A, which as a length would be over 160 MB.
    let [0..0x0a, _, _, _, message @ ..] = head else { return false };
    message.starts_with(&[0x28, 0xb5, 0x2f, 0xfd])
        || message.starts_with(b"{\"resource") && head[0] == 0
        || protobuf::sniff(message)
}

const BAD_LINE: DiagnosticKind = DiagnosticKind::warning(
    "bad-line",
    "Lines that are damaged, or nest over 127 levels deep, were read only up to that point.",
);
const NO_SPANS: DiagnosticKind =
    DiagnosticKind::info("no-spans", "Documents that contain no spans, such as logs or metrics, were skipped.");
const NO_IDS: DiagnosticKind =
    DiagnosticKind::warning("span-without-id", "Spans that lack an id or a trace id were skipped.");

/// Whether the head ends within an object that has none of the keys of these formats yet. Such an object may turn out to
/// be anything, whatever its values mention.
fn is_undecided(head: &[u8]) -> bool {
    const KEYS: [&str; 9] =
        ["resourceSpans", "resourceMetrics", "resourceLogs", "batches", "spans", "traceId", "data", "result", "trace"];
    let first = Value::first_in(head, 0).filter(|first| first.damage.is_some() && first.token.starts_with(b"{"));
    head.len() == SNIFF_BYTES && first.is_some_and(|first| !first.object().either(&KEYS).is_there())
}

fn sniff(head: &[u8]) -> bool {
    let holds = |key: &str| contains_quoted(head, key);
    let pairs = [["traceId", "spanId"], ["traceID", "spans"], ["traceId", "id"]];
    (trace_event::sniff(head) || lines::trimmed(head).trim_ascii_start().starts_with(b"["))
        && (["resourceSpans", "resourceMetrics", "resourceLogs"].into_iter().any(holds)
            || pairs.iter().any(|pair| pair.iter().all(|key| holds(key))))
        && !is_undecided(head)
}

fn read(text: &[u8], builder: &mut Builder) -> Result<(), ImportError> {
    let (mut spans, mut parts, mut at) = (Spans::new(builder), Parts::default(), 0);
    while let Some(mut document) = Value::first_in(&text[at..], at) {
        let next_line = || memchr::memmem::find(document.token, b"\n{");
        if let Some(end) = document.damage.and_then(|_| next_line()) {
            document.token = &document.token[..end];
            spans.builder.diagnostics.add(&BAD_LINE, document.damaged_at() as u64, "");
        } else {
            report_damage(document, spans.builder);
        }
        if !read_document(document, &mut spans, &mut parts) && document.damage.is_none() {
            spans.builder.diagnostics.add(&NO_SPANS, document.offset as u64, "");
        }
        at = document.offset + document.token.len().max(1);
    }
    parts.report(&mut spans);
    tree::report(spans)?;
    refuse_if_empty(builder, ImportError::NoEvents)
}

/// Says whether it is of any known kind. Servers wrap their answers, and some lists are of lists.
fn read_document<'a>(document: Value<'a>, spans: &mut Spans, parts: &mut Parts<'a>) -> bool {
    const MAX_DEPTH: u8 = 3;
    let (mut waiting, mut is_known, mut others) = (vec![(document, 0)], false, Vec::new());
    while let Some((value, depth)) = waiting.pop() {
        let object = value.object();
        let resources = object.either(&["resourceSpans", "batches"]);
        if resources.is_there() {
            otlp::read(resources, spans);
        } else if object.get("spans").is_there() {
            jaeger::read(&object, spans);
        } else if object.get("traceId").is_there() && object.get("id").is_there() {
            value.damage.is_none().then(|| parts.read(&object, value.offset));
        } else {
            let wrapped = Some(object.either(&["data", "result", "trace"])).filter(|value| value.is_there());
            let inner: Vec<_> = value.items().chain(wrapped).filter(|_| depth < MAX_DEPTH).collect();
            others
                .extend((wrapped.is_none() && !object.0.is_empty() && value.damage.is_none()).then_some(value.offset));
            waiting.extend(inner.into_iter().rev().map(|value| (value, depth + 1)));
            continue;
        }
        is_known = true;
    }
    others
        .into_iter()
        .filter(|_| is_known)
        .for_each(|offset| spans.builder.diagnostics.add(&NO_IDS, offset as u64, ""));
    is_known
}
