//! OTLP, Jaeger and Zipkin.

use analysis::{
    context::Context,
    event::details::{event_details, event_summary},
    flows::path_breakdown,
    parallelism::parallelism,
    trace_info::trace_info,
};
use api::{
    events::EventKind,
    flows::PathTarget,
    query::Scope,
    trace::{Color, Interval},
};
use fastrand::Rng;
use pollster::block_on;
use serde_json::{Value, json};

use crate::support::{
    args_of, diagnostics, filtered, flows, lines, listed, named, numbers, open, survives_damage, table, table_of,
    titles,
};

const EPOCH: i64 = 1_800_000_000_000_000;

/// A name that is also its id, its parent's, its service, and its times in microseconds.
type Span<'a> = (&'a str, &'a str, &'a str, i64, i64);

/// Children come first, two of them overlap, and the last outlasts its parent.
const CHECKOUT: [Span; 5] = [
    ("c", "b", "db", 20, 30),
    ("b", "a", "stock", 10, 50),
    ("d", "a", "shop", 30, 70),
    ("e", "a", "mail", 90, 200),
    ("a", "", "shop", 0, 100),
];

fn otlp(spans: &[Span]) -> Vec<Value> {
    let document = |&(name, parent, service, start, end): &Span| {
        let [start, end] = [start, end].map(|time| ((EPOCH + time) * 1000).to_string());
        let span = json!({"traceId": "0AB", "spanId": name, "parentSpanId": parent, "name": name, "startTimeUnixNano": start, "endTimeUnixNano": end});
        let resource = json!({"attributes": [{"key": "service.name", "value": {"stringValue": service}}]});
        json!({"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": [span]}]}]})
    };
    spans.iter().map(document).collect()
}

fn one_a_line(documents: &[Value]) -> String {
    documents.iter().map(|value| format!("{value}\r\n")).collect()
}

fn jaeger(spans: &[Span]) -> Value {
    let span = |&(name, parent, service, start, end): &Span| {
        let references = Vec::from_iter(
            (!parent.is_empty()).then(|| json!({"refType": "CHILD_OF", "traceID": "ab", "spanID": parent})),
        );
        json!({"traceID": "ab", "spanID": name, "operationName": name, "references": references, "startTime": EPOCH + start, "duration": end - start, "processID": service})
    };
    let processes: serde_json::Map<_, _> =
        spans.iter().map(|&(_, _, service, ..)| (service.into(), json!({"serviceName": service}))).collect();
    json!({"data": [{"traceID": "ab", "spans": spans.iter().map(span).collect::<Vec<_>>(), "processes": processes}]})
}

fn zipkin(spans: &[Span]) -> Value {
    let span = |&(name, parent, service, start, end): &Span| json!({"traceId": "ab", "id": name, "parentId": parent, "name": name, "timestamp": EPOCH + start, "duration": end - start, "localEndpoint": {"serviceName": service}});
    spans.iter().map(span).collect()
}

