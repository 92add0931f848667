//! Profiles of minified scripts, with their source maps and without.

use analysis::{compare::diff::diff, context::Context};
use api::{
    diff::Diff,
    query::{AggregateQuery, Comparison},
    table::CodeView,
};
use pollster::block_on;

use crate::{
    native::{context, fixture, row},
    support::{code, diagnostics, merge},
};

fn changes(files: &[(&str, u8, Vec<u8>)]) -> Diff {
    let query = AggregateQuery { comparison: Some(Comparison::default()), ..AggregateQuery::default() };
    block_on(diff(&Context::new(merge(files)), &query)).unwrap()
}

/// Each function has a name, a column and a number of samples.
fn minified(functions: &[(&str, u32, usize)]) -> Vec<u8> {
    let node = |(id, (name, column, _)): (usize, &(&str, u32, usize))| serde_json::json!({"id": id + 1, "callFrame": {"functionName": name, "url": "app.js", "lineNumber": 0, "columnNumber": column}});
    let root = serde_json::json!({"id": 0, "callFrame": {"functionName": "(root)"}, "children": Vec::from_iter(1..=functions.len())});
    let nodes: Vec<_> = [root].into_iter().chain(functions.iter().enumerate().map(node)).collect();
    let samples: Vec<_> = functions.iter().enumerate().flat_map(|(id, function)| vec![id + 1; function.2]).collect();
    serde_json::json!({"nodes": nodes, "timeDeltas": vec![1000; samples.len()], "samples": samples}).to_string().into()
}

#[test]
fn a_map_gives_the_original_names_files_and_text() {
    let context = context(&["native/new-app.cpuprofile", "native/new-app.js.map"]);
    assert_eq!(["countMatches", "makeWords"].map(|name| row(&context, "samples", name)[1]), [187.0, 32.0]);
    let page = code(&context, Some("countMatches"), CodeView::Source, "samples");
    assert!(page.rows[page.landmark.unwrap() as usize].row_key.name.contains("function countMatches"));
}

#[test]
fn the_map_of_another_build_is_refused() {
    let (map, mut rng) = (fixture("native/new-app.js.map"), fastrand::Rng::with_seed(1));
    let is_refused = |_: &usize| {
        let profile = minified(&["a", "b", "c"].map(|name| (name, rng.u32(..400), 5)));
        diagnostics(&merge(&[("app.cpuprofile", 1, &profile), ("app.js.map", 1, &map)])) == ["wrong-source-map×1"]
    };
    // Three positions can be those of functions by chance.
    assert!((0..100).filter(is_refused).count() >= 95);
}

#[test]
fn each_side_of_a_comparison_has_its_own_map() {
    let side = |build: &str, side| {
        ["app.cpuprofile", "app.js.map"].map(|name| (name, side, fixture(&format!("native/{build}-{name}"))))
    };
    let diff = changes(&[side("new", 1), side("old", 0)].concat());
    let matched = diff.rows.iter().find(|row| row.row_key.name == "countMatches").unwrap();
    assert!(matched.diff_status.is_none() && diff.unmatched_script.is_none());
}

#[test]
fn without_maps_the_short_names_of_two_builds_are_not_matched() {
    let old = ("old", 0, minified(&[("a", 200, 1), ("b", 300, 70)]));
    let shifted = changes(&[("new", 1, minified(&[("a", 260, 70), ("b", 410, 1)])), old.clone()]);
    assert_eq!(shifted.unmatched_script.as_deref(), Some("app.js"));
    assert!(shifted.rows.iter().all(|row| row.diff_status.is_some()), "{:?}", shifted.rows);

    let mapped = ["app.cpuprofile", "app.js.map"].map(|name| (name, 1, fixture(&format!("native/new-{name}"))));
    assert!(changes(&[&mapped[..], std::slice::from_ref(&old)].concat()).unmatched_script.is_some());

    let same_build = changes(&[("new", 1, minified(&[("a", 200, 70), ("b", 300, 1)])), old]);
    assert!(
        same_build.unmatched_script.is_none()
            && same_build.rows.iter().any(|row| row.row_key.name == "a" && row.delta() > 60e6)
    );
}

#[test]
fn a_function_is_named_by_its_keyword_where_its_name_has_no_mapping() {
    // For `a=function(){},b.walk=function(){}`, with mappings at each `function`.
    let map = r#"{"version":3,"sources":["lib.js"],"sourcesContent":["function clone() {}\np.walk = function() {}"],"names":[],"mappings":"EAAA,oBACS"}"#;
    let trace =
        merge(&[("app.cpuprofile", 1, minified(&[("a", 10, 7), ("b.walk", 30, 5)])), ("app.js.map", 1, map.into())]);
    let context = Context::new(trace);
    assert_eq!(["clone", "walk"].map(|name| row(&context, "samples", name)[1]), [7.0, 5.0]);
}
