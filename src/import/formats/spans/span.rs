//! A span, whichever way it was written.

use std::{borrow::Cow, hash::BuildHasher};

use api::trace::{Color, Interval, MAX_TIME, Operation};
use foldhash::{HashMap, HashSet, fast::FixedState};
use json::{Value, contents, quoted};
use model::{
    ArgsId, BeginEnd, Builder, Category, CustomTrackId, DiagnosticKind, Event, FrameId, RecordedId, StringId,
    TrackDescriptor, TrackParent,
};

use serde::{Deserialize, Serialize};

use super::args::Args;
use crate::{
    frames::ParsedFrame,
    outline::{MAX_MOMENTS, outline},
};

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
    let [trace, span] = trace_and_span.map(|id| {
        let digits = id[id.len().saturating_sub(16)..].iter().skip_while(|&&digit| digit == b'0');
        digits.fold(0u128, |bytes, digit| bytes << 8 | u128::from(digit.to_ascii_lowercase()))
    });
    (span != 0).then(|| FixedState::default().hash_one((trace, span)))
}

/// The process that spans come from.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Resource {
    pub service: String,
    /// Its attributes as JSON. They say nothing of what a span does.
    #[serde(with = "serde_bytes")]
    pub json: Vec<u8>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct ParsedSpan {
    pub id: Option<u64>,
    pub parent: Option<u64>,
    /// Spans that it follows from, other than its parent.
    pub flows: Vec<u64>,
    /// Its parent started it, and did not wait for it.
    pub follows: bool,
    pub name: String,
    /// Such as "client", in lower case.
    pub kind: Cow<'static, str>,
    /// It has the id of the span that called it, as Zipkin's servers do.
    pub is_shared: bool,
    pub start: Option<i64>,
    pub end: Option<i64>,
    pub is_error: bool,
    pub args: Args,
    /// Each with its time and its name.
    pub events: Vec<(Option<i64>, String, Args)>,
    pub offset: u64,
}

impl ParsedSpan {
    pub fn with_template(mut self) -> Self {
        self.args.add(
            br#""template""#,
            self.args.template(&self.name).map_or(String::new(), |text| quoted(&text)).as_bytes(),
        );
        self
    }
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

#[derive(Default)]
pub struct Spans {
    pub list: Vec<Span>,
    services: HashMap<StringId, (CustomTrackId, Color)>,
    /// By a hash of the track, the name, the kind, and whether the span has failed.
    frames: HashMap<u64, FrameId>,
    /// A hash for each span.
    seen: HashSet<u64>,
}

impl Spans {
    pub fn outline(&self, builder: &Builder) -> Builder {
        let spans = self.list.iter().step_by(self.list.len() / MAX_MOMENTS + 1);
        let frames = &builder.frame_table;
        outline(spans.map(|span| {
            (frames.text(frames.location(span.frame).library).into(), span.interval.start, frames.name(span.frame))
        }))
    }

    pub fn peak_bytes(&self) -> u64 {
        400 * self.list.len() as u64
    }

    fn service(&mut self, name: &str, builder: &mut Builder) -> (CustomTrackId, Color) {
        let count = self.services.len();
        let name = builder.frame_table.intern_string(if name.is_empty() { "(unknown service)" } else { name });
        *self.services.entry(name).or_insert_with(|| {
            let (track, process) = (builder.add_custom_track(), builder.process(RecordedId::Text(name)));
            let descriptor = TrackDescriptor::new(TrackParent::Process(process), builder.frame_table.text(name));
            builder.place_custom_track(track, descriptor);
            (track, Category::service(count).color)
        })
    }

    pub fn add(&mut self, parsed: ParsedSpan, resource: &Resource, builder: &mut Builder) {
        self.add_as_it_is(parsed.with_template(), resource, builder);
    }

    pub fn add_as_it_is(
        &mut self,
        parsed: ParsedSpan,
        Resource { service, json: resource }: &Resource,
        builder: &mut Builder,
    ) {
        let ParsedSpan {
            id,
            parent,
            flows,
            follows,
            name,
            kind,
            is_shared,
            start,
            end,
            is_error,
            mut args,
            events,
            offset,
        } = parsed;
        let usable = |time: Option<i64>| time.filter(|time| (0..=MAX_TIME).contains(time));
        let Some(start) = usable(start) else { return builder.diagnostics.add(&BAD_TIME, offset, &name) };
        let end = usable(end).filter(|&end| end >= start).unwrap_or_else(|| {
            builder.diagnostics.add(&NO_END, offset, &name);
            start
        });
        let (track, color) = self.service(service, builder);
        let label = FixedState::default().hash_one((track, &name, &kind));
        if id.is_some_and(|id| !self.seen.insert(FixedState::default().hash_one((id, label, start, end)))) {
            return builder.diagnostics.add(&REPEATED, offset, &name);
        }
        // The service stands for its library, so that a `GET` in one is not the `GET` in another.
        let frame = |name: &str, category: &str, color, builder: &mut Builder| {
            ParsedFrame { name, category, library: service, color: Some(color), ..ParsedFrame::default() }
                .frame(builder)
        };
        let mut exception = Vec::new();
        for (time, name, args) in events {
            let json = args.into_json();
            if name == "exception" && exception.is_empty() {
                exception.clone_from(&json);
            }
            let Some(time) = usable(time) else {
                builder.diagnostics.add(&BAD_TIME, offset, &name);
                continue;
            };
            let frame = frame(&name, "event", if name == "exception" { Category::ERROR.color } else { color }, builder);
            let args = (!json.is_empty()).then(|| builder.args.add(&json));
            builder.declared_edge(track, 0, Event { time, frame, args, offset }, BeginEnd::Instant);
        }
        let (category, color) = if is_error { ("error", Category::ERROR.color) } else { (&*kind, color) };
        let frame =
            *self.frames.entry(label ^ u64::from(is_error)).or_insert_with(|| frame(&name, category, color, builder));
        if args.is_query {
            builder.frame_table.set_operation(frame, Operation::Query);
        } else if kind == "client" && builder.frame_table.get(frame).operation == Operation::Other {
            builder.frame_table.set_operation(frame, Operation::Request);
        }

        args.add(br#""exception""#, &exception);
        args.add(br#""resource""#, resource);
        args.add(br#""service""#, quoted(service).as_bytes());
        let (args, interval) = (builder.args.add(&args.into_json()), Interval { start, end });
        let (is_server, follows) = (kind == "server" || is_shared, follows || kind == "consumer");
        self.list.push(Span { id, parent, flows, track, is_server, follows, interval, frame, args, offset });
    }

    pub fn rank_services(&self, builder: &mut Builder) {
        let mut starts = HashMap::<CustomTrackId, i64>::default();
        for span in &self.list {
            let start = starts.entry(span.track).or_insert(i64::MAX);
            *start = span.interval.start.min(*start);
        }
        for (&name, (track, _)) in &self.services {
            let process = builder.process(RecordedId::Text(name));
            builder.rank_process(process, starts[track]);
        }
    }
}

/// From a number of microseconds.
pub fn nanoseconds(microseconds: Value) -> Option<i64> {
    json::parse_scaled(contents(microseconds.whole())).map(|scaled| scaled.round())
}
