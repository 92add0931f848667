//! Real recordings of Java, Go, Python and C, against the figures of their own tools. tests/fixtures/programs has the programs.

use std::{io::Read, rc::Rc};

use analysis::{context::Context, tables::page::table_page, trace_info::trace_info};
use api::{
    findings::{FindingsRequest, Rule},
    query::{BY_STACK, Function, QueryError, Scope},
    table::{CodeView, TableKind, TableRequest},
};
use model::Trace;
use pollster::block_on;

use crate::{
    findings::read,
    kernel::blame,
    support::{ask, code, diagnostics, filtered, lines, listed, merge, numbers, request, table_of, titles, try_merge},
};

pub fn fixture(name: &str) -> Vec<u8> {
    let (packed, mut bytes) = (read(&format!("tests/fixtures/{name}.gz")), Vec::new());
    flate2::read::GzDecoder::new(&packed[..]).read_to_end(&mut bytes).unwrap();
    bytes
}

/// Each is opened under its name without the folder.
pub fn opened(names: &[&str]) -> Trace {
    merge(&Vec::from_iter(names.iter().map(|name| (name.rsplit('/').next().unwrap(), 1, fixture(name)))))
}

pub fn context(names: &[&str]) -> Rc<Context> {
    Rc::new(Context::new(opened(names)))
}

/// The count, self and total of the first row whose name has `name`.
pub fn row_of(context: &Context, mut request: TableRequest, metric: &str, name: &str) -> Vec<f64> {
    request.query.metrics = vec![metric.into()];
    let rows = lines(context, &request);
    let row = rows.iter().find(|row| row.row_key.name.contains(name));
    numbers(row.unwrap_or_else(|| panic!("no {name} in {:?}", listed(context, &request))))
}

pub fn row(context: &Context, metric: &str, name: &str) -> Vec<f64> {
    row_of(context, table_of(Scope::default(), "function"), metric, name)
}

fn called_by(context: &Context, metric: &str, callee: &str, caller: &str) -> f64 {
    let callers = TableKind::Callers(vec![Function { name: callee.into(), location: None }]);
    row_of(context, request(Scope::default(), "function", callers), metric, caller)[2]
}

fn finding(context: &Rc<Context>, rule: Rule) -> String {
    let findings = ask(context, FindingsRequest::default());
    assert_eq!(findings.idle, None);
    findings.list.into_iter().find(|finding| finding.rule == rule).unwrap().title
}

#[test]
fn jfr_has_the_events_that_the_jdk_prints() {
    let context = context(&["recordings/jfr.jfr"]);
    let metrics = trace_info(&context.trace).summary.metrics;
    let total = |name: &str| metrics.iter().find(|metric| metric.name == name).unwrap().total;
    assert_eq!((total("samples"), total("lock")), (92.0, 1_408_035_210.0));
    assert_eq!(
        [("wall", "Monitor enter"), ("wall", "File write")].map(|(metric, name)| row(&context, metric, name)[0]),
        [6.0, 20.0]
    );
    assert!(row_of(&context, table_of(Scope::default(), "line"), "samples", "Bank.java:10")[1] > 80.0);
    assert!(row(&context, "alloc", "Bank.audit")[2] > 0.5 * total("alloc"));
    assert!(titles(&context.trace).iter().any(|title| title.contains("eap")));
    let finding = finding(&context, Rule::LockContention);
    assert!(finding.starts_with("3 teller threads waited 1.41 s"), "{finding}");
}

#[test]
fn the_chunks_of_a_jfr_file_add_up() {
    let twice = Context::new(merge(&[("two.jfr", 1, fixture("recordings/jfr.jfr").repeat(2))]));
    assert_eq!(
        row(&twice, "samples", "Bank.settle")[1],
        2.0 * row(&context(&["recordings/jfr.jfr"]), "samples", "Bank.settle")[1]
    );
}

#[test]
fn goroutines_are_blocked_for_as_long_as_go_says_and_by_whom() {
    let context = context(&["recordings/go-trace.trace"]);
    assert_eq!(row(&context, "blocked", "sync.(*Mutex).Lock")[2], 1_282_620_800.0);
    assert_eq!(row(&context, "blocked", "runtime.chansend1")[2], 420_121_216.0);
    assert_eq!(row(&context, "wall", "update")[0], 100.0);

    let waits = blame(&context, 9, None).waits;
    assert!(waits[0].name.contains("work"), "{waits:?}");
    let finding = finding(&context, Rule::LockContention);
    assert!(finding.starts_with("4 main.work threads waited 1.28 s"), "{finding}");
}

#[test]
fn cprofile_has_the_table_and_the_callers_of_pstats() {
    let context = context(&["recordings/pstats.prof"]);
    assert_eq!(
        row(&context, "wall", "scan").iter().map(|sum| sum.round()).collect::<Vec<_>>(),
        [51.0, 286_446_167.0, 286_446_167.0]
    );
    // Recursive calls count, but their time counts once.
    assert_eq!(
        row(&context, "wall", "depth").iter().map(|sum| sum.round()).collect::<Vec<_>>(),
        [1973.0, 699_509.0, 699_509.0]
    );
    assert_eq!(called_by(&context, "wall", "scan", "large").round(), 286_114_795.0);
}

