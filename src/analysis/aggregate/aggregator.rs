//! Weighs the events of one file that share a tree of stacks: its samples, or its slices, whose tree grows as
//! they are met.
//!
//! A sample weighs what its file says. A slice weighs its self time within the range, and its stack is its
//! ancestors, whether or not the filter keeps those.

use api::{
    query::{MAX_STACKS, QueryError, TimeKind, TimeKinds},
    trace::{EventId, Interval, Metric, Operation, TrackId, Unit, base_name},
};
use itertools::Itertools;
use model::{ArgsId, CodeLocation, RowKind, Sample, Samples, Slice, StackId, TraceFile};
use store::{InOrder, YieldBudget};

use super::{
    call_tree::CallTree,
    metric_set::{COUNT, FILTERED_OUT, SliceSums, UNFINISHED},
    observer::{ObservedEvent, Observer, SAMPLES_ROW},
    thread_time::ThreadTimes,
    transformed_stacks::TransformedStacks,
};
use crate::{
    expr::{
        evaluate::Evaluator,
        fields::{EventRef, TrackRef},
    },
    keys::{grouping::Grouping, labels::LabelKeys, table::KeyId},
    walk::Walk,
    work::{
        class::{LaneId, Work},
        intervals::IntervalSet,
        system::own_frame,
    },
};

pub struct Aggregator<'a, 'p> {
    pub places: TransformedStacks<'a>,
    /// It is needed only if anything is excluded.
    pub work: Option<&'a Work>,
    pub excluded: TimeKinds,
    pub grouping: &'a Grouping,
    pub call_tree: &'p mut CallTree,
    pub filter: Option<Evaluator<'a>>,
    pub group: Option<Evaluator<'a>>,
    pub observer: Option<Observer<'p>>,
    pub origin: i64,
    /// On the file's clock.
    pub range: Interval,
    pub side: usize,
    pub is_merged: bool,
    /// A slice that has any of these is passed over.
    pub skipped_flags: u8,
    /// If the grouping gives the args of labels.
    pub labels: Option<LabelKeys<'a>>,
}

/// What a slice hands down.
#[derive(Clone, Copy, Default)]
struct Parent {
    stack: StackId,
    /// The call tree's stack for the nearest kept slice, itself included.
    kept: StackId,
    /// The sum that its time went to, and that its children's must be taken from.
    cell: u32,
    /// Likewise for the CPU time of the nearest slice that has any.
    cpu_cell: u32,
}

/// How the slices of one run of nested rows are weighed.
struct LaneWeights<'a> {
    first_row: usize,
    /// The place of wall time among the sums, or none for instants, which weigh nothing.
    wall: Option<usize>,
    /// Time that does not count.
    masks: Vec<&'a IntervalSet>,
    thread_cpu: Option<(SliceSums, ThreadTimes)>,
}

/// What the events of one track share.
pub struct TrackContext<'a, 's> {
    id: TrackId,
    owner: &'s TrackRef<'a>,
    /// If the grouping is by thread or by process.
    key: Option<KeyId>,
}

/// What a filter needs to know of an event beside its track and its stack.
#[derive(Clone, Copy)]
pub struct EventFields {
    pub start: Option<i64>,
    pub duration: Option<i64>,
    pub args: [Option<ArgsId>; 2],
}

/// One of a file's metrics that is being summed.
#[derive(Clone, Copy)]
struct Summed {
    in_weights: usize,
    in_sums: usize,
    is_time: bool,
    /// Files may have one metric in different units.
    factor: f64,
}

