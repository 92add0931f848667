//! Tells the builder what each event means.

use api::trace::MAX_TIME;
use json::{Scaled, contents, to_text};
use model::CounterSource;
use model::{
    AsyncId, BeginEnd, Binding, Builder, Deferred, DiagnosticKind, Event, FlowPhase, FrameId, InstantScope, RecordedId,
    StringId, Tally, ThreadId,
};

use super::{
    colors,
    diagnostics::{
        ASYNC_FLOW, ASYNC_WITHOUT_ID, BAD_COUNTER, BAD_DURATION, BAD_TIME, FLOW_WITHOUT_ID, NO_PHASE, TIME_RANGE,
        UNKNOWN_COLOR, UNKNOWN_PHASE,
    },
    fields::{Field, Fields},
    metadata, profiles,
    recent::Recent,
    samples, stacks,
    values::{self, is_empty_value},
};
use crate::error::ImportError;

#[derive(Default)]
pub struct Interpreter {
    threads: Recent<ThreadId>,
    frames: Recent<FrameId>,
    /// By the name of the event and the key in its args.
    series: Recent<StringId>,
}

impl Interpreter {
    #[inline(never)]
    pub fn event(&mut self, fields: &Fields, offset: u64, builder: &mut Builder) {
        if fields[Field::Phase].is_empty() {
            builder.tally.strangers += 1;
            return builder.diagnostics.add(&NO_PHASE, offset, &to_text(&fields[Field::Name]));
        }
        builder.tally.events += 1;
        let outcome = match *contents(&fields[Field::Phase]) {
            [b'P'] if profiles::is_part(fields) => self.profile_part(fields, offset, builder),
            [b'P'] => self.sample(fields, offset, builder),
            [b'M'] => return metadata::apply(fields, owner(fields, offset, builder), offset, builder),
            [phase @ (b'X' | b'B' | b'E' | b'i' | b'I' | b'R' | b's' | b't' | b'f')] => {
                self.on_thread(phase, fields, offset, builder)
            }
            [phase @ (b'b' | b'e' | b'n' | b'S' | b'F' | b'T' | b'p')] => time(fields).map(|time| {
                let thread = self.thread(fields, offset, builder);
                operation(phase, fields, thread, self.describe(fields, time, true, offset, builder), builder);
            }),
            [b'O'] if &fields[Field::Name] == b"\"Screenshot\"" => time(fields).map(|time| {
                let event = self.describe(fields, time, true, offset, builder);
                builder.screenshots.push(event);
            }),
            [b'C'] => self.counter(fields, offset, builder),
            _ => return unshown(&fields[Field::Phase], offset, builder),
        };
        match outcome {
            Ok(()) => builder.tally.timed += 1,
            Err(diagnostic_kind) => {
                builder.tally.mistimed += 1;
                builder.diagnostics.add(diagnostic_kind, offset, &to_text(&fields[Field::Name]));
            }
        }
    }

    #[inline(always)]
    fn on_thread(&mut self, phase: u8, fields: &Fields, offset: u64, builder: &mut Builder) -> Outcome {
        let start = time(fields)?;
        let end = if phase == b'X' { end(fields, start, offset, builder)? } else { None };
        let thread = self.thread(fields, offset, builder);
        let is_flow = matches!(phase, b's' | b't' | b'f');
        let event = self.describe(fields, start, !is_flow, offset, builder);
        match phase {
            b'X' => builder.slice(thread, event, end),
            b'B' => builder.edge(thread, event, BeginEnd::Begin, pair_key(&fields[Field::Args])),
            b'E' => builder.edge(thread, event, BeginEnd::End, pair_key(&fields[Field::Args])),
            _ if is_flow => flow(phase, fields, thread, event, builder),
            _ => {
                let scope = match contents(&fields[Field::InstantScope]) {
                    b"g" => InstantScope::Global,
                    b"p" => InstantScope::Process(builder.process_of(thread)),
                    _ => InstantScope::Thread(thread),
                };
                builder.instant(scope, event);
                if profiles::is_part(fields) {
                    defer(fields, thread, event, builder);
                }
            }
        }
        if !fields[Field::ThreadTime].is_empty() || !fields[Field::ThreadDuration].is_empty() {
            thread_time(phase, fields, thread, event, builder);
        }
        if !fields[Field::BindId].is_empty() {
            carried_flow(fields, thread, event, builder);
        }
        Ok(())
    }

