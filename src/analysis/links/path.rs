//! The critical path: from a moment back along its track to the last link that held the track up, over that link, and so on.

use serde::{Deserialize, Serialize};

use super::{
    Goal,
    arrivals::{Arrivals, outermost},
    chain,
    inferred::Inferred,
};
use crate::{
    analysis::{
        waits::{as_phase, culprit_at},
        work::Work,
    },
    model::{Content, EventId, Interval, Link, LinkKind, Row, RowKind, Slice, Source, Trace, TrackId, Window},
    store::Pace,
};

/// The path's stay on one track. Between two legs, a link is on its way.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Leg {
    pub track: TrackId,
    /// How many tracks, from that one on, are its thread's.
    pub tracks: u32,
    /// Where it enters and where it leaves.
    pub rows: [u32; 2],
    /// Its track's other rows hold other work.
    pub is_one_row: bool,
    pub interval: Interval,
}

impl Leg {
    pub fn covers(&self, track: TrackId) -> bool {
        track.source == self.track.source && track.index.wrapping_sub(self.track.index) < self.tracks
    }
}

/// A flow matters only if its target had nothing else to do until then. A kernel that is launched long before its stream
/// is free has waited for the kernels ahead of it, and not for its launch. A wait is nothing to do.
fn held_up(rows: &[Row], work: &Work, link: &Link) -> bool {
    let flight = Interval::between(link.from_time, link.to_time);
    let ends_in_flight = |row: &Row| {
        let ended = row.slices.partition_point(0, |slice| slice.end() <= flight.end && slice.start < flight.end);
        let was_waiting = |slice: &Slice| slice.start <= flight.start && !work.activity(slice.label).is_work();
        let last = row.slices.get(ended.wrapping_sub(1));
        last.is_some_and(|slice| slice.duration > 0 && slice.end() > flight.start && !was_waiting(&slice))
    };
    let was_mostly_idle = |row: &Row| {
        let all = row.overlapping(flight);
        let ends =
            [all.start, all.end.saturating_sub(1)].map(|index| row.slices.get(index).filter(|_| !all.is_empty()));
        let outside = ends[0].map_or(0, |it| (flight.start - it.start).max(0))
            + ends[1].map_or(0, |it| (it.end() - flight.end).max(0));
        row.summarize(all).busy - outside < flight.duration() / 2
    };
    !matches!(link.kind, LinkKind::Flow | LinkKind::Dependency)
        || !rows[..=link.to_row as usize].iter().any(ends_in_flight)
        || outermost(rows).is_some_and(was_mostly_idle)
}

/// A CPU's run stands for its thread, and so do the thread's other tracks.
fn start_of(trace: &Trace, source: &Source, Goal { track, time, .. }: Goal) -> Option<(u32, u32, u32)> {
    let time = time + trace.origin(track.source);
    let own = source.threads_and_others().find(|it| it.contains(&(track.index as usize)))?;
    let first = TrackId { index: own.start as u32, ..track };
    let rows = Some(trace.track(first)?.rows()).filter(|rows| !rows.is_empty())?.iter().enumerate();
    let under_way = rows.clone().find_map(|(number, row)| {
        let index = row.touching(Interval::at(time)).next()?;
        Some(EventId::new(first, number, index)).filter(|_| source.tracks[own.start].resource().is_some())
    });
    let id = match under_way {
        Some(id) => as_phase(trace, id).unwrap_or(id),
        None if source.tracks[own.start].resource().is_some() => return None,
        None => {
            let holding = |(number, row): (usize, &Row)| {
                let index = row.touching(Interval::at(time)).next().filter(|_| row.kind != RowKind::Instants)?;
                Some(EventId::new(first, number, index))
            };
            rows.rev().find_map(holding).unwrap_or(EventId::new(first, 0, 0))
        }
    };
    Some((id.track.index, id.row, id.index))
}

