//! The numbers that SQL knows a trace's processes, threads, tracks and events by. It is made once for a trace.

use std::{
    cell::{OnceCell, RefCell},
    rc::Rc,
};

use analysis::{cache::Cached, context::Context};
use api::trace::{Metric, TrackId, TrackRole};
use model::{RecordedId, Trace, Track};

use crate::{args::ArgCache, hierarchy::Hierarchy, table::Partitions};

#[derive(Clone, Copy, Default)]
pub struct Process {
    /// A file and one of its groups. The kernel's idle task has none.
    pub group: Option<(u32, usize)>,
    pub main_thread: Option<u32>,
}

#[derive(Clone, Copy, Default)]
pub struct Thread {
    /// Its first. The kernel's idle task has none.
    pub track: Option<TrackId>,
    pub upid: u32,
}

#[derive(Clone, Copy)]
pub struct NumberedTrack {
    pub id: TrackId,
    pub utid: Option<u32>,
    pub upid: Option<u32>,
}

pub struct Catalog {
    /// See [`Source::start`](crate::source::Source::start).
    pub start: i64,
    /// As in Perfetto, the first of each is the one whose id is 0, which queries take for the idle task.
    pub processes: Vec<Process>,
    pub threads: Vec<Thread>,
    /// All of the trace's, in order.
    pub tracks: Vec<NumberedTrack>,
    /// These have a partition for each file.
    pub tracks_by_file: Partitions,
    pub frames: Partitions,
    pub stacks: Partitions,
    /// This has one for each row of a track.
    pub slices: Partitions,
    /// These have one for each track of their kind.
    pub counters: Partitions,
    pub samples: Partitions,
    pub thread_states: Partitions,
    /// Its owners are tracks, each with its CPU. Each run is followed by the idle time after it.
    pub sched: Partitions,
    pub hierarchy: Hierarchy,
    pub args: RefCell<ArgCache>,
    pub sample_metrics: OnceCell<Vec<Metric>>,
    /// By file.
    pub stack_depths: Vec<OnceCell<Vec<u32>>>,
}

impl Cached for Catalog {
    type Key = ();
    type Value = Self;

    fn capacity(_: &Trace) -> usize {
        1
    }
}

/// Tracks that an importer derives only repeat other events.
pub fn has_slices(track: &Track) -> bool {
    track.has_own_slices() && track.role != TrackRole::Derived
}

/// Gives the number of a new item. One whose id is 0 takes the first place, unless another has.
fn number<T>(list: &mut Vec<T>, item: T, takes_first: bool) -> u32 {
    if takes_first {
        list[0] = item;
        return 0;
    }
    list.push(item);
    list.len() as u32 - 1
}

fn number_tracks(trace: &Trace) -> (Vec<Process>, Vec<Thread>, Vec<NumberedTrack>) {
    const ZERO: Option<RecordedId> = Some(RecordedId::Number(0));
    let (mut processes, mut threads, mut tracks) = (vec![Process::default()], vec![Thread::default()], Vec::new());
    for (file_id, file) in trace.files() {
        for (place, group) in file.groups.iter().enumerate() {
            let process = Process { group: Some((file_id, place)), main_thread: None };
            let is_first = group.process == ZERO && processes[0].group.is_none();
            let upid = group.process.map(|_| number(&mut processes, process, is_first));
            let mut utids = foldhash::HashMap::default();
            for index in group.tracks.clone() {
                let id = TrackId { file: file_id, index: index as u32 };
                let utid = file.tracks[index].thread.zip(upid).map(|(key, upid)| {
                    let is_first = upid == 0 && Some(key) == ZERO;
                    let utid = *utids
                        .entry(key)
                        .or_insert_with(|| number(&mut threads, Thread { track: Some(id), upid }, is_first));
                    if Some(key) == group.process {
                        processes[upid as usize].main_thread = Some(utid);
                    }
                    utid
                });
                tracks.push(NumberedTrack { id, utid, upid });
            }
        }
    }
    (processes, threads, tracks)
}

impl Catalog {
    pub async fn of(context: &Context) -> Rc<Self> {
        context.cache::<Self>().get(&(), Self::new(context)).await
    }

    async fn new(context: &Context) -> Self {
        let trace = &context.trace;
        let (processes, threads, tracks) = number_tracks(trace);
        let numbered = || (0..).zip(trace.tracks().map(|(_, track)| track));
        let of_files =
            |len: fn(&model::TraceFile) -> usize| trace.files().map(|(id, file)| ((id, 0), len(file))).collect();
        let of_tracks = |len: fn(&Track) -> Option<usize>| {
            numbered().filter_map(|(id, track)| Some(((id, 0), len(track)?))).collect()
        };
        let tracks_by_file: Partitions = of_files(|file| file.tracks.len());
        let rows = numbered()
            .filter(|(_, track)| has_slices(track))
            .flat_map(|(id, track)| (0..).zip(track.rows()).map(move |(number, row)| ((id, number), row.slices.len())));
        let mut cpus = Vec::new();
        for (id, file) in trace.files() {
            for (cpu, place) in (0..).zip(&file.schedule.cpus).filter_map(|(cpu, place)| Some((cpu, (*place)?))) {
                let track = tracks_by_file.rows_of(id as usize).start + file.schedule.tracks[place as usize];
                cpus.extend(file.cpu(cpu).map(|runs| ((track, cpu), 2 * runs.occupants.len())));
            }
        }
        cpus.sort_unstable();
        let slices: Partitions = rows.collect();
        Self {
            start: trace.own_files().next().map_or(0, |(id, _)| trace.origin(id)),
            hierarchy: Hierarchy::new(context, &slices, &tracks_by_file).await,
            frames: of_files(|file| file.frame_table.ids().len()),
            stacks: of_files(|file| file.shown_stacks().count()),
            counters: of_tracks(|track| Some(track.counter()?.points.len())),
            samples: of_tracks(|track| Some(track.samples().filter(|_| track.thread_states().is_none())?.list.len())),
            thread_states: of_tracks(|track| Some(track.thread_states()?.state_spans.len())),
            sched: cpus.into_iter().collect(),
            args: RefCell::default(),
            sample_metrics: OnceCell::new(),
            stack_depths: trace.files().map(|_| OnceCell::new()).collect(),
            processes,
            threads,
            tracks,
            tracks_by_file,
            slices,
        }
    }

    pub fn track_number(&self, id: TrackId) -> u32 {
        self.tracks_by_file.rows_of(id.file as usize).start + id.index
    }
}
