//! The formats that hold samples.

use analysis::{context::Context, trace_info::trace_info};
use api::query::Scope;
use import::ImportError;
use model::Trace;

use crate::{generate::mangle, support::*};

pub fn by(trace: Trace, grouping: &str, metric: &str) -> Vec<String> {
    let mut request = table_of(Scope::default(), grouping);
    request.query.metrics = vec![metric.into()];
    request.columns.remove(0);
    listed(&Context::new(trace), &request)
}

fn node(id: u32, name: &str, rest: &str) -> String {
    format!(
        r#"{{"id":{id},"callFrame":{{"functionName":"{name}","url":"file:///app.js","lineNumber":{id},"columnNumber":0}}{rest}}}"#
    )
}

/// main calls work, which calls itself. The third sample was written late.
fn cpuprofile() -> String {
    let nodes = [
        node(1, "(root)", r#","children":[2]"#),
        node(2, "main", r#","children":[3]"#),
        node(3, "work", ""),
        node(4, "work", r#","parent":3"#),
    ];
    format!(
        r#"{{"nodes":[{}],"startTime":100,"endTime":150,"samples":[2,4,3,2],"timeDeltas":[10,20,-10,20]}}"#,
        nodes.join(",")
    )
}

const OLD_CPUPROFILE: &str = r#"{"head":{"functionName":"(root)","id":1,"children":[{"children":[{"functionName":"","id":3,
    "hitCount":2}],"functionName":"main","id":2,"hitCount":1}]},"startTime":7,"endTime":8,"samples":[3,3,2],"timestamps":[7000010,7000020,7000030]}"#;

const SPEEDSCOPE: &str = r#"{"profiles":[
    {"samples":[[0,1],[0,2],[0]],"weights":[1,2,0.5],"type":"sampled","name":"py","unit":"milliseconds","startValue":0},
    {"type":"evented","name":"native","unit":"microseconds","events":[{"type":"O","at":0,"frame":0},{"frame":3,"type":"O","at":0},
        {"type":"C","at":40,"frame":3},{"type":"C","at":100,"frame":0}]}],
    "shared":{"frames":[{"name":"main","file":null},{"name":"f","file":"a.py","line":3},{"name":"f","file":"a.py","line":4},{"name":"g"}]}}"#;

const FOLDED: &str = "main;read (io.py:7);sys_read_[k] 3\nmain;libz.so`inflate 2.5\nmain 1\n";

fn varint(mut number: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    while number > 127 {
        bytes.push(number as u8 | 128);
        number >>= 7;
    }
    [bytes, vec![number as u8]].concat()
}

pub fn field(tag: u64, bytes: &[u8]) -> Vec<u8> {
    [&varint(tag << 3 | 2), &varint(bytes.len() as u64), bytes].concat()
}

pub fn numbers_in(fields: &[(u64, u64)]) -> Vec<u8> {
    fields.iter().flat_map(|&(tag, number)| [varint(tag << 3), varint(number)].concat()).collect()
}

/// `leaf` is inlined into `mid`, which `main` calls. One location has no symbols.
fn pprof() -> Vec<u8> {
    let strings = ["", "samples", "count", "space", "bytes", "main", "mid", "leaf", "a.go", "/bin/app", "user", "ada"];
    let line = |function, line| field(4, &numbers_in(&[(1, function), (2, line)]));
    let mut parts = vec![
        field(1, &numbers_in(&[(1, 1), (2, 2)])),
        field(1, &numbers_in(&[(1, 3), (2, 4)])),
        field(2, &[field(1, &[2, 1]), field(2, &[2, 100]), field(3, &numbers_in(&[(1, 10), (2, 11)]))].concat()),
        field(2, &numbers_in(&[(1, 3), (1, 1), (2, 1), (2, 7)])),
        field(3, &numbers_in(&[(1, 1), (5, 9)])),
        field(4, &[numbers_in(&[(1, 1), (2, 1), (3, 0x10)]), line(1, 5)].concat()),
        field(4, &[numbers_in(&[(1, 2), (2, 1), (3, 0x20)]), line(3, 30), line(2, 20)].concat()),
        field(4, &numbers_in(&[(1, 3), (3, 0xbeef)])),
    ];
    parts.extend((1..4).map(|id| field(5, &numbers_in(&[(1, id), (2, 4 + id), (4, 8)]))));
    parts.extend(strings.map(|text| field(6, text.as_bytes())));
    parts.concat()
}

#[test]
fn a_v8_sample_stands_for_the_time_until_the_next() {
    let trace = open(cpuprofile());
    assert_eq!(rows(&trace), ["main 110-150", ".work 120-140", "..work 130-140"]);
    assert_eq!((trace_info(&trace).summary.default_metric, diagnostics(&trace)), ("cpu".into(), vec![]));
    assert_eq!(by(trace, "name", "cpu"), ["main 20000 40000", "work 20000 20000"]);
    assert_eq!(by(open(cpuprofile()), "function", "samples"), ["main 2 4", "work 1 2", "work 1 1"]);
}

