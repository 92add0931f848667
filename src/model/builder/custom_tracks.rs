//! Tracks that a file declares beside its threads. What each is called and where it stands may be known only at the end.
//!
//! Slices of one strand nest. Strands stand in lanes, each in the first that is free.

use foldhash::HashMap;
use store::{Sorter, for_each};

use super::{
    Builder, Event,
    assembly::{Assembly, named_track},
    async_slices::{Part, pair},
    finished::TrackParent,
    flows::SlicePosition,
    lanes::FirstFit,
    staged::{BeginEnd, Binding, CounterSample, FlowPhase, FlowPoint, OperationEdge},
    tracks::{StagedProcess, StagedThread},
};
use crate::{
    counter::Look,
    ids::{CustomTrackId, ProcessId, ThreadId},
    limits::MAX_TRACKS,
    row::Row,
    trace_file::{Content, Track},
};

/// Where a declared track stands, and under what name.
pub struct TrackDescriptor {
    /// It comes after a thread's own tracks, or after a process's threads.
    pub home: TrackParent,
    pub name: String,
    pub detail: String,
    /// It holds the slices of the thread that is its home.
    pub is_the_thread: bool,
    /// If not, its slices say what its thread was doing, as markers do.
    pub is_async: bool,
    /// If it is a counter.
    pub look: Look,
}

impl TrackDescriptor {
    pub fn new(home: TrackParent, name: &str) -> Self {
        Self {
            home,
            name: name.into(),
            detail: String::new(),
            is_the_thread: false,
            is_async: true,
            look: Look::default(),
        }
    }
}

#[derive(Default)]
struct Staged {
    edges: Sorter<OperationEdge>,
    whole: Sorter<Part>,
    readings: Sorter<CounterSample>,
    /// In the order of their offsets, each of which is its carrier's.
    flow_points: Vec<FlowPoint>,
}

type LayOut = fn(CustomTracks, &mut [StagedProcess], &mut [StagedThread], &mut Assembly);

#[derive(Default)]
pub(super) struct CustomTracks {
    tracks: Vec<Staged>,
    berths: Vec<(CustomTrackId, TrackDescriptor)>,
    /// Set with the first track, so that its code comes with the importers that declare any.
    pub lay_out: Option<LayOut>,
    pub peak_bytes: u64,
}

impl CustomTracks {
    pub fn count(&self) -> usize {
        self.tracks.len()
    }
}

fn staged_edge(strand: u64, Event { time, frame, args, offset }: Event, edge: BeginEnd) -> OperationEdge {
    OperationEdge { time, offset, frame, args, edge, id: strand, process: ProcessId::default() }
}

impl Builder {
    /// It holds either readings or events, and is shown once it is [placed](Self::place_declared).
    pub fn declare_track(&mut self) -> CustomTrackId {
        const TRACK: u64 = 6000;
        if self.declared.count() > MAX_TRACKS {
            return CustomTrackId::default();
        }
        self.declared.peak_bytes += TRACK;
        self.declared.lay_out = Some(lay_out);
        self.declared.tracks.push(Staged::default());
        CustomTrackId::new(self.declared.tracks.len() - 1)
    }

    /// Tracks of one home stand in the order in which they are placed.
    pub fn place_declared(&mut self, track: CustomTrackId, descriptor: TrackDescriptor) {
        let [name, detail] = [&descriptor.name, &descriptor.detail].map(|text| self.frame_table.bounded(text).into());
        self.declared.berths.push((track, TrackDescriptor { name, detail, ..descriptor }));
    }

    fn declared_at(&mut self, track: CustomTrackId, start: i64, end: i64) -> &mut Staged {
        const EVENT: u64 = 40;
        self.cover(start, end);
        self.declared.peak_bytes += EVENT;
        &mut self.declared.tracks[track.index()]
    }

    /// An end closes the latest slice of its strand that has its name or, if it has none, the latest of all.
    pub fn declared_edge(&mut self, track: CustomTrackId, strand: u64, event: Event, edge: BeginEnd) {
        self.declared_at(track, event.time, event.time).edges.push(staged_edge(strand, event, edge));
    }

