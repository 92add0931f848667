//! Perfetto's track events.

use std::io::Write;

use model::Trace;

use crate::{
    packets::{nested, packets},
    support::{args_of, diagnostics, everything, flows, open, rows, survives_damage, table, titles, try_open},
};

const MAIN: &str = r#"60{1=18446744073709551615 4{1=5 2=6 5="main"}}"#;

/// "B name", "E" or "I name" at a microsecond, with further fields.
fn on(track: u64, time: u64, what: &str, more: &str) -> String {
    let kind = "BEI".find(&what[..1]).unwrap() + 1;
    let name = what.get(2..).map_or(String::new(), |name| format!(r#"23="{name}""#));
    format!("8={} 10=1 11{{9={kind} 11={track} {name} {more}}}", time * 1000)
}

fn trace(list: &[impl AsRef<str>]) -> Trace {
    open(packets(list))
}

fn points(trace: &Trace) -> Vec<Vec<(i64, f64)>> {
    trace
        .tracks()
        .filter_map(|(_, track)| track.counter())
        .map(|counter| counter.iter().map(|point| (point.time, point.value)).collect())
        .collect()
}

/// Two writers use the same ids for other names, and the first starts afresh halfway.
const SDK: [&str; 14] = [
    "10=1 6{1{1=6 2=1000000} 1{1=3 2=400000} 1{1=1 2=1700000000001000000}}",
    "10=2 13=1 59{58=64 11{11=10}} 6{1{1=3 2=400000} 1{1=64 2=7 3=1 4=1000}}",
    r#"10=2 60{1=10 5=9 4{1=5 2=6 5="main"}}"#,
    r#"10=2 13=2 8=1 12{2{1=1 2="load"} 1{1=1 2="io"}} 11{9=1 10=1 3=1}"#,
    r#"10=3 13=1 59{11{11=11}} 12{2{1=1 2="draw"}} 60{1=11 4{1=5 2=7}}"#,
    "10=3 13=2 8=1002000 11{9=1 10=1}",
    "10=2 13=2 8=4 11{9=2}",
    "10=3 13=2 8=409000 58=3 11{9=2}",
    "10=2 13=2 8=1020000 58=6 11{9=3 10=1}",
    "10=2 13=2 8=1 11{9=3 10=1}",
    r#"10=2 13=1 59{58=64 11{11=10}} 12{2{1=1 2="save"}} 6{1{1=6 2=1030000} 1{1=64 2=0 3=1 4=1000}}"#,
    "10=2 13=2 8=0 11{9=1 10=1}",
    "10=2 13=2 8=2 11{9=2}",
    r#"10=2 60{1=9 3{1=5 2="/usr/bin/shop --port=/x"}}"#,
];

#[test]
fn names_defaults_and_clocks_belong_to_their_sequences() {
    let trace = trace(&SDK);
    assert_eq!(rows(&trace), ["load@1006, load@1020", "load 1001-1005, save 1030-1032", "draw 1002-1009"]);
    assert_eq!(titles(&trace), ["shop · pid 5 / main · tid 6", "shop · pid 5 / Thread 7"]);
    assert_eq!((diagnostics(&trace), trace.file_at(0).metadata.clock_base), (vec![], Some(1_700_000_000_000_000_000)));
}

#[test]
fn packets_that_rely_on_lost_ones_are_skipped_until_the_state_is_cleared() {
    let mut list = SDK.to_vec();
    list[8] = "10=2 42=1 13=2 8=1020000 58=6 11{9=3 10=1}";
    let trace = trace(&list);
    assert_eq!(rows(&trace)[0], "load 1001-1005, save 1030-1032");
    assert_eq!(diagnostics(&trace), ["lost-packets×1", "lost-state×2"]);
}

#[test]
fn compressed_packets_read_as_the_plain_ones() {
    let mut zlib = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    zlib.write_all(&packets(&SDK[..6])).unwrap();
    let zstd = ruzstd::encoding::compress_to_vec(&packets(&SDK[6..])[..], ruzstd::encoding::CompressionLevel::Fastest);
    let file = [nested(1, &nested(50, &zlib.finish().unwrap())), nested(1, &nested(133, &zstd))].concat();
    assert_eq!(everything(&open(&file)), everything(&trace(&SDK)));
    survives_damage(&file, |at| at == file.len() - nested(1, &nested(133, &zstd)).len());
}

#[test]
fn compressed_packets_that_unpack_without_end_are_read_only_so_far() {
    let blanks = ruzstd::encoding::compress_to_vec(&vec![0; 16 << 20][..], ruzstd::encoding::CompressionLevel::Fastest);
    // What follows the packets does not raise their limit, even if it is fed together with them.
    let padding = nested(1, &nested(89, &[0; 1 << 20]));
    let trace = open([packets(&SDK), nested(1, &nested(133, &blanks)).repeat(100), padding].concat());
    assert_eq!(diagnostics(&trace), ["inflated×1", "bad-packet×16"]);
}

#[test]
fn tracks_stand_under_their_ancestors_in_the_order_asked_for() {
    let described = [
        r#"60{1=1 2="Cluster" 11=3}"#,
        r#"60{1=2 5=1 2="Nodes" 12=2 11=2}"#,
        r#"60{1=3 5=2 2="a"}"#,
        r#"60{1=4 5=2 2="b"}"#,
        r#"60{1=5 5=1 2="Queue" 12=-1}"#,
        r#"60{1=6 2="Alone"}"#,
        r#"60{1=7 5=18446744073709551615 2="Timers"}"#,
        r#"60{1=8 5=8 2="Own parent"}"#,
        MAIN,
    ];
    let events =
        [(3, 9), (4, 2), (5, 3), (6, 4), (7, 5), (u64::MAX, 6)].map(|(track, time)| on(track, time, "I x", ""));
    let expected = [
        "Cluster / Queue",
        "Cluster / b · Nodes",
        "Cluster / a · Nodes",
        "Tracks / Alone",
        "Process 5 / main · tid 6",
        "Process 5 / Timers",
    ];
    let described = described.map(String::from);
    assert_eq!(titles(&trace(&[&described[..], &events].concat())), expected);
    assert_eq!(titles(&trace(&[&events[..], &described].concat())), expected, "described only afterwards");
    assert_eq!(titles(&trace(&[&described[..], &[on(8, 1, "I x", "")]].concat())).len(), 1);
}

#[test]
fn siblings_of_one_name_share_a_track_but_nest_apart_and_carry_flows() {
    let described = [MAIN, r#"60{1=1 2="Load"}"#, r#"60{1=2 2="Load"}"#, r#"60{1=3 2="Load" 15=2}"#].map(String::from);
    let events = [
        on(u64::MAX, 0, "B ask", "47=#7"),
        on(u64::MAX, 1, "E", ""),
        on(1, 2, "B a", ""),
        on(2, 3, "B b", "47=#7"),
        on(1, 4, "B inner", ""),
        on(1, 5, "E", ""),
        on(2, 6, "E", ""),
        on(1, 7, "E", ""),
        on(3, 8, "I done", "48=#7"),
        on(3, 9, "I again", "47=#7"),
        on(u64::MAX, 10, "I last", "42=7"),
    ];
    let trace = trace(&[&described[..], &events].concat());
    assert_eq!(rows(&trace), ["a 2-7", ".inner 4-5", "b 3-6", "done@8, again@9", "last@10", "ask 0-1"]);
    assert_eq!(
        (flows(&trace), diagnostics(&trace)),
        (["ask>b", "b>done", "again>last"].map(String::from).into(), vec![])
    );
    assert_eq!(table(trace), ["a 1 4000 5000", "b 1 3000 3000", "ask 1 1000 1000", "inner 1 1000 1000"]);
}

#[test]
fn counters_are_scaled_and_added_up_and_a_threads_time_becomes_its_share() {
    let trace = trace(&[
        MAIN,
        r#"60{1=1 2="a" 8{4=1024 5=1 3=3}}"#,
        r#"60{1=2 2="b" 8{}}"#,
        "60{1=3 5=18446744073709551615 8{1=1 4=1000 5=1}}",
        "10=1 13=1 59{11{11=18446744073709551615 31=3}}",
        "10=1 8=1 11{9=4 11=1 30=2}",
        "10=1 8=2 11{9=4 11=1 30=-1}",
        "10=1 8=3 11{9=4 11=2 44=0.5}",
        r#"10=1 8=0 11{9=1 23="x" 12=900}"#,
        "10=1 8=4000000 11{9=2 12=[1000] 45=2 46=1.5}",
    ]);
    assert_eq!(titles(&trace)[..2], ["Tracks / a (bytes)", "Tracks / b"]);
    let points = points(&trace);
    assert_eq!((&points[0][..], &points[1][..]), (&[(1, 2048.0), (2, 1024.0)][..], &[(3, 0.5), (4_000_000, 1.5)][..]));
    assert_eq!(points[2][0], (0, 0.25));
    let names = "SELECT name FROM counter_track ORDER BY id LIMIT 2";
    assert_eq!(crate::sql::rows(&crate::sql::context(trace), names), ["a", "b"]);
}

#[test]
fn annotations_of_every_kind_become_args() {
    let interned = r#"10=1 13=1 12{3{1=1 2="n"} 29{1=1 2="kept"} 4{1=1 2="a.cc" 3="Post" 4=9}}"#;
    let annotations = r#"4{1=1 4=-3} 4{10="u" 3=18446744073709551615} 4{10="t" 17=1} 4{10="p" 7=255} 4{10="j" 9="{]"}
        4{10="d" 11{10="ok" 2=1} 11{10="list" 12{5=0.5} 12{4=2}}} 4{10="old" 8{1=1 2="k" 3{8="v"}}} 5{1=1} 38{2=1}"#;
    let trace = trace(&[MAIN, interned, &on(u64::MAX, 1, "I x", annotations)]);
    let expected =
        "n=-3 u=18446744073709551615 t=kept p=0xff j={] d= ok=true list=[0.5,2] old= k=v posted_from=Post a.cc:9";
    assert_eq!(args_of(&trace, "x").join(" ").replace('"', ""), expected);
    assert_eq!(trace.file_at(0).diagnostics[0].examples, ["chrome_mojo_event_info (1)"]);
}

#[test]
fn legacy_events_have_their_phases_and_the_times_of_their_thread() {
    let trace = trace(&[
        r#"10=1 41=1 44{1=5 2=6 5="main" 6=100} 12{2{1=1 2="whole"}}"#,
        "10=1 11{1=5 6{1=1 2=88 3=20 8=4 13=2}}",
        r#"10=1 11{1=1 23="load" 6{2=98 6=3}}"#,
        r#"10=1 11{16=110 23="other" 6{2=88 3=2 19=7 8=4 13=1}}"#,
        r#"10=1 11{1=3 23="load" 6{2=101 6=3}}"#,
        r#"10=1 11{1=1 23="mark" 6{2=82}}"#,
        r#"10=1 11{1=1 23="object" 6{2=78}}"#,
    ]);
    assert_eq!(rows(&trace), ["mark@110", "whole 105-125", "other 110-112", "load 106-109"]);
    assert_eq!((flows(&trace), diagnostics(&trace)), (vec!["whole>other".into()], vec!["other-event×1".into()]));
}

#[test]
fn kinds_that_are_not_read_are_counted() {
    let unread = ["10=1 39{1=1}", "10=1 39{1=1}", "10=1 777{1=1}"];
    let diagnostic = trace(&[&SDK[..], &unread].concat()).file_at(0).diagnostics[0].clone();
    assert_eq!((diagnostic.count, diagnostic.examples), (3, vec!["android_log (2)".into(), "field 777 (1)".into()]));
    assert!(try_open(packets(&unread)).err().unwrap().to_string().contains("android_log"));
}

#[test]
fn a_damaged_trace_keeps_what_came_before() {
    let file = packets(&SDK);
    survives_damage(&file, |at| (1..SDK.len()).any(|count| packets(&SDK[..count]).len() == at));
    let trace = open([&packets(&SDK[..8])[..], b"junk", &packets(&SDK[8..])].concat());
    assert_eq!((rows(&trace).len(), diagnostics(&trace)), (2, vec!["damaged×1".into()]));
}

#[test]
fn legacy_events_on_no_track_are_of_the_thread_that_writes_their_sequence() {
    let writer = |pid: u64, defaults: &str| {
        let legacy = |time: u64, name: &str, fields: &str, args: &str| {
            format!(r#"10={pid} 8={} 11{{11=0 23="{name}" 6{{{fields}}} {args}}}"#, time * 1000)
        };
        [
            format!("10={pid} 13=1 {defaults} 60{{1={pid} 4{{1={pid} 2={pid}}}}}"),
            legacy(0, "thread_name", "2=77", r#"4{10="name" 6="main"}"#),
            legacy(pid, "request", "2=98 10=7", ""),
            legacy(pid * 5, "request", "2=101 10=7", ""),
            legacy(1, "whole", "2=88 3=2", ""),
            legacy(2, "mark", "2=82", ""),
            legacy(2, "heap", "2=67", r#"4{10="used" 6="12"} 4{10="state" 6="full"}"#),
        ]
    };
    let trace = trace(&[writer(1, "59{11{11=1}}"), writer(2, "")].concat());
    let tracks =
        |pid| [&format!("main · tid {pid}"), "heap used", "request"].map(|track| format!("Process {pid} / {track}"));
    assert_eq!(titles(&trace), [tracks(1), tracks(2)].concat());
    assert_eq!(rows(&trace), ["mark@2", "whole 1-3", "request 1-5", "mark@2", "whole 1-3", "request 2-10"]);
    assert_eq!((points(&trace), diagnostics(&trace)), (vec![vec![(2000, 12.0)]; 2], vec!["bad-counter×2".into()]));
}

#[test]
fn a_typed_event_on_track_zero_is_global_and_one_on_no_track_is_its_writers() {
    let trace = trace(&[&format!("10=1 13=1 {MAIN}"), &on(0, 1, "I global", ""), r#"10=1 8=2000 11{9=3 23="own"}"#]);
    assert_eq!(titles(&trace), ["Tracks / global", "Process 5 / main · tid 6"]);
}

#[test]
fn a_sequences_clock_follows_snapshots_that_are_taken_or_written_later() {
    let snapshots = ["10=9 6{1{1=6 2=1000} 1{1=3 2=1000}}", "10=9 6{1{1=6 2=5010000} 1{1=3 2=10000}}"];
    let events = ["10=1 8=1000 11{9=1 11=1 23=\"across\"}", "10=1 8=19000 11{9=2 11=1}"];
    let own = "10=1 13=1 59{58=64} 6{1{1=3 2=1000} 1{1=64 2=0 3=1}}";
    let through_two = "10=1 13=1 59{58=64} 6{1{1=200 2=50} 1{1=3 2=1000}}";
    for clocks in [&[own][..], &[through_two, "10=1 6{1{1=200 2=50} 1{1=64 2=0 3=1}}"]] {
        let [first, second] = [&snapshots[..1], &snapshots[1..]];
        for order in
            [[first, second, clocks, &events], [second, clocks, first, &events], [clocks, &events, first, second]]
        {
            let trace = trace(&order.concat());
            assert_eq!((rows(&trace), diagnostics(&trace)), (vec!["across 2-5021".into()], vec![]), "{order:?}");
        }
    }
}

#[test]
fn nothing_is_dropped_without_a_diagnostic() {
    let cases = [
        ("8=1 66{2=5 3=6 6=1000}", "sample-without-stack"),
        ("66{19{1=1}}", "profiler-stopped"),
        ("8=1 12{7{1=1}} 66{2=5 3=6 4=1 7=9}", "unread-sample-field"),
        ("8=1 135{1{2=5} 14=[3]}", "unread-sample-field"),
        ("8=1 11{9=4 11=3}", "bad-counter"),
        ("8=1 11{9=4 11=3 30=1 4{10=\"why\" 4=1}}", "counter-args"),
        ("8=1 11{9=3 23=\"x\" 4{1=9 4=1}}", "missing-text"),
        ("8=1 11{9=3 23=\"x\" 4{10=\"a\" 17=9}}", "missing-text"),
        ("8=1 11{9=3 23=\"x\" 34=9}", "missing-text"),
        ("8=1 11{23=\"x\" 6{2=110}}", "legacy-without-id"),
        ("42=65", "lost-packets"),
        ("35{1{3=1}}", "overwritten-buffer"),
        ("35{1{19=1}}", "lost-packets"),
        ("35{15=2}", "not-flushed"),
        ("34{1=2 2{1=0 3=6}}", "lost-events"),
        ("34{1=1 6=\"sched/none\"}", "not-recorded"),
        ("1{1=0 8{2=1}}", "unparsed-events"),
    ];
    let clean = [MAIN, &on(u64::MAX, 1, "I x", ""), "34{1=1 2{1=0 3=5}}", "34{1=2 2{1=0 3=5}}", "35{1{3=0} 15=1}"];
    assert_eq!(diagnostics(&trace(&clean)), [""; 0]);
    for (packet, kind) in cases {
        assert_eq!(
            diagnostics(&trace(&[&clean[..], &[&format!("10=1 {packet}")]].concat())),
            [format!("{kind}×1")],
            "{packet}"
        );
    }
}

#[test]
fn every_message_of_a_packet_and_every_frame_of_a_compressed_one_is_read() {
    let names = r#"12{2{1=1 2="first"}} 12{2{1=2 2="second"}}"#;
    let packet = format!("10=1 8=1000 {names} {MAIN} 11{{9=3 10=1 11={}}} 777{{1=1}}", u64::MAX);
    let trace = trace(&[packet]);
    assert_eq!((rows(&trace), diagnostics(&trace)), (vec!["first@1".into()], vec!["unread-packet×1".into()]));

    let frame =
        |list| ruzstd::encoding::compress_to_vec(&packets(list)[..], ruzstd::encoding::CompressionLevel::Fastest);
    let file = nested(1, &nested(133, &[frame(&SDK[..6]), frame(&SDK[6..])].concat()));
    assert_eq!(everything(&open(file)), everything(&open(packets(&SDK))));
}
