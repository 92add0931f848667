//! What changed between several runs, names with step numbers, and values per call.

use analysis::{compare::diff::diff, context::Context, tables::page::table_page};
use api::{
    diff::Diff,
    query::{AggregateQuery, Comparison, DiffMode, Extent, Function, Normalization, Scope, Transform},
    table::{Cell, TableKind, TableRequest},
    trace::Interval,
};
use pollster::block_on;
use view::diff::{
    headline,
    order::{DiffColumn, DiffOrder},
    reason,
};

use crate::support::*;

fn compared(before: &[impl AsRef<[u8]>], after: &[impl AsRef<[u8]>]) -> Context {
    let before = before.iter().map(|run| ("before", 0, run.as_ref()));
    Context::new(merge(&Vec::from_iter(before.chain(after.iter().map(|run| ("after", 1, run.as_ref()))))))
}

fn query(scope: Scope, scale: Normalization) -> AggregateQuery {
    let comparison = Some(Comparison { mode: DiffMode::Absolute, normalization: scale, ..Comparison::default() });
    AggregateQuery { scope, comparison, ..AggregateQuery::default() }
}

fn changes(context: &Context) -> Diff {
    block_on(diff(context, &query(Scope::default(), Normalization::Sum))).unwrap()
}

fn described(changes: &Diff) -> Vec<String> {
    changes.rows.iter().map(|row| format!("{} {:?} {:?}", row.row_key.name, row.self_weight, row.diff_status)).collect()
}

#[test]
fn a_doubling_is_never_called_noise() {
    let runs = |weights: [u32; 3]| weights.map(|weight| format!("f {weight}\ng 500\n"));
    let verdict = |before, after| {
        let changes = changes(&compared(&runs(before), &runs(after)));
        (changes.rows[0].is_significant(), reason(&changes.rows[0], &changes))
    };
    assert_eq!(verdict([100, 104, 96], [200, 208, 192]), (true, String::new()));
    assert_eq!(verdict([10, 100, 190], [20, 200, 380]), (false, "too few runs to tell".into()));
    assert_eq!(verdict([100, 120, 80], [105, 125, 85]), (false, "within the noise".into()));
}

/// Recorded with Node.js on a busy machine. The program does twice the work in the new runs.
#[test]
fn three_noisy_runs_a_side_are_too_few_to_tell() {
    let read = |side: &str| {
        [1, 2, 3].map(|run| std::fs::read(format!("tests/fixtures/runs/{side}{run}.cpuprofile.gz")).unwrap())
    };
    let (base, new) = (read("base"), read("new"));
    let doubled = changes(&compared(&base, &new));
    let top = &doubled.rows[0];
    assert_eq!((&*top.row_key.name, &*reason(top, &doubled)), ("u", "too few runs to tell"));
    // scipy gives 0.0485: significant alone, but not as one of 46 rows.
    assert!((top.p_value.unwrap() - 0.0485).abs() < 0.001, "{top:?}");
    assert!(headline(&doubled).contains("too few runs to tell"));

    assert_eq!(changes(&compared(&base, &base)).rows, []);
    for alone in 0..3 {
        let others = [&base[(alone + 1) % 3], &base[(alone + 2) % 3]];
        let rows = changes(&compared(&others, &[&base[alone]])).rows;
        assert_eq!(rows.iter().find(|row| row.is_significant()), None);
    }
}

#[test]
fn among_many_unchanged_functions_only_the_changed_one_is_significant() {
    let mut rng = fastrand::Rng::with_seed(4);
    let mut runs = |changed: u32| {
        [(); 5].map(|()| {
            let common = (0..300).map(|number| format!("f{number} {}\n", 900 + rng.u32(..100) + rng.u32(..100)));
            let mut text: String = common.collect();
            // Some of these are caught once in every run of one side, and never in the other.
            text.extend((0..1000).filter(|_| rng.bool()).map(|number| format!("rare{number} 1\n")));
            text + &format!("changed {}\n", changed + rng.u32(..50))
        })
    };
    let rows = changes(&compared(&runs(1000), &runs(2000))).rows;
    let significant = rows.iter().filter(|row| row.is_significant());
    assert_eq!(Vec::from_iter(significant.map(|row| &*row.row_key.name)), ["changed"]);
    assert!(rows.iter().filter(|row| !row.may_be_chance()).count() > 5, "without a correction, more would pass");
}

#[test]
fn slower_functions_come_before_faster_ones_and_columns_sort() {
    let rows = changes(&compared(&["a 10\nB 100\nc 50\nd 9\n"], &["a 30\nB 10\nc 80\nd 4\n"])).rows;
    let names = |order: DiffOrder| String::from_iter(order.sorted(&rows).iter().map(|row| &*row.row_key.name));
    assert_eq!(names(DiffOrder::default()), "caBd");
    use DiffColumn::*;
    let first_clicks =
        [Name, Before, After, Delta, Percent, Size].map(|column| DiffOrder::default().after_click_on(column));
    assert_eq!(first_clicks.map(names), ["aBcd", "Bcad", "caBd", "cadB", "acdB", "Bcad"]);
    assert_eq!(names(DiffOrder::Descending(Delta).after_click_on(Delta)), "Bdac");
}

