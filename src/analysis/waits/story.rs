//! What led to one run: the sleep, the wake, and the wait for a CPU.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::chains::{Chains, Holder, Step, occupant};
use crate::{
    analysis::{Brief, brief},
    model::{EventId, Interval, StackId, ThreadState, Trace, TrackId},
    store::sorted_by,
};

const MOST_RIVALS: usize = 20;
const MOST_FRAMES: usize = 128;

/// Stacks are leaf first, each frame with whether it is the kernel's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Story {
    /// That of the thread.
    pub track: Option<TrackId>,
    pub cpu: Option<u32>,
    pub sleep: Option<Brief>,
    /// Where it had left its CPU, by sleeping or by being preempted.
    pub stack: Vec<(String, bool)>,
    /// What the waker, or the parent of a new thread, was doing.
    pub waker: Option<Brief>,
    /// What ended the sleep if no thread did.
    pub cause: Option<String>,
    pub wake_stack: Vec<(String, bool)>,
    /// Its wait for a CPU, and who had that CPU for how long, each with its longest run.
    pub queued: Option<Brief>,
    pub rivals: Vec<(Brief, i64)>,
    pub idle: i64,
}

/// The phase that a thread is in at a time on its source's clock. At a change, it is the earlier.
pub fn phase_at(trace: &Trace, source: u32, number: u32, time: i64) -> EventId {
    let contents = trace.source_at(source);
    let slices = &contents.thread(number).1.row().slices;
    let index = slices.partition_point(0, |slice| slice.end() < time).min(slices.len() - 1);
    EventId::new(TrackId { source, index: contents.schedule.tracks[number as usize] }, 0, index)
}

/// A slice of a CPU stands for a phase of the thread that it ran.
pub fn as_phase(trace: &Trace, id: EventId) -> Option<EventId> {
    let (track, slice) = (trace.track(id.track).filter(|_| id.row == 0)?, trace.slice(id)?);
    match track.resource() {
        Some(cpu) => Some(phase_at(trace, id.track.source, cpu.occupants.get(id.index as usize)?.thread?, slice.end())),
        None => track.history().map(|_| id),
    }
}

/// The phase that explains a moment inside a sleep: that of the last thread in the chain of wakers.
pub fn culprit_at(trace: &Trace, track: TrackId, time: i64) -> Option<EventId> {
    let mut chains = Chains::new(
        trace.source(track),
        trace.track(track)?.history()?.number,
        Interval { start: time - 1, end: time },
    );
    chains.advance()?;
    let is_inside = chains.slices.len() > 1 && time < chains.slices[0].end();
    let Step::Thread(last) = *chains.chain.get(chains.slices.len().wrapping_sub(1)).filter(|_| is_inside)? else {
        return None;
    };
    Some(phase_at(trace, track.source, last.thread, time))
}

/// None unless the event is a thread's phase or a CPU's run.
pub fn story(trace: &Trace, id: EventId) -> Option<Story> {
    let id = as_phase(trace, id)?;
    let (source, history) = (trace.source(id.track), trace.track(id.track)?.history()?);
    let at = |index: usize| brief(trace, EventId::new(id.track, 0, index));
    let state = |index: usize| history.phases.get(index).map(|phase| phase.state);
    let frames = |stack: StackId| {
        source
            .frames(stack)
            .take(MOST_FRAMES)
            .map(|it| (source.labels.name(it).into(), source.labels.is_kernel(it)))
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
    let mut story = Story { track: Some(id.track), cpu: history.phases.at(own).cpu, ..Story::default() };
    let run_of = |number, time| brief(trace, phase_at(trace, id.track.source, number, time));

    story.stack = frames(sleep.or(queued).map_or(StackId::EMPTY, |index| history.phases.at(index).stack));
    if let Some(index) = sleep {
        let (slice, phase) = history.phase(index);
        (story.sleep, story.wake_stack) = (at(index), frames(phase.wake_stack));
        story.waker = phase.waker.and_then(|number| run_of(number, slice.end()));
        story.cause = phase.cause.map(|index| source.schedule.causes[index as usize].name.clone());
    }
    let Some(index) = queued else { return Some(story) };
    let (slice, phase) = history.phase(index);
    story.queued = at(index);
    if index == 0 {
        story.waker = history.parent.and_then(|number| run_of(number, slice.start));
    }
    let mut rivals = HashMap::<u32, (i64, Interval)>::default();
    let (mut start, mut place) = (slice.start, 0);
    while let Some(cpu) = phase.cpu.filter(|_| start < slice.end()) {
        let (who, until) = occupant(source, cpu, start, &mut place);
        let part = Interval { start, end: until.min(slice.end()) };
        start = part.end;
        let Holder::Thread(number) = who else {
            story.idle += if who == Holder::Nobody { part.duration() } else { 0 };
            continue;
        };
        let (time, longest) = rivals.entry(number).or_insert((0, part));
        (*time, *longest) =
            (*time + part.duration(), if part.duration() > longest.duration() { part } else { *longest });
    }
    let rivals = sorted_by(rivals.into_iter().collect(), |a, b| (b.1.0, a.0).cmp(&(a.1.0, b.0)));
    let listed = rivals.into_iter().take(MOST_RIVALS);
    story.rivals = listed.filter_map(|(number, (time, longest))| Some((run_of(number, longest.end)?, time))).collect();
    Some(story)
}
