//! Zipkin's spans. One may be reported in several parts, and a client and its server may share an id.

mod part;
mod v1;

use foldhash::HashMap;
use json::{Object, Value, to_text};
use model::Builder;
use store::InOrder;

use self::part::{Endpoint, Part};
use super::span::{REPEATED, Resource, Spans, id, nanoseconds};

/// Bounds the search among the spans that share an id.
const MAX_CANDIDATES: usize = 64;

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

    pub fn report(self, spans: &mut Spans, builder: &mut Builder) {
        let (mut merged, mut by_id) = (Vec::<Part>::new(), HashMap::<u64, Vec<usize>>::default());
        // Those that say which span they are come first, for the others to join.
        let vagueness = |part: &Part| (part.start.is_none(), part.kind.is_empty());
        for part in self.0.into_iter().in_order_by(|a, b| vagueness(a).cmp(&vagueness(b))) {
            let Some(same_named) = id(part.trace_id, part.span_id).map(|id| by_id.entry(id).or_default()) else {
                merged.push(part);
                continue;
            };
            let candidates = same_named.iter().take(MAX_CANDIDATES).copied();
            let fitting = candidates.filter(|&index| merged[index].can_take(&part));
            match fitting.min_by_key(|&index| merged[index].is_shared != part.is_shared) {
                Some(index) => {
                    if merged[index].duration.is_some() && part.duration.is_some() {
                        builder.diagnostics.add(&REPEATED, part.offset as u64, &part.name);
                    }
                    merged[index].merge(part);
                }
                None => {
                    same_named.push(merged.len());
                    merged.push(part);
                }
            }
        }
        merged.into_iter().in_order_by(|a, b| a.offset.cmp(&b.offset)).for_each(|part| {
            let resource = Resource { service: to_text(part.endpoint.service()), json: Vec::new() };
            spans.add(part.into_draft(), &resource, builder);
        });
    }
}
