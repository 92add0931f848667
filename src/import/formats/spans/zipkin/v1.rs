//! In version 1, one span can hold both sides of a call. Its annotations say where each starts and ends, and in which
//! service, and its tags are binary annotations.

use json::{Value, contents};

use super::part::{Endpoint, Part};

pub(super) struct Annotation<'a> {
    pub time: Option<i64>,
    pub value: String,
    /// Version 2 has none.
    pub endpoint: Option<Endpoint<'a>>,
}

/// One side of a call or a message.
struct Side {
    kind: &'static str,
    /// The annotation that starts it, and the one that ends it.
    bounds: [&'static str; 2],
    /// The one of these that shows it to be there, if the other alone does not.
    required: Option<&'static str>,
    /// The key of the binary annotation that has the address of the other side.
    remote_key: &'static [u8],
}

/// A caller comes before its callee.
const SIDES: [Side; 4] = [
    Side { kind: "client", bounds: ["cs", "cr"], required: None, remote_key: b"sa" },
    Side { kind: "producer", bounds: ["ms", "ws"], required: Some("ms"), remote_key: b"ma" },
    Side { kind: "server", bounds: ["sr", "ss"], required: None, remote_key: b"ca" },
    Side { kind: "consumer", bounds: ["wr", "mr"], required: Some("mr"), remote_key: b"ma" },
];

/// Gives a part for each side that the span has. A span of version 2 stays one.
pub(super) fn split<'a>(span: Part<'a>, mut annotations: Vec<Annotation<'a>>, binary: Value<'a>) -> Vec<Part<'a>> {
    let mut parts = Vec::new();
    for side in &SIDES {
        let find = |annotations: &[Annotation], value: &str| {
            annotations.iter().position(|annotation| annotation.value == value && annotation.endpoint.is_some())
        };
        if side.required.is_some_and(|value| find(&annotations, value).is_none()) {
            continue;
        }
        let [first, last] = side.bounds.map(|value| find(&annotations, value).map(|index| annotations.remove(index)));
        let Some(endpoint) = first.as_ref().or(last.as_ref()).and_then(|annotation| annotation.endpoint) else {
            continue;
        };
        let [start, end] = [first, last].map(|annotation| annotation?.time);
        let part = Part { kind: side.kind.into(), endpoint, start, end, ..span.clone() };
        // The span's own times are those of the side that made its id.
        parts.push(match (parts.is_empty(), span.start.zip(span.duration)) {
            (true, Some(_)) => Part { start: span.start, ..part },
            (true, None) => Part { start: start.or(span.start), ..part },
            (false, _) => Part { duration: None, is_shared: true, ..part },
        });
    }
    if parts.is_empty() {
        parts.push(span);
    }

    for Annotation { time, value, endpoint } in annotations {
        part_at(endpoint, &mut parts).annotations.push((time, value));
    }
    for tag in binary.items().map(Value::object) {
        let (key, value, endpoint) = (contents(tag.get("key").whole()), tag.get("value"), tag.get("endpoint"));
        let has_remote = |side: &&Side| side.remote_key == key;
        if value.token == b"true" && SIDES.iter().any(|side| has_remote(&side)) {
            let is_alone = parts.len() == 1 && parts[0].kind.is_empty();
            let is_its =
                |part: &&mut Part| is_alone || SIDES.iter().filter(has_remote).any(|side| side.kind == part.kind);
            parts.iter_mut().filter(is_its).for_each(|part| part.remote = endpoint);
        } else {
            let part = part_at(endpoint.is_there().then(|| Endpoint::of(endpoint)), &mut parts);
            // An empty "lc" only carries the endpoint of a local span.
            part.tags.extend((key != b"lc" || value.token != b"\"\"").then_some((key, value)));
        }
    }
    parts
}

/// The part in the service of `endpoint`, or else the first, which takes that endpoint if it has none.
fn part_at<'p, 'a>(endpoint: Option<Endpoint<'a>>, parts: &'p mut [Part<'a>]) -> &'p mut Part<'a> {
    let Some(endpoint) = endpoint else { return &mut parts[0] };
    let part = &mut parts[parts.iter().position(|part| part.endpoint.service() == endpoint.service()).unwrap_or(0)];
    if part.endpoint.service().is_empty() {
        part.endpoint = endpoint;
    }
    part
}
