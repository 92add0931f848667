//! Follows each goroutine through its states.

mod annotations;

use api::trace::{CauseKind, Interval, MAX_TIME, Metric, ThreadState, Unit};
use foldhash::HashMap;
use model::{Builder, Event, FrameId, RecordedId, SampleInput, StackId, StringId, ThreadId};
use store::InOrder;

use super::{
    events::GoEvent,
    generation::{Generation, Tables},
    order::{self, Consumer, Timed},
    tracks::{Tracks, shared_thread},
};
use crate::sched::user_threads::WokenBy;

const RUNTIME: RecordedId = RecordedId::Nth(0);
/// The rate of Go's CPU profiler, which the trace does not state.
const SAMPLE_PERIOD: i64 = 10_000_000;
/// That of Linux and macOS, for a trace that ends before it gives its own.
const USUAL_TICKS_PER_SECOND: u64 = 15_625_000;

struct Goroutine {
    function: StringId,
    track: Option<u32>,
    state: ThreadState,
    /// What it waits for, if that is no other goroutine.
    awaits: Option<(CauseKind, &'static str)>,
    stack: StackId,
    /// None if it was in its state before the trace began. As on a track, a state without both ends is in no sum.
    since: Option<i64>,
    /// The generation and the sequence number of its last event that has one.
    sequence: (u64, u64),
    open_regions: Vec<Event>,
}

const SYSCALL: Option<(CauseKind, &str)> = Some((CauseKind::Interrupt, "system call"));

pub struct Goroutines {
    alive: HashMap<u64, Goroutine>,
    /// By thread.
    running: HashMap<u64, u64>,
    tracks: Tracks,
    tables: Tables,
    generation: u64,
    /// The ticks of time 0, once there has been an event.
    origin: Option<u64>,
    ticks_per_second: u64,
    now: i64,
    /// The samples of this generation that are still to come, the latest first.
    samples: Vec<super::generation::CpuSample>,
    collection: Option<i64>,
    pause: Option<(i64, StringId)>,
    tasks: HashMap<u64, FrameId>,
}

impl Goroutines {
    pub fn new(builder: &mut Builder) -> Self {
        let (alive, running, tables, samples, tasks) = Default::default();
        let (process, name) = (builder.process(RUNTIME), builder.frame_table.intern_string("Go runtime"));
        builder.name_process(process, name);
        builder.metadata.display_names.process = "function";
        builder.metadata.display_names.name_args = &[("Pause", "reason")];
        let (tracks, ticks_per_second) = (Tracks::new(builder), USUAL_TICKS_PER_SECOND);
        Self {
            alive,
            running,
            tracks,
            tables,
            generation: 0,
            origin: None,
            ticks_per_second,
            now: 0,
            samples,
            collection: None,
            pause: None,
            tasks,
        }
    }

    fn time(&self, ticks: u64) -> i64 {
        let elapsed = ticks.saturating_sub(self.origin.unwrap_or(ticks));
        ((elapsed as f64 * (1e9 / self.ticks_per_second as f64)) as i64).min(MAX_TIME / 2)
    }

    pub fn read(&mut self, generation: Generation, builder: &mut Builder) {
        let Generation { number, batches, samples, ticks_per_second, wall_clock, tables, .. } = generation;
        (self.generation, self.tables) = (number, tables);
        self.ticks_per_second = ticks_per_second.unwrap_or(self.ticks_per_second);
        self.origin =
            self.origin.or(batches.iter().map(|batch| batch.ticks).chain(wall_clock.map(|(ticks, _)| ticks)).min());
        builder.metadata.clock_base =
            builder.metadata.clock_base.or(wall_clock.map(|(ticks, date)| date - self.time(ticks)));
        self.samples = samples.into_iter().in_order_by(|a, b| b.ticks.cmp(&a.ticks)).collect();
        order::merge(&batches, self, builder);
        self.add_samples(u64::MAX, builder);
    }

    fn add_samples(&mut self, until: u64, builder: &mut Builder) {
        while let Some(sample) = self.samples.pop_if(|sample| sample.ticks <= until) {
            let (stack, start) =
                (self.stack_of(Some(sample.goroutine), sample.stack, builder), self.time(sample.ticks));
            let thread = match self.alive.contains_key(&sample.goroutine) {
                true => self.thread(sample.goroutine, builder),
                false => shared_thread(builder.frame_table.intern_string("(no goroutine)"), builder),
            };
            let places = [(Metric::SAMPLES, Unit::Count), (Metric::CPU, Unit::NANOSECONDS)]
                .map(|(name, unit)| builder.metrics.declare(name, unit));
            let mut weights = vec![0.0; places[1] + 1];
            (weights[places[0]], weights[places[1]]) = (1.0, SAMPLE_PERIOD as f64);
            let interval = Some(Interval { start, end: start + SAMPLE_PERIOD });
            builder
                .sample(thread, SampleInput { interval, stack, weights: &weights, args: None, offset: sample.offset });
        }
    }

