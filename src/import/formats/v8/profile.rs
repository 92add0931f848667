//! One V8 profile, gathered from a file of its own or from the chunks in a trace.

use api::trace::{Interval, MAX_TIME, Metric, Unit};
use json::{Cursor, Stop};
use model::{Builder, DiagnosticKind, SampleInput, ThreadId};
use store::{Ordered, Packed, Sorter, for_each, record, repeat};

use super::{coverage::Coverage, tree::Tree};

const NO_TIMES: DiagnosticKind =
    DiagnosticKind::warning("no-times", "The samples have no times, so there is no timeline of them.");
const SOME_TIMES: DiagnosticKind = DiagnosticKind::warning(
    "missing-times",
    "Samples whose times are missing are spaced at the mean interval of the others.",
);

const OVERLAP: DiagnosticKind = DiagnosticKind::info(
    "overlapping-profiles",
    "Several profilers sampled one thread at the same time. That time is counted once, from one of them.",
);

/// Who asked for a profile. Where two overlap the first of these counts, as in Chrome's DevTools.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    /// The tracer itself.
    Internal,
    /// `console.profile()`.
    Inspector,
    #[default]
    Other,
}

#[derive(Clone, Copy)]
pub enum List {
    Nodes,
    Samples,
    Lines,
    Deltas,
    Timestamps,
}

impl List {
    pub fn named(key: &[u8]) -> Option<Self> {
        Some(match key {
            b"nodes" => Self::Nodes,
            b"samples" => Self::Samples,
            b"lines" => Self::Lines,
            b"timeDeltas" => Self::Deltas,
            b"timestamps" => Self::Timestamps,
            _ => return None,
        })
    }
}

record! {
    struct Tick {
        time: i64,
        /// Of its sample.
        number: u32,
    }
}

impl Ordered for Tick {
    type TieBreak = u32;

    #[inline]
    fn key(&self) -> (i64, u32) {
        (self.time, self.number)
    }
}

#[derive(Default)]
pub struct Profile {
    tree: Tree,
    /// The ids of nodes.
    samples: Packed<i64>,
    /// For each sample, or else empty.
    lines: Vec<u32>,
    /// In nanoseconds, each from the one before. The first is from the start.
    deltas: Packed<i64>,
    /// These two are on V8's clock.
    start: Option<i64>,
    end: Option<i64>,
    /// The start on the clock of the trace that holds it.
    pub start_in_trace: Option<i64>,
    pub source: Source,
    /// The old form has times from zero instead of deltas, and its start and end in seconds.
    last_timestamp: Option<i64>,
    /// Where its diagnostics point.
    pub offset: u64,
}

impl Profile {
    /// Whether the value of this key has a profile's members.
    pub(super) fn is_wrapper(key: &[u8]) -> bool {
        matches!(key, b"data" | b"cpuProfile")
    }

    /// Adds an object that is a profile, or a chunk of one.
    pub fn read(&mut self, cursor: &mut Cursor, builder: &mut Builder) -> Result<(), Stop> {
        let mut depth = usize::from(cursor.enter(b'{')?);
        while depth > 0 {
            match cursor.key()? {
                None => depth -= 1,
                Some(key) if Self::is_wrapper(key) => depth += usize::from(cursor.enter(b'{')?),
                Some(key) => self.read_member(key, cursor, builder)?,
            }
        }
        Ok(())
    }

    pub(super) fn read_member(&mut self, key: &[u8], cursor: &mut Cursor, builder: &mut Builder) -> Result<(), Stop> {
        match key {
            _ if let Some(list) = List::named(key) => {
                cursor.items(&mut |cursor| self.read_item(list, cursor, builder))?
            }
            b"head" => self.tree.read_node(cursor, 1, builder)?,
            b"startTime" => self.start = Some(cursor.thousandths()?),
            b"endTime" => self.end = Some(cursor.thousandths()?),
            b"source" => {
                self.source = match cursor.token()? {
                    b"\"Internal\"" => Source::Internal,
                    b"\"Inspector\"" => Source::Inspector,
                    _ => Source::Other,
                }
            }
            _ => cursor.skip()?,
        }
        Ok(())
    }

    pub(super) fn read_item(&mut self, list: List, cursor: &mut Cursor, builder: &mut Builder) -> Result<(), Stop> {
        match list {
            List::Nodes => self.tree.read_node(cursor, 0, builder)?,
            // A heap profile's are objects, which add nothing to its tree.
            List::Samples if cursor.peek()? == b'{' => cursor.skip()?,
            List::Samples => self.samples.push(cursor.integer()?),
            List::Lines => self.lines.push(cursor.integer()?.max(0) as u32),
            List::Deltas => self.deltas.push(cursor.thousandths()?),
            List::Timestamps => {
                let time = cursor.thousandths()?;
                self.deltas.push(time.saturating_sub(self.last_timestamp.replace(time).unwrap_or(0)));
            }
        }
        Ok(())
    }

    /// The quick way to read several items of the longest lists. Says whether it has read any.
    #[inline(never)]
    pub(super) fn read_numbers(&mut self, list: List, cursor: &mut Cursor) -> bool {
        let (values, scale) = match list {
            List::Samples => (&mut self.samples, 1),
            List::Deltas => (&mut self.deltas, 1000),
            _ => return false,
        };
        let before = values.len();
        cursor.numbers(|number| (number.trunc() == number).then(|| values.push(number as i64 * scale)).is_some());
        values.len() > before
    }

