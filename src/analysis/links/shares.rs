//! Adds up a critical path by track and by what was done there.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::Leg;
use crate::{
    model::{Color, EventId, Phase, RowKind, StringId, ThreadState, Trace, TrackId},
    store::{Pace, sorted_by},
};

const MOST_LISTED: usize = 200;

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
enum What {
    Slice(StringId),
    State(ThreadState, Option<u32>),
    Gap,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Sum {
    time: i64,
    longest: (i64, Option<EventId>),
}

/// They add up to the path's length.
pub async fn of(trace: &Trace, legs: &[Leg]) -> Vec<Share> {
    let (mut sums, mut pace) = (HashMap::<(TrackId, What), Sum>::default(), Pace::default());
    let mut add = |key, time: i64, id| {
        let sum = sums.entry(key).or_default();
        *sum = Sum { time: sum.time + time, longest: sum.longest.max((time, id)) };
    };
    for leg in legs {
        let Some(track) = trace.track(leg.track) else { continue };
        let (labels, during) = (&trace.source(leg.track).labels, leg.interval.shifted(trace.origin(leg.track.source)));
        let outermost = || track.rows().iter().position(|row| row.kind != RowKind::Instants);
        let mut unexplained = during.duration();
        if let Some(number) = track.resource().map(|_| leg.rows[1] as usize).or_else(outermost) {
            let row = &track.rows()[number];
            for index in row.overlapping(during) {
                let slice = row.slices.at(index);
                let what = match track.history().map(|history| history.phases.at(index)) {
                    Some(Phase { state, cause, .. }) => What::State(state, cause),
                    None => What::Slice(labels.get(slice.label).name),
                };
                let time = slice.interval().clipped(during).duration();
                add((leg.track, what), time, Some(EventId::new(leg.track, number, index)));
                unexplained -= time;
                pace.after(4).await;
            }
        }
        add((leg.track, What::Gap), unexplained, None);
        pace.after(16).await;
    }

    let sums = sorted_by(sums.into_iter().filter(|it| it.1.time > 0).collect(), |a, b| (b.1, a.0.0).cmp(&(a.1, b.0.0)));
    let share = |&((id, what), Sum { time, longest: (_, longest) }): &((TrackId, What), Sum)| {
        let source = trace.source(id);
        let color =
            longest.and_then(|id| trace.slice(id)).map_or(Color::LIGHT_GREY, |it| source.labels.get(it.label).color);
        let what = match what {
            What::Slice(name) => source.labels.text(name).into(),
            What::State(_, Some(cause)) => format!("waiting for {}", source.schedule.causes[cause as usize].name),
            What::State(ThreadState::Runnable, _) => "waiting for a CPU".into(),
            What::State(state, _) => state.name().into(),
            What::Gap => "(between slices)".into(),
        };
        Share { track: source.tracks[id.index as usize].title(), what, color, time, longest }
    };
    let others = [
        ("(links on their way)", legs.windows(2).map(|pair| pair[1].interval.start - pair[0].interval.end).sum()),
        ("(all the rest)", sums.iter().skip(MOST_LISTED).map(|it| it.1.time).sum()),
    ];
    let other = |(what, time): (&str, i64)| Share {
        track: String::new(),
        what: what.into(),
        color: Color::DARK_GREY,
        time,
        longest: None,
    };
    let all = sums.iter().take(MOST_LISTED).map(share).chain(others.into_iter().filter(|it| it.1 > 0).map(other));
    sorted_by(all.collect(), |a, b| b.time.cmp(&a.time))
}
