//! The Firefox Profiler's formats.

use analysis::trace_info::trace_info;
use model::Trace;
use serde_json::{Value, json};

use crate::support::{args_of, diagnostics, everything, flows, named, open, rows, survives_damage, table, titles};

fn meta(start: f64) -> Value {
    let categories = json!([{"name": "Other", "color": "grey"}, {"name": "JavaScript", "color": "yellow"}]);
    let fields = json!([{"key": "host", "format": "unique-string"}, {"key": "flow", "format": "flow-id"}]);
    json!({"startTime": 1.8e12 + start, "interval": 1, "categories": categories, "sampleUnits": {"threadCPUDelta": "µs"}, "markerSchema": [{"name": "Net", "fields": fields}]})
}

const STRINGS: [&str; 8] =
    ["(root)", "fib (https://shop.test/a.js:3:14)[7]", "0x5010", "Paint", "Load", "shop.test", "fib", "0x10"];

fn gecko(pid: u32, start: f64) -> Value {
    let schema = |names: &str| {
        Value::Object(names.split(' ').zip(0..).map(|(name, place)| (name.into(), json!(place))).collect())
    };
    let table = |names, data: Value| json!({"schema": schema(names), "data": data});
    let net = json!({"type": "Net", "host": 5, "flow": 6});
    let thread = json!({
        "name": "GeckoMain", "processName": "Web", "pid": pid, "tid": pid, "stringTable": STRINGS,
        "samples": table("stack time threadCPUDelta", json!([[1, 0], [1, 1, 900], [2, 2, 100]])),
        "stackTable": table("prefix frame", json!([[null, 0], [0, 1], [1, 2]])),
        "frameTable": table("location line category", json!([[0], [1, 4, 1], [2]])),
        "markers": table("name startTime endTime phase category data", json!([[3, 1, 2, 1, 0, net], [4, 0, 0, 2, 0], [4, 0, 3, 3, 0], [5, 2.5, 0, 0, 0, net]])),
    });
    let memory =
        json!({"name": "malloc", "category": "Memory", "samples": table("time count", json!([[0, 100], [1, -30]]))});
    json!({"libs": [{"start": 0x5000, "end": 0x6000, "path": "/lib/libxul.so", "breakpadId": ""}], "meta": meta(start), "threads": [thread], "counters": [memory]})
}

/// The same as `gecko`, as a processed profile of this version has it.
fn processed(version: u32) -> Value {
    let net = json!({"type": "Net", "host": 5, "flow": 6});
    let mut thread = json!({
        "name": "GeckoMain", "processName": "Web", "pid": "1", "tid": 1,
        "samples": {"stack": [1, 1, 2], "time": [0, 1, 2], "threadCPUDelta": [null, 900, 100], "weight": null, "length": 3},
        "markers": {"name": [3, 4, 4, 5], "startTime": [1, 0, null, 2.5], "endTime": [2, null, 3, null], "phase": [1, 2, 3, 0], "category": [0, 0, 0, 0], "data": [net, null, null, net]},
    });
    let mut shared = json!({});
    let mut strings = STRINGS.to_vec();
    strings[1] = "https://shop.test/a.js";
    let mut tables = json!({
        "stackTable": {"prefix": [null, 0, 1], "frame": [0, 1, 2]},
        "frameTable": {"func": [0, 1, 2], "address": [-1, -1, 16], "line": [null, 4, null], "category": [null, 1, null]},
        "funcTable": {"name": [0, 6, 7], "fileName": [null, 1, null], "resource": [-1, -1, 0], "lineNumber": [null, 3, null], "columnNumber": [null, 14, null]},
        "resourceTable": {"lib": [0]},
    });
    if version > 70 {
        thread["samples"] = json!({"stack": [1, 1, 2], "timeDeltas": [0, 1, 1], "threadCPUDelta": [null, 900, 100]});
        tables = json!({
            "stackTable": {"prefixOffset": [0, 1, 1], "frame": [0, 1, 2]},
            "frameTable": {"flags": [0, 20, 2], "func": [0, 1, 2], "address": [0, 0, 16], "lib": [0, 0, 0], "line": [0, 4, 0], "category": [0, 1, 0]},
            "funcTable": {"flags": [0, 56, 4], "name": [0, 6, 7], "source": [0, 0, 0], "lineNumber": [0, 3, 0], "columnNumber": [0, 14, 0]},
            "sources": {"filename": [1]},
        });
    }
    (if version < 56 { &mut thread } else { &mut shared })["stringArray"] = json!(strings);
    (if version < 60 { &mut thread } else { &mut shared })
        .as_object_mut()
        .unwrap()
        .extend(tables.as_object().unwrap().clone());
    let memory =
        json!({"name": "malloc", "category": "Memory", "pid": "1", "samples": {"time": [0, 1], "count": [100, -30]}});
    json!({"meta": meta(0.0), "libs": [{"path": "/lib/libxul.so"}], "shared": shared, "threads": [thread], "counters": [memory]})
}