#[test]
fn callgrind_has_the_totals_and_the_lines_of_callgrind_annotate() {
    let source = ("calls.c", 1, read("tests/fixtures/programs/calls.c"));
    let context = Context::new(merge(&[("callgrind.out", 1, fixture("recordings/callgrind.txt")), source]));
    let totals = ["scan", "large", "small"].map(|name| row(&context, "Ir", name)[2]);
    assert_eq!(totals, [1_500_014.0, 1_350_014.0, 150_013.0]);
    assert_eq!(called_by(&context, "Ir", "scan", "large"), 1_350_007.0);
    let page = code(&context, Some("scan"), CodeView::Source, "Ir");
    assert!(page.rows[page.landmark.unwrap() as usize].row_key.name.contains("item % 7"));
}

#[test]
fn no_table_is_taken_from_estimated_stacks() {
    let context = context(&["recordings/pstats.prof"]);
    for request in [table_of(Scope::default(), BY_STACK), table_of(filtered(r#"stack ~ "small""#), "function")] {
        assert_eq!(block_on(table_page(&context, &request)).err(), Some(QueryError::NeedsStacks));
    }
}

#[test]
fn perf_data_takes_its_names_from_the_binary_that_was_recorded() {
    let (bare, named) =
        (context(&["recordings/perf-data.data"]), context(&["recordings/perf-data.data", "native/calls"]));
    assert!(!listed(&bare, &table_of(Scope::default(), "function")).iter().any(|row| row.contains("scan")));
    assert_eq!(row(&named, "samples", "scan")[1], 264.0);
    assert_eq!(
        [&bare, &named].map(|context| diagnostics(&context.trace)),
        [["missing-binary×3"], ["missing-binary×2"]]
    );
}

#[test]
fn a_binary_of_another_build_is_refused() {
    let trace = merge(&[
        ("perf.data", 1, fixture("recordings/perf-data.data")),
        ("calls", 1, fixture("native/optimized.debug")),
    ]);
    assert!(trace.file_at(0).diagnostics.iter().any(|diagnostic| diagnostic.message().contains("build id")));
    assert!(
        !listed(&Context::new(trace), &table_of(Scope::default(), "function")).iter().any(|row| row.contains("scan"))
    );
}

#[test]
fn stacks_are_unwound_from_a_compressed_pipe_and_named_by_a_debug_file() {
    let context = context(&["native/dwarf.data", "native/optimized", "native/optimized.debug"]);
    assert_eq!(["large", "small", "main"].map(|name| row(&context, "samples", name)[2]), [146.0, 14.0, 160.0]);
}

#[test]
fn a_binary_or_a_map_alone_is_said_to_need_its_profile() {
    for name in ["native/calls", "native/new-app.js.map"] {
        let message = try_merge(&[("file", 1, fixture(name))]).err().unwrap();
        assert!(message.contains("profile") && !message.contains("not a trace"), "{message}");
    }
}

#[test]
fn a_folder_may_have_a_hard_link_to_the_binary_and_files_of_other_kinds() {
    let mut archive = tar::Builder::new(Vec::new());
    let header = |kind, bytes: &[u8]| {
        let mut header = tar::Header::new_gnu();
        header.set_entry_type(kind);
        header.set_size(bytes.len() as u64);
        header
    };
    let (recording, binary) = (fixture("recordings/perf-data.data"), fixture("native/calls"));
    for (path, bytes) in
        [("perf.data", &recording[..]), ("deps/calls-1f2e", &binary), ("cache.db", b"SQLite format 3\0")]
    {
        archive.append_data(&mut header(tar::EntryType::Regular, bytes), path, bytes).unwrap();
    }
    archive.append_link(&mut header(tar::EntryType::Link, b""), "calls", "deps/calls-1f2e").unwrap();
    let context = Context::new(merge(&[("target", 1, archive.into_inner().unwrap())]));
    assert_eq!(row(&context, "samples", "scan")[1], 264.0);
    assert!(context.trace.diagnostics.iter().all(|diagnostic| !diagnostic.is_warning()));
}

#[test]
fn a_chain_of_references_in_a_cprofile_file_ends() {
    let nested = (0..200_000u32).flat_map(|earlier| [&b"\xa9\x01r"[..], &earlier.to_le_bytes()].concat());
    let mut file = b"\xfb\xa9\x03z\x01ai\x01\0\0\0z\x01f(\x40\x0d\x03\0".to_vec();
    file.extend(nested);
    assert!(try_merge(&[("file", 1, file)]).is_err());
}

#[test]
fn a_profile_of_the_samples_of_a_trace_beside_it_is_skipped() {
    let samples = |count: u32| {
        let files = [
            ("trace.out", 1, fixture("recordings/go-trace.trace")),
            ("cpu.txt", 1, format!("main;tally {count}\n").into()),
        ];
        trace_info(&merge(&files)).summary.metric("samples").unwrap().total
    };
    assert_eq!([samples(44), samples(60)], [43.0, 103.0]);
}

#[test]
fn a_monitor_is_blamed_on_the_thread_that_kept_it_and_not_on_the_queue() {
    let title = ask(&context(&["native/cache.jfr"]), FindingsRequest::default()).list.remove(0).title;
    assert!(title.ends_with("held by main in shop.sort.Cache.refresh"), "{title}");
}

#[test]
fn a_wait_that_never_ends_is_in_no_sum_whether_or_not_its_goroutine_has_a_track() {
    let context = context(&["native/leak.trace"]);
    assert_eq!(diagnostics(&context.trace), ["many-goroutines×1000"]);
    // Only the runtime's own goroutine is woken from a channel. `go tool trace -pprof=sync` gives it 200.72 ms.
    assert_eq!((row(&context, "blocked", "runtime.chanrecv1")[2] / 1e4).round(), 20_072.0);
}
