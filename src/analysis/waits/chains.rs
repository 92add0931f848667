//! Explains a sleep by what its waker did over exactly that time, and the waker's sleeps in the same way.
//!
//! A child therefore never outlasts its parent, and each nanosecond has one chain. A waker runs when it wakes, so each of
//! its spans ends within one sleep and is met once. Nothing is stored: any moment's chain is a few searches away.

use api::trace::{Interval, ThreadState};
use model::{Slice, StackId, ThreadStateSpan, ThreadStates, TraceFile};

/// A sample this soon after a switch was taken in the switch itself.
const MAX_SAMPLE_DELAY: i64 = 20_000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ThreadStep {
    pub thread: u32,
    pub state: ThreadState,
    /// Empty if none is known.
    pub stack: StackId,
    /// The stack is a sample's, and not where the thread left its CPU.
    pub is_sampled: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum ChainStep {
    Thread(ThreadStep),
    Cause { index: u32, is_queued: bool },
    Behind(CpuOwner),
    Unknown,
}

impl model::Leaf for ChainStep {}

/// Who has a CPU.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum CpuOwner {
    Thread(u32),
    Nobody,
    Unknown,
}

/// A thread that explains the time until `end`.
#[derive(Clone, Copy)]
struct Visit {
    thread: u32,
    end: i64,
    /// How many steps come before its own.
    depth: usize,
}

/// Time only goes forward, so each search starts where the last one in that list ended.
#[derive(Clone, Copy, Default)]
struct ChainPosition {
    span: usize,
    sample: usize,
    is_in_chain: bool,
}

/// Goes through one thread's life, piece by piece.
pub struct Chains<'a> {
    file: &'a TraceFile,
    /// Where the next piece starts. It may be moved forward.
    pub time: i64,
    /// That of the last piece: the thread, its waker, and so on to what it waited for in the end. It is empty where the
    /// thread did not exist.
    pub chain: Vec<ChainStep>,
    /// The slice of each thread in the chain.
    pub slices: Vec<Slice>,
    /// How many of the steps are still those of the piece before.
    pub kept: usize,
    visits: Vec<Visit>,
    places: Vec<ChainPosition>,
    cpu_places: Vec<usize>,
}

/// Who has a CPU at `time`, and until when. The search starts at `place`, and moves it on.
#[inline(always)]
pub fn occupant(file: &TraceFile, cpu: u32, time: i64, place: &mut usize) -> (CpuOwner, i64) {
    let Some(cpu) = file.cpu(cpu) else { return (CpuOwner::Unknown, i64::MAX) };
    let runs = &cpu.rows[0].slices;
    *place = runs.partition_point(*place, |run| run.end() <= time);
    match runs.get(*place) {
        Some(run) if run.start <= time => {
            (cpu.occupants.at(*place).thread.map_or(CpuOwner::Unknown, CpuOwner::Thread), run.end())
        }
        next => (CpuOwner::Nobody, next.map_or(i64::MAX, |run| run.start)),
    }
}

impl<'a> Chains<'a> {
    /// `during` is on the file's clock.
    pub fn new(file: &'a TraceFile, thread: u32, during: Interval) -> Self {
        let mut places = vec![ChainPosition::default(); file.schedule.tracks.len()];
        places[thread as usize].is_in_chain = true;
        let (visits, cpu_places) =
            (vec![Visit { thread, end: during.end, depth: 0 }], vec![0; file.schedule.cpus.len()]);
        Self { file, time: during.start, chain: Vec::new(), slices: Vec::new(), kept: 0, visits, places, cpu_places }
    }

    /// The next piece, which is never empty.
    #[inline(never)]
    pub fn advance(&mut self) -> Option<Interval> {
        self.kept = self.chain.len();
        loop {
            let visit = *self.visits.last()?;
            if visit.end <= self.time {
                self.places[visit.thread as usize].is_in_chain = false;
                self.visits.pop();
            } else if let Some(end) = self.descend(visit) {
                let end = end.min(visit.end);
                return Some(Interval { start: std::mem::replace(&mut self.time, end), end });
            }
        }
    }

