//! What makes a thread runnable, a wake or its birth, and what is told of the sleep before.

use super::{Pending, Scheduler, Wake, Waker};
use crate::{
    import::sched::{Entry, causes::Interruption, cpus::Gap, life::Draft, links::Reason, recording::IDLE},
    model::{Builder, CauseKind, Interval, LabelId, Problem, Slice, StackId, ThreadState},
};

/// A CPU that has a thread waiting and switches no sooner than this was not being recorded yet.
const LONGEST_TURN: i64 = 100_000_000;

const REUSED_ID: Problem =
    Problem::info("reused-id", "The ids of threads that had ended went to new ones. Those share a track and a name.");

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
        let doer = self.doer(entry, builder);
        let number = self.number(target, builder);
        let cpu = entry.cpu.map(|id| &self.cpus[id as usize]);
        let asleep_since = self.lives[number].now.map_or(self.span.start, |now| now.interval.start);
        let by = match doer {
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
        let (wake, life) = (Wake { time: entry.time, stack: entry.stack, by }, &mut self.lives[number]);
        if life.now.is_none() {
            let start = if life.index() == 0 { self.span.start } else { entry.time };
            life.now = Some(Draft {
                flags: Slice::BEGUN_EARLIER,
                ..Draft::new(ThreadState::Sleeping, start, None, StackId::EMPTY)
            });
        }
        match life.state() {
            Some(ThreadState::Running) => {
                self.pending[number].early_wake =
                    Some(wake).filter(|_| doer.is_none_or(|it| it.owner as usize != number))
            }
            Some(ThreadState::Runnable) => {}
            _ => {
                self.end_sleep(number, wake);
                let is_unseen = |cpu: &u32| {
                    self.survey.first_switches.get(cpu).is_none_or(|first| first - entry.time > LONGEST_TURN)
                        || self.cpus.get(*cpu as usize).is_some_and(|it| it.gap == Some(Gap::Reported))
                };
                self.pending[number].unseen_cpu = target_cpu.filter(|_| entry.cpu.is_some()).filter(is_unseen);
            }
        }
    }

    pub(super) fn end_sleep(&mut self, number: usize, Wake { time, stack, by }: Wake) {
        let life = &mut self.lives[number];
        let Some(sleep) = &mut life.now else { return };
        let (phase, slept) = (&mut sleep.phase, Interval { start: sleep.interval.start, end: time });
        phase.wake_stack = stack;
        let link = match by {
            Waker::Thread(waker) => {
                phase.waker = Some(waker.owner);
                Some((waker, Reason::Wake))
            }
            Waker::Interrupt(Interruption { cause, is_timer, anchor, queued }) => {
                let queued = queued.map_or(Interval::at(slept.start), |it| it.clipped(slept));
                (phase.cause, phase.queue_start, phase.queued) =
                    (Some(cause), queued.start - slept.start, queued.duration());
                sleep.has_timed_out = is_timer;
                anchor.map(|anchor| (anchor, Reason::Reply))
            }
            Waker::Unknown => None,
        };
        let has_timed_out = sleep.has_timed_out;
        let runnable = Draft::new(ThreadState::Runnable, time, sleep.phase.cpu, sleep.phase.stack);
        self.pending[number] = Pending { link, early_wake: None, ..self.pending[number] };
        self.enter(number, runnable);
        if !has_timed_out {
            self.lives[number].end_polling();
        }
    }

    pub fn birth(&mut self, entry: &Entry, child: u32, builder: &mut Builder) {
        let parent = self.doer(entry, builder).filter(|_| entry.task != child);
        if child != IDLE {
            let number = self.number(child, builder);
            if self.lives[number].now.is_none() && self.lives[number].index() > 0 {
                builder.notes.add(&REUSED_ID, entry.offset, &self.tasks[child as usize].tid.to_string());
            }
            self.lose(number, entry.time);
            self.lives[number].parent = parent.map(|it| it.owner);
            self.pending[number].link = parent.map(|it| (it, Reason::Fork));
            self.enter(number, Draft::new(ThreadState::Runnable, entry.time, entry.cpu, StackId::EMPTY));
        }
    }

    pub fn explain_sleep(&mut self, entry: &Entry, target: u32, caller: LabelId, is_io: bool, builder: &mut Builder) {
        let Some(number) = self.numbers[target as usize].map(|number| number as usize) else { return };
        let Some(Draft { phase, .. }) = self.lives[number].latest_sleep() else {
            return self.pending[number].reason = Some((entry.time, caller, is_io));
        };
        phase.state = ThreadState::Uninterruptible;
        if phase.stack == StackId::EMPTY {
            phase.stack = builder.stacks.push(StackId::EMPTY, caller);
        }
        let is_vague = |cause: u32| builder.schedule.causes[cause as usize].kind == CauseKind::Interrupt;
        if is_io && phase.waker.is_none() && phase.cause.is_none_or(is_vague) {
            phase.cause = Some(self.causes.number(CauseKind::Disk, "disk", "", builder));
        }
    }
}
