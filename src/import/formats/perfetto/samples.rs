//! Stack samples, in their three forms. They join the kernel's events, so that one ends when its thread leaves its CPU.

use crate::wire::Error;
use api::trace::base_name;
use model::{CodeLocation, DiagnosticKind, FrameId, FrameTable, StackId};

use super::{
    clocks::MONOTONIC,
    context::Context,
    sequence::{Table, UNKNOWN_ID},
    tracks::Tracks,
    unread::Kind,
};
use crate::{
    frames::{self, ParsedFrame},
    sched::{self, Entry, MAX_CPUS, SchedEvent, SchedEvents, codes},
    wire::{Decoded, Value, decode, each, repeated, varints},
};

const NO_THREAD: DiagnosticKind = DiagnosticKind::warning("bad-sample", "Samples that name no thread were skipped.");
const NOT_UNWOUND: DiagnosticKind = DiagnosticKind::info(
    "skipped-sample",
    "The profiler skipped some samples, such as those of processes it was not asked for.",
);

const NO_STACK: DiagnosticKind = DiagnosticKind::info(
    "sample-without-stack",
    "Perf samples that have only the values of counters, and no stack, were skipped.",
);
const STOPPED: DiagnosticKind = DiagnosticKind::data_loss(
    "profiler-stopped",
    "The profiler stopped before the recording ended, as it does at its memory limit.",
);

/// What a recording calls the event that stands for time.
const CLOCK: &str = "cpu-clock";

/// By `PerfEvents.Counter`, as perf names them.
const COUNTER_NAMES: [&str; 20] = [
    "event",
    CLOCK,
    "page-faults",
    "task-clock",
    "context-switches",
    "cpu-migrations",
    "minor-faults",
    "major-faults",
    "alignment-faults",
    "emulation-faults",
    "cycles",
    "instructions",
    "cache-references",
    "cache-misses",
    "branch-instructions",
    "branch-misses",
    "bus-cycles",
    "stalled-cycles-frontend",
    "stalled-cycles-backend",
    "ref-cycles",
];

fn id(number: u64) -> Value<'static> {
    Value { number: Some(number), bytes: None }
}

fn unknown(context: &mut Context) -> FrameId {
    context.builder.diagnostics.add(&UNKNOWN_ID, context.offset, "");
    ParsedFrame { name: "(unknown)", ..ParsedFrame::default() }.frame(context.builder)
}

fn note_unread_fields(sample: &[u8], read: &[u64], kind: Kind, context: &mut Context) -> Decoded {
    each(sample, |number, _| {
        if !read.contains(&number) {
            context.unread.add(kind, number, context.offset);
        }
        Ok(())
    })
}

fn frame(number: u64, context: &mut Context) -> Decoded<FrameId> {
    let Context { sequence, builder, .. } = context;
    let Some(entry) = sequence.entry(Table::Frames, id(number)) else { return Ok(unknown(context)) };
    decode!(entry => name = 2, mapping = 3, address = 4, file = 5, line = 6);
    let mapping = sequence.entry(Table::Mappings, mapping).unwrap_or_default();
    let names = varints(mapping, 7).filter_map(|number| sequence.text(Table::MappingPaths, id(number)));
    let path: String = names.map(|name| format!("/{}", name.trim_start_matches('/'))).collect();
    let text = sequence.text(Table::FunctionNames, name);
    if text.is_none() && name.uint() != 0 {
        builder.diagnostics.add(&UNKNOWN_ID, context.offset, "");
    }
    let name = text.filter(|name| !name.is_empty());
    let is_kernel = path == "/kernel";
    let location = match address.number.filter(|_| !is_kernel) {
        Some(address) => frames::in_image(&path, address, name.is_some(), builder),
        None => CodeLocation::default(),
    };
    let frame = ParsedFrame {
        name: &name.unwrap_or_else(|| format!("{:#x}", address.uint()).into()),
        category: if is_kernel { FrameTable::KERNEL } else { "" },
        file: &sequence.text(Table::SourcePaths, file).unwrap_or_default(),
        library: base_name(&path),
        location: CodeLocation { line: line.uint() as u32, ..location },
        color: None,
    };
    Ok(frame.frame(builder))
}

