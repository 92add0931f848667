//! Several files as one trace.

use std::collections::BTreeMap;

use analysis::{context::Context, jobs::selected_jobs, trace_info::trace_info};
use api::{
    query::{Function, Scope, SelectedRow},
    table::{Column, SortOrder, TableKind, TableRequest},
    trace::{FileSettings, FileStatus, Interval, Unit},
};
use import::Chunk;
use model::Trace;
use pollster::block_on;
use view::{
    state::ViewState,
    stored::{read::read, write::write},
};

use crate::{
    experiments::{tar, zip},
    generate::messy_events,
    kernel, queries,
    support::*,
};

fn sums(trace: Trace) -> BTreeMap<String, Vec<f64>> {
    let rows = lines(&Context::new(trace), &table_of(Scope::default(), "name"));
    rows.iter().map(|row| (row.row_key.name.clone(), numbers(row))).collect()
}

fn starts(trace: &Trace) -> Vec<i64> {
    trace.file_infos.iter().map(|file_info| file_info.start / 1000).collect()
}

fn with_header(header: &str, events: &[&str]) -> String {
    format!(r#"{{"traceEvents":{},{header}}}"#, file(events))
}

#[test]
fn a_merge_is_the_sum_of_its_files_whatever_ids_they_share() {
    for seed in 0..30 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let files = ["a", "b", "c"].map(|name| (name, 1, file(&messy_events(&mut rng, 200))));
        let (mut expected, mut counts) = (BTreeMap::<_, Vec<f64>>::new(), [0; 3]);
        let count = |trace: &Trace| {
            [trace_info(trace).summary.slices, trace_info(trace).summary.flows, trace.tracks().count() as u64]
        };
        for trace in files.iter().map(|(_, _, text)| open(text)) {
            counts.iter_mut().zip(count(&trace)).for_each(|(sum, more)| *sum += more);
            for (name, more) in sums(trace) {
                expected.entry(name).or_insert(vec![0.0; 3]).iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
            }
        }
        assert_eq!((count(&merge(&files)), sums(merge(&files))), (counts, expected), "seed {seed}");
    }
}

#[test]
fn a_file_that_a_helper_reads_whole_is_the_same() {
    for seed in 0..30 {
        let text = with_header(
            r#""distributedInfo":{"rank":3}"#,
            &messy_events(&mut fastrand::Rng::with_seed(seed), 200).iter().map(|event| &**event).collect::<Vec<_>>(),
        );
        let helped = Trace::new(String::new(), block_on(Chunk::of_file(text.as_bytes())).unwrap().into_file().unwrap());
        assert_eq!(
            (everything(&helped), diagnostics(&helped), helped.file_infos[0].rank),
            (everything(&open(&text)), diagnostics(&open(&text)), Some(3))
        );
    }
    assert!(block_on(Chunk::of_file(b"main;work 3\n")).is_none());
}

