//! Writes some tracks and a range of a trace as a Trace Event file.
//!
//! It uses only what every reader of the format agrees on. So slices that do not nest, async ones, states and the flame chart of
//! samples each become a thread, and ids that are not small numbers are replaced.

mod kept_events;

use std::{fmt, io::Write};

use api::{
    export::{ChromeJsonRequest, ExportError},
    trace::{EventId, Interval, TrackId, TrackRole, group_label},
};
use foldhash::{HashMap, HashSet};
use json::{members, to_text};
use model::{
    Activity, ArgsReader, Counter, FrameId, FrameTable, Point, RecordedId, Row, RowKind, Slice, Trace, TraceFile, Track,
};
use store::YieldBudget;

use self::kept_events::KeptEvents;
use crate::context::Context;

/// Nanoseconds, written exactly as microseconds.
struct Micros(i64);

impl fmt::Display for Micros {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (sign, nanos) = (if self.0 < 0 { "-" } else { "" }, self.0.unsigned_abs());
        write!(out, "{sign}{}", nanos / 1000)?;
        if nanos % 1000 > 0 { write!(out, ".{:03}", nanos % 1000) } else { Ok(()) }
    }
}

/// A pid and a tid.
type Thread = (i32, i32);

/// What a written thread stands for, so that Spanloom counts its time as in the original.
#[derive(Clone, Copy)]
enum Role {
    Plain,
    /// Its time is left out of the totals.
    Async,
    /// A further lane of the track whose first lane has this tid.
    LaneOf(i32),
}

/// Hands out pids or tids: the file's own where that can be, and never one twice.
#[derive(Default)]
struct Numbers {
    taken: HashSet<i32>,
    invented: i32,
}

impl Numbers {
    const FIRST_INVENTED: i32 = 1_000_000_000;

    fn take(&mut self, key: Option<RecordedId>) -> i32 {
        match key {
            Some(RecordedId::Number(own @ 0..1_000_000_000)) if self.taken.insert(own as i32) => own as i32,
            _ => {
                self.invented += 1;
                Self::FIRST_INVENTED + self.invented
            }
        }
    }
}

const BUFFER_BYTES: usize = 1 << 20;

struct Out<'a> {
    file: &'a mut dyn Write,
    /// What is not in the file yet.
    bytes: Vec<u8>,
    has_begun: bool,
    /// Those with a time.
    events: usize,
    /// What turns a time on the present file's clock into one on the file's.
    shift: i64,
    /// The frames of the present file that have been said to be no work.
    stated: HashSet<FrameId>,
    budget: YieldBudget,
}

