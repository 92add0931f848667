//! What the builder holds for a process and for a thread until it finishes.

use serde::{Deserialize, Serialize};
use store::Sorter;

use super::{
    edges::Edges,
    staged::{FlowPoint, Span, StagedSample},
    thread_time::ThreadTime,
};
use crate::{
    ids::{ProcessId, RecordedId, StringId, ThreadId},
    trace_file::Track,
};

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Identity {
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
pub struct StagedProcess {
    pub identity: Identity,
    pub tags: Vec<StringId>,
    pub instants: Sorter<Span>,
    #[serde(skip)]
    pub followers: ExtraTracks,
}

/// The declared tracks that come after a thread's own, or after a process's threads. Each has an id for its flows.
pub type ExtraTracks = Vec<(ThreadId, Track)>;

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
pub struct StagedThread {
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
    pub followers: ExtraTracks,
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
