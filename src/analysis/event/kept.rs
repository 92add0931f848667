//! What a scope keeps of the timeline, whatever the metric.

use std::rc::Rc;

use api::{
    query::{AggregateQuery, QueryError, Scope},
    trace::{EventId, TrackId},
};
use itertools::Itertools;
use model::Trace;
use store::{InOrder, Packed};

use super::search::{Matches, RowMatches};
use crate::{
    aggregate::{
        observer::{ObservedEvent, Observer, SAMPLES_ROW},
        pass::aggregate,
    },
    cache::cached,
    context::Context,
};

/// The rows of the track whose events are coming.
#[derive(Default)]
struct Collector {
    done: Vec<RowMatches>,
    track: Option<TrackId>,
    /// Each with the first slice that no sample has highlighted or passed.
    rows: Vec<(Packed<u32>, usize)>,
}

impl Collector {
    fn turn_to(&mut self, track: Option<TrackId>, rows: usize) {
        let finished = std::mem::take(&mut self.rows).into_iter().zip(0..).filter(|(row, _)| !row.0.is_empty());
        let row_matches = |(row, number): ((Packed<u32>, _), _)| {
            Some(RowMatches { track: self.track?, row: number, indexes: row.0.seal() })
        };
        self.done.extend(finished.filter_map(row_matches));
        self.rows.resize_with(rows, Default::default);
        self.track = track;
    }

    /// A sample lights the slices of the chart that it lies in.
    fn add(&mut self, trace: &Trace, ObservedEvent { id: EventId { track, row, index }, start, .. }: ObservedEvent) {
        let drawn = || trace.track(track).map_or(&[][..], |track| track.rows());
        if self.track != Some(track) {
            self.turn_to(Some(track), drawn().len());
        }
        if row != SAMPLES_ROW {
            return self.rows[row as usize].0.push(index);
        }
        let time = start + trace.origin(track.file);
        for (row, (highlighted, next)) in drawn().iter().zip(&mut self.rows) {
            if next.checked_sub(1).is_some_and(|last| row.slices.at(last).end() > time) {
                continue;
            }
            *next = row.slices.partition_point(*next, |slice| slice.end() <= time);
            if row.slices.get(*next).is_none_or(|slice| slice.start > time) {
                break;
            }
            highlighted.push(*next as u32);
            *next += 1;
        }
    }
}

/// Tells of every event that the scope keeps.
pub async fn observe_all(
    context: &Context,
    scope: &Scope,
    see: &mut dyn FnMut(ObservedEvent),
) -> Result<(), QueryError> {
    let metrics = context.metrics.iter().map(|metric| metric.name.clone()).collect();
    // Keys that come from the track cost the least.
    let query = AggregateQuery { scope: scope.clone(), by: "process".into(), metrics, ..AggregateQuery::default() }
        .of_all_files();
    aggregate(context, &query, Some(Observer { see, with_instants: true })).await.map(drop)
}

async fn kept_events_of(context: &Context, scope: &Scope) -> Result<Matches, QueryError> {
    let mut collector = Collector::default();
    observe_all(context, scope, &mut |seen| collector.add(&context.trace, seen)).await?;
    collector.turn_to(None, 0);
    Ok(Matches {
        rows: collector.done.into_iter().in_order_by(|a, b| (a.track, a.row).cmp(&(b.track, b.row))).collect_vec(),
    })
}

/// Tells of each event that the scope keeps. A sample's index is its place among its track's samples.
pub async fn for_each_kept(context: &Context, scope: &Scope, see: &mut dyn FnMut(EventId)) -> Result<(), QueryError> {
    observe_all(context, scope, &mut |seen| see(seen.id)).await
}

cached!(KeptByScopes: Scope => Matches, |_| 2);

/// A scope with a bad filter dims nothing.
pub async fn kept_by(context: &Context, scope: &Scope) -> Option<Rc<Matches>> {
    // Scenes go on using one scope while the next is being worked out.
    context.cache::<KeptByScopes>().try_get(scope, kept_events_of(context, scope)).await.ok()
}
