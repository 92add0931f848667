//! Whom a wakeup is put down to in a recording with neither stacks nor flags.

use analysis::context::Context;
use api::trace::FlowKind;
use model::RecordedId;

use crate::{
    kernel::{blame, perf, waits},
    support::open,
};

/// Thread 1 sleeps once for each round, for its length in microseconds, and is woken while the round's thread runs.
fn rounds(rounds: &[(u32, u32)]) -> Vec<String> {
    let (mut lines, mut time) = (vec!["0 0 0 out R 1".to_owned()], 0);
    for &(running, sleep) in rounds {
        lines.push(format!("{} 0 1 out S {running}", time + 10));
        time += 10 + sleep;
        lines.extend([format!("{time} 0 {running} wake 1"), format!("{time} 0 {running} out R 1")]);
    }
    lines
}

#[test]
fn a_thread_that_an_interrupt_happened_to_hit_is_not_blamed() {
    assert_eq!(waits(&perf(&rounds(&[(2, 900), (3, 700), (4, 800), (2, 600)])), 1), ["unknown 3000"]);
}

#[test]
fn a_thread_that_wakes_another_again_and_again_is_named() {
    assert_eq!(
        waits(&perf(&rounds(&[(2, 900), (2, 700), (3, 800), (2, 600), (2, 300)])), 1),
        ["t:2 2500", "unknown 800"]
    );
}

#[test]
fn a_busy_thread_is_not_blamed_for_timeouts() {
    assert_eq!(waits(&perf(&rounds(&[(2, 5053), (2, 5055), (2, 5052), (2, 5060)])), 1), ["unknown 20220"]);
}

#[test]
fn a_thread_that_blocks_as_soon_as_it_has_woken_another_is_named() {
    let blocks_after = |running: u32| {
        let end = ["5000 0 1 out S 2".to_owned(), format!("{} 0 2 out S 0", 5000 + running)];
        waits(&perf(&[rounds(&[(2, 900)]), end.into()].concat()), 1)
    };
    assert_eq!([blocks_after(20), blocks_after(300)], [["t:2 900"], ["unknown 900"]]);
}

#[test]
fn stacks_without_the_kernels_symbols_tell_nothing() {
    let with_stack = |stack: &str| {
        let lines = rounds(&[(2, 900)]).into_iter().map(|line| format!("{line} @ {stack}"));
        waits(&perf(&lines.collect::<Vec<_>>()), 1)
    };
    assert_eq!([with_stack("main;k.futex_wake"), with_stack("main;k.[unknown]")], [["t:2 900"], ["unknown 900"]]);
}

#[test]
fn without_its_stacks_a_real_recording_blames_nearly_the_same_threads() {
    let packed = &include_bytes!("../../assets/examples/service.perf.txt.gz")[..];
    let text = std::io::read_to_string(flate2::read::GzDecoder::new(packed)).unwrap();
    let stripped: String = text.split_inclusive('\n').filter(|line| !line.starts_with('\t')).collect();
    let [truth, guess] = [&text, &stripped].map(|text| Context::new(open(text)));
    let wakeups = |context: &Context| {
        let flows = &context.trace.file_at(0).flows;
        let from_threads = (0..flows.count()).map(|index| flows.at(index)).filter(|flow| flow.kind != FlowKind::Io);
        from_threads.map(|flow| (flow.from_time, flow.to_time)).collect::<Vec<_>>()
    };
    let (real, named) = (wakeups(&truth), wakeups(&guess));
    let right = named.iter().filter(|flow| real.contains(flow)).count();
    assert!(
        100 * right >= 90 * named.len() && 100 * right >= 85 * real.len(),
        "{right} {} {}",
        named.len(),
        real.len()
    );

    let handler = truth.trace.tracks().find(|(_, track)| track.name == "handler/1").unwrap().1;
    let Some(RecordedId::Number(tid)) = handler.thread else { panic!("it has a tid") };
    assert_eq!([&truth, &guess].map(|context| blame(context, tid, None).waits[0].name.clone()), ["refresher"; 2]);
}
