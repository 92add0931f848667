//! A thread's samples.

use api::trace::{Interval, Metric, Unit};
use model::{Builder, DiagnosticKind, SampleInput, StackId, ThreadId};
use store::for_each;

use super::{
    profile::Profile,
    stacks::{Code, Libraries},
    table::{Column, Table},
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
    table: &Table,
    thread: ThreadId,
    profile: &Profile,
    libraries: &Libraries,
    code: &mut Code,
    builder: &mut Builder,
) {
    let cpu = |row| table.real(Column::ThreadCpuDelta, row);
    if !table.has(Column::Stack) {
        return;
    }
    if (0..table.len).any(|row| cpu(row).is_some()) {
        builder.mark_cpu_deltas(thread);
    }
    // A profile whose deltas are zero on every thread has no CPU metric: its recorder did not measure any.
    let has_cpu = (0..table.len).any(|row| cpu(row).is_some_and(|used| used > 0.0));
    let mut declare = |(name, unit, factor): Measure| (builder.metrics.declare(name, unit), factor);
    let main = weighing(&table.weight_type);
    let (weight_of, cpu_of) = (declare(main), cpu_use(&profile.cpu_unit).filter(|_| has_cpu).map(declare));
    (builder.metrics.preferred, builder.metrics.is_main) = (weight_of.0, true);
    if main.0 == Metric::SAMPLES {
        builder.metrics.mark_wall_clock(weight_of.0);
    }

    let (is_timed, period, has_durations) = (profile.is_timed, profile.period, main.0 == "time");
    // Firefox samples a thread that sleeps too, so there a gap is more likely a sampler that ran late.
    let most_missed = if profile.is_of_firefox { 30.0 } else { 3.0 };
    let times: Vec<_> = table.times().map(|time| profile.time(time)).collect();
    let (weight, mut values) =
        (|row| table.real(Column::Weight, row).unwrap_or(1.0), vec![0.0; builder.metrics.list.len()]);
    for_each(0..table.len, |row| {
        let Some(start) = times[row].or((!is_timed).then_some(0)) else {
            return builder.diagnostics.add(&BAD_TIME, table.offset, "");
        };
        // A sample lasts until the next, unless there was a pause. One that stands for many comes at the end of a sleep.
        let (own, longest) = match has_durations {
            true => [((weight(row) * main.2) as i64).clamp(0, 1 << 58); 2].into(),
            false => (period, ((weight(row + 1) + most_missed) * period as f64) as i64),
        };
        let next = times.get(row + 1).copied().flatten().filter(|&next| (0..=longest).contains(&(next - start)));
        let interval = is_timed.then(|| Interval { start, end: next.unwrap_or(start + own) });
        let stack =
            table.index(Column::Stack, row).map_or(StackId::EMPTY, |row| code.stack(row, profile, libraries, builder));
        values[weight_of.0] = weight(row) * weight_of.1;
        cpu_of.inspect(|&(place, factor)| values[place] = cpu(row).unwrap_or(0.0) * factor);
        builder.sample(
            thread,
            SampleInput { interval, stack, weights: &values, args: None, offset: table.offset + row as u64 },
        );
    });
}
