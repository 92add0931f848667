//! How much of each metric's total is not work, so that the page can say what it leaves out.

use std::rc::Rc;

use api::{
    query::{TimeKind, TimeKinds},
    trace::{Interval, Metric},
    uncounted::{UncountedPart, UncountedTime},
};
use model::{Trace, TraceFile};
use store::YieldBudget;

use super::{
    cached_work,
    class::{LaneId, Mask, TimeClass, Work, lanes},
};
use crate::{batches::for_each_paced, cache::cached, context::Context, walk::Walk};

/// By the index of a set of kinds. None where there is no such event.
type Sums = [Option<f64>; TimeKinds::SETS];

fn add_parts(uncounted: &mut UncountedTime, metric: &str, sums: &Sums, excludable: TimeKinds, factor: f64) {
    for (kinds, amount) in TimeKinds::all_sets().zip(sums) {
        let kinds = kinds.without(TimeKinds::ALL.without(excludable));
        let Some(amount) = amount.filter(|_| !kinds.is_empty()).map(|amount| amount * factor) else { continue };
        match uncounted.parts.iter_mut().find(|part| part.metric == metric && part.kinds == kinds) {
            Some(part) => part.amount += amount,
            None => uncounted.parts.push(UncountedPart { metric: metric.into(), kinds, amount }),
        }
    }
}

cached!(UncountedTimes: Vec<(String, bool)> => UncountedTime, |_| 2);

pub async fn uncounted_time(context: &Context, wait_overrides: &[(String, bool)]) -> Rc<UncountedTime> {
    let make = async {
        let (mut uncounted, mut budget) = (UncountedTime::default(), YieldBudget::default());
        for ((id, file), work) in context.trace.files().zip(cached_work(context, wait_overrides).await.iter()) {
            let share = if context.trace.alignment(id).is_baseline { 0.0 } else { 1.0 };
            let sums = of_slices(&context.trace, file, work, &mut budget).await;
            add_parts(&mut uncounted, Metric::WALL, &sums, work.excluded_from_slices(TimeKinds::ALL), share);
            let sums = of_samples(file, work, &mut budget).await;
            for (place, (metric, sums)) in file.metrics.list.iter().zip(sums).enumerate() {
                let Some(shown) = context.metrics.iter().find(|shown| shown.name == metric.name) else { continue };
                let excludable = match file.metrics.is_sampled(place) {
                    true => work.excluded_from_samples(TimeKinds::ALL),
                    false => TimeKind::Idle.into(),
                };
                add_parts(&mut uncounted, &metric.name, &sums, excludable, share * metric.unit.in_terms_of(shown.unit));
            }
        }
        uncounted
    };
    context.cache::<UncountedTimes>().get(&wait_overrides.to_vec(), make).await
}

async fn of_slices(trace: &Trace, file: &TraceFile, work: &Work, budget: &mut YieldBudget) -> Sums {
    let mut sums = [None; TimeKinds::SETS];
    let is_repetition = |track| trace.is_merged() && (file.is_totals_track(track) || file.is_secondary_track(track));
    for (track, contents) in (0..).zip(&file.tracks).filter(|(_, track)| !file.has_calls() && !is_repetition(track)) {
        let of_track = if contents.is_async { TimeKind::Async.into() } else { TimeKinds::NONE };
        for (first_row, lane) in lanes(contents) {
            let masks = work.masks(LaneId { track, first_row });
            // An unfinished slice lasts to the end, so it is the last of its row.
            let has_unfinished =
                lane.iter().any(|row| row.slices.iter().next_back().is_some_and(|slice| slice.is_unfinished()));
            if !work.has_non_work && !has_unfinished && masks.is_empty() && of_track.is_empty() {
                continue;
            }
            let mut walk = Walk::new(lane, Interval::ALL);
            while let Some(steps) = add_slices(&mut walk, work, of_track, masks, &mut sums) {
                budget.after(steps + 1).await;
            }
        }
    }
    sums
}

/// Each slice hands down the kinds of its self time.
#[inline(never)]
fn add_slices(
    walk: &mut Walk<Option<TimeKinds>>,
    work: &Work,
    of_track: TimeKinds,
    masks: &[Mask],
    sums: &mut Sums,
) -> Option<usize> {
    walk.advance(|_, _, slice, parent| {
        let own = Some(work.kinds_of(slice).with(of_track));
        if own == parent || !slice.is_counted() {
            return parent;
        }
        let mut transfer = |of_mask: TimeKinds, time: i64| {
            for (kinds, time) in [(own, time), (parent, -time)] {
                kinds.inspect(|kinds| *sums[kinds.with(of_mask).index()].get_or_insert(0.0) += time as f64);
            }
        };
        let mut rest = slice.duration;
        for mask in masks {
            let time = mask.intervals.length_within(slice.interval());
            if time > 0 {
                transfer(mask.kind.into(), time);
                rest -= time;
            }
        }
        transfer(TimeKinds::NONE, rest);
        own
    })
}

/// By metric.
async fn of_samples(file: &TraceFile, work: &Work, budget: &mut YieldBudget) -> Vec<Sums> {
    let metrics = &file.metrics;
    let mut all = vec![[None; TimeKinds::SETS]; metrics.list.len()];
    let may_have_any = work.has_non_work || metrics.list.iter().any(|metric| metric.is_wall_clock);
    for samples in file.tracks.iter().filter(|_| may_have_any).filter_map(|track| track.samples()) {
        let is_wait = work.sample_test(file, samples);
        for_each_paced(0..samples.list.len(), 2, budget, |index| {
            let sample = samples.list.at(index);
            let kind = match work.leaf_activity(file, &sample) {
                TimeClass::Idle => TimeKind::Idle,
                _ if is_wait(&sample) => TimeKind::Wait,
                _ => return,
            };
            for (sums, &weight) in all.iter_mut().zip(metrics.weights(&sample)).filter(|(_, weight)| **weight != 0.0) {
                *sums[TimeKinds::from(kind).index()].get_or_insert(0.0) += weight * samples.scale(&sample);
            }
        })
        .await;
    }
    all
}
