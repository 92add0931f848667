//! Follows switches, and moves each thread from one state to the next.

mod gaps;
mod wakeups;

use api::trace::{Interval, ThreadState};
use foldhash::HashMap;
use model::{Builder, Category, DiagnosticKind, FrameId, StackId, StringId};

use super::{
    causes::{Causes, Interruption},
    cpus::Cpu,
    devices::Devices,
    entry::{Entry, SwitchDetails},
    flows::{Anchor, Reason, SchedFlows},
    frames::StateFrames,
    life::{OpenState, ThreadTimeline},
    recording::{Capabilities, EXITED_TASK, IDLE, Task},
};

/// A wakeup that comes this shortly before its target's sleep may be the one that ends it.
const MAX_RACE_TIME: i64 = 1_000_000;
/// A thread that takes longer to show up than this, when woken for another CPU, may have run there.
const MAX_MOVE_TIME: i64 = 1_000_000;
const MISSING_CPU: DiagnosticKind = DiagnosticKind::warning(
    "missing-cpu",
    "Threads were woken on CPUs for which the file has no context switches at that time. Their time there is marked unknown.",
);
const POLLING_FRAMES: [&str; 2] = ["poll_schedule_timeout", "schedule_hrtimeout_range"];

#[derive(Clone, Copy)]
struct PendingWakeup {
    time: i64,
    stack: StackId,
    by: Waker,
}

#[derive(Clone, Copy)]
enum Waker {
    Thread(Anchor),
    Interrupt(Interruption),
    Unknown,
}

/// What a thread has pending, beside its spans.
#[derive(Clone, Copy, Default)]
struct Pending {
    /// It goes to the start of the next run.
    flow: Option<(Anchor, Reason)>,
    /// It came while the thread was still running.
    early_wake: Option<PendingWakeup>,
    /// When it said why it was about to block, as newer kernels do, with the caller and whether that waits for I/O.
    reason: Option<(i64, FrameId, bool)>,
    /// It was woken for a CPU of which the file has no switches.
    unseen_cpu: Option<u32>,
    /// For the rows of CPUs.
    frame: FrameId,
}

pub struct Scheduler<'a> {
    tasks: &'a [Task],
    survey: &'a Capabilities,
    span: Interval,
    /// By task. A thread gets its number with its first span.
    numbers: Vec<Option<u32>>,
    pub lives: Vec<ThreadTimeline>,
    pending: Vec<Pending>,
    pub cpus: Vec<Cpu>,
    pub devices: Devices,
    pub flows: SchedFlows,
    pub labels: StateFrames,
    causes: Causes,
    polls: HashMap<StackId, bool>,
    pub lost: u64,
}

impl<'a> Scheduler<'a> {
    pub fn new(tasks: &'a [Task], survey: &'a Capabilities, span: Interval, builder: &mut Builder) -> Self {
        let (lives, pending, cpus, devices, flows, causes, polls) = Default::default();
        let (numbers, labels) = (vec![None; tasks.len()], StateFrames::new(builder));
        Self { tasks, survey, span, numbers, lives, pending, cpus, devices, flows, labels, causes, polls, lost: 0 }
    }

    #[inline]
    fn number(&mut self, task: u32, builder: &mut Builder) -> usize {
        *self.numbers[task as usize].get_or_insert_with(|| {
            let Task { name, tid, .. } = self.tasks[task as usize];
            let name =
                if name == StringId::EMPTY { format!("Thread {tid}") } else { builder.frame_table.text(name).into() };
            let frame = builder.frame_table.named(&name, ThreadState::Running.name(), None);
            self.lives.push(ThreadTimeline::new(task));
            self.pending.push(Pending { frame, ..Pending::default() });
            self.lives.len() as u32 - 1
        }) as usize
    }

    #[inline]
    pub fn cpu(&mut self, entry: &Entry) -> Option<&mut Cpu> {
        let id = entry.cpu? as usize;
        if self.cpus.len() <= id {
            self.cpus.resize_with(id + 1, Cpu::default);
        }
        Some(&mut self.cpus[id])
    }

    /// Every event shows that its task is running.
    #[inline]
    pub fn mark_running(&mut self, entry: &Entry) {
        if let Some(cpu) = self.cpu(entry).filter(|cpu| cpu.sighting.is_none_or(|(seen, _)| seen != entry.task)) {
            cpu.sighting = Some((entry.task, entry.time));
        }
        if let Some(number) = self.numbers[entry.task as usize] {
            self.lives[number as usize].seen = entry.time;
        }
    }

    fn enter(&mut self, number: usize, draft: OpenState) {
        let life = &mut self.lives[number];
        let ended = life.close(draft.interval.start);
        life.now = Some(draft);
        self.vacate(number, ended);
    }

