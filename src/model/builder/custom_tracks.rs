//! Tracks that a file declares beside its threads. What each is called and where it stands may be known only at the end.
//!
//! Slices of one async id nest. Async ids are placed in lanes, each in the first that is free.

use foldhash::HashMap;
use store::{Sorter, for_each};

use super::{
    assembly::{Assembly, named_track},
    async_slices::{Part, pair},
    finished::TrackParent,
    flows::SlicePosition,
    lanes::FirstFit,
    staged::{AsyncEdge, BeginEnd, CounterSample, Event, FlowPoint},
    staged_tracks::{StagedProcess, StagedThread},
};
use crate::{
    counter::{CounterAppearance, CounterSource},
    ids::{CustomTrackId, ProcessId, ThreadId},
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
    pub look: CounterAppearance,
    pub source: Option<CounterSource>,
}

impl TrackDescriptor {
    pub fn new(home: TrackParent, name: &str) -> Self {
        Self {
            home,
            name: name.into(),
            detail: String::new(),
            is_the_thread: false,
            is_async: true,
            look: CounterAppearance::default(),
            source: None,
        }
    }
}

#[derive(Default)]
pub struct Staged {
    pub edges: Sorter<AsyncEdge>,
    pub whole: Sorter<Part>,
    pub readings: Sorter<CounterSample>,
    /// In the order of their offsets, each of which is its carrier's.
    pub flow_points: Vec<FlowPoint>,
}

type LayOut = fn(CustomTracks, &mut [StagedProcess], &mut [StagedThread], &mut Assembly);

#[derive(Default)]
pub struct CustomTracks {
    pub tracks: Vec<Staged>,
    pub berths: Vec<(CustomTrackId, TrackDescriptor)>,
    /// Set with the first track, so that its code comes with the importers that declare any.
    pub lay_out: Option<LayOut>,
    pub peak_bytes: u64,
}

impl CustomTracks {
    pub fn count(&self) -> usize {
        self.tracks.len()
    }
}

pub fn staged_edge(async_id: u64, Event { time, frame, args, offset }: Event, edge: BeginEnd) -> AsyncEdge {
    AsyncEdge { time, offset, frame, args, edge, id: async_id, process: ProcessId::default() }
}

pub fn lay_out(
    declared: CustomTracks,
    processes: &mut [StagedProcess],
    threads: &mut [StagedThread],
    assembly: &mut Assembly,
) {
    let CustomTracks { mut tracks, berths, .. } = declared;
    for (track, TrackDescriptor { home, name, detail, is_the_thread, is_async, look, source }) in berths {
        let (staged, id) = (std::mem::take(&mut tracks[track.index()]), ThreadId::new(threads.len() + track.index()));
        let content = match staged.readings.is_empty() {
            true => Some(rows(id, staged, assembly)).filter(|rows| !rows.is_empty()).map(Content::Async),
            false => Some(Content::Counter(assembly.counter(staged.readings, look, source))),
        };
        let Some(content) = content else { continue };
        let mut track = Track { detail, is_async: is_async && !is_the_thread, ..named_track(&name, content) };
        match home {
            TrackParent::Process(process) => processes[process.index()].followers.push((id, track)),
            TrackParent::Thread(thread) => {
                let StagedThread { identity, followers, .. } = &mut threads[thread.index()];
                if is_the_thread {
                    (track.name, track.detail) = identity.name_and_detail("Thread", "tid", &assembly.frame_table);
                    (track.thread, track.recorded_name) = (Some(identity.key), identity.recorded_name());
                }
                followers.push((id, track));
            }
        }
    }
}

fn rows(id: ThreadId, Staged { edges, whole, flow_points, .. }: Staged, assembly: &mut Assembly) -> Vec<Row> {
    let (mut instants, mut instant_count, mut slices) = (Sorter::default(), 0, FirstFit::default());
    // By async id, the lane and the end of the outermost slice that ends last.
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
    let unbound = flow_points.iter().zip(is_bound).filter(|&(_, is_bound)| !is_bound);
    unbound.for_each(|(&point, _)| assembly.flows.add(point, None, &assembly.frame_table));

    let (mut rows, mut first_rows) = (Vec::from_iter(assembly.instants_row(instants)), vec![0]);
    for lane in slices.lanes {
        first_rows.push(rows.len() as u32);
        rows.extend(assembly.rows_of(lane));
    }
    assembly.flows.set_lanes(id, first_rows);
    rows
}