    /// The name of its outermost function, not counting the one that calls `main.main`.
    fn function_of(stack: StackId, builder: &Builder) -> StringId {
        let frames =
            builder.stacks.unwind(stack).filter(|&(_, frame)| builder.frame_table.name(frame) != "runtime.main");
        frames.last().map_or(StringId::EMPTY, |(_, frame)| builder.frame_table.get(frame).name)
    }

    /// A goroutine that is older than the trace gets its function from its first stack.
    fn stack_of(&mut self, id: Option<u64>, stack: u64, builder: &mut Builder) -> StackId {
        let stack = self.tables.stack(stack, builder);
        if let Some(own) = id.and_then(|id| self.alive.get_mut(&id)).filter(|own| own.function == StringId::EMPTY) {
            own.function = Self::function_of(stack, builder);
            own.track.inspect(|&track| self.tracks.name(track, own.function));
        }
        stack
    }

    fn thread(&mut self, id: u64, builder: &mut Builder) -> ThreadId {
        match self.alive.get(&id).map(|own| (own.track, own.function)) {
            Some((Some(track), _)) => self.tracks.thread(track, builder),
            found => shared_thread(found.map_or(StringId::EMPTY, |(_, function)| function), builder),
        }
    }

    /// `since` is none for one that is older than the trace.
    fn create(
        &mut self,
        id: u64,
        entry: StackId,
        state: ThreadState,
        since: Option<i64>,
        offset: u64,
        builder: &mut Builder,
    ) {
        self.destroy(id, builder);
        let (function, stack) =
            (Self::function_of(entry, builder), if since.is_none() { entry } else { StackId::EMPTY });
        let track = self.tracks.take(id, function, offset, builder);
        if let Some(track) = track {
            self.tracks.threads.enter(track, state, since.unwrap_or(0), stack, builder);
            if since.is_none() {
                self.tracks.threads.mark_begun_earlier(track);
            }
        }
        let sequence = (self.generation, 0);
        self.alive.insert(
            id,
            Goroutine { function, track, state, awaits: None, stack, since, sequence, open_regions: Vec::new() },
        );
    }

    /// `stack` is none for a goroutine that stays where it was.
    fn enter(
        &mut self,
        id: u64,
        state: ThreadState,
        stack: Option<StackId>,
        builder: &mut Builder,
    ) -> Option<&mut Goroutine> {
        let own = self.alive.get_mut(&id)?;
        let stack = stack.unwrap_or(own.stack);
        match (own.track, own.since) {
            (Some(track), _) => self.tracks.threads.enter(track, state, self.now, stack, builder),
            (None, Some(since)) => self.tracks.add_untracked(own.function, own.state, own.stack, self.now - since),
            (None, None) => {}
        }
        (own.state, own.stack, own.since, own.awaits) = (state, stack, Some(self.now), None);
        Some(own)
    }

    fn run(&mut self, id: u64, thread: u64, builder: &mut Builder) {
        self.running.insert(thread, id);
        self.enter(id, ThreadState::Running, Some(StackId::EMPTY), builder);
    }

    /// Timers and the network poller run on whichever thread is free, so its goroutine is not the waker.
    fn note_wakeup(&mut self, id: u64, waker: Option<u64>, stack: StackId, builder: &mut Builder) -> Option<()> {
        let own = self.alive.get(&id)?;
        let by = match (own.awaits, waker.and_then(|waker| self.alive.get(&waker))) {
            (Some((kind, name)), _) => WokenBy::Cause(kind, name),
            (None, Some(waker)) => waker.track.map_or(WokenBy::Unknown, WokenBy::Thread),
            (None, None) => WokenBy::Cause(CauseKind::Timer, "timer or runtime"),
        };
        self.tracks.threads.note_wakeup(own.track?, by, self.now, stack, builder);
        Some(())
    }

    fn close_regions(&mut self, id: u64, kept: usize, end: Option<i64>, builder: &mut Builder) {
        while let Some(region) =
            self.alive.get_mut(&id).filter(|own| own.open_regions.len() > kept).and_then(|own| own.open_regions.pop())
        {
            let thread = self.thread(id, builder);
            builder.slice(thread, region, end);
        }
    }

    fn destroy(&mut self, id: u64, builder: &mut Builder) {
        self.close_regions(id, 0, Some(self.now), builder);
        let Some(Goroutine { track, function, state, stack, since, .. }) = self.alive.remove(&id) else { return };
        if let Some(track) = track {
            self.tracks.threads.end(track, self.now, builder);
            self.tracks.release(track);
        } else if let Some(since) = since {
            self.tracks.add_untracked(function, state, stack, self.now - since);
        }
    }

