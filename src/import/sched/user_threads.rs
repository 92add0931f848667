//! The states of threads that a runtime schedules itself, such as goroutines. Its events are whole and in order, so
//! nothing has to be inferred as it does for a kernel's.

use api::trace::{CauseKind, Interval, ThreadState};
use model::{Builder, Content, SampleInput, Slice, StackId, ThreadId, TrackParent};

use super::{
    causes::Causes,
    flows::{Anchor, Reason, SchedFlows},
    frames::{RATES, StateFrames},
    life::{OpenState, ThreadTimeline},
};

/// Each thread is known by its place in `lives`.
pub struct UserThreads {
    lives: Vec<ThreadTimeline>,
    /// By thread, the flow that goes to its next run.
    pending: Vec<Option<(Anchor, Reason)>>,
    flows: SchedFlows,
    frames: StateFrames,
    causes: Causes,
    switches: u64,
}

/// What ends a sleep.
pub enum WokenBy {
    Thread(u32),
    Cause(CauseKind, &'static str),
    Unknown,
}

impl UserThreads {
    /// It must declare the file's first metrics.
    pub fn new(builder: &mut Builder) -> Self {
        let (lives, pending, flows, causes) = Default::default();
        Self { lives, pending, flows, frames: StateFrames::new(builder), causes, switches: 0 }
    }

    pub fn count(&self) -> usize {
        self.lives.len()
    }

    pub fn add(&mut self) -> u32 {
        self.lives.push(ThreadTimeline::new(0));
        self.pending.push(None);
        self.lives.len() as u32 - 1
    }

    /// The present moment of a thread, if that is running.
    fn anchor(&self, thread: u32, time: i64) -> Option<Anchor> {
        let life = &self.lives[thread as usize];
        (life.state() == Some(ThreadState::Running)).then(|| Anchor {
            owner: thread,
            lane: None,
            index: life.index(),
            time,
        })
    }

    /// A thread that has ended may be used again for another.
    pub fn end(&mut self, thread: u32, time: i64, builder: &mut Builder) {
        let life = &mut self.lives[thread as usize];
        if life.close(time).is_some_and(|ended| ended.state_span.state == ThreadState::Running) {
            life.after_run(None, &mut self.frames, builder);
        }
    }

    pub fn enter(&mut self, thread: u32, state: ThreadState, time: i64, stack: StackId, builder: &mut Builder) {
        self.end(thread, time, builder);
        let life = &mut self.lives[thread as usize];
        life.now = Some(OpenState::new(state, time.max(life.ended), None, stack));
        if let Some(to) = self.anchor(thread, time) {
            self.switches += 1;
            self.pending[thread as usize].take().inspect(|&(from, reason)| self.flows.add(from, to, reason));
        }
    }

    /// The thread was in its present state before the recording began.
    pub fn mark_begun_earlier(&mut self, thread: u32) {
        self.lives[thread as usize].now.iter_mut().for_each(|now| now.flags |= Slice::BEGUN_EARLIER);
    }

    pub fn note_parent(&mut self, child: u32, parent: u32, time: i64) {
        self.pending[child as usize] = self.anchor(parent, time).map(|from| (from, Reason::Fork));
        // A track that is used again keeps its first parent, which is older than it.
        if parent < child {
            self.lives[child as usize].parent.get_or_insert(parent);
        }
    }

    /// To be called before the thread leaves its sleep. `stack` is the waker's.
    pub fn note_wakeup(&mut self, thread: u32, by: WokenBy, time: i64, stack: StackId, builder: &mut Builder) {
        let (from, cause) = match by {
            WokenBy::Thread(waker) => (self.anchor(waker, time), None),
            WokenBy::Cause(kind, name) => (None, Some(self.causes.number(kind, name, "", builder))),
            WokenBy::Unknown => (None, None),
        };
        if let Some(OpenState { state_span, .. }) =
            self.lives[thread as usize].now.as_mut().filter(|now| now.state_span.state.is_blocked())
        {
            (state_span.waker, state_span.cause, state_span.wake_stack) = (from.map(|from| from.owner), cause, stack);
            self.pending[thread as usize] = from.map(|from| (from, Reason::Wakeup));
        }
    }

    /// Adds time that threads with no track of their own spent in a state, so that the tables have it.
    pub fn add_untimed(
        &mut self,
        thread: ThreadId,
        state: ThreadState,
        stack: StackId,
        time: f64,
        builder: &mut Builder,
    ) {
        let ((_, stack), args) =
            (self.frames.frame_and_stack(state, stack, builder), self.frames.args(state, None, builder));
        let weights = &RATES[state as usize].map(|rate| rate * time);
        builder.sample(thread, SampleInput { stack, weights, args, ..SampleInput::default() });
    }

    pub fn peak_bytes(&self) -> u64 {
        260 * self.switches + 6000 * self.lives.len() as u64
    }

    /// `ids` has one for each thread.
    pub fn finish(self, ids: &[ThreadId], span: Interval, builder: &mut Builder) {
        let Self { lives, flows, mut frames, switches, .. } = self;
        let close = |(number, mut life): (u32, ThreadTimeline)| {
            life.now.iter_mut().for_each(|now| now.flags |= Slice::UNFINISHED);
            life.close(span.end);
            life.into_thread_states(number, &mut frames, builder)
        };
        let all: Vec<_> = (0..).zip(lives).map(close).collect();
        frames.add_totals(builder);
        flows.finish(&all, builder);
        for (&id, states) in ids.iter().zip(all) {
            builder.rank_thread(id, -states.running);
            builder.finished_track(TrackParent::Thread(id), String::new(), Content::States(Box::new(states)), span);
        }
        (builder.schedule.switches, builder.schedule.has_user_threads) = (switches, true);
        builder.tally.timed += switches;
    }
}
