//! Samples of clocks and counters. Each kind of event is a metric.

use api::trace::{Interval, Metric, Unit};
use foldhash::HashMap;
use model::{Builder, DiagnosticKind, SampleInput, ThreadId};
use store::InOrder;

use super::{entry::Entry, frames::CpuArgs, hybrid, recording::EventKind};

const MAX_KINDS: usize = 64;
const MAX_SAMPLE_TIME: u64 = 60_000_000_000;
pub const OTHER_EVENT: DiagnosticKind =
    DiagnosticKind::info("other-event", "Events of kinds that are not shown were skipped.");

#[derive(Clone, Copy)]
struct SampleWeights {
    metric: usize,
    is_clock: bool,
    /// None for time off the CPU, which is not sampled.
    samples: Option<usize>,
    /// The sum of this event over all kinds of core.
    all_cores: Option<usize>,
    /// Only for the clock that it goes by.
    cpu: Option<usize>,
}

pub struct Sampling {
    /// By kind of event.
    weighings: Vec<Option<SampleWeights>>,
    usual_gap: i64,
    args: CpuArgs,
    /// Each thread's last sample, which ends early if the thread leaves its CPU.
    last: HashMap<ThreadId, (Entry, SampleWeights, Option<u64>)>,
    weights: Vec<f64>,
}

/// An event's own name, unless another metric has that.
fn metric_name(event: &str) -> String {
    const RESERVED: [&str; 7] =
        [Metric::CPU, Metric::WALL, Metric::RUNNING, Metric::RUNNABLE, Metric::BLOCKED, Metric::OFF_CPU, ""];
    if RESERVED.contains(&event) { format!("event {event}").trim().into() } else { event.trim().into() }
}

impl Sampling {
    /// With `takes_all`, tracepoints count as samples too: the file has nothing else.
    pub fn new(kinds: &[EventKind], takes_all: bool, usual_gap: i64, builder: &mut Builder) -> Self {
        let is_taken = |kind: &&EventKind| kind.is_counter || takes_all;
        let has_several = kinds.iter().filter(is_taken).filter(|kind| !kind.is_off_cpu).nth(1).is_some();
        let names: Vec<_> = kinds.iter().map(|kind| builder.frame_table.text(kind.name)).collect();
        let (metrics, mut preferred) = (&mut builder.metrics, None);
        let mut weighing = |((kind, name), all_cores): ((&EventKind, &&str), Option<String>)| {
            if !is_taken(&kind) || metrics.list.len() > MAX_KINDS {
                return None;
            }
            let samples = (!kind.is_off_cpu).then(|| metrics.declare(Metric::SAMPLES, Unit::Count));
            let is_clock = kind.is_measured && (name.starts_with("cpu-clock") || name.starts_with("task-clock"));
            let is_cpu = is_clock && metrics.position(Metric::CPU).is_none();
            let cpu = is_cpu.then(|| metrics.declare(Metric::CPU, Unit::NANOSECONDS));
            let all_cores = all_cores.map(|name| metrics.declare(&metric_name(&name), Unit::Count));
            let is_time = is_clock || kind.is_off_cpu && kind.is_measured;
            let metric = metrics.declare(&metric_name(name), if is_time { Unit::NANOSECONDS } else { Unit::Count });
            let own_choice = samples.map(|samples| if has_several { all_cores.unwrap_or(metric) } else { samples });
            preferred = cpu.or(preferred).or(own_choice);
            Some(SampleWeights { metric, is_clock, samples, all_cores, cpu })
        };
        let weighings = kinds.iter().zip(&names).zip(hybrid::common_names(&names)).map(&mut weighing).collect();
        metrics.preferred = preferred.unwrap_or(metrics.preferred);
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

    pub fn add_untimed(&mut self, thread: ThreadId, entry: &Entry, period: Option<u64>, builder: &mut Builder) {
        let Some(weighing) = self.weighings[entry.event as usize] else { return };
        self.weigh(weighing, period.map_or(1.0, |period| period as f64));
        let (Entry { stack, offset, .. }, args) = (*entry, self.args.get(entry.cpu, "", builder));
        builder.sample(thread, SampleInput { interval: None, stack, weights: &self.weights, args, offset });
    }

    #[inline]
    fn weigh(&mut self, SampleWeights { metric, samples, all_cores, cpu, .. }: SampleWeights, weight: f64) {
        self.weights.fill(0.0);
        [Some(metric), all_cores, cpu].into_iter().flatten().for_each(|place| self.weights[place] = weight);
        samples.inspect(|&place| self.weights[place] = 1.0);
    }

    /// The thread's last sample lasts no longer than until `latest`.
    #[inline]
    pub fn end(&mut self, thread: ThreadId, latest: i64, builder: &mut Builder) {
        let Some((entry, weighing, period)) = self.last.remove(&thread) else { return };
        let duration =
            period.filter(|_| weighing.is_clock).map_or(self.usual_gap, |period| period.min(MAX_SAMPLE_TIME) as i64);
        self.weigh(
            weighing,
            period.map_or(if weighing.is_clock { duration as f64 } else { 1.0 }, |period| period as f64),
        );
        let Entry { time: start, stack, offset, cpu, .. } = entry;
        let (interval, args) =
            (Some(Interval { start, end: latest.min(start + duration) }), self.args.get(cpu, "", builder));
        builder.sample(thread, SampleInput { interval, stack, weights: &self.weights, args, offset });
    }

    pub fn finish(mut self, builder: &mut Builder) {
        for thread in self.last.keys().copied().in_order_by(Ord::cmp) {
            self.end(thread, i64::MAX, builder);
        }
    }
}