impl Out<'_> {
    fn raw(&mut self, text: fmt::Arguments) {
        _ = self.bytes.write_fmt(text);
    }

    fn string(&mut self, text: &str) {
        _ = serde_json::to_writer(&mut self.bytes, text);
    }

    /// The caller adds the other members and the closing brace.
    fn begin(&mut self, phase: char, name: &str, (pid, tid): Thread, time: Option<i64>) {
        let before = if self.has_begun { "," } else { "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[" };
        self.has_begun = true;
        self.raw(format_args!("{before}\n{{\"ph\":\"{phase}\",\"pid\":{pid},\"tid\":{tid},\"name\":"));
        self.string(name);
        if let Some(time) = time {
            self.events += 1;
            self.raw(format_args!(",\"ts\":{}", Micros(time + self.shift)));
        }
    }

    fn name(&mut self, kind: &str, thread: Thread, name: &str, role: Role) {
        self.begin('M', kind, thread, None);
        self.raw(format_args!(",\"args\":{{\"name\":"));
        self.string(name);
        match role {
            Role::Plain => {}
            Role::Async => self.raw(format_args!(",\"spanloom_async\":true")),
            Role::LaneOf(tid) => self.raw(format_args!(",\"spanloom_lane_of\":{tid}")),
        }
        self.raw(format_args!("}}}}"));
    }

    /// Says once that the slices of a frame are no work, which their name may not show.
    fn state_activity(&mut self, id: FrameId, frame_table: &FrameTable, thread: Thread) {
        let frame = frame_table.get(id);
        if frame.activity.is_busy() || !self.stated.insert(id) {
            return;
        }
        self.begin(
            'M',
            if frame.activity == Activity::Blocked { "spanloom_wait" } else { "spanloom_idle" },
            thread,
            None,
        );
        self.raw(format_args!(",\"args\":{{\"name\":"));
        self.string(frame_table.name(id));
        self.raw(format_args!(",\"cat\":"));
        self.string(frame_table.text(frame.category));
        self.raw(format_args!("}}}}"));
    }

    /// Keeps the processes of several files in the order of their files.
    fn sort_index(&mut self, pid: i32) {
        let index = self.events;
        self.begin('M', "process_sort_index", (pid, 0), None);
        self.raw(format_args!(",\"args\":{{\"sort_index\":{index}}}}}"));
    }

    /// A value that is only nearly JSON, such as NaN, becomes a string.
    fn args(&mut self, objects: &[Vec<u8>]) {
        let mut args: Vec<(String, &[u8])> = Vec::new();
        for object in objects {
            let pairs: Vec<_> = match object.first() {
                Some(b'{') => members(object).map(|(key, value)| (to_text(key), value)).collect(),
                _ => vec![("value".into(), &object[..])],
            };
            if !args.is_empty() {
                let replaced: HashSet<_> = pairs.iter().map(|new| &new.0).collect();
                args.retain(|old| !replaced.contains(&old.0));
            }
            args.extend(pairs);
        }
        for (place, (key, value)) in args.iter().enumerate() {
            self.raw(format_args!("{}", if place == 0 { ",\"args\":{" } else { "," }));
            self.string(key);
            self.bytes.push(b':');
            match str::from_utf8(value).map(serde_json::from_str::<serde::de::IgnoredAny>) {
                Ok(Ok(_)) => self.bytes.extend_from_slice(value),
                _ => self.string(&to_text(value)),
            }
        }
        self.bytes.extend((!args.is_empty()).then_some(b'}'));
    }

    async fn end(&mut self) -> Result<(), ExportError> {
        self.bytes.push(b'}');
        self.budget.after(32).await;
        if self.bytes.len() >= BUFFER_BYTES {
            self.file.write_all(&self.bytes)?;
            self.bytes.clear();
        }
        Ok(())
    }

    /// `parts` are those of the row's slices that are written, each after its index.
    async fn row(
        &mut self,
        row: &Row,
        parts: impl Iterator<Item = (usize, Interval)>,
        thread: Thread,
        file: &TraceFile,
    ) -> Result<(), ExportError> {
        let (frame_table, mut reader) = (&file.frame_table, ArgsReader::new(&file.args));
        for (index, Interval { start, end }) in parts {
            let slice @ Slice { frame, .. } = row.slices.at(index);
            let (phase, rest) = match row.kind {
                RowKind::Instants => ('i', ",\"s\":\"t\"".into()),
                // With a length, it would count in the totals as if it were measured.
                _ if slice.is_unfinished() && slice.end() == file.span.end => ('B', String::new()),
                _ => ('X', format!(",\"dur\":{}", Micros(end - start))),
            };
            self.state_activity(frame, frame_table, thread);
            self.begin(phase, frame_table.name(frame), thread, Some(start));
            self.raw(format_args!("{rest},\"cat\":"));
            self.string(frame_table.text(frame_table.get(frame).category));
            if let Some(time) = slice.thread_time.filter(|_| phase == 'X' && end - start == slice.duration) {
                self.raw(format_args!(",\"tdur\":{}", Micros(time)));
            }
            self.args(
                &slice.args.into_iter().chain(slice.end_args).map(|id| reader.json(id).into()).collect::<Vec<_>>(),
            );
            self.end().await?;
        }
        Ok(())
    }

    async fn counter(&mut self, points: impl Iterator<Item = Point>, name: &str, pid: i32) -> Result<(), ExportError> {
        for point in points {
            self.begin('C', name, (pid, 0), Some(point.time));
            self.raw(format_args!(",\"args\":{{\"value\":{}}}", point.value));
            self.end().await?;
        }
        Ok(())
    }

    /// `threads` holds that of each row that was written. A flow is kept if both its ends are.
    async fn flows(
        &mut self,
        (id, file): (u32, &TraceFile),
        threads: &HashMap<(TrackId, u32), Thread>,
        selection: Selection<'_>,
    ) -> Result<(), ExportError> {
        for flow in file.flows.touching(selection.range, usize::MAX).0 {
            let place = |event: EventId, time| {
                Some((*threads.get(&(event.track, event.row))?, time)).filter(|_| selection.has(file, event, time))
            };
            let Some((from, to)) = place(flow.from(id), flow.from_time).zip(place(flow.to(id), flow.to_time)) else {
                continue;
            };
            let number = self.events;
            for (phase, (thread, time)) in [('s', from), ('f', to)] {
                self.begin(phase, file.frame_table.name(flow.frame), thread, Some(time));
                self.raw(format_args!(",\"cat\":\"flow\",\"id\":{number},\"bp\":\"e\""));
                self.end().await?;
            }
        }
        Ok(())
    }
}

