//! A stored view is the difference from its version's first view, so a released first view must never change.
//! If a test here fails, do not change its expectation: see `view::stored`.

use std::{fs, path::Path};

use analysis::trace_info::trace_info;
use api::{
    query::{DiffMode, Normalization, TimeKind, TimeKinds},
    table::{Column, SortOrder},
    trace::TraceInfo,
};
use model::Trace;
use view::{
    panel::Panel,
    state::ViewState,
    stored::{read::read, write::write},
};

use crate::support::{file, merge, open, trace};

pub fn first_view_of_version_1(trace_info: &TraceInfo) -> ViewState {
    read("1", trace_info).unwrap().view
}

/// It must also survive being written again, which is in the present version.
pub fn assert_opens_as(text: &str, view: &ViewState, trace_info: &TraceInfo) {
    for text in [text, &write(view, trace_info)] {
        let restored = read(text, trace_info).unwrap();
        assert_eq!((&restored.view, restored.left_out), (view, 0), "{text}");
    }
}

fn fixture(name: &str) -> Trace {
    open(fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/formats").join(name)).unwrap())
}

/// The choices that depend on the trace.
fn describe(view: &ViewState) -> String {
    let flags = [
        (view.all_arrows, " arrows"),
        (view.arrangement.hides_stacks, " nostacks"),
        (view.arrangement.shows_busy_threads, " busy"),
        (view.window.is_none(), " untimed"),
    ];
    let flags: String = flags.into_iter().filter_map(|(is_set, word)| is_set.then_some(word)).collect();
    format!("{} by {}{flags}", view.panel.name(), view.metrics.join(", "))
}

#[test]
fn each_format_opens_in_each_version_as_it_did() {
    let versions =
        [("1", include_str!("../fixtures/view-1-first.txt")), ("2", include_str!("../fixtures/view-2-first.txt"))];
    for (version, expected) in versions {
        let line = |line: &str| {
            let name = line.split(':').next().unwrap();
            let info = trace_info(&fixture(name));
            let view = read(version, &info).unwrap().view;
            assert_opens_as(version, &view, &info);
            format!("{name}: {}\n", describe(&view))
        };
        assert_eq!(expected.lines().map(line).collect::<String>(), expected, "version {version}");
    }
}

#[test]
fn the_defaults_of_version_1_never_change() {
    let first = |trace: Trace| first_view_of_version_1(&trace_info(&trace));
    let view = first(trace(&["X a 0+1"]));
    assert_eq!((view.panel, view.drawer_open), (Panel::Table, true));
    assert_eq!(view.counted, TimeKinds::ALL.without(TimeKind::Idle));
    assert_eq!((view.table_order, view.code_style.thresholds), (SortOrder::largest(Column::SelfWeight(0)), [75; 2]));
    // These are the columns that are hidden until they are toggled.
    assert_eq!(Column::OF_DURATIONS, [Column::Mean, Column::Min, Column::Median, Column::P99, Column::Max]);

    let many = |count, event: fn(usize) -> String| {
        first(trace(&Vec::from_iter((0..count).map(event).chain(["X long 0+9".into()])))).arrangement
    };
    let collapsed = |processes| many(processes, |n| format!(r#"X a 0+1 "pid":{n}"#)).collapsed_groups.len();
    let folded = |lanes| many(lanes, |n| format!(r#"b a 0 "id":{n}"#)).folded_tracks.len();
    assert_eq!([collapsed(16), collapsed(17), folded(10), folded(11)], [0, 16, 0, 1]);
}

#[test]
fn a_comparison_opens_in_version_1_as_it_did() {
    let text = file(&["X a 0+1"]);
    for (sides, scale) in [(&[1, 0][..], Normalization::Sum), (&[1, 1, 0], Normalization::PerRun)] {
        let info = trace_info(&merge(&Vec::from_iter(sides.iter().map(|&side| ("a", side, &text)))));
        let view = first_view_of_version_1(&info);
        assert_eq!(
            (view.panel, view.comparison.mode, view.comparison.normalization),
            (Panel::Diff, DiffMode::Delta, scale)
        );
        assert_eq!(view.table_order, SortOrder::largest(Column::SelfWeight(0)));
        assert_opens_as("1", &view, &info);
    }
}
