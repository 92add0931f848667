//! A picture of a trace that is still being read.
//!
//! Building the real thing again and again would take as long as the load. A preview instead looks at what each
//! thread is doing at evenly spaced moments, and spaces them wider whenever it has too much. A slice that holds
//! such a moment is stretched from it to the next. Its parents hold the moment too, so nesting survives.

use api::trace::MAX_TIME;
use store::{Ordered, Sorter};

use super::{
    Builder, InstantScope,
    staged::{BeginEnd, Event},
    staged_tracks::{StagedProcess, StagedThread},
};
use crate::{
    ids::{CounterId, FrameId, ThreadId},
    trace_file::TraceFile,
};

const MAX_STROKES: usize = 40_000;

#[derive(Clone, Copy)]
enum PreviewTrack {
    Slice(ThreadId, FrameId),
    Instant(InstantScope, FrameId),
    Reading(CounterId, f64),
}

/// For an instant or a reading, `start` is the time of the one before it.
#[derive(Clone, Copy)]
struct PreviewSlice {
    subject: PreviewTrack,
    start: i64,
    end: i64,
    offset: u64,
}

#[derive(Default)]
struct PreviewSlices {
    kept: Vec<PreviewSlice>,
    /// The moments are the multiples of two to this power.
    spacing: u32,
}

impl PreviewSlices {
    #[inline(always)]
    fn add(&mut self, subject: PreviewTrack, start: i64, end: i64, offset: u64) {
        if (start ^ end) >> self.spacing != 0 {
            self.kept.push(PreviewSlice { subject, start, end, offset });
            if self.kept.len() > MAX_STROKES {
                self.thin();
            }
        }
    }

    #[inline(never)]
    fn thin(&mut self) {
        while self.kept.len() > MAX_STROKES * 3 / 4 && self.spacing < 62 {
            self.spacing += 1;
            self.kept.retain(|stroke| (stroke.start ^ stroke.end) >> self.spacing != 0);
        }
        self.kept.truncate(MAX_STROKES * 3 / 4);
    }

    fn next_moment(&self, time: i64) -> i64 {
        (((time >> self.spacing) + 1) << self.spacing).min(MAX_TIME)
    }
}

/// How far the preview has got through one sorter.
#[derive(Clone, Copy)]
struct Progress {
    pages: usize,
    time: i64,
}

impl Default for Progress {
    fn default() -> Self {
        Self { pages: 0, time: i64::MIN }
    }
}

impl Progress {
    /// Calls `visit` with each new record and the time of the one before it.
    #[inline(always)]
    fn advance<R: Ordered>(&mut self, sorter: &Sorter<R>, mut visit: impl FnMut(R, i64)) {
        self.pages =
            sorter.peek_from(self.pages, |record| visit(record, std::mem::replace(&mut self.time, record.key().0)));
    }
}

#[derive(Default)]
struct ThreadProgress {
    spans: Progress,
    paired: Progress,
    edges: Progress,
    instants: Progress,
    /// Begins, taken to pair with ends like brackets.
    open: Vec<(i64, FrameId, u64)>,
}

#[derive(Default)]
pub struct Preview {
    strokes: PreviewSlices,
    threads: Vec<ThreadProgress>,
    counters: Vec<Progress>,
    operations: Progress,
}

