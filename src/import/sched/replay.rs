//! Goes through a recording in time order, and hands what comes of it to the builder.

use api::trace::{Diagnostic, Interval};
use foldhash::{HashMap, HashSet};
use model::CounterSource;
use model::{
    AsyncId, BeginEnd, Builder, Content, CustomTrackId, DiagnosticKind, Event, FrameId, InstantScope, RecordedId,
    StackId, StringId, ThreadId, TrackDescriptor, TrackParent,
};
use store::{Packed, for_each};

use super::{
    entry::{Entry, NamedTrack, SchedEvent},
    recording::{Capabilities, EXITED_TASK, SchedEvents, Task},
    sampling::{OTHER_EVENT, Sampling},
    scheduler::Scheduler,
    threads::{Group, Threads},
    wakers::{self, Ambiguity},
};

const NO_SWITCHES: DiagnosticKind = DiagnosticKind::warning(
    "no-switches",
    "Scheduler, disk and interrupt events were skipped: they are shown only with sched_switch events, and the file has none.",
);
const NO_WAKEUPS: DiagnosticKind = DiagnosticKind::info(
    "no-wakes",
    "The file has no wakeups, so nothing says what ended a sleep. Record sched_waking too.",
);
const LATE_WAKEUPS: DiagnosticKind = DiagnosticKind::info(
    "late-wakes",
    "The file has sched_wakeup but not sched_waking, so a wakeup from another CPU may seem to come from an interrupt. Record sched_waking too.",
);
const FOREIGN_IDS: DiagnosticKind = DiagnosticKind::info(
    "foreign-ids",
    "The ids at the start of lines are not the kernel's thread ids, as in a container. The kernel's are shown.",
);
const REPEATED_START: DiagnosticKind =
    DiagnosticKind::info("repeated-start", "Markers that start an async slice which is already open were skipped.");
const NO_TIMES: DiagnosticKind = DiagnosticKind::info(
    "no-times",
    "Samples without times, such as those of perf record --off-cpu, are in the tables and flame graphs but not on the timeline.",
);

struct Replay<'a> {
    tasks: &'a [Task],
    survey: &'a Capabilities,
    span: Interval,
    threads: Threads<'a>,
    sampling: Sampling,
    /// None if there are no switches.
    scheduler: Option<Scheduler<'a>>,
    event_names: Vec<String>,
    /// By task and function of libc, the stack of the latest call.
    calls: HashMap<(u32, StringId), StackId>,
    named_tracks: HashMap<NamedTrack, CustomTrackId>,
    marker_tracks: HashMap<ThreadId, CustomTrackId>,
    /// The async slices of markers, by their track if they name one, and their id.
    open_slices: HashSet<(Option<NamedTrack>, u64)>,
    first_wake: Option<u64>,
    /// For each wakeup still to come, whether its task is taken to be the waker. Empty if the file itself tells.
    supported_wakers: std::vec::IntoIter<bool>,
}

