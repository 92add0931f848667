//! Zipkin's spans. One may be reported in several parts, and a client and its server may share an id.

mod v1;

use foldhash::{HashMap, HashSet};
use json::{Object, Value, to_text};
use store::sorted_by;

use super::span::{Args, Draft, REPEATED, Spans, id, nanoseconds};

/// Bounds the search among the spans that share an id.
const MAX_CANDIDATES: usize = 64;

/// The service's name, its two addresses and its port. Each is empty if it is not given.
#[derive(Clone, Copy, Default)]
struct Endpoint<'a>([&'a [u8]; 4]);

impl<'a> Endpoint<'a> {
    fn of(endpoint: Value<'a>) -> Self {
        let endpoint = endpoint.object();
        let field = |key| Some(endpoint.get(key).whole()).filter(|token| !matches!(*token, b"0" | b"\"\""));
        Self(["serviceName", "ipv4", "ipv6", "port"].map(|key| field(key).unwrap_or_default()))
    }

    fn service(self) -> &'a [u8] {
        self.0[0]
    }

    fn agrees_with(self, other: Self) -> bool {
        self.0.into_iter().zip(other.0).all(|(own, other)| own.is_empty() || other.is_empty() || own == other)
    }
}

/// A span, or some of what is known of it.
#[derive(Clone, Default)]
struct Part<'a> {
    trace_id: Value<'a>,
    span_id: Value<'a>,
    parent: Option<u64>,
    name: String,
    /// Such as "client", or empty.
    kind: String,
    /// Its id was made by its caller.
    is_shared: bool,
    endpoint: Endpoint<'a>,
    remote: Value<'a>,
    start: Option<i64>,
    duration: Option<i64>,
    /// For a part that has no duration, but the annotation that ends the span.
    end: Option<i64>,
    /// Each key, without its quotes, and its value.
    tags: Vec<(&'a [u8], Value<'a>)>,
    /// Each with its time.
    annotations: Vec<(Option<i64>, String)>,
    offset: usize,
}

impl<'a> Part<'a> {
    /// With all but its annotations.
    fn of(span: &Object<'a>, offset: usize) -> Self {
        Self {
            trace_id: span.get("traceId"),
            span_id: span.get("id"),
            parent: id(span.get("traceId"), span.get("parentId")),
            name: span.get("name").text(),
            kind: span.get("kind").text().to_ascii_lowercase(),
            is_shared: span.get("shared").is_true(),
            endpoint: Endpoint::of(span.get("localEndpoint")),
            remote: span.get("remoteEndpoint"),
            start: nanoseconds(span.get("timestamp")),
            duration: nanoseconds(span.get("duration")),
            tags: span.get("tags").object().0,
            offset,
            ..Self::default()
        }
    }

    /// Late annotations and tags often come without the flag `shared`.
    fn can_take(&self, other: &Self) -> bool {
        let is_late_data = other.start.is_none() && other.kind.is_empty() && !other.is_shared;
        let is_same_side = match (&*self.kind, &*other.kind) {
            ("", _) | (_, "") => self.is_shared == other.is_shared || is_late_data,
            (own, other) => own == other,
        };
        is_same_side && self.endpoint.agrees_with(other.endpoint)
    }

    /// What it has already stays.
    fn merge(&mut self, other: Self) {
        for (own, other) in [(&mut self.name, other.name), (&mut self.kind, other.kind)] {
            if own.is_empty() {
                *own = other;
            }
        }
        for (own, other) in self.endpoint.0.iter_mut().zip(other.endpoint.0).filter(|(own, _)| own.is_empty()) {
            *own = other;
        }
        self.remote = if self.remote.is_there() { self.remote } else { other.remote };
        self.is_shared |= other.is_shared;
        self.parent = self.parent.or(other.parent);
        self.start = self.start.or(other.start);
        self.duration = self.duration.filter(|&duration| duration > 0).or(other.duration).or(self.duration);
        self.end = self.end.or(other.end);
        self.tags.extend(other.tags);
        self.annotations.extend(other.annotations);
    }

    fn into_draft(mut self) -> Draft {
        let mut seen = HashSet::default();
        self.annotations.retain(|annotation| seen.insert(annotation.clone()));
        let times = || self.annotations.iter().filter_map(|&(time, _)| time);
        let start = self.start.or_else(|| times().min()).or(self.end);
        let end = start.zip(self.duration).and_then(|(start, duration)| start.checked_add(duration));

        let (mut args, mut seen) = (Args::default(), HashSet::default());
        for (key, value) in self.tags.iter().filter(|(key, _)| seen.insert(*key)) {
            args.add(&[b"\"", *key, b"\""].concat(), value.whole());
        }
        args.named("remote", self.remote.whole());
        args.named("trace_id", self.trace_id.whole());
        args.named("span_id", self.span_id.whole());
        Draft {
            id: id(self.trace_id, self.span_id),
            parent: self.parent,
            service: to_text(self.endpoint.service()),
            name: self.name,
            kind: if self.is_shared && self.kind.is_empty() { "server".into() } else { self.kind },
            is_shared: self.is_shared,
            start,
            end: end.or(self.end).or_else(|| times().max()),
            is_error: self.tags.iter().any(|(key, value)| *key == b"error" && value.is_there()),
            events: self.annotations.into_iter().map(|(time, name)| (time, name, Args::default())).collect(),
            args,
            offset: self.offset,
            ..Draft::default()
        }
    }
}

/// All of a file's, since the parts of a span may be anywhere in it.
#[derive(Default)]
pub struct Parts<'a>(Vec<Part<'a>>);

impl<'a> Parts<'a> {
    pub fn read(&mut self, span: &Object<'a>, offset: usize) {
        let (part, binary_annotations) = (Part::of(span, offset), span.get("binaryAnnotations"));
        let annotation = |annotation: Object<'a>| v1::Annotation {
            time: nanoseconds(annotation.get("timestamp")),
            value: annotation.get("value").text(),
            endpoint: Some(annotation.get("endpoint")).filter(|endpoint| endpoint.is_there()).map(Endpoint::of),
        };
        let annotations = span.get("annotations").items().map(Value::object).map(annotation).collect();
        self.0.extend(v1::split(part, annotations, binary_annotations));
    }

    pub fn report(self, spans: &mut Spans) {
        let (mut merged, mut by_id) = (Vec::<Part>::new(), HashMap::<u64, Vec<usize>>::default());
        // Those that say which span they are come first, for the others to join.
        let vagueness = |part: &Part| (part.start.is_none(), part.kind.is_empty());
        for part in sorted_by(self.0, |a, b| vagueness(a).cmp(&vagueness(b))) {
            let Some(namesakes) = id(part.trace_id, part.span_id).map(|id| by_id.entry(id).or_default()) else {
                merged.push(part);
                continue;
            };
            let candidates = namesakes.iter().take(MAX_CANDIDATES).copied();
            let fitting = candidates.filter(|&index| merged[index].can_take(&part));
            match fitting.min_by_key(|&index| merged[index].is_shared != part.is_shared) {
                Some(index) => {
                    if merged[index].duration.is_some() && part.duration.is_some() {
                        spans.builder.diagnostics.add(&REPEATED, part.offset as u64, &part.name);
                    }
                    merged[index].merge(part);
                }
                None => {
                    namesakes.push(merged.len());
                    merged.push(part);
                }
            }
        }
        sorted_by(merged, |a, b| a.offset.cmp(&b.offset)).into_iter().for_each(|part| spans.add(part.into_draft()));
    }
}
