//! Counters. Each sample holds the change since the one before.

use api::trace::Metric;
use json::Value;
use model::{Builder, DiagnosticKind, ProcessId, RecordedId};

use super::{
    profile::{Profile, key},
    samples::cpu_use,
    table::{Column, Table},
};

const BAD_VALUE: DiagnosticKind =
    DiagnosticKind::warning("bad-counter", "Counter values that are missing, or have no usable time, were skipped.");

/// Memory is shown as a level, and all else by the second. Gecko's counters are of the process that they are found in.
pub fn read(counter: Value, found_in: Option<ProcessId>, profile: &Profile, builder: &mut Builder) {
    let counter = counter.object();
    let process = key(counter.get("pid"), builder).map(|pid| builder.process(pid)).or(found_in);
    let process = process.unwrap_or_else(|| builder.process(RecordedId::Nth(0)));
    // Older versions have the samples in a group, or in a list of one.
    let groups = counter.either(&["sampleGroups", "sample_groups"]);
    let grouped = groups.items().next().unwrap_or(groups).get("samples");
    let table = Table::new(if grouped.is_there() { grouped } else { counter.get("samples") });

    let cpu_unit = cpu_use(&profile.cpu_unit);
    let (is_level, unit, factor) = match (&*counter.get("category").text(), cpu_unit) {
        ("Memory", _) => (true, " (bytes)", 1.0),
        ("CPU", Some((Metric::CPU, _, nanoseconds))) => (false, " (cores)", nanoseconds),
        _ => (false, " per second", 1e9),
    };
    let name = builder.frame_table.intern_string(&(counter.get("name").text() + unit));
    let id = builder.counter(process, name);
    let (mut level, mut before) = (0.0, None);
    for (row, time) in table.times().enumerate() {
        let Some((time, change)) = profile.time(time).zip(table.real(Column::Count, row)) else {
            builder.diagnostics.add(&BAD_VALUE, table.offset, builder.frame_table.text(name));
            continue;
        };
        level += change;
        let reading = match before.replace(time) {
            _ if is_level => Some((time, level)),
            before => before
                .filter(|&previous| previous < time)
                .map(|previous| (previous, change * factor / (time - previous) as f64)),
        };
        if let Some((time, value)) = reading {
            builder.reading(id, time, value, table.offset + row as u64);
            builder.tally.timed += 1;
        }
    }
}
