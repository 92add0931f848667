//! The tables of tracks, `counter` and `trace_bounds`.

use std::borrow::Cow;

use model::{Content, CounterSource, Track};

use super::owners::{add_file_of_rows, add_file_of_tracks};
use crate::{
    catalog::{NumberedTrack, has_slices},
    relation::{EventKind, Type},
    source::Source,
    table::{Place, Table},
};

fn cpu_of(track: &Track) -> Option<u32> {
    if let Some(CounterSource::CpuFrequency(cpu)) = track.counter()?.source { Some(cpu) } else { None }
}

/// As in Perfetto, a thread's track has none.
pub fn track_name(track: &Track) -> Option<&str> {
    match track.counter().and_then(|counter| counter.source.as_ref()) {
        Some(CounterSource::Named(name)) => Some(name),
        Some(CounterSource::CpuFrequency(_)) => Some("cpufreq"),
        None => track.thread.is_none().then_some(&track.name),
    }
}

fn track_type(track: &Track) -> &'static str {
    match track.content {
        Content::Counter(_) if cpu_of(track).is_some() => "cpu_frequency",
        Content::Counter(_) => "counter",
        Content::Samples(_) => "samples",
        _ if track.thread.is_some() => "thread_execution",
        _ => "async",
    }
}

/// `owner` is a further column, which says whose each is.
fn tracks<'a>(source: Source<'a>, has: fn(NumberedTrack, &Track) -> bool, owner: Option<&'static str>) -> Table<'a> {
    let all = &source.catalog.tracks;
    let (mut table, track) =
        (Table::of_len("id", all.len(), source.limits), move |index: usize| source.track(all[index].id));
    table.has_row = Some(Box::new(move |_| move |index| i64::from(has(all[index], track(index)))));
    table.per_row("name", Type::Text, move |place| track_name(track(place.index)));
    table.per_row("type", Type::Text, move |place| track_type(track(place.index))).with_distinct(3);
    if let Some(owner) = owner {
        table.per_row(owner, Type::Integer, move |Place { index, .. }| match owner {
            "utid" => all[index].utid,
            "upid" => all[index].upid,
            _ => cpu_of(track(index)),
        });
    }
    add_file_of_rows(&mut table, source, |index| Some(all[index].id.file));
    table
}

pub fn track(source: Source<'_>) -> Table<'_> {
    tracks(
        source,
        |_, track| has_slices(track) || matches!(track.content, Content::Counter(_) | Content::Samples(_)),
        None,
    )
}

pub fn thread_track(source: Source<'_>) -> Table<'_> {
    tracks(source, |numbered, track| has_slices(track) && numbered.utid.is_some(), Some("utid"))
}

pub fn process_track(source: Source<'_>) -> Table<'_> {
    tracks(
        source,
        |numbered, track| has_slices(track) && numbered.utid.is_none() && numbered.upid.is_some(),
        Some("upid"),
    )
}

pub fn counter_track(source: Source<'_>) -> Table<'_> {
    tracks(source, |_, track| track.counter().is_some(), None)
}

pub fn process_counter_track(source: Source<'_>) -> Table<'_> {
    tracks(
        source,
        |numbered, track| track.counter().is_some() && numbered.upid.is_some() && cpu_of(track).is_none(),
        Some("upid"),
    )
}

pub fn cpu_counter_track(source: Source<'_>) -> Table<'_> {
    tracks(source, |_, track| cpu_of(track).is_some(), Some("cpu"))
}

pub fn counter(source: Source<'_>) -> Table<'_> {
    let partitions = &source.catalog.counters;
    let part = move |partition| source.part(partitions, partition);
    let points = move |partition| &part(partition).track.counter().expect("these partitions are of counters").points;
    let mut table = Table::new("id", Cow::Borrowed(partitions), source.limits);
    table.columns[0].referring_to(EventKind::Counter);
    table.times(move |partition| {
        let (points, shift) = (points(partition), source.shift(part(partition).numbered.id.file));
        move |index| points.at(index).time.wrapping_add(shift)
    });
    table.per_partition("track_id", Type::Integer, |partition| partitions.owner(partition).0);
    table.per_row("value", Type::Real, move |Place { partition, index }| {
        let value = points(partition).at(index).value;
        // The kernel gives a frequency in whole kHz.
        if cpu_of(part(partition).track).is_some() { (value * 1000.0).round() } else { value }
    });
    add_file_of_tracks(&mut table, source, partitions);
    table
}

pub fn trace_bounds(source: Source<'_>) -> Table<'_> {
    let mut table = Table::of_len("id", 1, source.limits);
    table.columns[0].hidden();
    table.per_partition("start_ts", Type::Integer, move |_| source.start());
    table.per_partition("end_ts", Type::Integer, move |_| source.start().saturating_add(source.trace.duration()));
    table
}
