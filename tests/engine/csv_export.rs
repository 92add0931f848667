//! A CSV says what its table does.

use analysis::{compare::diff::diff, context::Context};
use api::{
    query::{Comparison, Normalization, Scope},
    table::{Column, SortOrder, TableKind, TableRequest},
};
use pollster::block_on;
use view::diff::{markdown, order::DiffOrder};

use crate::support::*;

fn records(context: &Context, request: &TableRequest) -> Vec<Vec<String>> {
    let text = table_csv(context, request).unwrap();
    let mut reader = csv::ReaderBuilder::new().has_headers(false).from_reader(text.as_bytes());
    reader.records().map(|record| record.unwrap().iter().map(String::from).collect()).collect()
}

#[test]
fn each_event_has_its_own_args_in_any_order() {
    let padding = "x".repeat(60);
    let event = |n: u32| format!(r#"X e{n} {}+{} "args":{{"n":{n},"pad":"{padding}"}}"#, 100 * n, 1 + n * 37 % 90);
    let context = Context::new(trace(&Vec::from_iter((0..5000).map(event))));
    let mut request = request(Scope::default(), "", TableKind::Events(String::new()));
    (request.columns, request.order) = (vec![Column::Total(0)], SortOrder::largest(Column::Total(0)));
    let records = records(&context, &request);
    assert_eq!((records.len(), &records[0][..]), (5001, &["Name", "Detail", "Duration (ns)"].map(String::from)[..]));
    for record in &records[1..] {
        assert!(record[1].starts_with(&format!("n: {} · pad: ", &record[0][1..])), "{record:?}");
    }
}

#[test]
fn a_tag_on_a_late_row_gives_every_row_the_column() {
    let events = (0..4500).map(|n| format!("X f{n} {}+5", 10 * n)).chain(["B stuck 44994".into()]);
    let context = Context::new(trace(&Vec::from_iter(events)));
    let records = records(&context, &table_of(Scope::default(), "name"));
    let tags: Vec<_> = records.iter().map(|record| &*record[5]).filter(|tags| !tags.is_empty()).collect();
    assert_eq!((records.len(), tags), (4502, vec!["Tags", "1 unfinished"]));
}

#[test]
fn a_comparison_says_per_call_and_what_is_new_or_gone() {
    let [before, after] = ["old", "young"].map(|name| file(&["X both 0+10".into(), format!("X {name} 20+5")]));
    let context = Context::new(merge(&[("before", 0, before), ("after", 1, after)]));
    let mut request = table_of(Scope::default(), "name");
    (request.columns, request.order) = (vec![Column::SelfWeight(0)], SortOrder::smallest(Column::Name));
    request.query.comparison = Some(Comparison { normalization: Normalization::PerCall, ..Comparison::default() });
    let records = records(&context, &request);
    assert_eq!(records[0][2], "Self per call, baseline (ns)");
    let tags: Vec<_> = records.iter().map(|record| [&*record[0], &record[4]]).collect();
    assert_eq!(tags, [["Name", "Tags"], ["both", ""], ["old", "gone"], ["young", "new"]]);

    let text = markdown("runs", &block_on(diff(&context, &request.query)).unwrap(), DiffOrder::default(), 20);
    assert!(
        text.contains("| Function | Self per call, baseline | Self per call, current | Change | % | Reason |"),
        "{text}"
    );
}

#[test]
fn a_bucket_is_named_by_its_range() {
    let context = Context::new(trace(&["X a 0+30"]));
    let name = &records(&context, &table_of(Scope::default(), "duration"))[1][0];
    assert!(name.contains(" to ") && name.contains("µs"), "{name}");
}
