//! A short notation for a kernel's events, the forms that they are printed in, and a scheduler to make them up.

use analysis::{context::Context, waits::wait_analysis};
use api::{
    trace::{Interval, ThreadState, TrackId},
    waits::{WaitAnalysis, WaitQuery},
};
use fastrand::Rng;
use model::{RecordedId, Trace};
use pollster::block_on;

use crate::support::open;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Perf,
    PerfPlugin,
    Ftrace,
    Raw,
    Latency,
}

pub fn name(tid: &str) -> String {
    if tid == "0" { "swapper".into() } else { format!("t:{tid} -[x]") }
}

/// From "MICROSECOND CPU TID[/FLAG] EVENT [@ ROOT;…;LEAF]". The event is `out STATE NEXT`, `wake TID`, `new TID`,
/// `sample`, or as a tracer prints it. A frame that starts with `k.` is the kernel's.
pub fn line(short: &str, form: Form) -> String {
    let (short, stack) = short.split_once(" @ ").unwrap_or((short, ""));
    let words: Vec<_> = short.splitn(4, ' ').collect();
    let (time, cpu): (u64, u32) = (words[0].parse().unwrap(), words[1].parse().unwrap());
    let (tid, flag) = words[2].split_once('/').unwrap_or((words[2], "."));
    let (own, is_abridged) = (name(tid), matches!(form, Form::PerfPlugin | Form::Latency));
    let event = match words[3].split(' ').collect::<Vec<_>>()[..] {
        ["out", state, next] if is_abridged => {
            format!("sched:sched_switch: {own}:{tid} [120] {state} ==> {}:{next} [-1]", name(next))
        }
        ["out", state, next] => {
            let number = ["R+", "S", "D", "X"]
                .iter()
                .position(|letters| letters.starts_with(state))
                .map(|index| ["2048", "1", "2", "64"][index]);
            let state = if form == Form::Raw { number.unwrap().into() } else { format!("{state} ==>") };
            format!(
                "sched:sched_switch: prev_comm={own} prev_pid={tid} prev_prio=120 prev_state={state} next_comm={} next_pid={next} next_prio=120",
                name(next)
            )
        }
        ["wake", target] => format!("sched:sched_waking: comm={} pid={target} prio=120 target_cpu=000", name(target)),
        ["new", target] if is_abridged => {
            format!("sched:sched_wakeup_new: {}:{target} [120]<CANT FIND FIELD success> CPU:000", name(target))
        }
        ["new", target] => {
            format!("sched:sched_wakeup_new: comm={} pid={target} prio=120 target_cpu=000", name(target))
        }
        ["sample"] => "1000 cpu-clock: ".into(),
        _ => words[3].into(),
    };
    let (time, bare) =
        (format!("{}.{:06}", 100 + time / 1_000_000, time % 1_000_000), event.split_once(':').unwrap().1);
    let frame = |frame: &str| match frame.strip_prefix("k.") {
        Some(symbol) => format!("\tffffffff81000010 {symbol}+0x10 ([kernel.kallsyms])\n"),
        None => format!("\t          401000 {frame}+0x1f (/bin/app)\n"),
    };
    match form {
        Form::Perf | Form::PerfPlugin => {
            let frames: String = stack.rsplit(';').filter(|word| !word.is_empty()).map(frame).collect();
            format!("{own} {tid:>5} [{cpu:03}] {time}: {event}\n{frames}\n")
        }
        Form::Ftrace => format!("{own:>16}-{tid:<5} (-----) [{cpu:03}] d.{flag}3 {time}: {bare}\n"),
        Form::Raw => format!("           <...>-{tid:<5} [{cpu:03}] {time}: {bare}\n"),
        Form::Latency => format!("{own:>8.8}-{tid:<5} {cpu:3}d.{flag}2. {time}: {bare}\n"),
    }
}

pub fn text(lines: &[impl AsRef<str>], form: Form) -> String {
    lines.iter().map(|short| line(short.as_ref(), form)).collect()
}