    pub fn declared_slice(&mut self, track: CustomTrackId, strand: u64, event: Event, end: i64) {
        let part = Part::new(staged_edge(strand, event, BeginEnd::Begin), Some(end - event.time));
        self.declared_at(track, event.time, end).whole.push(part);
    }

    /// It is carried by the slice or the instant that `event` has just begun.
    pub fn declared_flow_point(&mut self, track: CustomTrackId, event: Event, id: u64, phase: FlowPhase) {
        let Event { time, frame, offset, .. } = event;
        let point = FlowPoint { time, offset, frame, id, phase, binding: Binding::Carrier };
        self.declared_at(track, time, time).flow_points.push(point);
    }

    pub fn declared_reading(&mut self, track: CustomTrackId, time: i64, value: f64, offset: u64) {
        self.declared_at(track, time, time).readings.push(CounterSample { time, offset, value });
    }
}

fn lay_out(
    declared: CustomTracks,
    processes: &mut [StagedProcess],
    threads: &mut [StagedThread],
    assembly: &mut Assembly,
) {
    let CustomTracks { mut tracks, berths, .. } = declared;
    for (track, TrackDescriptor { home, name, detail, is_the_thread, is_async, look }) in berths {
        let (staged, id) = (std::mem::take(&mut tracks[track.index()]), ThreadId::new(threads.len() + track.index()));
        let content = match staged.readings.is_empty() {
            true => Some(rows(id, staged, assembly)).filter(|rows| !rows.is_empty()).map(Content::Async),
            false => Some(assembly.counter(staged.readings, look)),
        };
        let Some(content) = content else { continue };
        let mut track = Track { detail, is_async: is_async && !is_the_thread, ..named_track(&name, content) };
        match home {
            TrackParent::Process(process) => processes[process.index()].followers.push((id, track)),
            TrackParent::Thread(thread) => {
                let StagedThread { identity, followers, .. } = &mut threads[thread.index()];
                if is_the_thread {
                    (track.name, track.detail) = identity.name_and_detail("Thread", "tid", &assembly.frame_table);
                    track.thread = Some(identity.key);
                }
                followers.push((id, track));
            }
        }
    }
}

fn rows(id: ThreadId, Staged { edges, whole, flow_points, .. }: Staged, assembly: &mut Assembly) -> Vec<Row> {
    let (mut instants, mut instant_count, mut slices) = (Sorter::default(), 0, FirstFit::default());
    // By strand, the lane and the end of the outermost slice that ends last.
    let mut roots = HashMap::<u64, (u32, i64)>::default();
    let mut is_bound = vec![false; flow_points.len()];
    for_each(pair(edges, whole, assembly).into_sorted(), |part| {
        let span = part.span();
        let place = if part.edge == BeginEnd::Begin {
            let slice = assembly.count_slice(span);
            let root = roots.entry(part.id).or_insert((0, i64::MIN));
            let nested = (root.1 > slice.start).then(|| slices.lanes[root.0 as usize].nest(slice, &span)).flatten();
            let (lane, placed) = nested.map_or_else(|| slices.push(slice, &span), |placed| (root.0, placed));
            *root = if slice.end() > root.1 { (lane, slice.end()) } else { *root };
            SlicePosition { thread: id, lane: SlicePosition::NESTED + lane, depth: placed.depth, index: placed.index }
        } else {
            instants.push(span);
            instant_count += 1;
            SlicePosition { thread: id, lane: SlicePosition::INSTANTS, depth: 0, index: instant_count - 1 }
        };
        let first = flow_points.partition_point(|point| point.offset < span.offset);
        for index in (first..flow_points.len()).take_while(|&index| flow_points[index].offset == span.offset) {
            assembly.flows.add(flow_points[index], Some((place, flow_points[index].time)), &assembly.frame_table);
            is_bound[index] = true;
        }
    });
    let unbound = flow_points.iter().zip(is_bound).filter(|it| !it.1);
    unbound.for_each(|(&point, _)| assembly.flows.add(point, None, &assembly.frame_table));

    let (mut rows, mut first_rows) = (Vec::from_iter(assembly.instants_row(instants)), vec![0]);
    for lane in slices.lanes {
        first_rows.push(rows.len() as u32);
        rows.extend(assembly.rows_of(lane));
    }
    assembly.flows.set_lanes(id, first_rows);
    rows
}
