//! The requests of a distributed trace: their list, their latencies and their waterfalls, and OTLP as protobuf.

use std::rc::Rc;

use analysis::context::Context;
use api::{
    findings::{FindingsRequest, Rule},
    query::{BY_LABEL, DiffStatus, Scope},
    requests::{LatencyRequest, RequestFilter},
    table::{Cell, Column, SortOrder, TableKind, TableRequest, TableRow},
};
use itertools::Itertools;

use crate::{
    files::zstd,
    support::{ask, diagnostics, everything, filtered, listed, numbers, open, request, table_of},
};

const JSON: &str = include_str!("../fixtures/formats/otel.otlp.json");
const PROTOBUF: &[u8] = include_bytes!("../fixtures/formats/otel.otlp.pb");

fn shop() -> Rc<Context> {
    Rc::new(Context::new(open(include_bytes!("../../assets/examples/shop.otlp.pb.gz"))))
}

fn rows(context: &Rc<Context>, scope: Scope, kind: TableKind) -> Vec<TableRow> {
    ask(context, TableRequest { order: SortOrder::largest(Column::Other(1)), ..request(scope, "", kind) }).unwrap().rows
}

/// Each span is its trace, its id, its parent's, its name, its start and its end in milliseconds.
fn spans(all: &[(u32, u32, u32, &str, u64, u64)]) -> Rc<Context> {
    let span = |&(trace, id, parent, name, start, end): &(u32, u32, u32, &str, u64, u64)| {
        format!(
            r#"{{"traceId":"{trace}","id":"{id}","parentId":"{parent}","name":"{name}","timestamp":{},"duration":{},"localEndpoint":{{"serviceName":"s"}}}}"#,
            1000 * (start + 1),
            1000 * (end - start)
        )
    };
    Rc::new(Context::new(open(format!("[{}]", all.iter().map(span).join(",")))))
}

#[test]
fn protobuf_gives_what_json_does_bare_and_in_the_collectors_framing() {
    let framed = |message: &[u8]| [&(message.len() as u32).to_be_bytes(), message].concat().repeat(2);

    // The fixture's ids are short, and protobuf's have a fixed length.
    let json = [("ab", 32), ("01", 16), ("02", 16)]
        .iter()
        .fold(JSON.to_owned(), |text, (id, len)| text.replace(&format!("\"{id}\""), &format!("\"{id:0>len$}\"")));
    let expected = everything(&open(&json));
    for file in [PROTOBUF.to_vec(), framed(PROTOBUF), framed(&zstd(PROTOBUF)), framed(&zstd(json.as_bytes()))] {
        assert_eq!(everything(&open(file)), expected);
    }
    assert!(diagnostics(&open(&PROTOBUF[..PROTOBUF.len() - 3])).contains(&"cut-short×1".into()));
}

#[test]
fn endpoints_have_the_percentiles_of_their_requests() {
    let all = (1..=200).map(|number| {
        (number, 1, 0, if number <= 100 { "get /users/17" } else { "get /users/9/cart" }, 0, u64::from(number))
    });
    let context = spans(&all.collect::<Vec<_>>());
    let mut endpoints = rows(&context, Scope::default(), TableKind::Endpoints);
    endpoints.sort_by(|a, b| a.row_key.name.cmp(&b.row_key.name));
    assert_eq!(
        (&*endpoints[0].row_key.name, numbers(&endpoints[0])),
        ("get /users/{id}", vec![100.0, 0.0, 50e6, 95e6, 99e6, 100e6])
    );

    let endpoint = Some(endpoints[1].row_key.id);
    let bins = ask(&context, LatencyRequest { scope: Scope::default(), endpoint, has_errors: false }).bins;
    assert_eq!(bins.iter().map(|bin| bin.count).sum::<u64>(), 100);
    for bin in bins {
        let filter = RequestFilter { endpoint, durations: Some(bin.extremes), has_errors: false };
        assert_eq!(rows(&context, Scope::default(), TableKind::Requests(filter)).len() as u64, bin.count);
    }
}

