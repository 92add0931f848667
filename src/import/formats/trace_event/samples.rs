//! Samples that are not V8's: the section `samples`, which Hermes and perf's converters write, and events of phase `P`.

use api::trace::{Interval, MAX_TIME, Metric, Unit};
use foldhash::HashMap;
use itertools::Itertools;
use json::{Value, contents, parse_scaled};
use model::{
    ArgsId, ArgsReader, Builder, Deferred, DiagnosticKind, RecordedId, SampleInput, StackId, StringId, ThreadId,
};
use store::{InOrder, for_each};

use super::{
    fields::{Field, Fields},
    stacks::{self, StackFrames},
    values::{self, is_empty_value},
};

const BAD_SAMPLE: DiagnosticKind = DiagnosticKind::warning(
    "bad-sample",
    "Samples whose \"ts\" is missing, not a number or out of range were skipped.",
);
const BAD_WEIGHT: DiagnosticKind = DiagnosticKind::warning(
    "bad-weight",
    "Samples whose \"weight\" is negative or not a number have a weight of zero.",
);

/// A longer gap, as a multiple of the usual one, is a time in which the thread was not sampled.
const MAX_GAP: i64 = 10;
/// Weights of further names share the metric `weight`.
const MAX_METRICS: usize = 64;
/// The [`Deferred::id`] of a `P` event that has no `sf`.
const NO_FRAME: u64 = u64::MAX;

/// The `sf` of a `P` event, as its [`Deferred::id`].
pub fn frame_id(fields: &Fields) -> Option<u64> {
    Some(&fields[Field::Stack]).filter(|stack| !is_empty_value(stack) && !stack.starts_with(b"[")).map(values::id)
}

pub fn deferred_id(fields: &Fields) -> u64 {
    frame_id(fields).unwrap_or(NO_FRAME)
}

#[derive(Clone, Copy)]
enum Owner {
    Thread(ThreadId),
    /// The format does not require a pid.
    Tid(RecordedId),
}

struct Sample {
    owner: Owner,
    time: i64,
    stack: StackId,
    /// What its weight counts, such as `cycles`.
    name: StringId,
    weight: f64,
    args: Option<ArgsId>,
    offset: u64,
}

/// A sample lasts until its thread's next, so all are held until the end.
#[derive(Default)]
pub struct Samples(Vec<Sample>);

impl Samples {
    pub fn read_section(&mut self, section: &[u8], offset: u64, frames: &mut StackFrames, builder: &mut Builder) {
        let items = Value { token: section, ..Value::default() }.items();
        for_each(items.filter(|item| item.damage.is_none()), |item| {
            let (sample, offset) = (item.object(), offset + item.offset as u64);
            let time = parse_scaled(contents(sample.get("ts").token)).map(|time| time.round());
            let Some(time) = time.filter(|time| (-MAX_TIME..=MAX_TIME).contains(time)) else {
                builder.tally.mistimed += 1;
                return builder.diagnostics.add(&BAD_SAMPLE, offset, "");
            };
            let [pid, tid] = ["pid", "tid"].map(|key| values::key(sample.get(key).token, offset, builder));
            let owner = match pid {
                Some(pid) => Owner::Thread(builder.thread(pid, tid.unwrap_or(pid))),
                None => Owner::Tid(tid.unwrap_or(RecordedId::Number(0))),
            };
            let stack = match sample.get("sf").whole() {
                [] => stacks::from_list(sample.get("stack").token, builder),
                id => frames.stack(values::id(id), offset, builder),
            };
            let weight = if sample.get("weight").is_there() { sample.get("weight").real() } else { Some(1.0) };
            let weight = weight.filter(|&weight| weight >= 0.0).unwrap_or_else(|| {
                builder.diagnostics.add(&BAD_WEIGHT, offset, "");
                0.0
            });
            let name = values::string(sample.get("name").token, offset, builder);
            self.0.push(Sample { owner, time, stack, name, weight, args: None, offset });
            // Hermes also writes one empty slice for each thread, which must not be what the table starts with.
            builder.metrics.is_main_if_slices_are_empty = true;
        });
    }