    /// Adds what a thread does now to the chain. Gives the end of the piece, unless another thread is to be visited first.
    #[inline(always)]
    fn descend(&mut self, Visit { thread, end, depth }: Visit) -> Option<i64> {
        self.chain.truncate(depth);
        self.slices.truncate(depth);
        self.kept = self.kept.min(depth);
        let (thread_states, time, place) =
            (self.file.thread(thread).1, self.time, &mut self.places[thread as usize].span);
        *place = thread_states.row().slices.partition_point(*place, |slice| slice.end() <= time);
        let (index, next) = (*place, thread_states.row().slices.get(*place));
        let Some(slice) = next.filter(|slice| slice.start <= time) else {
            let end = next.map_or(end, |next| next.start.min(end));
            return if depth == 0 { Some(end) } else { self.visit(thread_states.parent.filter(|_| index == 0), end) };
        };
        let (state_span, end) = (thread_states.state_spans.at(index), end.min(slice.end()));
        self.slices.push(slice);
        if state_span.state == ThreadState::Running {
            let sampled = self.nearest_sample(thread_states, index);
            let (stack, until) = sampled.unwrap_or_else(|| (self.preempted_at(thread_states, index), end));
            self.chain.push(ChainStep::Thread(ThreadStep {
                thread,
                state: state_span.state,
                stack,
                is_sampled: sampled.is_some(),
            }));
            return Some(end.min(until));
        }
        self.chain.push(ChainStep::Thread(ThreadStep {
            thread,
            state: state_span.state,
            stack: state_span.stack,
            is_sampled: false,
        }));
        let (last, until) = match state_span {
            ThreadStateSpan { state: ThreadState::Unknown, .. }
            | ThreadStateSpan { state: ThreadState::Runnable, cpu: None, .. } => {
                return Some(end);
            }
            ThreadStateSpan { state: ThreadState::Runnable, cpu: Some(cpu), .. } => {
                let (who, until) = occupant(self.file, cpu, time, &mut self.cpu_places[cpu as usize]);
                (ChainStep::Behind(who), until)
            }
            ThreadStateSpan { cause: Some(index), queue_start, queued, .. } => {
                let edges = [slice.start + queue_start, slice.start + queue_start + queued];
                let until = edges.into_iter().find(|&edge| edge > time && queued > 0);
                (ChainStep::Cause { index, is_queued: (edges[0]..edges[1]).contains(&time) }, until.unwrap_or(end))
            }
            ThreadStateSpan { waker, .. } => return self.visit(waker, end),
        };
        self.chain.push(last);
        Some(end.min(until))
    }

    /// A ring of wakers can only come of lost events, or of a polling loop.
    #[inline(always)]
    fn visit(&mut self, thread: Option<u32>, end: i64) -> Option<i64> {
        let Some(thread) =
            thread.filter(|&number| !std::mem::replace(&mut self.places[number as usize].is_in_chain, true))
        else {
            self.chain.push(ChainStep::Unknown);
            return Some(end);
        };
        self.visits.push(Visit { thread, end, depth: self.chain.len() });
        None
    }

    /// The stack of the sample in a run that is nearest to now, and until when it is.
    #[inline(always)]
    fn nearest_sample(&mut self, thread_states: &ThreadStates, index: usize) -> Option<(StackId, i64)> {
        let (thread, run) = (thread_states.number, thread_states.row().slices.at(index));
        let (list, place) = (&self.file.samples_of_thread(thread)?.list, &mut self.places[thread as usize].sample);
        *place = list.partition_point(*place, |sample| sample.time <= self.time);
        let mut later =
            (index + 1..thread_states.state_spans.len().min(index + 4)).map(|index| thread_states.state_span(index));
        let next_run =
            later.find(|&(_, span)| span.state == ThreadState::Running).map_or(i64::MAX, |(slice, _)| slice.start);
        let in_run = |index: usize| {
            list.get(index)
                .filter(|sample| (run.start..next_run.min(run.end() + MAX_SAMPLE_DELAY)).contains(&sample.time))
        };
        let reach = |index: usize| {
            let sample = in_run(index)?;
            Some((sample.stack, in_run(index + 1).map_or(i64::MAX, |next| sample.time.midpoint(next.time))))
        };
        reach(place.wrapping_sub(1)).filter(|&(_, end)| end > self.time).or_else(|| reach(*place))
    }

    /// Where the program was when it was preempted, just after a run or just before it.
    #[inline(always)]
    fn preempted_at(&self, thread_states: &ThreadStates, run: usize) -> StackId {
        let is = |index: usize, state| {
            thread_states.state_spans.get(index).is_some_and(|state_span| state_span.state == state)
        };
        let is_preemption =
            |&index: &usize| is(index, ThreadState::Runnable) && is(index.wrapping_sub(1), ThreadState::Running);
        let Some(index) = [run + 1, run.wrapping_sub(1)].into_iter().find(is_preemption) else { return StackId::EMPTY };
        let mut prefixes = self.file.stacks.unwind(thread_states.state_spans.at(index).stack);
        prefixes.find(|&(_, frame)| !self.file.frame_table.is_kernel(frame)).map_or(StackId::EMPTY, |(stack, _)| stack)
    }
}
