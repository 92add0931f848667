//! One of Zipkin's spans. In version 1, its service and its tags are among its annotations.

use super::{
    jaeger::Tags,
    span::{Args, Draft, Spans, id, nanoseconds},
};
use crate::json::{Object, Value};

pub fn read(span: &Object, offset: usize, spans: &mut Spans) {
    let (trace, tags, old_tags) = (span.get("traceId"), span.get("tags").object(), span.get("binaryAnnotations"));
    let annotations: Vec<_> = span.get("annotations").items().map(Value::object).collect();
    let of_old = annotations.iter().map(|it| it.get("endpoint")).chain(old_tags.items().map(|it| it.get("endpoint")));
    let endpoint = [span.get("localEndpoint")].into_iter().chain(of_old).find(|it| it.is_there()).unwrap_or_default();
    let events: Vec<_> = annotations
        .iter()
        .map(|it| (nanoseconds(it.get("timestamp")), it.get("value").text(), Args::default()))
        .collect();
    let times = || events.iter().filter_map(|it| it.0);
    let start = nanoseconds(span.get("timestamp")).or_else(|| times().min());
    let end = start.zip(nanoseconds(span.get("duration"))).and_then(|(start, length)| start.checked_add(length));

    let old_tags = Tags::of(old_tags);
    let mut args = old_tags.args();
    tags.0.iter().for_each(|(key, value)| args.add(&[b"\"", *key, b"\""].concat(), value.whole()));
    args.named("remote", span.get("remoteEndpoint").whole());
    args.named("trace_id", trace.whole());
    args.named("span_id", span.get("id").whole());
    spans.add(Draft {
        id: id(trace, span.get("id")),
        parent: id(trace, span.get("parentId")),
        service: endpoint.get("serviceName").text(),
        name: span.get("name").text(),
        kind: if span.get("shared").is_true() { "server".into() } else { span.get("kind").text().to_ascii_lowercase() },
        start,
        end: end.or_else(|| times().max()),
        is_error: tags.get("error").is_there() || old_tags.get("error").is_there(),
        events,
        args,
        offset,
        ..Draft::default()
    });
}
