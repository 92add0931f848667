//! The plain objects that host pages get and give. Their names and meanings are promises: see loader/types.d.ts.

use api::{
    findings::Finding,
    table::{Cell, TablePage, TableRow},
    trace::{CauseKind, Metric, TraceInfo},
    waits::{Blocker, ThreadTimes, Wait},
};
use serde::{Serialize, Serializer};

use crate::{state::ViewState, stored::write::write};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct SummaryJson<'a> {
    format: &'a str,
    duration_ns: f64,
    slices: u64,
    slice_ns: f64,
    instants: u64,
    counter_samples: u64,
    flows: u64,
    switches: u64,
    samples: f64,
    tracks: Vec<String>,
    #[serde(serialize_with = "totals")]
    metrics: &'a [Metric],
    notes: Vec<DiagnosticJson<'a>>,
}

fn totals<S: Serializer>(metrics: &[Metric], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(metrics.iter().map(|metric| (&metric.name, metric.total)))
}

#[derive(Serialize)]
struct DiagnosticJson<'a> {
    kind: &'a str,
    count: u64,
    message: String,
}

pub fn summary_json(TraceInfo { summary, groups, .. }: &TraceInfo) -> impl Serialize {
    let own = || groups.iter().filter(|group| !group.is_baseline);
    let (tracks, file_infos) =
        (own().flat_map(|group| &group.tracks), own().map(|group| &summary.file_infos[group.info_index]));
    SummaryJson {
        format: &summary.format,
        duration_ns: file_infos.map(|file_info| file_info.start + file_info.duration).max().unwrap_or(summary.duration)
            as f64,
        slices: summary.slices,
        slice_ns: summary.slice_duration,
        instants: summary.instants,
        counter_samples: summary.counter_points,
        flows: summary.flows,
        switches: summary.switches,
        samples: summary.samples(),
        tracks: tracks
            .map(|track| {
                [&*track.name, &track.detail, &track.subject]
                    .into_iter()
                    .filter(|text| !text.is_empty())
                    .collect::<Vec<_>>()
                    .join(" ")
            })
            .collect(),
        metrics: &summary.metrics,
        notes: summary
            .diagnostics
            .iter()
            .map(|diagnostic| DiagnosticJson {
                kind: &diagnostic.kind,
                count: diagnostic.count,
                message: diagnostic.message(),
            })
            .collect(),
    }
}

#[derive(Serialize)]
pub struct ErrorDetail<'a> {
    pub message: &'a str,
}

#[derive(Serialize)]
pub struct ProgressDetail {
    pub loaded: u64,
    pub total: u64,
}

pub fn table_json(TablePage { rows: lines, columns, focus, .. }: &TablePage, limit: usize) -> impl Serialize {
    #[derive(Serialize)]
    struct Sums {
        count: f64,
        #[serde(rename = "self")]
        own: f64,
        total: f64,
    }
    #[derive(Serialize)]
    struct Row<'a> {
        name: &'a str,
        #[serde(skip_serializing_if = "str::is_empty")]
        detail: &'a str,
        count: f64,
        #[serde(rename = "self")]
        own: f64,
        total: f64,
        #[serde(skip_serializing_if = "Option::is_none")]
        baseline: Option<Sums>,
    }
    let sides = columns.len() / 3;
    let sums = |line: &TableRow, side: usize| {
        let number =
            |column| if let Some(&Cell::Number(number)) = line.cells.get(column * sides + side) { number } else { 0.0 };
        Sums { count: number(0), own: number(1), total: number(2) }
    };
    let rows = lines.iter().filter(|line| !line.is_remainder).take(limit).map(|row| {
        let (Sums { count, own: self_weight, total }, baseline) =
            (sums(row, (*focus).into()), (sides > 1).then(|| sums(row, 0)));
        Row { name: &row.row_key.name, detail: &row.row_key.detail, count, own: self_weight, total, baseline }
    });
    rows.collect::<Vec<_>>()
}

/// `view` has the files as they are now.
pub fn findings_json(findings: &[Finding], view: &ViewState, trace_info: &TraceInfo) -> impl Serialize {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Row<'a> {
        rule: &'static str,
        title: &'a str,
        text: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        cost_ns: Option<f64>,
        state: String,
    }
    let rows = findings.iter().map(|Finding { rule, title, text, cost, evidence, .. }| Row {
        rule: rule.id(),
        title,
        text,
        cost_ns: cost.map(|cost| cost as f64),
        state: write(&view.clone().showing(evidence, trace_info), trace_info),
    });
    rows.collect::<Vec<_>>()
}

pub fn threads_json(threads: &[ThreadTimes]) -> impl Serialize {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Thread<'a> {
        tid: f64,
        name: &'a str,
        running_ns: f64,
        runnable_ns: f64,
        blocked_ns: f64,
    }
    let threads = threads.iter().map(|thread| Thread {
        tid: thread.tid as f64,
        name: &thread.name,
        running_ns: thread.running as f64,
        runnable_ns: thread.runnable as f64,
        blocked_ns: thread.blocked as f64,
    });
    threads.collect::<Vec<_>>()
}

pub fn waits_json(waits: &[Wait]) -> impl Serialize {
    #[derive(Serialize)]
    struct Row<'a> {
        cause: &'static str,
        #[serde(skip_serializing_if = "Option::is_none")]
        tid: Option<f64>,
        name: &'a str,
        ns: f64,
    }
    let rows = waits.iter().map(|wait| {
        let (cause, tid) = match wait.blocker {
            Blocker::Thread { tid, .. } => ("thread", Some(tid as f64)),
            Blocker::Cause(CauseKind::Timer) => ("timer", None),
            Blocker::Cause(CauseKind::Disk) => ("disk", None),
            Blocker::Cause(CauseKind::Network) => ("network", None),
            Blocker::Cause(CauseKind::Interrupt) => ("interrupt", None),
            Blocker::Nobody | Blocker::Unknown => ("unknown", None),
        };
        Row { cause, tid, name: &wait.name, ns: wait.time as f64 }
    });
    rows.collect::<Vec<_>>()
}
