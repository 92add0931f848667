//! The words of a trace's summary.

use api::{
    findings::{Finding, Findings, Rule, TopFunctions},
    trace::TraceInfo,
    units::{counted, duration},
};

/// Without the repeats of a thread that has several tracks.
pub fn thread_count(trace_info: &TraceInfo) -> usize {
    let groups = trace_info.groups.iter().filter(|group| !group.is_baseline);
    let threads = groups.flat_map(|group| {
        group.tracks.chunk_by(|a, b| (&a.name, &a.detail) == (&b.name, &b.detail) && a.kind != b.kind)
    });
    threads.filter(|tracks| tracks[0].busy.is_some()).count()
}

/// What was recorded, in a few words each.
pub fn recording_facts(trace_info: &TraceInfo) -> Vec<String> {
    let summary = &trace_info.summary;
    let counts = [
        (summary.file_infos.iter().filter(|file| file.settings.is_on()).count() as u64, "file", 2),
        (summary.jobs.into(), &*summary.job_noun, 1),
        (thread_count(trace_info) as u64, "thread", 1),
        (summary.slices, &*summary.step_noun, 1),
        (summary.samples() as u64, "sample", 1),
        (summary.switches, "context switch", 1),
    ];
    let length = summary.has_timeline.then(|| duration(summary.duration as f64));
    let counts =
        counts.into_iter().filter(|&(number, _, least)| number >= least).map(|(number, noun, _)| counted(number, noun));
    [summary.format.clone()].into_iter().chain(length).chain(counts).chain(summary.highlights.clone()).collect()
}

/// "120 ms, 38% of the run", or nothing.
pub fn stake(Finding { cost, share, .. }: &Finding, share_of: &str) -> Option<String> {
    let percent = format!("{:.0}%", 100.0 * share);
    (*share > 0.0).then(|| {
        cost.map_or(format!("{percent} of {share_of}"), |cost| {
            format!("{}, {percent} of {share_of}", duration(cost as f64))
        })
    })
}

/// What to say if there is no finding.
pub fn no_findings_text(findings: &Findings) -> &'static str {
    let checked =
        || findings.checks.iter().filter(|check| check.needs.is_none() && check.rule != Rule::UnreliableRecording);
    match checked().next().map(|check| check.rule) {
        None => "This trace has too little to diagnose.",
        Some(Rule::Regression) => "No function got clearly slower.",
        Some(_) => "None of the checks found a problem.",
    }
}

pub fn idle_remark(findings: &Findings) -> Option<String> {
    let (idle, whole) = (duration(findings.idle? as f64), &findings.share_of);
    Some(format!(
        "No thread is busy for about {idle}, which is most of {whole}. Sleeps and waits for input may be intended, so they are not findings."
    ))
}

pub fn top_title(top: &TopFunctions, trace_info: &TraceInfo) -> String {
    let metric = trace_info.summary.metric(&top.metric);
    let meaning = metric
        .map_or(&*top.metric, |metric| metric.meaning().filter(|_| !metric.is_wall_clock).unwrap_or(metric.title()));
    if top.by.is_empty() {
        format!("Top {} by self {meaning}", if trace_info.summary.has_stacks { "functions" } else { "names" })
    } else {
        format!("Top {}s by {meaning}", top.by)
    }
}
