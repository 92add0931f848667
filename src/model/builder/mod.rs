//! The one way into the model. Importers report events in any order; [`Builder::finish`] pairs, sorts, nests
//! and indexes them.

mod assemble;
mod assembly;
mod async_slices;
mod custom_input;
pub(crate) mod custom_tracks;
mod dependencies;
mod edges;
pub(crate) mod finished;
mod flows;
pub(crate) mod lanes;
pub(crate) mod merge;
pub(crate) mod order;
mod pairing;
pub(crate) mod preview;
pub(crate) mod staged;
mod staged_tracks;
mod thread;
mod thread_time;
mod tracks;

use api::trace::Interval;
use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use store::{Packed, Sorter};

use self::{
    custom_tracks::CustomTracks,
    dependencies::Dependency,
    finished::Finished,
    staged::{
        AsyncEdge, BeginEnd, Binding, CounterSample, Event, FlowPhase, FlowPoint, ROW_BYTES, Span, StagedSample,
        ThreadEdge,
    },
    staged_tracks::{StagedProcess, StagedThread},
};
use crate::{
    args::ArgsStore,
    counter::{CounterAppearance, CounterSource},
    diagnostics::Diagnostics,
    frames::{Activity, FrameTable},
    ids::{ArgsId, CounterId, ProcessId, RecordedId, StackId, StringId, ThreadId},
    metadata::Metadata,
    program_files::ProgramFiles,
    row::Slice,
    samples::Metrics,
    schedule::Schedule,
    stacks::Stacks,
};

/// An event that its importer can make sense of only once it has seen the whole file.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Deferred {
    pub thread: ThreadId,
    pub event: Event,
    pub id: u64,
}

/// A sample as an importer reports it.
#[derive(Clone, Copy, Default)]
pub struct SampleInput<'a> {
    /// The time that it stands for, within [`super::MAX_TIME`]. All of a thread's samples have one, or none has.
    pub interval: Option<Interval>,
    pub stack: StackId,
    /// In the order in which the metrics were declared.
    pub weights: &'a [f64],
    pub args: Option<ArgsId>,
    pub offset: u64,
}

#[derive(Clone, Copy)]
pub enum InstantScope {
    Thread(ThreadId),
    Process(ProcessId),
    Global,
}

/// An async operation: its slices nest with each other, not with a thread's.
#[derive(Clone, Copy)]
pub struct AsyncId {
    pub id: u64,
    pub process: ProcessId,
}

/// Bounds the records that wait unpacked, however many tracks share them.
const EVENTS_BETWEEN_COMPACTIONS: u64 = 1 << 19;

/// What an importer has met, by which it judges at the end whether the file was a trace at all.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Tally {
    /// Records that are events of any kind, and records that are not.
    pub events: u64,
    pub strangers: u64,
    /// Events that belong on a timeline and were understood, and events skipped for their times.
    pub timed: u64,
    pub mistimed: u64,
}

impl Tally {
    fn merge(&mut self, other: Self) {
        self.events += other.events;
        self.strangers += other.strangers;
        self.timed += other.timed;
        self.mistimed += other.mistimed;
    }
}

pub struct Builder {
    pub tally: Tally,
    pub frame_table: FrameTable,
    pub args: ArgsStore,
    pub diagnostics: Diagnostics,
    pub deferred: Vec<Deferred>,
    /// Screenshots that are on no track.
    pub screenshots: Vec<Event>,
    /// What the file says of the slices of a category and a name, before or after they come.
    pub stated_activities: Vec<([String; 2], Activity)>,
    /// By the names of their tracks.
    pub counter_sources: HashMap<StringId, CounterSource>,
    pub stacks: Stacks,
    /// If the contents show it to be another than the one that the file was read as.
    pub format: Option<&'static str>,
    pub files: ProgramFiles,
    pub enclosed: Vec<(String, Vec<u8>)>,
    pub metadata: Metadata,
    pub metrics: Metrics,
    /// Its tracks are filled in at the end.
    pub schedule: Schedule,
    finished: Finished,
    declared: CustomTracks,
    dependencies: Packed<Dependency>,
    /// By counter, as far as any has one.
    looks: Vec<CounterAppearance>,
    span: Interval,
    processes: Vec<StagedProcess>,
    threads: Vec<StagedThread>,
    counters: Vec<(ProcessId, StringId, Sorter<CounterSample>)>,
    process_ids: HashMap<RecordedId, ProcessId>,
    thread_ids: HashMap<(RecordedId, RecordedId), ThreadId>,
    counter_ids: HashMap<(ProcessId, StringId), CounterId>,
    operations: Sorter<AsyncEdge>,
    /// Begins less ends.
    open_async_slices: i64,
    global_instants: Sorter<Span>,
    events: u64,
    next_compaction: u64,
}

