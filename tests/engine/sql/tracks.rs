//! Queries that are shown as tracks.

use std::rc::Rc;

use analysis::{context::Context, event::details::event_details, trace_info::trace_info};
use api::{
    sql::QueryTrack,
    trace::{EventId, TrackKind},
};
use model::Trace;
use pollster::block_on;
use sql::MAKE_QUERY_TRACKS;
use view::{
    layout::Layout,
    sql::track_name,
    state::ViewState,
    stored::{read::read, write::write},
};

use super::{context, rows};
use crate::support::{table, trace};

fn recorded() -> Trace {
    trace(&["X a 100+10", "X b 102+3", r#"X c 104+20 "tid":2"#])
}

fn with_tracks(queries: &[&str]) -> (Trace, Option<String>) {
    let mut query_tracks = Vec::new();
    queries
        .iter()
        .for_each(|&sql| query_tracks.push(QueryTrack { name: track_name(sql, &query_tracks), sql: sql.into() }));
    let context = Context::new(recorded());
    let (query_file, failure) = block_on(MAKE_QUERY_TRACKS(&context, &query_tracks));
    let mut trace = context.trace;
    (trace.query_tracks, trace.query_file) = (query_tracks, query_file);
    (trace, failure)
}

#[test]
fn rows_become_pinned_slices_and_points_that_nothing_counts() {
    let (trace, failure) = with_tracks(&[
        "-- Long\nSELECT ts, dur, name, dur / 1000 AS us FROM slice WHERE dur > 5000",
        "SELECT id, ts, dur AS n FROM slice",
    ]);
    let info = trace_info(&trace);
    let tracks = &info.groups.last().unwrap().tracks;
    assert_eq!((failure, &*tracks[0].name, &*tracks[1].name), (None, "Long", "Query 1"));
    assert_eq!(tracks[1].kind, TrackKind::Counter { min: 3000.0, max: 20_000.0 });
    let second = event_details(&trace, EventId::new(tracks[0].id, 1, 0)).unwrap();
    assert_eq!(
        (&*second.summary.name, second.summary.interval.start, second.summary.interval.end),
        ("c", 4000, 24_000)
    );
    assert_eq!((&*second.args.nodes[0].key, second.args.nodes[0].value.as_deref()), ("us", Some("20")));
    let layout = Layout::new(&info, &ViewState::initial(&info).arrangement);
    assert!(tracks.iter().all(|track| layout.pinned.place_of(track.id, 0).is_some()));
    assert_eq!(info.summary.slices, 3);
    let context = context(trace);
    assert_eq!(rows(&context, "SELECT count(*) FROM slice"), ["3"]);
    assert_eq!(table(Rc::into_inner(context).unwrap().trace), table(recorded()));
}

#[test]
fn one_that_fails_says_why_and_spares_the_others() {
    for (sql, reason) in
        [("SELECT nothing", "syntax error"), ("SELECT 1", "ts and dur"), ("SELECT 5 AS ts, 1 AS dur", "trace_start()")]
    {
        let (trace, failure) = with_tracks(&[sql, "SELECT ts, 9e18 AS dur FROM slice"]);
        assert!(
            failure.as_ref().is_some_and(|text| text.contains("“Query 1”") && text.contains(reason)),
            "{failure:?}"
        );
        assert_eq!(trace.query_file.unwrap().tracks.len(), 1);
    }
}

#[test]
fn a_stored_view_keeps_its_query_and_its_tracks() {
    let (stored, info) = (include_str!("../../fixtures/view-2-sql.txt").trim(), trace_info(&recorded()));
    let restored = read(stored, &info).unwrap();
    assert_eq!((restored.left_out, &*restored.view.sql), (0, "SELECT 'é~_'\nFROM slice"));
    assert_eq!(
        restored.view.query_tracks,
        [QueryTrack { name: "Long".into(), sql: "SELECT ts, dur FROM slice".into() }]
    );
    assert_eq!(write(&restored.view, &info), stored);
}
