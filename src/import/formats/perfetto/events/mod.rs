//! `TrackEvent`: slices, instants, counters' values and flows.

mod kinds;
mod legacy;

use model::{BeginEnd, Binding, Builder, DiagnosticKind, Event, FlowPhase, FrameId, InstantScope, StringId};

use self::kinds::{BAD_COUNTER, BEGIN, COUNTER, END, INSTANT};
use super::{
    annotations::{self, Json},
    clocks::MONOTONIC,
    context::Context,
    sequence::{Table, UNKNOWN_ID},
    tracks::{Destination, Tracks},
    unread::Kind,
};
use crate::wire::{self, Decoded, Value, each};

const TIME_STEP: u64 = 1;
const THREAD_TIME_STEP: u64 = 2;
const CATEGORY_IDS: u64 = 3;
const ANNOTATIONS: u64 = 4;
const TASK: u64 = 5;
const LEGACY: u64 = 6;
const TYPE: u64 = 9;
const NAME_ID: u64 = 10;
const TRACK: u64 = 11;
const WHOLE_VALUES: u64 = 12;
const ABSOLUTE_TIME: u64 = 16;
const ABSOLUTE_THREAD_TIME: u64 = 17;
const LOG_MESSAGE: u64 = 21;
const CATEGORIES: u64 = 22;
const NAME: u64 = 23;
const WHOLE_VALUE: u64 = 30;
const WHOLE_TRACKS: u64 = 31;
const SOURCE: u64 = 33;
const SOURCE_ID: u64 = 34;
const OLD_FLOWS: u64 = 36;
const OLD_LAST_FLOWS: u64 = 42;
const REAL_VALUE: u64 = 44;
const REAL_TRACKS: u64 = 45;
const REAL_VALUES: u64 = 46;
const FLOWS: u64 = 47;
const LAST_FLOWS: u64 = 48;
const COUNTER_ARGS: DiagnosticKind =
    DiagnosticKind::info("counter-args", "The args and flows of counter events are not shown.");

#[derive(Default)]
struct Fields<'a> {
    kind: u64,
    track: Option<u64>,
    name: Value<'a>,
    value: Option<f64>,
    legacy: &'a [u8],
    microseconds: Option<i64>,
    thread_microseconds: Option<i64>,
    has_inline_categories: bool,
}

/// An event's lists, which are kept from one to the next for their room.
#[derive(Default)]
pub struct Events {
    category_ids: Vec<u64>,
    flows: Vec<(u64, FlowPhase)>,
    /// The whole ones, and the real ones.
    values: [Vec<f64>; 2],
    counter_tracks: [Vec<u64>; 2],
    args: Json,
    nameless: Option<FrameId>,
}

