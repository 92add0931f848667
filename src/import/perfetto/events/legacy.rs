//! `LegacyEvent`: an event of one of the Trace Event format's phases.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;

use super::{BEGIN, END, INSTANT};
use crate::{
    import::perfetto::{
        annotations::Json,
        context::Context,
        processes::Identified,
        tracks::{Destination, Tracks},
        unread::Kind,
        wire::{Decoded, Value, decode},
    },
    json::{members, parse_real, to_text},
    model::{Binding, Deferred, Edge, Event, FlowPhase, Key, MAX_TIME, Operation, Scope},
};

const GLOBAL: u64 = 1;
const OF_PROCESS: u64 = 2;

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
    (mut to, tracks): (Destination, &Tracks),
    args: &Json,
    context: &mut Context,
) -> Decoded {
    decode!(legacy => phase = 2, duration = 3, unscoped_id = 6, id_scope = 7, bind_id = 8, local_id = 10, global_id = 11,
        is_enclosed = 12, direction = 13, scope = 14, pid = 18, tid = 19);
    let builder = &mut *context.builder;
    let mut thread = if let Destination::Thread(thread) = to { Some(thread) } else { None };
    if pid.is_there() || tid.is_there() {
        let pid = pid.number.map_or(thread.map_or(0, |it| it.pid), |_| pid.int());
        to = Destination::Thread(*thread.insert(Identified::new(pid, tid.number.map_or(pid, |_| tid.int()), builder)));
    }
    let pid = thread.map_or(0, |it| it.pid);
    let (process, label) = (builder.process(Key::Number(pid)), builder.labels.get(event.label));
    let id = unscoped_id.number.or(global_id.number).map_or((local_id.uint(), Some(pid)), |id| (id, None));
    let hash = |name| FixedState::default().hash_one((id, id_scope.message(), label.category, name));
    let phase = match kind {
        _ if phase.is_there() => phase.uint() as u8,
        BEGIN => b'B',
        END => b'E',
        INSTANT => b'i',
        _ => 0,
    };
    let edge = match phase {
        b'B' | b'b' | b'S' => Edge::Begin,
        b'E' | b'e' | b'F' => Edge::End,
        b'T' | b'p' => Edge::Step,
        _ => Edge::Instant,
    };
    match (phase, to) {
        (b'X', _) => {
            let end = event.time.saturating_add(duration.int().max(0).saturating_mul(1000)).min(MAX_TIME);
            match to {
                Destination::Thread(thread) => {
                    builder.slice(thread.id, event, Some(end).filter(|_| duration.int() >= 0))
                }
                Destination::Declared(track, strand) => builder.declared_slice(track, strand, event, end),
            }
        }
        (b'i' | b'I', _) if scope.uint() == GLOBAL => builder.instant(Scope::Global, event),
        (b'i' | b'I', _) if scope.uint() == OF_PROCESS => builder.instant(Scope::Process(process), event),
        (b'B' | b'E' | b'i' | b'I' | b'R', _) => to.edge(event, edge, builder),
        (b'b' | b'e' | b'n', _) => builder.operation_edge(Operation { id: hash(None), process }, event, edge),
        // The old kind never nests, so there the name is part of the id.
        (b'S' | b'F' | b'T' | b'p', _) => {
            builder.operation_edge(Operation { id: hash(Some(label.name)), process }, event, edge)
        }
        (b's' | b't' | b'f', Destination::Thread(thread)) => {
            let (phase, binding) = match phase {
                b's' => (FlowPhase::Start, Binding::Enclosing),
                b't' => (FlowPhase::Step, Binding::Enclosing),
                _ => (FlowPhase::End, if is_enclosed.uint() != 0 { Binding::Enclosing } else { Binding::Next }),
            };
            builder.flow_point(thread.id, event, hash(None), phase, binding);
        }
        // V8 puts these on no track. They are of the thread that wrote them.
        (b'P', _)
            if let Some(writer) = thread.or_else(|| tracks.writer(context.sequence))
                && matches!(builder.labels.text(label.name), "Profile" | "ProfileChunk") =>
        {
            builder.deferred.push(Deferred { thread: writer.id, event, id: id.0 })
        }
        (b'C', _) => {
            for (key, value) in members(args.text()).filter_map(|(key, value)| Some((to_text(key), parse_real(value)?)))
            {
                let name = builder.labels.text(label.name);
                let name = if key == "value" { name.into() } else { format!("{name} {key}") };
                let name = builder.labels.intern_string(&name);
                let counter = builder.counter(process, name);
                builder.reading(counter, event.time, value, event.offset);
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
