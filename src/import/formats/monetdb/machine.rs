//! Memory, I/O, the load of each core, and waits: what the server did while the instructions ran.

use std::ops::Range;

use api::trace::Interval;
use itertools::Itertools;
use model::{Builder, Category, CounterAppearance, CounterId, DiagnosticKind, RecordedId, Style};
use store::InOrder;

use super::event::{Event, Kind, Usage};

const UNTIMED: DiagnosticKind = DiagnosticKind::info(
    "untimed-heartbeat",
    "Heartbeats have no times on the instructions' clock, so they were spread between the events around them.",
);
const OUTSIDE: DiagnosticKind =
    DiagnosticKind::info("idle-heartbeat", "Heartbeats before the first instruction and after the last were skipped.");

const MAX_CORES: usize = 1024;
/// Blocks are counted for the whole process, so their rate between events that are close means nothing.
const MIN_RATE_INTERVAL: i64 = 10_000_000;
const MONTH: i64 = 30 * 86_400 * 1_000_000_000;

struct Heartbeat {
    time: Option<i64>,
    offset: u64,
    kind: Kind,
    thread: Option<(u64, i64)>,
    usage: Usage,
    loads: Range<u32>,
    /// The times of the instructions' events around it in the file.
    between: [Option<i64>; 2],
}

#[derive(Default)]
pub struct Machine {
    readings: Vec<Heartbeat>,
    loads: Vec<f32>,
    /// How many readings know the event after them.
    followed: usize,
    last_time: Option<i64>,
}

/// A worker found nothing to run. It is known by its server and its thread, if the file says.
pub struct Wait {
    pub time: i64,
    pub offset: u64,
    pub thread: Option<(u64, i64)>,
}

fn counter(group: (u32, &str), name: &str, category: Category, style: Style, builder: &mut Builder) -> CounterId {
    let (process, [group_name, name]) = (
        builder.process(RecordedId::Nth(group.0)),
        [group.1, name].map(|text| builder.frame_table.intern_string(text)),
    );
    builder.name_process(process, group_name);
    builder.rank_process(process, group.0.into());
    let counter = builder.counter(process, name);
    builder.style_counter(counter, CounterAppearance { color: Some(category.color), style });
    counter
}

impl Machine {
    pub const GROUPS: u32 = 2;
    const SERVER: (u32, &str) = (0, "Server");
    const CORES: (u32, &str) = (1, "Load per core");

    pub fn take(&mut self, event: &Event) {
        let Event { kind, offset, time, usage, .. } = *event;
        if !kind.is_heartbeat() {
            self.readings[self.followed..].iter_mut().for_each(|reading| reading.between[1] = time);
            (self.followed, self.last_time) = (self.readings.len(), time);
        }
        if kind.is_heartbeat() || usage.memory.is_some() || usage.blocks != [0.0; 2] {
            let first = self.loads.len() as u32;
            self.loads.extend(event.loads.iter().take(MAX_CORES));
            let (thread, loads) = (event.thread.map(|thread| (event.server, thread)), first..self.loads.len() as u32);
            self.readings.push(Heartbeat { time, offset, kind, thread, usage, loads, between: [self.last_time, None] });
        }
    }

    pub fn peak_bytes(&self) -> u64 {
        4 * size_of_val(&self.readings[..]) as u64 + 24 * self.loads.len() as u64
    }

    /// A wait follows its instruction at once, and pings come at even steps.
    fn place_untimed(&mut self, span: Interval, builder: &mut Builder) {
        let is_far = |time: i64| time < span.start - MONTH || time > span.end + MONTH;
        let is_untimed = |reading: &Heartbeat| reading.kind.is_heartbeat() && reading.time.is_none_or(is_far);
        for run in self.readings.chunk_by_mut(|a, b| a.between == b.between && is_untimed(a) == is_untimed(b)) {
            if is_untimed(&run[0]) {
                let (steps, mut step) = (run.iter().filter(|reading| reading.kind == Kind::Ping).count() as i64 + 1, 0);
                for reading in run {
                    builder.diagnostics.add(&UNTIMED, reading.offset, "");
                    step += i64::from(reading.kind == Kind::Ping);
                    let [before, after] = reading.between;
                    reading.time = before.map(|time| time + (after.unwrap_or(time) - time).max(0) / steps * step);
                }
            }
        }
    }

