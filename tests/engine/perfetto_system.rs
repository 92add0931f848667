//! Perfetto's system traces, against the same events as ftrace's text.

use fastrand::Rng;
use spanloom::analysis::Analyzer;

use crate::{
    kernel::{Form, name, phases, simulate, text, waits},
    packets::packets,
    support::{notes, open, rows, survives_damage, table, titles},
};

const ORIGIN: u64 = 1_000_000_000;

/// From the notation of `kernel`, a bundle for each CPU. Only switches and wakes are written.
fn bundles(lines: &[String], is_compact: bool) -> Vec<String> {
    let events: Vec<Vec<_>> = lines.iter().map(|it| it.split(' ').collect()).collect();
    let bundle = |cpu: usize| {
        let (mut text, mut compact, mut last, mut names) = (String::new(), String::new(), [0; 2], 0..);
        for words in events.iter().filter(|it| it[1] == cpu.to_string()) {
            let (time, tid, is_switch) =
                (ORIGIN + 1000 * words[0].parse::<u64>().unwrap(), words[2].trim_end_matches("/h"), words[3] == "out");
            let flags = if words[2].ends_with("/h") { 9 } else { 1 };
            let (other, state) = (
                words[4 + usize::from(is_switch)],
                ["R", "S", "D"].iter().position(|&it| it == words[4]).unwrap_or(16),
            );
            let (own_name, other_name) = (name(tid), name(other));
            // A compact switch does not say who leaves, so the first cannot be one.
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
        lines.iter_mut().for_each(|it| it.truncate(it.find(" @").unwrap_or(it.len())));
        lines.retain(|it| it.contains(" out ") || it.contains(" wake "));
        let of_text = Analyzer::new(open(text(&lines, Form::Ftrace)));
        let of_packets = Analyzer::new(open(packets(&bundles(&lines, round % 2 == 0))));
        for tid in of_text.trace.tracks().filter(|it| it.1.history().is_some()).map(|it| it.1.tid()) {
            assert_eq!(phases(&of_packets.trace, tid), phases(&of_text.trace, tid), "round {round}");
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
    assert_eq!(trace.source_at(0).notes.iter().flat_map(|it| &it.examples).collect::<Vec<_>>(), ["cpu_idle (1)"]);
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
    assert_eq!(notes(&open(packets(&[perf[0], "10=1 8=0 66{2=5 3=6 4=9}"]))), ["missing-text×1"]);
    survives_damage(&packets(&perf), |at| at == packets(&perf[..2]).len());
}
