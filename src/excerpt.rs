//! Writes some tracks and a range of a trace as a Trace Event file.
//!
//! It uses only what every reader of the format agrees on. So slices that do not nest, async ones, states and the flame chart of
//! samples each become a thread, and ids that are not small numbers are replaced.

use std::{fmt, io::Write};

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use crate::{
    json::{members, to_text},
    model::{ArgsReader, Counter, EventId, Interval, Key, Row, RowKind, Slice, Source, Trace, TrackId},
    store::Pace,
};

const LARGEST: usize = 250_000_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Excerpt {
    /// Slices are clipped to it.
    pub range: Interval,
    pub tracks: Vec<TrackId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
pub enum ExcerptError {
    #[error("The file would have over {} MB. Select a shorter range, or fewer tracks.", LARGEST / 1_000_000)]
    TooLarge,
    #[error("There are no events in this range of these tracks.")]
    Empty,
}

/// Nanoseconds, written exactly as microseconds.
struct Micros(i64);

impl fmt::Display for Micros {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (sign, nanos) = (if self.0 < 0 { "-" } else { "" }, self.0.unsigned_abs());
        write!(out, "{sign}{}", nanos / 1000)?;
        if nanos % 1000 > 0 { write!(out, ".{:03}", nanos % 1000) } else { Ok(()) }
    }
}

/// A pid and a tid.
type Thread = (i32, i32);

/// Hands out pids or tids: the file's own where that can be, and never one twice.
#[derive(Default)]
struct Numbers {
    taken: HashSet<i32>,
    invented: i32,
}

impl Numbers {
    const FIRST_INVENTED: i32 = 1_000_000_000;

    fn take(&mut self, key: Option<Key>) -> i32 {
        match key {
            Some(Key::Number(own @ 0..1_000_000_000)) if self.taken.insert(own as i32) => own as i32,
            _ => {
                self.invented += 1;
                Self::FIRST_INVENTED + self.invented
            }
        }
    }
}

#[derive(Default)]
struct Out {
    bytes: Vec<u8>,
    /// Those with a time.
    events: usize,
    pace: Pace,
}

impl Out {
    fn raw(&mut self, text: fmt::Arguments) {
        _ = self.bytes.write_fmt(text);
    }

    fn string(&mut self, text: &str) {
        _ = serde_json::to_writer(&mut self.bytes, text);
    }

    /// The caller adds the other members and the closing brace.
    fn begin(&mut self, phase: char, name: &str, (pid, tid): Thread, time: Option<i64>) {
        let before = if self.bytes.is_empty() { "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[" } else { "," };
        self.raw(format_args!("{before}\n{{\"ph\":\"{phase}\",\"pid\":{pid},\"tid\":{tid},\"name\":"));
        self.string(name);
        if let Some(time) = time {
            self.events += 1;
            self.raw(format_args!(",\"ts\":{}", Micros(time)));
        }
    }

    fn name(&mut self, kind: &str, thread: Thread, name: &str) {
        self.begin('M', kind, thread, None);
        self.raw(format_args!(",\"args\":{{\"name\":"));
        self.string(name);
        self.raw(format_args!("}}}}"));
    }

    /// A value that is only nearly JSON, such as NaN, becomes a string.
    fn args(&mut self, objects: &[Vec<u8>]) {
        let mut args: Vec<(String, &[u8])> = Vec::new();
        for object in objects {
            let pairs: Vec<_> = match object.first() {
                Some(b'{') => members(object).map(|(key, value)| (to_text(key), value)).collect(),
                _ => vec![("value".into(), &object[..])],
            };
            if !args.is_empty() {
                let replaced: HashSet<_> = pairs.iter().map(|new| &new.0).collect();
                args.retain(|old| !replaced.contains(&old.0));
            }
            args.extend(pairs);
        }
        for (place, (key, value)) in args.iter().enumerate() {
            self.raw(format_args!("{}", if place == 0 { ",\"args\":{" } else { "," }));
            self.string(key);
            self.bytes.push(b':');
            match str::from_utf8(value).map(serde_json::from_str::<serde::de::IgnoredAny>) {
                Ok(Ok(_)) => self.bytes.extend_from_slice(value),
                _ => self.string(&to_text(value)),
            }
        }
        self.bytes.extend((!args.is_empty()).then_some(b'}'));
    }

    async fn end(&mut self) -> Result<(), ExcerptError> {
        self.bytes.push(b'}');
        self.pace.after(32).await;
        if self.bytes.len() > LARGEST { Err(ExcerptError::TooLarge) } else { Ok(()) }
    }

