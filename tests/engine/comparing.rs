//! Comparisons, against the tables of each side alone.

mod runs;

use std::collections::BTreeMap;

use analysis::{
    compare::diff::diff,
    context::Context,
    flame::flame_graph,
    tables::{durations::duration_histogram, page::table_page},
    trace_info::trace_info,
};
use api::{
    diff::Diff,
    flame::FlameRequest,
    histogram::Distribution,
    query::{
        AggregateQuery, Comparison, DiffMode, DiffStatus, Extent, Function, Normalization, QueryError, Scope, Transform,
    },
    table::{TableKind, TableRequest},
    trace::{self, FileSettings, FileStatus, Interval},
    tree::TreeExpansion,
};
use pollster::block_on;
use view::{
    diff::{headline, markdown, order::DiffOrder, reason},
    link::Link,
    panel::Panel,
    state::ViewState,
};

use crate::{first_views, generate::*, queries, support::*};

fn compared(mut request: TableRequest, form: DiffMode, scale: Normalization) -> TableRequest {
    request.query.comparison = Some(Comparison { mode: form, normalization: scale, ..Comparison::default() });
    request
}

fn pair(before: impl AsRef<[u8]>, after: impl AsRef<[u8]>) -> Context {
    Context::new(merge(&[("after", 1, after.as_ref()), ("before", 0, before.as_ref())]))
}

fn by_name(context: &Context, request: &TableRequest) -> BTreeMap<String, Vec<f64>> {
    let rows = lines(context, request).into_iter().filter(|row| row.depth == 0);
    rows.map(|row| (row.row_key.name.clone(), numbers(&row))).collect()
}

fn table_as(context: &Context, form: DiffMode, scale: Normalization) -> Vec<String> {
    listed(context, &compared(table_of(Scope::default(), ""), form, scale))
}

fn changes(context: &Context) -> Diff {
    block_on(diff(context, &AggregateQuery { comparison: Some(Comparison::default()), ..AggregateQuery::default() }))
        .unwrap()
}

#[test]
fn each_side_has_the_values_that_it_has_alone_and_swapping_negates() {
    for seed in 0..20 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let texts =
            [20, 150].map(|count| call_tree(&mut rng, count)).map(|calls| file(&shuffled_events(&mut rng, &calls)));
        let chain = vec![Function { name: "f1".into(), location: None }];
        let focused = Scope { transforms: vec![Transform::Focus(chain[0].clone())], ..Scope::default() };
        for scope in [Scope::default(), filtered("dur > 8us"), focused] {
            for (by, table_kind) in [
                ("", TableKind::Table(String::new())),
                ("thread", TableKind::Table(String::new())),
                ("duration", TableKind::Table(String::new())),
                ("", TableKind::Tree(TreeExpansion::new(false))),
                ("", TableKind::Tree(TreeExpansion::new(true))),
                ("", TableKind::Callers(chain.clone())),
                ("", TableKind::Callees(chain.clone())),
            ] {
                let request = request(scope.clone(), by, table_kind);
                let alone = texts.each_ref().map(|text| by_name(&Context::new(open(text)), &request));
                let of = |[a, b]: [usize; 2], form| {
                    by_name(&pair(&texts[a], &texts[b]), &compared(request.clone(), form, Normalization::Sum))
                };
                let both = of([0, 1], DiffMode::Absolute);
                for (side, (name, expected)) in
                    alone.iter().enumerate().flat_map(|(side, rows)| rows.iter().map(move |row| (side, row)))
                {
                    assert_eq!(
                        &[0, 2, 4].map(|column| both[name][column + side])[..],
                        expected,
                        "{seed} {name} {request:?}"
                    );
                }
                let (forth, back) = (of([0, 1], DiffMode::Delta), of([1, 0], DiffMode::Delta));
                for (name, values) in &both {
                    let deltas = |rows: &BTreeMap<String, Vec<f64>>| [1, 3, 5].map(|column| rows[name][column]);
                    assert_eq!(deltas(&forth), [1, 3, 5].map(|column| values[column] - values[column - 1]));
                    assert_eq!(deltas(&back).map(|delta| -delta), deltas(&forth));
                }
                assert!(of([1, 1], DiffMode::Delta).values().all(|row| [row[1], row[3], row[5]] == [0.0; 3]));
            }
        }
    }
}