#[test]
fn v8_lines_are_those_that_were_hit_and_not_those_of_the_function() {
    let nodes = [
        node(1, "main", r#","children":[2]"#),
        node(2, "f", r#","positionTicks":[{"line":7,"ticks":3},{"ticks":1,"line":9}]"#),
    ];
    let trace = open(format!(r#"{{"nodes":[{}],"samples":[2,2,2,2],"timeDeltas":[1,1,1,1]}}"#, nodes.join(",")));
    assert_eq!(rows(&trace), ["main 1-5", ".f 1-5"]);
    assert_eq!(
        by(trace, "line", "samples"),
        ["f (app.js:7) 3 3", "f (app.js:9) 1 1", "main (without line numbers) 0 4"]
    );
}

#[test]
fn the_filter_of_a_row_tells_it_from_its_namesakes() {
    let context = Context::new(open(cpuprofile()));
    for row in lines(&context, &table_of(Scope::default(), "function")) {
        let only = lines(&context, &table_of(filtered(&row.row_key.test), "function"));
        assert_eq!(only.iter().map(|line| numbers(line)[1]).sum::<f64>(), numbers(&row)[1], "{}", row.row_key.test);
    }
}

#[test]
fn the_old_v8_form_nests_and_may_have_only_counts() {
    assert_eq!(rows(&open(OLD_CPUPROFILE)), ["main 7000010-7000040", ".(anonymous) 7000010-7000030"]);
    let counts = open(format!("{}}}", OLD_CPUPROFILE.split_once(r#","startTime"#).unwrap().0));
    assert!(!trace_info(&counts).summary.has_timeline);
    assert_eq!(by(counts, "name", "samples"), ["(anonymous) 2 2", "main 1 3"]);
}

#[test]
fn a_v8_tree_may_be_deep_or_go_in_circles() {
    let deep = format!(
        r#"{{"head":{}{{"hitCount":1}}{}}}"#,
        r#"{"functionName":"f","children":["#.repeat(50_000),
        "]}".repeat(50_000)
    );
    assert_eq!(by(open(deep), "name", "samples"), ["(anonymous) 1 1", "f 0 1"]);
    let nodes = [node(1, "a", r#","parent":2"#), node(2, "b", r#","parent":1"#)].join(",");
    let trace = open(format!(r#"{{"nodes":[{nodes}],"samples":[1,9],"timeDeltas":[1,1]}}"#));
    assert_eq!(diagnostics(&trace), ["unknown-frame×2"]);
    assert_eq!(by(trace, "name", "samples"), ["(unknown) 1 2", "a 1 1", "b 0 1"]);
}

#[test]
fn chunks_join_by_process_and_id_on_the_thread_that_began_the_profile() {
    let chunk = |time: u32, pid: u32, nodes: &str, samples: &str| {
        format!(
            r#"P ProfileChunk {time} "pid":{pid},"tid":9,"id":"0x1","args":{{"data":{{"cpuProfile":{{"nodes":[{nodes}],"samples":[{samples}]}},"timeDeltas":[10,10]}}}}"#
        )
    };
    let trace = trace(&[
        chunk(50, 1, &node(2, "inner", r#","parent":1"#), "2,2"),
        r#"P Profile 0 "id":"0x1","args":{"data":{"startTime":0}}"#.into(),
        chunk(30, 1, &node(1, "outer", ""), "1,1"),
        "X task 0+60".into(),
        chunk(30, 2, &node(1, "other", ""), "1,1"),
    ]);
    assert_eq!(titles(&trace), ["Process 1 / Thread 1", "Process 1 / Thread 1", "Process 2 / Thread 9"]);
    assert_eq!(
        rows(&trace),
        ["task 0-60", ".outer 10-60", "..inner 30-60", "outer 10-50", ".inner 30-50", "other 20-40"]
    );
    assert_eq!(diagnostics(&trace), ["profile-without-start×1"]);
    let metrics: Vec<_> =
        trace_info(&trace).summary.metrics.into_iter().map(|metric| (metric.name, metric.total)).collect();
    assert_eq!(metrics, [("wall".into(), 60e3), ("samples".into(), 6.0), ("cpu".into(), 60e3)]);
    assert_eq!(table(trace), ["inner 0 30000 30000", "outer 0 20000 50000", "task 1 10000 60000"]);
}

#[test]
fn speedscope_has_samples_and_slices_and_its_lines_make_one_function() {
    assert_eq!(titles(&open(SPEEDSCOPE)), ["Profile / py", "Profile / native"]);
    assert_eq!(rows(&open(SPEEDSCOPE)), ["main 0-3500", ".f 0-3000", "main 0-100", ".g 0-40"]);
    assert_eq!(by(open(SPEEDSCOPE), "function", "cpu"), ["f 3000000 3000000", "main 500000 3500000"]);
    assert_eq!(
        by(open(SPEEDSCOPE), "line", "samples"),
        ["f (a.py:3) 1 1", "f (a.py:4) 1 1", "main (without line numbers) 1 3"]
    );
    let odd = open(SPEEDSCOPE.replace("[0,2]", "[0.0,2.0]").replace("[1,2,", "[null,2,").replace(":100,", ":NaN,"));
    assert_eq!(diagnostics(&odd), ["missing-weight×1", "bad-event×1", "unfinished×1"]);
    assert_eq!(by(odd, "name", "cpu"), ["f 2000000 2000000", "main 500000 2500000"]);
    let in_bytes = open(SPEEDSCOPE.replace("microseconds", "bytes"));
    assert_eq!(by(in_bytes, "name", "bytes"), ["main 60 100", "g 40 40"]);
}

#[test]
fn folded_frames_say_where_they_are() {
    assert_eq!(
        by(open(FOLDED), "name", "samples"),
        ["sys_read 3 3", "libz.so`inflate 2.5 2.5", "main 1 6.5", "read (io.py:7) 0 3"]
    );
    assert_eq!(by(open(FOLDED), "library", "samples"), ["kernel 3 3", "libz.so 2.5 2.5", "(none) 1 6.5"]);
    assert_eq!(by(open(FOLDED), "file", "samples"), ["(none) 6.5 6.5", "io.py 0 3"]);
    let pairs = open("a;b 1 5\na 2 7\n");
    assert_eq!(
        (diagnostics(&pairs), by(pairs, "name", "before")),
        (vec!["two-weights×1".into()], vec!["a 2 3".into(), "b 1 1".into()])
    );
    assert_eq!(by(open("w 1 40\nw 2 35\nw 1;List`1.Add 3 1\n"), "library", "samples"), ["(none) 76 76"]);
    let messy = open("# from a tool\n\na;b 1\r\nlost 3 events.\r a;b  2\n 4\n");
    assert_eq!(diagnostics(&messy), ["bad-line×1"]);
    assert_eq!(table(messy), ["(no stack) 4 4 4", "b 3 3 3", "a 0 0 3"]);
}

#[test]
fn pprof_has_a_metric_for_each_type_with_inlined_frames_and_labels() {
    let summary = trace_info(&open(pprof())).summary;
    assert_eq!((&*summary.format, &*summary.default_metric, summary.has_timeline), ("pprof", "space", false));
    assert_eq!(by(open(pprof()), "name", "space"), ["leaf 100 100", "0xbeef 7 7", "main 0 107", "mid 0 100"]);
    assert_eq!(by(open(pprof()), "line", "samples")[0], "leaf (a.go:30) 2 2");
    assert_eq!(by(open(pprof()), "address", "samples")[0], "leaf (0x20) 2 2");
    assert_eq!(by(open(pprof()), "library", "samples"), ["app 2 3", "(none) 1 1"]);
    assert_eq!(by(open(pprof()), "args.user", "samples"), ["ada 2 2", "(none) 1 1"]);
}

fn examples() -> [Vec<u8>; 5] {
    [cpuprofile().into(), OLD_CPUPROFILE.into(), SPEEDSCOPE.into(), FOLDED.into(), pprof()]
}

#[test]
fn a_profile_reads_the_same_however_it_was_saved() {
    for clean in examples() {
        let mut forms = vec![clean.clone()];
        if let Ok(text) = String::from_utf8(clean.clone()).map(|text| text.replace('\n', "\r\n\r\n")) {
            forms.push(format!("\u{feff}{text}\r\n").into());
            forms.push(text.encode_utf16().flat_map(u16::to_le_bytes).collect());
        }
        for (form, piece) in forms.iter().flat_map(|form| [(form, 1), (form, 7)]) {
            let trace = try_open_in_chunks(form, piece).unwrap();
            assert_eq!((diagnostics(&trace), table(trace)), (vec![], table(open(&clean))), "{}", form.escape_ascii());
        }
    }
}

#[test]
fn a_profile_cut_anywhere_gives_a_diagnostic_or_a_reason() {
    for whole in examples().into_iter().filter(|example| example != FOLDED.as_bytes()) {
        let outcomes: Vec<_> = (1..whole.len()).map(|len| try_open(&whole[..len])).collect();
        assert!(outcomes.iter().any(Result::is_ok));
        for (len, trace) in outcomes.into_iter().enumerate().filter_map(|(len, it)| Some((len, it.ok()?))) {
            assert!(!diagnostics(&trace).is_empty(), "{}", whole[..=len].escape_ascii());
        }
    }
    assert_eq!(try_open(r#"{"nodes":[],"samples":[],"timeDeltas":[]}"#).err(), Some(ImportError::NoSamples));
}

#[test]
fn mangled_profiles_open_or_are_refused() {
    let (mut rng, mut opened) = (fastrand::Rng::with_seed(11), 0);
    for whole in examples() {
        for _ in 0..600 {
            let mut bytes = [whole.clone(), vec![b' '; 300]].concat();
            mangle(&mut rng, &mut bytes);
            opened +=
                try_open(&bytes).map_or(0, |trace| usize::from(everything(&trace).len() + table(trace).len() > 0));
        }
    }
    assert!(opened > 1000, "{opened}");
}