#[test]
fn files_keep_a_common_clock_and_otherwise_start_together() {
    let pair = |a: String, b: String| starts(&merge(&[("a", 1, a), ("b", 1, b)]));
    assert_eq!(pair(file(&["X a 100+50"]), file(&["X a 120+7"])), [0, 0]);
    assert_eq!(pair(file(&["X a 1700000000000300+5"]), file(&["X a 1700000000000000+5"])), [300, 0]);
    // A machine's uptime.
    assert_eq!(pair(file(&["X a 900000000+500"]), file(&["X a 900000200+5"])), [0, 200]);
    assert_eq!(pair(file(&["X a 900000000+500"]), file(&["X a 950000000+5"])), [0, 0]);
    let based = with_header(r#""baseTimeNanoseconds":1700000000000000000"#, &["X a 40+5"]);
    assert_eq!(pair(based.clone(), with_header(r#""beginningOfTime":1700000000000500"#, &["X a 10+5"])), [0, 470]);

    let far = merge(&[("a", 1, based.clone()), ("b", 1, file(&["X a 1700090000000000+5"]))]);
    assert_eq!((starts(&far), &*far.diagnostics[0].kind), (vec![0, 0], "far-apart"));
    assert_eq!(starts(&merge(&[("a", 0, based), ("b", 1, file(&["X a 1700000000000900+5"]))])), [0, 0]);
}

#[test]
fn files_can_be_shifted_switched_off_and_removed() {
    let mut trace = merge(&[("a", 1, file(&["X a 100+5"])), ("b", 1, file(&["X b 9000+7"]))]);
    let (on, with) = (FileSettings::on(1), |status| FileSettings { status, ..FileSettings::on(1) });
    trace.arrange(&[on, FileSettings { shift: -20_000, ..on }]);
    assert_eq!((starts(&trace), trace.duration()), (vec![20, 0], 25_000));
    trace.arrange(&[with(FileStatus::Off), on]);
    assert_eq!((rows(&trace), trace.file_infos.len()), (vec!["b 9000-9007".into()], 2));
    trace.arrange(&[with(FileStatus::Off); 2]);
    assert_eq!(rows(&trace).len(), 1);
    trace.arrange(&[on, with(FileStatus::Removed)]);
    assert_eq!((rows(&trace), trace.file_infos.len()), (vec!["a 100-105".into()], 1));
}

#[test]
fn a_range_is_on_the_common_axis_and_tables_group_by_file() {
    let context = Context::new(merge(&[("x.json", 1, file(&["X a 100+5"])), ("y.json", 1, file(&["X a 9000+7"]))]));
    let scope = Scope { range: Some(Interval { start: 4000, end: 6000 }), ..Scope::default() };
    assert_eq!(listed(&context, &table_of(scope, "name")), ["a 2 3000 3000"]);
    assert_eq!(listed(&context, &table_of(Scope::default(), "trace")), ["y.json 1 7000 7000", "x.json 1 5000 5000"]);
    let thread = lines(&context, &table_of(Scope::default(), "thread")).remove(0).row_key;
    assert_eq!(listed(&context, &table_of(filtered(&thread.test), "name")), ["a 1 7000 7000"]);
}

#[test]
fn one_metric_in_two_units_is_added_in_one() {
    let profile = |unit| {
        format!(
            r#"{{"$schema":"https://www.speedscope.app/file-format-schema.json","shared":{{"frames":[{{"name":"f"}}]}},
            "profiles":[{{"type":"sampled","name":"p","unit":"{unit}","startValue":0,"endValue":2,"samples":[[0]],"weights":[2]}}]}}"#
        )
    };
    let trace = merge(&[("a", 1, profile("milliseconds")), ("b", 1, profile("seconds"))]);
    let summary = trace_info(&trace).summary;
    let metric = summary.metrics.iter().find(|metric| metric.name == summary.default_metric).unwrap();
    let in_ns = metric.unit.in_terms_of(Unit::NANOSECONDS);
    assert_eq!([metric.total * in_ns, sums(trace)["f"][1] * in_ns], [2.002e9; 2]);
}

#[test]
fn a_bad_file_is_named_and_what_lies_beside_traces_is_passed_over() {
    let trace = merge(&[("good", 1, &*file(&["X a 0+1"])), ("bad.txt", 1, "hello"), ("stacks", 1, "a;b 3\n")]);
    let summary = trace_info(&trace).summary;
    assert_eq!((&*summary.format, &*summary.diagnostics[0].kind), ("chrome-json+folded", "bad-file"));
    assert!(summary.diagnostics[0].message().contains("bad.txt: This is not a trace"));

    let files = vec![
        ("out/b.json".into(), file(&["X b 0+1"]).into()),
        ("out/compile_commands.json".into(), br#"[{"directory":"/x","command":"cc"}]"#.into()),
        ("out/progress.make".into(), b"STEP = 1\n".into()),
        ("out/a.json".into(), file(&["X a 0+1", "E a 2"]).into()),
    ];
    for archive in [tar(&files), zip(&files)] {
        let summary = trace_info(&merge(&[("all", 1, archive)])).summary;
        assert_eq!(
            Vec::from_iter(summary.file_infos.iter().map(|file_info| &*file_info.name)),
            ["all/out/a.json", "all/out/b.json"]
        );
        let messages: Vec<_> = summary.diagnostics.iter().map(|note| (note.count, note.message())).collect();
        assert!(
            messages.iter().any(|(input, message)| *input == 2 && message.contains("are not traces were skipped")),
            "{messages:?}"
        );
        assert!(messages.iter().any(|(_, message)| message.contains("all/out/a.json at byte")), "{messages:?}");
    }
    assert!(try_merge(&[("all", 1, tar(&files[1..3].into()))]).err().unwrap().starts_with("It contains no trace."));
    let nested = (0..3).fold(file(&["X a 0+1"]).into_bytes(), |bytes, _| tar(&vec![("inner".into(), bytes)]));
    assert!(try_merge(&[("all", 1, nested)]).err().unwrap().contains("Archives can be nested 2 deep"));
}

#[test]
fn queries_are_numbered_through_the_files() {
    let text = queries::two_queries_as_text();
    let context = Context::new(merge(&[("a", 1, &text), ("b", 1, &text)]));
    assert_eq!(selected_jobs(&context.trace, &Scope::default(), 0).count, 4);
    let files_of = |first, last| {
        let rows = lines(&context, &table_of(Scope { jobs: vec![(first, last)], ..Scope::default() }, "trace"));
        rows.iter().map(|row| format!("{} {}", row.row_key.name, numbers(row)[0])).collect::<Vec<_>>()
    };
    assert_eq!([files_of(1, 1), files_of(3, 4), files_of(2, 3)], [&["a 6"][..], &["b 12"], &["a 6", "b 6"]]);
}

/// assets/recipes/build has the sources: every file includes patterns.h, which includes `<regex>`.
#[test]
fn a_real_build_has_its_heaviest_header_first_in_both_forms() {
    for archive in
        [&include_bytes!("../fixtures/build-clang-14.tar.gz")[..], include_bytes!("../../assets/examples/build.tar.gz")]
    {
        let context = Context::new(merge(&[("build", 1, archive)]));
        let (summary, scope) = (trace_info(&context.trace).summary, Scope { is_preset: true, ..Scope::default() });
        let request = |title: &str| {
            let preset = summary.presets.iter().find(|preset| preset.title == title).unwrap();
            let request = table_of(Scope { filter: preset.filter.clone(), ..scope.clone() }, &preset.by);
            TableRequest { order: SortOrder::largest(Column::Total(0)), ..request }
        };
        let headers = lines(&context, &request("Headers"));
        assert_eq!((&*headers[0].row_key.name, numbers(&headers[0])[0]), ("patterns.h", 3.0));

        let regex = headers.iter().find(|row| row.row_key.name.ends_with("/regex")).unwrap();
        let table_kind =
            TableKind::Chains(SelectedRow { id: regex.row_key.id, function: None::<Function>, event: None });
        let chains = lines(&context, &TableRequest { kind: table_kind, ..request("Headers") });
        let mut ways: Vec<_> = chains
            .iter()
            .map(|row| row.stack[1..].iter().map(|row_key| &*row_key.name).collect::<Vec<_>>().join(" "))
            .collect();
        ways.sort();
        assert_eq!(ways, ["patterns.h", "patterns.h router.h"]);
        assert_eq!(chains.iter().map(|row| numbers(row)[2]).sum::<f64>(), numbers(regex)[2]);

        assert!(lines(&context, &request("Templates"))[0].row_key.name.contains("regex"));
        assert!(lines(&context, &request("Functions")).iter().all(|row| !row.row_key.name.starts_with("_Z")));
        let phases = lines(&context, &request("Phases"));
        assert!(phases.iter().all(|row| !row.row_key.name.starts_with("Total")));
        let files: f64 =
            lines(&context, &request("Files")).iter().filter(|row| !row.is_remainder).map(|row| numbers(row)[2]).sum();
        assert_eq!((&*phases[0].row_key.name, numbers(&phases[0])[2]), ("ExecuteCompiler", files));
    }
}

#[test]
fn files_of_one_name_stay_apart() {
    let text = file(&["X a 0+1"]);
    let names = |paths: [&str; 2]| {
        merge(&paths.map(|path| (path, 1, &text)))
            .file_infos
            .into_iter()
            .map(|file_info| file_info.inner_name)
            .collect::<Vec<_>>()
    };
    assert_eq!(names(["0/t.json", "1/t.json"]), ["0/t.json", "1/t.json"]);
    assert_eq!(names(["out/a.json", "out/b.json"]), ["a.json", "b.json"]);
    assert_eq!(names(["t.json", "t.json"]), ["t.json", "t.json (2)"]);
}

#[test]
fn a_view_stays_on_its_tracks_and_events_when_the_first_file_goes() {
    let [early, late] = [0, 50].map(|start| file(&[format!("X a {}+100", 1_800_000_000_000_000i64 + start)]));
    let mut trace = merge(&[("early", 1, &early), ("late", 1, &late)]);
    let old = trace_info(&trace);
    let (mut view, tracks) = (ViewState::initial(&old), old.tracks().map(|track| track.id).collect::<Vec<_>>());
    (view.range, view.scope.tracks, view.arrangement.pinned) =
        (Some(kernel::micros(60, 70)), vec![tracks[1]], vec![tracks[0]]);
    trace.arrange(&[FileSettings { status: FileStatus::Removed, ..FileSettings::on(1) }]);
    let new = trace_info(&trace);
    let view = read(&write(&view.following(&old, &new), &old), &new).unwrap().view;
    assert_eq!(
        (view.range, view.scope.tracks.len(), view.arrangement.pinned.len()),
        (Some(kernel::micros(10, 20)), 1, 0)
    );
}
