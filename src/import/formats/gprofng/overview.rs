//! `overview`: a process's running totals of what it has used, about once a second.

use api::trace::{Diagnostic, MAX_TIME};
use model::{Builder, DiagnosticKind, ProcessId};

use super::{events::MAX_RUN_LEN, log::Log};

const BAD_RECORD: DiagnosticKind =
    DiagnosticKind::warning("bad-overview", "Records of resource use that are out of order or damaged were skipped.");

/// Places are counted in words.
const RECORD: usize = 63;
const STAMP: usize = 1;
const CPU_TIMES: [(usize, &str); 2] = [(9, "User CPU"), (11, "System CPU")];
const COUNTS: [(usize, &str); 6] = [
    (41, "Minor faults"),
    (42, "Major faults"),
    (44, "Blocks in"),
    (45, "Blocks out"),
    (49, "Voluntary switches"),
    (50, "Forced switches"),
];

/// Adds the total of each resource to `facts` and, if there are several intervals, a counter. Returns the CPU time.
pub fn read(file: &[u8], log: &Log, process: ProcessId, facts: &mut Vec<(&str, String)>, builder: &mut Builder) -> i64 {
    let encoding = log.encoding();
    let word = |record: &[u8], place: usize| {
        encoding.number(record, place * encoding.word, encoding.word).unwrap_or(0).min(1 << 60) as i64
    };
    let time = |record: &[u8], place| {
        word(record, place).saturating_mul(1_000_000_000).saturating_add(word(record, place + 1)).min(MAX_TIME / 2)
    };
    let mut records: Vec<&[u8]> = Vec::new();
    for record in file.chunks_exact(RECORD * encoding.word) {
        let earliest = records.last().map_or(log.start, |last| time(last, STAMP) + 1);
        match time(record, STAMP) {
            stamp if (earliest..(log.start + MAX_RUN_LEN).min(MAX_TIME / 2)).contains(&stamp) => records.push(record),
            // The first is taken just before the log says that the process runs.
            stamp if stamp.abs_diff(earliest) < 1_000_000_000 => {}
            _ => builder.diagnostics.add(&BAD_RECORD, Diagnostic::NO_OFFSET, ""),
        }
    }
    let (Some(first), Some(last)) = (records.first(), records.last()) else { return 0 };
    for (is_time, (place, name)) in
        CPU_TIMES.map(|field| (true, field)).into_iter().chain(COUNTS.map(|field| (false, field)))
    {
        let total = |record| if is_time { time(record, place) } else { word(record, place) };
        let used = total(last) - total(first);
        facts.push((name, if is_time { format!("{:.3} s", used as f64 / 1e9) } else { used.to_string() }));
        if used > 0 && records.len() > 2 {
            let name = builder.frame_table.intern_string(&[name, if is_time { " (%)" } else { "" }].concat());
            let counter = builder.counter(process, name);
            for pair in records.windows(2) {
                let (used, length) =
                    ((total(pair[1]) - total(pair[0])) as f64, (time(pair[1], STAMP) - time(pair[0], STAMP)) as f64);
                builder.reading(
                    counter,
                    time(pair[0], STAMP),
                    if is_time { (1000.0 * used / length).round() / 10.0 } else { used },
                    0,
                );
            }
            builder.reading(counter, time(last, STAMP), 0.0, 0);
        }
    }
    CPU_TIMES.iter().map(|&(place, _)| time(last, place) - time(first, place)).sum()
}
