//! Groupings, columns, order, histograms and CSV.

use analysis::{
    context::Context,
    tables::{durations::duration_histogram, page::table_page},
};
use api::{
    query::{AggregateQuery, Function, Scope, SelectedRow},
    table::{Column, SortOrder, TableKind},
    trace::Interval,
};
use pollster::block_on;

use crate::{kernel, support::*};

#[test]
fn the_table_sorts_by_any_column() {
    let context = Context::new(trace(&["X Z 0+9", "X a 1+2", "X a 4+2", "X b 10+6"]));
    for (column, descending, expected) in [
        (Column::Name, false, "abZ"),
        (Column::Count, true, "abZ"),
        (Column::Total(0), true, "Zba"),
        (Column::SelfWeight(0), false, "aZb"),
        (Column::Median, false, "abZ"),
    ] {
        let mut request = table_of(Scope::default(), "name");
        request.order = SortOrder { column, descending, side: None };
        assert_eq!(lines(&context, &request).into_iter().map(|line| line.row_key.name).collect::<String>(), expected);
    }
}

#[test]
fn a_group_of_events_counts_each_moment_once() {
    let context = Context::new(trace(&[
        r#"X a 0+100 "args":{"op":10}"#,
        r#"X b 10+50 "args":{"op":9}"#,
        r#"X c 20+5 "args":{"op":10}"#,
        r#"X d 0+7 "tid":2"#,
    ]));
    let mut by_op = table_of(Scope::default(), "args.op");
    by_op.order = SortOrder::smallest(Column::Name);
    assert_eq!(listed(&context, &by_op), ["9 1 45000 50000", "10 2 55000 100000", "(none) 1 7000 7000"]);
    assert_eq!(
        listed(&context, &table_of(Scope::default(), "thread")),
        ["Thread 1 3 100000 100000", "Thread 2 1 7000 7000"]
    );
    assert_eq!(
        listed(&context, &table_of(Scope::default(), "duration")),
        ["100000 2 95000 100000", "10000 2 12000 12000"]
    );
    let tracks = vec![named(&context.trace, "d").track];
    assert_eq!(listed(&context, &table_of(Scope { tracks, ..Scope::default() }, "process")), ["Process 1 1 7000 7000"]);
}

#[test]
fn durations_are_summed_up_as_a_sorted_list_would_have_it() {
    let mut rng = fastrand::Rng::with_seed(13);
    let mut lengths: Vec<u32> = (0..2501).map(|_| rng.u32(1..900) * rng.u32(1..4) / 3).collect();
    let slices = lengths.iter().enumerate().map(|(n, length)| format!("X step {}+{length}", 1000 * n));
    let context =
        Context::new(trace(&slices.chain(["i first 0".into(), "X other 0+3000000".into()]).collect::<Vec<_>>()));
    lengths.sort_unstable();
    let mean = f64::from(lengths.iter().sum::<u32>()) * 1000.0 / 2501.0;
    let [min, median, p99, max] = [0, 1250, 2475, 2500].map(|place| f64::from(lengths[place]) * 1000.0);
    let mut request = table_of(filtered("name == 'step'"), "name");
    request.columns = Column::OF_DURATIONS.into();
    assert_eq!(numbers(&lines(&context, &request)[0]), [mean, min, median, p99, max]);

    let selected_row = SelectedRow::from(Function { name: "step".into(), location: None });
    let histogram = block_on(duration_histogram(&context, &AggregateQuery::default(), &selected_row))
        .unwrap()
        .unwrap()
        .sides
        .remove(0);
    assert_eq!(histogram.stats.unwrap().figures, [mean, min, median, p99, max]);
    for bin in histogram.bins.iter().filter(|bin| bin.count > 0) {
        let inside =
            lengths.iter().filter(|&&length| (bin.extremes.0..=bin.extremes.1).contains(&(f64::from(length) * 1000.0)));
        let slowest = context.trace.interval(bin.slowest.unwrap()).unwrap().duration() as f64;
        assert_eq!((bin.count, slowest), (inside.count() as u64, bin.extremes.1));
    }
    assert_eq!(histogram.bins.iter().map(|bin| bin.count).sum::<u64>(), 2501);
}

#[test]
fn a_formula_divides_sums() {
    let context = Context::new(open("a;b 1 10\nb 9 10\na 39 0\n"));
    let mut request = table_of(Scope::default(), "name");
    request.query.metrics = vec!["samples".into(), "Ratio = before / samples".into()];
    request.columns = vec![Column::SelfWeight(1), Column::Total(1)];
    assert_eq!(listed(&context, &request), ["b 0.5 0.5", "a 0 4"]);
    request.query.metrics = vec!["cycles".into()];
    let error = block_on(table_page(&context, &request)).unwrap_err().to_string();
    assert!(error.ends_with("no metric “cycles”. It has: before, samples."), "{error}");
}

