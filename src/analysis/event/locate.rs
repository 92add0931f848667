//! Finds an event again by its name and its times, since its id means nothing to another load of the file.

use api::{
    events::EventLocator,
    search::{SearchMode, SearchQuery},
    trace::{EventId, Interval, TrackId},
};
use model::Trace;
use store::YieldBudget;

use super::{details::event_summary, search::cached_matches};
use crate::context::Context;

pub async fn locate_event(
    context: &Context,
    EventLocator { name, time, preferred: (tracks, shown), exactly }: &EventLocator,
) -> Option<EventId> {
    if let Some((track, interval)) = *exactly {
        return find_exactly(&context.trace, name, track, interval);
    }
    let matches = cached_matches(context, &SearchQuery { text: name.clone(), mode: SearchMode::WholeName }).await;
    let (mut best, mut budget) = (None::<(_, EventId)>, YieldBudget::default());
    let tracks = foldhash::HashSet::from_iter(tracks);
    for row in &matches.rows {
        let is_listed = tracks.contains(&row.track);
        for index in row.indexes.iter() {
            let id = EventId { track: row.track, row: row.row, index };
            let interval = context.trace.interval(id)?;
            let is_under_way = time.is_none_or(|time| (interval.start..=interval.end).contains(&time));
            let is_shown = shown.is_some_and(|window| interval.start < window.end && interval.end > window.start);
            let rank = (is_listed, is_shown, interval.duration());
            if is_under_way && best.is_none_or(|(best_rank, _)| rank > best_rank) {
                best = Some((rank, id));
            }
            budget.after(1).await;
        }
    }
    best.map(|(_, event)| event)
}

fn find_exactly(trace: &Trace, name: &str, id: TrackId, interval: Interval) -> Option<EventId> {
    let (track, start) = (trace.track(id)?, interval.shifted(trace.origin(id.file)).start);
    let in_rows = track.rows().iter().enumerate().flat_map(|(number, row)| {
        row.touching(Interval { start, end: start }).map(move |index| EventId::new(id, number, index))
    });
    let point = track
        .counter()
        .map(|counter| EventId::new(id, 0, counter.points.partition_point(0, |point| point.time < start)));
    let mut there = in_rows.chain(point).filter(|&id| trace.interval(id) == Some(interval));
    there.find(|&id| event_summary(trace, id).is_some_and(|summary| summary.name.starts_with(name)))
}
