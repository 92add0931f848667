//! A span, whichever way it was written.

use std::hash::BuildHasher;

use api::trace::{Color, Interval, MAX_TIME, Operation};
use foldhash::{HashMap, HashSet, fast::FixedState};
use json::{Value, contents, quoted};
use model::{
    ArgsId, BeginEnd, Builder, Category, CustomTrackId, DiagnosticKind, Event, FrameId, RecordedId, StringId,
    TrackDescriptor, TrackParent,
};

use super::literals;
use crate::frames::ParsedFrame;

const BAD_TIME: DiagnosticKind =
    DiagnosticKind::warning("bad-time", "Spans and their events that have no usable time were skipped.");
const NO_END: DiagnosticKind = DiagnosticKind::warning(
    "bad-duration",
    "Spans that have no end, or end before they start, are shown with zero duration.",
);
pub const REPEATED: DiagnosticKind =
    DiagnosticKind::info("repeated-span", "Spans that the file has more than once are counted once.");

/// The hash of a span's id and its trace's. Writers differ in case, in leading zeros, and in how much of a trace's id they keep.
pub fn id(trace: Value, span: Value) -> Option<u64> {
    id_of_digits([trace, span].map(|value| contents(value.whole())))
}

pub fn id_of_digits(trace_and_span: [&[u8]; 2]) -> Option<u64> {
    let plain = |id: &[u8]| {
        let digits = id[id.len().saturating_sub(16)..].iter().skip_while(|&&digit| digit == b'0');
        digits.map(u8::to_ascii_lowercase).collect::<Vec<_>>()
    };
    let [trace, span] = trace_and_span.map(plain);
    (!span.is_empty()).then(|| FixedState::default().hash_one((trace, span)))
}

/// Members of a JSON object.
#[derive(Clone, Default)]
pub struct Args(Vec<u8>);

impl Args {
    /// `key` is a string with its quotes. A value that is empty is left out.
    pub fn add(&mut self, key: &[u8], json: &[u8]) {
        if key.starts_with(b"\"") && !json.is_empty() {
            self.0.extend([b",", key, b":", json].into_iter().flatten());
        }
    }

    /// OpenTelemetry's and OpenTracing's conventions start the attributes of a query so.
    fn describe_a_query(&self) -> bool {
        [&b",\"db."[..], b",\"sql.query\""].iter().any(|key| memchr::memmem::find(&self.0, key).is_some())
    }

    /// The value of the first of these keys that has a string.
    fn text(&self, keys: &[&str]) -> Option<String> {
        keys.iter().find_map(|key| {
            let start = memchr::memmem::find(&self.0, key.as_bytes())? + key.len();
            Some(Value::first_in(&self.0[start..], 0)?.text()).filter(|text| !text.is_empty())
        })
    }

    /// What a span does, without the ids and values that differ from call to call. None if its name says as much.
    fn template(&self, name: &str) -> Option<String> {
        const STATEMENTS: [&str; 3] = [",\"db.query.text\":", ",\"db.statement\":", ",\"sql.query\":"];
        const URLS: [&str; 6] = [
            ",\"http.route\":",
            ",\"url.full\":",
            ",\"http.url\":",
            ",\"url.path\":",
            ",\"http.target\":",
            ",\"http.path\":",
        ];
        let template = match self.text(&STATEMENTS) {
            Some(statement) => literals::statement(&statement),
            None if self.describe_a_query() => literals::statement(name),
            None if name.contains('/') => literals::url(name),
            None => format!("{name} {}", literals::url(&self.text(&URLS)?)),
        };
        Some(template).filter(|template| template != name)
    }

    pub fn named(&mut self, key: &str, json: &[u8]) {
        self.add(quoted(key).as_bytes(), json);
    }

    /// Empty if it has no members.
    pub fn json(&self) -> Vec<u8> {
        self.0.get(1..).map_or(Vec::new(), |members| [b"{", members, b"}"].concat())
    }
}

#[derive(Default)]
pub struct ParsedSpan {
    pub id: Option<u64>,
    pub parent: Option<u64>,
    /// Spans that it follows from, other than its parent.
    pub flows: Vec<u64>,
    /// Its parent started it, and did not wait for it.
    pub follows: bool,
    pub service: String,
    pub name: String,
    /// Such as "client", in lower case.
    pub kind: String,
    /// It has the id of the span that called it, as Zipkin's servers do.
    pub is_shared: bool,
    pub start: Option<i64>,
    pub end: Option<i64>,
    pub is_error: bool,
    pub args: Args,
    /// Each with its time and its name.
    pub events: Vec<(Option<i64>, String, Args)>,
    /// The attributes of its process, as JSON. They say nothing of what the span does.
    pub resource: Vec<u8>,
    pub offset: usize,
}

