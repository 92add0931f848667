//! Finds an event again by its name and its times, since its id means nothing to another load of the file.

use serde::{Deserialize, Serialize};

use super::{Analyzer, EventSummary, SearchMode, SearchQuery, event_summary};
use crate::{
    model::{EventId, Interval, Trace, TrackId},
    store::YieldBudget,
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct EventLocator {
    pub name: String,
    /// Of those with the name, it is the longest, or the longest that is under way at this time.
    pub time: Option<i64>,
    /// One on these tracks, and then one that touches this time, goes before any that is longer.
    pub preferred: (Vec<TrackId>, Option<Interval>),
    /// With these, the start of its name is enough.
    pub exactly: Option<(TrackId, Interval)>,
}

impl From<&EventSummary> for EventLocator {
    fn from(summary: &EventSummary) -> Self {
        Self { name: summary.name.clone(), exactly: Some((summary.id.track, summary.interval)), ..Self::default() }
    }
}

impl Analyzer {
    pub async fn find(
        &self,
        EventLocator { name, time, preferred: (tracks, shown), exactly }: &EventLocator,
    ) -> Option<EventId> {
        if let Some((track, interval)) = *exactly {
            return find_exactly(&self.trace, name, track, interval);
        }
        let matches = self.matches(&SearchQuery { text: name.clone(), mode: SearchMode::WholeName }).await;
        let (mut best, mut budget) = (None::<(_, EventId)>, YieldBudget::default());
        let tracks = foldhash::HashSet::from_iter(tracks);
        for row in &matches.rows {
            let is_listed = tracks.contains(&row.track);
            for index in row.indexes.iter() {
                let id = EventId { track: row.track, row: row.row, index };
                let interval = self.trace.interval(id)?;
                let is_under_way = time.is_none_or(|time| (interval.start..=interval.end).contains(&time));
                let is_shown = shown.is_some_and(|it| interval.start < it.end && interval.end > it.start);
                let rank = (is_listed, is_shown, interval.duration());
                if is_under_way && best.is_none_or(|it| rank > it.0) {
                    best = Some((rank, id));
                }
                budget.after(1).await;
            }
        }
        best.map(|it| it.1)
    }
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