impl<'a> Aggregator<'a, '_> {
    pub fn lane<'s>(&mut self, id: TrackId, owner: &'s TrackRef<'a>) -> TrackContext<'a, 's> {
        let is_by_thread = matches!(self.grouping, Grouping::Thread);
        let is_by_owner = is_by_thread || matches!(self.grouping, Grouping::Process);
        let key = is_by_owner
            .then(|| self.call_tree.growing_keys().of_owner(owner, id.index as usize, is_by_thread, self.is_merged));
        TrackContext { id, owner, key }
    }

    pub fn check_size(&self) -> Result<(), QueryError> {
        let most = MAX_STACKS / self.call_tree.metric_set.reading.sides().len();
        if self.places.stacks.count().max(self.call_tree.tree.count()) > most {
            Err(QueryError::TooManyStacks)
        } else {
            Ok(())
        }
    }

    /// Slices that have their parents by calls are left to [`Self::add_span_tree`].
    pub async fn add_track(
        &mut self,
        id: TrackId,
        owner: &TrackRef<'a>,
        budget: &mut YieldBudget,
    ) -> Result<(), QueryError> {
        let lane = self.lane(id, owner);
        if let Some(samples) = owner.track.samples() {
            self.add_samples(&lane, samples, budget).await;
            return Ok(());
        }
        let Some(wall) = self.call_tree.metric_set.place_of(Metric::WALL).filter(|_| owner.track.has_own_slices())
        else {
            return Ok(());
        };
        if owner.track.is_async && self.excluded.contains(TimeKind::Async) {
            return Ok(());
        }
        let is_plain = self.filter.is_none() && self.observer.is_none() && matches!(self.grouping, Grouping::Frames(_));
        let wants_instants = self.observer.as_ref().is_some_and(|observer| observer.with_instants);
        let mut first_row = 0;
        self.call_tree.has_slices = true;
        for rows in owner.track.rows().chunk_by(|_, below| below.has_parents()) {
            let wall = (rows[0].kind != RowKind::Instants).then_some(wall);
            let is_walked = if wall.is_some() { !owner.file.has_calls() } else { wants_instants };
            let mut walk = Walk::new(if is_walked { rows } else { &[] }, self.range);
            let masks =
                self.work.map_or(&[][..], |work| work.masks(LaneId { track: id.index, first_row: first_row as u32 }));
            let weighing = LaneWeights {
                first_row,
                wall,
                masks: masks
                    .iter()
                    .filter(|mask| self.excluded.contains(mask.kind))
                    .map(|mask| &mask.intervals)
                    .collect(),
                thread_cpu: self.call_tree.metric_set.thread_cpu.map(|sums| (sums, ThreadTimes::new(rows, self.range))),
            };
            let is_plain = is_plain && weighing.masks.is_empty() && weighing.thread_cpu.is_none();
            let add_block = if is_plain { Self::add_slices::<true> } else { Self::add_slices::<false> };
            while let Some(steps) = add_block(self, &mut walk, &lane, &weighing) {
                self.check_size()?;
                budget.after(steps + 1).await;
            }
            first_row += rows.len();
        }
        Ok(())
    }

    /// `IS_PLAIN` says that every slice is kept under its own stack and weighs just its time, and that nobody observes.
    #[inline(never)]
    fn add_slices<const IS_PLAIN: bool>(
        &mut self,
        walk: &mut Walk<Parent>,
        lane: &TrackContext<'a, '_>,
        weighing: &LaneWeights,
    ) -> Option<usize> {
        let LaneWeights { first_row, wall, ref masks, ref thread_cpu } = *weighing;
        let excludes_unfinished = self.excluded.contains(TimeKind::Unfinished);
        let (range, stride, own_time) = (self.range, self.call_tree.stride(), wall.unwrap_or(FILTERED_OUT));
        let (side, offset) = (self.side, self.call_tree.metric_set.offset(self.side));
        walk.advance(
            #[inline(always)]
            |depth, index, slice: &Slice, parent| {
                if slice.flags & self.skipped_flags != 0 {
                    return parent;
                }
                let (stack, place) = self.places.of_slice(parent.stack, slice.frame, self.call_tree);
                let length = slice.end().min(range.end) - slice.start.max(range.start);
                let masked = || masks.iter().map(|mask| mask.length_within(slice.interval().clipped(range))).sum();
                let weight = length - if IS_PLAIN { 0 } else { masked() };
                // It is still a call, and its finished children are still in its total.
                let has_no_length = excludes_unfinished & slice.is_unfinished();
                let place = place.filter(|_| (weight > 0) | (slice.duration == 0));
                let is_call =
                    place.is_some_and(|place| place.is_call) && (IS_PLAIN || wall.is_some()) && !slice.is_sampled();
                let mut kept = place.map(|place| place.stack);
                if !IS_PLAIN && let Some(by_frames) = kept {
                    let facts = EventFields {
                        start: Some(slice.start),
                        duration: wall.map(|_| slice.duration),
                        args: [slice.args, slice.end_args],
                    };
                    kept = self.judge(lane, stack, facts, by_frames, parent.kept);
                    if let (Some(observer), Some(kept)) = (&mut self.observer, kept) {
                        let id = EventId::new(lane.id, first_row + depth, index);
                        let call_of = (is_call && !has_no_length).then(|| self.call_tree.key(kept));
                        (observer.see)(ObservedEvent {
                            id,
                            start: slice.start - self.origin,
                            weight: length as f64,
                            call_of,
                            side,
                        });
                    }
                }
                let around = kept.unwrap_or(if place.is_some() { parent.kept } else { StackId::EMPTY });
                let (first_cell, cells) = (around.index() * stride + offset, self.call_tree.cells());
                let cell = first_cell + if kept.is_some() { own_time } else { FILTERED_OUT };
                let cell = if has_no_length { Parent::default().cell as usize } else { cell };
                cells[cell] += weight as f64;
                cells[parent.cell as usize] -= weight as f64;
                let mut cpu_cell = parent.cpu_cell;
                if !IS_PLAIN
                    && let Some((sums, times)) = thread_cpu
                    && let Some(time) = times.of(slice, depth, index)
                {
                    cpu_cell = (first_cell + if kept.is_some() { sums.own } else { sums.filtered_out }) as u32;
                    cells[cpu_cell as usize] += time;
                    cells[parent.cpu_cell as usize] -= time;
                }
                if kept.is_some() && is_call {
                    cells[first_cell + COUNT] += 1.0;
                    if slice.is_unfinished() {
                        cells[first_cell + UNFINISHED] += 1.0;
                    }
                }
                Parent { stack, kept: kept.unwrap_or(parent.kept), cell: cell as u32, cpu_cell }
            },
        )
    }

    /// Samples without times are in every range.
    async fn add_samples(&mut self, lane: &TrackContext<'a, '_>, samples: &Samples, budget: &mut YieldBudget) {
        let summed = lane.owner.file.metrics.list.iter().enumerate().filter_map(|(in_weights, metric)| {
            let in_sums = self.call_tree.metric_set.place_of(&metric.name)?;
            let factor = metric.unit.in_terms_of(self.call_tree.metric_set.unit_at(in_sums));
            Some(Summed { in_weights, in_sums, factor, is_time: matches!(metric.unit, Unit::Time(_)) })
        });
        let summed = summed.in_order_by(|a, b| a.in_sums.cmp(&b.in_sums)).collect_vec();
        if summed.is_empty() {
            return;
        }
        while self.places.catch_up(1024, self.call_tree) {
            budget.after(4096).await;
        }
        let range = if samples.is_timed { self.range } else { Interval::ALL };
        let [first, end] =
            [range.start, range.end].map(|time| samples.list.partition_point(0, |sample| sample.time < time));
        let work = self.work.filter(|_| self.excluded.contains(TimeKind::Wait));
        let is_wait = work.map(|work| work.sample_test(lane.owner.file, samples));
        for start in (first.saturating_sub(1)..end).step_by(1024) {
            let indexes = start..end.min(start + 1024);
            let indexes = indexes.filter(|&index| !is_wait.as_ref().is_some_and(|test| test(&samples.list.at(index))));
            self.add_some_samples(lane, samples, indexes, range, &summed);
            budget.after(1024).await;
        }
    }

    /// A range clips the time that a sample stands for. All else of it counts where it starts.
    #[inline(never)]
    fn add_some_samples(
        &mut self,
        lane: &TrackContext<'a, '_>,
        samples: &Samples,
        indexes: impl Iterator<Item = usize>,
        range: Interval,
        summed: &[Summed],
    ) {
        let metrics = &lane.owner.file.metrics;
        // Beside slices, the count is theirs alone.
        let counter = metrics.position(Metric::SAMPLES).filter(|_| !samples.has_rates);
        let counted = f64::from(u8::from(!self.call_tree.has_slices));
        let is_by_lock = self.group.is_some() && metrics.list[summed[0].in_weights].operation == Operation::Lock;
        for index in indexes {
            let sample @ Sample { time, duration, stack, args, .. } = samples.list.at(index);
            let stack = lane.owner.file.shown(stack);
            let (weights, starts_within) = (metrics.weights(&sample), f64::from(u8::from(time >= range.start)));
            let within = ((time + duration).min(range.end) - time.max(range.start)).max(0);
            let weight = |summed: &Summed| match weights
                .get(summed.in_weights)
                .map_or(0.0, |weight| weight * summed.factor * samples.scale(&sample))
            {
                whole if summed.is_time && within < duration => (whole * within as f64 / duration as f64).round(),
                whole => whole * starts_within,
            };
            let Some(place) = self.places.of(stack).filter(|_| summed.iter().any(|summed| weight(summed) != 0.0))
            else {
                continue;
            };
            let facts = EventFields {
                start: samples.is_timed.then_some(time),
                duration: samples.is_timed.then_some(duration),
                args: [args, None],
            };
            let Some(kept) = self.judge(lane, stack, facts, place.stack, StackId::EMPTY) else { continue };
            if is_by_lock {
                self.note_call_site(lane.owner.file, stack, kept);
            }
            let first_cell = kept.index() * self.call_tree.stride() + self.call_tree.metric_set.offset(self.side);
            let cells = &mut self.call_tree.cells()[first_cell..];
            cells[COUNT] +=
                counted * starts_within * counter.map_or(1.0, |place| weights.get(place).copied().unwrap_or(0.0));
            summed.iter().for_each(|summed| cells[summed.in_sums] += weight(summed));
            if let Some(observer) = &mut self.observer {
                let id = EventId { track: lane.id, row: SAMPLES_ROW, index: index as u32 };
                (observer.see)(ObservedEvent {
                    id,
                    start: time - self.origin,
                    weight: weight(&summed[0]),
                    call_of: None,
                    side: self.side,
                });
            }
        }
    }

    /// A lock is recorded by its address, which tells a reader nothing.
    #[inline(never)]
    fn note_call_site(&mut self, file: &TraceFile, stack: StackId, kept: StackId) {
        let (key, frame_table) = (self.call_tree.key(kept), &file.frame_table);
        self.call_tree.growing_keys().call_sites.entry(key).or_insert_with(|| {
            let frame = own_frame(file, file.shown_stacks().unwind(stack).map(|(_, frame)| frame));
            frame.map_or(String::new(), |frame| match frame_table.location(frame) {
                CodeLocation { line: 0, .. } => format!("in {}", frame_table.name(frame)),
                CodeLocation { line, file, .. } => {
                    format!("in {}, {}:{line}", frame_table.name(frame), base_name(frame_table.text(file)))
                }
            })
        });
    }

    /// The call tree's stack for an event, unless the filter refuses it. Keys that come from events stack up as
    /// slices nest, so that a group's total counts each moment once.
    #[inline(always)]
    pub fn judge(
        &mut self,
        lane: &TrackContext<'a, '_>,
        stack: StackId,
        facts: EventFields,
        by_frames: StackId,
        around: StackId,
    ) -> Option<StackId> {
        let (EventFields { duration, args, .. }, start) = (facts, facts.start.map(|start| start - self.origin));
        let subject = EventRef { owner: lane.owner, stacks: &self.places.stacks, stack, start, duration, args };
        if self.filter.as_ref().is_some_and(|filter| !filter.keeps(&subject)) {
            return None;
        }
        let key = |value| match self.labels.as_mut().zip(subject.stacks.split(stack)) {
            Some((labels, (_, frame))) => labels.key(self.call_tree.growing_keys(), frame, value),
            None => self.call_tree.growing_keys().of_value(value),
        };
        let key = self.group.as_ref().map(|group| group.of_event(&subject)).map(key).or(lane.key);
        Some(key.map_or(by_frames, |key| {
            if self.call_tree.key(around) == key { around } else { self.call_tree.push(around, key) }
        }))
    }
}
