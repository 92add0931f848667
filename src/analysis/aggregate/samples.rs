//! Weighs the samples of a track, each by what its file says.

use api::{
    query::TimeKind,
    trace::{EventId, Interval, Metric, Operation, TrackId, Unit, base_name},
};
use itertools::Itertools;
use model::{CodeLocation, Sample, Samples, StackId, TraceFile};
use store::{InOrder, YieldBudget};

use super::{
    aggregator::{Aggregator, EventFields, TrackContext},
    metric_set::COUNT,
    observer::{ObservedEvent, SAMPLES_ROW},
};
use crate::{expr::fields::TrackRef, work::system::own_frame};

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
    /// Samples without times are in every range.
    pub async fn add_samples(&mut self, id: TrackId, owner: &TrackRef<'a>, budget: &mut YieldBudget) {
        let (lane, Some(samples)) = (&self.lane(id, owner), owner.track.samples()) else { return };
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
}
