//! A thread's markers, on a track of their own: they overlap each other freely, and are no part of its stacks.

use std::{hash::BuildHasher, rc::Rc};

use foldhash::{HashMap, fast::FixedState};
use json::{Object, Value, contents};
use model::{Activity, BeginEnd, Builder, DiagnosticKind, Event, FlowPhase, ThreadId, TrackDescriptor, TrackParent};
use store::for_each;

use super::{
    network::{self, Phase},
    profile::Profile,
    stacks::Tables,
    table::{Column, Table},
};

const BAD_MARKER: DiagnosticKind =
    DiagnosticKind::warning("bad-marker", "Markers that have no usable time were skipped.");

/// By type of marker, the fields whose values are places among the strings. Those of flows also have a phase.
pub struct Schemas {
    by_type: HashMap<Box<[u8]>, Vec<Indexed>>,
    /// Those of the parent process.
    inherited: Option<Rc<Schemas>>,
}

type Indexed = (Box<[u8]>, Option<FlowPhase>);

impl Schemas {
    pub fn new(meta: &Object, inherited: Option<Rc<Self>>) -> Self {
        let field = |field: Object| {
            let phase = match contents(field.get("format").token) {
                b"unique-string" => None,
                b"flow-id" => Some(FlowPhase::Step),
                b"terminating-flow-id" => Some(FlowPhase::Stop),
                _ => return None,
            };
            Some((contents(field.get("key").token).into(), phase))
        };
        let fields =
            |object: &Object| object.either(&["fields", "data"]).items().map(Value::object).filter_map(field).collect();
        let schemas = meta.get("markerSchema").items().map(Value::object);
        let mut by_type: HashMap<_, _> =
            schemas.map(|schema| (schema.get("name").token.into(), fields(&schema))).collect();
        // Screenshots have no schema.
        if inherited.is_none() {
            by_type.entry(Box::from(&br#""CompositorScreenshot""#[..])).or_insert(vec![(b"url"[..].into(), None)]);
        }
        Self { by_type, inherited }
    }

    fn indexed_fields(&self, marker_type: &[u8]) -> &[Indexed] {
        match (self.by_type.get(marker_type), &self.inherited) {
            (Some(fields), _) => fields,
            (None, Some(inherited)) => inherited.indexed_fields(marker_type),
            (None, None) => &[],
        }
    }
}

/// Its start and its end. One that has only one of them is half of a pair.
fn times(table: &Table, row: usize, data: &Object) -> [Option<f64>; 2] {
    let [start, end, time] = [Column::StartTime, Column::EndTime, Column::Time].map(|column| table.real(column, row));
    match (table.index(Column::Phase, row), contents(data.get("interval").token)) {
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
    table: &Table,
    (id, thread_name): (ThreadId, String),
    profile: &Profile,
    schemas: &Schemas,
    tables: &Tables,
    builder: &mut Builder,
) {
    let track = builder.add_custom_track();
    let descriptor = TrackDescriptor {
        detail: thread_name.clone(),
        is_async: false,
        ..TrackDescriptor::new(TrackParent::Thread(id), "Markers")
    };
    builder.place_custom_track(track, descriptor);
    let start_of = |row, data: &Object| match times(table, row, data) {
        [start, end] if profile.time(start).is_some() && profile.time(end).is_some() => start,
        _ => None,
    };
    let request_phases = network::phases(table, start_of);
    // Requests overlap freely, and nothing that the thread does meanwhile is part of them.
    let network_track = (!request_phases.is_empty()).then(|| {
        let track = builder.add_custom_track();
        let descriptor =
            TrackDescriptor { detail: thread_name, ..TrackDescriptor::new(TrackParent::Thread(id), "Network") };
        builder.place_custom_track(track, descriptor);
        track
    });
    let (mut frames, mut json) = (HashMap::default(), Vec::new());
    for_each(0..table.len, |row| {
        let (cell, offset) = (|column| table.index(column, row), table.offset + row as u64);
        let (mut data, request_phase) = (table.payloads.at(row).object(), request_phases.get(&row));
        let [mut start, mut end] = times(table, row, &data);
        match request_phase {
            Some(Phase::Continued) => return,
            Some(Phase::Unfinished) => end = None,
            Some(&Phase::Last { first }) if first != row => {
                let first_data = table.payloads.at(first).object();
                start = start_of(first, &first_data);
                network::merge_payloads(&mut data, first_data);
            }
            _ => {}
        }
        let (track, async_id) =
            network_track.filter(|_| request_phase.is_some()).map_or((track, 0), |track| (track, row as u64));

        let (indexed, mut flows) = (schemas.indexed_fields(data.get("type").token), Vec::new());
        json.clear();
        for (key, value) in &mut data.0 {
            let field = indexed.iter().find(|field| *field.0 == **key);
            if field.is_some() && !value.token.starts_with(b"\"") && tables.string(value.index()).is_there() {
                *value = tables.string(value.index());
            }
            let value = value.whole();
            let flow_phase = field.and_then(|field| field.1).filter(|_| !value.is_empty());
            flows.extend(flow_phase.map(|phase| (FixedState::default().hash_one(value), phase)));
            if !value.is_empty() {
                json.extend_from_slice(if json.is_empty() { b"{\"" } else { b",\"" });
                json.extend_from_slice(key);
                json.extend_from_slice(b"\":");
                json.extend_from_slice(value);
            }
        }
        let is_users = contents(data.get("type").token) == b"UserTiming" && data.get("name").is_there();
        let name = || if is_users { data.get("name") } else { tables.string(cell(Column::Name)) }.text();
        let (edge, time, end) = match [start, end].map(|time| profile.time(time)) {
            [Some(start), Some(end)] if end > start || end == start && cell(Column::Phase) == Some(1) => {
                (BeginEnd::Begin, start, Some(end))
            }
            [Some(start), Some(_)] => (BeginEnd::Instant, start, None),
            [Some(start), None] => (BeginEnd::Begin, start, None),
            [None, Some(end)] => (BeginEnd::End, end, None),
            [None, None] => return builder.diagnostics.add(&BAD_MARKER, table.offset, &name()),
        };
        let mut new_frame = || {
            let frame = builder.frame_table.named(&name(), profile.category(cell(Column::Category)).0, None);
            // Firefox emits it for each time that the thread is not asleep, around whatever the thread does.
            if builder.frame_table.name(frame) == "Awake" && !is_users {
                builder.frame_table.set_activity(frame, Activity::Enclosing);
            }
            frame
        };
        let frame = if is_users {
            new_frame()
        } else {
            *frames.entry([Column::Name, Column::Category].map(cell)).or_insert_with(new_frame)
        };
        let args = (!json.is_empty()).then(|| {
            json.push(b'}');
            builder.args.add(&json)
        });
        let event = Event { time, frame, args, offset };
        match end {
            Some(end) => builder.declared_slice(track, async_id, event, end),
            None => builder.declared_edge(track, async_id, event, edge),
        }
        flows.into_iter().for_each(|(id, phase)| builder.declared_flow_point(track, event, id, phase));
        builder.tally.timed += 1;
    });
}
