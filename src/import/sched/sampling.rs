//! Samples of clocks and counters. Each kind of event is a metric.

use foldhash::HashMap;

use super::{Entry, labels::CpuArgs, recording::EventKind};
use crate::model::{Builder, Interval, Metric, Observation, Problem, ThreadId, Unit};

const MOST_KINDS: usize = 64;
const LONGEST_SAMPLE: u64 = 60_000_000_000;
pub const OTHER_EVENT: Problem = Problem::info("other-event", "Events of kinds that are not shown were skipped.");

#[derive(Clone, Copy)]
struct Weighing {
    metric: usize,
    is_clock: bool,
    samples: usize,
    /// Only for the clock that it goes by.
    cpu: Option<usize>,
}

pub struct Sampling {
    /// By kind of event.
    weighings: Vec<Option<Weighing>>,
    usual_gap: i64,
    args: CpuArgs,
    /// Each thread's last sample, which ends early if the thread leaves its CPU.
    last: HashMap<ThreadId, (Entry, Weighing, Option<u64>)>,
    weights: Vec<f64>,
}

impl Sampling {
    /// With `takes_all`, tracepoints count as samples too: the file has nothing else.
    pub fn new(kinds: &[EventKind], takes_all: bool, usual_gap: i64, builder: &mut Builder) -> Self {
        let mut weighing = |kind: &EventKind| {
            let (metrics, name) = (&mut builder.metrics, builder.labels.text(kind.name));
            if !kind.is_counter && !takes_all || metrics.list.len() > MOST_KINDS {
                return None;
            }
            let samples = metrics.declare(Metric::SAMPLES, Unit::Count);
            let is_clock = name.starts_with("cpu-clock") || name.starts_with("task-clock");
            let is_cpu = is_clock && metrics.position(Metric::CPU).is_none();
            let cpu = is_cpu.then(|| metrics.declare(Metric::CPU, Unit::NANOSECONDS));
            metrics.preferred = cpu.unwrap_or(metrics.preferred);
            let is_taken =
                [Metric::CPU, Metric::WALL, Metric::RUNNING, Metric::RUNNABLE, Metric::BLOCKED, Metric::OFF_CPU, ""]
                    .contains(&name);
            let name = if is_taken { &format!("event {name}") } else { name };
            let metric = metrics.declare(name.trim(), if is_clock { Unit::NANOSECONDS } else { Unit::Count });
            if metrics.preferred == samples && kinds.iter().filter(|it| it.is_counter || takes_all).nth(1).is_some() {
                metrics.preferred = metric;
            }
            Some(Weighing { metric, is_clock, samples, cpu })
        };
        let weighings = kinds.iter().map(&mut weighing).collect();
        let weights = vec![0.0; builder.metrics.list.len()];
        Self { weighings, usual_gap, args: CpuArgs::default(), last: HashMap::default(), weights }
    }

    pub fn takes(&self, event: u32) -> bool {
        self.weighings[event as usize].is_some()
    }

    pub fn add(&mut self, thread: ThreadId, entry: &Entry, period: Option<u64>, builder: &mut Builder) {
        self.end(thread, i64::MAX, builder);
        self.last.extend(self.weighings[entry.event as usize].map(|weighing| (thread, (*entry, weighing, period))));
    }

    /// The thread's last sample lasts no longer than until `latest`.
    #[inline]
    pub fn end(&mut self, thread: ThreadId, latest: i64, builder: &mut Builder) {
        let Some((entry, Weighing { metric, is_clock, samples, cpu }, period)) = self.last.remove(&thread) else {
            return;
        };
        let duration = period.filter(|_| is_clock).map_or(self.usual_gap, |it| it.min(LONGEST_SAMPLE) as i64);
        let weight = period.map_or(if is_clock { duration as f64 } else { 1.0 }, |period| period as f64);
        self.weights.fill(0.0);
        (self.weights[metric], self.weights[samples]) = (weight, 1.0);
        cpu.inspect(|&cpu| self.weights[cpu] = weight);
        let Entry { time: start, stack, offset, cpu, .. } = entry;
        let (interval, args) =
            (Some(Interval { start, end: latest.min(start + duration) }), self.args.get(cpu, "", builder));
        builder.sample(thread, Observation { interval, stack, weights: &self.weights, args, offset });
    }

    pub fn finish(mut self, builder: &mut Builder) {
        for thread in crate::store::sorted_by(self.last.keys().copied().collect(), Ord::cmp) {
            self.end(thread, i64::MAX, builder);
        }
    }
}
