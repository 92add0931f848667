//! Processes, threads and counters: how they are found and named, and what is staged for each.

use serde::{Deserialize, Serialize};
use store::Sorter;

use super::{
    Builder,
    edges::Edges,
    staged::{FlowPoint, Span, StagedSample},
    thread_time::ThreadTime,
};
use crate::{
    counter::Look,
    ids::{CounterId, ProcessId, RecordedId, StringId, ThreadId},
    limits::MAX_TRACKS,
    trace_file::Track,
};

impl Builder {
    /// Such a builder must not be finished. It has stopped making tracks, and gives out the first of a kind for any new one.
    pub fn has_too_many_tracks(&self) -> bool {
        let counts = [
            self.processes.len(),
            self.threads.len(),
            self.counters.len(),
            self.declared.count(),
            self.finished.count(),
        ];
        counts.into_iter().any(|count| count > MAX_TRACKS)
    }

    pub fn process(&mut self, key: RecordedId) -> ProcessId {
        if self.processes.len() > MAX_TRACKS {
            return ProcessId::default();
        }
        *self.process_ids.entry(key).or_insert_with(|| {
            self.processes.push(StagedProcess::new(key));
            ProcessId::new(self.processes.len() - 1)
        })
    }

    pub fn thread(&mut self, process_key: RecordedId, key: RecordedId) -> ThreadId {
        if let Some(&id) = self.thread_ids.get(&(process_key, key)) {
            return id;
        } else if self.threads.len() > MAX_TRACKS {
            return ThreadId::default();
        }
        let (id, process) = (ThreadId::new(self.threads.len()), self.process(process_key));
        self.threads.push(StagedThread::new(process, key));
        self.thread_ids.insert((process_key, key), id);
        id
    }

    /// A thread of a file that knows no processes. `place` tells it from the others, and orders them.
    pub fn lone_thread(&mut self, place: u32, name: &str) -> ThreadId {
        let thread = self.thread(RecordedId::Nth(0), RecordedId::Nth(place));
        let [group, name] = ["Profile", name].map(|text| self.frame_table.intern_string(text));
        self.name_process(self.process_of(thread), group);
        self.name_thread(thread, name);
        self.rank_thread(thread, place.into());
        thread
    }

    /// Each thread, with the keys of its process and of itself.
    pub fn thread_keys(&self) -> impl Iterator<Item = (ThreadId, RecordedId, RecordedId)> {
        self.threads.iter().enumerate().map(|(index, thread)| {
            (ThreadId::new(index), self.processes[thread.process.index()].identity.key, thread.identity.key)
        })
    }

    pub fn process_of(&self, thread: ThreadId) -> ProcessId {
        self.threads[thread.index()].process
    }

    pub fn counter(&mut self, process: ProcessId, name: StringId) -> CounterId {
        if self.counters.len() > MAX_TRACKS {
            return CounterId::default();
        }
        *self.counter_ids.entry((process, name)).or_insert_with(|| {
            self.counters.push((process, name, Sorter::default()));
            CounterId::new(self.counters.len() - 1)
        })
    }

    pub fn style_counter(&mut self, counter: CounterId, look: Look) {
        self.looks.resize(self.counters.len(), Look::default());
        self.looks[counter.index()] = look;
    }

    pub fn name_process(&mut self, process: ProcessId, name: StringId) {
        self.processes[process.index()].identity.name = Some(name);
    }

    /// A remark shown beside the name, such as the title of a browser's tab.
    pub fn tag_process(&mut self, process: ProcessId, tag: StringId) {
        self.processes[process.index()].tag(tag);
    }

    pub fn rank_process(&mut self, process: ProcessId, sort_index: i64) {
        self.processes[process.index()].identity.sort_index = Some(sort_index);
    }

    /// It is also ranked by this.
    pub fn number_process(&mut self, process: ProcessId, number: u32) {
        self.processes[process.index()].identity.number = Some(number);
        self.rank_process(process, number.into());
    }

    pub fn number_thread(&mut self, thread: ThreadId, number: u32) {
        self.threads[thread.index()].identity.number = Some(number);
        self.rank_thread(thread, number.into());
    }