/// What is written of one file.
#[derive(Clone, Copy)]
struct Selection<'a> {
    /// On the file's clock.
    range: Interval,
    /// None if there is no filter.
    survivors: Option<&'a KeptEvents>,
}

impl Selection<'_> {
    /// The parts of a slice that are in the range and pass the filter.
    fn parts(self, id: EventId, slice: Slice) -> impl Iterator<Item = Interval> {
        let whole = Interval { start: slice.start.max(self.range.start), end: slice.end().min(self.range.end) };
        let parts = self.survivors.map(|survivors| survivors.parts(id, whole));
        let unfiltered = parts.is_none().then_some(whole);
        parts.into_iter().flatten().chain(unfiltered).filter(move |part| part.start < part.end || slice.duration == 0)
    }

    fn parts_of_row(self, track: TrackId, number: usize, row: &Row) -> impl Iterator<Item = (usize, Interval)> {
        row.touching(self.range).flat_map(move |index| {
            self.parts(EventId::new(track, number, index), row.slices.at(index)).map(move |part| (index, part))
        })
    }

    /// Whether this moment of an event is written.
    fn has(self, file: &TraceFile, id: EventId, time: i64) -> bool {
        let slice = file.tracks[id.track.index as usize].rows()[id.row as usize].slices.at(id.index as usize);
        // A flow may end just before the slice that it is bound to.
        let time_in_slice = time.clamp(slice.start, slice.end());
        (self.range.start..=self.range.end).contains(&time)
            && self.parts(id, slice).any(|part| (part.start..=part.end).contains(&time_in_slice))
    }

    /// They start with the value that holds when the range does. The format has no way to say that a value is lacking.
    fn points(self, counter: &Counter) -> impl Iterator<Item = Point> {
        let Interval { start, end } = self.range;
        let [first, end] = [start, end].map(|time| counter.points.partition_point(0, |point| point.time <= time));
        let points = counter.points.range(first.saturating_sub(1)..end).filter(|point| !point.value.is_nan());
        points.map(move |point| Point { time: point.time.max(start), ..point })
    }
}

/// Tracks of these kinds show the same time again, so only the first kind that is written counts in the totals.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
enum TrackKind {
    Slices,
    Samples,
    Cpu,
    States,
    Async,
}

impl TrackKind {
    fn of(track: &Track, file: &TraceFile) -> Self {
        match track.samples() {
            _ if track.has_own_slices() && track.is_async && !file.has_calls() => Self::Async,
            _ if track.has_own_slices() => Self::Slices,
            _ if track.thread_states().is_some() => Self::States,
            // These are the stacks of a thread's sleeps.
            Some(samples) if samples.has_rates => Self::States,
            Some(_) => Self::Samples,
            None => Self::Cpu,
        }
    }
}

/// The first kind of track of which a slice with a length is written.
fn counted_kind(trace: &Trace, request: &ChromeJsonRequest, survivors: Option<&KeptEvents>) -> Option<TrackKind> {
    let kind = |&id: &TrackId| {
        let track = trace.track(id)?;
        let selection = Selection { range: request.range.shifted(trace.origin(id.file)), survivors };
        let has_time = |(number, row): (usize, &Row)| {
            row.kind != RowKind::Instants
                && selection.parts_of_row(id, number, row).any(|(_, part)| part.duration() > 0)
        };
        track.rows().iter().enumerate().any(has_time).then(|| TrackKind::of(track, trace.file(id)))
    };
    request.tracks.iter().filter_map(kind).min()
}

