//! Pairs starts with dones, and puts the instructions on their workers' rows.

use api::trace::{Diagnostic, Interval, Operation};
use foldhash::HashMap;
use model::{Activity, Builder, Category, DiagnosticKind, DisplayNames, FrameId, InstantScope, RecordedId, ThreadId};
use store::InOrder;

use super::{
    event::{Event, Kind},
    families,
    inputs::Inputs,
    machine::Machine,
    queries::Queries,
    statement::{Shape, Statement, hash},
};

const LOST_START: DiagnosticKind = DiagnosticKind::info(
    "lost-start",
    "Instructions whose start is missing were placed by their end and their duration. Time that the file lacks counts as idle.",
);
const LOST_DONE: DiagnosticKind = DiagnosticKind::warning(
    "lost-done",
    "Instructions that have no “done” event are drawn as unfinished, and are not counted in totals.",
);
const MOVED: DiagnosticKind = DiagnosticKind::info(
    "moved",
    "Instructions that overlap their neighbours by up to 100 µs were moved to remove the overlap. Their durations are kept.",
);
const NO_THREAD: DiagnosticKind = DiagnosticKind::warning(
    "no-thread",
    "Instructions that name no thread share one row, so they show no parallelism.",
);
const NO_STATE: DiagnosticKind = DiagnosticKind::warning("no-state", "Events that lack the key “state” were skipped.");
const NO_NAME: DiagnosticKind =
    DiagnosticKind::warning("no-name", "No instruction is drawn, since none has “stmt”, or “module” and “function”.");
const OTHER_KIND: DiagnosticKind = DiagnosticKind::info("unknown-event", "Events of other kinds were skipped.");
const SERVERS: DiagnosticKind = DiagnosticKind::warning(
    "several-servers",
    "The events come from several servers. Their clocks may disagree, and they share the tracks of memory and load.",
);

/// How far a duration and the times of its events may disagree.
const SLACK: i64 = 100_000;

const DISPLAY_NAMES: DisplayNames = DisplayNames {
    process: "",
    name_args: &[],
    step: "instruction",
    job: "query",
    preparing: "Compiling",
    key_args: &["statement", "sql", "rows", "rows_in", "bytes", "bytes_in", "algorithm", "state"],
};

/// What a start and its done have in common: a tag and a pc, or else the hash of a name.
type Pairing = (ThreadId, Option<(i64, i64)>, u64);

/// Gives the whole statement of a record that was skimmed.
type Reread = fn(&[u8], &mut Builder) -> Statement;

struct Started {
    event: model::Event,
    /// Its text, its record if that was skimmed, and its pc and tag. They become args only if no done comes.
    told: (String, Vec<u8>, [Option<i64>; 2]),
    execution: Option<u32>,
    is_bracket: bool,
    /// When its worker had last finished something.
    not_before: i64,
    /// When its worker started the next.
    followed_at: Option<i64>,
}

#[derive(Default)]
struct Worker {
    last_end: i64,
    /// The last to start, with the hash of its operator.
    last_start: Option<(Pairing, u64)>,
    /// With the time that the file gives.
    last_done: Option<(Pairing, i64)>,
    /// The executions of the functions that it is in.
    functions: Vec<u32>,
}

#[derive(Default)]
pub struct Run {
    servers: HashMap<u64, u32>,
    workers: HashMap<ThreadId, Worker>,
    started: HashMap<Pairing, Vec<Started>>,
    frames: HashMap<u64, FrameId>,
    has_nameless: bool,
    span: Option<Interval>,
    queries: Queries,
    inputs: Inputs,
    machine: Machine,
}