pub struct Span {
    pub id: Option<u64>,
    pub parent: Option<u64>,
    pub flows: Vec<u64>,
    pub track: CustomTrackId,
    pub is_server: bool,
    pub follows: bool,
    pub interval: Interval,
    pub frame: FrameId,
    pub args: ArgsId,
    pub offset: u64,
}

pub struct Spans<'a> {
    pub builder: &'a mut Builder,
    pub list: Vec<Span>,
    services: HashMap<StringId, (CustomTrackId, Color)>,
    /// A hash for each span.
    seen: HashSet<u64>,
}

impl<'a> Spans<'a> {
    pub fn new(builder: &'a mut Builder) -> Self {
        Self { builder, list: Vec::new(), services: HashMap::default(), seen: HashSet::default() }
    }

    fn service(&mut self, name: &str) -> (CustomTrackId, Color) {
        let (builder, count) = (&mut *self.builder, self.services.len());
        let name = builder.frame_table.intern_string(if name.is_empty() { "(unknown service)" } else { name });
        *self.services.entry(name).or_insert_with(|| {
            let (track, process) = (builder.add_custom_track(), builder.process(RecordedId::Text(name)));
            let descriptor = TrackDescriptor::new(TrackParent::Process(process), builder.frame_table.text(name));
            builder.place_custom_track(track, descriptor);
            (track, Category::service(count).color)
        })
    }

    /// The service stands for its library, so that a `GET` in one is not the `GET` in another.
    fn frame(&mut self, name: &str, category: &str, service: &str, color: Color) -> FrameId {
        ParsedFrame { name, category, library: service, color: Some(color), ..ParsedFrame::default() }
            .frame(self.builder)
    }

    pub fn add(&mut self, draft: ParsedSpan) {
        let ParsedSpan {
            id,
            parent,
            flows,
            follows,
            service,
            name,
            kind,
            is_shared,
            start,
            end,
            is_error,
            mut args,
            events,
            resource,
            offset,
        } = draft;
        let (offset, usable) = (offset as u64, |time: Option<i64>| time.filter(|time| (0..=MAX_TIME).contains(time)));
        let Some(start) = usable(start) else { return self.builder.diagnostics.add(&BAD_TIME, offset, &name) };
        let end = usable(end).filter(|&end| end >= start).unwrap_or_else(|| {
            self.builder.diagnostics.add(&NO_END, offset, &name);
            start
        });
        let (track, color) = self.service(&service);
        if id.is_some_and(|id| !self.seen.insert(FixedState::default().hash_one((id, track, &kind, &name, start, end))))
        {
            return self.builder.diagnostics.add(&REPEATED, offset, &name);
        }
        let mut exceptions = Args::default();
        for (time, name, args) in events {
            if name == "exception" && exceptions.0.is_empty() {
                exceptions.named(&name, &args.json());
            }
            let Some(time) = usable(time) else {
                self.builder.diagnostics.add(&BAD_TIME, offset, &name);
                continue;
            };
            let frame =
                self.frame(&name, "event", &service, if name == "exception" { Category::ERROR.color } else { color });
            let args = Some(args.json()).filter(|text| !text.is_empty()).map(|json| self.builder.args.add(&json));
            self.builder.declared_edge(track, 0, Event { time, frame, args, offset }, BeginEnd::Instant);
        }
        let frame = if is_error {
            self.frame(&name, "error", &service, Category::ERROR.color)
        } else {
            self.frame(&name, &kind, &service, color)
        };
        if args.describe_a_query() {
            self.builder.frame_table.set_operation(frame, Operation::Query);
        } else if kind == "client" && self.builder.frame_table.get(frame).operation == Operation::Other {
            self.builder.frame_table.set_operation(frame, Operation::Request);
        }
        args.named("template", args.template(&name).map_or(String::new(), |text| quoted(&text)).as_bytes());
        args.0.extend(exceptions.0);
        args.named("resource", &resource);
        args.named("service", quoted(&service).as_bytes());
        let (args, interval) = (self.builder.args.add(&args.json()), Interval { start, end });
        let (is_server, follows) = (kind == "server" || is_shared, follows || kind == "consumer");
        self.list.push(Span { id, parent, flows, track, is_server, follows, interval, frame, args, offset });
    }

    /// Services stand in the order in which they are first at work.
    pub fn rank_services(&mut self) {
        let mut starts = HashMap::<CustomTrackId, i64>::default();
        for span in &self.list {
            let start = starts.entry(span.track).or_insert(i64::MAX);
            *start = span.interval.start.min(*start);
        }
        for (&name, (track, _)) in &self.services {
            let process = self.builder.process(RecordedId::Text(name));
            self.builder.rank_process(process, starts[track]);
        }
    }
}

/// From a number of microseconds.
pub fn nanoseconds(microseconds: Value) -> Option<i64> {
    json::parse_scaled(contents(microseconds.whole())).map(|scaled| scaled.round())
}
