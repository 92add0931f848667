//! One V8 profile, gathered from a file of its own or from the chunks in a trace.

use api::trace::{Interval, MAX_TIME, Metric, Unit};
use json::{Cursor, Stop};
use model::{Builder, DiagnosticKind, SampleInput, ThreadId};
use store::{for_each, sorted_by_rank};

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

#[derive(Default)]
pub struct Profile {
    tree: Tree,
    /// The ids of nodes.
    samples: Vec<i64>,
    /// For each sample, or else empty.
    lines: Vec<u32>,
    /// In nanoseconds, each from the one before. The first is from the start.
    deltas: Vec<i64>,
    /// These two are on V8's clock.
    start: Option<i64>,
    end: Option<i64>,
    /// The start on the clock of the trace that holds it.
    pub start_in_trace: Option<i64>,
    pub source: Source,
    /// The old form has times from zero instead of deltas, and its start and end in seconds.
    is_old: bool,
    /// Where its diagnostics point.
    pub offset: u64,
}

impl Profile {
    /// Adds an object that is a profile, or a chunk of one.
    pub fn read(&mut self, cursor: &mut Cursor, builder: &mut Builder) -> Result<(), Stop> {
        let (mut before, mut depth) = (0, usize::from(cursor.enter(b'{')?));
        while depth > 0 {
            match cursor.key()? {
                None => depth -= 1,
                Some(b"data" | b"cpuProfile") => depth += usize::from(cursor.enter(b'{')?),
                Some(b"nodes") => cursor.items(&mut |cursor| self.tree.read_node(cursor, 0, builder))?,
                Some(b"head") => self.tree.read_node(cursor, 1, builder)?,
                // A heap profile's are objects, which add nothing to its tree.
                Some(b"samples") => cursor.items(&mut |cursor| match cursor.peek()? {
                    b'{' => cursor.skip(),
                    _ => cursor.integer().map(|id| self.samples.push(id)),
                })?,
                Some(b"lines") => {
                    cursor.items(&mut |cursor| cursor.integer().map(|line| self.lines.push(line.max(0) as u32)))?
                }
                Some(b"timeDeltas") => {
                    cursor.items(&mut |cursor| cursor.thousandths().map(|delta| self.deltas.push(delta)))?
                }
                Some(b"timestamps") => cursor.items(&mut |cursor| {
                    let time = cursor.thousandths()?;
                    self.deltas.push(time.saturating_sub(std::mem::replace(&mut before, time)));
                    self.is_old = true;
                    Ok(())
                })?,
                Some(b"startTime") => self.start = Some(cursor.thousandths()?),
                Some(b"endTime") => self.end = Some(cursor.thousandths()?),
                Some(b"source") => {
                    self.source = match cursor.token()? {
                        b"\"Internal\"" => Source::Internal,
                        b"\"Inspector\"" => Source::Inspector,
                        _ => Source::Other,
                    }
                }
                Some(_) => cursor.skip()?,
            }
        }
        Ok(())
    }

    /// Keeps the lists in step between chunks, some of which have no lines or lack times.
    pub fn end_chunk(&mut self, builder: &mut Builder) {
        self.lines.resize(self.samples.len(), 0);
        self.fill_in_times(builder);
    }

    pub fn has_samples(&self) -> bool {
        !self.samples.is_empty()
    }

    pub fn has_start(&self) -> bool {
        self.start.is_some()
    }

    pub fn elapsed(&self) -> i64 {
        self.deltas.iter().fold(0, |sum, &delta| sum.saturating_add(delta))
    }

    fn mean_interval(&self) -> i64 {
        let later = self.deltas.get(1..).unwrap_or_default();
        later.iter().fold(0, |sum: i64, &delta| sum.saturating_add(delta)).max(0) / later.len().max(1) as i64
    }

    fn fill_in_times(&mut self, builder: &mut Builder) {
        if self.deltas.len() < self.samples.len() {
            builder.diagnostics.add(&SOME_TIMES, self.offset, "");
            self.deltas.resize(self.samples.len(), self.mean_interval());
        }
        self.deltas.truncate(self.samples.len());
    }

    /// Leaves out the time in `coverage`, and adds its own to it.
    pub fn report(mut self, thread: ThreadId, coverage: &mut Coverage, builder: &mut Builder) {
        if self.samples.is_empty() {
            return self.report_sums(thread, builder);
        }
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
        let start = self.start_in_trace.or(self.start).filter(|_| !self.is_old).unwrap_or(0);
        let mut time = start;
        let times = self.deltas.iter().zip(0..).map(|(&delta, number)| {
            time = time.saturating_add(delta).clamp(-MAX_TIME, MAX_TIME);
            (time, number)
        });
        // V8 writes some samples late, with a negative delta.
        let mut order: Vec<(i64, u32)> = times.collect();
        if !order.is_sorted() {
            let first = order.iter().map(|&(time, _)| time).min().unwrap_or(0);
            let spare_bits =
                order.iter().map(|&(time, _)| time.abs_diff(first)).max().unwrap_or(0).leading_zeros().min(63);
            order = sorted_by_rank(&order, |&(time, _)| time.abs_diff(first) << spare_bits, Ord::cmp);
        }
        // Stopping the profiler takes a while, which is not the last sample's fault.
        let last = order[order.len() - 1].0;
        let stop = self.end.map(|end| start.saturating_add(end.saturating_sub(self.start.unwrap_or(start))));
        let stop = stop.filter(|&end| !self.is_old && end >= last).unwrap_or(MAX_TIME);
        let end = last.saturating_add(self.mean_interval()).min(stop).min(MAX_TIME);
        let (mut covered, mut skipped) = (Vec::<Interval>::new(), 0);
        for_each(order.iter().enumerate(), |(place, &(start, number))| {
            let end = order.get(place + 1).map_or(end, |next| next.0);
            // A sample stands for the time until the next.
            let Some(interval) = coverage.uncovered(Interval { start, end }) else { return skipped += 1 };
            match covered.last_mut() {
                Some(last) if last.end == interval.start => last.end = interval.end,
                _ => covered.push(interval),
            }
            weights[cpu] = interval.duration() as f64;
            self.report_sample(number as usize, Some(interval), &weights, thread, builder);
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
        let stack = self.tree.stack_of_sample(self.samples[number], line, self.offset, builder);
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
