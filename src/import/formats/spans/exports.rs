//! OTLP's JSON as it comes, a span at a time. An object whose keys are in an unusual order is read whole.

use api::protocol::decode_each;
use json::{Cursor, Stop};
use model::Builder;

use super::{
    chunk::Record,
    documents::read_document,
    otlp::{self, RESOURCES, SCOPE, SCOPES},
    span::{Resource, Spans},
    tree,
    zipkin::Parts,
};
use crate::{
    endings::refuse_if_empty,
    error::ImportError,
    json_stream::{Input, Step, Visitor},
};

const SIGNALS: [&str; 4] = [RESOURCES[0], RESOURCES[1], "resourceMetrics", "resourceLogs"];

fn is_among(key: &[u8], names: &[&str]) -> bool {
    names.iter().any(|name| name.as_bytes() == key)
}

/// Whether a file starts with an export of any signal.
pub fn sniff(head: &[u8]) -> bool {
    Cursor::new(head).keys().first().is_some_and(|key| is_among(key, &SIGNALS))
}

#[derive(Clone, Copy, PartialEq)]
pub enum Level {
    Export,
    Resources,
    Resource,
    Scopes,
    Scope,
    Spans,
}

#[derive(Default)]
pub struct Exports {
    spans: Spans,
    resource: Resource,
    /// The name of the scope, as JSON.
    library: Vec<u8>,
}

impl Visitor for Exports {
    type Level = Level;

    const NEXT_DOCUMENT: Option<&[u8]> = Some(b"\n{\"resourceSpans\"");

    fn value(
        &mut self,
        level: Option<Level>,
        key: &[u8],
        input: &mut Input,
        builder: &mut Builder,
    ) -> Result<Step<Level>, Stop> {
        let Self { spans, resource, library } = self;
        let first_key = input.first_key()?.unwrap_or_default();
        let inner = match level {
            // The line before was cut between two values.
            Some(_) if is_among(first_key, &SIGNALS) => return Err(Stop::Malformed),
            Some(Level::Spans) => {
                let offset = input.offset();
                spans.add(otlp::span(&mut input.cursor, library, offset)?, resource, builder);
                return Ok(Step::Taken);
            }
            None => is_among(first_key, &RESOURCES).then_some(Level::Export),
            Some(Level::Resources) => (first_key == b"resource").then_some(Level::Resource),
            Some(Level::Scopes) => is_among(first_key, &SCOPE).then_some(Level::Scope),
            Some(_) if !input.starts_with(b'[') => None,
            Some(Level::Export) => is_among(key, &RESOURCES).then_some(Level::Resources),
            Some(Level::Resource) => is_among(key, &SCOPES).then_some(Level::Scopes),
            Some(Level::Scope) => (key == b"spans").then_some(Level::Spans),
        };
        if let Some(inner) = inner {
            return Ok(Step::Enter(inner));
        }
        let value = input.value()?;
        match level {
            None => {
                let mut parts = Parts::default();
                read_document(value, spans, &mut parts, builder);
                parts.report(spans, builder);
            }
            Some(Level::Resources) => otlp::read_resource(value, spans, builder),
            Some(Level::Resource) if key == b"resource" => *resource = otlp::resource(value),
            Some(Level::Scopes) => otlp::read_scope(value, resource, spans, builder),
            Some(Level::Scope) if is_among(key, &SCOPE) => *library = value.get("name").whole().into(),
            _ => {}
        }
        Ok(Step::Taken)
    }

    fn take_chunk(&mut self, level: Level, records: &[u8], builder: &mut Builder) -> bool {
        if level != Level::Resources {
            return false;
        }
        for (resource, spans) in decode_each::<Record>(records) {
            spans.into_iter().for_each(|span| self.spans.add_as_it_is(span, &resource, builder));
        }
        true
    }

    fn outline(&self, builder: &Builder) -> Option<Builder> {
        Some(self.spans.outline(builder))
    }

    fn finish(self, builder: &mut Builder) -> Result<(), ImportError> {
        tree::report(self.spans, builder)?;
        refuse_if_empty(builder, ImportError::NoEvents)
    }

    fn peak_bytes(&self) -> u64 {
        self.spans.peak_bytes()
    }
}
