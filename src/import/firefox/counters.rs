//! Counters. Each sample holds the change since the one before.

use super::{Profile, key, table::Table};
use crate::{
    json::Value,
    model::{Builder, Key, ProcessId},
};

/// Memory is shown as a level, and all else by the second. Gecko's counters are of the process that they are found in.
pub fn read(counter: Value, found_in: Option<ProcessId>, profile: &Profile, builder: &mut Builder) {
    let counter = counter.object();
    let process = key(counter.get("pid"), builder).map(|pid| builder.process(pid)).or(found_in);
    let process = process.unwrap_or_else(|| builder.process(Key::Nth(0)));
    // Older versions have the samples in a group, or in a list of one.
    let groups = counter.either(&["sampleGroups", "sample_groups"]);
    let grouped = groups.items().next().unwrap_or(groups).get("samples");
    let table = Table::new(if grouped.is_there() { grouped } else { counter.get("samples") });

    let is_level = counter.get("category").text() == "Memory";
    let name = builder.labels.intern_string(&(counter.get("name").text() + if is_level { "" } else { " per second" }));
    let (id, counts) = (builder.counter(process, name), table.column("count"));
    let (mut level, mut before) = (0.0, None);
    for (row, time) in table.times().into_iter().enumerate() {
        let Some((time, change)) = profile.time(time).zip(counts.at(row).real()) else { continue };
        level += change;
        let reading = match before.replace(time) {
            _ if is_level => Some((time, level)),
            before => before.filter(|&it| it < time).map(|it| (it, change * 1e9 / (time - it) as f64)),
        };
        if let Some((time, value)) = reading {
            builder.reading(id, time, value, table.offset + row as u64);
            builder.tally.timed += 1;
        }
    }
}
