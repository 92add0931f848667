//! Goes through the samples in time order, and hands them on as the same entries that `perf script` text gives.

use model::{Builder, DiagnosticKind, StackId};
use store::{InOrder, for_each};

use super::{
    processes::Processes,
    records::{Records, StagedSample},
    tracepoints::{Payload, formats},
};
use crate::{
    error::ImportError,
    sched::{Context, Entry, SchedEvent, SchedEvents},
};

const MAX_COPIED_MAPPINGS: usize = 20_000_000;
const BAD_PAYLOAD: DiagnosticKind =
    DiagnosticKind::warning("bad-payload", "Tracepoints that lack a field of their format were skipped.");

pub fn replay(records: Records, builder: &mut Builder) -> Result<(), ImportError> {
    let Records { attributes, samples, stacks, payloads, snapshots, changes, tracing_data, .. } = records;
    let (formats, mut processes, mut recording) =
        (formats(&tracing_data), Processes::default(), SchedEvents::default());
    let mut changes = changes.into_iter().in_order_by(|a, b| a.0.cmp(&b.0)).peekable();
    // Only events that have samples become metrics.
    let mut events = vec![None; attributes.len()];
    builder.metadata.stack_snapshots.list = snapshots;
    builder.metadata.needs_symbolication = true;

    for_each(samples.into_sorted(), |sample| {
        let StagedSample { time, offset, pid, tid, cpu, period, .. } = sample;
        while processes.copied <= MAX_COPIED_MAPPINGS
            && let Some((_, change)) = changes.next_if(|(at, _)| *at <= (time, offset))
        {
            processes.apply(change);
        }
        let root =
            sample.snapshot.map_or(StackId::EMPTY, |snapshot| processes.callers_in_snapshot(pid, snapshot, builder));
        let stack = processes.stack(pid, root, &stacks, sample.stack, builder);
        let task = recording.in_header(tid, processes.name(tid), pid, builder);

        let attribute = &attributes[sample.event as usize];
        let is_counter = attribute.tracepoint.is_none();
        let event = *events[sample.event as usize]
            .get_or_insert_with(|| recording.event_named(attribute.name.as_bytes(), is_counter, builder));
        let payload = &payloads[(sample.payload >> 16) as usize..][..usize::from(sample.payload as u16)];
        let payload = attribute.tracepoint.and_then(|id| formats.get(&id)).map(|format| Payload(format, payload));
        let what = match payload {
            _ if attribute.name.starts_with("offcpu-time") => Some(SchedEvent::OffCpu { duration: period }),
            _ if !attribute.has_times() => Some(SchedEvent::UntimedSample { period: period.filter(|_| is_counter) }),
            Some(payload) => payload.event(&mut recording, builder),
            None if is_counter => Some(SchedEvent::Sample { period }),
            None => Some(SchedEvent::Other {}),
        };
        let context = payload.map_or(Context::Untold, Payload::context);
        match what {
            Some(what) => recording.add(Entry { time, offset, cpu, task, context, event, stack, what }),
            None => builder.diagnostics.add(&BAD_PAYLOAD, offset, &attribute.name),
        }
    });
    if processes.copied > MAX_COPIED_MAPPINGS {
        return Err(ImportError::PastLimit("over 20 million mappings in the processes that it forks"));
    }
    drop((processes, stacks, payloads));
    recording.replay(true, builder);
    Ok(())
}
