//! Folded stacks and speedscope's files, as their writers really make them.

use import::ImportError;

use crate::{
    profiles::by,
    support::{diagnostics, open, rows, try_open},
};

#[test]
fn a_frames_suffix_is_its_category_and_does_not_split_its_function() {
    let text = "run_[j];hot_[0] 1\nrun_[j];hot_[1] 2\nrun_[0];hot_[j] 3\nrun_[1];hot_[i] 4\nrun_[j];hot_[s] 5\n";
    assert_eq!(by(open(text), "function", "samples"), ["hot 15 15", "run 0 15"]);
    let categories = by(open(text), "category", "samples");
    assert_eq!(categories, ["(none) 5 5", "inlined 4 4", "jit 3 11", "c1 2 6", "interpreted 1 4"]);
}

#[test]
fn text_whose_lines_end_in_numbers_is_not_a_profile() {
    for line in [
        r#"127.0.0.1 - - [10/Oct/2026:13:55:36 +0000] "GET /a.gif HTTP/1.1" 200 2326"#,
        r#"::1 - bo [10/Oct/2026:13:55:36 +0000] "GET /a;id=1 HTTP/1.1" 200 5 "-" "Mozilla/5.0 (X11; Linux)" 0.012"#,
        "2026-10-10 13:55:36 W3SVC1 GET /a - 80 Mozilla/5.0+(Windows;+U) 200 0 15",
        "[13:55:36] sent a=1;b=2 in 12",
        "Oct 10 13:55:36 host sshd[9]: Accepted key for root port 22",
        "GET /index.html 200 512",
        "epoch 3 loss 0.25",
        "temperature 21.5",
        "MemTotal: 16384",
        "JOBS = 4",
        "1 2 3",
        "1;2;3 4",
        r#"http_requests_total{code="200"} 1027"#,
        "It was late; we left in 1999",
        "x = 1; y = 2",
        "0\t900\t1700000000900000000\tobj/a.o\ta1b2c3d4e5f600",
        "INFO  a1b2c3d4e5f60718 request served in 7",
        "\t12 apples (red) and pears, at 7",
        "name                 12 total            400 kB 7",
    ] {
        let text = format!("{line}\n{line}1\n{line}2\n");
        assert!(matches!(try_open(text), Err(ImportError::Unrecognized(_))), "{line}");
    }
}

#[test]
fn the_stacks_of_every_writer_are_a_profile() {
    for line in [
        "main",
        "ns::run(int, char const*) const",
        "[unknown]",
        "0x4010;0x4020",
        "1234;main",
        "main; parse; read",
        r#"process 7:"python job.py --day 2026-10-10";<module> (job.py:1)"#,
        "[GC Thread#0 tid=12];start_thread",
        "Worker (pool 12;run",
        "block (2 levels) in <main> - app.rb:3;sleep [c function] - (unknown)",
        "P42;T0:7;app.py:main:3",
        "java;Lio/Task;::run_[j]",
    ] {
        assert_eq!(try_open(format!("{line} 5\n")).map(|trace| trace.file_at(0).format), Ok("folded"), "{line}");
    }
}

/// Each event is `O` or `C`, a frame from `a` to `d`, and a time.
fn evented(unit: &str, events: &str) -> String {
    let event = |short: &str| {
        let frame = short.as_bytes()[1] - b'a';
        format!(r#"{{"type":"{}","frame":{frame},"at":{}}}"#, &short[..1], &short[2..])
    };
    profile(
        unit,
        &format!(r#""type":"evented","events":[{}]"#, events.split(' ').map(event).collect::<Vec<_>>().join(",")),
    )
}

fn profile(unit: &str, members: &str) -> String {
    let frames = r#"[{"name":"a"},{"name":"b"},{"name":"c"},{"name":"d"}]"#;
    format!(r#"{{"shared":{{"frames":{frames}}},"profiles":[{{"unit":"{unit}",{members}}}]}}"#)
}

#[test]
fn events_out_of_order_give_the_same_totals_in_every_unit() {
    for (events, expected, note) in [
        ("Oa0 Ob10 Cb50 Oc49 Cc70 Ca100", ["a 40 100", "b 40 40", "c 20 20"], "time-goes-back×1"),
        ("Oa0 Oc50 Cc70 Ob10 Cb50 Ca100", ["a 40 100", "b 40 40", "c 20 20"], "unordered-events×1"),
        ("Ob0 Cb40 Oc80 Cc100 Oa0 Ca100", ["a 40 100", "b 40 40", "c 20 20"], "unordered-events×1"),
        ("Oa0 Ob10 Oc50 Cb49 Cc70 Ca100", ["a 41 100", "b 39 39", "c 20 20"], "unordered-events×1"),
        ("Oa5 Ob4 Cb45 Oc85 Cc105 Ca104", ["a 40 100", "b 40 40", "c 20 20"], "time-goes-back×2"),
    ] {
        for (unit, metric) in [("nanoseconds", "wall"), ("bytes", "bytes"), ("none", "weight")] {
            let trace = open(evented(unit, events));
            assert_eq!(diagnostics(&trace), [note], "{events} {unit}");
            assert_eq!(by(trace, "name", metric), expected, "{events} {unit}");
        }
    }
    assert_eq!(rows(&open(evented("microseconds", "Oa0 Ob10 Cb50 Oc49 Cc70 Ca100"))), ["a 0-100", ".b 10-50, c 50-70"]);
}

#[test]
fn no_sample_lasts_a_negative_time() {
    let sampled = |unit| open(profile(unit, r#""type":"sampled","samples":[[0,1],[0,2],[0,1]],"weights":[5,-1,3]"#));
    assert_eq!(diagnostics(&sampled("nanoseconds")), ["negative-weight×1"]);
    assert_eq!(by(sampled("nanoseconds"), "name", "cpu"), ["b 8 8", "a 0 8"]);
    assert_eq!(diagnostics(&sampled("bytes")), ["negative-weight-subtracted×1"]);
    assert!(by(sampled("bytes"), "name", "bytes").contains(&"c -1 -1".into()));
}
