//! `LegacyEvent`: an event of one of the Trace Event format's phases.

use std::hash::BuildHasher;

use api::trace::MAX_TIME;
use foldhash::fast::FixedState;
use json::{contents, members, parse_real, to_text};
use model::{
    AsyncId, BeginEnd, Binding, Builder, Deferred, DiagnosticKind, Event, FlowPhase, InstantScope, ProcessId,
    RecordedId,
};

use super::kinds::{BAD_COUNTER, BEGIN, END, INSTANT};
use crate::{
    formats::{
        perfetto::{
            annotations::Json,
            context::Context,
            processes::Identified,
            tracks::{Destination, Tracks},
            unread::Kind,
        },
        trace_event::profiles,
    },
    wire::{Decoded, Value, decode},
};

const GLOBAL: u64 = 1;
const OF_PROCESS: u64 = 2;

const NO_ID: DiagnosticKind = DiagnosticKind::warning(
    "legacy-without-id",
    "Async and flow events without an id were paired by name within their process.",
);

/// Where the event that holds a legacy one would go by itself.
pub struct LegacyTarget {
    pub destination: Destination,
    pub track: Option<u64>,
    /// The CPU time that its writer had used.
    pub thread_clock: Option<i64>,
}

pub fn name(legacy: &[u8]) -> Decoded<Value<'_>> {
    decode!(legacy => name_id = 1);
    Ok(name_id)
}