impl Run {
    fn thread(&mut self, server: u64, key: RecordedId, builder: &mut Builder) -> ThreadId {
        let known = self.servers.len() as u32;
        let number = *self.servers.entry(server).or_insert(known);
        let thread = builder.thread(RecordedId::Nth(Machine::GROUPS + number), key);
        if number == known {
            let name = if number == 0 { "Workers".into() } else { format!("Workers of server {}", number + 1) };
            let (process, name) = (builder.process_of(thread), builder.frame_table.intern_string(&name));
            builder.name_process(process, name);
            builder.rank_process(process, (Machine::GROUPS + number).into());
            if number == 1 {
                builder.diagnostics.add(&SERVERS, Diagnostic::NO_OFFSET, "");
            }
        }
        thread
    }

    fn frame(&mut self, event: &Event, name: u64, builder: &mut Builder) -> Option<FrameId> {
        let operator = &event.statement.operator;
        Some(match (event.kind, event.statement.shape) {
            (Kind::Phase, _) => families::of_phase(&event.word, builder),
            (Kind::Collection, _) => {
                let frame = families::frame("garbage collection", Category::QUERY_GC, Activity::Overhead, builder);
                builder.frame_table.set_operation(frame, Operation::Collector);
                frame
            }
            (_, Shape::Call) => *self.frames.entry(name).or_insert_with(|| families::of_operator(operator, builder)),
            (_, Shape::Function) => families::of_bracket(operator, builder),
            (_, Shape::End | Shape::Nameless) => return None,
        })
    }

    pub fn take(&mut self, event: &Event, builder: &mut Builder) {
        let time = match (event.kind, event.time) {
            (Kind::Ping | Kind::Wait, _) => return self.machine.take(event),
            (Kind::Other, _) if event.word.is_empty() && event.pc.is_some() => {
                return builder.diagnostics.add(&NO_STATE, event.offset, "");
            }
            (Kind::Other, _) => return builder.diagnostics.add(&OTHER_KIND, event.offset, &event.word),
            (_, None) => return builder.diagnostics.add(&BAD_RECORD, event.offset, "an event with no time"),
            (_, Some(time)) => time,
        };
        if event.thread.is_none() {
            builder.diagnostics.add(&NO_THREAD, event.offset, "");
        }
        self.machine.take(event);
        let thread = self.thread(event.server, RecordedId::Number(event.thread.unwrap_or(0)), builder);
        let (name, is_bracket) = (hash(event.statement.operator.as_bytes()), event.statement.shape == Shape::Function);
        self.has_nameless |= event.statement.shape == Shape::Nameless && event.pc.is_some();
        let place = event.tag.zip(event.pc);
        let pairing = (thread, place, if place.is_some() { 0 } else { name ^ u64::from(is_bracket) });
        let frame = self.frame(event, name, builder);
        if event.kind == Kind::Start {
            self.start(event, time, (pairing, name), frame, builder);
        } else {
            self.end(event, time, pairing, frame, builder);
        }
    }

    fn args(
        &self,
        statement: &Statement,
        [pc, tag]: [Option<i64>; 2],
        execution: Option<u32>,
        has_failed: bool,
    ) -> String {
        let query = execution.map(|execution| self.queries.number(execution));
        statement.to_args([("pc", pc), ("tag", tag), (DISPLAY_NAMES.job, query)], has_failed)
    }

    fn cover(&mut self, interval: Interval, builder: &mut Builder) {
        self.span = Some(self.span.unwrap_or(interval).joined(interval));
        builder.tally.timed += 1;
    }

    fn start(&mut self, event: &Event, time: i64, own: (Pairing, u64), frame: Option<FrameId>, builder: &mut Builder) {
        let (worker, is_bracket) = (self.workers.entry(own.0.0).or_default(), event.statement.shape == Shape::Function);
        // It has come after its own done.
        if worker.last_done.is_some_and(|(pairing, end)| pairing == own.0 && time < end) {
            return;
        }
        let mut caller = None;
        if let Some((pairing, name)) = worker.last_start.replace(own)
            && let Some(before) = self.started.get_mut(&pairing).and_then(|all| all.last_mut())
        {
            before.followed_at = Some(time);
            if is_bracket && !before.is_bracket && name == own.1 {
                builder.frame_table.set_activity(before.event.frame, Activity::Waiting);
                caller = before.execution;
            }
        }
        let execution = self.queries.take(event, Interval::at(time), caller, worker.functions.last().copied());
        worker.functions.extend(execution.filter(|_| caller.is_some()));
        let not_before = worker.last_end;
        self.cover(Interval::at(time), builder);
        if let Some(frame) = frame {
            let told = (event.statement.text.clone(), event.statement.skimmed.clone(), [event.pc, event.tag]);
            let event = model::Event { time, frame, args: None, offset: event.offset };
            let started = Started { event, told, execution, is_bracket, not_before, followed_at: None };
            self.started.entry(own.0).or_default().push(started);
        }
    }

