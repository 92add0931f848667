//! What led to one run: the sleep, the wakeup, and the wait for a CPU.

use api::{
    trace::{EventId, Interval, ThreadState, TrackId},
    waits::WakeupDetails,
};
use foldhash::HashMap;
use itertools::Itertools;
use model::{StackId, Trace};
use store::InOrder;

use super::chains::{ChainStep, Chains, CpuOwner, occupant};
use crate::event::details::event_summary;

const MAX_CPU_CONTENDERS: usize = 20;
const MAX_FRAMES: usize = 128;

/// The span that a thread is in at a time on its file's clock. At a change, it is the earlier.
pub fn phase_at(trace: &Trace, file: u32, number: u32, time: i64) -> EventId {
    let contents = trace.file_at(file);
    let slices = &contents.thread(number).1.row().slices;
    let index = slices.partition_point(0, |slice| slice.end() < time).min(slices.len() - 1);
    EventId::new(TrackId { file, index: contents.schedule.tracks[number as usize] }, 0, index)
}

/// A slice of a CPU stands for a span of the thread that it ran.
pub fn as_phase(trace: &Trace, id: EventId) -> Option<EventId> {
    let (track, slice) = (trace.track(id.track).filter(|_| id.row == 0)?, trace.slice(id)?);
    match track.resource() {
        Some(cpu) => Some(phase_at(trace, id.track.file, cpu.occupants.get(id.index as usize)?.thread?, slice.end())),
        None => track.thread_states().map(|_| id),
    }
}

/// The span that explains a moment inside a sleep: that of the last thread in the chain of wakers.
pub fn blocker_at(trace: &Trace, track: TrackId, time: i64) -> Option<EventId> {
    let mut chains = Chains::new(
        trace.file(track),
        trace.track(track)?.thread_states()?.number,
        Interval { start: time - 1, end: time },
    );
    chains.advance()?;
    let is_inside = chains.slices.len() > 1 && time < chains.slices[0].end();
    let ChainStep::Thread(last) = *chains.chain.get(chains.slices.len().wrapping_sub(1)).filter(|_| is_inside)? else {
        return None;
    };
    Some(phase_at(trace, track.file, last.thread, time))
}

/// None unless the event is a thread's state span or a CPU's run.
pub fn wakeup_details(trace: &Trace, id: EventId) -> Option<WakeupDetails> {
    let id = as_phase(trace, id)?;
    let (file, thread_states) = (trace.file(id.track), trace.track(id.track)?.thread_states()?);
    let at = |index: usize| event_summary(trace, EventId::new(id.track, 0, index));
    let state = |index: usize| thread_states.state_spans.get(index).map(|state_span| state_span.state);
    let frames = |stack: StackId| {
        file.frames(stack)
            .take(MAX_FRAMES)
            .map(|frame_id| (file.frame_table.name(frame_id).into(), file.frame_table.is_kernel(frame_id)))
            .collect()
    };

    let own = id.index as usize;
    let near = match state(own)? {
        ThreadState::Running => own.wrapping_sub(1),
        ThreadState::Runnable => own,
        _ => own + 1,
    };
    let queued = Some(near).filter(|&near| state(near) == Some(ThreadState::Runnable));
    let before = queued.map_or(own.min(near), |queued| queued.wrapping_sub(1));
    let sleep = Some(before).filter(|&before| state(before).is_some_and(ThreadState::is_blocked));
    let mut wakeup =
        WakeupDetails { track: Some(id.track), cpu: thread_states.state_spans.at(own).cpu, ..WakeupDetails::default() };
    let run_of = |number, time| event_summary(trace, phase_at(trace, id.track.file, number, time));

    wakeup.stack = frames(sleep.or(queued).map_or(StackId::EMPTY, |index| thread_states.state_spans.at(index).stack));
    if let Some(index) = sleep {
        let (slice, state_span) = thread_states.state_span(index);
        (wakeup.sleep, wakeup.wake_stack) = (at(index), frames(state_span.wake_stack));
        wakeup.waker = state_span.waker.and_then(|number| run_of(number, slice.end()));
        wakeup.cause = state_span.cause.map(|index| file.schedule.causes[index as usize].name.clone());
    }
    let Some(index) = queued else { return Some(wakeup) };
    let (slice, state_span) = thread_states.state_span(index);
    wakeup.queued = at(index);
    if index == 0 {
        wakeup.waker = thread_states.parent.and_then(|number| run_of(number, slice.start));
    }
    let mut cpu_contenders = HashMap::<u32, (i64, Interval)>::default();
    let (mut start, mut place) = (slice.start, 0);
    while let Some(cpu) = state_span.cpu.filter(|_| start < slice.end()) {
        let (who, until) = occupant(file, cpu, start, &mut place);
        let part = Interval { start, end: until.min(slice.end()) };
        start = part.end;
        let CpuOwner::Thread(number) = who else {
            wakeup.idle += if who == CpuOwner::Nobody { part.duration() } else { 0 };
            continue;
        };
        let (time, longest) = cpu_contenders.entry(number).or_insert((0, part));
        (*time, *longest) =
            (*time + part.duration(), if part.duration() > longest.duration() { part } else { *longest });
    }
    let cpu_contenders = cpu_contenders.into_iter().in_order_by(|a, b| (b.1.0, a.0).cmp(&(a.1.0, b.0))).collect_vec();
    let listed = cpu_contenders.into_iter().take(MAX_CPU_CONTENDERS);
    wakeup.cpu_contenders =
        listed.filter_map(|(number, (time, longest))| Some((run_of(number, longest.end)?, time))).collect();
    Some(wakeup)
}
