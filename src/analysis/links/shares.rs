//! Adds up a critical path by track and by what was done there.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::Leg;
use crate::{
    analysis::{Brief, brief, work::Work},
    model::{Color, EventId, Interval, LinkKind, Phase, RowKind, Source, ThreadState, Trace, Track, TrackId},
    store::{Pace, sorted_by},
};

const MOST_SHARES: usize = 200;
const MOST_HOPS: usize = 50;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shares {
    /// The most first. They add up to the path's length.
    pub list: Vec<Share>,
    /// The part of that length from the end of one step to the start of the next.
    pub between: i64,
    /// The part of it in slices that wait for something which the file does not show.
    pub waiting: i64,
    /// From the end of the path back: the event at which it leaves each track, and how long it was on that track.
    pub hops: Vec<(Brief, i64)>,
    pub hop_count: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Share {
    /// Empty for what is on no one track.
    pub track: String,
    pub what: String,
    pub color: Color,
    pub time: i64,
    pub longest: Option<EventId>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct What<'a> {
    role: Role,
    name: &'a str,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Role {
    Work,
    /// A scheduler's state, named for its cause.
    Awaited,
    /// A slice that is no work.
    Wait,
}

const GAP: What = What { role: Role::Work, name: "(between slices)" };

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Sum {
    time: i64,
    longest: (i64, Option<EventId>),
}

fn describe<'a>(source: &'a Source, work: &Work, track: &Track, id: EventId) -> (What<'a>, Color) {
    let label = track.rows()[id.row as usize].slices.at(id.index as usize).label;
    let (role, name, color) = match track.history().map(|history| history.phases.at(id.index as usize)) {
        Some(Phase { cause: Some(cause), .. }) => {
            let cause = &source.schedule.causes[cause as usize];
            (Role::Awaited, &*cause.name, cause.kind.color())
        }
        Some(Phase { state: state @ ThreadState::Runnable, .. }) => (Role::Awaited, "a CPU", state.color()),
        Some(Phase { state, .. }) => (Role::Work, state.name(), state.color()),
        None => {
            let role = if work.activity(label).is_work() || !track.has_own_slices() { Role::Work } else { Role::Wait };
            (role, source.labels.name(label), source.labels.get(label).color)
        }
    };
    (What { role, name }, color)
}

/// A slice counts without its children. Only what lies in `range` counts. `work` is by source.
pub async fn of(trace: &Trace, work: &[Work], legs: &[Leg], range: Interval) -> Shares {
    let (mut sums, mut pace) = (HashMap::<(TrackId, What), Sum>::default(), Pace::default());
    let within = legs.iter().filter(|leg| leg.interval.end >= range.start && leg.interval.start <= range.end);
    for leg in within.clone() {
        let (source, Some(track)) = (trace.source(leg.track), trace.track(leg.track)) else { continue };
        let work = &work[leg.track.source as usize];
        let during = leg.interval.clipped(range).shifted(trace.origin(leg.track.source));
        sums.entry((leg.track, GAP)).or_default().time += during.duration();
        let outermost = || track.rows().iter().position(|row| row.kind != RowKind::Instants);
        let is_of_one_row = track.resource().is_some() || source.has_calls();
        let Some(first) = is_of_one_row.then_some(leg.rows[1] as usize).or_else(outermost) else { continue };
        let rows = track.rows().iter().enumerate().skip(first);
        for (number, row) in rows.take_while(|it| it.0 == first || it.1.has_parents() && !is_of_one_row) {
            let overlapping = row.overlapping(during);
            if overlapping.is_empty() {
                break;
            }
            for index in overlapping {
                let (slice, id) = (row.slices.at(index), EventId::new(leg.track, number, index));
                let time = slice.interval().clipped(during).duration();
                let parent = (number > first).then(|| EventId::new(leg.track, number - 1, slice.parent as usize));
                sums.entry((leg.track, parent.map_or(GAP, |it| describe(source, work, track, it).0)))
                    .or_default()
                    .time -= time;
                let sum = sums.entry((leg.track, describe(source, work, track, id).0)).or_default();
                *sum = Sum { time: sum.time + time, longest: sum.longest.max((time, Some(id))) };
                pace.after(8).await;
            }
        }
        pace.after(16).await;
    }

    let sums = sorted_by(sums.into_iter().filter(|it| it.1.time > 0).collect(), |a, b| (b.1, a.0.0).cmp(&(a.1, b.0.0)));
    let share = |&((id, what), Sum { time, longest: (_, longest) }): &((TrackId, What), Sum)| {
        let (source, track) = (trace.source(id), &trace.source(id).tracks[id.index as usize]);
        let color =
            longest.map_or(Color::LIGHT_GREY, |id| describe(source, &work[id.track.source as usize], track, id).1);
        let what = match what.role {
            Role::Work => what.name.into(),
            Role::Awaited => format!("waiting for {}", what.name),
            Role::Wait => format!("waiting in {}", what.name),
        };
        Share { track: track.title(), what, color, time, longest }
    };
    let flights = legs.windows(2).map(|pair| Interval { start: pair[0].interval.end, end: pair[1].interval.start });
    let links = legs.first().map(|leg| &trace.source(leg.track).links).filter(|it| it.count() > 0);
    let are_inputs = links.is_some_and(|it| it.at(0).kind == LinkKind::Dependency);
    let between = flights.map(|flight| flight.clipped(range).duration()).sum();
    let title = if are_inputs { "(waiting for a worker, or for another input)" } else { "(links on their way)" };
    let others = [(title, between), ("(all the rest)", sums.iter().skip(MOST_SHARES).map(|it| it.1.time).sum())];
    let other = |(what, time): (&str, i64)| Share {
        track: String::new(),
        what: what.into(),
        color: Color::DARK_GREY,
        time,
        longest: None,
    };
    let all = sums.iter().take(MOST_SHARES).map(share).chain(others.into_iter().filter(|it| it.1 > 0).map(other));
    let hop = |leg: &Leg| {
        let end = Interval::at(leg.interval.end + trace.origin(leg.track.source));
        let index = trace.track(leg.track)?.rows()[leg.rows[1] as usize].touching(end).next()?;
        Some((
            brief(trace, EventId::new(leg.track, leg.rows[1] as usize, index))?,
            leg.interval.clipped(range).duration(),
        ))
    };
    Shares {
        list: sorted_by(all.collect(), |a, b| b.time.cmp(&a.time)),
        between,
        waiting: sums.iter().filter(|((_, what), _)| what.role == Role::Wait).map(|(_, sum)| sum.time).sum(),
        hops: within.clone().rev().take(MOST_HOPS).filter_map(hop).collect(),
        hop_count: within.count(),
    }
}