impl Default for Builder {
    fn default() -> Self {
        Self {
            frame_table: FrameTable::default(),
            args: ArgsStore::default(),
            diagnostics: Diagnostics::default(),
            deferred: Vec::new(),
            screenshots: Vec::new(),
            stated_activities: Vec::new(),
            counter_sources: HashMap::default(),
            stacks: Stacks::default(),
            format: None,
            files: ProgramFiles::default(),
            enclosed: Vec::new(),
            metadata: Metadata::default(),
            metrics: Metrics::default(),
            schedule: Schedule::default(),
            finished: Finished::default(),
            declared: CustomTracks::default(),
            dependencies: Packed::default(),
            looks: Vec::new(),
            span: Interval { start: i64::MAX, end: i64::MIN },
            processes: Vec::new(),
            threads: Vec::new(),
            counters: Vec::new(),
            process_ids: HashMap::default(),
            thread_ids: HashMap::default(),
            counter_ids: HashMap::default(),
            operations: Sorter::default(),
            open_async_slices: 0,
            global_instants: Sorter::default(),
            tally: Tally::default(),
            events: 0,
            next_compaction: EVENTS_BETWEEN_COMPACTIONS,
        }
    }
}

impl Builder {
    /// Without an `end`, the slice is unfinished. An end is not before the start.
    #[inline(always)]
    pub fn slice(&mut self, thread: ThreadId, event: Event, end: Option<i64>) {
        self.cover(event.time, end.unwrap_or(event.time));
        self.threads[thread.index()].spans.push(Span::new(event, end));
    }

    /// A slice that only marks a stretch of time. It is in no sum, and nests with nothing.
    pub fn backdrop(&mut self, thread: ThreadId, event: Event, end: i64) {
        self.uncounted(thread, event, end, Span::DETACHED);
    }

    /// A slice whose end is lost, and which cannot have lasted past `end`. It is in no sum.
    pub fn open_ended(&mut self, thread: ThreadId, event: Event, end: i64) {
        self.uncounted(thread, event, end, Slice::UNFINISHED);
    }

    fn uncounted(&mut self, thread: ThreadId, event: Event, end: i64, flags: u8) {
        self.cover(event.time, end);
        self.threads[thread.index()]
            .spans
            .push(Span { flags: flags | Slice::UNCOUNTED, ..Span::new(event, Some(end)) });
    }

    /// Begins and ends pair like brackets. Those with a `pair_key` pair by it instead, and nest with nothing.
    #[inline(always)]
    pub fn edge(&mut self, thread: ThreadId, event: Event, edge: BeginEnd, pair_key: Option<u32>) {
        self.cover(event.time, event.time);
        let Event { time, frame, args, offset } = event;
        let edge = ThreadEdge { time, offset, frame, args, edge, pair_key };
        self.threads[thread.index()].edges.push(edge, &self.frame_table);
    }

    pub fn instant(&mut self, scope: InstantScope, event: Event) {
        self.cover(event.time, event.time);
        let instants = match scope {
            InstantScope::Thread(thread) => &mut self.threads[thread.index()].instants,
            InstantScope::Process(process) => &mut self.processes[process.index()].instants,
            InstantScope::Global => &mut self.global_instants,
        };
        instants.push(Span::new(event, Some(event.time)));
    }

