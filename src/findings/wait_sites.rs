//! Where the program waits for locks, disks and servers. Thread states, slices and samples all give such waits.

use analysis::{
    batches::for_each_paced,
    event::span_tree::{cached_span_tree, frames_of},
    waits::chains::{ChainStep, Chains},
    work::{class::lanes, operations::bare},
};
use api::{
    expr::literal,
    findings::{Evidence, EvidenceKind},
    trace::{CauseKind, EventId, Interval, Metric, Operation, ThreadState, TrackId, TrackRole, Unit},
};
use foldhash::HashMap;
use model::{ArgsId, ArgsReader, FrameId, Samples, StackId, ThreadStateSpan, ThreadStates, TraceFile};
use store::YieldBudget;

use super::{
    moments::MomentSet,
    run::Run,
    tally::{Tally, largest_first},
};
use crate::{
    draft::Stake,
    evidence::{of_event, widened},
};

const MAX_DEPTH: usize = 64;
/// Names with ids in them would otherwise make a site of each call.
const MAX_SITES: usize = 10_000;

/// A kind of wait, and where the program makes it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Call<'a> {
    pub operation: Operation,
    /// The function that waits, such as `fsync`.
    pub callee: Option<&'a str>,
    /// The innermost function of the program's own.
    pub caller: Option<&'a str>,
}

#[derive(Clone, Copy)]
pub enum WaitSource<'a> {
    States(EventId),
    Slice(EventId),
    /// Each sample is one call, or else one tick of a wall clock.
    Samples {
        metric: &'a str,
        are_calls: bool,
    },
}

#[derive(Clone, Copy)]
pub struct Wait<'a> {
    pub track: TrackId,
    /// From the start of the trace.
    pub interval: Interval,
    pub source: WaitSource<'a>,
}

pub struct WaitSite<'a> {
    pub call: Call<'a>,
    pub count: u64,
    pub threads: Tally<TrackId>,
    pub when: MomentSet,
    pub longest: Wait<'a>,
    /// For a lock: who held it meanwhile, and in which function.
    pub holders: Tally<(TrackId, Option<&'a str>)>,
}

impl WaitSite<'_> {
    pub fn are_calls_known(&self) -> bool {
        !matches!(self.longest.source, WaitSource::Samples { are_calls: false, .. })
    }

    /// The most of its life that any one thread spent there.
    pub fn worst_share(&self, run: &Run) -> f64 {
        self.threads.iter().map(|(track, time)| time / run.lifetime(track).max(time)).fold(0.0, f64::max)
    }

    pub fn stake(&self, run: &Run) -> Stake {
        match self.threads.iter().len() {
            1 => run.stake_on(self.longest.track, self.threads.total(), &self.when),
            _ => run.stake(self.threads.total(), &self.when),
        }
    }

    /// The longest wait, with some of what came before and after.
    pub fn evidence(&self, run: &Run) -> Evidence {
        let Wait { track, interval, source } = self.longest;
        let around = Some(widened(interval, interval.duration().saturating_mul(2).max(run.elapsed / 50)));
        match source {
            WaitSource::States(id) => {
                Evidence { kind: EvidenceKind::Waits(track), interval: around, ..of_event(run, id, 0.0) }
            }
            WaitSource::Slice(id) => Evidence { interval: around, ..of_event(run, id, 0.0) },
            WaitSource::Samples { metric, are_calls } => {
                let filter = self.call.caller.map(|caller| format!("stack == {}", literal(caller))).unwrap_or_default();
                let kind = EvidenceKind::Table { metric: metric.into(), filter, by: String::new(), row: None };
                // One tick of a clock is only a small part of a wait.
                let interval = run.moments.span(&self.when).filter(|_| !are_calls).or(around);
                Evidence { interval, place: Some((track, 0)), ..kind.into() }
            }
        }
    }
}

/// Of a stack, leaf first. The outermost call into a library decides: a condition variable also takes a lock.
fn classify<'a>(run: &Run<'a>, file: u32, frames: impl Iterator<Item = FrameId>) -> Call<'a> {
    let frame_table = &run.trace.file_at(file).frame_table;
    let mut call = Call { operation: Operation::Other, callee: None, caller: None };
    for frame in frames.take(MAX_DEPTH) {
        let (class, name) = (run.class(file, frame), frame_table.name(frame));
        // The kernel sleeps for every kind of wait, so that says less than what it has said before.
        let is_vaguer =
            class.operation == Operation::Sleep && call.operation != Operation::Other && frame_table.is_kernel(frame);
        if class.operation.is_wait() && !is_vaguer {
            (call.operation, call.callee) =
                (class.operation, Some(if name.starts_with('_') { bare(name) } else { name }));
        } else if !class.is_system && !class.is_unnamed {
            call.caller = Some(name).filter(|_| !class.operation.is_dispatch());
            break;
        }
    }
    call
}