    fn schedule(
        &mut self,
        Timed { thread, event, offset, .. }: Timed,
        current: Option<u64>,
        builder: &mut Builder,
    ) -> Option<()> {
        let now = Some(self.now);
        if let Some((id, sequence)) = event.sequence() {
            if !self.alive.contains_key(&id) {
                self.create(id, StackId::EMPTY, ThreadState::Unknown, now, offset, builder);
            }
            self.alive.get_mut(&id)?.sequence = (self.generation, sequence);
        }
        match event {
            GoEvent::Create { id, entry, is_blocked } => {
                let (entry, state) = (
                    self.tables.stack(entry, builder),
                    if is_blocked { ThreadState::Sleeping } else { ThreadState::Runnable },
                );
                self.create(id, entry, state, now, offset, builder);
                let [child, parent] = [id, current?].map(|id| self.alive.get(&id)?.track);
                self.tracks.threads.note_parent(child?, parent?, self.now);
            }
            GoEvent::CreateInSyscall { id } => {
                self.create(id, StackId::EMPTY, ThreadState::Sleeping, now, offset, builder);
                self.running.insert(thread, id);
            }
            GoEvent::Status { id, thread: own_thread, status, stack } => {
                let state = match status {
                    1 => ThreadState::Runnable,
                    2 => ThreadState::Running,
                    _ => ThreadState::Sleeping,
                };
                let stack = self.stack_of(Some(id), stack, builder);
                if !self.alive.contains_key(&id) {
                    self.create(id, stack, state, None, offset, builder);
                }
                let own = self.alive.get_mut(&id)?;
                own.sequence = (self.generation, 0);
                match status {
                    2 => _ = self.running.insert(thread, id),
                    3 => (own.awaits, _) = (SYSCALL, self.running.insert(own_thread, id)),
                    _ => {}
                }
            }
            GoEvent::Start { id, .. } => self.run(id, thread, builder),
            GoEvent::Unblock { id, stack, .. } => {
                let stack = self.tables.stack(stack, builder);
                self.note_wakeup(id, current, stack, builder);
                self.enter(id, ThreadState::Runnable, None, builder);
            }
            GoEvent::Switch { id, ends, .. } => {
                self.note_wakeup(id, current, StackId::EMPTY, builder);
                self.run(id, thread, builder);
                match ends {
                    true => self.destroy(current?, builder),
                    false => _ = self.enter(current?, ThreadState::Sleeping, None, builder),
                }
            }
            GoEvent::Destroy => {
                let id = self.running.remove(&thread)?;
                self.destroy(id, builder)
            }
            GoEvent::Stop { stack } => {
                let (stack, id) = (self.stack_of(current, stack, builder), self.running.remove(&thread)?);
                self.enter(id, ThreadState::Runnable, Some(stack), builder);
            }
            GoEvent::Block { reason, stack } => {
                let awaits = match builder.frame_table.text(self.tables.string(reason)) {
                    "sleep" => Some((CauseKind::Timer, "timer")),
                    "network" => Some((CauseKind::Network, "network")),
                    _ => None,
                };
                let (stack, id) = (self.stack_of(current, stack, builder), self.running.remove(&thread)?);
                self.enter(id, ThreadState::Sleeping, Some(stack), builder)?.awaits = awaits;
            }
            GoEvent::SyscallBegin { stack } => {
                let stack = self.stack_of(current, stack, builder);
                self.enter(current?, ThreadState::Sleeping, Some(stack), builder)?.awaits = SYSCALL;
            }
            GoEvent::SyscallEnd { is_blocked } => {
                self.note_wakeup(current?, None, StackId::EMPTY, builder);
                if is_blocked {
                    self.running.remove(&thread);
                    self.enter(current?, ThreadState::Runnable, None, builder);
                } else {
                    self.run(current?, thread, builder);
                }
            }
            _ => {}
        }
        Some(())
    }

    pub fn peak_bytes(&self) -> u64 {
        self.tracks.threads.peak_bytes() + 300 * self.alive.len() as u64
    }

    pub fn finish(mut self, builder: &mut Builder) {
        let with_regions = self.alive.iter().filter(|(_, own)| !own.open_regions.is_empty()).map(|(&id, _)| id);
        with_regions.in_order_by(Ord::cmp).for_each(|id| self.close_regions(id, 0, None, builder));
        let metrics = &mut builder.metrics;
        (metrics.preferred, metrics.is_main) = (metrics.position(Metric::CPU).unwrap_or(0), true);
        self.tracks.finish(Interval { start: 0, end: self.now }, builder);
    }
}

impl Consumer for Goroutines {
    fn is_ready_for(&self, event: GoEvent) -> bool {
        let Some((id, sequence)) = event.sequence() else { return true };
        let state = if matches!(event, GoEvent::Start { .. }) { ThreadState::Runnable } else { ThreadState::Sleeping };
        self.alive.get(&id).is_some_and(|own| {
            own.state == state && own.awaits != SYSCALL && own.sequence == (self.generation, sequence.wrapping_sub(1))
        })
    }

    fn take(&mut self, timed: Timed, builder: &mut Builder) -> Option<u64> {
        self.add_samples(timed.ticks, builder);
        self.now = self.now.max(self.time(timed.ticks));
        let current = self.running.get(&timed.thread).copied();
        self.schedule(timed, current, builder);
        self.annotate(timed, current, builder);
        current
    }
}