    /// Takes `P` events, in the order of the file. One without a stack is a sample of its own name.
    pub fn take_events(&mut self, events: Vec<Deferred>, frames: &mut StackFrames, builder: &mut Builder) {
        let mut store = std::mem::take(&mut builder.args);
        store.seal();
        let mut reader = ArgsReader::new(&store);
        for_each(events.into_iter(), |Deferred { thread, event, id }| {
            let mut stack = match (id, event.args) {
                (NO_FRAME, None) => StackId::EMPTY,
                (NO_FRAME, Some(args)) => {
                    stacks::from_list(values::member(reader.json(args), "stack").unwrap_or_default(), builder)
                }
                _ => frames.stack(id, event.offset, builder),
            };
            if stack == StackId::EMPTY {
                stack = builder.stacks.push(stack, event.frame);
            }
            let (owner, name) = (Owner::Thread(thread), StringId::EMPTY);
            let (time, args, offset) = (event.time, event.args, event.offset);
            self.0.push(Sample { owner, time, stack, name, weight: 1.0, args, offset });
        });
        builder.args = store;
    }

    pub fn peak_bytes(&self) -> u64 {
        (4 * self.0.len() * size_of::<Sample>()) as u64
    }

    pub fn report(self, builder: &mut Builder) {
        if self.0.is_empty() {
            return;
        }
        let count = builder.metrics.declare(Metric::SAMPLES, Unit::Count);
        let cpu = builder.metrics.declare(Metric::CPU, Unit::NANOSECONDS);
        builder.metrics.mark_wall_clock(cpu);
        let weight_metrics = self.declare_weights(builder);
        builder.metrics.preferred = weight_metrics.get(&self.0[0].name).copied().unwrap_or(cpu);

        let known: HashMap<RecordedId, ThreadId> =
            builder.thread_keys().map(|(thread, _, tid)| (tid, thread)).collect();
        let with_thread = |sample: Sample| match sample.owner {
            Owner::Thread(thread) => (thread, sample),
            Owner::Tid(tid) => {
                (known.get(&tid).copied().unwrap_or_else(|| builder.thread(RecordedId::Number(0), tid)), sample)
            }
        };
        let samples: Vec<_> = self.0.into_iter().map(with_thread).collect();
        let samples = samples
            .into_iter()
            .in_order_by(|(a, first), (b, second)| (a, first.time).cmp(&(b, second.time)))
            .collect_vec();
        let gaps = samples.windows(2).filter(|pair| pair[0].0 == pair[1].0).map(|pair| pair[1].1.time - pair[0].1.time);
        let gaps = gaps.filter(|&gap| gap > 0).in_order_by(Ord::cmp).collect_vec();
        let usual_gap = gaps.get(gaps.len().saturating_sub(1) / 2).copied().unwrap_or(0);

        let mut weights = vec![0.0; builder.metrics.list.len()];
        for_each(samples.iter().enumerate(), |(index, (thread, sample))| {
            let next = samples.get(index + 1).filter(|(other, _)| other == thread);
            let gap = next.map(|(_, next)| next.time - sample.time);
            let duration = gap.filter(|&gap| gap <= usual_gap.saturating_mul(MAX_GAP)).unwrap_or(usual_gap);
            let interval = Interval { start: sample.time, end: sample.time.saturating_add(duration).min(MAX_TIME) };
            weights.fill(0.0);
            (weights[count], weights[cpu]) = (1.0, interval.duration() as f64);
            if let Some(&metric) = weight_metrics.get(&sample.name) {
                weights[metric] = sample.weight;
            }
            let Sample { stack, args, offset, .. } = *sample;
            builder.sample(*thread, SampleInput { interval: Some(interval), stack, weights: &weights, args, offset });
        });
    }

    /// By the name of a sample, the metric of its weight. There are none if the weights add nothing to the count.
    fn declare_weights(&self, builder: &mut Builder) -> HashMap<StringId, usize> {
        let mut metrics = HashMap::default();
        if self.0.iter().any(|sample| sample.weight != 1.0) {
            for_each(self.0.iter(), |sample| {
                metrics.entry(sample.name).or_insert_with(|| {
                    let name = builder.frame_table.text(sample.name).trim();
                    let is_taken = name.is_empty() || name == Metric::WALL || builder.metrics.position(name).is_some();
                    let name = if is_taken || builder.metrics.list.len() >= MAX_METRICS { "weight" } else { name };
                    builder.metrics.declare(name, Unit::Count)
                });
            });
        }
        metrics
    }
}
