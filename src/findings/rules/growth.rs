//! Memory or a queue keeps growing for as long as the program runs.

use api::{
    findings::Evidence,
    trace::{EventId, Interval, TrackId, TrackRole},
    units::{duration, short_value},
};
use model::{Counter, Track};

use crate::{
    draft::{Draft, Outcome, Skipped},
    evidence::of_event,
    run::Run,
    tally::largest_first,
    words::name,
};

const WINDOWS: usize = 10;
const MIN_RISES: usize = 8;
const MIN_GROWTH: f64 = 0.1;
/// In a shorter time, start-up and a leak look alike.
const MIN_DURATION: i64 = 1_000_000_000;
const MIN_POINTS: usize = 20;
/// A counter has no unit, and memory may be in megabytes.
const MIN_ABSOLUTE_GROWTH: f64 = 10.0;
const MAX_FINDINGS: usize = 2;

/// The least value in each of equal parts of `interval`, since a collector frees memory only now and then.
fn minima(counter: &Counter, interval: Interval) -> Vec<f64> {
    let edge = |window: usize| {
        let time = interval.start + (interval.duration() as f64 * window as f64 / (WINDOWS + 1) as f64) as i64;
        counter.points.partition_point(0, |point| point.time <= time)
    };
    (0..=WINDOWS).map(|window| counter.extremes_of(edge(window).saturating_sub(1)..edge(window + 1)).min).collect()
}

/// With its growth, as a part of its last value.
fn describe(run: &Run, id: TrackId, track: &Track, counter: &Counter) -> Option<(f64, Draft)> {
    let range = run.range_in(id.file);
    let [first, end] =
        [range.start, range.end].map(|time| counter.points.partition_point(0, |point| point.time < time));
    let life = (end - first >= MIN_POINTS)
        .then(|| Interval { start: counter.points.at(first).time, end: counter.points.at(end - 1).time })?;
    // Caches fill at the start.
    let steady = Interval { start: life.start + life.duration() / 5, ..life };
    let minima = minima(counter, steady);
    let (start, middle, last) = (minima[0], minima[WINDOWS / 2], minima[WINDOWS]);
    let rises = minima.windows(2).filter(|pair| pair[1] > pair[0]).count();

    let is_growing = rises >= MIN_RISES
        && last - start >= (MIN_GROWTH * start).max(MIN_ABSOLUTE_GROWTH)
        && last - middle >= (last - start) / 4.0;
    if !is_growing || !last.is_finite() || life.duration() < MIN_DURATION {
        return None;
    }
    let length = steady.duration() as f64 * WINDOWS as f64 / (WINDOWS + 1) as f64;
    let advice = match track.role {
        TrackRole::Queue => "Items arrive faster than they are handled. Speed up the consumer, or limit the queue.",
        _ => "If the program is not meant to keep this data, it is a leak. Take a heap profile to see what holds it.",
    };
    let evidence = Evidence {
        interval: Some(life.shifted(-run.trace.origin(id.file))),
        ..of_event(run, EventId::new(id, 0, end - 1), 0.0)
    };
    let title = format!(
        "{} grows steadily, from {} to {} in {}",
        name(&track.name),
        short_value(start),
        short_value(last),
        duration(length)
    );
    let text =
        format!("Even its lowest values rise, by {} a second. {advice}", short_value((last - start) / length * 1e9));
    Some(((last - start) / last, Draft::new(title, text, evidence)))
}

pub async fn check(run: &Run<'_>) -> Outcome {
    let mut levels =
        run.tracks().filter(|(.., track)| matches!(track.role, TrackRole::Memory | TrackRole::Queue)).peekable();
    if levels.peek().is_none() {
        let is_program = !run.has_requests() && !run.is_build();
        return Err(if is_program {
            Skipped::Needs("Record a counter of memory use or of a queue's length.")
        } else {
            Skipped::NotApplicable
        });
    }
    let growing = levels.filter_map(|(id, _, track)| describe(run, id, track, track.counter()?)).collect();
    Ok(largest_first(growing, |(growth, _)| *growth).into_iter().take(MAX_FINDINGS).map(|(_, draft)| draft).collect())
}