pub fn perf(lines: &[impl AsRef<str>]) -> Context {
    Context::new(open(text(lines, Form::Perf)))
}

pub fn track_of(trace: &Trace, tid: i64) -> TrackId {
    trace.tracks().find(|(_, track)| track.thread == Some(RecordedId::Number(tid))).unwrap().0
}

/// "name start-end" in microseconds from the start of the trace, with "?" if an end is not recorded.
pub fn row(trace: &Trace, id: TrackId, row: usize) -> String {
    let (frame_table, origin) = (&trace.file(id).frame_table, trace.origin(0));
    let slices = trace.track(id).unwrap().rows()[row].iter().map(|slice| {
        let [start, end] = [slice.start, slice.end()].map(|time| (time - origin) / 1000);
        format!("{} {start}-{end}{}", frame_table.name(slice.frame), if slice.is_open() { "?" } else { "" })
    });
    slices.collect::<Vec<_>>().join(", ")
}

pub fn state_spans(trace: &Trace, tid: i64) -> String {
    row(trace, track_of(trace, tid), 0)
}

pub fn micros(start: i64, end: i64) -> Interval {
    Interval { start: start * 1000, end: end * 1000 }
}

pub fn blame(context: &Context, tid: i64, range: Option<Interval>) -> WaitAnalysis {
    block_on(wait_analysis(context, WaitQuery { track: track_of(&context.trace, tid), range })).unwrap()
}

/// Each "name microseconds".
pub fn waits(context: &Context, tid: i64) -> Vec<String> {
    blame(context, tid, None)
        .waits
        .iter()
        .map(|wait| format!("{} {}", wait.name.replace(" -[x]", ""), wait.time / 1000))
        .collect()
}

/// What a thread did in one microsecond. A sleep has the tid that ended it, or 0 for a timer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tick {
    pub state: ThreadState,
    pub waker: Option<usize>,
}

pub struct Simulation {
    pub lines: Vec<String>,
    /// By tid and microsecond.
    pub ticks: Vec<Vec<Tick>>,
}

/// Threads 1 to `threads` start asleep. Something happens in each microsecond.
pub fn simulate(rng: &mut Rng, threads: usize, cpus: usize, length: usize) -> Simulation {
    use ThreadState::*;
    let (mut states, mut running) = (vec![Sleeping; threads + 1], vec![0; cpus]);
    let (mut lines, mut ticks) = (Vec::new(), vec![Vec::<Tick>::new(); threads + 1]);
    for time in 0..length {
        let (cpu, other) = (rng.usize(..cpus), rng.usize(1..=threads));
        let (own, stack) = (running[cpu], ["main;a", "main;b;k.schedule", "k.worker"][rng.usize(..3)]);
        let event = match states[other] {
            Sleeping | Uninterruptible => {
                let waker = if rng.u32(..5) == 0 { 0 } else { own };
                ticks[other]
                    .iter_mut()
                    .rev()
                    .take_while(|tick| tick.state.is_blocked())
                    .for_each(|tick| tick.waker = Some(waker));
                states[other] = Runnable;
                if waker == 0 {
                    format!("{own}/h wake {other} @ k.hrtimer_wakeup")
                } else {
                    format!("{own} wake {other} @ {stack}")
                }
            }
            state => {
                let next = if state == Runnable { other } else { 0 };
                let (left, letter) =
                    [(Runnable, "R"), (Sleeping, "S"), (Sleeping, "S"), (Uninterruptible, "D")][rng.usize(..4)];
                (states[own], running[cpu]) = (left, next);
                states[next] = Running;
                if own == next {
                    format!("{own} irq:softirq_exit: vec=1")
                } else {
                    format!("{own} out {letter} {next} @ {stack}")
                }
            }
        };
        lines.push(format!("{time} {cpu} {event}"));
        ticks.iter_mut().zip(&states).for_each(|(ticks, &state)| ticks.push(Tick { state, waker: None }));
    }
    Simulation { lines, ticks }
}
