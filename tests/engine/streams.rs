//! JSON that is read as it comes gives the same trace in any order of its keys, and is not kept.

use import::{Decompressor, Format, Importer, Registry};
use pollster::block_on;
use serde_json::Value;

use crate::{formats::fixtures, support::*};

fn fixture(wanted: &str) -> Vec<u8> {
    fixtures().into_iter().find(|(name, _)| name == wanted).unwrap().1
}

pub fn format_of(bytes: &[u8]) -> Format {
    let mut decompressor = Decompressor::default();
    decompressor.feed(bytes);
    decompressor.end();
    block_on(decompressor.format(Registry::linked)).unwrap().unwrap()
}

fn with_shuffled_keys(value: &Value, rng: &mut fastrand::Rng) -> String {
    match value {
        Value::Array(items) => {
            format!("[{}]", items.iter().map(|item| with_shuffled_keys(item, rng)).collect::<Vec<_>>().join(","))
        }
        Value::Object(members) => {
            let mut members: Vec<_> =
                members.iter().map(|(key, value)| format!("{key:?}:{}", with_shuffled_keys(value, rng))).collect();
            rng.shuffle(&mut members);
            format!("{{{}}}", members.join(","))
        }
        _ => value.to_string(),
    }
}

#[test]
fn the_order_of_keys_changes_nothing() {
    let mut rng = fastrand::Rng::with_seed(26);
    for name in ["cpuprofile.json", "firefox.json", "firefox.processed.json", "otel.otlp.json"] {
        let text = fixture(name);
        let documents: Vec<Value> =
            serde_json::Deserializer::from_slice(&text).into_iter().map(Result::unwrap).collect();
        let describe = |text: &[u8]| {
            let trace = open(text);
            (titles(&trace), rows(&trace), diagnostics(&trace), table(trace))
        };
        for _ in 0..20 {
            let lines: Vec<_> = documents.iter().map(|document| with_shuffled_keys(document, &mut rng)).collect();
            assert_eq!(describe(lines.join("\n").as_bytes()), describe(&text), "{name}: {}", lines[0]);
        }
    }
}

/// The most memory that the importer says it needs, when the file is `start` and then `item` for some megabytes.
fn peak_bytes(start: &str, item: &str) -> u64 {
    let mut importer = Importer::new(format_of([start, item].concat().as_bytes()));
    importer.push(start.as_bytes()).unwrap();
    (0..4_000_000 / item.len()).for_each(|_| importer.push(item.as_bytes()).unwrap());
    importer.peak_bytes()
}

#[test]
fn the_text_is_not_kept() {
    let padding = " ".repeat(10_000);
    let files = [
        (
            r#"{"resourceSpans":[{"resource":{},"scopeSpans":[{"scope":{},"spans":["#,
            r#"{"name":"a","startTimeUnixNano":"1","endTimeUnixNano":"2"},"#,
        ),
        (r#"{"meta":{"markerSchema":[]},"libs":[],"threads":[{"name":"main","samples":{"stack":["#, "0,"),
        (
            r#"{"meta":{"markerSchema":[]},"libs":[],"threads":["#,
            r#"{"tid":1,"samples":{"stack":[null],"time":[1]},"stringArray":[]},"#,
        ),
        (r#"{"timeDeltas":["#, "100,"),
    ];
    for (start, item) in files {
        let peak = peak_bytes(start, &[item, &padding].concat());
        assert!(peak < 3_000_000, "{start} takes {peak} bytes");
    }
}

#[test]
fn a_line_that_is_cut_anywhere_costs_no_later_line() {
    let line = |n: u32| {
        let span = format!(
            r#"{{"name":"s{n}","attributes":[{{"key":"k","value":{{"intValue":"1"}}}},{{}}],"startTimeUnixNano":"{n}","endTimeUnixNano":"9"}}"#
        );
        format!(
            r#"{{"resourceSpans":[{{"resource":{{"attributes":[]}},"scopeSpans":[{{"scope":{{}},"spans":[{span}]}},{{"spans":[]}}]}}]}}"#
        )
    };
    for len in 1..line(2).len() {
        let text = [&line(1), &line(2)[..len], &line(3), &line(4)].join("\n");
        for trace in [open(&text), try_open_in_chunks(text.as_bytes(), 7).unwrap()] {
            assert_eq!(diagnostics(&trace), ["bad-line×1"], "{text}");
            let names = table(trace).concat();
            assert!(["s1", "s3", "s4"].iter().all(|name| names.contains(name)), "{text}");
        }
    }
}

#[test]
fn a_load_that_ends_early_keeps_the_value_that_it_was_in() {
    let text = br#"{"head":{"functionName":"f","hitCount":3,"children":[{"functionName":"g","hitCount":1},{"func"#;
    let mut importer = Importer::new(format_of(text));
    importer.push(text).unwrap();
    let file = importer.finish_early(import::EarlyEnd::OutOfMemory).unwrap();
    assert_eq!(file.metrics.list[0].total, 4.0);
}

#[test]
fn threads_that_wait_for_their_tables_count_as_memory() {
    assert!(peak_bytes(r#"{"meta":{"markerSchema":[]},"threads":["#, &["{},", &" ".repeat(37)].concat()) > 10_000_000);
}

#[test]
fn a_v8_node_may_have_a_point_in_its_whole_numbers() {
    let profile = |point: &str| {
        let node = |id: u32, parent: u32| {
            format!(
                r#"{{"id":{id}{point},"parent":{parent}{point},"callFrame":{{"functionName":"f","url":"a.js","lineNumber":{id}{point}}}}}"#
            )
        };
        open(format!(
            r#"{{"nodes":[{{"id":1}},{},{}],"samples":[3{point},2,3],"timeDeltas":[1{point},1,1]}}"#,
            node(2, 1),
            node(3, 2)
        ))
    };
    assert_eq!(rows(&profile(".0")), rows(&profile("")));
    let functions = lines(&analysis::context::Context::new(profile(".0")), &table_of(Default::default(), "function"));
    assert_eq!(functions.iter().filter(|row| row.row_key.name == "f").count(), 2);
}
