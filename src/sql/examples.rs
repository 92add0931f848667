//! Example queries, chosen by what the open trace has.

use api::{
    sql::{Example, TableInfo, lex::is_keyword},
    trace::{Metric, Unit},
};
use model::GpuOpKind;

use crate::source::Source;

/// `SLICES` stands for `thread_slice` if that has rows, since async slices would top each list.
const SLICES: [(&str, &str); 4] = [
    (
        "Self time by name",
        "SELECT name, count(*) AS calls, sum(self_dur) AS self_dur, sum(dur) AS total_dur\nFROM SLICES\nWHERE dur > 0\n\
         GROUP BY name\nORDER BY 3 DESC\nLIMIT 100",
    ),
    ("The longest slices", "SELECT id, ts, dur, name\nFROM SLICES\nORDER BY dur DESC\nLIMIT 100"),
    (
        "Percentiles by name",
        "SELECT name, count(*) AS calls,\n  round(percentile(dur, 50)) AS median_dur,\n  round(percentile(dur, 99)) AS p99_dur\n\
         FROM SLICES\nWHERE dur > 0\nGROUP BY name\nORDER BY p99_dur DESC\nLIMIT 100",
    ),
    (
        "Slices begun over time, as a counter",
        "SELECT min(ts) AS ts, count(*) AS value\nFROM slice\nGROUP BY (ts - trace_start()) / (trace_dur() / 200 + 1)",
    ),
];

const PARENTS: (&str, &str) = (
    "Time by parent and child",
    "SELECT parent.name AS parent, child.name AS child, count(*) AS calls, sum(child.dur) AS total_dur\n\
         FROM slice child JOIN slice parent ON parent.id = child.parent_id\nWHERE child.dur > 0\nGROUP BY 1, 2\n\
         ORDER BY total_dur DESC\nLIMIT 100",
);

const THREADS: (&str, &str) = (
    "Self time by thread and name",
    "SELECT process_name, thread_name, name, sum(self_dur) AS self_dur\nFROM thread_slice\nGROUP BY utid, name\n\
     ORDER BY 4 DESC\nLIMIT 100",
);

const ARGS: (&str, &str) = (
    "The args of the longest slices",
    "SELECT s.id, s.name, a.key, a.display_value\nFROM (SELECT id, name, arg_set_id FROM slice WHERE arg_set_id IS NOT NULL \
     ORDER BY dur DESC LIMIT 20) s\nJOIN args a USING (arg_set_id)",
);

const KERNELS: (&str, &str) = (
    "Kernels by time",
    "SELECT name, count(*) AS calls, sum(dur) AS total_dur, max(dur) AS max_dur\nFROM slice\nWHERE category = 'kernel'\n\
     GROUP BY name\nORDER BY total_dur DESC",
);

const SLICES_COMPARED: (&str, &str) = (
    "Self time on each side",
    "SELECT name,\n  sum(iif(side = 'baseline', self_dur, 0)) AS baseline_dur,\n  sum(iif(side = 'current', self_dur, 0)) AS current_dur\n\
     FROM slice\nGROUP BY name\nORDER BY abs(current_dur - baseline_dur) DESC\nLIMIT 100",
);

/// `METRIC` stands for the column of the main metric.
const SAMPLES: [(&str, &str); 3] = [
    (
        "Samples by function",
        "SELECT name, sum(METRIC) AS METRIC\nFROM sample\nGROUP BY name\nORDER BY 2 DESC\nLIMIT 100",
    ),
    (
        "Samples by line",
        "SELECT f.name, f.library, f.source_file, f.line, sum(s.METRIC) AS METRIC\nFROM sample s JOIN frame f ON f.id = s.frame_id\n\
         GROUP BY 1, 2, 3, 4\nORDER BY 5 DESC\nLIMIT 100",
    ),
    (
        "The heaviest stacks",
        "SELECT sum(METRIC) AS METRIC, stack\nFROM sample\nGROUP BY stack\nORDER BY 1 DESC\nLIMIT 100",
    ),
];

const SAMPLES_COMPARED: (&str, &str) = (
    "Samples on each side",
    "SELECT name,\n  sum(iif(side = 'baseline', METRIC, 0)) AS baseline,\n  sum(iif(side = 'current', METRIC, 0)) AS current\n\
     FROM sample\nGROUP BY name\nORDER BY abs(current - baseline) DESC\nLIMIT 100",
);

