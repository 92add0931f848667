//! Makes up for the switches that a file lacks: at its ends, where it lost events, and where a thread changes its id.

use api::trace::{Interval, ThreadState};
use model::{Builder, DiagnosticKind, Slice, StackId};

use super::Scheduler;
use crate::sched::{
    cpus::{Cpu, Gap},
    entry::Entry,
    flows::{Anchor, Reason},
    life::OpenState,
    recording::{EXITED_TASK, IDLE},
};

const LOST_SWITCH: DiagnosticKind = DiagnosticKind::warning(
    "lost-switch",
    "Switches are missing: a thread leaves a CPU that it was not seen to enter. The gaps are marked unknown, and count as neither running nor waiting.",
);

impl Scheduler<'_> {
    /// A running thread has left its CPU unseen, at some time after it was last seen and before `latest`.
    pub(super) fn lose(&mut self, number: usize, latest: i64) {
        let life = &mut self.lives[number];
        let Some(run) = life.now.as_mut().filter(|draft| draft.state_span.state == ThreadState::Running) else {
            return;
        };
        run.flags |= Slice::UNFINISHED;
        let (time, cpu) = (life.seen.min(latest).max(run.interval.start), run.state_span.cpu);
        cpu.inspect(|&cpu| self.cpus[cpu as usize].lose_track());
        self.enter(number, OpenState::new(ThreadState::Unknown, time, None, StackId::EMPTY));
    }

    /// Makes `task` the one that runs on the entry's CPU, though no switch may have said so.
    pub(super) fn force_running(&mut self, task: u32, entry: &Entry, builder: &mut Builder) -> Option<usize> {
        if let Some(other) = self.cpu(entry).and_then(|cpu| cpu.occupant).filter(|&other| other != task)
            && let Some(owner) = self.numbers[other as usize].filter(|_| self.survey.heirs.get(&other) == Some(&task))
        {
            self.take_over(owner, task, entry, builder);
        }
        let (occupant, sighting, has_gap) =
            self.cpu(entry).map_or((None, None, false), |cpu| (cpu.occupant, cpu.sighting, cpu.gap.is_some()));
        let since = sighting.filter(|&(seen, _)| seen == task).map_or(entry.time, |(_, time)| time);
        let mut is_lost = occupant.is_some_and(|other| other != task);
        if let Some(other) = occupant.filter(|_| is_lost).and_then(|other| self.numbers[other as usize]) {
            self.lose(other as usize, since);
        }
        if is_lost || has_gap || occupant.is_none() && task != IDLE {
            let (frame, during) = (self.labels.of_state(ThreadState::Unknown), Interval { end: since, ..self.span });
            self.cpu(entry).into_iter().for_each(|cpu| cpu.add_unknown(frame, during));
        }
        let number = (task != IDLE).then(|| self.number(task, builder));
        let is_there = |now: OpenState| now.state_span.state == ThreadState::Running && now.state_span.cpu == entry.cpu;
        if let Some(number) = number.filter(|&number| !self.lives[number].now.is_some_and(is_there)) {
            self.lose(number, since);
            let life = &mut self.lives[number];
            is_lost |= entry.cpu.is_none() && life.now.is_some();
            // When it began to run is lost, and with it how long it had waited.
            life.now.iter_mut().for_each(|now| now.state_span.state = ThreadState::Unknown);
            let start = since.max(life.now.map_or(life.ended, |now| now.interval.start));
            self.start_run(
                number,
                OpenState {
                    flags: Slice::BEGUN_EARLIER,
                    ..OpenState::new(ThreadState::Running, start, entry.cpu, StackId::EMPTY)
                },
            );
        }
        if is_lost || has_gap {
            self.count_lost(entry, builder);
        }
        self.cpu(entry).into_iter().for_each(|cpu| (cpu.occupant, cpu.gap) = (Some(task), None));
        number
    }

    pub fn gap(&mut self, entry: &Entry) {
        if let Some(number) =
            self.cpu(entry).and_then(|cpu| cpu.occupant).and_then(|occupant| self.numbers[occupant as usize])
        {
            self.lose(number as usize, entry.time);
        }
        if let Some(cpu) = self.cpu(entry) {
            (cpu.occupant, cpu.sighting, cpu.gap) = (None, None, Some(Gap::Reported));
        }
    }

    pub fn last_seen_on_cpu(&mut self, entry: &Entry) -> u32 {
        self.cpu(entry).and_then(|cpu| cpu.occupant.or(cpu.sighting.map(|(seen, _)| seen))).unwrap_or(EXITED_TASK)
    }

    pub(super) fn count_lost(&mut self, entry: &Entry, builder: &mut Builder) {
        self.lost += 1;
        builder.diagnostics.add(&LOST_SWITCH, entry.offset, "");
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
        self.pending[number].flow = Some((from, Reason::Exec));
        self.start_run(number, OpenState::new(ThreadState::Running, entry.time, entry.cpu, StackId::EMPTY));
        self.cpu(entry).into_iter().for_each(|cpu| cpu.occupant = Some(heir));
    }

    /// If the recording `is_partial`, a thread that is seen to enter a CPU cannot be taken to have stayed.
    pub fn end(&mut self, last: Entry, is_partial: bool, builder: &mut Builder) {
        for id in 0..self.cpus.len() {
            if let Cpu { occupant: None, sighting: Some((task, _)), .. } = self.cpus[id]
                && task > EXITED_TASK
                && self.numbers[task as usize].is_none()
            {
                self.force_running(task, &Entry { cpu: Some(id as u32), ..last }, builder);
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
        let frame = self.labels.of_state(ThreadState::Unknown);
        self.cpus.iter_mut().filter(|cpu| cpu.gap.is_some()).for_each(|cpu| cpu.add_unknown(frame, self.span));
    }
}