/// Frames are listed from the root.
fn interned_stack(number: u64, context: &mut Context) -> Decoded<StackId> {
    if let Some(&stack) = context.sequence.stacks.get(&number) {
        return Ok(stack);
    }
    let entry = context.sequence.entry(Table::Callstacks, id(number));
    let mut stack = StackId::EMPTY;
    for number in entry.map_or(vec![u64::MAX], |entry| varints(entry, 2).collect()) {
        let label = context.sequence.frames.get(&number).copied().map_or_else(|| frame(number, context), Ok)?;
        context.sequence.frames.insert(number, label);
        stack = context.builder.stacks.push(stack, label);
    }
    context.sequence.stacks.insert(number, stack);
    Ok(stack)
}

struct Sample<'a> {
    time: Option<i64>,
    task: u32,
    cpu: Option<u64>,
    stack: StackId,
    /// What is counted, and how much of it the sample stands for.
    event: (&'a str, Option<u64>),
}

fn kernel_task(pid: u64, tid: u64, recording: &mut SchedEvents, context: &mut Context) -> u32 {
    recording.in_header(Some(tid as u32), b"", Some(pid as u32), context.builder)
}

fn add(Sample { time, task, cpu, stack, event }: Sample, recording: &mut SchedEvents, context: &mut Context) {
    let (Some(time), Context { builder, offset, .. }) = (time, context) else { return };
    let (cpu, what) =
        (cpu.filter(|&cpu| cpu < MAX_CPUS.into()).map(|cpu| cpu as u32), SchedEvent::Sample { period: event.1 });
    let event = recording.event_named(event.0.as_bytes(), true, builder);
    recording.add(Entry { time, offset: *offset, cpu, task, context: sched::Context::Untold, event, stack, what });
}

#[inline(never)]
pub fn of_perf(sample: &[u8], recording: &mut SchedEvents, context: &mut Context) -> Decoded {
    const CLOCKS: [u64; 3] = [0, 1, 3];
    decode!(sample => cpu = 1, pid = 2, tid = 3, stack = 4, count = 6, lost = 17, skipped = 18, of_producer = 19);
    lost.is_there().then(|| context.builder.diagnostics.add(&codes::LOST_EVENTS, context.offset, "samples"));
    skipped.is_there().then(|| context.builder.diagnostics.add(&NOT_UNWOUND, context.offset, ""));
    of_producer.is_there().then(|| context.builder.diagnostics.add(&STOPPED, context.offset, ""));
    if lost.is_there() {
        context.sequence.perf_counts.remove(&cpu.uint());
    }
    // At a fixed frequency the period varies, and only the counter's growth gives it.
    let growth = count.number.and_then(|now| now.checked_sub(context.sequence.perf_counts.insert(cpu.uint(), now)?));
    let Some(stack) = stack.number else {
        if count.is_there() && !skipped.is_there() || ![lost, skipped, of_producer].iter().any(|field| field.is_there())
        {
            context.builder.diagnostics.add(&NO_STACK, context.offset, "");
        }
        return Ok(());
    };
    note_unread_fields(sample, &[1, 2, 3, 4, 5, 6, 17, 18, 19], Kind::PerfSampleField, context)?;
    let defaults = context.sequence.defaults.clone();
    decode!(&defaults => of_perf = 12);
    decode!(of_perf.message() => timebase = 1);
    decode!(timebase.message() => period = 1, frequency = 2, tracepoint = 3, counter = 4, raw = 5, name = 10);
    decode!(tracepoint.message() => tracepoint_name = 1);
    let name = [name, tracepoint_name].into_iter().map(Value::text).find(|name| !name.is_empty());
    let name = name.unwrap_or(COUNTER_NAMES.get(counter.uint() as usize).copied().unwrap_or("event").into());
    let event = match CLOCKS.contains(&counter.uint()) && !tracepoint.is_there() && !raw.is_there() {
        true => (CLOCK, period.number.or(1_000_000_000u64.checked_div(frequency.uint()))),
        false => (&*name, period.number.or(growth)),
    };
    let (time, stack) = (context.time(context.stamp), interned_stack(stack, context)?);
    let task = kernel_task(pid.uint(), tid.uint(), recording, context);
    add(Sample { time, task, cpu: cpu.number, stack, event }, recording, context);
    Ok(())
}

