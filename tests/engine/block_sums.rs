//! Slices that are summed in groups and blocks give the figures of slices that are summed one by one.

use analysis::context::Context;
use api::{
    query::{Scope, TimeKinds, Transform},
    trace::Interval,
};
use fastrand::Rng;

use crate::support::*;

const SLICES: usize = 60_000;

/// Few stacks, so that there are blocks. Slices often share an end, some have no length, and some wait.
fn events(rng: &mut Rng, tid: u32) -> (Vec<String>, i64) {
    let (mut events, mut open, mut time) = (Vec::new(), Vec::new(), 0);
    while events.len() < SLICES {
        time += [0, 0, 1, 2, 9][rng.usize(..5)];
        if rng.usize(..4) >= open.len() {
            open.push((["a", "b", "wait"][rng.usize(..3)], time));
        } else if let Some((name, start)) = open.pop() {
            events.push(format!(r#"X {name} {start}+{} "tid":{tid}"#, time - start));
        }
    }
    events.push(format!(r#"B a {time} "tid":{tid}"#));
    events.push(format!(r#"X b {}+5 "tid":{tid}"#, time + 1));
    events.push(format!(r#"X a 0+{} "tid":{}"#, time / 2, tid + 10));
    (events, 1000 * (time + 6))
}

#[test]
fn groups_and_blocks_give_the_sums_of_single_slices() {
    let mut rng = Rng::with_seed(25);
    let ((first, end), (second, _)) = (events(&mut rng, 1), events(&mut rng, 2));
    let context = Context::new(trace(&[first, second].concat()));
    let filters = [
        "depth >= 0",
        r#"name == "b""#,
        r#"stack ~ "b" && tid == 2"#,
        "dur > 5us",
        "dur >= 9us && dur < 20us",
        r#"name != "a" && dur > 2us"#,
        r#"dur < 3us || name == "wait""#,
        "!(dur > 11us)",
    ];
    let b = lines(&context, &table_of(filtered(r#"name == "b""#), "name"))
        .into_iter()
        .find_map(|row| row.row_key.function)
        .unwrap();
    for round in 0..96 {
        let mut moment = || rng.i64(-end / 8..end + end / 8) / 1000 * 1000;
        let (start, end) = (moment(), moment());
        let range = (round >= filters.len()).then_some(Interval { start: start.min(end), end: start.max(end) });
        let transforms =
            rng.choice([vec![], vec![], vec![Transform::Merge(b.clone())], vec![Transform::Drop(b.clone())]]).unwrap();
        let (filter, by) = (filters[round % filters.len()], ["name", "stack", "thread"][rng.usize(..3)]);
        let excluded = if rng.bool() { TimeKinds::ALL } else { TimeKinds::NONE };
        let sums = |filter: String| {
            let mut request = table_of(Scope { range, filter, transforms: transforms.clone(), ..Scope::default() }, by);
            request.query.excluded = excluded;
            let mut rows = listed(&context, &request);
            rows.sort();
            rows
        };
        // A filter that reads the start must see each slice.
        let plain = sums(format!("({filter}) && has(ts)"));
        assert_eq!(sums(filter.into()), plain, "{filter} by {by} in {range:?}, {transforms:?}, {excluded:?}");
        assert!(range.is_some() || !transforms.is_empty() || !plain.is_empty(), "{filter} keeps nothing");
    }
}

#[test]
fn a_slice_on_the_edge_of_a_block_is_counted_once() {
    // Each moment is the start of an empty slice, and the end and the start of others.
    let events = (0..SLICES).flat_map(|time| [format!("X a {time}+1"), format!("X empty {time}+0")]);
    let context = Context::new(trace(&events.chain([format!("X all 0+{SLICES}")]).collect::<Vec<_>>()));
    for (start, end) in [(0, SLICES), (1, SLICES - 1), (8572, 51_432), (20_000, 20_000)] {
        let range = Some(Interval { start: 1000 * start as i64, end: 1000 * end as i64 });
        let rows = lines(&context, &table_of(Scope { range, ..Scope::default() }, "name"));
        let count =
            |name: &str| rows.iter().find(|row| row.row_key.name == name).map_or(0, |row| numbers(row)[0] as usize);
        assert_eq!(
            ["a", "empty", "all"].map(count),
            [end - start, SLICES.min(end + 1) - start, usize::from(start < end)]
        );
    }
}