fn trace(profile: &Value) -> Trace {
    open(profile.to_string())
}

#[test]
fn samples_markers_and_counters_come_from_a_gecko_profile() {
    let trace = trace(&gecko(1, 0.0));
    assert_eq!(
        titles(&trace),
        ["GeckoMain · tid 1", "Markers · GeckoMain", "malloc (bytes)"].map(|track| format!("Web · pid 1 / {track}"))
    );
    let expected =
        ["(root) 0-3000", ".fib 0-3000", "..0x10 2000-3000", "shop.test@2500", "Load 0-3000", ".Paint 1000-2000"];
    assert_eq!(rows(&trace), expected);
    assert_eq!((flows(&trace), diagnostics(&trace)), (vec!["Paint>shop.test".into()], vec!["no-symbols×1".into()]));
    assert_eq!(args_of(&trace, "Paint").join(" ").replace('"', ""), "flow=fib host=shop.test type=Net");
    let (summary, frame_table) = (trace_info(&trace).summary, &trace.file_at(0).frame_table);
    assert_eq!((&*summary.default_metric, summary.metrics[2].total), ("samples", 1e6));
    let frame = |name| trace.slice(named(&trace, name)).unwrap().frame;
    assert_eq!(frame_table.text(frame_table.location(frame("fib")).file), "https://shop.test/a.js");
    assert_eq!(frame_table.text(frame_table.get(frame("0x10")).category), "JavaScript", "it has its caller's");
    assert_eq!(
        trace
            .tracks()
            .find_map(|(_, track)| track.counter())
            .unwrap()
            .iter()
            .map(|point| point.value)
            .collect::<Vec<_>>(),
        [100.0, 70.0]
    );
    assert_eq!(table(trace), ["fib 2 2 3", "0x10 1 1 1", "(root) 0 0 3"]);
}

#[test]
fn every_version_of_the_processed_form_gives_the_same() {
    for version in [49, 58, 60, 75] {
        assert_eq!(everything(&trace(&processed(version))), everything(&trace(&gecko(1, 0.0))), "version {version}");
    }
}

#[test]
fn lists_that_are_set_aside_in_binary_read_as_if_they_were_not() {
    let (mut profile, mut slabs) = (processed(75), json_slabs::Builder::new());
    profile["shared"]["stackTable"]["frame"] = json!({"$s": slabs.add_slab(&[0i32, 1, 2]).index()});
    profile["threads"][0]["samples"]["timeDeltas"] = json!({"$s": slabs.add_slab(&[0.0f64, 1.0, 1.0]).index()});
    profile["threads"] = json!({"$s": slabs.add_json_slab(profile["threads"].to_string().into()).index()});
    let file = slabs.finish(profile.to_string().as_bytes());
    assert_eq!(everything(&open(&file)), everything(&trace(&processed(75))));
    survives_damage(&file, |_| false);
}

#[test]
fn a_child_process_has_its_own_start_and_an_old_one_is_in_a_string() {
    let mut parent = gecko(1, 0.0);
    parent["processes"] = json!([gecko(2, 10.0), gecko(3, 20.0).to_string()]);
    let roots: Vec<_> = rows(&trace(&parent)).into_iter().filter(|row| row.starts_with("(root)")).collect();
    assert_eq!(roots, ["(root) 0-3000", "(root) 10000-13000", "(root) 20000-23000"]);
}

#[test]
fn markers_from_before_phases_have_their_times_in_their_payloads() {
    let mut profile = gecko(1, 0.0);
    let data = json!([[3, 2, {"startTime": 1, "endTime": 2}], [4, 0, {"interval": "start"}], [4, 3, {"interval": "end"}], [5, 2.5]]);
    profile["threads"][0]["markers"] = json!({"schema": {"name": 0, "time": 1, "data": 2}, "data": data});
    assert_eq!(rows(&trace(&profile)), rows(&trace(&gecko(1, 0.0))));
}