#[inline(never)]
pub fn of_any_profiler(sample: &[u8], recording: &mut SchedEvents, context: &mut Context) -> Decoded {
    const NANOSECONDS: u64 = 1;
    decode!(sample => task = 1, task_id = 2, frames = 5, stack_id = 6, counter = 9, counter_id = 10, weight = 11);
    note_unread_fields(sample, &[1, 2, 5, 6, 9, 10, 11], Kind::StackSampleField, context)?;
    let sequence = &*context.sequence;
    decode!(task.bytes.or_else(|| sequence.entry(Table::SampledTasks, task_id)).unwrap_or_default() => pid = 2, tid = 3);
    decode!(&sequence.defaults => of_samples = 100);
    decode!(of_samples.message() => usual = 2);
    let counter = counter.bytes.or_else(|| sequence.entry(Table::SampledCounters, counter_id)).or(usual.bytes);
    decode!(counter.unwrap_or_default() => name = 2, unit = 3, factor = 5);
    let name = if counter.is_none() || unit.uint() == NANOSECONDS { CLOCK.into() } else { name.text().into_owned() };
    let (pid, tid) = (pid.uint(), tid.number.unwrap_or(pid.uint()));
    let weight = weight.number.map(|weight| weight.saturating_mul(factor.uint().max(1)));

    let mut stack = stack_id.number.map_or(Ok(StackId::EMPTY), |id| interned_stack(id, context))?;
    for frame in repeated(frames.message(), 1) {
        decode!(frame.message() => name = 1, file = 2, line = 3);
        let location = CodeLocation { line: line.uint() as u32, ..CodeLocation::default() };
        let frame = ParsedFrame { name: &name.text(), file: &file.text(), location, ..ParsedFrame::default() }
            .frame(context.builder);
        stack = context.builder.stacks.push(stack, frame);
    }
    let (time, weight) = (context.time(context.stamp), weight.filter(|_| !name.is_empty()));
    let task = kernel_task(pid, tid, recording, context);
    add(Sample { time, task, cpu: None, stack, event: (&name, weight) }, recording, context);
    Ok(())
}

/// Chrome's are of the sequence's thread, and their times are steps of microseconds.
#[inline(never)]
pub fn of_chrome(samples: &[u8], tracks: &Tracks, recording: &mut SchedEvents, context: &mut Context) -> Decoded {
    let thread = tracks.writer(context.sequence);
    let Some(task) = thread.map(|identified| recording.in_process(identified.pid as u32, identified.tid as u32)) else {
        context.builder.diagnostics.add(&NO_THREAD, context.offset, "");
        return Ok(());
    };
    for (stack, step) in varints(samples, 1).zip(varints(samples, 2)) {
        let microseconds = context.sequence.microseconds.map(|time| time.wrapping_add(step as i64));
        context.sequence.microseconds = microseconds;
        let stamp = microseconds.map(|time| (MONOTONIC, time.saturating_mul(1000))).or(context.stamp);
        let (time, stack) = (context.time(stamp), interned_stack(stack, context)?);
        add(Sample { time, task, cpu: None, stack, event: (CLOCK, None) }, recording, context);
    }
    if varints(samples, 1).count() == varints(samples, 2).count() { Ok(()) } else { Err(Error) }
}