/// In time order, from the start of the trace.
pub async fn to(trace: &Trace, arrivals: &Arrivals, work: &Work, goal: Goal) -> Vec<Leg> {
    let (source, origin) = (trace.source(goal.track), trace.origin(goal.track.source));
    let (mut legs, mut pace, mut time) = (Vec::new(), Pace::default(), goal.time + origin);
    // Links that are simultaneous, or that run backwards, must not be followed twice.
    let mut is_followed = vec![false; source.links.count()];
    let inferred = Inferred::new(source, work, arrivals, &mut pace).await;
    let mut is_inferred_followed = vec![false; inferred.count()];
    let tracks_of = |index: u32| {
        let (own, later) = (&source.tracks[index as usize], source.tracks[index as usize + 1..].iter().take(2));
        1 + later.take_while(|it| own.thread.is_some() && (it.thread, &it.name) == (own.thread, &own.name)).count()
            as u32
    };
    let mut next = start_of(trace, source, goal);
    if let Some(index) = next.map(|it| it.0)
        && let Some(culprit) = culprit_at(trace, TrackId { index, ..goal.track }, time)
    {
        legs.push(Leg {
            is_one_row: false,
            track: TrackId { index, ..goal.track },
            tracks: tracks_of(index),
            rows: [0; 2],
            interval: Interval::at(goal.time),
        });
        next = Some((culprit.track.index, 0, culprit.index));
    }
    // Once it is on a chain of dependencies, it keeps to them, whatever else their threads did.
    let chains =
        if let Some(place) = next { chain::longest(source, arrivals, place).await } else { Default::default() };
    let last_input = |place| chains.get(&place).and_then(|it| it.1);
    let is_by_inputs = next.and_then(last_input).is_some();
    while let Some(place @ (index, row, slice)) = next {
        let track = &source.tracks[index as usize];
        let (mut examined, link) = (0, |index: u32| source.links.at(index as usize));
        let dependency = inferred.until(index, time).find(|(number, _)| !is_inferred_followed[*number]);
        let arrival = match &track.content {
            _ if is_by_inputs => last_input(place).filter(|it| !is_followed[it.1 as usize]),
            Content::Resource(_) => arrivals.setting_off(source, place, time).filter(|it| !is_followed[it.1 as usize]),
            _ => {
                // A link that left before the track was free to go on did not hold it up.
                let free_since = dependency.map_or(i64::MIN, |(_, dependency)| dependency.time);
                let recent = arrivals.until(index, time).iter().rev().copied();
                recent.take_while(|&(time, _)| time >= free_since).find(|&(_, index)| {
                    examined += 1;
                    let link = link(index);
                    !is_followed[index as usize] && link.from_time >= free_since && held_up(track.rows(), work, &link)
                })
            }
        };
        if let Some((number, dependency)) = dependency.filter(|_| arrival.is_none()) {
            legs.push(Leg {
                is_one_row: false,
                track: TrackId { index, ..goal.track },
                tracks: tracks_of(index),
                rows: [dependency.to_row, row],
                interval: Interval { start: dependency.time, end: time }.shifted(-origin),
            });
            is_inferred_followed[number] = true;
            let EventId { track, row, index } = dependency.from;
            (next, time) = (Some((track.index, row, index)), dependency.time);
            pace.after(16 + 16 * examined).await;
            continue;
        }
        let first = || match is_by_inputs || track.resource().is_some() {
            true => Some(track.rows()[row as usize].slices.at(slice as usize).start),
            // Nobody knows how long a first sleep was.
            false => track
                .rows()
                .iter()
                .filter_map(|row| row.slices.get(0))
                .map(|it| if it.is_idle() && it.is_open() { it.end() } else { it.start })
                .min(),
        };
        let start = arrival.map(|it| it.0).or_else(first).unwrap_or(time).min(time);
        let followed = arrival.map(|it| link(it.1));
        legs.push(Leg {
            is_one_row: false,
            track: TrackId { index, ..goal.track },
            tracks: tracks_of(index),
            rows: [followed.map_or(row, |link| link.to_row), row],
            interval: Interval { start, end: time }.shifted(-origin),
        });
        arrival.inspect(|it| is_followed[it.1 as usize] = true);
        next = followed.map(|link| (link.from_track, link.from_row, link.from_index));
        time = followed.map_or(start, |link| link.from_time.min(start));
        pace.after(16 + 16 * examined).await;
    }
    legs.reverse();
    legs
}

/// Of the legs that share a column, the longest stands for all.
pub fn in_view(legs: &[Leg], window: Window, columns: u32) -> Vec<Leg> {
    let [start, end] = [window.at(-0.1), window.at(1.1)].map(|time| time as i64);
    let first = legs.partition_point(|leg| leg.interval.end < start).saturating_sub(1);
    let mut rest = &legs[first..legs.len().min(legs.partition_point(|leg| leg.interval.start <= end) + 1).max(first)];
    let (column, mut shown) = ((window.span() / f64::from(columns.max(1))) as i64, Vec::new());
    while let Some(first) = rest.first() {
        let near;
        (near, rest) =
            rest.split_at(rest.partition_point(|leg| leg.interval.end <= first.interval.start + column).max(1));
        let longest =
            near.iter().step_by(near.len().div_ceil(16)).max_by_key(|leg| leg.interval.duration()).unwrap_or(first);
        shown.push(Leg { interval: Interval { end: near[near.len() - 1].interval.end, ..first.interval }, ..*longest });
    }
    shown
}