    fn end(&mut self, event: &Event, time: i64, pairing: Pairing, frame: Option<FrameId>, builder: &mut Builder) {
        let started = self.started.get_mut(&pairing).filter(|_| frame.is_some()).and_then(Vec::pop);
        if self.started.get(&pairing).is_some_and(Vec::is_empty) {
            self.started.remove(&pairing);
        }
        let Some(duration) = event.duration.or(started.as_ref().map(|started| (time - started.event.time).max(0)))
        else {
            return builder.diagnostics.add(&BAD_RECORD, event.offset, "a “done” event with no duration");
        };
        let (worker, shape) = (self.workers.entry(pairing.0).or_default(), event.statement.shape);
        let interval = Interval { start: time - duration, end: time };
        // A function's done follows its end statement.
        let inner = started.as_ref().and_then(|started| started.execution).or(worker.functions.last().copied());
        let execution = match event.kind {
            Kind::Collection => self.queries.under_way(time),
            _ => self.queries.take(event, interval, None, inner),
        };
        if matches!(shape, Shape::Function | Shape::End) {
            worker.functions.pop_if(|open| Some(*open) == execution);
        }
        let is_whole_query =
            shape == Shape::Function && execution.is_some_and(|execution| self.queries.is_of_a_whole_query(execution));
        if let Some(execution) = execution.filter(|_| frame.is_none() && shape == Shape::Nameless) {
            self.inputs.add(&event.statement, event.pc, execution, time, None);
        }
        let Some(frame) = frame.filter(|_| !is_whole_query) else { return self.cover(interval, builder) };

        let encloses = !builder.frame_table.get(frame).activity.is_busy();
        let interval = interval.shifted(worker.clearance(interval, started.as_ref(), encloses));
        (worker.last_end, worker.last_done) = (worker.last_end.max(interval.end), Some((pairing, time)));
        if interval.end != time {
            builder.diagnostics.add(&MOVED, event.offset, "");
            execution.inspect(|&execution| self.queries.cover(execution, interval));
        }
        if started.is_none() && event.kind == Kind::Done {
            builder.diagnostics.add(&LOST_START, event.offset, &event.statement.operator);
        }
        self.cover(interval, builder);
        let args = self.args(&event.statement, [event.pc, event.tag], execution, event.has_failed);
        let args = builder.args.add(args.as_bytes());
        let slice = model::Event { time: interval.start, frame, args: Some(args), offset: event.offset };
        builder.slice(pairing.0, slice, Some(interval.end));
        if let Some(execution) = execution.filter(|_| shape == Shape::Call) {
            self.inputs.add(&event.statement, event.pc, execution, time, Some(args));
        }
    }

    pub fn peak_bytes(&self) -> u64 {
        2000 * self.started.len() as u64
            + self.queries.peak_bytes()
            + self.inputs.peak_bytes()
            + self.machine.peak_bytes()
    }

