//! Perfetto's system traces, against the same events as ftrace's text.

use analysis::context::Context;
use fastrand::Rng;

use crate::{
    kernel::{Form, name, simulate, state_spans, text, waits},
    packets::packets,
    support::{self, diagnostics, open, rows, survives_damage, table, titles},
};

const ORIGIN: u64 = 1_000_000_000;

/// From the notation of `kernel`, a bundle for each CPU. Only switches and wakes are written.
fn bundles(lines: &[String], is_compact: bool) -> Vec<String> {
    let events: Vec<Vec<_>> = lines.iter().map(|line| line.split(' ').collect()).collect();
    let bundle = |cpu: usize| {
        let (mut text, mut compact, mut last, mut names) = (String::new(), String::new(), [0; 2], 0..);
        for words in events.iter().filter(|words| words[1] == cpu.to_string()) {
            let (time, tid, is_switch) =
                (ORIGIN + 1000 * words[0].parse::<u64>().unwrap(), words[2].trim_end_matches("/h"), words[3] == "out");
            let flags = if words[2].ends_with("/h") { 9 } else { 1 };
            let (other, state) = (
                words[4 + usize::from(is_switch)],
                ["R", "S", "D"].iter().position(|&state| state == words[4]).unwrap_or(16),
            );
            let (own_name, other_name) = (name(tid), name(other));
            // A compact switch does not say who leaves, so with a first one, less is known.
            if is_compact && (!is_switch || last[1] > 0 || tid == "0") && !text.contains("4{") {
                let (step, index) =
                    (time - std::mem::replace(&mut last[usize::from(is_switch)], time), names.next().unwrap());
                compact += &match is_switch {
                    true => format!(r#"5="{other_name}" 1=[{step}] 2=[{state}] 3=[{other}] 6=[{index}] "#),
                    false => format!(r#"5="{other_name}" 7=[{step}] 8=[{other}] 11=[{index}] 12=[{flags}] "#),
                };
            } else if is_switch {
                text += &format!(
                    r#"2{{1={time} 2={tid} 4{{1="{own_name}" 2={tid} 4={state} 5="{other_name}" 6={other}}}}} "#
                );
            } else {
                text += &format!(r#"2{{1={time} 2={tid} 5={flags} 20{{1="{other_name}" 2={other}}}}} "#);
            }
        }
        format!("1{{1={cpu} {text} 4{{{compact}}}}}")
    };
    (0..3).map(bundle).collect()
}

#[test]
fn switches_and_wakes_give_the_states_and_the_blame_that_their_text_gives() {
    let mut rng = Rng::with_seed(4);
    for round in 0..40 {
        let mut lines = simulate(&mut rng, 5, 3, 120).lines;
        lines.iter_mut().for_each(|line| line.truncate(line.find(" @").unwrap_or(line.len())));
        lines.retain(|line| line.contains(" out ") || line.contains(" wake "));
        let of_text = Context::new(open(text(&lines, Form::Ftrace)));
        let of_packets = Context::new(open(packets(&bundles(&lines, round % 2 == 0))));
        for tid in
            of_text.trace.tracks().filter(|&(_, track)| track.thread_states().is_some()).map(|(_, track)| track.tid())
        {
            assert_eq!(state_spans(&of_packets.trace, tid), state_spans(&of_text.trace, tid), "round {round}");
            assert_eq!(waits(&of_packets, tid), waits(&of_text, tid), "round {round}");
        }
    }
}

const ANDROID: [&str; 4] = [
    r#"1{1=0 4{5="app" 5="idle" 1=[1000,9000] 2=[0,1] 3=[7,0] 6=[0,1]} 2{1=2000 2=7 3{2="B|5|draw
"}} 2{1=4000 2=7 3{2="E|5
"}} 2{1=5000 2=7 13{1=1}} 2{1=6000 2=7 11{1=800000 2=0}}}"#,
    r#"8=7000 10=1 11{9=3 11=1 23="mark"} "#,
    r#"60{1=1 4{1=5 2=7}}"#,
    r#"2{1{1=5 3="com.example.shop" 3="--flag"} 2{1=7 2="RenderThread" 3=5}}"#,
];

#[test]
fn markers_states_and_the_process_tree_meet_on_one_thread() {
    let file = packets(&[ANDROID[2], ANDROID[0], ANDROID[1], ANDROID[3]]);
    let trace = open(&file);
    let thread = "com.example.shop · pid 5 / RenderThread · tid 7";
    assert_eq!(titles(&trace), ["CPUs / CPU 0", thread, thread, "CPU frequency / CPU 0 (MHz)"]);
    assert_eq!(rows(&trace)[rows(&trace).len() - 2..], ["mark@7", "draw 2-4"]);
    assert_eq!(
        trace.file_at(0).diagnostics.iter().flat_map(|note| &note.examples).collect::<Vec<_>>(),
        ["cpu_idle (1)"]
    );
    survives_damage(&file, |at| at == packets(&[ANDROID[2]]).len());
}

#[test]
fn samples_of_each_form_have_their_stacks_and_weights() {
    let interned = r#"12{5{1=1 2="main"} 5{1=2 2="work"} 17{1=1 2="lib"} 17{1=2 2="libc.so"} 19{1=1 7=1 7=2}
        6{1=1 2=1} 6{1=2 2=2} 6{1=3 3=1 4=4096} 7{1=1 2=1 2=2} 7{1=2 2=[1,3]}}"#;
    let perf = [
        &format!("10=1 13=1 59{{12{{1{{2=100 4=1}}}}}} {interned}"),
        "10=1 8=0 66{2=5 3=6 4=1}",
        "10=1 8=10000000 66{2=5 3=6 4=2}",
    ];
    let expected = ["0x1000 1 10000000 10000000", "work 1 10000000 10000000", "main 0 0 20000000"];
    assert_eq!(table(open(packets(&perf))), expected);
    let chrome = [&format!("10=1 13=1 44{{1=5 2=6 6=50}} {interned}"), "10=1 54{1=1 2=0 1=2 2=10000}"];
    assert_eq!(table(open(packets(&chrome))), expected);
    let any = [
        &format!("10=1 13=1 59{{100{{2{{3=1}}}}}} {interned}"),
        r#"10=1 8=0 135{1{2=5 3=6} 5{1{1="main"} 1{1="work"}} 11=10000000}"#,
        "10=1 8=10000000 135{1{2=5 3=6} 6=2 11=10000000}",
    ];
    assert_eq!(table(open(packets(&any))), expected);
    assert_eq!(diagnostics(&open(packets(&[perf[0], "10=1 8=0 66{2=5 3=6 4=9}"]))), ["missing-text×1"]);
    survives_damage(&packets(&perf), |at| at == packets(&perf[..2]).len());
}

#[test]
fn what_a_cpu_did_before_its_first_switch_and_during_a_loss_is_unknown() {
    let first = r#"10=2 1{1=0 4{5="a" 1=[1000,1000] 2=[0,1] 3=[7,8] 6=[0,0]}}"#;
    let early = r#"10=2 1{1=1 4{5="b" 1=[0,9000] 2=[0,1] 3=[9,0] 6=[0,0]}}"#;
    let later = r#"4{5="a" 1=[6000,2000] 2=[1,1] 3=[7,0] 6=[0,0]}"#;
    for after_loss in [format!("10=2 1{{1=0 3=1 {later}}}"), format!("10=2 42=1 1{{1=0 {later}}}")] {
        let trace = open(packets(&[early, first, &after_loss]));
        assert_eq!(rows(&trace)[0], "Unknown 0-1, a 1-2, a 2-2?, Unknown 2-6, a 6-8");
        assert!(
            !state_spans(&trace, 8).contains("Sleeping")
                && diagnostics(&trace).iter().any(|diagnostic| diagnostic.starts_with("lost-"))
        );
    }
}

#[test]
fn a_thread_that_is_in_no_process_tree_is_of_its_makers_process() {
    let events =
        r#"1{1=0 2{1=1000 2=5 235{1=6 2="pool" 3=65536}} 2{1=2000 2=5 4{2=5 4=1 6=6}} 2{1=3000 2=6 4{2=6 4=16 6=0}}}"#;
    let trace = open(packets(&[events, r#"2{1{1=5 3="shop"}}"#, "35{1{18=3}}", "89{1=1}"]));
    assert!(titles(&trace).contains(&"shop · pid 5 / pool · tid 6".into()), "{:?}", titles(&trace));
    assert_eq!(diagnostics(&trace), ["full-buffer×1", "no-wakes×1"]);
}

#[test]
fn sandboxed_threads_with_one_id_keep_their_own_samples() {
    let renderer = |pid| {
        [
            format!("10={pid} 13=1 59{{11{{11={pid}}}}} 12{{5{{1=1 2=\"f\"}} 6{{1=1 2=1}} 7{{1=1 2=1}}}}"),
            format!("60{{1={pid} 4{{1={pid} 2=1}} 7{{1=1 3=1}}}}"),
            format!("60{{1=1{pid} 3{{1={pid}}} 6{{1=2}}}}"),
            format!("10={pid} 8=1000 54{{1=1 2=0}}"),
            format!("10={pid} 8=2000 54{{1=1 2=0}}"),
        ]
    };
    let trace = open(packets(&[renderer(5), renderer(6)].concat()));
    assert_eq!(titles(&trace), ["Renderer · pid 5 / Main · tid 1", "Renderer · pid 6 / Main · tid 1"]);
}

#[test]
fn a_counter_that_is_described_after_its_values_is_scaled_all_the_same() {
    let [value, descriptor] = ["10=1 8=1000 11{9=4 11=3 30=7}", r#"60{1=3 2="heap" 8{4=1024}}"#];
    let [early, late] =
        [[descriptor, value], [value, descriptor]].map(|order| support::everything(&open(packets(&order))).concat());
    assert!(early.contains("7168") && early == late, "{early} {late}");
}

#[test]
fn javascript_samples_are_joined_from_their_chunks() {
    let frame = r#"12{11{10="id" 4=2} 11{10="parent" 4=1} 11{10="callFrame" 11{10="functionName" 6="spin"}}}"#;
    let root = r#"12{11{10="id" 4=1} 11{10="callFrame" 11{10="functionName" 6="(root)"}}}"#;
    let profile =
        format!(r#"11{{10="cpuProfile" 11{{10="nodes" {root} {frame}}} 11{{10="samples" 12{{4=2}} 12{{4=2}}}}}}"#);
    let list: [&str; 3] = [
        "10=1 13=1 59{11{11=4}} 60{1=4 4{1=5 2=6}}",
        r#"10=1 8=1000 11{11=0 23="Profile" 6{2=80 6=1} 4{10="data" 11{10="startTime" 4=999999}}}"#,
        &format!(
            r#"10=1 8=9000 11{{11=0 23="ProfileChunk" 6{{2=80 6=1}} 4{{10="data" {profile} 11{{10="timeDeltas" 12{{4=1}} 12{{4=2}}}}}}}}"#
        ),
    ];
    let trace = open(packets(&list));
    assert!(diagnostics(&trace).is_empty() && trace.duration() < 10_000);
    assert!(table(trace)[0].starts_with("spin 2 "));

    let beside_switches = open(packets(&[&list[..], &["1{1=0 2{1=5000 2=0 4{2=0 6=6}}}"]].concat()));
    let metrics = beside_switches.file_at(0).metrics.list.iter().filter(|metric| metric.total > 0.0);
    assert_eq!(
        metrics.map(|metric| (&*metric.name, metric.total)).collect::<Vec<_>>(),
        [("samples", 2.0), ("cpu", 4000.0)]
    );
}

#[test]
fn the_kernels_version_says_whether_a_thread_is_parked_or_dead() {
    let phases_with = |state: u32, system: &str| {
        let events = format!(
            "1{{1=0 2{{1=1000 2=0 4{{2=0 6=20}}}} 2{{1=2000 2=20 4{{2=20 4={state} 6=30}}}} 2{{1=9000 2=30 4{{2=30 4=1 6=0}}}}}}"
        );
        let [before, after] = [[system, &events], [&events, system]].map(|list| state_spans(&open(packets(&list)), 20));
        assert_eq!(before, after);
        before
    };
    let release = |release: &str| format!(r#"10=1 45{{1{{1="Linux" 3="{release}"}}}}"#);
    let (sleeping, dead) = (phases_with(1, &release("6.1.0")), phases_with(16, &release("6.1.0")));
    assert!(sleeping.contains("Sleeping") && !dead.contains("Sleeping"));
    for (state, version, expected) in [
        (0x40, "6.1.0", &sleeping),
        (0x40, "4.14.186-android", &sleeping),
        (0x40, "4.9.270", &dead),
        (0x40, "", &dead),
        (0x200, "4.9.270", &sleeping),
        (0x402, "4.9.270", &sleeping),
    ] {
        assert_eq!(&phases_with(state, &release(version)), expected, "{state:#x} in {version}");
    }
}

#[test]
fn javascript_samples_of_two_profilers_are_counted_once() {
    let nodes = r#"11{10="nodes" 12{11{10="id" 4=1} 11{10="callFrame" 11{10="functionName" 6="spin"}}}}"#;
    let profile = |id| {
        [
            format!(r#"10=1 8=1000 11{{11=0 23="Profile" 6{{2=80 6={id}}}}}"#),
            format!(
                r#"10=1 8=9000 11{{11=0 23="ProfileChunk" 6{{2=80 6={id}}} 4{{10="data" 11{{10="cpuProfile" {nodes}
                11{{10="samples" 12{{4=1}} 12{{4=1}}}}}} 11{{10="timeDeltas" 12{{4=0}} 12{{4=2}}}}}}}}"#
            ),
        ]
    };
    let writer = ["10=1 13=1 60{1=4 4{1=5 2=6}}".to_string()];
    assert_eq!(table(open(packets(&[&writer[..], &profile(1), &profile(2)].concat()))), ["spin 2 4000 4000"]);
}

#[test]
fn whoever_wakes_a_parked_thread_is_its_waker_since_no_interrupt_does_that() {
    let waits_with = |state: u32, release: &str| {
        let events = format!(
            "1{{1=0 2{{1=0 2=0 4{{2=0 6=20}}}} 2{{1=1000000 2=20 4{{2=20 4={state} 6=30}}}}
            2{{1=11000000 2=30 20{{2=20}}}} 2{{1=12000000 2=30 4{{2=30 4=1 6=20}}}}}}"
        );
        waits(&Context::new(open(packets(&[format!(r#"10=1 45{{1{{3="{release}"}}}}"#), events]))), 20).concat()
    };
    assert!(waits_with(0x40, "6.1").contains("30"), "{}", waits_with(0x40, "6.1"));
    assert_eq!(waits_with(0x200, "4.9"), waits_with(0x40, "6.1"));
    assert!(!waits_with(1, "6.1").contains("30"));
}

#[test]
fn markers_do_not_pair_with_the_events_of_a_track_that_disallows_merging() {
    let markers = r#"1{1=0 2{1=10400 2=7 3{2="B|5|marker"}} 2{1=90400 2=7 3{2="E|5"}}}"#;
    let events = [r#"10=1 8=10000 11{9=1 11=1 23="event"}"#, "10=1 8=50000 11{9=2 11=1}"];
    let trace = open(packets(&[markers, "60{1=1 9=1 4{1=5 2=7}}", events[0], events[1]]));
    assert_eq!((rows(&trace), diagnostics(&trace)), (vec!["event 10-50".into(), "marker 10.4-90.4".into()], vec![]));
    assert_eq!(titles(&trace), ["Process 5 / Thread 7"; 2]);

    let inside = [r#"10=1 8=20000 11{9=1 11=1 23="event"}"#, events[1]];
    let merged = open(packets(&[markers, "60{1=1 4{1=5 2=7}}", inside[0], inside[1]]));
    assert_eq!(rows(&merged), ["marker 10.4-90.4", ".event 20-50"]);

    let other = [r#"10=2 8=30000 11{9=1 11=2 23="other"}"#, "10=2 8=60000 11{9=2 11=2}"];
    let two = ["60{1=1 4{1=5 2=7}}", "60{1=2 9=1 4{1=5 2=7}}", events[0], other[0], events[1], other[1]];
    assert_eq!(rows(&open(packets(&two))), ["event 10-50", "other 30-60"]);
}

#[test]
fn a_counter_that_is_sampled_at_a_fixed_frequency_weighs_by_its_growth_on_each_cpu() {
    let start = r#"10=1 13=1 59{12{1{2=100 4=10}}} 12{5{1=1 2="work"} 6{1=1 2=1} 7{1=1 2=1}}"#.to_string();
    let counts = [(0, 9000, "18=4"), (1, 100, "18=4"), (0, 9700, "4=1"), (1, 150, "4=1"), (0, 9900, "4=1")];
    let samples = (1..)
        .zip(counts)
        .map(|(time, (cpu, count, rest))| format!("10=1 8={time} 66{{1={cpu} 2=5 3=6 6={count} {rest}}}"));
    let trace = open(packets(&[start].into_iter().chain(samples).collect::<Vec<_>>()));
    let metrics = trace.file_at(0).metrics.list.iter().map(|metric| (&*metric.name, metric.total));
    assert_eq!(metrics.collect::<Vec<_>>(), [("samples", 3.0), ("cycles", 950.0)]);
}