const CPU_TIME: (&str, &str) = (
    "CPU time by thread",
    "SELECT process_name, thread_name, count(*) AS runs, sum(dur) AS total_dur\nFROM sched_with_thread_process\n\
     WHERE utid != 0 AND dur > 0\nGROUP BY utid\nORDER BY total_dur DESC\nLIMIT 100",
);

const STATES: [(&str, &str); 2] = [
    (
        "Time by thread and state",
        "SELECT t.name, t.tid, s.state, sum(s.dur) AS total_dur\nFROM thread_state s JOIN thread t USING (utid)\nWHERE s.dur > 0\n\
         GROUP BY utid, s.state\nORDER BY total_dur DESC\nLIMIT 100",
    ),
    (
        "The longest waits for a CPU",
        "SELECT s.id, s.ts, s.dur, t.name\nFROM thread_state s JOIN thread t USING (utid)\nWHERE s.state IN ('R', 'R+')\n\
         ORDER BY s.dur DESC\nLIMIT 100",
    ),
];

const COUNTERS: (&str, &str) = (
    "The range of each counter",
    "SELECT t.name, count(*) AS points, min(c.value) AS min, max(c.value) AS max\n\
     FROM counter c JOIN counter_track t ON t.id = c.track_id\nGROUP BY t.id",
);

const FLOWS: (&str, &str) = (
    "Flows by their ends",
    "SELECT a.name AS source, b.name AS target, count(*) AS flows, max(b.ts - a.ts) AS max_delay_dur\nFROM flow\n\
     JOIN slice a ON a.id = flow.slice_out\nJOIN slice b ON b.id = flow.slice_in\nGROUP BY 1, 2\nORDER BY flows DESC\nLIMIT 100",
);

/// The column of the metric that the first file is mainly about, or else of a time.
fn main_metric(source: Source) -> Option<String> {
    let preferred = source.trace.own_files().find_map(|(_, file)| file.metrics.list.get(file.metrics.preferred));
    let rank =
        |metric: &Metric| (preferred.is_none_or(|own| own.name != metric.name), !matches!(metric.unit, Unit::Time(_)));
    source.metric_columns().into_iter().min_by_key(|(_, metric)| rank(metric)).map(|(column, _)| column)
}

pub fn examples(source: Source, tables: &[TableInfo]) -> Vec<Example> {
    let (trace, metric) = (source.trace, main_metric(source));
    let has = |name: &str| tables.iter().any(|table| table.name == name && !table.is_empty);
    let is_compared = trace.files().any(|(id, _)| trace.alignment(id).is_baseline);
    let has_kernels =
        trace.files().any(|(_, file)| file.frame_table.iter().any(|frame| frame.gpu_op == GpuOpKind::Compute));
    let has_nesting = trace.files().any(|(_, file)| file.has_calls())
        || trace.tracks().any(|(_, track)| track.has_own_slices() && track.rows().iter().any(model::Row::has_parents));
    let groups: [(bool, &[(&str, &str)]); 12] = [
        (is_compared && has("slice"), &[SLICES_COMPARED]),
        (is_compared && metric.is_some(), &[SAMPLES_COMPARED]),
        (has_kernels, &[KERNELS]),
        (has("sched"), &[CPU_TIME]),
        (has("thread_state"), &STATES),
        (has("slice"), &SLICES),
        (has("thread_slice"), &[THREADS]),
        (has_nesting, &[PARENTS]),
        (has("slice") && has("args"), &[ARGS]),
        (metric.is_some(), &SAMPLES),
        (has("flow"), &[FLOWS]),
        (has("counter"), &[COUNTERS]),
    ];
    // A metric may be named like a keyword.
    let column = metric.map(|name| if is_keyword(&name) { format!("\"{name}\"") } else { name }).unwrap_or_default();
    let slices = if has("thread_slice") { "thread_slice" } else { "slice" };
    let chosen = groups.into_iter().filter(|(fits, _)| *fits).flat_map(|(_, examples)| examples);
    chosen
        .map(|(title, sql)| Example {
            title: (*title).into(),
            sql: sql.replace("SLICES", slices).replace("METRIC", &column),
        })
        .collect()
}