    /// `span` is that of the instructions, if there are any.
    pub fn finish(mut self, span: Option<Interval>, builder: &mut Builder) -> Vec<Wait> {
        span.inspect(|&span| self.place_untimed(span, builder));
        let (span, mut waits) = (span.unwrap_or(Interval::ALL), Vec::new());
        let timed = self.readings.iter().filter_map(|reading| Some((reading.time?, reading)));
        let all = timed.in_order_by(|a, b| a.0.cmp(&b.0)).collect_vec();
        for &(time, reading) in all.iter().filter(|&&(_, event)| event.kind.is_heartbeat()) {
            builder.tally.timed += 1;
            match reading.kind {
                _ if !(span.start..=span.end).contains(&time) => builder.diagnostics.add(&OUTSIDE, reading.offset, ""),
                Kind::Wait => waits.push(Wait { time, offset: reading.offset, thread: reading.thread }),
                _ => {}
            }
        }
        add_memory(&all, span, builder);
        add_rates(&all, span, builder);
        self.add_loads(&all, span, builder);
        waits
    }

    fn add_loads(&self, all: &[(i64, &Heartbeat)], span: Interval, builder: &mut Builder) {
        let beats: Vec<_> = all.iter().filter(|&&(_, event)| !event.loads.is_empty()).collect();
        for core in 0..beats.iter().map(|&&(_, event)| event.loads.len()).max().unwrap_or(0) {
            let load =
                |reading: &Heartbeat| reading.loads.clone().nth(core).map_or(f32::NAN, |at| self.loads[at as usize]);
            let periods = beats.windows(2).map(|pair| (Interval { start: pair[0].0, end: pair[1].0 }, load(pair[1].1)));
            let counter = counter(Self::CORES, &format!("Core {core}"), Category::CORE_LOAD, Style::Share, builder);
            add_periods(counter, periods, span, builder);
        }
    }
}

fn add_memory(all: &[(i64, &Heartbeat)], span: Interval, builder: &mut Builder) {
    let mut last = None;
    for (place, &(time, reading)) in (0..).zip(all).take_while(|(_, (time, _))| *time <= span.end) {
        if let Some(memory) = reading.usage.memory.filter(|&memory| last.replace(memory) != Some(memory)) {
            let counter = counter(Machine::SERVER, "Memory (MB)", Category::MEMORY, Style::Level, builder);
            builder.reading(counter, time.max(span.start), memory.into(), place);
        }
    }
}

fn add_rates(all: &[(i64, &Heartbeat)], span: Interval, builder: &mut Builder) {
    let kinds = [("Reads (blocks/ms)", Category::READS), ("Writes (blocks/ms)", Category::WRITES)];
    for (side, (name, category)) in kinds.into_iter().enumerate().filter(|_| all.len() > 1) {
        let (mut start, mut blocks, last) = (all[0].0, 0.0, all[all.len() - 1].0);
        let periods = all[1..].iter().filter_map(|&(end, reading)| {
            blocks += reading.usage.blocks[side];
            (end - start >= MIN_RATE_INTERVAL || end == last && end > start).then(|| {
                let period = Interval { start: std::mem::replace(&mut start, end), end };
                (period, std::mem::take(&mut blocks) * 1e6 / period.duration() as f32)
            })
        });
        add_periods(counter(Machine::SERVER, name, category, Style::Area, builder), periods, span, builder);
    }
}

/// The periods follow each other, and nothing is known after the last.
fn add_periods(
    counter: CounterId,
    periods: impl Iterator<Item = (Interval, f32)>,
    span: Interval,
    builder: &mut Builder,
) {
    let (mut end, mut last) = (None, None);
    for (period, value) in
        periods.map(|(period, value)| (period.clipped(span), value)).filter(|&(period, _)| period.duration() > 0)
    {
        if last.replace(value.to_bits()) != Some(value.to_bits()) {
            builder.reading(counter, period.start, (f64::from(value) * 1000.0).round() / 1000.0, 0);
        }
        end = Some(period.end);
    }
    end.filter(|&end| end < span.end).inspect(|&end| builder.reading(counter, end, f64::NAN, 0));
}
