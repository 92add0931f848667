//! The page's decisions about dropped files, loads and updates.

use analysis::{context::Context, tables::page::table_page, trace_info::trace_info};
use api::{
    protocol::{InputMeta, LoadProgress, TraceUpdate, UpdatedTrace},
    query::Scope,
    trace::{FileSettings, TraceInfo, Window},
};
use pollster::block_on;
use serde_json::json;
use spanloom::{Host, LocalHost, OfferedFiles, Service, update_trace};
use view::{
    dropped::{Recording, SortedFiles, sort_paths},
    loading::{RateMeter, limit_for_retry, view_after_preview},
    panel::Panel,
    public::{summary_json, table_json},
    state::ViewState,
    update::{SentUpdate, UpdateOutcome},
};

use crate::support::*;

fn info(events: &[&str]) -> TraceInfo {
    trace_info(&trace(events))
}

#[test]
fn loose_files_are_traces_unless_they_are_sources_or_binaries() {
    let sorted = sort_paths(&["run.json", "main.c", "server", "notes"], |index| index == 2);
    assert_eq!(sorted, SortedFiles { recordings: Vec::new(), traces: vec![0, 3], program_files: vec![1, 2] });
}

#[test]
fn a_build_folder_gives_its_traces_and_offers_all_its_files() {
    let paths = ["out/a.json", "out/a.o", "out/a.cpp", "out/.git/HEAD", "out/.ninja_log"];
    let sorted = sort_paths(&paths, |_| unreachable!("the files of a folder are not looked into"));
    assert_eq!((sorted.traces, sorted.program_files), (vec![0, 4], vec![0, 1, 2, 3, 4]));
}

#[test]
fn a_lone_recording_takes_the_programs_files_and_several_are_opened_apart() {
    let recording = |name: &str, files: &[usize]| Recording { name: name.into(), files: files.into() };
    let paths = ["p/a.er/log.xml", "p/a.er/_f1.er/log.xml", "p/main.c", "p/run.json", "p/b.er/log.xml", "p/all.erg"];
    let lone = sort_paths(&paths[..4], |_| false);
    assert_eq!(
        lone,
        SortedFiles { recordings: vec![recording("p", &[0, 1, 2])], traces: vec![3], program_files: Vec::new() }
    );
    let several = sort_paths(&paths[..5], |_| false);
    assert_eq!(several.recordings, [recording("p/a.er", &[0, 1]), recording("p/b.er", &[4])]);
    assert_eq!(several.program_files, [2, 3]);
    assert_eq!(sort_paths(&paths, |_| false).recordings, [recording("p", &[0, 1, 2, 4, 5])]);
}

#[test]
fn each_retry_reads_half_as_much_until_that_is_too_little() {
    assert_eq!(limit_for_retry(100 << 20, u64::MAX), Some(50 << 20));
    assert_eq!(limit_for_retry(60 << 20, 50 << 20), Some(25 << 20));
    assert_eq!(limit_for_retry(1 << 20, u64::MAX), None);
}

#[test]
fn the_rate_leaves_out_the_time_before_the_first_report() {
    let mut meter = RateMeter::default();
    let mut rate = |now, file_bytes| meter.rate(now, LoadProgress { file_bytes, text_bytes: 0 });
    assert_eq!([rate(5000.0, 100), rate(5200.0, 300), rate(5500.0, 600)], [None, None, Some(1000.0)]);
}

#[test]
fn what_the_user_did_in_a_preview_stays_but_an_untouched_window_grows_with_the_trace() {
    let (preview, whole) = (info(&["X a 0+10"]), info(&["X a 0+10", "X b 90+10"]));
    let mut view = ViewState::initial(&preview);
    view.scope.filter = "dur > 1us".into();
    let after = view_after_preview(view.clone(), &preview, &whole);
    assert_eq!((after.window, &*after.scope.filter), (Some(Window::whole(100_000)), "dur > 1us"));
    view.window = Some(Window { start: 2000.0, end: 3000.0 });
    view.panel = Panel::Table;
    let after = view_after_preview(view.clone(), &preview, &whole);
    assert_eq!((after.window, after.panel), (view.window, Panel::Table));
}

/// Adds these files to a trace of one slice, as the page and the worker would.
fn add(view: &ViewState, files: &[&str]) -> (SentUpdate, UpdatedTrace) {
    let service = Service::default();
    service.set_trace(trace(&["X a 0+10"]));
    let meta =
        |input| InputMeta { name: format!("file{input}"), input, side: FileSettings::CURRENT, ..InputMeta::default() };
    let update = TraceUpdate {
        query_tracks: Vec::new(),
        symbol_options: view.symbol_options,
        file_settings: view.file_settings.clone(),
        added: (1..=files.len() as u32).map(meta).collect(),
        replaces_baseline: false,
    };
    let sent = SentUpdate {
        file_settings: view.file_settings.clone(),
        first_input: 1,
        has_traces: !files.is_empty(),
        program_paths: Vec::new(),
        is_optional: false,
    };
    let sources = files.iter().map(|text| LocalHost.store(text.as_bytes().into())).collect();
    (sent, block_on(update_trace(&LocalHost, &service, &mut OfferedFiles::default(), update, sources)))
}

#[test]
fn an_update_fails_only_if_it_adds_nothing() {
    let (view, good) = (ViewState::initial(&info(&["X a 0+10"])), file(&["X b 0+5"]));
    let outcome = |files: &[&str]| {
        let (sent, updated) = add(&view, files);
        sent.outcome(&updated, "run")
    };
    assert_eq!(outcome(&[&good]), UpdateOutcome::Done);
    assert!(matches!(outcome(&[&good, "Dear diary"]), UpdateOutcome::Warning(warning) if warning.contains("file2")));
    assert!(matches!(outcome(&["Dear diary"]), UpdateOutcome::Failed(reason) if reason.contains("file1")));

    let (mut sent, updated) = add(&view, &[]);
    sent.program_paths = vec!["main.c".into()];
    assert!(
        matches!(sent.outcome(&updated, "run"), UpdateOutcome::Unused(message) if message.starts_with("run does not refer to main.c"))
    );
    sent.is_optional = true;
    assert_eq!(sent.outcome(&updated, "run"), UpdateOutcome::Done);
}

#[test]
fn a_change_that_the_user_makes_during_an_update_outlasts_it() {
    let old = info(&["X a 0+10"]);
    let mut view = ViewState::initial(&old);
    let (sent, updated) = add(&view, &[&file(&["X b 0+5"])]);
    view.file_settings[0].shift = 7000;
    let shifts: Vec<_> =
        sent.carry(&view, &old, &updated.trace_info).file_settings.iter().map(|settings| settings.shift).collect();
    assert_eq!(shifts, [7000, 0]);
}

#[test]
fn the_elements_summary_and_table_have_their_promised_keys() {
    let context = Context::new(trace(&["X a 0+10", "X b 2+3"]));
    let summary = serde_json::to_value(summary_json(&trace_info(&context.trace))).unwrap();
    assert_eq!(
        [&summary["format"], &summary["durationNs"], &summary["slices"], &summary["notes"]],
        [&json!("chrome-json"), &json!(10_000.0), &json!(2), &json!([])]
    );
    let page = block_on(table_page(&context, &table_of(Scope::default(), "name"))).unwrap();
    assert_eq!(
        serde_json::to_value(table_json(&page, 1)).unwrap(),
        json!([{"name": "a", "count": 1.0, "self": 7000.0, "total": 10_000.0}])
    );
}