impl Preview {
    pub fn draw(&mut self, builder: &mut Builder, format: &'static str) -> TraceFile {
        builder.compact();
        self.threads.resize_with(builder.threads.len(), Default::default);
        self.counters.resize_with(builder.counters.len(), Default::default);
        for (index, (thread, progress)) in builder.threads.iter().zip(&mut self.threads).enumerate() {
            follow_thread(ThreadId::new(index), thread, progress, &mut self.strokes);
        }
        for (index, ((.., readings), progress)) in builder.counters.iter().zip(&mut self.counters).enumerate() {
            let counter = CounterId::new(index);
            progress.advance(readings, |reading, before| {
                self.strokes.add(PreviewTrack::Reading(counter, reading.value), before, reading.time, reading.offset)
            });
        }

        // Pairing operations would cost as much as it does at the end, so their edges stand in for them.
        self.operations.advance(&builder.operations, |edge, before| {
            self.strokes.add(
                PreviewTrack::Instant(InstantScope::Process(edge.process), edge.frame),
                before,
                edge.time,
                edge.offset,
            )
        });
        let mut picture = builder.without_events();
        let still_open = self.threads.iter().enumerate().flat_map(|(index, progress)| {
            let end = progress.edges.time.max(progress.paired.time);
            progress.open.iter().map(move |&(start, frame, offset)| PreviewSlice {
                subject: PreviewTrack::Slice(ThreadId::new(index), frame),
                start,
                end,
                offset,
            })
        });
        for PreviewSlice { subject, start, end, offset } in
            self.strokes.kept.iter().copied().chain(still_open.take(MAX_STROKES))
        {
            let event = |time, frame| Event { time, frame, args: None, offset };
            match subject {
                PreviewTrack::Slice(thread, frame) => {
                    let [start, end] = [start, end].map(|time| self.strokes.next_moment(time).min(builder.span.end));
                    picture.slice(thread, event(start, frame), Some(end));
                }
                PreviewTrack::Instant(scope, frame) => picture.instant(scope, event(end, frame)),
                PreviewTrack::Reading(counter, value) => picture.reading(counter, end, value, offset),
            }
        }
        TraceFile { diagnostics: Vec::new(), ..picture.finish(format) }
    }
}

impl Builder {
    /// About `count` of the timed samples so far, each as its thread's title, its time and its function.
    pub fn sampled_leaves(&self, count: usize) -> impl Iterator<Item = (String, i64, &str)> {
        let threads = self.threads.iter().filter(|thread| thread.has_timed_samples);
        let count = count / threads.clone().count().max(1);
        threads.flat_map(move |thread| {
            let (name, detail) = thread.identity.name_and_detail("Thread", "tid", &self.frame_table);
            let leaf = |stack| self.stacks.split(stack).map_or("", |(_, frame)| self.frame_table.name(frame));
            thread
                .samples
                .sample(count)
                .map(move |sample| (format!("{name} {detail}"), sample.time, leaf(sample.stack)))
        })
    }

    /// The same tracks and frames with nothing on them. Events can be added by their ids, but no new names.
    fn without_events(&self) -> Self {
        let process = |process: &StagedProcess| StagedProcess {
            identity: process.identity,
            tags: process.tags.clone(),
            ..StagedProcess::new(process.identity.key)
        };
        let thread = |thread: &StagedThread| StagedThread {
            identity: thread.identity,
            ..StagedThread::new(thread.process, thread.identity.key)
        };
        Self {
            frame_table: self.frame_table.for_reading(),
            span: self.span,
            processes: self.processes.iter().map(process).collect(),
            threads: self.threads.iter().map(thread).collect(),
            counters: self.counters.iter().map(|&(process, name, _)| (process, name, Sorter::default())).collect(),
            ..Self::default()
        }
    }
}

#[inline(never)]
fn follow_thread(id: ThreadId, thread: &StagedThread, progress: &mut ThreadProgress, strokes: &mut PreviewSlices) {
    let ThreadProgress { spans, paired, edges, instants, open } = progress;
    for (progress, spans) in [(spans, &thread.spans), (paired, &thread.edges.paired)] {
        progress.advance(spans, |span, _| {
            strokes.add(
                PreviewTrack::Slice(id, span.frame),
                span.start,
                span.start + span.duration.unwrap_or(0),
                span.offset,
            );
        });
    }
    instants.advance(&thread.instants, |span, before| {
        strokes.add(PreviewTrack::Instant(InstantScope::Thread(id), span.frame), before, span.start, span.offset)
    });
    edges.advance(&thread.edges.loose, |edge, before| {
        if edge.time < before {
            open.clear();
        }
        if edge.edge == BeginEnd::Begin {
            open.push((edge.time, edge.frame, edge.offset));
        } else if let Some((start, frame, offset)) = open.pop() {
            strokes.add(PreviewTrack::Slice(id, frame), start, edge.time, offset);
        }
    });
}
