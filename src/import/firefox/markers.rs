//! A thread's markers, on a track of their own: they overlap each other freely, and are no part of its stacks.

use std::hash::BuildHasher;

use foldhash::{HashMap, fast::FixedState};

use super::{Profile, stacks::Tables, table::Table};
use crate::{
    json::{Object, Value, contents},
    model::{Berth, Builder, Edge, Event, FlowPhase, Home, Problem, ThreadId},
    store::for_each,
};

const BAD_MARKER: Problem = Problem::warning("bad-marker", "Markers that have no usable time were skipped.");

/// By type of marker, the fields whose values are places among the strings. Those of flows also have a phase.
pub struct Schemas<'a>(HashMap<&'a [u8], Vec<Indexed<'a>>>);

type Indexed<'a> = (&'a [u8], Option<FlowPhase>);

impl<'a> Schemas<'a> {
    pub fn new(profile: &Profile<'a>) -> Self {
        let field = |field: Object<'a>| {
            let phase = match contents(field.get("format").token) {
                b"unique-string" => None,
                b"flow-id" => Some(FlowPhase::Step),
                b"terminating-flow-id" => Some(FlowPhase::Stop),
                _ => return None,
            };
            Some((contents(field.get("key").token), phase))
        };
        let fields =
            |it: &Object<'a>| it.either(&["fields", "data"]).items().map(Value::object).filter_map(field).collect();
        let schemas = profile.meta.get("markerSchema").items().map(Value::object);
        Self(schemas.map(|it| (it.get("name").token, fields(&it))).collect())
    }
}

/// Its start and its end. One that has only one of them is half of a pair.
fn times(table: &Table, row: usize, data: &Object) -> [Option<f64>; 2] {
    let cell = |name| table.cell(name, Some(row));
    let (start, end, time) = (cell("startTime").real(), cell("endTime").real(), cell("time").real());
    match (cell("phase").index(), contents(data.get("interval").token)) {
        (Some(0), _) => [start, start],
        (Some(1), _) => [start, end].map(|it| it.filter(|_| start.and(end).is_some())),
        (Some(2), _) => [start, None],
        (Some(_), _) => [None, end],
        // Before there were phases, the payload told.
        (None, b"start") => [time, None],
        (None, b"end") => [None, time],
        (None, _) => ["startTime", "endTime"].map(|key| data.get(key).real().or(time)),
    }
}

pub fn read(
    thread: &Object,
    id: ThreadId,
    profile: &Profile,
    schemas: &Schemas,
    tables: &Tables,
    builder: &mut Builder,
) {
    let (table, track) = (Table::new(thread.get("markers")), builder.declare_track());
    let berth = Berth { detail: thread.get("name").text(), is_async: false, ..Berth::new(Home::Thread(id), "Markers") };
    builder.place_declared(track, berth);
    for_each(0..table.len, |row| {
        let (cell, offset) = (|name| table.cell(name, Some(row)), table.offset + row as u64);
        let (data, mut members, mut flows) = (cell("data").object(), Vec::new(), Vec::new());
        let indexed = schemas.0.get(data.get("type").token).map_or(&[][..], Vec::as_slice);
        for &(key, value) in &data.0 {
            let field = indexed.iter().find(|it| it.0 == key).filter(|_| !value.token.starts_with(b"\""));
            let value = field.map(|_| tables.string(value)).filter(|it| it.is_there()).unwrap_or(value).whole();
            flows.extend(field.and_then(|it| it.1).map(|phase| (FixedState::default().hash_one(value), phase)));
            members.extend((!value.is_empty()).then(|| [b"\"", key, b"\":", value].concat()));
        }
        let is_users = contents(data.get("type").token) == b"UserTiming" && data.get("name").is_there();
        let name = if is_users { data.get("name") } else { tables.string(cell("name")) }.text();
        let (edge, time, end) = match times(&table, row, &data).map(|it| profile.time(it)) {
            [Some(start), Some(end)] if end > start || end == start && cell("phase").index() == Some(1) => {
                (Edge::Begin, start, Some(end))
            }
            [Some(start), Some(_)] => (Edge::Instant, start, None),
            [Some(start), None] => (Edge::Begin, start, None),
            [None, Some(end)] => (Edge::End, end, None),
            [None, None] => return builder.notes.add(&BAD_MARKER, table.offset, &name),
        };
        let label = builder.labels.named(&name, profile.category(cell("category").index()).0, None);
        let args = (!members.is_empty()).then(|| builder.args.add(&[b"{", &members.join(&b',')[..], b"}"].concat()));
        let event = Event { time, label, args, offset };
        match end {
            Some(end) => builder.declared_slice(track, 0, event, end),
            None => builder.declared_edge(track, 0, event, edge),
        }
        flows.into_iter().for_each(|(id, phase)| builder.declared_flow_point(track, event, id, phase));
        builder.tally.timed += 1;
    });
}