    #[inline(never)]
    fn profile_part(&mut self, fields: &Fields, offset: u64, builder: &mut Builder) -> Outcome {
        let event = self.describe(fields, time(fields)?, true, offset, builder);
        defer(fields, self.thread(fields, offset, builder), event, builder);
        Ok(())
    }

    #[inline(never)]
    fn sample(&mut self, fields: &Fields, offset: u64, builder: &mut Builder) -> Outcome {
        // A stack that is named by its `sf` need not be repeated in the args.
        let has_frame = samples::frame_id(fields).is_some();
        let mut event = self.describe(fields, time(fields)?, !has_frame, offset, builder);
        if has_frame && !is_empty_value(&fields[Field::Args]) {
            event.args = Some(builder.args.add(&fields[Field::Args]));
        }
        let thread = self.thread(fields, offset, builder);
        builder.deferred.push(Deferred { thread, event, id: samples::deferred_id(fields) });
        Ok(())
    }

    /// Each member of the args is a series of its own.
    #[inline(never)]
    fn counter(&mut self, fields: &Fields, offset: u64, builder: &mut Builder) -> Outcome {
        let (time, name) = (time(fields)?.round(), &fields[Field::Name]);
        let (thread, has_id) = (self.thread(fields, offset, builder), id(fields).is_some());
        let mut series = json::members(&fields[Field::Args]);
        let mut is_empty = true;
        for (key, value) in &mut series {
            is_empty = false;
            let Some(value) = values::number(value) else {
                let title = series_title(fields, key, offset, builder);
                builder.diagnostics.add(&BAD_COUNTER, offset, &title);
                continue;
            };
            let title = self.series.get(name, key).filter(|_| !has_id).unwrap_or_else(|| {
                let title = series_title(fields, key, offset, builder);
                let title = builder.frame_table.intern_string(&title);
                if (has_id || contents(key) == b"value") && !builder.counter_sources.contains_key(&title) {
                    builder.counter_sources.insert(title, CounterSource::Named(full_series_name(fields, key)));
                }
                if !has_id && values::is_valid(name) {
                    self.series.insert(name, key, title);
                }
                title
            });
            let counter = builder.counter(builder.process_of(thread), title);
            builder.reading(counter, time, value, offset);
        }
        if is_empty || !series.reached_the_end() {
            builder.diagnostics.add(&BAD_COUNTER, offset, &to_text(name));
        }
        Ok(())
    }

    #[inline(always)]
    fn thread(&mut self, fields: &Fields, offset: u64, builder: &mut Builder) -> ThreadId {
        let known = self.threads.get(&fields[Field::Tid], &fields[Field::Pid]);
        known.unwrap_or_else(|| self.unfamiliar_thread(fields, offset, builder))
    }

    #[inline(never)]
    fn unfamiliar_thread(&mut self, fields: &Fields, offset: u64, builder: &mut Builder) -> ThreadId {
        let (pid, tid) = owner(fields, offset, builder);
        let thread = builder.thread(pid, tid);
        if values::is_valid(&fields[Field::Pid]) && values::is_valid(&fields[Field::Tid]) {
            self.threads.insert(&fields[Field::Tid], &fields[Field::Pid], thread);
        }
        thread
    }

    #[inline(always)]
    fn describe(
        &mut self,
        fields: &Fields,
        time: Scaled,
        keep_args: bool,
        offset: u64,
        builder: &mut Builder,
    ) -> Event {
        let known =
            self.frames.get(&fields[Field::Name], &fields[Field::Category]).filter(|_| fields[Field::Color].is_empty());
        let frame = known.unwrap_or_else(|| self.new_frame(fields, offset, builder));
        let args = if keep_args && fields[Field::Stack].len() | fields[Field::EndStack].len() != 0 {
            stacks::store_args(fields, builder)
        } else {
            (keep_args && !is_empty_value(&fields[Field::Args])).then(|| builder.args.add(&fields[Field::Args]))
        };
        Event { time: time.round(), frame, args, offset }
    }

    #[inline(never)]
    fn new_frame(&mut self, fields: &Fields, offset: u64, builder: &mut Builder) -> FrameId {
        let (name, category, cname) = (&fields[Field::Name], &fields[Field::Category], &fields[Field::Color]);
        let color = colors::named(contents(cname));
        if color.is_none() && !is_empty_value(cname) {
            builder.diagnostics.add(&UNKNOWN_COLOR, offset, &to_text(cname));
        }
        let [name_id, category_id] = [name, category].map(|token| values::string(token, offset, builder));
        let frame = builder.frame_table.intern(name_id, category_id, color);
        // Invalid text is decoded every time, so that its diagnostic counts every event.
        if color.is_none() && values::is_valid(name) && values::is_valid(category) {
            self.frames.insert(name, category, frame);
        }
        frame
    }
}

