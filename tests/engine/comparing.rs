//! Comparisons, against the tables of each side alone.

mod runs;

use std::collections::BTreeMap;

use spanloom::{
    analysis::{
        Analyzer, Changes, Comparison, Extent, FlameRequest, Form, Function, Inquiry, Lens, ListRequest, Listing,
        Novelty, Refusal, Scale, Transform, Unfolding, outline,
    },
    model::{Interval, Placement, Presence},
    view::{
        changes::{ChangeOrder, headline, markdown, reason},
        link::Link,
        state::{Panel, SavedView},
    },
};

use crate::{generate::*, support::*};

fn compared(mut request: ListRequest, form: Form, scale: Scale) -> ListRequest {
    request.inquiry.comparison = Some(Comparison { form, scale, ..Comparison::default() });
    request
}

fn pair(before: impl AsRef<[u8]>, after: impl AsRef<[u8]>) -> Analyzer {
    Analyzer::new(merge(&[("after", 1, after.as_ref()), ("before", 0, before.as_ref())]))
}

fn by_name(analyzer: &Analyzer, request: &ListRequest) -> BTreeMap<String, Vec<f64>> {
    let rows = lines(analyzer, request).into_iter().filter(|it| it.depth == 0);
    rows.map(|it| (it.heading.name.clone(), numbers(&it))).collect()
}

fn table_as(analyzer: &Analyzer, form: Form, scale: Scale) -> Vec<String> {
    listed(analyzer, &compared(table_of(Lens::default(), ""), form, scale))
}

fn changes(analyzer: &Analyzer) -> Changes {
    complete(analyzer.changes(&Inquiry { comparison: Some(Comparison::default()), ..Inquiry::default() })).unwrap()
}

#[test]
fn each_side_has_the_values_that_it_has_alone_and_swapping_negates() {
    for seed in 0..20 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let texts =
            [20, 150].map(|count| call_tree(&mut rng, count)).map(|calls| file(&shuffled_events(&mut rng, &calls)));
        let chain = vec![Function { name: "f1".into(), place: None }];
        let focused = Lens { transforms: vec![Transform::Focus(chain[0].clone())], ..Lens::default() };
        for lens in [Lens::default(), filtered("dur > 8us"), focused] {
            for (by, listing) in [
                ("", Listing::Table(String::new())),
                ("thread", Listing::Table(String::new())),
                ("duration", Listing::Table(String::new())),
                ("", Listing::Tree(Unfolding::new(false))),
                ("", Listing::Tree(Unfolding::new(true))),
                ("", Listing::Callers(chain.clone())),
                ("", Listing::Callees(chain.clone())),
            ] {
                let request = request(lens.clone(), by, listing);
                let alone = texts.each_ref().map(|text| by_name(&Analyzer::new(open(text)), &request));
                let of = |[a, b]: [usize; 2], form| {
                    by_name(&pair(&texts[a], &texts[b]), &compared(request.clone(), form, Scale::Sum))
                };
                let both = of([0, 1], Form::Absolute);
                for (side, (name, expected)) in
                    alone.iter().enumerate().flat_map(|(side, rows)| rows.iter().map(move |it| (side, it)))
                {
                    assert_eq!(
                        &[0, 2, 4].map(|column| both[name][column + side])[..],
                        expected,
                        "{seed} {name} {request:?}"
                    );
                }
                let (forth, back) = (of([0, 1], Form::Delta), of([1, 0], Form::Delta));
                for (name, values) in &both {
                    let deltas = |rows: &BTreeMap<String, Vec<f64>>| [1, 3, 5].map(|column| rows[name][column]);
                    assert_eq!(deltas(&forth), [1, 3, 5].map(|it| values[it] - values[it - 1]));
                    assert_eq!(deltas(&back).map(|it| -it), deltas(&forth));
                }
                assert!(of([1, 1], Form::Delta).values().all(|it| [it[1], it[3], it[5]] == [0.0; 3]));
            }
        }
    }
}

