//! Zipkin's spans in parts, and those of its version 1.

use analysis::context::Context;
use api::trace::EventId;
use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::{args_of, diagnostics, filtered, flows, ids, listed, open, table_of};

const EPOCH: i64 = 1_800_000_000_000_000;

/// Each span as "service: name start-end", in microseconds from `EPOCH`, and each annotation likewise.
fn zipkin_spans(list: Value) -> (Vec<String>, Vec<String>) {
    let trace = open(list.to_string());
    let describe = |id: EventId| {
        let (slice, service) = (trace.slice(id).unwrap(), &trace.track(id.track).unwrap().name);
        let [start, end] = [slice.start, slice.end()].map(|time| time / 1000 - EPOCH);
        format!("{service}: {} {start}-{end}", trace.file_at(0).frame_table.name(slice.frame))
    };
    (ids(&trace).into_iter().map(describe).collect(), [flows(&trace), diagnostics(&trace)].concat())
}

#[test]
fn the_parts_of_a_zipkin_span_are_one_span_in_any_order() {
    let part = |mut part: Value, service: &str| {
        (part["traceId"], part["id"], part["localEndpoint"]) =
            (json!("a1"), json!("b1"), json!({"serviceName": service}));
        part
    };
    let mut parts = [
        part(json!({"name": "get", "kind": "CLIENT", "timestamp": EPOCH}), "web"),
        part(json!({"duration": 9}), ""),
        part(json!({"name": "serve", "kind": "SERVER", "shared": true, "timestamp": EPOCH + 1, "duration": 7}), "shop"),
        part(json!({"annotations": [{"timestamp": EPOCH + 4, "value": "retry"}], "tags": {"error": "late"}}), "shop"),
    ];
    let mut rng = Rng::with_seed(5);
    for _ in 0..12 {
        rng.shuffle(&mut parts);
        let (spans, flows_and_notes) = zipkin_spans(json!(parts));
        assert_eq!(spans, ["web: get 0-9", "shop: retry 4-4", "shop: serve 1-8"]);
        assert_eq!(flows_and_notes, ["get>serve"]);
    }
    assert!(args_of(&open(json!(parts).to_string()), "serve")[0].starts_with("error="));
}

#[test]
fn a_span_of_zipkins_version_1_is_split_into_its_sides() {
    let at = |time: i64, value: &str, service: &str| json!({"timestamp": EPOCH + time, "value": value, "endpoint": {"serviceName": service}});
    let span = |annotations: &[Value]| json!({"traceId": "a1", "id": "b1", "name": "get", "annotations": annotations});
    let [cs, sr, ss, cr] = [at(0, "cs", "web"), at(1, "sr", "shop"), at(8, "ss", "shop"), at(9, "cr", "web")];
    let mut whole = span(&[sr.clone(), cs.clone(), cr.clone(), ss.clone()]);
    let expected = (vec!["web: get 0-9".to_string(), "shop: get 1-8".into()], vec!["get>get".to_string()]);
    assert_eq!(zipkin_spans(json!([whole])), expected);
    assert_eq!(zipkin_spans(json!([span(&[sr.clone(), ss.clone()]), span(&[cs.clone(), cr.clone()])])), expected);
    assert_eq!(zipkin_spans(json!([cr, ss, cs, sr].map(|annotation| span(&[annotation])))), expected);

    (whole["timestamp"], whole["duration"]) = (json!(EPOCH), json!(10));
    whole["binaryAnnotations"] = json!([
        {"key": "error", "value": "500", "endpoint": {"serviceName": "shop"}},
        {"key": "sa", "value": true, "endpoint": {"serviceName": "shop"}},
    ]);
    assert_eq!(zipkin_spans(json!([whole])).0, ["web: get 0-10", "shop: get 1-8"]);
    let context = Context::new(open(json!([whole]).to_string()));
    assert_eq!(listed(&context, &table_of(filtered(r#"args.error == "500""#), "name")), ["get 1 7000 7000"]);

    let loopback = span(&[at(0, "cs", "web"), at(1, "sr", "web"), at(8, "ss", "web"), at(9, "cr", "web")]);
    assert_eq!(zipkin_spans(json!([loopback])).0, ["web: get 0-9", "web: get 1-8"]);
    let message = span(&[at(0, "ms", "web"), at(1, "ws", "web"), at(5, "wr", "mail"), at(7, "mr", "mail")]);
    assert_eq!(zipkin_spans(json!([message])), (vec!["web: get 0-1".into(), "mail: get 5-7".into()], expected.1));
}

#[test]
fn a_span_without_its_ids_is_noted() {
    let span = json!({"traceId": "a1", "id": "b1", "name": "get", "timestamp": EPOCH, "duration": 1});
    assert_eq!(zipkin_spans(json!([span, {"traceId": "a1", "name": "lost"}])).1, ["span-without-id×1"]);
}