    pub fn async_edge(&mut self, operation: AsyncId, event: Event, edge: BeginEnd) {
        self.cover(event.time, event.time);
        let (AsyncId { id, process }, Event { time, frame, args, offset }) = (operation, event);
        self.open_async_slices += i64::from(edge == BeginEnd::Begin) - i64::from(edge == BeginEnd::End);
        self.operations.push(AsyncEdge { time, offset, frame, args, edge, id, process });
    }

    pub fn reading(&mut self, counter: CounterId, time: i64, value: f64, offset: u64) {
        self.cover(time, time);
        self.counters[counter.index()].2.push(CounterSample { time, offset, value });
    }

    /// Points with one `id` and category are joined by flows, in time order.
    pub fn flow_point(&mut self, thread: ThreadId, event: Event, id: u64, phase: FlowPhase, binding: Binding) {
        self.cover(event.time, event.time);
        let Event { time, frame, offset, .. } = event;
        self.threads[thread.index()].flow_points.push(FlowPoint { time, offset, frame, id, phase, binding });
    }

    #[inline]
    pub fn sample(&mut self, thread: ThreadId, SampleInput { interval, stack, weights, args, offset }: SampleInput) {
        self.count_events(interval.unwrap_or(self.span), 1);
        let (time, duration) = interval.map_or((0, 0), |interval| (interval.start, interval.duration()));
        let (weights, thread) = (self.metrics.record(weights), &mut self.threads[thread.index()]);
        thread.has_timed_samples = interval.is_some();
        thread.samples.push(StagedSample { time, offset, duration, stack, args, weights });
        self.tally.timed += 1;
    }

    /// Says that the CPU time of a thread's samples was measured, so that zero means that it did not run.
    pub fn mark_cpu_deltas(&mut self, thread: ThreadId) {
        self.threads[thread.index()].has_cpu_deltas = true;
    }

    /// Of all events so far, if there are any.
    pub fn span(&self) -> Option<Interval> {
        Some(self.span).filter(|span| span.start <= span.end)
    }

    /// Packs all that has been reported.
    pub fn seal(&mut self) {
        self.compact();
        self.args.seal();
    }

    /// An estimate, on the high side, of the most memory that finishing would need.
    pub fn peak_bytes(&self) -> u64 {
        /// What it takes in a row, with the index, over what it took staged; and what the allocator loses.
        const EVENT: u64 = 5;
        /// Its bookkeeping, with a few short rows.
        const TRACK: u64 = 4000;
        /// With its place in one analysis.
        const STACK: u64 = 160;
        let threads = self.threads.iter().map(|thread| thread.peak_bytes() + TRACK);
        let counters = self.counters.iter().map(|counter| counter.2.bytes() + TRACK);
        let instants = self.processes.iter().map(|process| &process.instants).chain([&self.global_instants]);
        let staged: u64 = threads.chain(counters).chain(instants.map(Sorter::bytes)).sum();
        staged
            + 2 * self.operations.bytes()
            + self.declared.peak_bytes
            + ROW_BYTES * self.open_async_slices.max(0) as u64
            + self.events * EVENT
            + self.args.compressed_bytes()
            + self.frame_table.peak_bytes()
            + self.metrics.peak_bytes()
            + self.stacks.count() as u64 * STACK
    }

    #[inline(always)]
    fn cover(&mut self, start: i64, end: i64) {
        self.count_events(Interval { start, end }, 1);
    }

    #[inline(always)]
    fn count_events(&mut self, span: Interval, events: u64) {
        self.span = Interval { start: self.span.start.min(span.start), end: self.span.end.max(span.end) };
        self.events += events;
        if self.events >= self.next_compaction {
            self.compact();
        }
    }

    #[inline(never)]
    fn compact(&mut self) {
        self.next_compaction = self.events + EVENTS_BETWEEN_COMPACTIONS;
        self.threads.iter_mut().for_each(StagedThread::compact);
        self.processes.iter_mut().for_each(|process| process.instants.compact());
        self.counters.iter_mut().for_each(|counter| counter.2.compact());
        self.operations.compact();
        self.global_instants.compact();
    }
}
