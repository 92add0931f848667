//! The CPU time of slices, and what each metric is called.

use analysis::{context::Context, trace_info::trace_info};
use api::{query::Scope, trace::Interval};

use crate::{packets::packets, support::*};

/// Each row's name, self and total, in microseconds.
fn cpu_rows(context: &Context, scope: Scope) -> Vec<String> {
    let mut request = table_of(scope, "name");
    request.query.metrics = vec!["thread-cpu".into()];
    let rows = lines(context, &request).into_iter();
    rows.map(|line| format!("{} {} {}", line.row_key.name, numbers(&line)[1] / 1e3, numbers(&line)[2] / 1e3)).collect()
}

const TASK: [&str; 5] = [
    r#"X task 0+100 "tts":500,"tdur":30"#,
    r#"B layout 10 "tts":502,"tdur":0"#,
    r#"E layout 30 "tts":518,"tdur":0"#,
    "X untimed 40+50",
    r#"X paint 50+10 "tdur":6"#,
];

#[test]
fn whole_slices_and_pairs_have_cpu_time_in_any_order() {
    let mut events = TASK;
    for seed in 0..20 {
        let context = Context::new(trace(&events));
        assert_eq!(cpu_rows(&context, Scope::default()), ["layout 16 16", "task 8 30", "paint 6 6", "untimed 0 6"]);
        let summary = trace_info(&context.trace).summary;
        assert_eq!((summary.metric("thread-cpu").unwrap().total, &*summary.default_metric), (30_000.0, "wall"));
        fastrand::Rng::with_seed(seed).shuffle(&mut events);
    }
    assert!(trace_info(&trace(&["X a 0+1"])).summary.metric("thread-cpu").is_none());
}

#[test]
fn a_filter_keeps_a_slices_total_and_a_range_its_whole_children() {
    let context = Context::new(trace(&TASK[..3]));
    assert!(cpu_rows(&context, filtered(r#"name == "task""#)).contains(&"task 14 30".into()));
    let range = Some(Interval { start: 0, end: 60_000 });
    assert_eq!(cpu_rows(&context, Scope { range, ..Scope::default() }), ["layout 16 16", "task 7 23"]);
}

#[test]
fn perfetto_gives_thread_time_as_a_counter_or_in_its_older_fields() {
    let counter = packets(&[
        "10=1 60{1=1 4{1=1 2=1}}",
        "10=1 60{1=2 5=1 8{1=1 4=1000 5=1}}",
        r#"10=1 8=1000 11{9=1 11=1 23="task" 31=2 12=500}"#,
        "10=1 8=99000 11{9=2 11=1 31=2 12=30}",
    ]);
    let steps =
        packets(&["10=1 44{1=1 2=1 6=1 7=500}", r#"10=1 11{1=1 2=1 23="task" 6{2=66}}"#, "10=1 11{1=90 2=30 6{2=69}}"]);
    let whole = packets(&["10=1 44{1=1 2=1 6=1}", r#"10=1 11{1=1 2=500 23="task" 6{2=88 3=90 4=30}}"#]);
    for file in [counter, steps, whole] {
        assert_eq!(cpu_rows(&Context::new(open(file)), Scope::default()), ["task 30 30"]);
    }
}

#[test]
fn v8s_cpu_is_not_called_cpu_time() {
    let summary = trace_info(&open(include_bytes!("../fixtures/formats/cpuprofile.json"))).summary;
    assert_eq!(summary.metric("cpu").unwrap().title(), "sampled time");
}

#[test]
fn only_a_profilers_metrics_are_subject_to_chance() {
    let summary = trace_info(&open(include_bytes!("../fixtures/formats/gprofng.tar"))).summary;
    let is_traced = |name: &str| ["sync.", "heap.", "io."].iter().any(|prefix| name.starts_with(prefix));
    assert!(summary.metrics.iter().any(|metric| is_traced(&metric.name) && metric.total > 0.0));
    assert!(summary.sampled_metrics.contains(&"cpu".into()));
    assert!(!summary.sampled_metrics.iter().any(|name| is_traced(name)));
}
