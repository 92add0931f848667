//! Makes tracks of the results of queries.

use std::pin::Pin;

use analysis::context::Context;
use api::{
    sql::{QueryTrack, SqlRequest, SqlResult, TIME_LIMIT, TrackColumns, Value},
    trace::{Interval, TrackRole},
};
use itertools::Itertools;
use model::{Builder, Event, InstantScope, RecordedId, TraceFile};

use crate::{
    run::{run, with_source},
    source::Source,
};

const GROUP: &str = "SQL queries";

/// Gives a file with the tracks, and why any is missing.
pub type MakeQueryTracks = for<'a> fn(
    &'a Context,
    &'a [QueryTrack],
) -> Pin<Box<dyn Future<Output = (Option<TraceFile>, Option<String>)> + 'a>>;

/// They share one time limit, since a link can have many.
pub const MAKE_QUERY_TRACKS: MakeQueryTracks =
    |context, tracks| Box::pin(with_source(context, TIME_LIMIT, |source| make(source, tracks)));

fn make(source: Source, tracks: &[QueryTrack]) -> (Option<TraceFile>, Option<String>) {
    let (mut builder, mut failure) = (Builder::default(), None);
    let (process, name) = (builder.process(RecordedId::Nth(0)), builder.frame_table.intern_string(GROUP));
    builder.name_process(process, name);
    for (place, track) in (0..).zip(tracks) {
        if let Err(reason) = add(source, track, place, &mut builder) {
            failure.get_or_insert(format!("The track “{}” cannot be shown. {reason}", track.name));
        }
    }
    let mut file = builder.finish("sql");
    file.tracks.iter_mut().for_each(|track| track.role = TrackRole::Derived);
    (Some(file).filter(|file| !file.tracks.is_empty()), failure)
}

/// The other columns of a row, as JSON.
fn args(result: &SqlResult, row: &[Value], shown: [Option<usize>; 3]) -> Option<String> {
    let others = result.columns.iter().zip(row).enumerate().filter(|(column, _)| !shown.contains(&Some(*column)));
    let member = |(name, value): (&String, &Value)| match value {
        Value::Null => None,
        Value::Real(number) if number.is_infinite() => Some(format!("{}:\"{number}\"", json::quoted(name))),
        Value::Text(text) => Some(format!("{}:{}", json::quoted(name), json::quoted(text))),
        number => Some(format!("{}:{number}", json::quoted(name))),
    };
    Some(others.filter_map(|(_, pair)| member(pair)).join(","))
        .filter(|members| !members.is_empty())
        .map(|members| format!("{{{members}}}"))
}

fn add(source: Source, track: &QueryTrack, place: u32, builder: &mut Builder) -> Result<(), String> {
    let request = SqlRequest { max_rows: Some(QueryTrack::MAX_ROWS), ..SqlRequest::new(&track.sql) };
    let result = run(source, &request).map_err(|error| error.located(&track.sql))?;
    if result.is_truncated {
        return Err(format!("Its query gives over {} rows.", api::units::count(QueryTrack::MAX_ROWS.into())));
    }
    let columns = result.track_columns().ok_or("Its query gives no rows with ts and dur, or with ts and a value.")?;
    let (title, whole) =
        (builder.frame_table.intern_string(&track.name), Interval { start: 0, end: source.trace.duration() });
    let time_of = |value: &Value| Some(value.as_integer()?.saturating_sub(source.start()));
    let mut is_empty = true;
    for (row, offset) in result.rows().zip(0..) {
        match columns {
            TrackColumns::Counter { time, value } => {
                let Some(time) = time_of(&row[time]).filter(|time| (whole.start..=whole.end).contains(time)) else {
                    continue;
                };
                let process = builder.process(RecordedId::Nth(0));
                let counter = builder.counter(process, title);
                builder.reading(
                    counter,
                    time,
                    row[value].as_real().filter(|value| value.is_finite()).unwrap_or(f64::NAN),
                    offset,
                );
            }
            TrackColumns::Slices { time, duration, name } => {
                let Some(start) = time_of(&row[time]) else { continue };
                let length = row[duration].as_integer().unwrap_or(0);
                let end = if length < 0 { whole.end } else { start.saturating_add(length) };
                if start > whole.end || end < whole.start {
                    continue;
                }
                let thread = builder.thread(RecordedId::Nth(0), RecordedId::Nth(place));
                builder.name_thread(thread, title);
                builder.rank_thread(thread, place.into());
                builder.mark_thread_as_async(thread);
                let label = name.map(|name| &row[name]).filter(|name| **name != Value::Null).map(Value::to_string);
                let frame = builder.frame_table.named(label.as_deref().unwrap_or(&track.name), "", None);
                let args = args(&result, row, [Some(time), Some(duration), name])
                    .map(|json| builder.args.add(json.as_bytes()));
                let event = Event { time: start.max(whole.start), frame, args, offset };
                match length {
                    0 => builder.instant(InstantScope::Thread(thread), event),
                    ..0 => builder.open_ended(thread, event, end),
                    _ => builder.slice(thread, event, Some(end.min(whole.end))),
                }
            }
        }
        is_empty = false;
    }
    if is_empty { Err("None of its rows has a ts between trace_start() and trace_end().".into()) } else { Ok(()) }
}
