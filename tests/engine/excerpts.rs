//! A part of a trace, written as Trace Event JSON and read again.

use std::collections::BTreeMap;

use fastrand::Rng;
use spanloom::{
    analysis::{Analyzer, Lens, details, outline},
    excerpt::{Excerpt, ExcerptError, excerpt},
    model::{Interval, Trace, TrackId},
};

use crate::{generate::*, support::*};

fn all_tracks(trace: &Trace) -> Vec<TrackId> {
    trace.tracks().map(|(id, _)| id).collect()
}

fn written(trace: &Trace, range: Interval, tracks: Vec<TrackId>) -> Result<String, ExcerptError> {
    complete(excerpt(trace, &Excerpt { range, tracks }))
}

/// The self and total of each name that has any.
fn sums(trace: Trace, lens: Lens) -> BTreeMap<String, Vec<f64>> {
    let rows = lines(&Analyzer::new(trace), &table_of(lens, "name"));
    rows.iter().map(|row| (row.heading.name.clone(), numbers(row)[1..].to_vec())).filter(|it| it.1[1] > 0.0).collect()
}

#[test]
fn an_excerpt_is_strict_json_and_adds_up_as_its_range_did() {
    for seed in 0..60 {
        let mut rng = Rng::with_seed(seed);
        let trace = trace(&messy_events(&mut rng, 200));
        let start = rng.i64(0..trace.duration() / 2);
        let range = Interval { start, end: rng.i64(start + 50_000..=trace.duration()) };
        let text = written(&trace, range, all_tracks(&trace)).unwrap();
        serde_json::from_str::<serde_json::Value>(&text).unwrap();
        let copy = open(&text);
        // Unfinished slices and flows that go back in time are copied as they are.
        let is_damage = |note: &&String| !note.starts_with("unfinished") && !note.starts_with("mismatched-flow");
        assert_eq!(notes(&copy).iter().find(is_damage), None, "seed {seed}");
        let lens = Lens { range: Some(range), ..Lens::default() };
        assert_eq!(sums(copy, Lens::default()), sums(trace, lens), "seed {seed}");
    }
}

#[test]
fn it_keeps_the_clock_names_args_counters_and_whole_flows_of_its_tracks() {
    let trace = trace(&[
        r#"M thread_name 0 "args":{"name":"ma\"in"}"#,
        r#"B outer 1700000000000000 "cat":"io","args":{"a":1,"b":NaN}"#,
        r#"E outer 1700000000000100 "args":{"a":[2]}"#,
        "X inner 1700000000000030.001+10",
        r#"X there 1700000000000035+10 "tid":2"#,
        r#"X hidden 1700000000000035+10 "tid":3"#,
        r#"s kept 1700000000000031 "id":1"#,
        r#"f kept 1700000000000036 "id":1,"tid":2,"bp":"e""#,
        r#"s cut 1700000000000031 "id":2"#,
        r#"f cut 1700000000000036 "id":2,"tid":3,"bp":"e""#,
        r#"C queue 1700000000000005 "args":{"value":7}"#,
        r#"C queue 1700000000000090 "args":{"value":8}"#,
    ]);
    let hidden = named(&trace, "hidden").track;
    let tracks: Vec<_> = all_tracks(&trace).into_iter().filter(|&id| id != hidden).collect();
    let text = written(&trace, Interval { start: 20_000, end: 50_000 }, tracks).unwrap();
    assert!(text.contains(r#""ts":1700000000000020,"dur":30,"cat":"io","args":{"b":"NaN","a":[2]}"#), "{text}");
    let copy = open(text);
    let summary = outline(&copy).summary;
    assert_eq!((summary.slices, summary.links, summary.counter_points), (3, 1, 1));
    assert_eq!(titles(&copy)[0], titles(&trace)[0]);
    assert_eq!(details(&copy, named(&copy, "inner")).unwrap().clock_time, 1_700_000_000_000_030_001);

    assert_eq!(written(&trace, Interval { start: 60_000, end: 70_000 }, vec![hidden]), Err(ExcerptError::Empty));
}

#[test]
fn a_gap_in_a_counter_is_left_out() {
    // The query goes on after its last heartbeat.
    let heartbeat = r#"{"clk":1800000000000050,"state":"ping","cpuload":[0.5,1.0]}"#;
    let trace = open(format!("{}\n{heartbeat}\n", include_str!("../fixtures/formats/monetdb.json").trim_end()));
    let mut points = trace.tracks().filter_map(|it| it.1.counter()).flat_map(|it| it.iter());
    assert!(points.any(|it| it.value.is_nan()));
    let text = written(&trace, Interval { start: 0, end: trace.duration() }, all_tracks(&trace)).unwrap();
    assert_eq!(serde_json::from_str::<serde_json::Value>(&text).err().map(|it| it.to_string()), None);
}
