//! One of Jaeger's traces: spans that name their parents among their references, and a table of processes.

use foldhash::HashMap;
use json::{Object, Value};

use model::Builder;

use super::{
    args::Args,
    span::{ParsedSpan, Resource, Spans, id, nanoseconds},
};

/// Keys and their values.
struct Tags<'a>(Vec<(Value<'a>, Value<'a>)>);

impl<'a> Tags<'a> {
    fn of(list: Value<'a>) -> Self {
        Self(list.items().map(Value::object).map(|object| (object.get("key"), object.get("value"))).collect())
    }

    fn get(&self, key: &str) -> Value<'a> {
        self.0
            .iter()
            .find(|&&(name, _)| json::contents(name.token) == key.as_bytes())
            .map(|&(_, value)| value)
            .unwrap_or_default()
    }

    fn args(&self) -> Args {
        let mut args = Args::default();
        self.0.iter().for_each(|(key, value)| args.add(key.whole(), value.whole()));
        args
    }
}

fn process(process: Value) -> Resource {
    Resource { service: process.get("serviceName").text(), json: Tags::of(process.get("tags")).args().into_json() }
}

pub fn read(trace: &Object, spans: &mut Spans, builder: &mut Builder) {
    let processes: HashMap<_, _> =
        trace.get("processes").object().0.into_iter().map(|(id, fields)| (id, process(fields))).collect();
    for value in trace.get("spans").items().filter(|value| value.damage.is_none()) {
        let span = value.object();
        let listed = processes.get(json::contents(span.get("processID").token));
        let resource = listed.cloned().unwrap_or_else(|| process(span.get("process")));
        spans.add(ParsedSpan { offset: value.offset as u64, ..draft(&span) }, &resource, builder);
    }
}

fn draft(span: &Object) -> ParsedSpan {
    let (trace, tags, start) = (span.get("traceID"), Tags::of(span.get("tags")), nanoseconds(span.get("startTime")));
    let references: Vec<_> = span.get("references").items().map(Value::object).collect();
    let target = |object: &Object| id(object.get("traceID"), object.get("spanID"));
    let in_trace = || references.iter().filter(|object| target(object) == id(trace, object.get("spanID")));
    let parent = in_trace().find(|object| object.get("refType").text() == "CHILD_OF").or_else(|| in_trace().next());
    let follows = parent.is_some_and(|object| object.get("refType").text() == "FOLLOWS_FROM");
    let parent = parent.and_then(target).or_else(|| id(trace, span.get("parentSpanID")));
    let event = |log: Object| {
        let fields = Tags::of(log.get("fields"));
        let name = ["event", "message"].into_iter().map(|key| fields.get(key).text()).find(|text| !text.is_empty());
        (nanoseconds(log.get("timestamp")), name.unwrap_or("log".into()), fields.args())
    };
    let mut args = tags.args();
    args.named("trace_id", trace.whole());
    args.named("span_id", span.get("spanID").whole());
    ParsedSpan {
        id: id(trace, span.get("spanID")),
        parent,
        follows,
        flows: references.iter().filter_map(target).filter(|&other| Some(other) != parent).collect(),
        name: span.get("operationName").text(),
        kind: tags.get("span.kind").text().into(),
        start,
        end: start.zip(nanoseconds(span.get("duration"))).and_then(|(start, length)| start.checked_add(length)),
        is_error: tags.get("error").is_true() || tags.get("otel.status_code").text() == "ERROR",
        events: span.get("logs").items().map(Value::object).map(event).collect(),
        args,
        ..ParsedSpan::default()
    }
}