fn is_avoidable(operation: Operation) -> bool {
    operation.is_wait() && operation != Operation::Sleep
}

type SampledThreads<'a> = HashMap<(u32, &'a str), (TrackId, &'a Samples)>;

struct Finder<'a, 'r> {
    run: &'r Run<'a>,
    sites: Vec<WaitSite<'a>>,
    places: HashMap<(Call<'a>, Option<TrackId>), usize>,
    /// By file and recorded stack.
    calls: HashMap<(u32, StackId), Call<'a>>,
    /// By file and name, once a wait has named its holder.
    sampled_threads: Option<SampledThreads<'a>>,
    budget: YieldBudget,
}

impl<'a> Finder<'a, '_> {
    fn call_of(&mut self, id: u32, stack: StackId) -> Call<'a> {
        let (run, file) = (self.run, self.run.trace.file_at(id));
        let frames = file.shown_stacks().unwind(file.shown(stack)).map(|(_, frame)| frame);
        *self.calls.entry((id, stack)).or_insert_with(|| classify(run, id, frames))
    }

    fn add(&mut self, call: Call<'a>, wait: Wait<'a>, time: f64, is_busy: bool) -> Option<&mut WaitSite<'a>> {
        // One lock is taken through several functions. With no stack, only the thread tells two waits apart.
        let callee = call.callee.filter(|_| call.operation != Operation::Lock || call.caller.is_none());
        let key = (Call { callee, ..call }, Some(wait.track).filter(|_| call.caller.is_none() && callee.is_none()));
        if self.sites.len() == MAX_SITES && !self.places.contains_key(&key) {
            return None;
        }
        let place = *self.places.entry(key).or_insert(self.sites.len());
        if place == self.sites.len() {
            let (threads, when, holders) = Default::default();
            self.sites.push(WaitSite { call, count: 0, threads, when, longest: wait, holders });
        }
        let site = &mut self.sites[place];
        site.count += 1;
        site.threads.add(wait.track, time);
        self.run.moments.within(wait.interval).for_each(|moment| site.when.add(moment, is_busy));
        if wait.interval.duration() > site.longest.interval.duration() {
            site.longest = wait;
        }
        Some(site)
    }

    fn call_of_sleep(&mut self, id: u32, file: &TraceFile, span: ThreadStateSpan) -> Call<'a> {
        let call = self.call_of(id, span.stack);
        let cause = span.cause.map(|cause| file.schedule.causes[cause as usize].kind);
        // Without symbols, the C library's part of a lock wait has no name, but the waker may be seen to unlock.
        let was_unlocked = || {
            file.shown_stacks().unwind(file.shown(span.wake_stack)).any(|(_, frame)| {
                !file.frame_table.is_kernel(frame) && file.frame_table.name(frame).contains("mutex_unlock")
            })
        };
        match call.operation {
            Operation::Other | Operation::Sleep if cause == Some(CauseKind::Disk) => {
                Call { operation: Operation::Io, callee: None, ..call }
            }
            Operation::Other
                if span.state == ThreadState::Uninterruptible
                    && span.stack == StackId::EMPTY
                    && cause != Some(CauseKind::Timer) =>
            {
                Call { operation: Operation::Io, ..call }
            }
            Operation::Sleep if call.callee.is_some_and(|name| name.starts_with("futex_wait")) && was_unlocked() => {
                Call { operation: Operation::Lock, callee: None, ..call }
            }
            _ => call,
        }
    }

    /// The holder is the first thread in the chain of wakers that does not wait for a lock itself.
    fn holder(&mut self, track: TrackId, chain: &[ChainStep]) -> Option<(TrackId, Option<&'a str>)> {
        let file = self.run.trace.file(track);
        let mut wakers =
            chain.iter().skip(1).map_while(|step| if let ChainStep::Thread(step) = step { Some(step) } else { None });
        let holder = wakers.find(|step| {
            !step.state.is_blocked() || self.call_of(track.file, step.stack).operation != Operation::Lock
        })?;
        Some((
            TrackId { index: file.schedule.tracks[holder.thread as usize], ..track },
            self.call_of(track.file, holder.stack).caller,
        ))
    }

    async fn add_states(&mut self, track: TrackId, file: &TraceFile, states: &ThreadStates) {
        let (range, origin) = (self.run.range_in(track.file), self.run.trace.origin(track.file));
        let (mut chains, mut budget) = (None, std::mem::take(&mut self.budget));
        for_each_paced(states.row().overlapping(range), 8, &mut budget, |index| {
            let (slice, span) = states.state_span(index);
            if !span.state.is_blocked() || slice.is_open() {
                return;
            }
            let (call, during) = (self.call_of_sleep(track.file, file, span), slice.interval().clipped(range));
            if !is_avoidable(call.operation) {
                return;
            }
            let mut holders = Vec::new();
            if call.operation == Operation::Lock {
                let chains = chains.get_or_insert_with(|| Chains::new(file, states.number, range.clipped(file.span)));
                chains.time = during.start;
                while chains.time < during.end
                    && let Some(piece) = chains.advance()
                {
                    holders.extend(self.holder(track, &chains.chain).map(|holder| (holder, piece.duration())));
                }
            }
            let wait = Wait {
                track,
                interval: during.shifted(-origin),
                source: WaitSource::States(EventId::new(track, 0, index)),
            };
            if let Some(site) = self.add(call, wait, during.duration() as f64, false) {
                holders.into_iter().for_each(|(holder, time)| site.holders.add(holder, time as f64));
            }
        })
        .await;
        self.budget = budget;
    }

    async fn add_slices(&mut self, track: TrackId) {
        let (run, mut budget) = (self.run, std::mem::take(&mut self.budget));
        let (range, origin) = (run.range_in(track.file), run.trace.origin(track.file));
        let span_tree = cached_span_tree(run.context, track.file).await;
        let rows = run.trace.track(track).into_iter().flat_map(lanes).flat_map(|(first, lane)| (first..).zip(lane));
        for (number, row) in rows {
            for_each_paced(row.overlapping(range), 1, &mut budget, |index| {
                let slice = row.slices.at(index);
                if !is_avoidable(run.class(track.file, slice.frame).operation) || slice.is_open() || slice.is_sampled()
                {
                    return;
                }
                let id = EventId::new(track, number as usize, index);
                if span_tree.as_ref().is_some_and(|tree| !tree.children(id).is_empty()) {
                    // What the server did meanwhile says more.
                    return;
                }
                let frames = frames_of(run.trace, span_tree.as_deref(), id, MAX_DEPTH);
                let outer = classify(run, track.file, frames[1..].iter().copied());
                let was_running = slice.thread_time.is_some_and(|cpu| cpu > slice.duration / 2);
                if outer.operation == Operation::Other && !was_running {
                    let (call, during) =
                        (classify(run, track.file, frames.into_iter()), slice.interval().clipped(range));
                    let wait = Wait { track, interval: during.shifted(-origin), source: WaitSource::Slice(id) };
                    self.add(
                        call,
                        wait,
                        during.duration() as f64,
                        run.work[track.file as usize].activity(slice.frame).is_work(),
                    );
                }
            })
            .await;
        }
        self.budget = budget;
    }

    /// The thread that a wait's args name, and the function in which it was seen during the wait. That thread may
    /// have spent most of the wait in the same queue, and then its own holder is the one.
    fn stated_holder(
        &mut self,
        waiter: TrackId,
        mut args: ArgsId,
        wait: Interval,
        reader: &mut ArgsReader,
    ) -> Option<(TrackId, Option<&'a str>)> {
        let run = self.run;
        let by_name = self.sampled_threads.get_or_insert_with(|| {
            let tracks =
                run.tracks().filter_map(|(id, _, track)| Some(((id.file, &*track.name), (id, track.samples()?))));
            tracks.collect()
        });
        let (mut found, mut end) = (None, wait.end);
        for _ in 0..MAX_DEPTH {
            let name =
                json::Value { token: reader.json(args), ..json::Value::default() }.get(Metric::HOLDER_ARG).text();
            let Some(&(holder, samples)) = by_name.get(&(waiter.file, &*name)).filter(|_| !name.is_empty()) else {
                break;
            };
            let before =
                |time| samples.list.get(samples.list.partition_point(0, |sample| sample.time < time).wrapping_sub(1));
            let last = before(end);
            // By the end of the wait, the holder may have gone on to something else.
            let mut seen = before(wait.start + wait.duration() / 2).into_iter().chain(last);
            found = Some((holder, seen.find(|sample| sample.time >= wait.start || sample.args.is_some())));
            let queued = last.and_then(|sample| Some((sample.args?, sample.time + sample.duration, sample.duration)));
            match queued
                .filter(|&(_, until, length)| length > 0 && until <= end && until - wait.start > wait.duration() / 2)
            {
                Some((own, until, _)) => (args, end) = (own, until),
                None => break,
            }
        }
        let (holder, last) = found?;
        Some((holder, last.and_then(|sample| self.call_of(waiter.file, sample.stack).caller)))
    }

    async fn add_samples(&mut self, track: TrackId, file: &'a TraceFile, samples: &Samples) {
        let (run, mut budget) = (self.run, std::mem::take(&mut self.budget));
        let range = if samples.is_timed { run.range_in(track.file) } else { Interval::ALL };
        let (is_wait, mut reader) =
            (run.work[track.file as usize].sample_test(file, samples), ArgsReader::new(&file.args));
        for (place, metric @ Metric { unit, operation, .. }) in file.metrics.list.iter().enumerate() {
            let are_calls = *operation != Operation::Other;
            let &Unit::Time(scale) = unit else { continue };
            if !are_calls && !metric.is_wall_clock {
                continue;
            }
            let [first, end] =
                [range.start, range.end].map(|time| samples.list.partition_point(0, |sample| sample.time < time));
            for_each_paced(first..end, 4, &mut budget, |index| {
                let sample = samples.list.at(index);
                let time = file.metrics.weights(&sample).get(place).map_or(0.0, |weight| weight * scale);
                let call = self.call_of(track.file, sample.stack);
                let call = if are_calls && call.operation != Operation::Sleep {
                    let leaf = file.leaf(&sample).filter(|&leaf| run.class(track.file, leaf).is_system);
                    Call { operation: *operation, callee: leaf.map(|leaf| file.frame_table.name(leaf)), ..call }
                } else {
                    call
                };
                if time > 0.0 && is_avoidable(call.operation) {
                    let interval = Interval { start: sample.time, end: sample.time + sample.duration };
                    let source = WaitSource::Samples { metric: &metric.name, are_calls };
                    let wait = Wait { track, interval: interval.shifted(-run.trace.origin(track.file)), source };
                    let holder = sample
                        .args
                        .filter(|_| call.operation == Operation::Lock)
                        .and_then(|args| self.stated_holder(track, args, interval, &mut reader));
                    if let Some((site, holder)) =
                        self.add(call, wait, time, !are_calls && !is_wait(&sample)).zip(holder)
                    {
                        site.holders.add(holder, time);
                    }
                }
            })
            .await;
        }
        self.budget = budget;
    }
}

