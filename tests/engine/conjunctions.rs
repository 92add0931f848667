//! Narrowing a filter by a further test, and the errors of function calls.

use std::collections::BTreeSet;

use analysis::{context::Context, tables::page::table_page};
use api::expr::{filter_tests, narrow, narrow_replacing, range_pattern_of};
use pollster::block_on;

use crate::support::*;

#[test]
fn brackets_are_added_only_where_the_syntax_needs_them() {
    for (filter, test, narrowed) in [
        ("", "a || b", "a || b"),
        ("a or b", " ", "a or b"),
        ("(a)or(b)", "c", "((a)or(b)) && c"),
        ("a\tOR\nb", "c", "(a\tOR\nb) && c"),
        ("a ? b : c", "d || e", "(a ? b : c) && (d || e)"),
        (r#"name ~ "é or b||c?""#, "d", r#"name ~ "é or b||c?" && d"#),
        ("(a || b) && not c", "d", "(a || b) && not c && d"),
        ("a and b", "b", "a and b"),
        ("a) || (b", "c", "a) || (b && c"),
    ] {
        assert_eq!(narrow(filter, test), narrowed);
    }
}

#[test]
fn a_test_is_replaced_and_the_others_stay() {
    let filter = r#"name == "é && x" and thrid  in Range('1-2') && !(THRID IN RANGE("2"))"#;
    let patterns = Vec::from_iter(filter_tests(filter).iter().map(|test| range_pattern_of(test, "THRID")));
    assert_eq!(patterns, [None, Some("1-2".into()), None]);
    let is_replaced = |test: &str| range_pattern_of(test, "THRID").is_some();
    assert_eq!(narrow_replacing(filter, is_replaced, "a"), r#"name == "é && x" && !(THRID IN RANGE("2")) && a"#);
    assert_eq!(narrow_replacing(r#"THRID IN RANGE("1")"#, is_replaced, ""), "");
}

fn random_filter(rng: &mut fastrand::Rng, depth: u32) -> String {
    let kind = if depth == 0 { 0 } else { rng.u8(..8) };
    if kind == 0 {
        return format!("(dur / 1us & {})", 1 << rng.u8(..4));
    }
    let [a, b, c] = [(); 3].map(|()| random_filter(rng, depth - 1));
    match kind {
        1 => format!("{a}||{b}"),
        2 => format!("({a})or({b})"),
        3 => format!("{a} && {b}"),
        4 => format!("({a})AND({b})"),
        5 => format!("{a} ? {b} : {c}"),
        6 => format!("not {a}"),
        _ => format!("!({a})"),
    }
}

#[test]
fn a_narrowed_filter_keeps_what_both_keep() {
    let events = Vec::from_iter((1..=16).map(|length| format!("X f{length} {}+{length}", 100 * length)));
    let (context, mut rng) = (Context::new(trace(&events)), fastrand::Rng::with_seed(1));
    let kept = |filter: &str| {
        BTreeSet::from_iter(lines(&context, &table_of(filtered(filter), "")).into_iter().map(|row| row.row_key.name))
    };
    for _ in 0..300 {
        let [filter, test] = [2, 2].map(|depth| random_filter(&mut rng, depth));
        assert_eq!(kept(&narrow(&filter, &test)), &kept(&filter) & &kept(&test), "{filter} and {test}");
    }
}

#[test]
fn an_unknown_function_is_named_whatever_its_arguments() {
    let context = Context::new(trace(&["X f 0+1"]));
    for (filter, message) in [
        ("between(dur, 1, 2)", "There is no function “between”."),
        ("now()", "There is no function “now”."),
        ("contains(nmae, 1)", "There is no function “contains”."),
        ("has(dur, 1, 2)", "“has” takes 1 argument, not 3."),
        ("or_else(dur)", "“or_else” takes 2 arguments, not 1."),
        ("dur > 1,5ms", "A number has no commas"),
    ] {
        let error = block_on(table_page(&context, &table_of(filtered(filter), ""))).unwrap_err().to_string();
        assert!(error.contains(message), "{filter}: {error}");
    }
}