#[test]
fn stacks_follow_parents_across_services_in_each_form() {
    let batches: Vec<_> = otlp(&CHECKOUT).iter().map(|value| value["resourceSpans"][0].clone()).collect();
    let files = [
        one_a_line(&otlp(&CHECKOUT)),
        format!("\u{feff}\n{:#}", json!({"resourceSpans": batches})),
        jaeger(&CHECKOUT).to_string(),
        zipkin(&CHECKOUT).to_string(),
        json!([zipkin(&CHECKOUT)]).to_string(),
    ];
    for file in files {
        let trace = open(&file);
        assert_eq!(titles(&trace), ["shop / shop", "stock / stock", "db / db", "mail / mail"]);
        assert_eq!((flows(&trace).join(" "), diagnostics(&trace)), ("a>b b>c a>d a>e".into(), vec![]));
        assert_eq!(trace_info(&trace).summary.metrics[0].total, 100_000.0);
        let root = event_details(&trace, named(&trace, "a")).unwrap();
        assert_eq!(root.summary.kind, EventKind::Slice { self_time: 30_000, unfinished: false });
        assert_eq!(root.children.iter().map(|summary| &summary.name).collect::<Vec<_>>(), ["b", "d", "e"]);
        assert_eq!(
            table(trace),
            ["e 1 110000 110000", "d 1 40000 40000", "a 1 30000 100000", "b 1 30000 40000", "c 1 10000 10000"]
        );
    }
    let context = Context::new(open(zipkin(&CHECKOUT).to_string()));
    assert_eq!(listed(&context, &table_of(filtered(r#"stack ~ "b" && depth == 2"#), "name"))[..], ["c 1 10000 10000"]);
}

#[test]
fn self_and_total_are_what_counting_each_microsecond_gives() {
    let mut rng = Rng::with_seed(2);
    let names: Vec<_> = (1..=12).map(|number| format!("s{number}")).collect();
    for _ in 0..60 {
        let span = |place: usize| {
            let (start, parent) = (rng.i64(0..40), if place == 0 { "" } else { &names[rng.usize(..place)] });
            (
                &*names[place],
                parent,
                ["x", "y"][rng.usize(..2)],
                if place == 0 { 0 } else { start },
                start + rng.i64(1..30),
            )
        };
        let mut spans: Vec<Span> = (0..names.len()).map(span).collect();
        rng.shuffle(&mut spans);
        let (from, context) = (rng.i64(0..20), Context::new(open(jaeger(&spans).to_string())));
        let scope = Scope { range: Some(Interval { start: 1000 * from, end: 1000 * (from + 30) }), ..Scope::default() };
        let rows = lines(&context, &table_of(scope, "name"));
        for &(name, _, _, start, end) in &spans {
            let within = start.max(from)..end.min(from + 30);
            let own = within.clone().filter(|time| {
                !spans.iter().any(|&(_, parent, _, start, end)| parent == name && (start..end).contains(time))
            });
            let expected =
                (!within.is_empty()).then(|| vec![1.0, 1e3 * own.count() as f64, 1e3 * within.count() as f64]);
            assert_eq!(rows.iter().find(|row| row.row_key.name == name).map(numbers), expected, "{name} of {spans:?}");
        }
    }
}

#[test]
fn the_critical_path_goes_through_the_children_that_were_awaited() {
    let context = Context::new(open(zipkin(&CHECKOUT).to_string()));
    let shares = |name, time: i64| {
        let id = named(&context.trace, name);
        let shares = block_on(path_breakdown(
            &context,
            PathTarget { track: id.track, time: 1000 * time, row: Some(id.row) },
            None,
            &[],
        ));
        shares.list.iter().map(|share| format!("{} {}", share.what, share.time / 1000)).collect::<Vec<_>>().join(", ")
    };
    assert_eq!(shares("a", 100), "a 60, d 40");
    assert_eq!(shares("b", 50), "b 30, c 10, a 10");
}

#[test]
fn a_span_that_only_follows_its_parent_is_off_the_path_and_a_repeated_one_counts_once() {
    let mut document = jaeger(&[CHECKOUT[4], CHECKOUT[2], CHECKOUT[2]]);
    document["data"][0]["spans"][1]["references"][0]["refType"] = json!("FOLLOWS_FROM");
    let context = Context::new(open(document.to_string()));
    let root = named(&context.trace, "a");
    let shares = block_on(path_breakdown(
        &context,
        PathTarget { track: root.track, time: 100_000, row: Some(root.row) },
        None,
        &[],
    ));
    assert_eq!((shares.list.len(), diagnostics(&context.trace)), (1, vec!["repeated-span×1".into()]));
    assert_eq!(table(context.trace), ["a 1 60000 100000", "d 1 40000 40000"]);
}

#[test]
fn a_service_is_busy_while_a_span_of_its_waits_for_no_child() {
    let context = Context::new(open(zipkin(&CHECKOUT).to_string()));
    let parallelism = block_on(parallelism(&context, &Default::default(), None)).unwrap();
    assert_eq!((parallelism.threads, parallelism.by_count), (4, vec![0, 180_000, 20_000]));
}

#[test]
fn dotted_attributes_need_no_brackets() {
    let mut spans = zipkin(&CHECKOUT);
    spans[0]["tags"] = json!({"http.status_code": "500"});
    let request = table_of(filtered(r#"args.http.status_code == "500""#), "name");
    assert_eq!(listed(&Context::new(open(spans.to_string())), &request), ["c 1 10000 10000"]);
}

#[test]
fn a_collectors_file_may_start_with_metrics() {
    let metrics = vec![json!({"resourceMetrics": []}); 4000];
    assert_eq!(titles(&open(one_a_line(&[metrics, otlp(&CHECKOUT)].concat()))).len(), 4);
}

#[test]
fn errors_attributes_events_and_flows_are_kept() {
    let mut documents = otlp(&CHECKOUT);
    let list = json!({"arrayValue": {"values": [{"boolValue": true}, {"doubleValue": 0.5}]}});
    let more = json!({
        "status": {"code": "STATUS_CODE_ERROR", "message": "no stock"},
        "attributes": [{"key": "rows", "value": {"intValue": "7"}}, {"key": "list", "value": list}],
        "events": [{"name": "exception", "timeUnixNano": (EPOCH + 25) * 1000}],
        "links": [{"traceId": "ab", "spanId": "d"}, {"traceId": "cd", "spanId": "d"}],
    });
    documents[0]["resourceSpans"][0]["scopeSpans"][0]["spans"][0]
        .as_object_mut()
        .unwrap()
        .extend(more.as_object().unwrap().clone());
    documents.push(json!({"resourceLogs": []}));
    let trace = open(one_a_line(&documents));
    assert_eq!(
        args_of(&trace, "c").join(" ").replace('"', "").split(" trace_id").next(),
        Some("rows=7 list=[true,0.5] status=no stock")
    );
    assert_eq!(
        ["c", "exception", "b"].map(|name| event_summary(&trace, named(&trace, name)).unwrap().color == Color::RED),
        [true, true, false]
    );
    assert!(flows(&trace).contains(&"d>c".into()));
    assert_eq!(diagnostics(&trace), ["unmatched-flow×1", "no-spans×1"]);
}

#[test]
fn the_halves_of_a_shared_span_are_a_call_and_bad_parents_make_roots() {
    let mut spans = zipkin(&[("a", "", "web", 0, 9), ("a", "", "api", 1, 8), ("b", "a", "api", 2, 3)]);
    (spans[1]["shared"], spans[1]["name"]) = (json!(true), json!("served"));
    assert_eq!(flows(&open(spans.to_string())), ["a>served", "served>b"]);
    let trace = open(zipkin(&[("a", "b", "x", 0, 9), ("b", "a", "x", 1, 8), ("c", "f", "x", 2, 1)]).to_string());
    assert_eq!(
        (flows(&trace).len(), diagnostics(&trace).join(" ")),
        (1, "own-ancestor×1 bad-duration×1 missing-parent×1".into())
    );
}

#[test]
fn damage_costs_only_what_it_touches() {
    let text = one_a_line(&otlp(&CHECKOUT[1..3]));
    survives_damage(text.as_bytes(), |at| text[..at].trim_end().ends_with("]}]}]}"));
    survives_damage(jaeger(&CHECKOUT[..2]).to_string().as_bytes(), |_| false);
    let trace = open(one_a_line(&otlp(&CHECKOUT)).replacen(r#""name":"d""#, r#""name":"d"#, 1));
    assert_eq!((flows(&trace).len(), diagnostics(&trace)), (3, vec!["bad-line×1".into()]));
}

#[test]
fn spans_of_one_name_in_two_services_have_a_row_each() {
    let text = one_a_line(&otlp(&CHECKOUT[..2])).replace(r#""name":"c""#, r#""name":"b""#);
    let rows = lines(&Context::new(open(text)), &table_of(Scope::default(), ""));
    let headings: Vec<_> = rows.iter().map(|row| (&*row.row_key.name, &*row.row_key.detail)).collect();
    assert_eq!(headings, [("b", "stock"), ("b", "db")]);
}