    /// Keeps the lists in step between chunks, some of which have no lines or lack times.
    pub fn end_chunk(&mut self, builder: &mut Builder) {
        self.lines.resize(self.samples.len(), 0);
        self.fill_in_times(builder);
    }

    pub(super) fn peak_bytes(&self) -> u64 {
        60 * self.samples.len().max(self.deltas.len()) as u64 + 400 * self.tree.nodes.len() as u64
    }

    pub fn has_samples(&self) -> bool {
        !self.samples.is_empty()
    }

    pub fn has_start(&self) -> bool {
        self.start.is_some()
    }

    pub fn elapsed(&self) -> i64 {
        self.deltas.pushed().fold(0, i64::saturating_add)
    }

    fn mean_interval(&self) -> i64 {
        let mut sum = 0i64;
        for_each(self.deltas.pushed().skip(1), |delta| sum = sum.saturating_add(delta));
        sum.max(0) / (self.deltas.len().max(2) - 1) as i64
    }

    fn fill_in_times(&mut self, builder: &mut Builder) {
        if self.deltas.len() < self.samples.len() {
            builder.diagnostics.add(&SOME_TIMES, self.offset, "");
            let mean = self.mean_interval();
            (self.deltas.len()..self.samples.len()).for_each(|_| self.deltas.push(mean));
        }
        self.deltas.truncate(self.samples.len());
    }

    /// Leaves out the time in `coverage`, and adds its own to it.
    pub fn report(mut self, thread: ThreadId, coverage: &mut Coverage, builder: &mut Builder) {
        if self.samples.is_empty() {
            return self.report_sums(thread, builder);
        }
        self.samples = std::mem::take(&mut self.samples).seal();
        let count = builder.metrics.declare(Metric::SAMPLES, Unit::Count);
        let cpu = (!self.deltas.is_empty()).then(|| builder.metrics.declare(Metric::CPU, Unit::NANOSECONDS));
        // Other events of the trace may have declared metrics before these.
        let mut weights = vec![0.0; builder.metrics.list.len()];
        weights[count] = 1.0;
        let Some(cpu) = cpu else {
            builder.diagnostics.add(&NO_TIMES, self.offset, "");
            return for_each(0..self.samples.len(), |number| {
                self.report_sample(number, None, &weights, thread, builder)
            });
        };
        builder.metrics.preferred = cpu;
        builder.metrics.mark_wall_clock(cpu);
        self.fill_in_times(builder);
        let is_old = self.last_timestamp.is_some();
        let start = self.start_in_trace.or(self.start).filter(|_| !is_old).unwrap_or(0);
        // V8 writes some samples late, with a negative delta.
        let (mut ticks, mut time, mut last) = (Sorter::default(), start, i64::MIN);
        for_each(self.deltas.pushed().zip(0..), |(delta, number)| {
            time = time.saturating_add(delta).clamp(-MAX_TIME, MAX_TIME);
            last = last.max(time);
            ticks.push(Tick { time, number });
        });
        // Stopping the profiler takes a while, which is not the last sample's fault.
        let stop = self.end.map(|end| start.saturating_add(end.saturating_sub(self.start.unwrap_or(start))));
        let stop = stop.filter(|&end| !is_old && end >= last).unwrap_or(MAX_TIME);
        let end = last.saturating_add(self.mean_interval()).min(stop).min(MAX_TIME);
        self.deltas = Packed::default();
        let (mut covered, mut skipped, mut ticks) = (Vec::<Interval>::new(), 0, ticks.into_sorted());
        let mut next = ticks.next();
        repeat(|| {
            let Some(Tick { time: start, number }) = std::mem::replace(&mut next, ticks.next()) else { return false };
            // A sample stands for the time until the next.
            let Some(interval) = coverage.uncovered(Interval { start, end: next.map_or(end, |next| next.time) }) else {
                skipped += 1;
                return true;
            };
            match covered.last_mut() {
                Some(last) if last.end == interval.start => last.end = interval.end,
                _ => covered.push(interval),
            }
            weights[cpu] = interval.duration() as f64;
            self.report_sample(number as usize, Some(interval), &weights, thread, builder);
            true
        });
        coverage.add(covered);
        if skipped > 0 {
            builder.diagnostics.add_many(&OVERLAP, self.offset, "", skipped);
        }
    }

    #[inline(always)]
    fn report_sample(
        &mut self,
        number: usize,
        interval: Option<Interval>,
        weights: &[f64],
        thread: ThreadId,
        builder: &mut Builder,
    ) {
        let line = self.lines.get(number).copied().unwrap_or(0);
        let stack = self.tree.stack_of_sample(self.samples.at(number), line, self.offset, builder);
        builder
            .sample(thread, SampleInput { interval, stack, weights, args: None, offset: self.offset + number as u64 });
    }

    /// Without a list of samples, each node says how many it had, or how much it allocated.
    fn report_sums(mut self, thread: ThreadId, builder: &mut Builder) {
        let is_heap = self.tree.nodes.iter().any(|node| node.bytes > 0.0);
        for index in 0..self.tree.nodes.len() {
            let weight = if is_heap { self.tree.nodes[index].bytes } else { self.tree.nodes[index].hits };
            if weight > 0.0 {
                let (name, unit) = if is_heap { ("bytes", Unit::BYTES) } else { (Metric::SAMPLES, Unit::Count) };
                builder.metrics.declare(name, unit);
                let stack = self.tree.stack_of(index, self.offset, builder);
                let offset = index as u64;
                builder.sample(thread, SampleInput { stack, weights: &[weight], offset, ..SampleInput::default() });
            }
        }
    }
}
