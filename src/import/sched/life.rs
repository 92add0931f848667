//! One thread's state spans as they come. The last few are held back, since a later wakeup can change what they mean.

use api::trace::{Interval, ThreadState};
use model::{Builder, FrameId, Row, RowKind, Sample, Samples, Slice, StackId, ThreadStateSpan, ThreadStates};
use store::Packed;

use super::frames::StateFrames;

/// A run between two sleeps of a polling loop is no longer than this.
const MAX_POLL_TIME: i64 = 100_000;

#[derive(Clone, Copy)]
pub struct OpenState {
    pub interval: Interval,
    pub state_span: ThreadStateSpan,
    pub flags: u8,
    pub has_timed_out: bool,
    /// It timed out, and the thread went straight back to sleep.
    pub is_poll: bool,
}

impl OpenState {
    pub fn new(state: ThreadState, start: i64, cpu: Option<u32>, stack: StackId) -> Self {
        let state_span = ThreadStateSpan {
            state,
            cpu,
            stack,
            waker: None,
            cause: None,
            wake_stack: StackId::EMPTY,
            queue_start: 0,
            queued: 0,
            since_sleep: 0,
            detail: Default::default(),
        };
        Self { interval: Interval::at(start), state_span, flags: 0, has_timed_out: false, is_poll: false }
    }
}

#[derive(Default)]
pub struct ThreadTimeline {
    pub task: u32,
    /// None once it has exited.
    pub now: Option<OpenState>,
    /// When it was last known to be running.
    pub seen: i64,
    /// When its last span ended.
    pub ended: i64,
    pub parent: Option<u32>,
    pub execs: Packed<Slice>,
    /// From the last sleep on, or from the first sleep of a polling loop.
    held: Vec<OpenState>,
    last_sleep: u32,
    running: i64,
    slices: Packed<Slice>,
    state_spans: Packed<ThreadStateSpan>,
    samples: Packed<Sample>,
}

impl ThreadTimeline {
    pub fn new(task: u32) -> Self {
        Self { task, ..Self::default() }
    }

    #[inline]
    pub fn state(&self) -> Option<ThreadState> {
        self.now.map(|now| now.state_span.state)
    }

    /// That of the span that it is in.
    #[inline]
    pub fn index(&self) -> u32 {
        (self.slices.len() + self.held.len()) as u32
    }

    /// Ends the span that it is in, and returns it.
    #[inline]
    pub fn close(&mut self, time: i64) -> Option<OpenState> {
        let mut draft = self.now.take()?;
        draft.interval.end = time.max(draft.interval.start);
        self.ended = draft.interval.end;
        if draft.state_span.state.is_blocked() {
            self.last_sleep = self.index();
        }
        draft.state_span.since_sleep = self.index() - self.last_sleep;
        self.held.push(draft);
        Some(draft)
    }

    /// The sleep that it is in, or that has ended without a run since.
    pub fn latest_sleep(&mut self) -> Option<&mut OpenState> {
        let drafts = self.now.iter_mut().chain(self.held.iter_mut().rev());
        drafts
            .take_while(|draft| draft.state_span.state != ThreadState::Running)
            .find(|draft| draft.state_span.state.is_blocked())
    }

    /// Gives the earlier sleeps of a polling loop the ending of the one that has just been closed.
    pub fn end_polling(&mut self) {
        if let Some((last, earlier)) = self.held.split_last_mut().filter(|(last, _)| last.state_span.state.is_blocked())
        {
            for OpenState { state_span, .. } in earlier.iter_mut().filter(|draft| draft.is_poll) {
                (state_span.waker, state_span.cause, state_span.wake_stack) =
                    (last.state_span.waker, last.state_span.cause, last.state_span.wake_stack);
            }
        }
    }

    /// Called when a run has been closed. `next_poll` is the stack at which it now sleeps, if that has a timeout. What is
    /// held stays so if this is one more round of a loop.
    #[inline]
    pub fn after_run(&mut self, next_poll: Option<StackId>, labels: &mut StateFrames, builder: &mut Builder) {
        let is_brief = self.held.last().is_some_and(|run| run.interval.duration() <= MAX_POLL_TIME);
        let sleep = self.held.iter_mut().rev().take(3).find(|draft| draft.state_span.state.is_blocked());
        match sleep.filter(|sleep| is_brief && Some(sleep.state_span.stack) == next_poll && sleep.has_timed_out) {
            Some(sleep) => sleep.is_poll = true,
            None => self.release(labels, builder),
        }
    }

    #[inline(never)]
    fn release(&mut self, labels: &mut StateFrames, builder: &mut Builder) {
        for OpenState { interval, state_span, flags, .. } in self.held.drain(..) {
            let ThreadStateSpan { state, cpu, stack, .. } = state_span;
            let ((frame, stack), args) =
                (labels.frame_and_stack(state, stack, builder), labels.args(state, cpu, builder));
            let is_idle = state.is_blocked() || state == ThreadState::Unknown;
            let slice =
                Slice { flags: flags | if is_idle { Slice::IDLE } else { 0 }, ..Slice::new(interval, frame, args) };
            let counted = (!slice.is_open()).then_some(slice.duration);
            self.running += if state == ThreadState::Running { slice.duration } else { 0 };
            let weights = labels.weigh(state, counted);
            self.samples.push(Sample { time: slice.start, duration: slice.duration, stack, args, weights });
            self.slices.push(slice);
            self.state_spans.push(state_span);
        }
    }

    pub fn mark_exec(&mut self, time: i64, frame: FrameId) {
        self.execs.push(Slice::new(Interval::at(time), frame, None));
    }

    pub fn into_thread_states(mut self, number: u32, labels: &mut StateFrames, builder: &mut Builder) -> ThreadStates {
        self.release(labels, builder);
        let mut chart = vec![Row::new(RowKind::Slices { depth: 0 }, self.slices)];
        chart.extend((!self.execs.is_empty()).then(|| Row::new(RowKind::Instants, self.execs)));
        ThreadStates {
            number,
            state_spans: self.state_spans.seal(),
            samples: Samples {
                list: self.samples.seal(),
                is_timed: true,
                has_rates: true,
                has_cpu_deltas: false,
                chart,
                runs: None,
                is_merged: false,
            },
            parent: self.parent,
            former_names: Vec::new(),
            running: self.running,
        }
    }
}