/// Refuses a file that would open as an empty page with no reason in sight.
pub fn verdict(ends_in_damage: bool, builder: &Builder) -> Result<(), ImportError> {
    let reasons = || ImportError::NothingReadable(builder.diagnostics.warnings());
    match builder.tally {
        Tally { timed: 1.., .. } => Ok(()),
        Tally { mistimed: 1.., .. } => Err(reasons()),
        Tally { strangers: 0, .. } if ends_in_damage => Err(reasons()),
        _ => Err(ImportError::NoEvents),
    }
}

/// An error is why the event was skipped.
type Outcome<T = ()> = Result<T, &'static DiagnosticKind>;

#[inline(always)]
fn time(fields: &Fields) -> Outcome<Scaled> {
    in_range(json::parse_scaled(contents(&fields[Field::Time])).ok_or(&BAD_TIME)?)
}

#[inline]
fn in_range(time: Scaled) -> Outcome<Scaled> {
    if (-MAX_TIME..=MAX_TIME).contains(&time.round()) { Ok(time) } else { Err(&TIME_RANGE) }
}

/// The end is rounded, not the duration, so that a child which ends with its parent cannot stick out of it.
#[inline(always)]
fn end(fields: &Fields, start: Scaled, offset: u64, builder: &mut Builder) -> Outcome<Option<i64>> {
    match json::parse_scaled(contents(&fields[Field::Duration])) {
        Some(duration) if duration.round() >= 0 => Ok(Some(in_range(start.plus(duration))?.round().max(start.round()))),
        // Perfetto writes -1 for a slice that did not end.
        Some(duration) if duration.round() == -1000 => Ok(None),
        _ if matches!(&fields[Field::Duration], b"" | b"null") => Ok(None),
        _ => {
            builder.diagnostics.add(&BAD_DURATION, offset, &to_text(&fields[Field::Name]));
            Ok(Some(start.round()))
        }
    }
}

/// Node writes a `tdur` of zero on begins and ends too.
#[inline(never)]
fn thread_time(phase: u8, fields: &Fields, thread: ThreadId, event: Event, builder: &mut Builder) {
    let read = |field| json::parse_scaled(contents(&fields[field])).map(|time| time.round());
    match phase {
        b'X' if let Some(time) = read(Field::ThreadDuration) => builder.thread_duration(thread, event, time),
        b'B' | b'E' if let Some(time) = read(Field::ThreadTime) => builder.thread_clock(thread, event, time),
        _ => {}
    }
}

/// The pid and tid. Without a tid, an event is on its process's main thread.
#[inline]
fn owner(fields: &Fields, offset: u64, builder: &mut Builder) -> (RecordedId, RecordedId) {
    let pid = values::key(&fields[Field::Pid], offset, builder).unwrap_or(RecordedId::Number(0));
    (pid, values::key(&fields[Field::Tid], offset, builder).unwrap_or(pid))
}

/// A begin and an end marked `"ui-nest": "0"` belong together if their names and their args are the same.
#[inline(always)]
fn pair_key(args: &[u8]) -> Option<u32> {
    if args.len() > "{}".len() { marked_pair_key(args) } else { None }
}

#[inline(never)]
fn marked_pair_key(args: &[u8]) -> Option<u32> {
    const MARK: &str = "ui-nest";
    if !memchr::memchr_iter(b'-', args).any(|dash| args[dash..].starts_with(b"-nest\"")) {
        return None;
    }
    let members = json::members(args).map(|(key, value)| values::hash((key, value)));
    (contents(values::member(args, MARK)?) == b"0").then(|| members.fold(0, u64::wrapping_add) as u32)
}

/// The event's id, and whether it means something only within its process.
#[inline]
fn id<'a>(fields: &'a Fields) -> Option<(&'a [u8], bool)> {
    let given = |token: &&[u8]| !matches!(*token, b"" | b"null");
    let scoped = |scope, is_local| values::member(&fields[Field::Id2], scope).filter(given).map(|id| (id, is_local));
    let id2 =
        if fields[Field::Id2].is_empty() { None } else { scoped("local", true).or_else(|| scoped("global", false)) };
    id2.or(Some(&fields[Field::Id]).filter(given).map(|id| (id, false)))
}

