//! speedscope's own JSON: shared frames, and a profile for each thread that is either samples or events.

mod order;

use api::trace::{Interval, MAX_TIME, Metric, Unit};
use json::{Cursor, Stop};
use model::{BeginEnd, Builder, CodeLocation, DiagnosticKind, Event, FrameId, SampleInput, StackId, ThreadId};

use self::order::{FrameEvent, put_in_order};
use crate::{
    endings::{DAMAGED, refuse_if_empty, report_ending},
    error::ImportError,
    frames::{self, ParsedFrame},
    head::contains,
    reader::{Format, Syntax},
    whole::Whole,
};

pub const FORMAT: Format = Format {
    name: "speedscope",
    title: "speedscope JSON",
    syntax: Syntax::Json,
    sniff,
    reader: || Whole::reader(read),
    split: None,
};

const NO_WEIGHT: DiagnosticKind =
    DiagnosticKind::warning("missing-weight", "Samples whose weights are missing are counted with zero weight.");
const NEGATIVE_TIME: DiagnosticKind =
    DiagnosticKind::warning("negative-weight", "Samples with a negative duration are counted with zero weight.");
const NEGATIVE_WEIGHT: DiagnosticKind =
    DiagnosticKind::info("negative-weight-subtracted", "Samples with negative weights are subtracted from the totals.");
const BAD_EVENT: DiagnosticKind =
    DiagnosticKind::warning("bad-event", "Events without a type, a time or a frame were skipped.");
const BAD_TIME: DiagnosticKind =
    DiagnosticKind::warning("time-out-of-range", "Events more than 146 years from time zero were skipped.");

fn sniff(head: &[u8]) -> bool {
    let keys = Cursor::new(head).keys();
    let has = |key: &str| keys.contains(&key.as_bytes());
    let mentions = |text: &str| contains(head, text);
    !has("traceEvents")
        && !has("meta")
        && (has("$schema") && mentions("speedscope")
            || has("shared") && mentions("\"frames\"")
            || has("profiles") && ["\"sampled\"", "\"evented\"", "\"endValue\""].into_iter().any(mentions))
}

/// Where a profile's lists are. They are read last, since the unit and the frames may come after them.
#[derive(Default)]
struct Profile<'a> {
    name: String,
    unit: String,
    start: f64,
    samples: Option<Cursor<'a>>,
    weights: Option<Cursor<'a>>,
    events: Option<Cursor<'a>>,
}

fn read(text: &[u8], builder: &mut Builder) -> Result<(), ImportError> {
    let (mut cursor, mut frames, mut profiles) = (Cursor::new(text), Vec::new(), Vec::new());
    let outcome = cursor.members(&mut |cursor, key| match key {
        b"shared" => cursor.members(&mut |cursor, key| match key {
            b"frames" => cursor.items(&mut |cursor| frame(cursor, builder).map(|frame| frames.push(frame))),
            _ => cursor.skip(),
        }),
        b"profiles" => cursor.items(&mut |cursor| {
            let mut profile = Profile::default();
            let outcome = cursor.members(&mut |cursor, key| profile.member(cursor, key));
            profiles.push(profile);
            outcome
        }),
        _ => cursor.skip(),
    });
    report_ending(outcome, cursor, builder);
    for (place, profile) in (0..).zip(profiles) {
        let (thread, unit) = (builder.lone_thread(place, &profile.name), Unit::named(&profile.unit));
        let mut reporter = Reporter { builder, frames: &frames, thread, unit, weights: Vec::new() };
        let Some(mut list) = profile.events.or(profile.samples) else { continue };
        let read =
            if profile.events.is_some() { reporter.events(&mut list) } else { reporter.samples(&mut list, &profile) };
        if read.is_err() && outcome.is_ok() {
            builder.diagnostics.add(&DAMAGED, list.at as u64, "");
        }
    }
    refuse_if_empty(builder, ImportError::NoSamples)
}

fn frame(cursor: &mut Cursor, builder: &mut Builder) -> Result<FrameId, Stop> {
    let (mut name, mut file, mut line) = Default::default();
    cursor.members(&mut |cursor, key| match key {
        b"name" => cursor.text().map(|text| name = text),
        b"file" => cursor.text().map(|text| file = text),
        b"line" => cursor.real().map(|number| line = number.unwrap_or(0.0) as u32),
        _ => cursor.skip(),
    })?;
    Ok(ParsedFrame {
        name: &name,
        file: &file,
        location: CodeLocation { line, ..CodeLocation::default() },
        ..ParsedFrame::default()
    }
    .frame(builder))
}

impl<'a> Profile<'a> {
    fn member(&mut self, cursor: &mut Cursor<'a>, key: &[u8]) -> Result<(), Stop> {
        match key {
            b"name" => return cursor.text().map(|text| self.name = text),
            b"unit" => return cursor.text().map(|text| self.unit = text),
            b"startValue" => return cursor.real().map(|value| self.start = value.unwrap_or(0.0)),
            b"samples" => self.samples = Some(*cursor),
            b"weights" => self.weights = Some(*cursor),
            b"events" => self.events = Some(*cursor),
            _ => {}
        }
        cursor.skip()
    }
}

struct Reporter<'a> {
    builder: &'a mut Builder,
    frames: &'a [FrameId],
    thread: ThreadId,
    unit: Unit,
    weights: Vec<f64>,
}