    async fn row(&mut self, row: &Row, thread: Thread, source: &Source, range: Interval) -> Result<(), ExcerptError> {
        let (labels, mut reader) = (&source.labels, ArgsReader::new(&source.args));
        for slice @ Slice { label, .. } in row.touching(range).map(|index| row.slices.at(index)) {
            let (start, end) = (slice.start.max(range.start), slice.end().min(range.end));
            if start == end && slice.duration > 0 {
                continue;
            }
            let (phase, rest) = match row.kind {
                RowKind::Instants => ('i', ",\"s\":\"t\"".into()),
                _ if slice.is_unfinished() && end == source.span.end => ('B', String::new()),
                _ => ('X', format!(",\"dur\":{}", Micros(end - start))),
            };
            self.begin(phase, labels.name(label), thread, Some(start));
            self.raw(format_args!("{rest},\"cat\":"));
            self.string(labels.text(labels.get(label).category));
            self.args(
                &slice.args.into_iter().chain(slice.end_args).map(|id| reader.json(id).into()).collect::<Vec<_>>(),
            );
            self.end().await?;
        }
        Ok(())
    }

    /// It starts with the value that holds when the range does. The format has no way to say that a value is lacking.
    async fn counter(&mut self, counter: &Counter, name: &str, pid: i32, range: Interval) -> Result<(), ExcerptError> {
        let [first, end] = [range.start, range.end].map(|time| counter.points.partition_point(0, |it| it.time <= time));
        for point in counter.points.range(first.saturating_sub(1)..end).filter(|it| !it.value.is_nan()) {
            self.begin('C', name, (pid, 0), Some(point.time.max(range.start)));
            self.raw(format_args!(",\"args\":{{\"value\":{}}}", point.value));
            self.end().await?;
        }
        Ok(())
    }

    /// `threads` holds that of each row that was written. A link is kept if both its ends are.
    async fn links(
        &mut self,
        (id, source): (u32, &Source),
        threads: &HashMap<(TrackId, u32), Thread>,
        range: Interval,
    ) -> Result<(), ExcerptError> {
        for link in source.links.touching(range, usize::MAX).0 {
            let place = |event: EventId, time| {
                Some((*threads.get(&(event.track, event.row))?, time))
                    .filter(|_| (range.start..=range.end).contains(&time))
            };
            let Some((from, to)) = place(link.from(id), link.from_time).zip(place(link.to(id), link.to_time)) else {
                continue;
            };
            let number = self.events;
            for (phase, (thread, time)) in [('s', from), ('f', to)] {
                self.begin(phase, source.labels.name(link.label), thread, Some(time));
                self.raw(format_args!(",\"cat\":\"flow\",\"id\":{number},\"bp\":\"e\""));
                self.end().await?;
            }
        }
        Ok(())
    }
}

pub async fn excerpt(trace: &Trace, Excerpt { range, tracks }: &Excerpt) -> Result<String, ExcerptError> {
    let (mut out, mut pids, chosen) = (Out::default(), Numbers::default(), HashSet::from_iter(tracks.iter().copied()));
    let mut tids = Numbers::default();
    for (source_id, source) in trace.sources() {
        let (range, mut threads) = (range.shifted(trace.origin(source_id)), HashMap::default());
        for group in &source.groups {
            let ids = group.tracks.clone().map(|index| TrackId { source: source_id, index: index as u32 });
            let mut pid = None;
            tids.taken.clear();
            for (id, track) in ids.filter(|id| chosen.contains(id)).filter_map(|id| Some((id, trace.track(id)?))) {
                let pid = *pid.get_or_insert_with(|| {
                    let pid = pids.take(group.process);
                    out.name("process_name", (pid, 0), &group.name);
                    pid
                });
                if let Some(counter) = track.counter() {
                    out.counter(counter, &track.name, pid, range).await?;
                }
                let (mut thread, mut has_slices) = (None, false);
                for (number, row) in (0..).zip(track.rows()).filter(|(_, row)| !row.touching(range).is_empty()) {
                    if row.kind == (RowKind::Slices { depth: 0 }) && std::mem::replace(&mut has_slices, true) {
                        thread = None;
                    }
                    let thread = *thread.get_or_insert_with(|| {
                        let is_states = track.history().is_some();
                        let thread = (pid, tids.take(track.thread.filter(|_| !is_states)));
                        out.name(
                            "thread_name",
                            thread,
                            &if is_states { track.title() + " (states)" } else { track.name.clone() },
                        );
                        thread
                    });
                    threads.insert((id, number), thread);
                    out.row(row, thread, source, range).await?;
                }
            }
        }
        out.links((source_id, source), &threads, range).await?;
    }
    out.raw(format_args!("\n]}}\n"));
    String::from_utf8(out.bytes).ok().filter(|_| out.events > 0).ok_or(ExcerptError::Empty)
}