#[test]
fn events_are_listed_with_their_stacks_and_clipped_to_the_range() {
    let context = Context::new(trace(&["X outer 0+10", "X inner 2+6", "i mark 5", "X late 20+1"]));
    let mut request = request(
        Scope { range: Some(Interval { start: 4000, end: 9000 }), ..Scope::default() },
        "",
        TableKind::Events(String::new()),
    );
    (request.columns, request.order) = (vec![Column::Start, Column::Total(0)], SortOrder::largest(Column::Total(0)));
    assert_eq!(listed(&context, &request), ["outer 0 5000", "inner 2000 4000", "mark 5000 NaN"]);
    assert_eq!(Vec::from_iter(lines(&context, &request)[1].stack.iter().map(|frame| &*frame.name)), ["inner", "outer"]);
}

#[test]
fn csv_holds_every_row_and_no_formula() {
    let names = (0..4500).map(|n| format!("f{n} 1\n"));
    let context = Context::new(open(names.chain(["=cmd|x;-2+3;@a,\"b\";\u{a0}+1 9\n".into()]).collect::<String>()));
    let mut request = table_of(Scope::default(), "name");
    (request.rows, request.order) = (0..1, SortOrder::largest(Column::Total(0)));
    let csv = table_csv(&context, &request).unwrap();
    let start = [
        "\u{feff}\"Name\",\"Detail\",\"Count\",\"Self\",\"Total\"",
        r#""'-2+3","",0,0,9"#,
        r#""'=cmd|x","",0,0,9"#,
        r#""'@a,""b""","",0,0,9"#,
        "\"'\u{a0}+1\",\"\",9,9,9",
    ];
    assert_eq!((csv.lines().take(5).collect::<Vec<_>>(), csv.lines().count()), (start.into(), 4505));
}

#[test]
fn a_range_clips_the_time_of_a_sample_and_counts_it_where_it_starts() {
    let context = Context::new(open(
        r#"{"shared":{"frames":[{"name":"a"},{"name":"b"}]},
        "profiles":[{"type":"sampled","unit":"nanoseconds","samples":[[0],[1]],"weights":[10,10]}]}"#,
    ));
    let within = |start, end| {
        listed(&context, &table_of(Scope { range: Some(Interval { start, end }), ..Scope::default() }, "name"))
    };
    assert_eq!(within(2, 8), ["a 0 6 6"]);
    assert_eq!(within(7, 11), ["a 0 3 3", "b 1 1 1"]);
    assert_eq!(within(10, 20), ["b 1 10 10"]);
}

#[test]
fn a_thread_with_states_slices_and_samples_is_one_row() {
    let context = kernel::perf(&[
        "0 0 0 out R 1",
        "1 0 1 ftrace:print: B|1|draw",
        "2 0 1 sample @ main",
        "5 0 1 ftrace:print: E|1",
        "9 0 1 out S 0",
    ]);
    let mut request = table_of(filtered("tid == 1"), "thread");
    request.query.metrics = ["wall", "samples", "running"].map(String::from).into();
    request.columns = [0, 1, 2].map(Column::SelfWeight).into();
    assert_eq!(Vec::from_iter(lines(&context, &request).iter().map(numbers)), [[4000.0, 1.0, 9000.0]]);
}

#[test]
fn calls_that_run_side_by_side_never_have_more_than_the_whole() {
    let call =
        |id| format!(r#"{{"traceId":"1","id":"{id}","parentId":"a","name":"get","timestamp":101,"duration":8}}"#);
    let root = r#"{"traceId":"1","id":"a","name":"serve","timestamp":100,"duration":10}"#;
    let context = Context::new(open(format!("[{root},{},{}]", call("b"), call("c"))));
    let part = block_on(table_page(&context, &table_of(Scope::default(), "name"))).unwrap();
    assert_eq!(numbers(&part.rows[0]), [2.0, 16_000.0, 16_000.0]);
    assert_eq!([part.columns[1].whole, part.columns[2].whole], [Some(18_000.0); 2]);
}

#[test]
fn a_span_is_listed_with_its_parents_in_other_services() {
    let span = |id, parent, start| {
        let names = format!(r#""name":"{id}","localEndpoint":{{"serviceName":"{id}"}}"#);
        format!(r#"{{"traceId":"1","id":"{id}","parentId":"{parent}",{names},"timestamp":{start},"duration":9}}"#)
    };
    let context = Context::new(open(format!("[{},{},{}]", span("c", "b", 3), span("a", "", 1), span("b", "a", 2))));
    let listed = lines(&context, &request(filtered("depth == 2"), "", TableKind::Events(String::new())));
    assert_eq!(Vec::from_iter(listed[0].stack.iter().map(|frame| &*frame.name)), ["c", "b", "a"]);
}