    pub fn name_thread(&mut self, thread: ThreadId, name: StringId) {
        self.threads[thread.index()].identity.name = Some(name);
    }

    /// If the thread stays empty, its name goes to unnamed threads that have its id in other processes.
    pub fn lend_name(&mut self, thread: ThreadId, offset: u64) {
        self.threads[thread.index()].lends_name_at = Some(offset);
    }

    pub fn mark_thread_as_async(&mut self, thread: ThreadId) {
        self.threads[thread.index()].identity.is_async = true;
    }

    /// Its slices become further lanes of the thread `first` of its process, which must sort before it.
    pub fn mark_thread_as_lane(&mut self, thread: ThreadId, first: RecordedId) {
        self.threads[thread.index()].identity.lane_of = Some(first);
    }

    pub fn rank_thread(&mut self, thread: ThreadId, sort_index: i64) {
        self.threads[thread.index()].identity.sort_index = Some(sort_index);
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Identity {
    pub key: RecordedId,
    pub name: Option<StringId>,
    pub sort_index: Option<i64>,
    /// What the file's own tool numbers it.
    pub number: Option<u32>,
    /// It is no real thread, but holds async slices.
    pub is_async: bool,
    /// As in [`Builder::mark_thread_as_lane`].
    pub lane_of: Option<RecordedId>,
}

impl Identity {
    fn new(key: RecordedId) -> Self {
        Self { key, name: None, sort_index: None, number: None, is_async: false, lane_of: None }
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct StagedProcess {
    pub identity: Identity,
    pub tags: Vec<StringId>,
    pub instants: Sorter<Span>,
    #[serde(skip)]
    pub followers: Followers,
}

/// The declared tracks that come after a thread's own, or after a process's threads. Each has an id for its flows.
pub(super) type Followers = Vec<(ThreadId, Track)>;

impl StagedProcess {
    const MAX_TAGS: usize = 16;

    pub fn new(key: RecordedId) -> Self {
        Self { identity: Identity::new(key), tags: Vec::new(), instants: Sorter::default(), followers: Vec::new() }
    }

    pub fn tag(&mut self, tag: StringId) {
        if self.tags.len() < Self::MAX_TAGS && !self.tags.contains(&tag) {
            self.tags.push(tag);
        }
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct StagedThread {
    pub process: ProcessId,
    pub identity: Identity,
    /// As in [`Builder::lend_name`].
    pub lends_name_at: Option<u64>,
    pub spans: Sorter<Span>,
    pub edges: Edges,
    pub instants: Sorter<Span>,
    pub flow_points: Sorter<FlowPoint>,
    pub thread_times: Sorter<ThreadTime>,
    #[serde(skip)]
    pub samples: Sorter<StagedSample>,
    pub has_timed_samples: bool,
    pub has_cpu_deltas: bool,
    #[serde(skip)]
    pub followers: Followers,
}

impl StagedThread {
    pub fn new(process: ProcessId, key: RecordedId) -> Self {
        let (spans, edges, instants, flow_points, samples) = Default::default();
        Self {
            process,
            identity: Identity::new(key),
            lends_name_at: None,
            spans,
            edges,
            instants,
            flow_points,
            thread_times: Sorter::default(),
            samples,
            has_timed_samples: false,
            has_cpu_deltas: false,
            followers: Vec::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.spans.is_empty() && self.edges.is_empty() && self.instants.is_empty() && self.samples.is_empty()
    }

    /// A flow's point is staged again once it is bound, and then becomes half a flow.
    pub fn peak_bytes(&self) -> u64 {
        let whole = self.spans.bytes() + self.instants.bytes() + self.samples.bytes();
        whole + self.edges.peak_bytes() + 3 * self.flow_points.bytes() + self.thread_times.bytes()
    }

    pub fn compact(&mut self) {
        self.spans.compact();
        self.edges.compact();
        self.instants.compact();
        self.flow_points.compact();
        self.thread_times.compact();
        self.samples.compact();
    }
}