fn defer(fields: &Fields, thread: ThreadId, event: Event, builder: &mut Builder) {
    let id = values::id(id(fields).map_or(&fields[Field::Tid], |(id, _)| id));
    builder.deferred.push(Deferred { thread, event, id });
}

fn flow(phase: u8, fields: &Fields, thread: ThreadId, event: Event, builder: &mut Builder) {
    let id = match id(fields) {
        Some((id, false)) => values::id(id),
        Some((id, true)) => values::hash((values::id(id), contents(&fields[Field::Pid]))),
        None => return builder.diagnostics.add(&FLOW_WITHOUT_ID, event.offset, &to_text(&fields[Field::Name])),
    };
    let (phase, binding) = match phase {
        b's' => (FlowPhase::Start, Binding::Enclosing),
        b't' => (FlowPhase::Step, Binding::Enclosing),
        _ if contents(&fields[Field::BindingPoint]) == b"e" => (FlowPhase::End, Binding::Enclosing),
        _ => (FlowPhase::End, Binding::Next),
    };
    builder.flow_point(thread, event, id, phase, binding);
}

fn carried_flow(fields: &Fields, thread: ThreadId, event: Event, builder: &mut Builder) {
    let phase = match (values::is_true(&fields[Field::FlowIn]), values::is_true(&fields[Field::FlowOut])) {
        (false, false) => return,
        (false, true) => FlowPhase::Start,
        (true, true) => FlowPhase::Step,
        (true, false) => FlowPhase::End,
    };
    builder.flow_point(thread, event, values::id(&fields[Field::BindId]), phase, Binding::Carrier);
}

#[inline(never)]
fn operation(phase: u8, fields: &Fields, thread: ThreadId, event: Event, builder: &mut Builder) {
    let (pid, tid) = (contents(&fields[Field::Pid]), contents(&fields[Field::Tid]));
    let (id, within) = match id(fields) {
        Some((id, is_local)) => (values::id(id), if is_local { [pid, &[]] } else { [&[][..]; 2] }),
        None => {
            builder.diagnostics.add(&ASYNC_WITHOUT_ID, event.offset, &to_text(&fields[Field::Name]));
            (0, [pid, tid])
        }
    };
    if values::is_true(&fields[Field::FlowIn]) || values::is_true(&fields[Field::FlowOut]) {
        builder.diagnostics.add(&ASYNC_FLOW, event.offset, &to_text(&fields[Field::Name]));
    }
    // The old kind never nests, so there the name is part of the id.
    let name = if matches!(phase, b'b' | b'e' | b'n') { &[][..] } else { &fields[Field::Name] };
    let id = values::hash((id, within, &fields[Field::Category], &fields[Field::IdScope], name));
    let edge = match phase {
        b'b' | b'S' => BeginEnd::Begin,
        b'e' | b'F' => BeginEnd::End,
        b'n' => BeginEnd::Instant,
        _ => BeginEnd::Step,
    };
    let process = builder.process_of(thread);
    builder.async_edge(AsyncId { id, process }, event, edge);
}

/// What the track of one series of a counter is called.
/// As Perfetto names it.
fn full_series_name(fields: &Fields, key: &[u8]) -> String {
    let id = id(fields).map_or(String::new(), |(id, _)| [" id: ", &to_text(id)].concat());
    [&to_text(&fields[Field::Name]), &id, " ", &to_text(key)].concat()
}

fn series_title(fields: &Fields, key: &[u8], offset: u64, builder: &mut Builder) -> String {
    let name = values::string(&fields[Field::Name], offset, builder);
    let mut title = builder.frame_table.text(name).to_owned();
    if let Some((id, _)) = id(fields) {
        title = format!("{title} [{}]", to_text(id));
    }
    if contents(key) != b"value" {
        title.extend([" ", &to_text(key)]);
    }
    title.trim().into()
}

#[inline(never)]
fn unshown(token: &[u8], offset: u64, builder: &mut Builder) {
    let meaning = match contents(token) {
        b"N" | b"O" | b"D" => " (objects)",
        b"V" | b"v" => " (memory dumps)",
        b"c" => " (clock sync)",
        b"(" | b")" => " (contexts)",
        _ => "",
    };
    // A file of nothing but these is a trace all the same.
    builder.tally.timed += u64::from(!meaning.is_empty());
    builder.diagnostics.add(&UNKNOWN_PHASE, offset, &format!("phase {}{meaning}", to_text(token)));
}
