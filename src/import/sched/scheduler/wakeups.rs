//! What makes a thread runnable, a wakeup or a fork, and what is told of the sleep before.

use api::trace::{CauseKind, Interval, ThreadState};
use model::{Builder, DiagnosticKind, FrameId, Slice, StackId};

use super::{Pending, PendingWakeup, Scheduler, Waker};
use crate::sched::{causes::Interruption, cpus::Gap, entry::Entry, flows::Reason, life::OpenState, recording::IDLE};

/// A CPU that has a thread waiting and switches no sooner than this was not being recorded yet.
const MAX_TURN_TIME: i64 = 100_000_000;

const REUSED_ID: DiagnosticKind = DiagnosticKind::info(
    "reused-id",
    "The ids of threads that had ended were reused by new threads. These share a track and a name.",
);

impl Scheduler<'_> {
    pub fn wake(
        &mut self,
        entry: &Entry,
        target: u32,
        target_cpu: Option<u32>,
        may_name_waker: bool,
        builder: &mut Builder,
    ) {
        if target == IDLE {
            return;
        }
        let acting_thread = self.acting_thread(entry, builder);
        let number = self.number(target, builder);
        let cpu = entry.cpu.map(|id| &self.cpus[id as usize]);
        let asleep_since = self.lives[number].now.map_or(self.span.start, |now| now.interval.start);
        let by = match acting_thread {
            Some(anchor) if may_name_waker => Waker::Thread(anchor),
            Some(_) => Waker::Unknown,
            None if self.causes.is_own(entry, cpu, builder) => Waker::Unknown,
            None => Waker::Interrupt(self.causes.interruption(
                entry,
                cpu,
                (number as u32, asleep_since),
                &self.devices,
                builder,
            )),
        };
        let (wake, life) = (PendingWakeup { time: entry.time, stack: entry.stack, by }, &mut self.lives[number]);
        if life.now.is_none() {
            let start = if life.index() == 0 { self.span.start } else { entry.time };
            life.now = Some(OpenState {
                flags: Slice::BEGUN_EARLIER,
                ..OpenState::new(ThreadState::Sleeping, start, None, StackId::EMPTY)
            });
        }
        match life.state() {
            Some(ThreadState::Running) => {
                self.pending[number].early_wake =
                    Some(wake).filter(|_| acting_thread.is_none_or(|anchor| anchor.owner as usize != number))
            }
            Some(ThreadState::Runnable) => {}
            _ => {
                self.end_sleep(number, wake);
                let is_unseen = |cpu: &u32| {
                    self.survey.first_switches.get(cpu).is_none_or(|first| first - entry.time > MAX_TURN_TIME)
                        || self.cpus.get(*cpu as usize).is_some_and(|cpu| cpu.gap == Some(Gap::Reported))
                };
                self.pending[number].unseen_cpu = target_cpu.filter(|_| entry.cpu.is_some()).filter(is_unseen);
            }
        }
    }

    pub(super) fn end_sleep(&mut self, number: usize, PendingWakeup { time, stack, by }: PendingWakeup) {
        let life = &mut self.lives[number];
        let Some(sleep) = &mut life.now else { return };
        let (state_span, slept) = (&mut sleep.state_span, Interval { start: sleep.interval.start, end: time });
        state_span.wake_stack = stack;
        let flow = match by {
            Waker::Thread(waker) => {
                state_span.waker = Some(waker.owner);
                Some((waker, Reason::Wakeup))
            }
            Waker::Interrupt(Interruption { cause, is_timer, anchor, queued }) => {
                let queued = queued.map_or(Interval::at(slept.start), |interval| interval.clipped(slept));
                (state_span.cause, state_span.queue_start, state_span.queued) =
                    (Some(cause), queued.start - slept.start, queued.duration());
                sleep.has_timed_out = is_timer;
                anchor.map(|anchor| (anchor, Reason::Reply))
            }
            Waker::Unknown => None,
        };
        let has_timed_out = sleep.has_timed_out;
        let runnable = OpenState::new(ThreadState::Runnable, time, sleep.state_span.cpu, sleep.state_span.stack);
        self.pending[number] = Pending { flow, early_wake: None, ..self.pending[number] };
        self.enter(number, runnable);
        if !has_timed_out {
            self.lives[number].end_polling();
        }
    }

    pub fn on_fork(&mut self, entry: &Entry, child: u32, builder: &mut Builder) {
        let parent = self.acting_thread(entry, builder).filter(|_| entry.task != child);
        if child != IDLE {
            let number = self.number(child, builder);
            if self.lives[number].now.is_none() && self.lives[number].index() > 0 {
                builder.diagnostics.add(&REUSED_ID, entry.offset, &self.tasks[child as usize].tid.to_string());
            }
            self.lose(number, entry.time);
            self.lives[number].parent = parent.map(|anchor| anchor.owner);
            self.pending[number].flow = parent.map(|anchor| (anchor, Reason::Fork));
            self.enter(number, OpenState::new(ThreadState::Runnable, entry.time, entry.cpu, StackId::EMPTY));
        }
    }

    pub fn explain_sleep(&mut self, entry: &Entry, target: u32, caller: FrameId, is_io: bool, builder: &mut Builder) {
        let Some(number) = self.numbers[target as usize].map(|number| number as usize) else { return };
        let Some(OpenState { state_span, .. }) = self.lives[number].latest_sleep() else {
            return self.pending[number].reason = Some((entry.time, caller, is_io));
        };
        (state_span.state, state_span.detail.io_wait) = (ThreadState::Uninterruptible, Some(is_io));
        if state_span.stack == StackId::EMPTY {
            state_span.stack = builder.stacks.push(StackId::EMPTY, caller);
        }
        let is_vague = |cause: u32| builder.schedule.causes[cause as usize].kind == CauseKind::Interrupt;
        if is_io && state_span.waker.is_none() && state_span.cause.is_none_or(is_vague) {
            state_span.cause = Some(self.causes.number(CauseKind::Disk, "disk", "", builder));
        }
    }
}