    /// An embedded server reports no function's done, so that is no loss.
    fn leave_open(&self, thread: ThreadId, started: Started, reread: Reread, builder: &mut Builder) {
        let Started { event, told: (text, record, place), execution, is_bracket, followed_at, .. } = started;
        let statement = if record.is_empty() { Statement::of_text(text) } else { reread(&record, builder) };
        let args = self.args(&statement, place, execution, false);
        let event = model::Event { args: Some(builder.args.add(args.as_bytes())), ..event };
        let last_time = execution.map(|execution| self.queries.last_time(execution));
        if is_bracket {
            if !execution.is_some_and(|execution| self.queries.is_of_a_whole_query(execution)) {
                builder.slice(thread, event, last_time.max(Some(event.time)));
            }
            return;
        }
        let next = followed_at.filter(|_| builder.frame_table.get(event.frame).activity.is_busy());
        let end = next.or(last_time.filter(|_| execution.is_some_and(|execution| self.queries.has_ended(execution))));
        let name = builder.frame_table.name(event.frame).to_owned();
        builder.diagnostics.add(&LOST_DONE, event.offset, &name);
        builder.open_ended(thread, event, end.or(self.span.map(|interval| interval.end)).unwrap_or(0).max(event.time));
    }

    pub fn finish(mut self, reread: Reread, builder: &mut Builder) {
        let open =
            self.started.drain().flat_map(|(pairing, all)| all.into_iter().map(move |started| (pairing.0, started)));
        for (thread, started) in open.in_order_by(|a, b| a.1.event.offset.cmp(&b.1.event.offset)) {
            self.leave_open(thread, started, reread, builder);
        }
        if self.frames.is_empty() && self.has_nameless {
            builder.diagnostics.add(&NO_NAME, Diagnostic::NO_OFFSET, "");
        }
        let first_server = self.servers.iter().find(|&(_, number)| *number == 0).map_or(0, |(server, _)| *server);
        let (queries, name) =
            (self.thread(first_server, RecordedId::Nth(0), builder), builder.frame_table.intern_string("Queries"));
        builder.name_thread(queries, name);
        builder.rank_thread(queries, -1);
        for wait in std::mem::take(&mut self.machine).finish(self.span, builder) {
            let thread =
                wait.thread.map_or(queries, |(server, id)| self.thread(server, RecordedId::Number(id), builder));
            let frame = families::frame("wait", Category::WAIT, Activity::Waiting, builder);
            let args = self.args(&Statement::default(), [None; 2], self.queries.under_way(wait.time), false);
            let args = Some(builder.args.add(args.as_bytes()));
            builder.instant(
                InstantScope::Thread(thread),
                model::Event { time: wait.time, frame, args, offset: wait.offset },
            );
        }
        self.queries.finish(queries, builder);
        self.inputs.finish(builder);
        builder.metadata.display_names = DISPLAY_NAMES;
    }
}

impl Worker {
    /// How far to move an instruction, so that it follows what came before it and holds what it encloses.
    fn clearance(&self, interval: Interval, started: Option<&Started>, encloses: bool) -> i64 {
        let (mut least, mut most) = (self.last_end - interval.start, SLACK);
        if encloses {
            let after_sibling = started.map_or(-SLACK, |started| started.not_before - interval.start);
            least = after_sibling.max(self.last_end - interval.end);
            most = started
                .and_then(|started| started.followed_at)
                .map_or(most, |first_child| first_child - interval.start);
        }
        // One that ends before the last is out of order, and no neighbour of it.
        let is_in_order =
            encloses || interval.end >= self.last_end - SLACK && started.is_some() || interval.end >= self.last_end;
        Some(most.min(0).max(least)).filter(|shift| is_in_order && shift.abs() <= SLACK).unwrap_or(0)
    }
}

pub const BAD_RECORD: DiagnosticKind = DiagnosticKind::warning(
    "bad-record",
    "Records that are truncated, damaged, too long or nested too deeply were skipped.",
);

pub fn skip_record(text: &[u8], offset: u64, builder: &mut Builder) {
    let start = text[..text.len().min(100)].split(|byte| b"\r\n".contains(byte)).next().unwrap_or_default();
    builder.diagnostics.add(&BAD_RECORD, offset, &String::from_utf8_lossy(start));
}
