//! The table of slices, the search and the details, each against a slow and obvious twin.

use std::collections::BTreeMap;

use analysis::{
    context::Context,
    event::{
        details::{event_details, event_summary},
        search::Matches,
    },
    trace_info::trace_info,
};
use api::{
    events::EventKind,
    query::Scope,
    search::{Direction, SearchAnchor, SearchMode, SearchQuery},
    trace::Interval,
};
use pollster::block_on;

use crate::{generate::*, support::*};

/// Count, self and total by name, found by looking at the stack in every microsecond.
fn table_by_sampling(calls: &[Call], from: u32, to: u32) -> BTreeMap<String, [f64; 3]> {
    let mut table = BTreeMap::<_, [f64; 3]>::new();
    for call in calls.iter().filter(|call| call.start < to && call.end > from) {
        table.entry(call.name.clone()).or_default()[0] += 1.0;
    }
    for time in from..to {
        let stack: Vec<_> =
            calls.iter().filter(|call| (call.start..call.end).contains(&time)).map(|call| &call.name).collect();
        for (name, sums) in &mut table {
            sums[1] += if stack.last() == Some(&name) { 1000.0 } else { 0.0 };
            sums[2] += if stack.contains(&name) { 1000.0 } else { 0.0 };
        }
    }
    table
}

#[test]
fn the_table_agrees_with_sampling_every_moment() {
    let mut rng = fastrand::Rng::with_seed(5);
    for round in 0..30 {
        let calls = call_tree(&mut rng, 120);
        let trace = trace(&shuffled_events(&mut rng, &calls));
        let end = calls.iter().map(|call| call.end).max().unwrap();
        let from = if round == 0 { 0 } else { rng.u32(..end) };
        let to = if round == 0 { end } else { rng.u32(from + 1..=end) };
        let range = Some(Interval { start: i64::from(from) * 1000, end: i64::from(to) * 1000 });
        let table = lines(&Context::new(trace), &table_of(Scope { range, ..Scope::default() }, "name"));
        let found: BTreeMap<_, [f64; 3]> =
            table.iter().map(|row| (row.row_key.name.clone(), numbers(row).try_into().unwrap())).collect();
        assert_eq!(found, table_by_sampling(&calls, from, to), "round {round}");
    }
}

#[test]
fn self_times_add_up_the_same_three_ways() {
    for seed in 0..40 {
        let trace = trace(&messy_events(&mut fastrand::Rng::with_seed(seed), 300));
        let self_time = |id| {
            if let EventKind::Slice { self_time, .. } = event_summary(&trace, id).unwrap().kind { self_time } else { 0 }
        };
        let one_by_one = ids(&trace).into_iter().map(self_time).sum::<i64>() as f64;
        let in_summary = trace_info(&trace).summary.metrics[0].total;
        let rows = lines(&Context::new(trace), &table_of(Scope::default(), "name"));
        assert_eq!([rows.iter().map(|row| numbers(row)[1]).sum(), in_summary], [one_by_one; 2], "seed {seed}");
    }
}

#[test]
fn rows_longer_than_a_block_of_the_walk_keep_their_parents() {
    let mut events = vec!["X all 0+300000".to_owned()];
    for n in 0..30_000 {
        let name = ["even", "odd"][n % 2];
        events.extend([
            format!("X {name} {}+9", 10 * n),
            format!("X in_{name} {}+2", 10 * n + 1),
            format!("X in_{name} {}+2", 10 * n + 4),
        ]);
    }
    let expected = ["even 15000 75000000 135000000", "odd 15000 75000000 135000000", "in_even 30000 60000000 60000000"];
    assert_eq!(table(trace(&events))[..3], expected);
}

#[test]
fn stepping_visits_every_match_in_time_order_and_goes_round() {
    let trace = trace(&messy_events(&mut fastrand::Rng::with_seed(6), 400));
    let is_match = |id: &_| trace.slice(*id).is_some() && event_summary(&trace, *id).unwrap().name.contains('a');
    let mut expected: Vec<_> = ids(&trace).into_iter().filter(is_match).collect();
    expected.sort_by_key(|&id| (trace.interval(id).unwrap().start, id));
    let matches = block_on(Matches::new(&trace, &SearchQuery { text: "A".into(), mode: SearchMode::InName }));
    assert_eq!(matches.count(), expected.len() as u64);
    assert_eq!(matches.step(&trace, SearchAnchor::Time(0), Direction::Forward), Some((expected[0], 1)));
    for (number, &id) in expected.iter().enumerate() {
        let next = (number + 1) % expected.len();
        assert_eq!(
            matches.step(&trace, SearchAnchor::Event(id), Direction::Forward),
            Some((expected[next], next as u64 + 1))
        );
        assert_eq!(
            matches.step(&trace, SearchAnchor::Event(expected[next]), Direction::Backward),
            Some((id, number as u64 + 1))
        );
    }
}

#[test]
fn search_looks_where_its_mode_says() {
    let trace = trace(&[
        "X Größe 0+1",
        "X größer 1+1",
        r#"X x 2+1 "cat":"größe""#,
        "B y 3",
        r#"E y 4 "args":{"file":"Gr\u00f6\u00dfe.h"}"#,
    ]);
    let count = |mode| block_on(Matches::new(&trace, &SearchQuery { text: "Größe".into(), mode })).count();
    assert_eq!([SearchMode::WholeName, SearchMode::InName, SearchMode::Anywhere].map(count), [1, 2, 4]);
}

#[test]
fn of_many_children_the_longest_are_listed_longest_first() {
    let length = |n: i64| n * 37 % 500 + 1;
    let mut events: Vec<_> = (0..500).map(|n| format!("X child {}+{}", n * 1000, length(n))).collect();
    events.push("X parent 0+500000".into());
    let trace = trace(&events);
    let details = event_details(&trace, named(&trace, "parent")).unwrap();
    let listed: Vec<_> = details.children.iter().map(|child| child.interval.duration() / 1000).collect();
    assert_eq!((details.child_count, listed), (500, (401..=500).rev().collect()));
}
