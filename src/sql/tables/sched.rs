//! `sched` and `thread_state`. As in Perfetto, a span whose start is not in the file is left out.

use std::{borrow::Cow, rc::Rc};

use api::trace::{ThreadState, TrackId};
use model::{Slice, StackId, ThreadStateSpan, ThreadStates};

use super::{
    owners::{add_file_of_tracks, process_name, thread_name},
    slices::duration,
};
use crate::{
    relation::{EventKind, Type},
    source::{Part, Source},
    table::{Integers, NULL, Place, Table, or_null},
};

/// The first stands for none. The others but for `Running` are the kernel's letters.
const STATES: [&str; 15] = ["", "Running", "R", "R+", "S", "D", "DK", "I", "T", "t", "P", "X", "Z", "x", "W"];
/// That of the idle task, in every kernel.
const IDLE_PRIORITY: i64 = 120;

fn state_key(name: &[u8]) -> Option<i64> {
    STATES.iter().position(|state| state.as_bytes() == name).map(|key| key as i64)
}

/// Zero if the file does not say.
fn end_state(run: ThreadStateSpan) -> i64 {
    let letters = run.detail.end_state;
    state_key(&letters).or(state_key(&letters[..1])).unwrap_or(0)
}

fn add_state<'a>(table: &mut Table<'a>, name: &'static str, keys: Rc<dyn Integers + 'a>) {
    table.dictionary(name, (keys, STATES.len()), |key| Some(STATES[key]).filter(|_| key > 0)).with_distinct(4);
}

/// A run on a CPU, or the idle time after one.
struct Slot<'a> {
    start: i64,
    duration: i64,
    /// A thread's number and its states. None if the CPU is idle.
    thread: Option<(u32, &'a ThreadStates)>,
    is_known: bool,
}

impl<'a> Slot<'a> {
    #[inline]
    fn new(Part { file, track, .. }: Part<'a>, index: usize) -> Self {
        let cpu = track.resource().expect("these partitions are of CPUs");
        let (runs, number) = (&cpu.rows[0].slices, cpu.occupants.at(index / 2).thread);
        let run = runs.at(index / 2);
        if index.is_multiple_of(2) {
            let (thread, is_known) =
                (number.map(|number| (number, file.thread(number).1)), run.flags & Slice::BEGUN_EARLIER == 0);
            return Self { start: run.start, duration: duration(run), thread, is_known: is_known && thread.is_some() };
        }
        let duration = runs.get(index / 2 + 1).map_or(-1, |next| next.start - run.end());
        Self { start: run.end(), duration, thread: None, is_known: duration != 0 && !run.is_unfinished() }
    }

    fn run(&self) -> Option<ThreadStateSpan> {
        let (_, states) = self.thread?;
        let first = states.row().slices.partition_point(0, |slice| slice.start < self.start);
        let spans = (first..states.state_spans.len()).map(|index| states.state_span(index));
        spans
            .take_while(|(slice, _)| slice.start == self.start)
            .map(|(_, span)| span)
            .find(|span| span.state == ThreadState::Running)
    }
}

/// A column of `sched`.
fn of_slots<'a>(source: Source<'a>, value: impl Fn(Slot<'a>, u32) -> i64 + Copy + 'a) -> impl Integers + 'a {
    move |partition| {
        let part = source.part(&source.catalog.sched, partition);
        move |index| value(Slot::new(part, index), part.numbered.id.file)
    }
}

fn utid(source: Source, slot: Slot, file: u32) -> i64 {
    slot.thread.map_or(Some(0), |(number, _)| source.utid(file, number)).map_or(0, i64::from)
}

