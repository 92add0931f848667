//! The forms that `perf script` prints samples in, and markers and flags of ftrace.

use analysis::{context::Context, trace_info::trace_info};
use model::Trace;

use crate::{
    kernel::{Form, text, waits},
    profiles::by,
    support::{diagnostics, open, rows, table, titles, try_open},
};

fn metrics(trace: &Trace) -> (String, Vec<(String, f64)>) {
    let summary = trace_info(trace).summary;
    (summary.default_metric, summary.metrics.into_iter().map(|metric| (metric.name, metric.total)).collect())
}

fn sample(time: &str, period: u32, event: &str, leaf: &str) -> String {
    format!(
        "app 50 [000] {time}: {period:10} {event}: \n\t{:16x} {leaf}+0x1 (/app)\n\t{:16x} main+0x2 (/app)\n\n",
        0x1143, 0x116b
    )
}

/// Three samples, with the fields whose names are in `fields` and in perf's own widths.
fn with_fields(fields: &[&str], has_stacks: bool) -> String {
    let field = |name: &str, text: String| if fields.contains(&name) { text } else { String::new() };
    let frame = |address: u64, symbol: &str| format!("{address:16x} {symbol}{}", field("dso", " (/opt/add)".into()));
    let print = |(index, leaf): (usize, &str)| {
        let header = [
            field("comm", if has_stacks { "add ".into() } else { format!("{:>16} ", "add") }),
            field("tid", format!("{:5} ", 4100)),
            field("cpu", "[001] ".into()),
            field("time", format!("{:5}.00{index}000: ", 1466)),
            field("period", format!("{:10} ", 5000)),
            field("event", "cycles:u: ".into()),
        ];
        match has_stacks {
            true => format!("{}\n\t{}\n\t{}\n\n", header.concat(), frame(0x1143, leaf), frame(0x116b, "main")),
            false => format!("{} {}\n", header.concat(), frame([0x401143, 0x40114a, 0x401199][index], leaf)),
        }
    };
    ["outer", "outer", "inner"].into_iter().enumerate().map(print).collect()
}

#[test]
fn every_subset_of_fields_gives_the_same_samples() {
    const FIELDS: [&str; 7] = ["comm", "tid", "cpu", "time", "period", "event", "dso"];
    for (subset, has_stacks) in (0..1 << FIELDS.len()).flat_map(|subset| [(subset, true), (subset, false)]) {
        let fields: Vec<_> = (0..FIELDS.len()).filter(|bit| subset >> bit & 1 == 1).map(|bit| FIELDS[bit]).collect();
        let text = with_fields(&fields, has_stacks);
        let trace = try_open(&text).unwrap_or_else(|error| panic!("{error}\n{text}"));
        assert_eq!((trace.file_at(0).format, diagnostics(&trace)), ("perf-script", vec![]), "{text}");
        assert_eq!(metrics(&trace).1[1].1, if fields.contains(&"period") { 15000.0 } else { 3.0 }, "{text}");
        let title = titles(&trace).concat();
        assert_eq!(
            [title.contains("add"), title.contains("4100")],
            ["comm", "tid"].map(|field| fields.contains(&field)),
            "{text}"
        );
        assert_eq!(by(trace, "name", "samples")[..2], ["outer 2 2", "inner 1 1"], "{text}");
    }
}

#[test]
fn a_clock_without_times_or_periods_is_only_counted() {
    let trace = open("mill  4100 cpu-clock: \n\t          401000 grind+0x12 (/opt/mill)\n\n");
    assert_eq!(metrics(&trace), ("samples".into(), vec![("samples".into(), 1.0), ("cpu-clock".into(), 1.0)]));
}

#[test]
fn fields_around_the_frames_are_no_frames() {
    let inline =
        "             add 7  1.000001:          1 cycles:                0           401143 f+0x1 (/add) insn: 48 01\n";
    assert_eq!(table(open(inline)), ["f 1 1 1"]);
    let stacked = "add 7 2020-01-02 03:04:05.000001  1.000001:          1 cycles:                0\n\t1143 f+0x1 (/add)\n insn: 48\n";
    let trace = open(stacked);
    assert_eq!(
        (titles(&trace), diagnostics(&trace)),
        (vec!["Threads / add · tid 7".into()], vec!["other-fields×1".into()])
    );
    assert_eq!(table(trace), ["f 1 1 1"]);
}

#[test]
fn the_events_of_all_kinds_of_core_add_up() {
    for (small, big, common) in [
        ("cpu_atom/cycles/P", "cpu_core/cycles/P", "cycles:P"),
        ("cpu_atom/cycles:u/", "cpu_core/cycles:u/", "cycles:u"),
        ("cpu_atom/cycles/pp", "cpu_core/cycles/ppp", "cycles:pp"),
        ("armv8_cortex_a53/instructions/", "armv8_cortex_a72/instructions/", "instructions"),
        ("cpu_atom/event=0x3c/", "cpu_core/event=0x3c/", "event=0x3c"),
    ] {
        let trace = open(sample("1.000001", 100, small, "start") + &sample("1.000002", 900, big, "compute"));
        let totals = [("samples", 2.0), (common, 1000.0), (small, 100.0), (big, 900.0)];
        assert_eq!(metrics(&trace), (common.into(), totals.map(|(name, total)| (name.into(), total)).into()));
    }
    for (first, second) in [
        ("cycles/period=9/", "instructions/period=9/"),
        ("cycles/no-inherit/", "instructions/no-inherit/"),
        ("cpu_atom/cycles/u", "cpu_core/cycles/k"),
    ] {
        let trace = open(sample("1.000001", 100, first, "a") + &sample("1.000002", 900, second, "b"));
        assert_eq!(metrics(&trace).1.len(), 3, "{first}");
    }
}