#[test]
fn steps_match_across_files_and_their_row_filters_both_sides() {
    let context = compared(
        &[file(&["X ProfilerStep#551 0+10", "X job#1 20+1", "X job#2 30+2", "X conv1 40+4"])],
        &[file(&["X ProfilerStep#552 0+30", "X job#1 40+2", "X job#2 50+2", "X conv2 60+3"])],
    );
    let all = changes(&context);
    let steps = "ProfilerStep#… [10000.0, 30000.0] None";
    assert_eq!(
        described(&all),
        [steps, "conv1 [4000.0, 0.0] Some(Gone)", "conv2 [0.0, 3000.0] Some(New)", "job#1 [1000.0, 2000.0] None"]
    );
    let row_key = &all.rows[0].row_key;
    let focused = Scope { transforms: vec![Transform::Focus(row_key.function.clone().unwrap())], ..Scope::default() };
    for scope in [filtered(&row_key.test), focused] {
        assert_eq!(described(&block_on(diff(&context, &query(scope, Normalization::Sum))).unwrap()), [steps]);
    }
}

#[test]
fn steps_match_across_two_ranges_of_one_trace() {
    let context = Context::new(trace(&["X ProfilerStep#551 0+10", "X ProfilerStep#552 100+30"]));
    let range = |start: i64| Some(Interval { start, end: start + 100_000 });
    let mut inquiry = query(Scope { range: range(100_000), ..Scope::default() }, Normalization::Sum);
    inquiry.comparison.as_mut().unwrap().pinned = vec![Extent { range: range(0), jobs: Vec::new() }];
    assert_eq!(described(&block_on(diff(&context, &inquiry)).unwrap()), ["ProfilerStep#… [10000.0, 30000.0] None"]);
    // A slice that is picked on the timeline has its own name.
    let table_kind = TableKind::Callees(vec![Function { name: "ProfilerStep#552".into(), location: None }]);
    let request = TableRequest { query: inquiry, ..request(Scope::default(), "", table_kind) };
    assert_eq!(listed(&context, &request), ["(self) 0 0 0 0 10000 30000"]);
    assert_eq!(lines(&context, &table_of(Scope::default(), "")).len(), 2);
}

#[test]
fn per_call_divides_self_in_callees_by_the_calls_of_the_function() {
    let run = |length: u32| {
        let calls = (0..4).map(|call| format!("X f {}+{length}", 100 * call));
        file(&Vec::from_iter(calls.chain(["X g 1+8".into()])))
    };
    let (context, inquiry) = (compared(&[run(10)], &[run(20)]), query(Scope::default(), Normalization::PerCall));
    let table_kind = TableKind::Callees(vec![Function { name: "f".into(), location: None }]);
    let request = TableRequest { query: inquiry.clone(), ..request(Scope::default(), "", table_kind) };
    assert_eq!(listed(&context, &request), ["(self) 0 0 0 0 8000 18000", "g 1 1 0 0 8000 8000"]);
    let part = block_on(table_page(&context, &request)).unwrap();
    assert_eq!(part.totals.unwrap()[4..], [10e3, 20e3].map(Cell::Number));
    assert_eq!(part.columns[4].title, "Total per call, baseline");
    assert_eq!(described(&block_on(diff(&context, &inquiry)).unwrap()), ["f [8000.0, 18000.0] None"]);
}

#[test]
fn per_call_leaves_samples_alone() {
    let request =
        TableRequest { query: query(Scope::default(), Normalization::PerCall), ..table_of(Scope::default(), "") };
    assert_eq!(listed(&compared(&["f 10\n"], &["f 30\n", "f 50\n"]), &request), ["f 10 80 10 40 10 40"]);
}

#[test]
fn the_all_row_sums_only_what_a_search_lists() {
    let context = Context::new(open("main;parse;parse_int 3\nmain;parse;read 4\nmain;parse 1\nmain;draw 20\n"));
    let all = |by, search: &str| {
        let request = request(Scope::default(), by, TableKind::Table(search.into()));
        block_on(table_page(&context, &request)).unwrap().totals.unwrap()[1..].to_vec()
    };
    assert_eq!(all("", "parse"), [4.0, 8.0].map(Cell::Number));
    assert_eq!(all("stack", "parse"), [8.0, 8.0].map(Cell::Number));
    assert_eq!(all("", ""), [28.0, 28.0].map(Cell::Number));
}
