//! One report of a span. Zipkin may have several for the same span.

use foldhash::HashSet;
use json::{Object, Value};

use crate::formats::spans::{
    args::Args,
    span::{ParsedSpan, id, nanoseconds},
};

/// The service's name, its two addresses and its port. Each is empty if it is not given.
#[derive(Clone, Copy, Default)]
pub struct Endpoint<'a>([&'a [u8]; 4]);

impl<'a> Endpoint<'a> {
    pub fn of(endpoint: Value<'a>) -> Self {
        let endpoint = endpoint.object();
        let field = |key| Some(endpoint.get(key).whole()).filter(|token| !matches!(*token, b"0" | b"\"\""));
        Self(["serviceName", "ipv4", "ipv6", "port"].map(|key| field(key).unwrap_or_default()))
    }

    pub fn service(self) -> &'a [u8] {
        self.0[0]
    }

    fn agrees_with(self, other: Self) -> bool {
        self.0.into_iter().zip(other.0).all(|(own, other)| own.is_empty() || other.is_empty() || own == other)
    }
}

/// A span, or some of what is known of it.
#[derive(Clone, Default)]
pub struct Part<'a> {
    pub trace_id: Value<'a>,
    pub span_id: Value<'a>,
    pub parent: Option<u64>,
    pub name: String,
    /// Such as "client", or empty.
    pub kind: String,
    /// Its id was made by its caller.
    pub is_shared: bool,
    pub endpoint: Endpoint<'a>,
    pub remote: Value<'a>,
    pub start: Option<i64>,
    pub duration: Option<i64>,
    /// For a part that has no duration, but the annotation that ends the span.
    pub end: Option<i64>,
    /// Each key, without its quotes, and its value.
    pub tags: Vec<(&'a [u8], Value<'a>)>,
    /// Each with its time.
    pub annotations: Vec<(Option<i64>, String)>,
    pub offset: usize,
}

impl<'a> Part<'a> {
    /// With all but its annotations.
    pub fn of(span: &Object<'a>, offset: usize) -> Self {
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
    pub fn can_take(&self, other: &Self) -> bool {
        let is_late_data = other.start.is_none() && other.kind.is_empty() && !other.is_shared;
        let is_same_side = match (&*self.kind, &*other.kind) {
            ("", _) | (_, "") => self.is_shared == other.is_shared || is_late_data,
            (own, other) => own == other,
        };
        is_same_side && self.endpoint.agrees_with(other.endpoint)
    }

    /// What it has already stays.
    pub fn merge(&mut self, other: Self) {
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

    pub fn into_draft(mut self) -> ParsedSpan {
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
        ParsedSpan {
            id: id(self.trace_id, self.span_id),
            parent: self.parent,
            name: self.name,
            kind: if self.is_shared && self.kind.is_empty() { "server".into() } else { self.kind.into() },
            is_shared: self.is_shared,
            start,
            end: end.or(self.end).or_else(|| times().max()),
            is_error: self.tags.iter().any(|(key, value)| *key == b"error" && value.is_there()),
            events: self.annotations.into_iter().map(|(time, name)| (time, name, Args::default())).collect(),
            args,
            offset: self.offset as u64,
            ..ParsedSpan::default()
        }
    }
}