impl SchedEvents {
    /// With `counts_tracepoints`, a file that has neither switches nor samples is a profile of its other events.
    pub fn replay(self, counts_tracepoints: bool, builder: &mut Builder) {
        let one_way = self.one_way_switches();
        let Self { entries, mut tasks, events, survey, span, marker_tracks, .. } = self;
        if survey.has_foreign_headers() {
            tasks.iter_mut().for_each(|task| task.pid = None);
        }
        let takes_all = counts_tracepoints && survey.switches == 0 && events.iter().all(|kind| !kind.is_counter);
        let mut replay = Replay {
            tasks: &tasks,
            survey: &survey,
            span,
            threads: Threads::new(&tasks),
            sampling: Sampling::new(&events, takes_all, survey.usual_gap(), builder),
            scheduler: (survey.switches > 0).then(|| Scheduler::new(&tasks, &survey, span, builder)),
            event_names: events.iter().map(|kind| builder.frame_table.text(kind.name).into()).collect(),
            calls: HashMap::default(),
            named_tracks: HashMap::default(),
            marker_tracks,
            open_slices: HashSet::default(),
            first_wake: None,
            supported_wakers: Vec::new().into_iter(),
        };
        let mut last = None;
        let blindness = Ambiguity::of(&survey, builder).filter(|_| survey.switches > 0);
        let mut entries: Box<dyn Iterator<Item = Entry>> = Box::new(entries.into_sorted());
        if let Some(blindness) = blindness {
            // Later events are evidence too, so this takes a pass of its own.
            let mut sorted = Packed::default();
            for_each(entries, |entry| sorted.push(entry));
            let sorted = sorted.seal();
            replay.supported_wakers = wakers::supported(sorted.iter(), blindness, &survey).into_iter();
            entries = Box::new((0..sorted.len()).map(move |index| sorted.at(index)));
        }
        for_each(entries, |entry| {
            last = Some(entry);
            replay.take(entry, builder);
        });

        let Replay { mut threads, sampling, scheduler, first_wake, .. } = replay;
        sampling.finish(builder);
        let mut busy: Vec<_> = tasks.iter().map(|task| task.samples as i64).collect();
        if let Some((mut scheduler, last)) = scheduler.zip(last) {
            // Without -a, perf sees the program's threads leave for others, and never sees those leave. In a whole
            // recording, only the last on each CPU is like that.
            let strangers = one_way.saturating_sub(scheduler.cpus.len() as u64);
            let is_partial =
                scheduler.lost > 0 && (2 * strangers > scheduler.lost || 3 * scheduler.lost > survey.switches.max(6));
            let notes = [
                (&DiagnosticKind::NOT_SYSTEM_WIDE, is_partial.then_some(Diagnostic::NO_OFFSET)),
                (&NO_WAKEUPS, first_wake.is_none().then_some(Diagnostic::NO_OFFSET)),
                (&LATE_WAKEUPS, first_wake.filter(|_| !survey.has_waking)),
                (&DiagnosticKind::UNATTRIBUTED_INTERRUPTS, first_wake.filter(|_| blindness.is_some())),
                (&FOREIGN_IDS, survey.has_foreign_headers().then_some(Diagnostic::NO_OFFSET)),
            ];
            notes.iter().for_each(|(diagnostic_kind, at)| {
                at.iter().for_each(|&at| builder.diagnostics.add(diagnostic_kind, at, ""))
            });
            scheduler.end(Entry { time: span.end, ..last }, is_partial, builder);
            builder.schedule.switches = survey.switches;
            builder.tally.timed += survey.switches;
            add_tracks(scheduler, &tasks, span, &mut threads, &mut busy, builder);
        }
        threads.finish(&busy, builder);
    }
}

/// Threads come first, so that their tracks get the numbers that spans know them by, and then devices, as flows expect.
fn add_tracks(
    scheduler: Scheduler,
    tasks: &[Task],
    span: Interval,
    threads: &mut Threads,
    busy: &mut [i64],
    builder: &mut Builder,
) {
    let Scheduler { lives, cpus, devices, flows, mut labels, .. } = scheduler;
    let owners: Vec<_> = lives.iter().map(|life| life.task).collect();
    let thread_states: Vec<_> =
        (0..).zip(lives).map(|(number, life)| life.into_thread_states(number, &mut labels, builder)).collect();
    labels.add_totals(builder);
    flows.finish(&thread_states, builder);
    for (task, mut history) in owners.into_iter().zip(thread_states) {
        (busy[task as usize], history.former_names) = (history.running, tasks[task as usize].former_names.clone());
        let home = TrackParent::Thread(threads.id(task, None, builder));
        builder.finished_track(home, String::new(), Content::States(Box::new(history)), span);
    }
    devices.note_unfinished(builder);
    for device in devices.list {
        let home = TrackParent::Process(if device.is_disk { Group::Disks } else { Group::Sockets }.process(builder));
        let (name, resource) = device.into_resource();
        builder.finished_track(home, name, Content::Resource(resource), span);
    }
    let home = TrackParent::Process(Group::Cpus.process(builder));
    for (id, cpu) in cpus.into_iter().enumerate() {
        let place = cpu
            .into_resource()
            .map(|resource| builder.finished_track(home, format!("CPU {id}"), Content::Resource(resource), span));
        builder.schedule.cpus.push(place);
    }
}