pub fn sched(source: Source<'_>) -> Table<'_> {
    let partitions = &source.catalog.sched;
    let mut table = Table::new("id", Cow::Borrowed(partitions), source.limits);
    table.columns[0].referring_to(EventKind::Sched);
    table.has_row = Some(Box::new(of_slots(source, |slot, _| slot.is_known.into())));
    table.times(of_slots(source, move |slot, file| slot.start.wrapping_add(source.shift(file))));
    table.integers("dur", of_slots(source, |slot, _| slot.duration));
    table.per_partition("cpu", Type::Integer, |partition| partitions.owner(partition).1);
    table
        .integers("utid", of_slots(source, move |slot, file| utid(source, slot, file)))
        .with_distinct(source.catalog.threads.len());
    let end_state = |slot: Slot, _| match slot.thread {
        _ if slot.duration < 0 => 0,
        Some(_) => slot.run().map_or(0, end_state),
        None => state_key(b"R").unwrap_or(0),
    };
    add_state(&mut table, "end_state", Rc::new(of_slots(source, end_state)));
    let priority =
        |slot: Slot, _| slot.thread.map_or(IDLE_PRIORITY, |_| or_null(slot.run().and_then(|run| run.detail.priority)));
    table.integers("priority", of_slots(source, priority)).with_distinct(5);
    table.integers(
        "ts_end",
        of_slots(source, move |slot, file| (slot.start + slot.duration).wrapping_add(source.shift(file))),
    );
    table.alias("ucpu", "cpu").hidden();
    add_file_of_tracks(&mut table, source, partitions);
    table
}

pub fn sched_with_thread_process(source: Source<'_>) -> Table<'_> {
    let (mut table, threads) = (sched(source), &source.catalog.threads);
    let upid = move |utid: usize| threads[utid].upid;
    let utids: Rc<dyn Integers> = Rc::new(of_slots(source, move |slot, file| utid(source, slot, file)));
    let upids = of_slots(source, move |slot, file| upid(utid(source, slot, file) as usize).into());
    table.integers("upid", upids).with_distinct(source.catalog.processes.len());
    table.dictionary("thread_name", (utids.clone(), threads.len()), move |utid| thread_name(source, utid));
    table.dictionary("process_name", (utids, threads.len()), move |utid| process_name(source, upid(utid) as usize));
    table
}

/// One span of a thread.
#[derive(Clone, Copy)]
struct Span<'a> {
    states: &'a ThreadStates,
    index: usize,
    file: u32,
}

impl Span<'_> {
    #[inline]
    fn slice(self) -> Slice {
        self.states.row().slices.at(self.index)
    }

    #[inline]
    fn state(self) -> ThreadStateSpan {
        self.states.state_spans.at(self.index)
    }

    fn before(self) -> Option<ThreadStateSpan> {
        Some(self.states.state_spans.at(self.index.checked_sub(1)?))
    }

    fn state_key(self) -> i64 {
        let own = match self.state().state {
            ThreadState::Running => return 1,
            ThreadState::Runnable => b"R",
            ThreadState::Uninterruptible => b"D",
            _ => b"S",
        };
        let left_in = self.before().filter(|before| before.state == ThreadState::Running).map(end_state);
        left_in.filter(|&key| key > 0).or(state_key(own)).unwrap_or(0)
    }

    /// The model has a waker with the sleep that it ended, and Perfetto with the time that follows.
    fn waker(self) -> Option<u32> {
        self.before().filter(|before| before.state.is_blocked() && self.state().state == ThreadState::Runnable)?.waker
    }

    fn waker_id(self, source: Source) -> Option<u32> {
        let (file, number) = (source.trace.file_at(self.file), self.waker()?);
        let index = file
            .thread(number)
            .1
            .row()
            .slices
            .partition_point(0, |slice| slice.start < self.slice().start)
            .checked_sub(1)?;
        let track = TrackId { file: self.file, index: file.schedule.tracks[number as usize] };
        let partition = source.catalog.thread_states.find((source.catalog.track_number(track), 0))?;
        Some(source.catalog.thread_states.row_at(Place { partition, index }))
    }
}

fn span_at(source: Source<'_>, Place { partition, index }: Place) -> Span<'_> {
    let Part { track, numbered, .. } = source.part(&source.catalog.thread_states, partition);
    Span {
        states: track.thread_states().expect("these partitions are of threads' states"),
        index,
        file: numbered.id.file,
    }
}

/// A column of `thread_state`.
fn of_spans<'a>(source: Source<'a>, value: impl Fn(Span<'a>) -> i64 + Copy + 'a) -> impl Integers + 'a {
    move |partition| {
        let first = span_at(source, Place { partition, index: 0 });
        move |index| value(Span { index, ..first })
    }
}

pub fn thread_state(source: Source<'_>) -> Table<'_> {
    let (partitions, threads) = (&source.catalog.thread_states, source.catalog.threads.len());
    let mut table = Table::new("id", Cow::Borrowed(partitions), source.limits);
    table.columns[0].referring_to(EventKind::ThreadState);
    let is_known =
        |span: Span| span.slice().flags & Slice::BEGUN_EARLIER == 0 && span.state().state != ThreadState::Unknown;
    table.has_row = Some(Box::new(of_spans(source, move |span| is_known(span).into())));
    table.times(of_spans(source, move |span| span.slice().start.wrapping_add(source.shift(span.file))));
    table.integers("dur", of_spans(source, |span| duration(span.slice())));
    let cpu = |span: Span| or_null(span.state().cpu.filter(|_| span.state().state == ThreadState::Running));
    table.integers("cpu", of_spans(source, cpu)).with_distinct(source.catalog.sched.count());
    table.per_partition("utid", Type::Integer, move |partition| source.part(partitions, partition).numbered.utid);
    add_state(&mut table, "state", Rc::new(of_spans(source, Span::state_key)));
    table.integers("io_wait", of_spans(source, |span| or_null(span.state().detail.io_wait))).with_distinct(3);
    table.per_row("blocked_function", Type::Text, move |place| {
        let (span, file) = (span_at(source, place).state(), source.part(partitions, place.partition).file);
        span.detail.io_wait.and(file.stacks.split(span.stack)).map(|(_, frame)| file.frame_table.name(frame))
    });
    let waker = move |span: Span| or_null(span.waker().and_then(|number| source.utid(span.file, number)));
    table.integers("waker_utid", of_spans(source, waker)).with_distinct(threads);
    table
        .integers("waker_id", of_spans(source, move |span| or_null(span.waker_id(source))))
        .referring_to(EventKind::ThreadState);
    let stack = move |span: Span| match span.state().stack {
        StackId::EMPTY => NULL,
        stack => source.stack_number(span.file, stack),
    };
    table.integers("stack_id", of_spans(source, stack));
    table.alias("ucpu", "cpu").hidden();
    add_file_of_tracks(&mut table, source, partitions);
    table
}
