//! Distributed traces: OpenTelemetry's OTLP, and Jaeger's and Zipkin's JSON. In JSON there may be one document, or one a line.

mod args;
mod chunk;
mod documents;
mod exports;
mod jaeger;
mod literals;
mod otlp;
mod protobuf;
mod span;
mod tree;
mod zipkin;

use json::Value;

use self::exports::Exports;
use super::trace_event;
use crate::{
    head::{SNIFF_BYTES, contains_quoted},
    json_stream::JsonStream,
    lines,
    reader::{Format, Syntax},
    whole::Whole,
};

pub const FORMAT: Format = Format {
    name: "otel",
    title: "OTLP, Jaeger or Zipkin",
    syntax: Syntax::Json,
    sniff,
    reader: || Whole::reader(documents::read),
    split: None,
};

pub const OTLP_FORMAT: Format = Format {
    sniff: |head| exports::sniff(head) && sniff(head),
    reader: JsonStream::<Exports>::reader,
    split: Some(chunk::split),
    ..FORMAT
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