#[test]
fn a_damaged_profile_is_never_misread_in_silence() {
    survives_damage(gecko(1, 0.0).to_string().as_bytes(), |_| false);
}

#[test]
fn an_address_counts_from_its_librarys_start_and_not_from_its_mappings() {
    let mut profile = gecko(1, 0.0);
    profile["libs"][0]["offset"] = json!(0x2000);
    assert_eq!(rows(&trace(&profile))[2], "..0x2010 2000-3000");
}

#[test]
fn a_counters_missing_value_is_noted() {
    let mut profile = gecko(1, 0.0);
    profile["counters"][0]["samples"]["data"][1] = json!([1, null]);
    assert_eq!(diagnostics(&trace(&profile)), ["bad-counter×1", "no-symbols×1"]);
}

/// Each marker is a request's id, a status, and its times in milliseconds.
fn with_requests(markers: &[(u32, &str, u32, u32)]) -> Trace {
    let marker = |&(id, status, start, end): &(u32, &str, u32, u32)| {
        let data = json!({"type": "Network", "id": id, "status": format!("STATUS_{status}"), "startTime": start, "endTime": end});
        json!([4, start, end, 1, 0, data])
    };
    let mut profile = gecko(1, 0.0);
    let paint = json!([3, 11, 13, 1, 0]);
    profile["threads"][0]["markers"]["data"] = markers.iter().map(marker).chain([paint]).collect();
    trace(&profile)
}

#[test]
fn the_phases_of_a_network_request_are_one_slice() {
    for status in ["STOP", "REDIRECT", "CANCEL"] {
        let markers = [(1, "START", 10, 12), (2, "START", 11, 11), (2, status, 11, 20), (1, status, 12, 40)];
        for markers in [markers, [3, 2, 1, 0].map(|index| markers[index])] {
            let trace = with_requests(&markers);
            assert_eq!(rows(&trace)[3..], ["Paint 11000-13000", "Load 10000-40000", "Load 11000-20000"]);
            assert_eq!(titles(&trace)[2], "Web · pid 1 / Network · GeckoMain");
            let args = args_of(&trace, "Load").join(" ").replace('"', "");
            assert_eq!(args, format!("endTime=40 id=1 fetchStart=12 status=STATUS_{status} type=Network startTime=10"));
        }
    }
}

#[test]
fn a_request_may_outlast_the_recording_or_have_started_before_it() {
    let trace = with_requests(&[(1, "STOP", 1, 5), (1, "START", 6, 7), (2, "START", 8, 9), (2, "STOP", 9, 50)]);
    assert_eq!(rows(&trace)[4..], ["Load 1000-5000, Load 6000-50000?", "Load 8000-50000"]);
}

#[test]
fn strings_by_index_name_user_timing_and_a_child_process_inherits_the_schema() {
    let mut profile = gecko(1, 0.0);
    profile["meta"]["markerSchema"] =
        json!([{"name": "UserTiming", "data": [{"key": "name", "format": "unique-string"}]}]);
    profile["threads"][0]["markers"]["data"] = json!([
        [3, 1, 2, 1, 0, {"type": "UserTiming", "name": 6}],
        [4, 3, 3, 0, 0, {"type": "CompositorScreenshot", "url": 5}],
    ]);
    let mut child = profile.clone();
    (child["meta"]["markerSchema"], child["threads"][0]["pid"]) = (json!([]), json!(2));
    profile["processes"] = json!([child]);
    let trace = trace(&profile);
    assert_eq!(rows(&trace).iter().filter(|row| *row == "fib 1000-2000").count(), 2);
    assert!(args_of(&trace, "Load").join(" ").contains("shop.test"));
}

#[test]
fn a_recording_of_the_old_performance_panel_gives_its_profile() {
    let markers = vec![json!({"name": "Styles", "start": 1, "end": 2}); 3000];
    let recording = trace(&json!({"markers": markers, "profile": gecko(1, 0.0), "ticks": []}));
    assert_eq!(rows(&recording), rows(&trace(&gecko(1, 0.0))));
    assert_eq!(diagnostics(&recording), ["unread-section×1", "no-symbols×1"]);
}
