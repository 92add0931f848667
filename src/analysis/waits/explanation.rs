//! Explains a sleep by what its waker did over exactly that time, and the waker's sleeps in the same way.
//!
//! A child therefore never outlasts its parent, and the leaves add up to the thread's life. A waker runs when it wakes,
//! so each of its phases ends within one sleep and is visited once.

use super::Waiter;
use crate::{
    model::{Content, History, Interval, Phase, Samples, Slice, Source, StackId, Stacks, ThreadState, Trace},
    store::{Pace, Packed, record},
};

/// A sample this soon after a switch was taken in the switch itself.
const LATEST_SAMPLE: i64 = 20_000;
/// Each takes about 100 bytes. Past them, a chain that is new ends in what is unknown.
const MOST_NODES: usize = 4_000_000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Step {
    Thread {
        number: u32,
        state: ThreadState,
        /// Empty if none is known.
        stack: StackId,
        /// The stack is a sample's, and not where the thread left its CPU.
        is_sampled: bool,
        /// The first thread's phase lacks an end.
        is_open: bool,
        /// A waker was already at work when the wait began.
        began_earlier: bool,
    },
    Cause {
        index: u32,
        is_queued: bool,
    },
    /// Who had the CPU, if anyone did.
    Behind(Option<u32>),
    Unknown,
}

record! {
    /// It starts where the one before it ends.
    pub struct Piece {
        pub end: i64,
        /// Empty where the thread did not exist.
        pub node: StackId,
    }
}

#[derive(Default)]
pub struct Explanation {
    /// Each path is a chain of threads, from the one that is asked about to what it waited for in the end.
    pub chains: Stacks<Step>,
    /// By node, the time for which it is the end of the chain.
    pub times: Vec<i64>,
    pub pieces: Packed<Piece>,
}

#[derive(Clone, Copy)]
struct Visit {
    thread: u32,
    rest: Interval,
    parent: StackId,
    /// Known once its first phase has been met.
    began_earlier: Option<bool>,
}

/// Time only goes forward, so each search starts where the last one in that list ended.
#[derive(Clone, Copy, Default)]
struct Place {
    phase: usize,
    sample: usize,
    is_in_chain: bool,
}

struct Walk<'a> {
    source: &'a Source,
    result: Explanation,
    visits: Vec<Visit>,
    places: Vec<Place>,
    cpu_places: Vec<usize>,
}

impl Explanation {
    pub async fn new(trace: &Trace, Waiter { track, range }: Waiter) -> Self {
        let Some(history) = trace.track(track).and_then(|track| track.history()) else { return Self::default() };
        let source = trace.source(track);
        let mut walk = Walk {
            source,
            result: Self::default(),
            visits: Vec::new(),
            places: vec![Place::default(); source.schedule.tracks.len()],
            cpu_places: vec![0; source.schedule.cpus.len()],
        };
        let whole = range.map_or(source.span, |range| range.shifted(trace.origin(track.source)).clipped(source.span));
        walk.emit(StackId::EMPTY, Interval { end: whole.start, ..whole });
        walk.visit(history.number, whole, StackId::EMPTY);
        let mut pace = Pace::default();
        while walk.advance(256) {
            pace.after(1024).await;
        }
        let Self { mut chains, mut times, pieces } = walk.result;
        chains.seal();
        times.resize(chains.count(), 0);
        Self { chains, times, pieces: pieces.seal() }
    }
}

/// The stack at which the thread left its CPU. A phase without one has its own label in its place.
pub fn stack_of(source: &Source, history: &History, index: usize) -> StackId {
    let stack = history.samples.list.at(index).stack;
    let is_label = |(caller, leaf)| caller == StackId::EMPTY && leaf == history.row().slices.at(index).label;
    if source.stacks.split(stack).is_some_and(is_label) { StackId::EMPTY } else { stack }
}

/// Calls `each` with who had a CPU in each part of `interval`. The search starts at `place`, and moves it on.
#[inline(always)]
pub fn occupants(
    source: &Source,
    cpu: u32,
    interval: Interval,
    place: &mut usize,
    mut each: impl FnMut(Option<u32>, Interval),
) {
    let mut start = interval.start;
    if let Some(cpu) = source.cpu(cpu) {
        let runs = &cpu.rows[0].slices;
        *place = runs.partition_point(*place, |run| run.end() <= start);
        for index in (*place..runs.len()).take_while(|&index| runs.at(index).start < interval.end) {
            let run = runs.at(index).interval().clipped(interval);
            if run.start > start {
                each(None, Interval { start, end: run.start });
            }
            if run.duration() > 0 {
                each(Some(cpu.occupants.at(index)), run);
            }
            start = run.end;
        }
    }
    if start < interval.end {
        each(None, Interval { start, ..interval });
    }
}

impl<'a> Walk<'a> {
    #[inline]
    fn emit(&mut self, node: StackId, part: Interval) {
        let Explanation { times, pieces, .. } = &mut self.result;
        if times.len() <= node.index() {
            times.resize(node.index() + 1, 0);
        }
        times[node.index()] += if node == StackId::EMPTY { 0 } else { part.duration() };
        pieces.push(Piece { end: part.end, node });
    }

    #[inline]
    fn end_in(&mut self, parent: StackId, step: Step, part: Interval) {
        if part.duration() > 0 {
            let node = self.result.chains.push(parent, step);
            self.emit(node, part);
        }
    }

    /// A ring of wakers can only come of lost events, or of a polling loop.
    fn visit(&mut self, thread: u32, rest: Interval, parent: StackId) {
        if self.result.chains.count() > MOST_NODES
            || std::mem::replace(&mut self.places[thread as usize].is_in_chain, true)
        {
            return self.end_in(parent, Step::Unknown, rest);
        }
        self.visits.push(Visit { thread, rest, parent, began_earlier: None });
    }

