//! The answers for each fixture and each real recording, against `tests/snapshots`.
//!
//! `UPDATE_EXPECT=1 ./dev test engine snapshots` rewrites those files. Read the diff before you commit it.

use std::{collections::BTreeSet, fmt::Write, path::Path};

use analysis::{context::Context, trace_info::trace_info};
use api::query::Scope;
use expect_test::expect_file;
use import::FORMATS;

use crate::{
    formats::files_in,
    support::{diagnostics, listed, table_of, titles, try_open},
};

const MAX_LINES: usize = 15;

fn section(text: &mut String, title: &str, lines: &[String]) {
    writeln!(text, "\n{title}: {}", lines.len()).unwrap();
    lines.iter().take(MAX_LINES).for_each(|line| writeln!(text, "  {line}").unwrap());
}

fn snapshot(bytes: &[u8]) -> String {
    let trace = try_open(bytes).unwrap();
    let summary = trace_info(&trace).summary;
    let mut text = format!("format: {}\nduration: {} ns\n", trace.file_at(0).format, trace.duration());
    writeln!(text, "slices: {}\ninstants: {}\nflows: {}", summary.slices, summary.instants, summary.flows).unwrap();
    let metrics: Vec<_> = summary.metrics.iter().map(|metric| format!("{} {}", metric.name, metric.total)).collect();
    section(&mut text, "metrics", &metrics);
    section(&mut text, "diagnostics", &diagnostics(&trace));
    section(&mut text, "tracks", &titles(&trace));
    section(&mut text, "table", &listed(&Context::new(trace), &table_of(Scope::default(), "name")));
    text
}

fn check_folder(folder: &str) {
    let snapshots = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/snapshots").join(folder);
    for (name, bytes) in files_in(&format!("tests/fixtures/{folder}")) {
        expect_file![snapshots.join(format!("{name}.snap"))].assert_eq(&snapshot(&bytes));
    }
}

#[test]
fn constructed_fixtures() {
    check_folder("formats");
}

#[test]
fn real_recordings() {
    check_folder("recordings");
}

#[test]
fn each_format_has_a_fixture_and_a_recording() {
    let formats_in = |folder| -> BTreeSet<_> {
        files_in(folder).iter().map(|(_, bytes)| try_open(bytes).unwrap().file_at(0).format).collect()
    };
    let constructed = formats_in("tests/fixtures/formats");
    for format in FORMATS.iter().filter(|format| !format.is_archive()) {
        assert!(constructed.contains(format.name), "{} has no fixture", format.name);
    }
    // All real ftrace and Nsight files at hand belong to other projects.
    assert_eq!(
        Vec::from_iter(constructed.difference(&formats_in("tests/fixtures/recordings"))),
        [&"ftrace", &"nsight"]
    );
}