#[test]
fn a_request_is_listed_if_any_of_its_spans_passes() {
    let (context, all) = (shop(), TableKind::Requests(RequestFilter::default()));
    assert_eq!(rows(&context, Scope::default(), all.clone()).len(), 96);
    let with_tax = rows(&context, filtered(r#"service == "tax""#), all);
    assert!(
        with_tax.len() == 12
            && with_tax.iter().all(|row| row.row_key.name == "POST /checkout" && numbers(row)[2] == 7.0)
    );
    let failed = rows(
        &context,
        Scope::default(),
        TableKind::Requests(RequestFilter { has_errors: true, ..RequestFilter::default() }),
    );
    assert!(matches!(&failed[..], [only] if numbers(only)[3] == 1.0));
}

#[test]
fn statements_and_urls_are_grouped_without_their_literals() {
    let labels = listed(&shop(), &table_of(Scope::default(), BY_LABEL));
    for start in ["SELECT * FROM items WHERE order_id = ? 288 ", "GET http://orders/users/{id}/orders 12 "] {
        assert!(labels.iter().any(|row| row.starts_with(start)), "{labels:?}");
    }
}

const TWO_REQUESTS: [(u32, u32, u32, &str, u64, u64); 9] = [
    (1, 1, 0, "root", 0, 100),
    (1, 2, 1, "slow", 10, 80),
    (1, 3, 1, "fast", 5, 30),
    (1, 4, 2, "query", 20, 60),
    (2, 1, 0, "root", 10, 210),
    (2, 2, 1, "fast", 15, 40),
    (2, 3, 1, "retry", 40, 100),
    (2, 4, 1, "slow", 110, 200),
    (2, 5, 4, "query", 120, 160),
];

fn waterfall(numbers: &[u32], folded: &[u64]) -> Vec<TableRow> {
    rows(&spans(&TWO_REQUESTS), Scope::default(), TableKind::Waterfall(numbers.into(), folded.into()))
}

fn outline(rows: &[TableRow]) -> Vec<String> {
    let line = |row: &TableRow| {
        format!(
            "{}{} {}",
            ".".repeat(row.depth as usize),
            row.row_key.name,
            numbers(row)[..3].iter().map(|time| time / 1e6).join(" ")
        )
    };
    rows.iter().map(line).collect()
}

#[test]
fn a_waterfall_has_one_request_with_its_critical_path() {
    let rows = waterfall(&[1], &[]);
    assert_eq!(outline(&rows), ["root 0 100 30", ".fast 5 25 0", ".slow 10 70 30", "..query 20 40 40"]);
    let Cell::Bars(bars) = &rows[2].cells[3] else { panic!() };
    assert_eq!(
        bars[0].as_ref().map(|bar| (bar.extent, &bar.critical[..])),
        Some(((0.1, 0.8), &[(0.6, 0.8), (0.1, 0.2)][..]))
    );
    assert_eq!((waterfall(&[1], &[rows[2].row_key.id]).len(), waterfall(&[3], &[]).len()), (3, 0));
}

#[test]
fn two_requests_are_matched_span_by_span() {
    let rows = waterfall(&[1, 2], &[]);
    assert_eq!(
        outline(&rows),
        ["root 100 200 100", ".fast 25 25 0", ".retry NaN 60 60", ".slow 70 90 20", "..query 40 40 0"]
    );
    assert_eq!(rows[2].diff_status, Some(DiffStatus::New));
}

/// Each span is a request of its own, with its name, its statement and its duration in milliseconds.
fn queries<'a>(all: impl Iterator<Item = (&'a str, String, u64)>) -> Rc<Context> {
    let span = |(id, (name, statement, time)): (usize, (&str, String, u64))| {
        serde_json::json!({
            "traceId": (id + 1).to_string(), "id": (id + 1).to_string(), "name": name, "timestamp": 1_000_000 * (id + 1),
            "duration": 1000 * time, "localEndpoint": {"serviceName": "s"}, "tags": {"db.statement": statement},
        })
    };
    Rc::new(Context::new(open(serde_json::Value::from_iter(all.enumerate().map(span)).to_string())))
}

#[test]
fn a_slow_statement_is_no_outlier_among_others_of_its_name() {
    let outliers = |slow: &str| {
        let query = |n| if n % 30 == 29 { ("SELECT", slow.into(), 200) } else { ("SELECT", "SELECT a".into(), 2) };
        let findings = ask(&queries((0..180).map(query)), FindingsRequest::default());
        findings.list.iter().filter(|finding| finding.rule == Rule::Outlier).count()
    };
    assert_eq!([outliers("SELECT a"), outliers("SELECT b")], [1, 0]);
}

#[test]
fn uuids_hashes_and_the_rows_of_an_insert_make_no_labels_of_their_own() {
    let statements = [
        "GET cart:a0256105-ef7d-4c1e-9b3a-5d2f8e7c6b1a",
        "GET cart:70256105-ef7d-4c1e-9b3a-5d2f8e7c6b1a",
        "GET cart:deadbeef01",
        "INSERT INTO t VALUES (1, 2), (3, 4), (5, 6)",
        "INSERT INTO t VALUES (1, 2)",
        "SELECT 1-price",
    ];
    let context = queries(statements.into_iter().map(|text| (text.split(' ').next().unwrap(), text.into(), 1)));
    let labels = rows(&context, Scope::default(), TableKind::Endpoints).into_iter().map(|row| row.row_key.name);
    assert_eq!(labels.sorted().collect_vec(), ["GET cart:?", "INSERT INTO t VALUES (?)", "SELECT ?-price"]);
}
