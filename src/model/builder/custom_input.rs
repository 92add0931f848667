//! How an importer reports what is not a thread's own event: custom tracks, finished tracks, dependencies and CPU time.

use api::trace::{FlowKind, Interval};

use super::{
    Builder,
    async_slices::Part,
    custom_tracks::{Staged, TrackDescriptor, lay_out, staged_edge},
    dependencies::Dependency,
    finished::{Finished, TrackParent},
    staged::{BeginEnd, Binding, CounterSample, Event, FlowPhase, FlowPoint},
    thread_time::{Meaning, ThreadTime},
};
use crate::{
    flows::Flow,
    ids::{ArgsId, CustomTrackId, ThreadId},
    limits::MAX_TRACKS,
    trace_file::Content,
};

impl Builder {
    /// It holds either readings or events, and is shown once it is [placed](Self::place_declared).
    pub fn add_custom_track(&mut self) -> CustomTrackId {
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
    pub fn place_custom_track(&mut self, track: CustomTrackId, descriptor: TrackDescriptor) {
        let [name, detail] = [&descriptor.name, &descriptor.detail].map(|text| self.frame_table.bounded(text).into());
        self.declared.berths.push((track, TrackDescriptor { name, detail, ..descriptor }));
    }

    fn declared_at(&mut self, track: CustomTrackId, start: i64, end: i64) -> &mut Staged {
        const EVENT: u64 = 40;
        self.cover(start, end);
        self.declared.peak_bytes += EVENT;
        &mut self.declared.tracks[track.index()]
    }

    /// An end closes the latest slice of its async id that has its name or, if it has none, the latest of all.
    pub fn declared_edge(&mut self, track: CustomTrackId, async_id: u64, event: Event, edge: BeginEnd) {
        self.declared_at(track, event.time, event.time).edges.push(staged_edge(async_id, event, edge));
    }

    pub fn declared_slice(&mut self, track: CustomTrackId, async_id: u64, event: Event, end: i64) {
        let part = Part::new(staged_edge(async_id, event, BeginEnd::Begin), Some(end - event.time));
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

impl Builder {
    /// Tracks are numbered from zero as they come. `span` holds all their slices.
    pub fn finished_track(&mut self, home: TrackParent, name: String, content: Content, span: Interval) -> u32 {
        self.count_events(span, 0);
        let Finished { waiting, indexes, earliest, .. } = &mut self.finished;
        *earliest = Some(earliest.unwrap_or(span.start).min(span.start));
        waiting.entry(home).or_default().push_back((indexes.len(), name, content));
        indexes.push(0);
        indexes.len() as u32 - 1
    }

    /// It names its tracks by their numbers.
    pub fn finished_flow(&mut self, flow: Flow) {
        self.finished.flows.push(flow);
    }
}

impl Builder {
    pub fn dependency(&mut self, needed: ArgsId, needing: ArgsId, kind: FlowKind) {
        self.dependencies.push(Dependency { needed, needing, kind });
    }
}

impl Builder {
    /// For the event of a [whole slice](Self::slice).
    pub fn thread_duration(&mut self, thread: ThreadId, event: Event, nanoseconds: i64) {
        self.thread_time(thread, event, Meaning::Duration, nanoseconds);
    }

    /// For the event of a [begin or an end](Self::edge).
    pub fn thread_clock(&mut self, thread: ThreadId, event: Event, nanoseconds: i64) {
        self.thread_time(thread, event, Meaning::Clock, nanoseconds);
    }

    fn thread_time(&mut self, thread: ThreadId, Event { time, offset, .. }: Event, meaning: Meaning, nanoseconds: i64) {
        self.threads[thread.index()].thread_times.push(ThreadTime { time, offset, meaning, nanoseconds });
    }
}