impl Replay<'_> {
    #[inline(always)]
    fn take(&mut self, mut entry: Entry, builder: &mut Builder) {
        if !entry.has_time() {
            return self.take_untimed(&entry, builder);
        }
        if let Some(scheduler) =
            self.scheduler.as_mut().filter(|_| (self.span.start..=self.span.end).contains(&entry.time))
        {
            if self.survey.has_foreign_headers()
                || entry.task == EXITED_TASK
                || self.tasks[entry.task as usize].lacks_tid
            {
                entry.task = scheduler.cpu(&entry).and_then(|cpu| cpu.occupant).unwrap_or(EXITED_TASK);
            }
            if !matches!(entry.what, SchedEvent::Switch { left: EXITED_TASK, .. }) || entry.task != EXITED_TASK {
                scheduler.mark_running(&entry);
            }
        }
        let Entry { time, offset, task, cpu, .. } = entry;
        let event = |frame: FrameId| Event { time, frame, args: None, offset };
        let process = |pid: u32, builder: &mut Builder| builder.process(RecordedId::Number(pid.into()));
        match entry.what {
            what if self.sampling.takes(entry.event) => {
                let period = if let SchedEvent::Sample { period } = what { period } else { None };
                return self.sampling.add(self.threads.id(task, cpu, builder), &entry, period, builder);
            }
            SchedEvent::Sample { .. } | SchedEvent::Other {} => {
                return builder.diagnostics.add(&OTHER_EVENT, offset, &self.event_names[entry.event as usize]);
            }
            what if self.repeats_start(what) => return builder.diagnostics.add(&REPEATED_START, offset, ""),
            SchedEvent::Begin { frame } | SchedEvent::End { frame } => {
                let (thread, is_begin) =
                    (self.threads.id(task, cpu, builder), matches!(entry.what, SchedEvent::Begin { .. }));
                let edge = if is_begin { BeginEnd::Begin } else { BeginEnd::End };
                match self.marker_tracks.get(&thread) {
                    Some(&track) => builder.declared_edge(track, 0, event(frame), edge),
                    None => builder.edge(thread, event(frame), edge, None),
                }
            }
            SchedEvent::Moment { frame } => {
                let thread = self.threads.id(task, cpu, builder);
                builder.instant(InstantScope::Thread(thread), event(frame));
            }
            SchedEvent::Start { frame, pid, id } | SchedEvent::Finish { frame, pid, id } => {
                let edge = if matches!(entry.what, SchedEvent::Start { .. }) { BeginEnd::Begin } else { BeginEnd::End };
                let process = process(pid, builder);
                builder.async_edge(AsyncId { id, process }, event(frame), edge);
            }
            SchedEvent::TrackStart { frame, track, id } => {
                self.on_track(track, id, event(frame), BeginEnd::Begin, builder)
            }
            SchedEvent::TrackFinish { frame, track, id } => {
                self.on_track(track, id, event(frame), BeginEnd::End, builder)
            }
            SchedEvent::TrackMoment { frame, track } => {
                self.on_track(track, 0, event(frame), BeginEnd::Instant, builder)
            }
            SchedEvent::Reading { frame, pid, value } => {
                let process = process(pid, builder);
                let counter = builder.counter(process, builder.frame_table.get(frame).name);
                builder.reading(counter, time, value, offset);
            }
            SchedEvent::Frequency { cpu, kilohertz } => {
                let (process, name) = (
                    Group::Frequencies.process(builder),
                    builder.frame_table.intern_string(&format!("CPU {cpu} (MHz)")),
                );
                let counter = builder.counter(process, name);
                builder.counter_sources.insert(name, CounterSource::CpuFrequency(cpu));
                builder.reading(counter, time, f64::from(kilohertz) / 1000.0, offset);
            }
            _ => return self.schedule(entry, builder),
        }
        builder.tally.timed += 1;
    }

    fn take_untimed(&mut self, entry: &Entry, builder: &mut Builder) {
        if !self.sampling.takes(entry.event) {
            return builder.diagnostics.add(&OTHER_EVENT, entry.offset, &self.event_names[entry.event as usize]);
        }
        let (period, suffix) = match entry.what {
            SchedEvent::OffCpu { duration } => (duration, "off-CPU"),
            SchedEvent::UntimedSample { period } => (period, "no times"),
            _ => return,
        };
        let thread = if self.survey.has_times {
            builder.diagnostics.add(&NO_TIMES, entry.offset, &self.event_names[entry.event as usize]);
            self.threads.id_for_untimed(entry.task, suffix, builder)
        } else {
            self.threads.id(entry.task, entry.cpu, builder)
        };
        self.sampling.add_untimed(thread, entry, period, builder);
    }

    /// Follows which async slices are open. They do not nest: Android starts one, such as a wakeup lock's, again and
    /// again, and finishes it once.
    #[inline]
    fn repeats_start(&mut self, what: SchedEvent) -> bool {
        match what {
            SchedEvent::Start { id, .. } => return !self.open_slices.insert((None, id)),
            SchedEvent::TrackStart { track, id, .. } => return !self.open_slices.insert((Some(track), id)),
            SchedEvent::Finish { id, .. } => self.open_slices.remove(&(None, id)),
            SchedEvent::TrackFinish { track, id, .. } => self.open_slices.remove(&(Some(track), id)),
            _ => false,
        };
        false
    }

    fn on_track(&mut self, track: NamedTrack, async_id: u64, event: Event, edge: BeginEnd, builder: &mut Builder) {
        let id = *self.named_tracks.entry(track).or_insert_with(|| {
            let (id, process) = (builder.add_custom_track(), builder.process(RecordedId::Number(track.pid.into())));
            builder.place_custom_track(
                id,
                TrackDescriptor::new(TrackParent::Process(process), builder.frame_table.text(track.name)),
            );
            id
        });
        builder.declared_edge(id, async_id, event, edge);
    }

    #[inline(always)]
    fn schedule(&mut self, mut entry: Entry, builder: &mut Builder) {
        let Some(scheduler) = &mut self.scheduler else {
            return builder.diagnostics.add(&NO_SWITCHES, entry.offset, "");
        };
        match entry.what {
            SchedEvent::Gap {} => scheduler.gap(&entry),
            SchedEvent::Switch { left, details, came } => {
                let left = if left == EXITED_TASK { scheduler.last_seen_on_cpu(&entry) } else { left };
                if !self.calls.is_empty() {
                    entry.stack = repaired(entry.stack, |function| self.calls.get(&(left, function)).copied(), builder);
                }
                self.threads.known(left).inspect(|&thread| self.sampling.end(thread, entry.time, builder));
                scheduler.switch(&entry, left, details, came, builder);
            }
            SchedEvent::Wakeup { .. } if self.survey.has_waking => {}
            SchedEvent::Waking { target, target_cpu } | SchedEvent::Wakeup { target, target_cpu } => {
                self.first_wake.get_or_insert(entry.offset);
                let may_name_waker = self.supported_wakers.next().unwrap_or(true);
                scheduler.wake(&entry, target, target_cpu, may_name_waker, builder);
            }
            SchedEvent::Fork { .. } if self.survey.has_first_wakes => {}
            SchedEvent::Fork { child } | SchedEvent::FirstWakeup { target: child } => {
                scheduler.on_fork(&entry, child, builder)
            }
            SchedEvent::Exec { thread, file, .. } => scheduler.exec(&entry, thread, file, builder),
            SchedEvent::Reason { target, caller, is_io } => {
                scheduler.explain_sleep(&entry, target, caller, is_io != 0, builder)
            }
            SchedEvent::Request { device, sector, transfer } => {
                let issuer = scheduler.acting_thread(&entry, builder);
                scheduler.devices.request(&entry, (device, sector), transfer, issuer, &mut scheduler.flows, builder);
            }
            SchedEvent::Socket { socket, call } => {
                let sender = scheduler.acting_thread(&entry, builder);
                scheduler.devices.socket(&entry, socket, call, sender, &mut scheduler.flows, builder);
            }
            SchedEvent::Interrupt { context, name } => {
                let will_resume = self.survey.has_resumes[context as usize];
                scheduler.cpu(&entry).into_iter().for_each(|cpu| cpu.interrupt(context, name, entry.time, will_resume));
            }
            SchedEvent::Resume { context } => {
                scheduler.cpu(&entry).into_iter().for_each(|cpu| cpu.resume(context, entry.time, builder))
            }
            SchedEvent::Call { function } => _ = self.calls.insert((entry.task, function), entry.stack),
            _ => {}
        }
    }
}

/// A libc without frame pointers ends a stack at its own function. The probe on that function saw the callers.
fn repaired(stack: StackId, latest_call: impl Fn(StringId) -> Option<StackId>, builder: &mut Builder) -> StackId {
    let mut frames: Vec<_> = builder.stacks.unwind(stack).map(|(_, frame)| frame).collect();
    while frames.pop_if(|frame| builder.frame_table.name(*frame) == "[unknown]").is_some() {}
    let call = frames.last().and_then(|&outermost| latest_call(builder.frame_table.get(outermost).name));
    let Some((callers, _)) = call.and_then(|call| builder.stacks.split(call)) else { return stack };
    frames.iter().rfold(callers, |caller, &frame| builder.stacks.push(caller, frame))
}
