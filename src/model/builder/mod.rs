//! The one way into the model. Importers report events in any order; [`Builder::finish`] pairs, sorts, nests
//! and indexes them.

mod assemble;
mod flows;
mod lanes;
mod operations;
mod order;
mod pairing;
mod staged;
mod thread;

use foldhash::HashMap;

pub(crate) use self::staged::{Binding, Edge, FlowPhase};
use self::staged::{FlowPoint, OperationEdge, Reading, Span, StagedProcess, StagedThread, ThreadEdge};
use super::{ArgsId, ArgsStore, CounterId, Interval, LabelId, Labels, Notes, ProcessId, StringId, ThreadId};
use crate::store::Sorter;

/// What a file calls a process or a thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Key {
    Number(i64),
    Text(StringId),
}

#[derive(Clone, Copy)]
pub(crate) struct Event {
    /// Within [`super::MAX_TIME`].
    pub time: i64,
    pub label: LabelId,
    pub args: Option<ArgsId>,
    /// Where it is in the file. It orders simultaneous events and locates notes.
    pub offset: u64,
}

#[derive(Clone, Copy)]
pub(crate) enum Scope {
    Thread(ThreadId),
    Process(ProcessId),
    Global,
}

/// An async operation: its slices nest with each other, not with a thread's.
#[derive(Clone, Copy)]
pub(crate) struct Operation {
    pub id: u64,
    pub process: ProcessId,
}

/// Bounds the records that wait unpacked, however many tracks share them.
const EVENTS_BETWEEN_COMPACTIONS: u32 = 1 << 19;

#[derive(Clone)]
pub(crate) struct Builder {
    pub labels: Labels,
    pub args: ArgsStore,
    pub notes: Notes,
    span: Interval,
    processes: Vec<StagedProcess>,
    threads: Vec<StagedThread>,
    counters: Vec<(ProcessId, StringId, Sorter<Reading>)>,
    process_ids: HashMap<Key, ProcessId>,
    thread_ids: HashMap<(Key, Key), ThreadId>,
    counter_ids: HashMap<(ProcessId, StringId), CounterId>,
    operations: Sorter<OperationEdge>,
    global_instants: Sorter<Span>,
    events_since_compaction: u32,
}

impl Default for Builder {
    fn default() -> Self {
        Self {
            labels: Labels::default(),
            args: ArgsStore::default(),
            notes: Notes::default(),
            span: Interval { start: i64::MAX, end: i64::MIN },
            processes: Vec::new(),
            threads: Vec::new(),
            counters: Vec::new(),
            process_ids: HashMap::default(),
            thread_ids: HashMap::default(),
            counter_ids: HashMap::default(),
            operations: Sorter::default(),
            global_instants: Sorter::default(),
            events_since_compaction: 0,
        }
    }
}

impl Builder {
    pub fn process(&mut self, key: Key) -> ProcessId {
        *self.process_ids.entry(key).or_insert_with(|| {
            self.processes.push(StagedProcess::new(key));
            ProcessId::new(self.processes.len() - 1)
        })
    }

    pub fn thread(&mut self, process_key: Key, key: Key) -> ThreadId {
        if let Some(&id) = self.thread_ids.get(&(process_key, key)) {
            return id;
        }
        let (id, process) = (ThreadId::new(self.threads.len()), self.process(process_key));
        self.threads.push(StagedThread::new(process, key));
        self.thread_ids.insert((process_key, key), id);
        id
    }

    pub fn process_of(&self, thread: ThreadId) -> ProcessId {
        self.threads[thread.index()].process
    }

    pub fn counter(&mut self, process: ProcessId, name: StringId) -> CounterId {
        *self.counter_ids.entry((process, name)).or_insert_with(|| {
            self.counters.push((process, name, Sorter::default()));
            CounterId::new(self.counters.len() - 1)
        })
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

    pub fn name_thread(&mut self, thread: ThreadId, name: StringId) {
        self.threads[thread.index()].identity.name = Some(name);
    }

    pub fn rank_thread(&mut self, thread: ThreadId, sort_index: i64) {
        self.threads[thread.index()].identity.sort_index = Some(sort_index);
    }

    /// Without an `end`, the slice is unfinished. An end is not before the start.
    #[inline]
    pub fn slice(&mut self, thread: ThreadId, event: Event, end: Option<i64>) {
        self.cover(event.time, end.unwrap_or(event.time));
        self.threads[thread.index()].spans.push(Span::new(event, end));
    }

    /// Begins and ends pair like brackets. Those with a `pair_key` pair by it instead, and nest with nothing.
    #[inline]
    pub fn edge(&mut self, thread: ThreadId, event: Event, edge: Edge, pair_key: Option<u32>) {
        self.cover(event.time, event.time);
        let Event { time, label, args, offset } = event;
        let thread = &mut self.threads[thread.index()];
        thread.surplus_ends += if pair_key.is_some() {
            0
        } else if edge == Edge::End {
            1
        } else {
            -1
        };
        thread.edges.push(ThreadEdge { time, offset, label, args, edge, pair_key });
    }

    pub fn instant(&mut self, scope: Scope, event: Event) {
        self.cover(event.time, event.time);
        let instants = match scope {
            Scope::Thread(thread) => &mut self.threads[thread.index()].instants,
            Scope::Process(process) => &mut self.processes[process.index()].instants,
            Scope::Global => &mut self.global_instants,
        };
        instants.push(Span::new(event, Some(event.time)));
    }

    pub fn operation_edge(&mut self, operation: Operation, event: Event, edge: Edge) {
        self.cover(event.time, event.time);
        let (Operation { id, process }, Event { time, label, args, offset }) = (operation, event);
        self.operations.push(OperationEdge { time, offset, label, args, edge, id, process });
    }

    pub fn reading(&mut self, counter: CounterId, time: i64, value: f64, offset: u64) {
        self.cover(time, time);
        self.counters[counter.index()].2.push(Reading { time, offset, value });
    }

    /// Points with one `id` and category are joined by links, in time order.
    pub fn flow_point(&mut self, thread: ThreadId, event: Event, id: u64, phase: FlowPhase, binding: Binding) {
        self.cover(event.time, event.time);
        let Event { time, label, offset, .. } = event;
        self.threads[thread.index()].flow_points.push(FlowPoint { time, offset, label, id, phase, binding });
    }

    #[inline]
    fn cover(&mut self, start: i64, end: i64) {
        self.span = Interval { start: self.span.start.min(start), end: self.span.end.max(end) };
        self.events_since_compaction += 1;
        if self.events_since_compaction == EVENTS_BETWEEN_COMPACTIONS {
            self.compact();
        }
    }

    #[inline(never)]
    fn compact(&mut self) {
        self.events_since_compaction = 0;
        self.threads.iter_mut().for_each(StagedThread::compact);
        self.processes.iter_mut().for_each(|process| process.instants.compact());
        self.counters.iter_mut().for_each(|counter| counter.2.compact());
        self.operations.compact();
        self.global_instants.compact();
    }
}
