//! Follows switches and wakes, and moves each thread from one state to the next.

use foldhash::HashMap;

use super::{
    Entry,
    causes::{Causes, Interruption},
    cpus::Cpu,
    devices::Devices,
    labels::{PhaseLabels, plain},
    life::{Draft, Life},
    links::{Anchor, Links, Reason},
    recording::{IDLE, NOBODY, Survey, Task},
};
use crate::model::{Builder, CauseKind, Color, Interval, LabelId, Problem, Slice, StackId, StringId, ThreadState};

const LOST_SWITCH: Problem = Problem::warning(
    "lost-switch",
    "Switches are missing: a thread leaves a CPU that it was not seen to enter. The gaps are marked unknown, and count as neither running nor waiting.",
);
/// A wake that comes this shortly before its target's sleep may be the one that ends it.
const LONGEST_RACE: i64 = 1_000_000;
/// A thread that takes longer to show up than this, when woken for another CPU, may have run there.
const LONGEST_MOVE: i64 = 1_000_000;
const MISSING_CPU: Problem = Problem::warning(
    "missing-cpu",
    "Threads were woken for CPUs that the file has no switches of at the time. Their time there is marked unknown.",
);
/// A CPU that has a thread waiting and switches no sooner than this was not being recorded yet.
const LONGEST_TURN: i64 = 100_000_000;
const REUSED_ID: Problem =
    Problem::info("reused-id", "The ids of threads that had ended went to new ones. Those share a track and a name.");
const POLLING_FRAMES: [&str; 2] = ["poll_schedule_timeout", "schedule_hrtimeout_range"];

#[derive(Clone, Copy)]
struct Wake {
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

/// What a thread has pending, beside its phases.
#[derive(Clone, Copy, Default)]
struct Pending {
    /// It goes to the start of the next run.
    link: Option<(Anchor, Reason)>,
    /// It came while the thread was still running.
    early_wake: Option<Wake>,
    /// When it said why it was about to block, as newer kernels do, with the caller and whether that waits for I/O.
    reason: Option<(i64, LabelId, bool)>,
    /// It was woken for a CPU of which the file has no switches.
    unseen_cpu: Option<u32>,
    /// For the rows of CPUs.
    label: LabelId,
}

pub struct Scheduler<'a> {
    tasks: &'a [Task],
    survey: &'a Survey,
    span: Interval,
    /// By task. A thread gets its number with its first phase.
    numbers: Vec<Option<u32>>,
    pub lives: Vec<Life>,
    pending: Vec<Pending>,
    pub cpus: Vec<Cpu>,
    pub devices: Devices,
    pub links: Links,
    pub labels: PhaseLabels,
    causes: Causes,
    polls: HashMap<StackId, bool>,
    pub lost: u64,
}

impl<'a> Scheduler<'a> {
    pub fn new(tasks: &'a [Task], survey: &'a Survey, span: Interval, builder: &mut Builder) -> Self {
        let (lives, pending, cpus, devices, links, causes, polls) = Default::default();
        let (numbers, labels) = (vec![None; tasks.len()], PhaseLabels::new(builder));
        Self { tasks, survey, span, numbers, lives, pending, cpus, devices, links, labels, causes, polls, lost: 0 }
    }

