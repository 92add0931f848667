//! How begins, ends and whole slices become rows.

use analysis::event::details::event_details;
use api::events::EventSummary;
use model::RowKind;

use crate::{generate::*, support::*};

#[test]
fn children_written_first_still_nest() {
    assert_eq!(rows(&trace(&["X c 2+1", "X b 1+3", "X d 5+1", "X a 0+9"])), ["a 0-9", ".b 1-4, d 5-6", "..c 2-3"]);
}

#[test]
fn pairs_and_whole_slices_nest_together() {
    let trace = trace(&["B outer 0", "B inner 2", "E _ 3", "X late 1+4", "E outer 9"]);
    assert_eq!(rows(&trace), ["outer 0-9", ".late 1-5", "..inner 2-3"]);
}

#[test]
fn begins_and_ends_at_one_moment_keep_their_order() {
    let trace = trace(&["B a 0", "B z 5", "E z 5", "E a 5", "B b 5", "B c 5", "E c 5", "E b 5", "B d 5", "E d 7"]);
    assert_eq!(rows(&trace), ["a 0-5, b 5-5, d 5-7", ".z 5-5, c 5-5"]);
    assert_eq!(event_details(&trace, named(&trace, "z")).unwrap().parent.unwrap().name, "a");
    assert_eq!(event_details(&trace, named(&trace, "c")).unwrap().parent.unwrap().name, "b");
}

#[test]
fn twins_nest_the_way_their_writer_writes() {
    let parents_first = trace(&["X a 0+4", "X b 1+1", "X outer 5+2", "X inner 5+2"]);
    let children_first = trace(&["X b 1+1", "X a 0+4", "X inner 5+2", "X outer 5+2"]);
    for trace in [parents_first, children_first] {
        assert_eq!(rows(&trace), ["a 0-4, outer 5-7", ".b 1-2, inner 5-7"]);
    }
}

