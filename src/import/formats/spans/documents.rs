//! JSON that is read whole: Jaeger's, Zipkin's, and what a server has wrapped.

use json::Value;
use model::{Builder, DiagnosticKind};

use super::{jaeger, otlp, span::Spans, tree, zipkin::Parts};
use crate::{
    endings::{refuse_if_empty, report_damage},
    error::ImportError,
    json_stream::BAD_LINE,
};

const NO_SPANS: DiagnosticKind =
    DiagnosticKind::info("no-spans", "Documents that contain no spans, such as logs or metrics, were skipped.");
const NO_IDS: DiagnosticKind =
    DiagnosticKind::warning("span-without-id", "Spans that lack an id or a trace id were skipped.");

pub fn read(text: &[u8], builder: &mut Builder) -> Result<(), ImportError> {
    let (mut spans, mut parts, mut at) = (Spans::default(), Parts::default(), 0);
    while let Some(mut document) = Value::first_in(&text[at..], at) {
        let next_line = || memchr::memmem::find(document.token, b"\n{");
        if let Some(end) = document.damage.and_then(|_| next_line()) {
            document.token = &document.token[..end];
            builder.diagnostics.add(&BAD_LINE, document.damaged_at() as u64, "");
        } else {
            report_damage(document, builder);
        }
        read_document(document, &mut spans, &mut parts, builder);
        at = document.offset + document.token.len().max(1);
    }
    parts.report(&mut spans, builder);
    tree::report(spans, builder)?;
    refuse_if_empty(builder, ImportError::NoEvents)
}

/// Servers wrap their answers, and some lists are of lists.
pub fn read_document<'a>(document: Value<'a>, spans: &mut Spans, parts: &mut Parts<'a>, builder: &mut Builder) {
    const MAX_DEPTH: u8 = 3;
    let (mut waiting, mut is_known, mut others) = (vec![(document, 0)], false, Vec::new());
    while let Some((value, depth)) = waiting.pop() {
        let object = value.object();
        let resources = object.either(&otlp::RESOURCES);
        if resources.is_there() {
            resources.items().for_each(|resource| otlp::read_resource(resource, spans, builder));
        } else if object.get("spans").is_there() {
            jaeger::read(&object, spans, builder);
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
    if is_known {
        others.into_iter().for_each(|offset| builder.diagnostics.add(&NO_IDS, offset as u64, ""));
    } else if document.damage.is_none() {
        builder.diagnostics.add(&NO_SPANS, document.offset as u64, "");
    }
}
