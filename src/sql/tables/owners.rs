//! Threads and processes, and the columns that say whose a row of another table is.

use api::{
    sql::Value,
    trace::{Interval, ThreadState},
};
use model::{RecordedId, Slice};

use crate::{
    catalog::{Process, Thread},
    relation::Type,
    source::Source,
    table::{Partitions, Table},
};

/// A column's name, its type, and its value for a thread's or a process's number.
type Property = (&'static str, Type, for<'a> fn(Source<'a>, usize) -> Value<'a>);

fn recorded_number<'a>(id: Option<RecordedId>) -> Value<'a> {
    if let Some(RecordedId::Number(number)) = id { number.into() } else { Value::Null }
}

fn tid(source: Source<'_>, utid: usize) -> Value<'_> {
    source.catalog.threads[utid].track.map_or(Value::Integer(0), |id| recorded_number(source.track(id).thread))
}

pub fn thread_name(source: Source<'_>, utid: usize) -> Value<'_> {
    match source.catalog.threads[utid].track {
        Some(id) => source.track(id).recorded_name.and_then(|name| source.text(id.file, name)).into(),
        None => (source.catalog.sched.count() > 0).then_some("swapper").into(),
    }
}

fn is_main_thread(source: Source<'_>, utid: usize) -> Value<'_> {
    let Thread { track, upid } = source.catalog.threads[utid];
    (track.is_none() || source.catalog.processes[upid as usize].main_thread == Some(utid as u32)).into()
}

fn pid(source: Source<'_>, upid: usize) -> Value<'_> {
    let of_group = |(file, group): (u32, usize)| recorded_number(source.trace.file_at(file).groups[group].process);
    source.catalog.processes[upid].group.map_or(Value::Integer(0), of_group)
}

pub fn process_name(source: Source<'_>, upid: usize) -> Value<'_> {
    let of_group =
        |(file, group): (u32, usize)| source.text(file, source.trace.file_at(file).groups[group].recorded_name?);
    source.catalog.processes[upid].group.and_then(of_group).into()
}

/// When a thread was forked and when it exited, where the scheduler's events say, and the thread that forked it.
fn life(source: Source, utid: Option<u32>) -> Option<([Option<i64>; 2], Option<u32>)> {
    let id = source.catalog.threads[utid? as usize].track?;
    let states = source.track(id).thread_states()?;
    let (first, (last, last_span)) = (states.row().slices.get(0)?, states.state_span(states.state_spans.len() - 1));
    let Interval { start, end } = first.interval().joined(last.interval()).shifted(source.shift(id.file));
    let has_exited = last.flags & Slice::UNFINISHED == 0 && last_span.state == ThreadState::Running;
    Some((
        [states.parent.map(|_| start), has_exited.then_some(end)],
        states.parent.and_then(|parent| source.utid(id.file, parent)),
    ))
}

impl Source<'_> {
    /// Of the thread that has this number in a file's schedule.
    #[inline]
    pub fn utid(self, file: u32, number: u32) -> Option<u32> {
        let index = self.trace.file_at(file).schedule.tracks[number as usize];
        self.catalog.tracks[self.catalog.track_number(api::trace::TrackId { file, index }) as usize].utid
    }
}

/// The columns `file` and `side`, for a table with one partition.
pub fn add_file_of_rows<'a>(
    table: &mut Table<'a>,
    source: Source<'a>,
    file: impl Fn(usize) -> Option<u32> + Copy + 'a,
) {
    let files = source.trace.files().count();
    table
        .per_row("file", Type::Text, move |place| file(place.index).map(|file| source.file_name(file)))
        .with_distinct(files);
    table.per_row("side", Type::Text, move |place| file(place.index).map(|file| source.side(file))).with_distinct(2);
}

/// Likewise, for one whose partitions are each in one file.
pub fn add_file<'a>(table: &mut Table<'a>, source: Source<'a>, file: impl Fn(usize) -> u32 + Copy + 'a) {
    table.per_partition("file", Type::Text, move |partition| source.file_name(file(partition)));
    table.per_partition("side", Type::Text, move |partition| source.side(file(partition)));
}

/// Likewise, for one whose partitions are of tracks.
pub fn add_file_of_tracks<'a>(table: &mut Table<'a>, source: Source<'a>, partitions: &'a Partitions) {
    add_file(table, source, move |partition| source.part(partitions, partition).numbered.id.file);
}

pub fn add_thread<'a>(table: &mut Table<'a>, source: Source<'a>, partitions: &'a Partitions) {
    const PROPERTIES: [Property; 4] = [
        ("thread_name", Type::Text, thread_name),
        ("utid", Type::Integer, |_, utid| (utid as u32).into()),
        ("tid", Type::Integer, tid),
        ("is_main_thread", Type::Integer, is_main_thread),
    ];
    for (name, value_type, value) in PROPERTIES {
        let utid = move |partition| source.part(partitions, partition).numbered.utid;
        table
            .per_partition(name, value_type, move |partition| utid(partition).map(|utid| value(source, utid as usize)));
    }
}

pub fn add_process<'a>(table: &mut Table<'a>, source: Source<'a>, partitions: &'a Partitions) {
    const PROPERTIES: [Property; 3] = [
        ("process_name", Type::Text, process_name),
        ("upid", Type::Integer, |_, upid| (upid as u32).into()),
        ("pid", Type::Integer, pid),
    ];
    for (name, value_type, value) in PROPERTIES {
        let upid = move |partition| source.part(partitions, partition).numbered.upid;
        table
            .per_partition(name, value_type, move |partition| upid(partition).map(|upid| value(source, upid as usize)));
    }
}

fn add_life<'a>(table: &mut Table<'a>, source: Source<'a>, utid: impl Fn(usize) -> Option<u32> + Copy + 'a) {
    for (end, name) in ["start_ts", "end_ts"].into_iter().enumerate() {
        table.per_row(name, Type::Integer, move |place| {
            life(source, utid(place.index)).and_then(|(times, _)| times[end])
        });
    }
}

pub fn thread(source: Source<'_>) -> Table<'_> {
    let threads = &source.catalog.threads;
    let mut table = Table::of_len("utid", threads.len(), source.limits);
    table.alias("id", "utid");
    table.per_row("tid", Type::Integer, move |place| tid(source, place.index));
    table.per_row("name", Type::Text, move |place| thread_name(source, place.index));
    add_life(&mut table, source, |utid| Some(utid as u32));
    table
        .per_row("upid", Type::Integer, |place| threads[place.index].upid)
        .with_distinct(source.catalog.processes.len());
    table.per_row("is_main_thread", Type::Integer, move |place| is_main_thread(source, place.index)).with_distinct(2);
    table.per_row("is_idle", Type::Integer, |place| threads[place.index].track.is_none()).with_distinct(1);
    add_file_of_rows(&mut table, source, |utid| Some(threads[utid].track?.file));
    table
}

pub fn process(source: Source<'_>) -> Table<'_> {
    let processes: &[Process] = &source.catalog.processes;
    let mut table = Table::of_len("upid", processes.len(), source.limits);
    table.alias("id", "upid");
    table.per_row("pid", Type::Integer, move |place| pid(source, place.index));
    table.per_row("name", Type::Text, move |place| process_name(source, place.index));
    add_life(&mut table, source, |upid| processes[upid].main_thread);
    table.per_row("parent_upid", Type::Integer, move |place| {
        let parent = life(source, processes[place.index].main_thread).and_then(|(_, parent)| parent);
        parent.map(|utid| source.catalog.threads[utid as usize].upid)
    });
    add_file_of_rows(&mut table, source, |upid| Some(processes[upid].group?.0));
    table
}