    #[inline]
    fn vacate(&mut self, number: usize, ended: Option<OpenState>) {
        if let Some(OpenState { interval, state_span, flags, .. }) =
            ended.filter(|draft| draft.state_span.state == ThreadState::Running)
            && let Some(cpu) = state_span.cpu
        {
            self.cpus[cpu as usize].add_run(Some(number as u32), self.pending[number].frame, interval, flags);
        }
    }

    fn start_run(&mut self, number: usize, run: OpenState) {
        self.enter(number, run);
        let (life, time) = (&mut self.lives[number], run.interval.start);
        life.seen = life.seen.max(time);
        if let Some((from, reason)) = self.pending[number].flow.take() {
            self.flows.add(from, Anchor { owner: number as u32, lane: None, index: life.index(), time }, reason);
        }
    }

    /// The moment of an entry in the run of its task, if a thread did it.
    pub fn acting_thread(&mut self, entry: &Entry, builder: &mut Builder) -> Option<Anchor> {
        let cpu = entry.cpu.map(|id| &self.cpus[id as usize]);
        let is_own = entry.task != EXITED_TASK && self.causes.is_own(entry, cpu, builder);
        let number = if is_own { self.force_running(entry.task, entry, builder) } else { None }?;
        Some(Anchor { owner: number as u32, lane: None, index: self.lives[number].index(), time: entry.time })
    }

    pub fn switch(&mut self, entry: &Entry, left: u32, details: SwitchDetails, came: u32, builder: &mut Builder) {
        let SwitchDetails { state, letters, priority } = details;
        let Entry { time, cpu, stack, .. } = *entry;
        if left == EXITED_TASK {
            let (frame, during) = (self.labels.of_state(ThreadState::Unknown), Interval { end: time, ..self.span });
            if let Some(cpu) = self.cpu(entry) {
                cpu.add_unknown(frame, during);
                cpu.gap = None;
            }
        } else if let Some(number) = self.force_running(left, entry, builder) {
            self.lives[number].now.iter_mut().for_each(|run| run.state_span.detail.end_state = letters);
            let run = self.lives[number].close(time);
            self.vacate(number, run);
            let is_poll = |stack| {
                builder.stacks.unwind(stack).any(|(_, frame)| {
                    POLLING_FRAMES.iter().any(|name| builder.frame_table.name(frame).starts_with(name))
                })
            };
            let next_poll =
                state.filter(|state| state.is_blocked() && *self.polls.entry(stack).or_insert_with(|| is_poll(stack)));
            self.lives[number].after_run(next_poll.map(|_| stack), &mut self.labels, builder);
            self.lives[number].now = state.map(|state| OpenState::new(state, time, cpu, stack));
            self.pending[number].early_wake.take_if(|wake| time - wake.time > MAX_RACE_TIME);
            self.pending[number].reason.take_if(|(given_at, _, _)| {
                time - *given_at > MAX_RACE_TIME || state != Some(ThreadState::Uninterruptible)
            });
        }
        if came != IDLE {
            let number = self.number(came, builder);
            if self.lives[number].state() == Some(ThreadState::Running) {
                if cpu.is_none() {
                    self.count_lost(entry, builder);
                }
                self.lose(number, time);
            }
            let (early_wake, now) = (self.pending[number].early_wake.take(), self.lives[number].now);
            if let Some((wake, sleep)) = early_wake.zip(now.filter(|draft| draft.state_span.state.is_blocked())) {
                self.end_sleep(number, PendingWakeup { time: sleep.interval.start, ..wake });
            }
            self.pending[number]
                .reason
                .take()
                .inspect(|&(_, caller, is_io)| self.explain_sleep(entry, came, caller, is_io, builder));
            if let Some((unseen, now)) = self.pending[number].unseen_cpu.take().zip(self.lives[number].now.as_mut())
                && time - now.interval.start > MAX_MOVE_TIME
            {
                now.state_span.state = ThreadState::Unknown;
                builder.diagnostics.add(&MISSING_CPU, entry.offset, &format!("CPU {unseen}"));
            }
            let waiting =
                self.lives[number].now.iter_mut().filter(|draft| draft.state_span.state == ThreadState::Runnable);
            waiting.for_each(|draft| draft.state_span.cpu = cpu);
            let mut run = OpenState::new(ThreadState::Running, time, cpu, StackId::EMPTY);
            run.state_span.detail.priority = priority;
            self.start_run(number, run);
        }
        self.cpu(entry).into_iter().for_each(|cpu| cpu.switch_to(came, time));
    }

    pub fn exec(&mut self, entry: &Entry, thread: u32, file: StringId, builder: &mut Builder) {
        if let Some(number) = self.force_running(thread, entry, builder) {
            let name = format!("exec {}", builder.frame_table.text(file));
            self.lives[number].mark_exec(entry.time, builder.frame_table.in_category(&name, Category::EXEC));
        }
    }
}
