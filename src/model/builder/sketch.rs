//! A picture of a trace that is still being read.
//!
//! Building the real thing again and again would take as long as the load. A sketch instead looks at what each
//! thread is doing at evenly spaced moments, and spaces them wider whenever it has too much. A slice that holds
//! such a moment is stretched from it to the next. Its parents hold the moment too, so nesting survives.

use super::{
    Builder, Edge, Event, Scope,
    tracks::{StagedProcess, StagedThread},
};
use crate::{
    model::{CounterId, LabelId, MAX_TIME, Source, ThreadId},
    store::Sorter,
};

const MOST_STROKES: usize = 40_000;

#[derive(Clone, Copy)]
enum Subject {
    Slice(ThreadId, LabelId),
    Instant(Scope, LabelId),
    Reading(CounterId, f64),
}

/// For an instant or a reading, `start` is the time of the one before it.
#[derive(Clone, Copy)]
struct Stroke {
    subject: Subject,
    start: i64,
    end: i64,
    offset: u64,
}

#[derive(Default)]
struct Strokes {
    kept: Vec<Stroke>,
    /// The moments are the multiples of two to this power.
    spacing: u32,
}

impl Strokes {
    #[inline(always)]
    fn add(&mut self, subject: Subject, start: i64, end: i64, offset: u64) {
        if (start ^ end) >> self.spacing != 0 {
            self.kept.push(Stroke { subject, start, end, offset });
            if self.kept.len() > MOST_STROKES {
                self.thin();
            }
        }
    }

    #[inline(never)]
    fn thin(&mut self) {
        while self.kept.len() > MOST_STROKES * 3 / 4 && self.spacing < 62 {
            self.spacing += 1;
            self.kept.retain(|stroke| (stroke.start ^ stroke.end) >> self.spacing != 0);
        }
        self.kept.truncate(MOST_STROKES * 3 / 4);
    }

    fn next_moment(&self, time: i64) -> i64 {
        (((time >> self.spacing) + 1) << self.spacing).min(MAX_TIME)
    }
}

/// How far the sketch has got through one sorter.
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
    fn advance<R: crate::store::Ordered>(&mut self, sorter: &Sorter<R>, mut visit: impl FnMut(R, i64)) {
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
    open: Vec<(i64, LabelId, u64)>,
}

#[derive(Default)]
pub(crate) struct Sketch {
    strokes: Strokes,
    threads: Vec<ThreadProgress>,
    counters: Vec<Progress>,
    operations: Progress,
}

impl Sketch {
    pub fn draw(&mut self, builder: &mut Builder, format: &'static str) -> Source {
        builder.compact();
        self.threads.resize_with(builder.threads.len(), Default::default);
        self.counters.resize_with(builder.counters.len(), Default::default);
        for (index, (thread, progress)) in builder.threads.iter().zip(&mut self.threads).enumerate() {
            follow_thread(ThreadId::new(index), thread, progress, &mut self.strokes);
        }
        for (index, ((.., readings), progress)) in builder.counters.iter().zip(&mut self.counters).enumerate() {
            let counter = CounterId::new(index);
            progress.advance(readings, |it, before| {
                self.strokes.add(Subject::Reading(counter, it.value), before, it.time, it.offset)
            });
        }

        // Pairing operations would cost as much as it does at the end, so their edges stand in for them.
        self.operations.advance(&builder.operations, |it, before| {
            self.strokes.add(Subject::Instant(Scope::Process(it.process), it.label), before, it.time, it.offset)
        });
        let mut picture = builder.without_events();
        let still_open = self.threads.iter().enumerate().flat_map(|(index, progress)| {
            let end = progress.edges.time.max(progress.paired.time);
            progress.open.iter().map(move |&(start, label, offset)| Stroke {
                subject: Subject::Slice(ThreadId::new(index), label),
                start,
                end,
                offset,
            })
        });
        for Stroke { subject, start, end, offset } in
            self.strokes.kept.iter().copied().chain(still_open.take(MOST_STROKES))
        {
            let event = |time, label| Event { time, label, args: None, offset };
            match subject {
                Subject::Slice(thread, label) => {
                    let [start, end] = [start, end].map(|time| self.strokes.next_moment(time).min(builder.span.end));
                    picture.slice(thread, event(start, label), Some(end));
                }
                Subject::Instant(scope, label) => picture.instant(scope, event(end, label)),
                Subject::Reading(counter, value) => picture.reading(counter, end, value, offset),
            }
        }
        Source { notes: Vec::new(), ..picture.finish(format) }
    }
}

impl Builder {
    /// The same tracks and labels with nothing on them. Events can be added by their ids, but no new names.
    fn without_events(&self) -> Self {
        let process = |it: &StagedProcess| StagedProcess {
            identity: it.identity,
            tags: it.tags.clone(),
            ..StagedProcess::new(it.identity.key)
        };
        let thread = |it: &StagedThread| StagedThread {
            identity: it.identity,
            ..StagedThread::new(it.process, it.identity.key)
        };
        Self {
            labels: self.labels.for_reading(),
            span: self.span,
            processes: self.processes.iter().map(process).collect(),
            threads: self.threads.iter().map(thread).collect(),
            counters: self.counters.iter().map(|&(process, name, _)| (process, name, Sorter::default())).collect(),
            ..Self::default()
        }
    }
}

#[inline(never)]
fn follow_thread(id: ThreadId, thread: &StagedThread, progress: &mut ThreadProgress, strokes: &mut Strokes) {
    let ThreadProgress { spans, paired, edges, instants, open } = progress;
    for (progress, spans) in [(spans, &thread.spans), (paired, &thread.edges.paired)] {
        progress.advance(spans, |it, _| {
            strokes.add(Subject::Slice(id, it.label), it.start, it.start + it.duration.unwrap_or(0), it.offset);
        });
    }
    instants.advance(&thread.instants, |it, before| {
        strokes.add(Subject::Instant(Scope::Thread(id), it.label), before, it.start, it.offset)
    });
    edges.advance(&thread.edges.loose, |it, before| {
        if it.time < before {
            open.clear();
        }
        if it.edge == Edge::Begin {
            open.push((it.time, it.label, it.offset));
        } else if let Some((start, label, offset)) = open.pop() {
            strokes.add(Subject::Slice(id, label), start, it.time, offset);
        }
    });
}