#[test]
fn source_lines_go_to_their_frames() {
    let stack = |line: &str| {
        format!(
            "app 50 1.000001: 1 cycles: \n\t117b inner+0x32\n  app.c:3 (inlined)\n\t117b outer+0x32 (/app)\n  {line}\n\
             \t11b5 main+0x1f (/app)\n  app[11b5]\n\t1060 _start+0x20 (/app)\n  ??:0\n\n"
        )
    };
    let text = [stack("app.c:4"), stack("app.c:4"), stack("vector.h:90")].concat();
    assert_eq!(diagnostics(&open(&text)), [""; 0]);
    assert_eq!(by(open(&text), "function", "samples"), ["inner 3 3", "_start 0 3", "main 0 3", "outer 0 3"]);
    let lines = by(open(&text), "line", "samples");
    assert!(lines[0] == "inner (app.c:3) 3 3" && lines.contains(&"outer (app.c:4) 0 2".into()), "{lines:?}");
}

#[test]
fn time_off_the_cpu_is_a_metric_of_its_own() {
    let on_cpu = sample("100.000000", 1000, "cpu-clock", "compute");
    let text = [
        on_cpu,
        sample("18446744069.414584", 5000, "offcpu-time", "wait"),
        sample("100.5", 2000, "offcpu-time", "wait"),
    ];
    let trace = open(text.concat());
    assert_eq!(
        (trace.duration(), metrics(&trace).0, diagnostics(&trace)),
        (1000, "cpu".into(), vec!["no-times×2".into()])
    );
    assert_eq!(by(trace, "name", "offcpu-time")[0], "wait 7000 7000");
    assert_eq!(by(open(text.concat()), "name", "samples"), ["compute 1 1", "main 0 1"]);
    assert_eq!(metrics(&open(&text[1])).0, "offcpu-time");
}

#[test]
fn the_frames_of_an_unreadable_header_go_to_no_sample() {
    let (good, lost) = (sample("1.000001", 1, "cycles", "kept"), sample("TIME", 1, "cycles", "lost"));
    let headless = lost.split_once('\n').unwrap().1;
    let stackless = "app 50 [000] 1.000002: 1 cycles: \n";
    for bad in
        [lost.clone(), lost.replace("TIME", "9999999999.000000"), lost.replace("app", "CPU 0/KVM"), headless.into()]
    {
        for text in [
            [&good, &bad, &good].map(String::as_str).concat(),
            [&good, &bad, &good].map(String::as_str).concat().replace('\n', "\r\n"),
        ] {
            let trace = open(&text);
            assert!(diagnostics(&trace).contains(&"stray-stack×1".into()), "{text}");
            assert_eq!(table(trace), ["kept 2 2 2", "main 0 0 2"], "{text}");
        }
    }
    assert!(!table(open([&good, stackless, &lost].concat())).concat().contains("lost"));
}

#[test]
fn a_cut_between_two_frames_is_noted() {
    let text = sample("1.000001", 1, "cycles", "a") + &sample("1.000002", 1, "cycles", "b");
    let last_frame = text.rfind('\t').unwrap();
    assert_eq!([last_frame, last_frame + 4].map(|at| diagnostics(&open(&text[..at]))), [["open-stack×1"]; 2]);
}

#[test]
fn the_stack_of_an_unreadable_ftrace_event_goes_to_no_other() {
    let lines = text(&["0 0 0 out R 1", "2 0 1 out D 0", "3 1 0 out R 2"], Form::Ftrace);
    let trace =
        open(lines + "  x-1 [000] d..3 10?.000004: foo:\n  x-1 [000] d..3 100.000004: <stack trace>\n => msleep\n");
    assert!(diagnostics(&trace).contains(&"stray-stack×1".into()) && !rows(&trace).concat().contains("msleep"));
}

#[test]
fn an_interrupt_is_known_however_many_flags_there_are() {
    let lines = text(&["0 0 0 out R 1", "1 0 1 out S 2", "11 0 2/h wake 1", "20 0 2 out R 1"], Form::Ftrace);
    for flags in ["d.h3", "d.h3.", "d..h3..", "dNLH3.1", "dn.Z3."] {
        assert_eq!(waits(&Context::new(open(lines.replace("d.h3", flags))), 1), ["interrupt 10"], "{flags}");
    }
    assert_eq!(waits(&Context::new(open(lines.replace("d.h3", "bNL.a.1"))), 1), ["t:2 10"]);
}

#[test]
fn a_marker_that_starts_an_open_slice_starts_nothing() {
    for (start, finish) in [("S|9|lock|0", "F|9|lock|0"), ("G|9|Net|lock|0", "H|9|Net|0")] {
        let line = |(marker, time)| format!("ui-3 [000] 0.00000{time}: tracing_mark_write: {marker}\n");
        let trace = open([start, start, start, finish, start, finish].iter().zip(0..).map(line).collect::<String>());
        assert_eq!(
            (rows(&trace), diagnostics(&trace)),
            (vec!["lock 0-3, lock 4-5".into()], vec!["repeated-start×2".into()])
        );
    }
}
