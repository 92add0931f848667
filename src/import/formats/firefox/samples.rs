//! A thread's samples.

use api::trace::{Interval, Metric, Unit};
use json::Value;
use model::{Builder, DiagnosticKind, SampleInput, StackId, ThreadId};
use store::for_each;

use super::{
    profile::Profile,
    stacks::{Code, Libraries},
    table::Table,
};

const BAD_TIME: DiagnosticKind = DiagnosticKind::warning("bad-time", "Samples that have no usable time were skipped.");

/// A metric, and what its values are multiplied by.
type Measure = (&'static str, Unit, f64);

fn weighing(kind: &str) -> Measure {
    match kind {
        "tracing-ms" => ("time", Unit::NANOSECONDS, 1e6),
        "bytes" => ("bytes", Unit::BYTES, 1.0),
        _ => (Metric::SAMPLES, Unit::Count, 1.0),
    }
}

pub fn cpu_use(unit: &str) -> Option<Measure> {
    match unit {
        "ns" => Some((Metric::CPU, Unit::NANOSECONDS, 1.0)),
        "µs" | "μs" | "us" => Some((Metric::CPU, Unit::NANOSECONDS, 1e3)),
        "variable CPU cycles" => Some(("cycles", Unit::Count, 1.0)),
        _ => None,
    }
}

pub fn read(
    samples: Value,
    thread: ThreadId,
    profile: &Profile,
    libraries: &Libraries,
    code: &mut Code,
    builder: &mut Builder,
) {
    let (table, units) = (Table::new(samples), profile.meta.get("sampleUnits").object());
    let [stacks, weights, cpu] = ["stack", "weight", "threadCPUDelta"].map(|name| table.column(name));
    if !stacks.is_there() {
        return;
    }
    if (0..table.len).any(|row| cpu.at(row).real().is_some()) {
        builder.mark_cpu_deltas(thread);
    }
    // A profile whose deltas are zero on every thread has no CPU metric: its recorder did not measure any.
    let has_cpu = (0..table.len).any(|row| cpu.at(row).real().is_some_and(|used| used > 0.0));
    let mut declare = |(name, unit, factor): Measure| (builder.metrics.declare(name, unit), factor);
    let main = weighing(&samples.get("weightType").text());
    let (weight_of, cpu_of) =
        (declare(main), cpu_use(&units.get("threadCPUDelta").text()).filter(|_| has_cpu).map(declare));
    (builder.metrics.preferred, builder.metrics.is_main) = (weight_of.0, true);
    if main.0 == Metric::SAMPLES {
        builder.metrics.mark_wall_clock(weight_of.0);
    }

    // In a profile of sizes, a sample's time is a place in a file.
    let is_timed = units.get("time").text() != "bytes";
    let period = (profile.meta.get("interval").real().unwrap_or(1.0).clamp(0.0, 1e6) * 1e6) as i64;
    // Firefox samples a thread that sleeps too, so there a gap is more likely a sampler that ran late.
    let most_missed = if profile.meta.get("configuration").is_there() { 30.0 } else { 3.0 };
    let times: Vec<_> = table.times().into_iter().map(|time| profile.time(time)).collect();
    let (weight, mut values) = (|row| weights.at(row).real().unwrap_or(1.0), vec![0.0; builder.metrics.list.len()]);
    for_each(0..table.len, |row| {
        let Some(start) = times[row].or((!is_timed).then_some(0)) else {
            return builder.diagnostics.add(&BAD_TIME, table.offset, "");
        };
        // A sample lasts until the next, unless there was a pause. One that stands for many comes at the end of a sleep.
        let (own, longest) = match main.0 {
            "time" => [((weight(row) * main.2) as i64).clamp(0, 1 << 58); 2].into(),
            _ => (period, ((weight(row + 1) + most_missed) * period as f64) as i64),
        };
        let next = times.get(row + 1).copied().flatten().filter(|&next| (0..=longest).contains(&(next - start)));
        let interval = is_timed.then(|| Interval { start, end: next.unwrap_or(start + own) });
        let stack = stacks.at(row).index().map_or(StackId::EMPTY, |row| code.stack(row, profile, libraries, builder));
        values[weight_of.0] = weight(row) * weight_of.1;
        cpu_of.inspect(|&(place, factor)| values[place] = cpu.at(row).real().unwrap_or(0.0) * factor);
        builder.sample(
            thread,
            SampleInput { interval, stack, weights: &values, args: None, offset: table.offset + row as u64 },
        );
    });
}