#[test]
fn a_slice_that_never_ends_runs_to_the_end_of_the_trace() {
    let trace = trace(&["B stuck 1", "X running 2", "X killed 3+-1.000", r#"X other 0+20 "tid":2"#]);
    assert_eq!(rows(&trace), ["stuck 1-20?", ".running 2-20?", "..killed 3-20?", "other 0-20"]);
    assert_eq!(diagnostics(&trace), ["unfinished×3"]);
}

#[test]
fn overlapping_slices_go_to_the_first_extra_row_that_is_free() {
    let trace = trace(&["X a 0+10", "X b 5+10", "X c 6+20", "X d 14+13", "X e 16+15"]);
    assert_eq!(rows(&trace), ["a 0-10, d 14-27", "b 5-15, e 16-31", "c 6-26"]);
    assert_eq!(diagnostics(&trace), ["overlap×3"]);
}

#[test]
fn a_slice_on_an_extra_row_takes_its_children_with_it() {
    let trace =
        trace(&["X run 0+300", "X one 0+101", "X two 100+100", "X child 110+40", "X leaf 120+5", "X three 200+50"]);
    assert_eq!(
        rows(&trace),
        ["run 0-300", ".one 0-101, three 200-250", "two 100-200", ".child 110-150", "..leaf 120-125"]
    );
}

#[test]
fn a_stray_end_does_not_cut_short_a_slice_whose_own_end_comes() {
    let trace = trace(&["B outer 0", "E lost 5", "B x 10", "E x 20", "E outer 30", "B hang 40"]);
    assert_eq!(rows(&trace), ["outer 0-30, hang 40-40?", ".x 10-20"]);
    assert_eq!(diagnostics(&trace), ["unmatched-end×1", "unfinished×1"]);
}

#[test]
fn old_style_slices_pair_by_name_and_args() {
    let trace = trace(&[
        r#"B load 0 "args":{"ui-nest":"0","id":1}"#,
        r#"B load 10 "args":{"ui-nest":"0","id":2}"#,
        "B task 12",
        r#"E load 20 "args":{"id": 1, "ui-nest": "0"}"#,
        "E task 30",
        r#"E load 50 "args":{"ui-nest":"0","id":2}"#,
    ]);
    assert_eq!(rows(&trace), ["task 12-30", "load 0-20", "load 10-50"]);
    assert_eq!(diagnostics(&trace), [""; 0]);
}

#[test]
fn an_end_closes_the_slice_that_it_names() {
    assert_eq!(rows(&trace(&["B a 0", "B b 1", "E a 2", "E b 3"])), ["a 0-2", "b 1-3"]);
}

#[test]
fn an_end_with_a_strange_name_is_judged_by_whether_it_is_needed() {
    let renamed = trace(&["B a 0", "E done 2"]);
    assert_eq!((rows(&renamed), diagnostics(&renamed)), (vec!["a 0-2".into()], vec!["renamed-end×1".into()]));
    let stray = trace(&["B a 0", "E lost 2", "E a 4"]);
    assert_eq!((rows(&stray), diagnostics(&stray)), (vec!["a 0-4".into()], vec!["unmatched-end×1".into()]));
}

#[test]
fn rounding_cannot_push_a_child_out_of_its_parent() {
    let trace = trace(&["X a 0.0004+1.0004", "X b 0.0005+1.0003"]);
    assert_eq!(rows(&trace), ["a 0-1.001", ".b 0.001-1.001"]);
}

#[test]
fn shuffled_events_give_back_the_tree_they_came_from() {
    let mut rng = fastrand::Rng::with_seed(1);
    let calls = call_tree(&mut rng, 12_000);
    let trace = trace(&shuffled_events(&mut rng, &calls));
    let span = |summary: EventSummary| (summary.interval.start / 1000, summary.interval.end / 1000);
    let mut found: Vec<_> = ids(&trace)
        .into_iter()
        .map(|id| event_details(&trace, id).unwrap())
        .map(|details| (span(details.summary), details.parent.map(span)))
        .collect();
    found.sort_unstable();
    let span = |call: &Call| (i64::from(call.start), i64::from(call.end));
    let expected: Vec<_> =
        calls.iter().map(|call| (span(call), call.parent.map(|parent| span(&calls[parent])))).collect();
    assert_eq!(found, expected);
}

#[test]
fn no_slice_is_dropped_none_overlaps_in_its_row_and_each_lies_in_its_parent() {
    for seed in 0..150 {
        let events = messy_events(&mut fastrand::Rng::with_seed(seed), 300);
        let trace = trace(&events);
        let mut slices = 0;
        for (_, track) in trace.tracks() {
            let rows: Vec<Vec<_>> = track.rows().iter().map(|row| row.iter().collect()).collect();
            for (number, row) in track.rows().iter().enumerate() {
                assert!(rows[number].is_sorted_by(|a, b| a.end() <= b.start && a.parent <= b.parent), "seed {seed}");
                slices += if row.kind == RowKind::Instants { 0 } else { rows[number].len() };
                for child in rows[number].iter().filter(|_| row.has_parents()) {
                    let parent = rows[number - 1][child.parent as usize];
                    assert!(parent.start <= child.start && child.end() <= parent.end(), "seed {seed}");
                }
            }
        }
        assert_eq!(
            slices,
            events.iter().filter(|event| event.starts_with(['X', 'B', 'b', 'S'])).count(),
            "seed {seed}"
        );
    }
}

/// A pair out of time order sends all of its thread's edges through the general pairer, which is the twin.
#[test]
fn pairing_while_reading_agrees_with_pairing_at_the_end() {
    for seed in 0..200 {
        let (mut rng, mut time) = (fastrand::Rng::with_seed(seed), 10);
        let edge = |n| {
            time += rng.u32(..2);
            let (phase, name) = (["B", "E"][rng.usize(..2)], ["a", "a", "b", "_"][rng.usize(..4)]);
            format!(r#"{phase} {name} {time} "args":{{"n":{n}}}"#)
        };
        let (edges, early): (Vec<_>, _) = ((0..60).map(edge).collect(), ["B z 0", "E z 1"].map(String::from));
        let [in_order, shuffled] = [[&early[..], &edges], [&edges, &early]].map(|parts| trace(&parts.concat()));
        assert_eq!(everything(&in_order), everything(&shuffled), "seed {seed}");
    }
}