impl Events {
    #[inline(always)]
    fn decode<'a>(&mut self, event: &'a [u8], fields: &mut Fields<'a>, context: &mut Context) -> Decoded {
        let Self { category_ids, flows, values, counter_tracks, args, .. } = self;
        category_ids.clear();
        flows.clear();
        values.iter_mut().for_each(Vec::clear);
        counter_tracks.iter_mut().for_each(Vec::clear);
        args.clear();
        each(
            event,
            #[inline(always)]
            |number, value| {
                match number {
                    TYPE => fields.kind = value.uint()?,
                    TRACK => fields.track = Some(value.uint()?),
                    NAME_ID | NAME => fields.name = Value::of(value),
                    CATEGORY_IDS => value.each_varint(|id| category_ids.push(id))?,
                    CATEGORIES => fields.has_inline_categories = true,
                    WHOLE_VALUE => fields.value = Some(value.int()? as f64),
                    REAL_VALUE => fields.value = Some(value.real()?),
                    WHOLE_VALUES => value.each_varint(|number| values[0].push(number as i64 as f64))?,
                    REAL_VALUES => value.each_fixed64(|bits| values[1].push(f64::from_bits(bits)))?,
                    WHOLE_TRACKS | REAL_TRACKS => {
                        value.each_varint(|uuid| counter_tracks[usize::from(number == REAL_TRACKS)].push(uuid))?
                    }
                    FLOWS => value.each_fixed64(|id| flows.push((id, FlowPhase::Step)))?,
                    LAST_FLOWS => value.each_fixed64(|id| flows.push((id, FlowPhase::Stop)))?,
                    OLD_FLOWS => value.each_varint(|id| flows.push((id, FlowPhase::Step)))?,
                    OLD_LAST_FLOWS => value.each_varint(|id| flows.push((id, FlowPhase::Stop)))?,
                    ANNOTATIONS => annotations::add(value.bytes()?, context.sequence, args)?,
                    TASK => annotations::add_task(value.bytes()?, context.sequence, args)?,
                    SOURCE | SOURCE_ID => annotations::add_source("source", Value::of(value), context.sequence, args)?,
                    LOG_MESSAGE => annotations::add_log_message(value.bytes()?, context.sequence, args)?,
                    LEGACY => fields.legacy = value.bytes()?,
                    ABSOLUTE_TIME => fields.microseconds = Some(value.int()?),
                    ABSOLUTE_THREAD_TIME => fields.thread_microseconds = Some(value.int()?),
                    THREAD_TIME_STEP => {
                        let clock = &mut context.sequence.thread_microseconds;
                        *clock = clock.wrapping_add(value.int()?);
                        fields.thread_microseconds = Some(*clock);
                    }
                    TIME_STEP => {
                        let step = value.int()?;
                        context.sequence.microseconds =
                            context.sequence.microseconds.map(|time| time.wrapping_add(step));
                        fields.microseconds = context.sequence.microseconds;
                    }
                    _ => context.unread.add(Kind::Argument, number, context.offset),
                }
                Ok(())
            },
        )
    }

    #[inline(always)]
    fn frame(&mut self, event: &[u8], fields: &Fields, context: &mut Context) -> FrameId {
        if !fields.name.is_there() && fields.legacy.is_empty() {
            let frame_table = &mut context.builder.frame_table;
            return *self.nameless.get_or_insert_with(|| frame_table.intern(StringId::EMPTY, StringId::EMPTY, None));
        }
        let categories = self
            .category_ids
            .iter()
            .fold(0u64, |hash, id| (hash ^ id).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let name = fields.name.number.filter(|_| !fields.has_inline_categories);
        if let Some(&(known, frame)) = name.and_then(|name| context.sequence.event_frames.get(name))
            && known == categories
        {
            return frame;
        }
        let frame = self.new_frame(event, fields.name, context);
        name.and_then(|name| context.sequence.event_frames.insert(name, (categories, frame)));
        frame
    }

    #[inline(never)]
    fn new_frame(&self, event: &[u8], name: Value, Context { sequence, builder, offset, .. }: &mut Context) -> FrameId {
        let mut text = |table, id: u64| {
            sequence.text(table, Value { number: Some(id), bytes: None }).unwrap_or_else(|| {
                builder.diagnostics.add(&UNKNOWN_ID, *offset, "");
                "(unknown)".into()
            })
        };
        let name = name.number.filter(|&id| id != 0).map_or(name.text(), |id| text(Table::Names, id));
        let interned = self.category_ids.iter().map(|&id| text(Table::Categories, id));
        let categories: Vec<_> = interned.chain(wire::repeated(event, CATEGORIES).map(Value::text)).collect();
        builder.frame_table.named(&name, &categories.join(","), None)
    }

    #[inline(never)]
    pub fn take(&mut self, bytes: &[u8], tracks: &mut Tracks, context: &mut Context) -> Decoded {
        let mut fields = Fields::default();
        self.decode(bytes, &mut fields, context)?;
        let stamp =
            fields.microseconds.map(|time| (MONOTONIC, time.saturating_mul(1000))).filter(|_| context.stamp.is_none());
        let Some(time) = context.time(stamp.or(context.stamp)) else { return Ok(()) };
        if !fields.name.is_there() && !fields.legacy.is_empty() {
            fields.name = legacy::name(fields.legacy)?;
        }
        let (frame, offset) = (self.frame(bytes, &fields, context), context.offset);
        let Context { sequence, builder, .. } = context;
        let mut thread_clock = fields.thread_microseconds.map(|time| time.saturating_mul(1000));
        for (values, (own, usual)) in self.values.iter().zip(self.counter_tracks.iter().zip(&sequence.counter_tracks)) {
            for (place, &value) in values.iter().enumerate() {
                match if own.is_empty() { usual } else { own }.get(place) {
                    Some(&uuid) => {
                        let clock = tracks.reading(uuid, (time, value), &mut sequence.counter_values, offset, builder);
                        thread_clock = clock.or(thread_clock);
                    }
                    None => builder.diagnostics.add(&BAD_COUNTER, offset, ""),
                }
            }
        }
        let uuid = fields.track.or(sequence.default_track).filter(|&uuid| uuid != 0);
        builder.tally.timed += 1;
        if fields.kind == COUNTER {
            match uuid.zip(fields.value) {
                Some((uuid, value)) => {
                    tracks.reading(uuid, (time, value), &mut sequence.counter_values, offset, builder);
                }
                None => builder.diagnostics.add(&BAD_COUNTER, offset, ""),
            }
            if !self.args.text().is_empty() || !self.flows.is_empty() {
                builder.diagnostics.add(&COUNTER_ARGS, offset, "");
            }
            return Ok(());
        }

        // Track 0 is the global track for an event that has a type. The SDK gives it to all legacy events.
        let is_of_writer = uuid.is_none() && (fields.track.is_none() || fields.kind == 0);
        let destination = match is_of_writer.then(|| tracks.writer(sequence)).flatten() {
            Some(thread) => Destination::Thread(thread),
            None => tracks.destination(uuid.unwrap_or(0), builder.frame_table.get(frame).name, time, builder),
        };
        let event = Event { time, frame, args: self.args.store(offset, builder), offset };
        // A legacy event may be a whole slice, so it decides for itself.
        if let (Destination::Thread(thread), Some(clock), BEGIN | END, []) =
            (destination, thread_clock, fields.kind, fields.legacy)
        {
            builder.thread_clock(thread.id, event, clock);
        }
        match fields.kind {
            _ if !fields.legacy.is_empty() => {
                let place = legacy::LegacyTarget { destination, track: uuid, thread_clock };
                legacy::take(fields.legacy, fields.kind, event, place, tracks, &self.args, context)?
            }
            BEGIN => destination.edge(event, BeginEnd::Begin, builder),
            // An end closes the innermost slice, whatever it calls itself.
            END => destination.edge(
                Event { frame: self.frame(bytes, &Fields::default(), context), ..event },
                BeginEnd::End,
                context.builder,
            ),
            INSTANT => destination.edge(event, BeginEnd::Instant, builder),
            kind => context.unread.add(Kind::EventType, kind, offset),
        }
        self.flows.iter().for_each(|&(id, phase)| destination.carry(event, id, phase, context.builder));
        Ok(())
    }
}

impl Destination {
    #[inline(always)]
    fn edge(self, event: Event, edge: BeginEnd, builder: &mut Builder) {
        match self {
            Self::Thread(thread) if edge == BeginEnd::Instant => {
                builder.instant(InstantScope::Thread(thread.id), event)
            }
            Self::Thread(thread) => builder.edge(thread.id, event, edge, None),
            Self::Declared(track, async_id) => builder.declared_edge(track, async_id, event, edge),
        }
    }

    fn carry(self, event: Event, id: u64, phase: FlowPhase, builder: &mut Builder) {
        match self {
            Self::Thread(thread) => builder.flow_point(thread.id, event, id, phase, Binding::Carrier),
            Self::Declared(track, _) => builder.declared_flow_point(track, event, id, phase),
        }
    }
}