/// `kind` is the type of the event that holds it.
#[inline(never)]
pub fn take(
    legacy: &[u8],
    kind: u64,
    event: Event,
    place: LegacyTarget,
    tracks: &Tracks,
    args: &Json,
    context: &mut Context,
) -> Decoded {
    decode!(legacy => phase = 2, duration = 3, thread_duration = 4, unscoped_id = 6, id_scope = 7, bind_id = 8, local_id = 10, global_id = 11,
        is_enclosed = 12, direction = 13, scope = 14, pid = 18, tid = 19);
    let builder = &mut *context.builder;
    let mut to = place.destination;
    let mut thread = if let Destination::Thread(thread) = to { Some(thread) } else { tracks.writer(context.sequence) };
    if pid.is_there() || tid.is_there() {
        let pid = pid.number.map_or(thread.map_or(0, |thread| thread.pid), |_| pid.int());
        to = Destination::Thread(*thread.insert(Identified::new(pid, tid.number.map_or(pid, |_| tid.int()), builder)));
    }
    let of_track = place.track.filter(|_| matches!(to, Destination::Declared(..)));
    let process = of_track.and_then(|uuid| tracks.process_of(uuid, builder));
    let process = process.unwrap_or_else(|| builder.process(RecordedId::Number(thread.map_or(0, |thread| thread.pid))));
    let (frame, shared_id) = (builder.frame_table.get(event.frame), unscoped_id.number.or(global_id.number));
    let given_id = shared_id.or(local_id.number);
    let id = (given_id, shared_id.is_none().then_some(process));
    let hash = |name| FixedState::default().hash_one((id, id_scope.message(), frame.category, name));
    let phase = match kind {
        _ if phase.is_there() => phase.uint() as u8,
        BEGIN => b'B',
        END => b'E',
        INSTANT => b'i',
        _ => 0,
    };
    if b"benSFTpstf".contains(&phase) && given_id.is_none() {
        builder.diagnostics.add(&NO_ID, event.offset, builder.frame_table.text(frame.name));
    }
    let edge = match phase {
        b'B' | b'b' | b'S' => BeginEnd::Begin,
        b'E' | b'e' | b'F' => BeginEnd::End,
        b'T' | b'p' => BeginEnd::Step,
        _ => BeginEnd::Instant,
    };
    match (phase, to, place.thread_clock) {
        (b'B' | b'E', Destination::Thread(thread), Some(clock)) => builder.thread_clock(thread.id, event, clock),
        (b'X', Destination::Thread(thread), _) if thread_duration.is_there() => {
            builder.thread_duration(thread.id, event, thread_duration.int().saturating_mul(1000))
        }
        _ => {}
    }
    match (phase, to) {
        (b'X', _) => {
            let end = event.time.saturating_add(duration.int().max(0).saturating_mul(1000)).min(MAX_TIME);
            match to {
                Destination::Thread(thread) => {
                    builder.slice(thread.id, event, Some(end).filter(|_| duration.int() >= 0))
                }
                Destination::Declared(track, async_id) => builder.declared_slice(track, async_id, event, end),
            }
        }
        (b'i' | b'I', _) if scope.uint() == GLOBAL => builder.instant(InstantScope::Global, event),
        (b'i' | b'I', _) if scope.uint() == OF_PROCESS => builder.instant(InstantScope::Process(process), event),
        (b'B' | b'E' | b'i' | b'I' | b'R', _) => to.edge(event, edge, builder),
        (b'b' | b'e' | b'n', _) => builder.async_edge(AsyncId { id: hash(None), process }, event, edge),
        // The old kind never nests, so there the name is part of the id.
        (b'S' | b'F' | b'T' | b'p', _) => {
            builder.async_edge(AsyncId { id: hash(Some(frame.name)), process }, event, edge)
        }
        (b's' | b't' | b'f', Destination::Thread(thread)) => {
            let (phase, binding) = match phase {
                b's' => (FlowPhase::Start, Binding::Enclosing),
                b't' => (FlowPhase::Step, Binding::Enclosing),
                _ => (FlowPhase::End, if is_enclosed.uint() != 0 { Binding::Enclosing } else { Binding::Next }),
            };
            builder.flow_point(thread.id, event, hash(None), phase, binding);
        }
        (b'P', _)
            if let Some(thread) = thread
                && profiles::is_part_name(builder.frame_table.text(frame.name)) =>
        {
            builder.deferred.push(Deferred { thread: thread.id, event, id: given_id.unwrap_or(0) })
        }
        (b'C', _) => counter(event, given_id, process, args, builder),
        (b'M', _) => {
            let name = members(args.text()).next().map(|(_, name)| builder.frame_table.intern_string(&to_text(name)));
            match (builder.frame_table.text(frame.name), name, thread) {
                ("thread_name", Some(name), Some(thread)) => builder.name_thread(thread.id, name),
                ("process_name", Some(name), _) => builder.name_process(process, name),
                _ => context.unread.add(Kind::Phase, phase.into(), event.offset),
            }
        }
        _ => context.unread.add(Kind::Phase, phase.into(), event.offset),
    }
    let carried = [None, Some(FlowPhase::End), Some(FlowPhase::Start), Some(FlowPhase::Step)];
    if let Some(&Some(phase)) = carried.get(direction.uint() as usize) {
        to.carry(event, bind_id.uint(), phase, builder);
    }
    Ok(())
}

/// Each arg is a series of its own.
fn counter(event: Event, id: Option<u64>, process: ProcessId, args: &Json, builder: &mut Builder) {
    let name = builder.frame_table.name(event.frame);
    let name = id.map_or_else(|| name.into(), |id| format!("{name} [{id:#x}]"));
    if args.text().is_empty() {
        builder.diagnostics.add(&BAD_COUNTER, event.offset, &name);
    }
    for (key, value) in members(args.text()) {
        let key = to_text(key);
        let title = if key == "value" { name.clone() } else { format!("{name} {key}") };
        let Some(value) = parse_real(contents(value).trim_ascii()).filter(|value| value.is_finite()) else {
            builder.diagnostics.add(&BAD_COUNTER, event.offset, &title);
            continue;
        };
        let title = builder.frame_table.intern_string(&title);
        let counter = builder.counter(process, title);
        builder.reading(counter, event.time, value, event.offset);
    }
}