/// The one with the most time first.
pub async fn find<'a>(run: &Run<'a>) -> Vec<WaitSite<'a>> {
    let (sites, places, calls, budget) = Default::default();
    let mut finder = Finder { run, sites, places, calls, sampled_threads: None, budget };
    let has_waits: Vec<_> = run.trace.files().map(|(id, _)| run.has_operation(id, is_avoidable)).collect();
    for (id, file, track) in run.tracks().filter(|(.., track)| track.role != TrackRole::Background) {
        if let Some(states) = track.thread_states() {
            finder.add_states(id, file, states).await;
        } else if let Some(samples) = track.samples() {
            finder.add_samples(id, file, samples).await;
        } else if has_waits[id.file as usize] && (!track.is_async || file.has_calls()) {
            finder.add_slices(id).await;
        }
    }
    largest_first(finder.sites, |site| site.threads.total())
}

/// Whether any file could show a wait of this kind.
pub fn can_show(run: &Run, test: fn(Operation) -> bool) -> bool {
    run.trace.own_files().any(|(id, file)| {
        let is_timed = file.totals.slices > 0 || file.metrics.list.iter().any(|metric| metric.is_wall_clock);
        file.schedule.switches > 0
            && (file.schedule.has_user_threads && file.stacks.depth() > 1
                || file.frame_table.ids().any(|frame| file.frame_table.is_kernel(frame)))
            || file.metrics.list.iter().any(|metric| test(metric.operation))
            || is_timed && run.has_operation(id, test)
    })
}