/// Times are on the clock of the first file that is no baseline, and the other files keep their places beside it.
pub async fn to_chrome_json(
    context: &Context,
    request: &ChromeJsonRequest,
    file: &mut dyn Write,
) -> Result<(), ExportError> {
    let (trace, chosen) = (&context.trace, HashSet::from_iter(request.tracks.iter().copied()));
    let survivors = match request.filter() {
        Some(scope) => Some(KeptEvents::of(context, &scope).await?),
        None => None,
    };
    let clock_start = trace.own_files().next().map_or(0, |(id, _)| trace.origin(id));
    let counted_kind = counted_kind(trace, request, survivors.as_ref());
    let (bytes, has_begun, events, shift, stated, budget) = Default::default();
    let mut out = Out { file, bytes, has_begun, events, shift, stated, budget };
    let (mut pids, mut tids) = (Numbers::default(), Numbers::default());
    for (file_id, file) in trace.files() {
        let (origin, mut threads) = (trace.origin(file_id), HashMap::default());
        let selection = Selection { range: request.range.shifted(origin), survivors: survivors.as_ref() };
        out.shift = clock_start - origin;
        out.stated.clear();
        for group in &file.groups {
            let ids = group.tracks.clone().map(|index| TrackId { file: file_id, index: index as u32 });
            let mut pid = None;
            // A process or a thread with no event in the file is not named in it.
            let mut pid = |out: &mut Out| {
                *pid.get_or_insert_with(|| {
                    let pid = pids.take(group.process);
                    let label = group_label(&trace.file_infos, trace.alignment(file_id).info_index, &group.name);
                    out.name("process_name", (pid, 0), &label, Role::Plain);
                    if trace.is_merged() {
                        out.sort_index(pid);
                    }
                    pid
                })
            };
            tids.taken.clear();
            for (id, track) in ids
                .filter(|id| chosen.contains(id))
                .filter_map(|id| Some((id, trace.track(id).filter(|track| track.role != TrackRole::Derived)?)))
            {
                // The last value of a file that ended before the range holds no longer.
                let has_counters = survivors.is_none() && selection.range.start <= file.span.end;
                if let Some(counter) = track.counter().filter(|_| has_counters)
                    && selection.points(counter).next().is_some()
                {
                    let pid = pid(&mut out);
                    out.counter(selection.points(counter), &track.name, pid).await?;
                }
                let kind = TrackKind::of(track, file);
                let is_async = kind == TrackKind::Async || counted_kind.is_some_and(|counted| kind > counted);
                let (mut thread, mut first_tid) = (None, None);
                for (number, row) in track.rows().iter().enumerate() {
                    let is_outermost = |row: &Row| row.kind == RowKind::Slices { depth: 0 };
                    if is_outermost(row) && track.rows()[..number].iter().any(is_outermost) {
                        thread = None;
                    }
                    let mut parts = selection.parts_of_row(id, number, row).peekable();
                    if parts.peek().is_none() {
                        continue;
                    }
                    let thread = *thread.get_or_insert_with(|| {
                        let is_states = track.thread_states().is_some();
                        let thread = (pid(&mut out), tids.take(track.thread.filter(|_| !is_states)));
                        let role = match first_tid {
                            _ if is_async => Role::Async,
                            Some(tid) if !file.has_calls() => Role::LaneOf(tid),
                            _ => Role::Plain,
                        };
                        first_tid.get_or_insert(thread.1);
                        out.name(
                            "thread_name",
                            thread,
                            &if is_states { track.title() + " (states)" } else { track.name.clone() },
                            role,
                        );
                        thread
                    });
                    threads.insert((id, number as u32), thread);
                    out.row(row, parts, thread, file).await?;
                }
            }
        }
        out.flows((file_id, file), &threads, selection).await?;
    }
    out.raw(format_args!("\n]}}\n"));
    if out.events == 0 { Err(ExportError::Empty) } else { Ok(out.file.write_all(&out.bytes)?) }
}
