//! A thread's markers, on a track of their own: they overlap each other freely, and are no part of its stacks.

use std::hash::BuildHasher;

use foldhash::{HashMap, fast::FixedState};
use json::{Object, Value, contents};
use model::{Activity, BeginEnd, Builder, DiagnosticKind, Event, FlowPhase, ThreadId, TrackDescriptor, TrackParent};
use store::for_each;

use super::{
    network::{self, Phase},
    profile::Profile,
    stacks::Tables,
    table::Table,
};

const BAD_MARKER: DiagnosticKind =
    DiagnosticKind::warning("bad-marker", "Markers that have no usable time were skipped.");

/// By type of marker, the fields whose values are places among the strings. Those of flows also have a phase.
#[derive(Default)]
pub struct Schemas<'a> {
    by_type: HashMap<&'a [u8], Vec<Indexed<'a>>>,
    /// Those of the parent process.
    inherited: Option<&'a Schemas<'a>>,
}

type Indexed<'a> = (&'a [u8], Option<FlowPhase>);

impl<'a> Schemas<'a> {
    pub fn new(profile: &Profile<'a>, inherited: &'a Self) -> Self {
        let field = |field: Object<'a>| {
            let phase = match contents(field.get("format").token) {
                b"unique-string" => None,
                b"flow-id" => Some(FlowPhase::Step),
                b"terminating-flow-id" => Some(FlowPhase::Stop),
                _ => return None,
            };
            Some((contents(field.get("key").token), phase))
        };
        let fields = |object: &Object<'a>| {
            object.either(&["fields", "data"]).items().map(Value::object).filter_map(field).collect()
        };
        let schemas = profile.meta.get("markerSchema").items().map(Value::object);
        let by_type = schemas.map(|schema| (schema.get("name").token, fields(&schema))).collect();
        Self { by_type, inherited: Some(inherited) }
    }

    fn indexed_fields(&self, marker_type: &[u8]) -> &[Indexed<'a>] {
        match (self.by_type.get(marker_type), self.inherited) {
            (Some(fields), _) => fields,
            (None, Some(inherited)) => inherited.indexed_fields(marker_type),
            // Screenshots have no schema.
            (None, None) if marker_type == b"\"CompositorScreenshot\"" => &[(b"url", None)],
            (None, None) => &[],
        }
    }
}

/// Its start and its end. One that has only one of them is half of a pair.
fn times(table: &Table, row: usize, data: &Object) -> [Option<f64>; 2] {
    let cell = |name| table.cell(name, Some(row));
    let (start, end, time) = (cell("startTime").real(), cell("endTime").real(), cell("time").real());
    match (cell("phase").index(), contents(data.get("interval").token)) {
        (Some(0), _) => [start, start],
        (Some(1), _) => [start, end].map(|time| time.filter(|_| start.and(end).is_some())),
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
    let (table, track) = (Table::new(thread.get("markers")), builder.add_custom_track());
    let descriptor = TrackDescriptor {
        detail: thread.get("name").text(),
        is_async: false,
        ..TrackDescriptor::new(TrackParent::Thread(id), "Markers")
    };
    builder.place_custom_track(track, descriptor);
    let start_of = |row, data: &Object| match times(&table, row, data) {
        [start, end] if profile.time(start).is_some() && profile.time(end).is_some() => start,
        _ => None,
    };
    let request_phases = network::phases(&table, start_of);
    // Requests overlap freely, and nothing that the thread does meanwhile is part of them.
    let network_track = (!request_phases.is_empty()).then(|| {
        let track = builder.add_custom_track();
        let descriptor = TrackDescriptor {
            detail: thread.get("name").text(),
            ..TrackDescriptor::new(TrackParent::Thread(id), "Network")
        };
        builder.place_custom_track(track, descriptor);
        track
    });
    for_each(0..table.len, |row| {
        let (cell, offset) = (|name| table.cell(name, Some(row)), table.offset + row as u64);
        let (mut data, request_phase) = (cell("data").object(), request_phases.get(&row));
        let [mut start, mut end] = times(&table, row, &data);
        match request_phase {
            Some(Phase::Continued) => return,
            Some(Phase::Unfinished) => end = None,
            Some(&Phase::Last { first }) if first != row => {
                let first_data = table.cell("data", Some(first)).object();
                start = start_of(first, &first_data);
                network::merge_payloads(&mut data, first_data);
            }
            _ => {}
        }
        let (track, async_id) =
            network_track.filter(|_| request_phase.is_some()).map_or((track, 0), |track| (track, row as u64));

        let (indexed, mut members, mut flows) =
            (schemas.indexed_fields(data.get("type").token), Vec::new(), Vec::new());
        for (key, value) in &mut data.0 {
            let field = indexed.iter().find(|field| field.0 == *key);
            if field.is_some() && !value.token.starts_with(b"\"") && tables.string(*value).is_there() {
                *value = tables.string(*value);
            }
            let value = value.whole();
            let flow_phase = field.and_then(|field| field.1).filter(|_| !value.is_empty());
            flows.extend(flow_phase.map(|phase| (FixedState::default().hash_one(value), phase)));
            members.extend((!value.is_empty()).then(|| [b"\"", *key, b"\":", value].concat()));
        }
        let is_users = contents(data.get("type").token) == b"UserTiming" && data.get("name").is_there();
        let name = if is_users { data.get("name") } else { tables.string(cell("name")) }.text();
        let (edge, time, end) = match [start, end].map(|time| profile.time(time)) {
            [Some(start), Some(end)] if end > start || end == start && cell("phase").index() == Some(1) => {
                (BeginEnd::Begin, start, Some(end))
            }
            [Some(start), Some(_)] => (BeginEnd::Instant, start, None),
            [Some(start), None] => (BeginEnd::Begin, start, None),
            [None, Some(end)] => (BeginEnd::End, end, None),
            [None, None] => return builder.diagnostics.add(&BAD_MARKER, table.offset, &name),
        };
        let frame = builder.frame_table.named(&name, profile.category(cell("category").index()).0, None);
        // Firefox emits it for each time that the thread is not asleep, around whatever the thread does.
        if name == "Awake" && !is_users {
            builder.frame_table.set_activity(frame, Activity::Enclosing);
        }
        let args = (!members.is_empty()).then(|| builder.args.add(&[b"{", &members.join(&b',')[..], b"}"].concat()));
        let event = Event { time, frame, args, offset };
        match end {
            Some(end) => builder.declared_slice(track, async_id, event, end),
            None => builder.declared_edge(track, async_id, event, edge),
        }
        flows.into_iter().for_each(|(id, phase)| builder.declared_flow_point(track, event, id, phase));
        builder.tally.timed += 1;
    });
}