#[test]
fn ratios_scales_and_rows_on_one_side() {
    let context = pair("main;old 30\nmain;same 10\n", "main;new 60\nmain;same 20\n");
    let ratios = ["new 0 inf 0 inf 0 inf", "same 10 2 10 2 10 2", "main 0 1 0 1 40 2", "old 30 0 30 0 30 0"];
    assert_eq!(table_as(&context, DiffMode::Ratio, Normalization::Sum), ratios);
    let marks = lines(&context, &compared(table_of(Scope::default(), ""), DiffMode::Ratio, Normalization::Sum));
    assert_eq!(
        Vec::from_iter(marks.iter().map(|row| row.diff_status)),
        [Some(DiffStatus::New), None, None, Some(DiffStatus::Gone)]
    );
    assert!(table_as(&context, DiffMode::Delta, Normalization::ByTotal).contains(&"same 10 10 10 0 10 0".into()));
    let csv =
        table_csv(&context, &compared(table_of(Scope::default(), ""), DiffMode::Ratio, Normalization::Sum)).unwrap();
    assert!(csv.contains(r#""Self, baseline","Self ×""#) && csv.contains(">99.999"), "{csv}");
    assert_eq!(listed(&context, &table_of(Scope::default(), ""))[0], "new 60 60 60");
    assert_eq!(trace_info(&context.trace).summary.metrics[0].total, 80.0);

    let calls = pair(file(&["X f 0+10"]), file(&["X f 0+20", "X f 30+40"]));
    assert_eq!(table_as(&calls, DiffMode::Delta, Normalization::PerCall), ["f 1 1 10000 20000 10000 20000"]);
    let runs =
        Context::new(merge(&[("a", 0, "m;f 10\n"), ("b", 0, "m;f 20\n"), ("c", 1, "m;f 18\n"), ("d", 2, "m;f 5\n")]));
    assert_eq!(table_as(&runs, DiffMode::Delta, Normalization::PerRun)[0], "f 15 3 -10 15 3 -10 15 3 -10");
}

#[test]
fn names_match_across_addresses_hashes_and_moved_code() {
    let context = pair(
        "m;poll::h0123456789abcdef 3\nm;<cb at 0x7f00aa> 4\nm;v1 1\n",
        "m;poll::hfedcba9876543210 5\nm;<cb at 0x7f11bb> 4\nm;<cb at 0x7f22cc> 3\nm;v2 1\n",
    );
    let rows = by_name(&context, &compared(table_of(Scope::default(), ""), DiffMode::Absolute, Normalization::Sum));
    let owns = Vec::from_iter(rows.iter().map(|(name, it)| format!("{name} {} {}", it[2], it[3])));
    assert_eq!(owns, ["<cb at …> 4 7", "m 0 0", "poll::hfedcba9876543210 3 5", "v1 1 0", "v2 0 1"]);

    let profile = |frames: [(&str, &str, u32); 3]| {
        let frames =
            frames.map(|(name, file, line)| format!(r#"{{"name":"{name}","file":"{file}","line":{line}}}"#)).join(",");
        format!(
            r#"{{"$schema":"https://www.speedscope.app/file-format-schema.json","shared":{{"frames":[{frames}]}},
            "profiles":[{{"type":"sampled","name":"p","unit":"none","startValue":0,"endValue":7,"samples":[[0],[1],[2]],"weights":[1,2,4]}}]}}"#
        )
    };
    let moved = pair(
        profile([("init", "/old/a.js", 3), ("init", "/old/b.js", 3), ("run", "/old/app-x7Kq.js", 1)]),
        profile([("init", "/new/a.js", 9), ("init", "/new/b.js", 4), ("run", "/new/app-Zz91.js", 2)]),
    );
    let rows = lines(&moved, &compared(table_of(Scope::default(), ""), DiffMode::Delta, Normalization::Sum));
    assert_eq!((rows.len(), rows.iter().all(|row| numbers(row)[3] == 0.0)), (3, true));
}

#[test]
fn two_ranges_or_two_queries_of_one_trace() {
    let with = |scope, pinned| {
        let mut request = table_of(scope, "name");
        request.query.comparison =
            Some(Comparison { pinned: vec![pinned], mode: DiffMode::Absolute, ..Comparison::default() });
        request
    };
    let range = |start: i64| Some(Interval { start: start * 1000, end: (start + 100) * 1000 });
    let request = with(Scope { range: range(100), ..Scope::default() }, Extent { range: range(0), jobs: Vec::new() });
    let context = Context::new(trace(&["X step 0+30", "X step 100+80", "X gc 110+50"]));
    assert_eq!(listed(&context, &request), ["gc 0 1 0 50000 0 50000", "step 1 1 30000 30000 30000 80000"]);

    let request = with(Scope { jobs: vec![(1, 2)], ..Scope::default() }, Extent { range: None, jobs: vec![(2, 2)] });
    assert_eq!(by_name(&Context::new(queries::two_queries()), &request)["algebra.join"][..4], [1.0, 2.0, 3e5, 6e5]);
}

#[test]
fn the_flame_graph_has_room_for_what_is_gone() {
    let query = AggregateQuery { comparison: Some(Comparison::default()), ..AggregateQuery::default() };
    let request = FlameRequest {
        query,
        is_inverted: false,
        zoom: vec![],
        min_share: 0.0,
        max_rows: 9,
        search: String::new(),
        waits: None,
    };
    let flame = block_on(flame_graph(&pair("m;old 40\nm;f 10\n", "m;new 20\nm;f 30\n"), &request)).unwrap();
    let mut boxes = Vec::from_iter(
        flame.nodes[2..]
            .iter()
            .map(|node| format!("{} {} {:.2}", flame.row_keys[node.heading as usize].name, node.width, node.change())),
    );
    boxes.sort();
    assert_eq!(boxes, ["f 0.4 0.67", "new 0.2 1.00", "old 0.4 -1.00"]);
}

#[test]
fn what_changed_says_whether_calls_became_more_or_slower() {
    let context = pair(
        file(&["X more 0+10", "X slower 100+10", "X same 300+5", "X a|`b 400+3"]),
        file(&["X more 0+10", "X more 20+10", "X more 40+10", "X slower 100+90", "X same 300+5"]),
    );
    let changes = changes(&context);
    let rows = Vec::from_iter(
        changes.rows.iter().map(|change| format!("{}: {}", change.row_key.name, reason(change, &changes))),
    );
    assert_eq!(
        rows,
        ["slower: slower calls: mean self 10.0 µs → 90.0 µs", "more: more calls: 1 → 3", "a|`b: gone · 1 call"]
    );
    assert_eq!(changes.rows.iter().map(|change| change.delta()).sum::<f64>(), changes.whole.delta());
    assert_eq!(headline(&changes), "In total, wall went from 28.0 µs to 125 µs (+97.0 µs, +346%).");
    assert!(
        markdown("b against a", &changes, DiffOrder::default(), 9)
            .ends_with("| `` a\\|`b `` | 3.00 µs | 0 ns | −3.00 µs | −100% | gone · 1 call |\n")
    );

    let query = AggregateQuery { comparison: Some(Comparison::default()), ..AggregateQuery::default() };
    let histogram =
        block_on(duration_histogram(&context, &query, &Function { name: "slower".into(), location: None }.into()));
    let filled = |side: &Distribution| side.bins.iter().position(|bin| bin.count > 0).unwrap();
    let sides = histogram.unwrap().unwrap().sides;
    assert_eq!([filled(&sides[0]), filled(&sides[1])], [0, sides[0].bins.len() - 1]);
}

#[test]
fn with_several_runs_a_change_within_the_noise_is_marked() {
    let run = |side, noisy: u32, real: u32| ("run", side, format!("m;noisy {noisy}\nm;real {real}\n"));
    let runs = [run(0, 100, 50), run(0, 200, 51), run(0, 150, 49), run(1, 110, 60), run(1, 240, 61), run(1, 160, 59)];
    let rows = changes(&Context::new(merge(&runs))).rows;
    let shown = Vec::from_iter(
        rows.iter().map(|change| (&*change.row_key.name, change.self_weight, change.deviation[0], change.is_noise())),
    );
    assert_eq!(shown, [("real", [50.0, 60.0], Some(1.0), false), ("noisy", [150.0, 170.0], Some(50.0), true)]);
}

/// Never change it: it stands for the flows that users hold.
const VERSION_1: &str = include_str!("../fixtures/view-1-sides.txt");

#[test]
fn a_view_of_several_files_in_version_1_opens_whole() {
    let text = queries::two_queries_as_text();
    let info = trace_info(&merge(&[("a", 1, &text), ("b c", 1, &text), ("b c", 1, &text), ("a", 0, &text)]));
    let initial = first_views::first_view_of_version_1(&info);
    assert_eq!((initial.panel, initial.comparison.normalization), (Panel::Diff, Normalization::PerRun));
    let pinned = vec![
        Extent { range: Some(Interval { start: 5, end: 90 }), jobs: Vec::new() },
        Extent { range: None, jobs: vec![(1, 1), (3, 4)] },
    ];
    let mut view = ViewState {
        comparison: Comparison {
            pinned,
            focus: Some(1),
            mode: DiffMode::Ratio,
            normalization: Normalization::ByTotal,
            is_exact: false,
        },
        preset: "Templates".into(),
        panel: Panel::Files,
        ..initial
    };
    view.file_settings[1].status = FileStatus::Off;
    view.file_settings[2] = FileSettings { shift: -1500, ..FileSettings::on(2) };
    view.table_order.side = Some(0);
    view.arrangement.pinned = vec![info.groups.last().unwrap().tracks[0].id];
    first_views::assert_opens_as(VERSION_1, &view, &info);

    let flow = Link::parse("#url=a.json&with=b%26c.json&with=d&baseline=e&baseline=f&against=g");
    assert_eq!((&flow.with, &flow.baseline), (&vec!["b&c.json".into(), "d".into()], &vec!["e".into(), "f".into()]));
    assert_eq!(Link::parse(&flow.fragment()), flow);
}

#[test]
fn a_trace_against_itself_has_no_changes_under_a_filter_or_a_transform() {
    let text = file(&["X parent 0+10", "X child 2+5"]);
    let comparison = Some(Comparison { normalization: Normalization::ByTotal, ..Comparison::default() });
    let query = AggregateQuery { scope: filtered(r#"name == "parent""#), comparison, ..AggregateQuery::default() };
    assert_eq!(block_on(diff(&pair(&text, &text), &query)).unwrap().rows, []);

    let stacks = "init (a.py:1) 3\ninit (b.py:1) 4\n";
    let context = pair(stacks, stacks);
    let first =
        lines(&context, &compared(table_of(Scope::default(), ""), DiffMode::Delta, Normalization::Sum)).remove(0);
    let scope = Scope { transforms: vec![Transform::Drop(first.row_key.function.unwrap())], ..Scope::default() };
    let query = AggregateQuery { scope, comparison: Some(Comparison::default()), ..AggregateQuery::default() };
    assert_eq!(block_on(diff(&context, &query)).unwrap().whole.self_weight, [4.0, 4.0]);
}

#[test]
fn what_cannot_be_compared_is_refused() {
    let query = AggregateQuery { comparison: Some(Comparison::default()), ..AggregateQuery::default() };
    let unlike = pair("main;work 3\n", file(&["X main 0+10"]));
    let error = QueryError::NotMeasured("Baseline".into(), "wall".into());
    assert_eq!(block_on(diff(&unlike, &query)), Err(error.clone()));
    assert_eq!(
        block_on(table_page(&unlike, &compared(table_of(Scope::default(), ""), DiffMode::Delta, Normalization::Sum)))
            .err(),
        Some(error)
    );
    let of_formula = AggregateQuery { metrics: vec!["samples / samples".into()], ..query };
    assert_eq!(block_on(diff(&pair("a;b 3\n", "a;b 4\n"), &of_formula)), Err(QueryError::NoSum));
}

#[test]
fn the_baseline_that_was_given_goes_even_after_a_swap() {
    let trace = pair(file(&["X a 0+1"]), file(&["X a 0+2"])).trace;
    let mut swapped = [FileSettings::on(0), FileSettings::on(1)];
    trace::remove_baseline_settings(&trace.file_infos, &mut swapped);
    assert_eq!(
        swapped.map(|settings| (settings.side, settings.status)),
        [(1, FileStatus::On), (0, FileStatus::Removed)]
    );
}

#[test]
fn files_that_ran_at_once_are_one_run_and_repeated_runs_start_together() {
    let at = |start: i64, length: u32| file(&[format!("X work {}+{length}", 1_800_000_000_000_000 + start)]);
    let open = |gap| {
        Context::new(merge(&[("a", 1, at(0, 10)), ("b", 1, at(gap, 90)), ("c", 0, at(0, 10)), ("d", 0, at(gap, 30))]))
    };
    assert_eq!((changes(&open(5)).runs, changes(&open(5)).whole.self_weight), ([1, 1], [40e3, 100e3]));
    assert_eq!((changes(&open(60_000_000)).runs, open(60_000_000).trace.duration()), ([2, 2], 90_000));
}