#[test]
fn ratios_scales_and_rows_on_one_side() {
    let analyzer = pair("main;old 30\nmain;same 10\n", "main;new 60\nmain;same 20\n");
    let ratios = ["new 0 inf 0 inf 0 inf", "same 10 2 10 2 10 2", "main 0 1 0 1 40 2", "old 30 0 30 0 30 0"];
    assert_eq!(table_as(&analyzer, Form::Ratio, Scale::Sum), ratios);
    let marks = lines(&analyzer, &compared(table_of(Lens::default(), ""), Form::Ratio, Scale::Sum));
    assert_eq!(
        Vec::from_iter(marks.iter().map(|it| it.novelty)),
        [Some(Novelty::New), None, None, Some(Novelty::Gone)]
    );
    assert!(table_as(&analyzer, Form::Delta, Scale::ByTotal).contains(&"same 10 10 10 0 10 0".into()));
    let csv = complete(analyzer.csv(&compared(table_of(Lens::default(), ""), Form::Ratio, Scale::Sum))).unwrap();
    assert!(csv.contains(r#""Self, baseline","Self ×""#) && csv.contains(">99.999"), "{csv}");
    assert_eq!(listed(&analyzer, &table_of(Lens::default(), ""))[0], "new 60 60 60");
    assert_eq!(outline(&analyzer.trace).summary.metrics[0].total, 80.0);

    let calls = pair(file(&["X f 0+10"]), file(&["X f 0+20", "X f 30+40"]));
    assert_eq!(table_as(&calls, Form::Delta, Scale::PerCall), ["f 1 1 10000 20000 10000 20000"]);
    let runs =
        Analyzer::new(merge(&[("a", 0, "m;f 10\n"), ("b", 0, "m;f 20\n"), ("c", 1, "m;f 18\n"), ("d", 2, "m;f 5\n")]));
    assert_eq!(table_as(&runs, Form::Delta, Scale::PerRun)[0], "f 15 3 -10 15 3 -10 15 3 -10");
}

#[test]
fn names_match_across_addresses_hashes_and_moved_code() {
    let analyzer = pair(
        "m;poll::h0123456789abcdef 3\nm;<cb at 0x7f00aa> 4\nm;v1 1\n",
        "m;poll::hfedcba9876543210 5\nm;<cb at 0x7f11bb> 4\nm;<cb at 0x7f22cc> 3\nm;v2 1\n",
    );
    let rows = by_name(&analyzer, &compared(table_of(Lens::default(), ""), Form::Absolute, Scale::Sum));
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
    let rows = lines(&moved, &compared(table_of(Lens::default(), ""), Form::Delta, Scale::Sum));
    assert_eq!((rows.len(), rows.iter().all(|it| numbers(it)[3] == 0.0)), (3, true));
}

#[test]
fn two_ranges_or_two_queries_of_one_trace() {
    let with = |lens, pinned| {
        let mut request = table_of(lens, "name");
        request.inquiry.comparison =
            Some(Comparison { pinned: vec![pinned], form: Form::Absolute, ..Comparison::default() });
        request
    };
    let range = |start: i64| Some(Interval { start: start * 1000, end: (start + 100) * 1000 });
    let request = with(Lens { range: range(100), ..Lens::default() }, Extent { range: range(0), episodes: Vec::new() });
    let analyzer = Analyzer::new(trace(&["X step 0+30", "X step 100+80", "X gc 110+50"]));
    assert_eq!(listed(&analyzer, &request), ["gc 0 1 0 50000 0 50000", "step 1 1 30000 30000 30000 80000"]);

    let request =
        with(Lens { episodes: vec![(1, 2)], ..Lens::default() }, Extent { range: None, episodes: vec![(2, 2)] });
    assert_eq!(
        by_name(&Analyzer::new(crate::queries::two_queries()), &request)["algebra.join"][..4],
        [1.0, 2.0, 3e5, 6e5]
    );
}

#[test]
fn the_flame_graph_has_room_for_what_is_gone() {
    let inquiry = Inquiry { comparison: Some(Comparison::default()), ..Inquiry::default() };
    let request = FlameRequest {
        inquiry,
        is_inverted: false,
        zoom: vec![],
        least_share: 0.0,
        most_rows: 9,
        search: String::new(),
        waits: None,
    };
    let flame = complete(pair("m;old 40\nm;f 10\n", "m;new 20\nm;f 30\n").flame(&request)).unwrap();
    let mut boxes = Vec::from_iter(
        flame.boxes[2..]
            .iter()
            .map(|it| format!("{} {} {:.2}", flame.headings[it.heading as usize].name, it.width, it.change())),
    );
    boxes.sort();
    assert_eq!(boxes, ["f 0.4 0.67", "new 0.2 1.00", "old 0.4 -1.00"]);
}

#[test]
fn what_changed_says_whether_calls_became_more_or_slower() {
    let analyzer = pair(
        file(&["X more 0+10", "X slower 100+10", "X same 300+5", "X a|`b 400+3"]),
        file(&["X more 0+10", "X more 20+10", "X more 40+10", "X slower 100+90", "X same 300+5"]),
    );
    let changes = changes(&analyzer);
    let rows = Vec::from_iter(changes.rows.iter().map(|it| format!("{}: {}", it.heading.name, reason(it, &changes))));
    assert_eq!(
        rows,
        ["slower: slower calls: mean self 10.0 µs → 90.0 µs", "more: more calls: 1 → 3", "a|`b: gone · 1 call"]
    );
    assert_eq!(changes.rows.iter().map(|it| it.delta()).sum::<f64>(), changes.whole.delta());
    assert_eq!(headline(&changes), "In all, wall went from 28.0 µs to 125 µs (+97.0 µs, +346%).");
    assert!(
        markdown("b against a", &changes, ChangeOrder::default(), 9)
            .ends_with("| `` a\\|`b `` | 3.00 µs | 0 ns | −3.00 µs | −100% | gone · 1 call |\n")
    );

    let inquiry = Inquiry { comparison: Some(Comparison::default()), ..Inquiry::default() };
    let histogram = complete(analyzer.histogram(&inquiry, &Function { name: "slower".into(), place: None }.into()));
    let filled = |side: &spanloom::analysis::Distribution| side.bins.iter().position(|it| it.count > 0).unwrap();
    let sides = histogram.unwrap().unwrap().sides;
    assert_eq!([filled(&sides[0]), filled(&sides[1])], [0, sides[0].bins.len() - 1]);
}

#[test]
fn with_several_runs_a_change_within_the_noise_is_marked() {
    let run = |side, noisy: u32, real: u32| ("run", side, format!("m;noisy {noisy}\nm;real {real}\n"));
    let runs = [run(0, 100, 50), run(0, 200, 51), run(0, 150, 49), run(1, 110, 60), run(1, 240, 61), run(1, 160, 59)];
    let rows = changes(&Analyzer::new(merge(&runs))).rows;
    let shown = Vec::from_iter(rows.iter().map(|it| (&*it.heading.name, it.own, it.deviation[0], it.is_noise())));
    assert_eq!(shown, [("real", [50.0, 60.0], Some(1.0), false), ("noisy", [150.0, 170.0], Some(50.0), true)]);
}

/// Never change it: it stands for the links that users hold.
const VERSION_1: &str = include_str!("../fixtures/view-1-sides.txt");

#[test]
fn a_view_of_several_files_in_version_1_opens_whole() {
    let text = crate::queries::two_queries_as_text();
    let outline = outline(&merge(&[("a", 1, &text), ("b c", 1, &text), ("b c", 1, &text), ("a", 0, &text)]));
    let initial = crate::first_views::first_view_of_version_1(&outline);
    assert_eq!((initial.panel, initial.comparison.scale), (Panel::Changes, Scale::PerRun));
    let pinned = vec![
        Extent { range: Some(Interval { start: 5, end: 90 }), episodes: Vec::new() },
        Extent { range: None, episodes: vec![(1, 1), (3, 4)] },
    ];
    let mut view = SavedView {
        comparison: Comparison { pinned, focus: Some(1), form: Form::Ratio, scale: Scale::ByTotal, is_exact: false },
        breakdown: "Templates".into(),
        panel: Panel::Files,
        ..initial
    };
    view.placements[1].presence = Presence::Off;
    view.placements[2] = Placement { shift: -1500, ..Placement::on(2) };
    view.table_order.side = Some(0);
    view.arrangement.pinned = vec![outline.groups.last().unwrap().tracks[0].id];
    crate::first_views::assert_opens_as(VERSION_1, &view, &outline);

    let link = Link::parse("#url=a.json&with=b%26c.json&with=d&baseline=e&baseline=f&against=g");
    assert_eq!((&link.with, &link.baseline), (&vec!["b&c.json".into(), "d".into()], &vec!["e".into(), "f".into()]));
    assert_eq!(Link::parse(&link.fragment()), link);
}

#[test]
fn a_trace_against_itself_has_no_changes_under_a_filter_or_a_transform() {
    let text = file(&["X parent 0+10", "X child 2+5"]);
    let comparison = Some(Comparison { scale: Scale::ByTotal, ..Comparison::default() });
    let inquiry = Inquiry { lens: filtered(r#"name == "parent""#), comparison, ..Inquiry::default() };
    assert_eq!(complete(pair(&text, &text).changes(&inquiry)).unwrap().rows, []);

    let stacks = "init (a.py:1) 3\ninit (b.py:1) 4\n";
    let analyzer = pair(stacks, stacks);
    let first = lines(&analyzer, &compared(table_of(Lens::default(), ""), Form::Delta, Scale::Sum)).remove(0);
    let lens = Lens { transforms: vec![Transform::Drop(first.heading.function.unwrap())], ..Lens::default() };
    let inquiry = Inquiry { lens, comparison: Some(Comparison::default()), ..Inquiry::default() };
    assert_eq!(complete(analyzer.changes(&inquiry)).unwrap().whole.own, [4.0, 4.0]);
}

#[test]
fn what_cannot_be_compared_is_refused() {
    let inquiry = Inquiry { comparison: Some(Comparison::default()), ..Inquiry::default() };
    let unlike = pair("main;work 3\n", file(&["X main 0+10"]));
    let refusal = Refusal::NotMeasured("Baseline".into(), "wall".into());
    assert_eq!(complete(unlike.changes(&inquiry)), Err(refusal.clone()));
    assert_eq!(
        complete(unlike.list(&compared(table_of(Lens::default(), ""), Form::Delta, Scale::Sum))).err(),
        Some(refusal)
    );
    let of_formula = Inquiry { measures: vec!["samples / samples".into()], ..inquiry };
    assert_eq!(complete(pair("a;b 3\n", "a;b 4\n").changes(&of_formula)), Err(Refusal::NoSum));
}

#[test]
fn the_baseline_that_was_given_goes_even_after_a_swap() {
    let trace = pair(file(&["X a 0+1"]), file(&["X a 0+2"])).trace;
    let mut swapped = [Placement::on(0), Placement::on(1)];
    spanloom::model::drop_baseline(&trace.members, &mut swapped);
    assert_eq!(swapped.map(|it| (it.side, it.presence)), [(1, Presence::On), (0, Presence::Removed)]);
}

#[test]
fn files_that_ran_at_once_are_one_run_and_repeated_runs_start_together() {
    let at = |start: i64, length: u32| file(&[format!("X work {}+{length}", 1_800_000_000_000_000 + start)]);
    let open = |gap| {
        Analyzer::new(merge(&[("a", 1, at(0, 10)), ("b", 1, at(gap, 90)), ("c", 0, at(0, 10)), ("d", 0, at(gap, 30))]))
    };
    assert_eq!((changes(&open(5)).runs, changes(&open(5)).whole.own), ([1, 1], [40e3, 100e3]));
    assert_eq!((changes(&open(60_000_000)).runs, open(60_000_000).trace.duration()), ([2, 2], 90_000));
}
