//! Finds time that two slices both account for.

use api::trace::Interval;
use foldhash::HashMap;
use model::{Row, Slice, TraceFile};
use store::{Ordered, Sorter, YieldBudget, for_each, record};

use super::{
    class::{LaneId, Work, lanes},
    intervals::IntervalSet,
};

record! {
    struct Candidate {
        start: i64,
        duration: i64,
        /// Among its track's lanes.
        lane: u32,
    }
}

/// Of slices that start together, the shortest comes last, like a child.
impl Ordered for Candidate {
    type TieBreak = (i64, u32);
    fn key(&self) -> (i64, Self::TieBreak) {
        (self.start, (-self.duration, self.lane))
    }
}

/// A thread does one thing at a time. Where its slices overlap without nesting, each moment belongs to the slice that
/// started last, and is overlap in the other lanes.
pub async fn within_threads(file: &TraceFile, work: &Work, budget: &mut YieldBudget) -> Vec<(LaneId, IntervalSet)> {
    let mut found = Vec::new();
    for (track, contents) in (0..).zip(&file.tracks).filter(|(_, track)| !track.is_async && !file.has_calls()) {
        let (first_rows, lanes): (Vec<_>, Vec<_>) = lanes(contents).unzip();
        if lanes.len() > 1 {
            let sets = sweep(candidates(&lanes, work, budget).await, lanes.len(), budget).await;
            let ids = first_rows.into_iter().map(|first_row| LaneId { track, first_row });
            found.extend(ids.zip(sets).filter(|(_, set)| !set.intervals().is_empty()));
        }
    }
    found
}

/// The first lane may be huge, so of its slices only those are taken that meet one of another lane.
async fn candidates(lanes: &[&[Row]], work: &Work, budget: &mut YieldBudget) -> Sorter<Candidate> {
    let mut all = Sorter::default();
    let mut add = |slice: Slice, lane| {
        let is_work = slice.is_counted() && work.kinds_of(&slice).is_empty();
        if is_work {
            all.push(Candidate { start: slice.start, duration: slice.duration, lane });
        }
        is_work
    };
    let mut contested = Vec::new();
    for (number, lane) in (0..).zip(lanes).skip(1) {
        for row in *lane {
            for_each(row.iter(), |slice| contested.extend(add(slice, number).then(|| slice.interval())));
            budget.after(4 * row.slices.len()).await;
        }
    }
    let mut contested = Vec::from(IntervalSet::new(contested).intervals());
    for row in lanes[0] {
        let mut next = 0;
        // An interval that meets no slice of this row meets none below it.
        contested.retain(|&interval| {
            let met = row.overlapping(interval);
            for_each(row.slices.range(met.start.max(next)..met.end), |slice| _ = add(slice, 0));
            next = next.max(met.end);
            !met.is_empty()
        });
        budget.after(16 * contested.len()).await;
    }
    all
}

/// By lane, the time that its candidates lose to those of other lanes.
async fn sweep(candidates: Sorter<Candidate>, lanes: usize, budget: &mut YieldBudget) -> Vec<IntervalSet> {
    let sets = || Vec::from_iter((0..lanes).map(|_| IntervalSet::default()));
    let (mut covered, mut won, mut open, mut time) = (sets(), sets(), Vec::<Candidate>::new(), i64::MIN);
    for next in candidates.into_sorted().map(Some).chain([None]) {
        let until = next.map_or(i64::MAX, |next| next.start);
        while let Some(&latest) = open.last().filter(|_| time < until) {
            let end = latest.start + latest.duration;
            won[latest.lane as usize].push(Interval { start: time, end: end.min(until) });
            time = time.max(end.min(until));
            open.pop_if(|_| end <= until);
        }
        if let Some(next) = next {
            covered[next.lane as usize].push(Interval { start: next.start, end: next.start + next.duration });
            open.push(next);
            time = next.start;
        }
        budget.after(16).await;
    }
    covered.iter().zip(&won).map(|(covered, won)| covered.without(won)).collect()
}

/// The steps of a build's log whose compilations are in the trace too. `traced` are places among the log's compilations.
pub fn of_traced_steps(file: &TraceFile, traced: &[u32]) -> Vec<(LaneId, IntervalSet)> {
    let mut stems_by_start = HashMap::<i64, Vec<&str>>::default();
    for (stem, start) in traced.iter().map(|&place| &file.metadata.compilations[place as usize]) {
        stems_by_start.entry(*start).or_default().push(stem);
    }
    let is_traced = |step: &Slice| {
        let stem = file.frame_table.name(step.frame).rsplit_once('.').map(|(stem, _)| stem);
        stems_by_start.get(&step.start).zip(stem).is_some_and(|(stems, stem)| stems.contains(&stem))
    };
    let mut found = Vec::new();
    for (track, contents) in (0..).zip(&file.tracks).filter(|_| !traced.is_empty()) {
        for (first_row, lane) in lanes(contents) {
            let steps = lane[0].iter().filter(is_traced).map(|step| step.interval());
            found.push((LaneId { track, first_row }, IntervalSet::new(steps.collect())));
        }
    }
    found
}