    /// Says whether there is more to do.
    #[inline(never)]
    fn advance(&mut self, steps: usize) -> bool {
        for _ in 0..steps {
            let is_first = self.visits.len() == 1;
            let Some(visit) = self.visits.last_mut() else { return false };
            let (Visit { thread: number, rest, parent, .. }, place) = (*visit, &mut self.places[visit.thread as usize]);
            if rest.duration() == 0 {
                place.is_in_chain = false;
                self.visits.pop();
                continue;
            }
            let history = self.source.thread(number).1;
            let index = history.row().slices.partition_point(place.phase, |slice| slice.end() <= rest.start);
            place.phase = index;
            let next = history.row().slices.get(index);
            let Some(slice) = next.filter(|slice| slice.start <= rest.start) else {
                let gap = Interval { end: next.map_or(rest.end, |next| next.start.min(rest.end)), ..rest };
                visit.rest.start = gap.end;
                match history.parent.filter(|_| index == 0) {
                    _ if is_first => self.emit(StackId::EMPTY, gap),
                    Some(forker) => self.visit(forker, gap, parent),
                    None => self.end_in(parent, Step::Unknown, gap),
                }
                continue;
            };
            let (part, phase) = (slice.interval().clipped(rest), history.phases.at(index));
            visit.rest.start = part.end;
            let was_at_work = !is_first && slice.start < part.start && !phase.state.is_blocked();
            let began_earlier = *visit.began_earlier.get_or_insert(was_at_work);
            let step = |stack, is_sampled| Step::Thread {
                is_sampled,
                number,
                state: phase.state,
                stack,
                is_open: is_first && slice.is_open(),
                began_earlier,
            };
            if phase.state == ThreadState::Running {
                self.run(history, (index, slice), part, parent, step);
            } else {
                let node = self.result.chains.push(parent, step(stack_of(self.source, history, index), false));
                self.wait(slice, phase, part, node);
            }
        }
        true
    }

    #[inline(always)]
    fn wait(&mut self, slice: Slice, phase: Phase, part: Interval, node: StackId) {
        match phase {
            Phase { state: ThreadState::Unknown, .. } | Phase { state: ThreadState::Runnable, cpu: None, .. } => {
                self.emit(node, part)
            }
            Phase { state: ThreadState::Runnable, cpu: Some(cpu), .. } => {
                let mut place = self.cpu_places[cpu as usize];
                occupants(self.source, cpu, part, &mut place, |who, part| self.end_in(node, Step::Behind(who), part));
                self.cpu_places[cpu as usize] = place;
            }
            Phase { waker: Some(waker), .. } => self.visit(waker, part, node),
            Phase { cause: Some(index), queued, .. } => {
                let issued = (slice.start + queued).clamp(part.start, part.end);
                self.end_in(node, Step::Cause { index, is_queued: true }, Interval { end: issued, ..part });
                self.end_in(node, Step::Cause { index, is_queued: false }, Interval { start: issued, ..part });
            }
            _ => self.end_in(node, Step::Unknown, part),
        }
    }

    /// A thread's samples follow its states, with at most its slices in between.
    fn samples_of(&self, number: u32) -> Option<&'a Samples> {
        let (first, tracks) = (self.source.schedule.tracks[number as usize] as usize, &self.source.tracks);
        let mut own = tracks[first + 1..].iter().take(2).take_while(|track| track.thread == tracks[first].thread);
        own.find_map(|track| if let Content::Samples(samples) = &track.content { Some(samples) } else { None })
    }

    /// Each moment of a run has the stack of the nearest sample in that run.
    #[inline(always)]
    fn run(
        &mut self,
        history: &History,
        (index, run): (usize, Slice),
        part: Interval,
        parent: StackId,
        step: impl Fn(StackId, bool) -> Step,
    ) {
        let (mut start, mut stack) = (part.start, None);
        if let Some(Samples { list, .. }) = self.samples_of(history.number) {
            let place = &mut self.places[history.number as usize].sample;
            *place = list.partition_point(*place, |sample| sample.time < run.start);
            let nearest = list.partition_point(*place, |sample| sample.time < part.start).saturating_sub(1).max(*place);
            let mut before = None::<i64>;
            for sample in list.range(nearest..list.len()).take_while(|it| it.time <= run.end() + LATEST_SAMPLE) {
                if let Some((before, stack)) = before.zip(stack) {
                    let end = before.midpoint(sample.time).clamp(start, part.end);
                    self.end_in(parent, step(stack, true), Interval { start, end });
                    start = end;
                }
                (before, stack) = (Some(sample.time), Some(sample.stack));
                if sample.time >= part.end {
                    break;
                }
            }
        }
        let last = step(stack.unwrap_or_else(|| self.preempted_at(history, index)), stack.is_some());
        self.end_in(parent, last, Interval { start, ..part });
    }

    /// Where the program was when it was preempted, just after a run or just before it.
    fn preempted_at(&self, history: &History, run: usize) -> StackId {
        let is = |index: usize, state| history.phases.get(index).is_some_and(|phase| phase.state == state);
        let is_preemption =
            |&index: &usize| is(index, ThreadState::Runnable) && is(index.wrapping_sub(1), ThreadState::Running);
        let Some(index) = [run + 1, run.wrapping_sub(1)].into_iter().find(is_preemption) else { return StackId::EMPTY };
        let mut prefixes = self.source.stacks.unwind(stack_of(self.source, history, index));
        prefixes.find(|&(_, frame)| !self.source.labels.is_kernel(frame)).map_or(StackId::EMPTY, |it| it.0)
    }
}