    #[inline]
    fn number(&mut self, task: u32, builder: &mut Builder) -> usize {
        *self.numbers[task as usize].get_or_insert_with(|| {
            let Task { name, tid, .. } = self.tasks[task as usize];
            let name = if name == StringId::EMPTY { format!("Thread {tid}") } else { builder.labels.text(name).into() };
            let label = plain(&name, ThreadState::Running.name(), None, builder);
            self.lives.push(Life::new(task));
            self.pending.push(Pending { label, ..Pending::default() });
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
    pub fn sight(&mut self, entry: &Entry) {
        if let Some(cpu) = self.cpu(entry).filter(|cpu| cpu.sighting.is_none_or(|it| it.0 != entry.task)) {
            cpu.sighting = Some((entry.task, entry.time));
        }
        if let Some(number) = self.numbers[entry.task as usize] {
            self.lives[number as usize].seen = entry.time;
        }
    }

    fn enter(&mut self, number: usize, draft: Draft) {
        let life = &mut self.lives[number];
        let ended = life.close(draft.interval.start);
        life.now = Some(draft);
        self.vacate(number, ended);
    }

    #[inline]
    fn vacate(&mut self, number: usize, ended: Option<Draft>) {
        if let Some(Draft { interval, phase, flags, .. }) = ended.filter(|it| it.phase.state == ThreadState::Running)
            && let Some(cpu) = phase.cpu
        {
            self.cpus[cpu as usize].add_run(Some(number as u32), self.pending[number].label, interval, flags);
        }
    }

    /// A running thread has left its CPU unseen, at some time after it was last seen and before `latest`.
    fn lose(&mut self, number: usize, latest: i64) {
        let life = &mut self.lives[number];
        let Some(run) = life.now.as_mut().filter(|it| it.phase.state == ThreadState::Running) else { return };
        run.flags |= Slice::UNFINISHED;
        let (time, cpu) = (life.seen.min(latest).max(run.interval.start), run.phase.cpu);
        cpu.inspect(|&cpu| self.cpus[cpu as usize].lose_track());
        self.enter(number, Draft::new(ThreadState::Unknown, time, None, StackId::EMPTY));
    }

    /// Makes `task` the one that runs on the entry's CPU, though no switch may have said so.
    fn insist(&mut self, task: u32, entry: &Entry, builder: &mut Builder) -> Option<usize> {
        if let Some(other) = self.cpu(entry).and_then(|cpu| cpu.occupant).filter(|&other| other != task)
            && let Some(owner) = self.numbers[other as usize].filter(|_| self.survey.heirs.get(&other) == Some(&task))
        {
            self.take_over(owner, task, entry, builder);
        }
        let (occupant, sighting, has_gap) =
            self.cpu(entry).map_or((None, None, false), |cpu| (cpu.occupant, cpu.sighting, cpu.has_gap));
        let since = sighting.filter(|it| it.0 == task).map_or(entry.time, |it| it.1);
        let mut is_lost = occupant.is_some_and(|it| it != task);
        if let Some(other) = occupant.filter(|_| is_lost).and_then(|other| self.numbers[other as usize]) {
            self.lose(other as usize, since);
        }
        if is_lost || has_gap || occupant.is_none() && task != IDLE {
            let (label, during) = (self.labels.of_state(ThreadState::Unknown), Interval { end: since, ..self.span });
            self.cpu(entry).into_iter().for_each(|cpu| cpu.add_unknown(label, during));
        }
        let number = (task != IDLE).then(|| self.number(task, builder));
        let is_there = |now: Draft| now.phase.state == ThreadState::Running && now.phase.cpu == entry.cpu;
        if let Some(number) = number.filter(|&number| !self.lives[number].now.is_some_and(is_there)) {
            self.lose(number, since);
            let life = &mut self.lives[number];
            is_lost |= entry.cpu.is_none() && life.now.is_some();
            // When it began to run is lost, and with it how long it had waited.
            life.now.iter_mut().for_each(|now| now.phase.state = ThreadState::Unknown);
            let start = since.max(life.now.map_or(life.ended, |now| now.interval.start));
            self.start_run(
                number,
                Draft {
                    flags: Slice::BEGUN_EARLIER,
                    ..Draft::new(ThreadState::Running, start, entry.cpu, StackId::EMPTY)
                },
            );
        }
        if is_lost || has_gap {
            self.count_lost(entry, builder);
        }
        self.cpu(entry).into_iter().for_each(|cpu| (cpu.occupant, cpu.has_gap) = (Some(task), false));
        number
    }

    pub fn gap(&mut self, entry: &Entry) {
        if let Some(number) = self.cpu(entry).and_then(|cpu| cpu.occupant).and_then(|it| self.numbers[it as usize]) {
            self.lose(number as usize, entry.time);
        }
        if let Some(cpu) = self.cpu(entry) {
            cpu.lose_track();
            (cpu.sighting, cpu.is_in_gap) = (None, true);
        }
    }

    pub fn last_seen_on_cpu(&mut self, entry: &Entry) -> u32 {
        self.cpu(entry).and_then(|cpu| cpu.occupant.or(cpu.sighting.map(|it| it.0))).unwrap_or(NOBODY)
    }

    fn count_lost(&mut self, entry: &Entry, builder: &mut Builder) {
        self.lost += 1;
        builder.notes.add(&LOST_SWITCH, entry.offset, "");
    }

    fn start_run(&mut self, number: usize, run: Draft) {
        self.enter(number, run);
        let (life, time) = (&mut self.lives[number], run.interval.start);
        life.seen = life.seen.max(time);
        if let Some((from, reason)) = self.pending[number].link.take() {
            self.links.add(from, Anchor { owner: number as u32, lane: None, index: life.index(), time }, reason);
        }
    }

    /// The moment of an entry in the run of its task, if a thread did it.
    pub fn doer(&mut self, entry: &Entry, builder: &mut Builder) -> Option<Anchor> {
        let cpu = entry.cpu.map(|id| &self.cpus[id as usize]);
        let is_own = entry.task != NOBODY && self.causes.is_own(entry, cpu, builder);
        let number = if is_own { self.insist(entry.task, entry, builder) } else { None }?;
        Some(Anchor { owner: number as u32, lane: None, index: self.lives[number].index(), time: entry.time })
    }

    pub fn switch(&mut self, entry: &Entry, left: u32, state: Option<ThreadState>, came: u32, builder: &mut Builder) {
        let Entry { time, cpu, stack, .. } = *entry;
        if left == NOBODY {
            let (label, during) = (self.labels.of_state(ThreadState::Unknown), Interval { end: time, ..self.span });
            if let Some(cpu) = self.cpu(entry) {
                cpu.add_unknown(label, during);
                cpu.has_gap = false;
            }
        } else if let Some(number) = self.insist(left, entry, builder) {
            let run = self.lives[number].close(time);
            self.vacate(number, run);
            let is_poll = |stack| {
                builder
                    .stacks
                    .unwind(stack)
                    .any(|it| POLLING_FRAMES.iter().any(|name| builder.labels.name(it.1).starts_with(name)))
            };
            let next_poll =
                state.filter(|it| it.is_blocked() && *self.polls.entry(stack).or_insert_with(|| is_poll(stack)));
            self.lives[number].after_run(next_poll.map(|_| stack), &mut self.labels, builder);
            self.lives[number].now = state.map(|state| Draft::new(state, time, cpu, stack));
            self.pending[number].early_wake.take_if(|wake| time - wake.time > LONGEST_RACE);
            self.pending[number]
                .reason
                .take_if(|it| time - it.0 > LONGEST_RACE || state != Some(ThreadState::Uninterruptible));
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
            if let Some((wake, sleep)) = early_wake.zip(now.filter(|it| it.phase.state.is_blocked())) {
                self.end_sleep(number, Wake { time: sleep.interval.start, ..wake });
            }
            self.pending[number]
                .reason
                .take()
                .inspect(|&(_, caller, is_io)| self.explain_sleep(entry, came, caller, is_io, builder));
            if let Some((unseen, now)) = self.pending[number].unseen_cpu.take().zip(self.lives[number].now.as_mut())
                && time - now.interval.start > LONGEST_MOVE
            {
                now.phase.state = ThreadState::Unknown;
                builder.notes.add(&MISSING_CPU, entry.offset, &format!("CPU {unseen}"));
            }
            let waiting = self.lives[number].now.iter_mut().filter(|it| it.phase.state == ThreadState::Runnable);
            waiting.for_each(|it| it.phase.cpu = cpu);
            self.start_run(number, Draft::new(ThreadState::Running, time, cpu, StackId::EMPTY));
        }
        self.cpu(entry).into_iter().for_each(|cpu| cpu.switch_to(came, time));
    }

    pub fn wake(&mut self, entry: &Entry, target: u32, target_cpu: Option<u32>, builder: &mut Builder) {
        if target == IDLE {
            return;
        }
        let doer = self.doer(entry, builder);
        let number = self.number(target, builder);
        let cpu = entry.cpu.map(|id| &self.cpus[id as usize]);
        let asleep_since = self.lives[number].now.map_or(self.span.start, |now| now.interval.start);
        let by = match doer {
            Some(anchor) => Waker::Thread(anchor),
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
                        || self.cpus.get(*cpu as usize).is_some_and(|it| it.is_in_gap)
                };
                self.pending[number].unseen_cpu = target_cpu.filter(|_| entry.cpu.is_some()).filter(is_unseen);
            }
        }
    }

    fn end_sleep(&mut self, number: usize, Wake { time, stack, by }: Wake) {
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

    /// A thread that calls exec goes on under its process's id, which shows before the exec's own event does.
    #[inline(never)]
    fn take_over(&mut self, owner: u32, heir: u32, entry: &Entry, builder: &mut Builder) {
        let before = &mut self.lives[owner as usize];
        let (from, run) =
            (Anchor { owner, lane: None, index: before.index(), time: entry.time }, before.close(entry.time));
        self.vacate(owner as usize, run);
        let number = self.number(heir, builder);
        self.lose(number, entry.time);
        self.pending[number].link = Some((from, Reason::Exec));
        self.start_run(number, Draft::new(ThreadState::Running, entry.time, entry.cpu, StackId::EMPTY));
        self.cpu(entry).into_iter().for_each(|cpu| cpu.occupant = Some(heir));
    }

    pub fn exec(&mut self, entry: &Entry, thread: u32, file: StringId, builder: &mut Builder) {
        if let Some(number) = self.insist(thread, entry, builder) {
            let name = format!("exec {}", builder.labels.text(file));
            self.lives[number].mark_exec(entry.time, plain(&name, "exec", Some(Color::PURPLE), builder));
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

    /// If the recording `is_partial`, a thread that is seen to enter a CPU cannot be taken to have stayed.
    pub fn end(&mut self, last: Entry, is_partial: bool, builder: &mut Builder) {
        for id in 0..self.cpus.len() {
            if let Cpu { occupant: None, sighting: Some((task, _)), .. } = self.cpus[id]
                && task > NOBODY
                && self.numbers[task as usize].is_none()
            {
                self.insist(task, &Entry { cpu: Some(id as u32), ..last }, builder);
            }
        }
        for number in 0..self.lives.len() {
            if is_partial {
                self.lose(number, self.span.end);
            }
            self.lives[number].now.iter_mut().for_each(|now| now.flags |= Slice::UNFINISHED);
            let ended = self.lives[number].close(self.span.end);
            self.vacate(number, ended);
        }
        let label = self.labels.of_state(ThreadState::Unknown);
        self.cpus.iter_mut().filter(|cpu| cpu.has_gap).for_each(|cpu| cpu.add_unknown(label, self.span));
    }
}