impl Reporter<'_> {
    fn frame(&mut self, cursor: &mut Cursor) -> Result<FrameId, Stop> {
        let index = cursor.real()?.filter(|index| *index >= 0.0 && index.fract() == 0.0);
        let known = index.and_then(|index| self.frames.get(index as usize));
        Ok(known.copied().unwrap_or_else(|| frames::unknown(cursor.at as u64, self.builder)))
    }

    /// None if the unit is not one of time.
    fn time(&self, value: f64) -> Option<i64> {
        if let Unit::Time(scale) = self.unit { Some((value * scale).round() as i64) } else { None }
    }

    fn report(&mut self, stack: StackId, interval: Option<Interval>, samples: f64, weight: f64, offset: u64) {
        let (name, unit, weight) = match self.unit {
            Unit::Time(scale) => (Metric::CPU, Unit::NANOSECONDS, (weight * scale).round()),
            Unit::Size(scale) => ("bytes", Unit::BYTES, weight * scale),
            _ => ("weight", Unit::Count, weight),
        };
        let metrics = &mut self.builder.metrics;
        self.weights.clear();
        for (name, unit, weight) in
            (samples > 0.0).then_some((Metric::SAMPLES, Unit::Count, samples)).into_iter().chain([(name, unit, weight)])
        {
            let place = metrics.declare(name, unit);
            if name == Metric::CPU {
                metrics.mark_wall_clock(place);
            }
            self.weights.resize(metrics.list.len(), 0.0);
            self.weights[place] = weight;
            metrics.preferred = if weight == 0.0 { metrics.preferred } else { place };
        }
        self.builder.sample(self.thread, SampleInput { interval, stack, weights: &self.weights, args: None, offset });
    }

    /// Samples weighed in time are laid end to end.
    fn samples(&mut self, list: &mut Cursor, profile: &Profile) -> Result<(), Stop> {
        let mut weights = Vec::new();
        _ = profile.weights.map(|mut list| list.items(&mut |cursor| cursor.real().map(|weight| weights.push(weight))));
        let (is_timed, mut weights, mut position) = (!weights.is_empty(), weights.into_iter(), profile.start);
        self.builder.metadata.has_estimated_times = true;
        list.items(&mut |cursor| {
            let (mut stack, offset) = (StackId::EMPTY, cursor.at as u64);
            cursor
                .items(&mut |cursor| self.frame(cursor).map(|frame| stack = self.builder.stacks.push(stack, frame)))?;
            let mut weight = weights.next().flatten().unwrap_or_else(|| {
                self.builder.diagnostics.add(&NO_WEIGHT, offset, "");
                0.0
            });
            if weight < 0.0 && matches!(self.unit, Unit::Time(_)) {
                self.builder.diagnostics.add(&NEGATIVE_TIME, offset, "");
                weight = 0.0;
            } else if weight < 0.0 {
                self.builder.diagnostics.add(&NEGATIVE_WEIGHT, offset, "");
            }
            let start = position;
            position += weight;
            let times = self.time(start).zip(self.time(position)).filter(|_| is_timed);
            self.report(stack, times.map(|(start, end)| Interval { start, end }.shifted(0)), 1.0, weight, offset);
            Ok(())
        })
    }

    /// Events in time are slices. Others, such as in bytes, weigh the stack that is open between them.
    fn events(&mut self, list: &mut Cursor) -> Result<(), Stop> {
        let mut events = Vec::new();
        let outcome = self.read_events(list, &mut events);
        let (mut stack, mut before, mut last_offset) = (StackId::EMPTY, 0.0, 0);
        for FrameEvent { edge, at, frame, offset } in put_in_order(events, &mut self.builder.diagnostics) {
            match self.time(at) {
                Some(time) => {
                    // The builder orders simultaneous events by their offsets.
                    last_offset = offset.max(last_offset + 1);
                    self.builder.edge(self.thread, Event { time, frame, args: None, offset: last_offset }, edge, None);
                    self.builder.tally.timed += 1;
                }
                None => {
                    if stack != StackId::EMPTY && at > before {
                        self.report(stack, None, 0.0, at - before, offset);
                    }
                    let stacks = &mut self.builder.stacks;
                    let caller = stacks.split(stack).map_or(stack, |(caller, _)| caller);
                    (stack, before) = (if edge == BeginEnd::Begin { stacks.push(stack, frame) } else { caller }, at);
                }
            }
        }
        outcome
    }

    fn read_events(&mut self, list: &mut Cursor, events: &mut Vec<FrameEvent>) -> Result<(), Stop> {
        list.items(&mut |cursor| {
            let (mut edge, mut at, mut frame, offset) = (None, None, None, cursor.at as u64);
            cursor.members(&mut |cursor, key| match key {
                b"type" => cursor.token().map(|token| {
                    edge = [(b"\"O\"", BeginEnd::Begin), (b"\"C\"", BeginEnd::End)]
                        .iter()
                        .find(|kind| token == kind.0)
                        .map(|kind| kind.1)
                }),
                b"at" => cursor.real().map(|value| at = value),
                b"frame" => self.frame(cursor).map(|found| frame = Some(found)),
                _ => cursor.skip(),
            })?;
            let (Some(edge), Some(at), Some(frame)) = (edge, at, frame) else {
                self.builder.diagnostics.add(&BAD_EVENT, offset, "");
                return Ok(());
            };
            if self.time(at).is_some_and(|time| time.unsigned_abs() > MAX_TIME as u64) {
                self.builder.diagnostics.add(&BAD_TIME, offset, "");
            } else {
                events.push(FrameEvent { edge, at, frame, offset });
            }
            Ok(())
        })
    }
}
