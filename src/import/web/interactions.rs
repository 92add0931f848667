//! Clicks, taps and key presses, each from the input to the next paint. One interaction has several events.

use api::{trace::Interval, units::duration};
use model::{Category, Slice, TraceFile, Track};

use super::events::{Events, NamedEvent, grouped_by};

pub const NAME: &str = "EventTiming";
const PHASES: [&str; 3] = ["Input delay", "Processing", "Presentation delay"];

/// When its handlers ran. Its args have milliseconds on the page's own clock.
fn processing(event: &NamedEvent) -> Option<Interval> {
    let time = |key| {
        let delay = event.data(key).real()? - event.data("timeStamp").real()?;
        Some(event.slice.start.saturating_add((delay * 1e6) as i64))
    };
    Some(Interval::between(time("processingStart")?, time("processingEnd")?))
}

/// The latency is that of its longest event, as in the metric Interaction to Next Paint.
fn interaction(file: &mut TraceFile, events: &[&NamedEvent]) -> Option<(Slice, Vec<Slice>)> {
    let longest = events.iter().max_by_key(|event| event.slice.duration)?;
    let (whole, kind) = (
        longest.slice.interval(),
        events.iter().max_by_key(|event| processing(event).map(Interval::duration))?.data("type").text(),
    );
    let frame =
        file.frame_table.in_category(&format!("{kind} {}", duration(whole.duration() as f64)), Category::INTERACTION);
    let handlers = events
        .iter()
        .filter_map(|event| processing(event))
        .filter(|during| during.start <= whole.end)
        .reduce(Interval::joined);
    let edges = handlers.map(|during| {
        [whole.start, during.start, during.end, whole.end].map(|time| time.clamp(whole.start, whole.end))
    });
    let phases = edges.iter().flat_map(|edges| edges.windows(2).zip(PHASES)).filter(|(pair, _)| pair[0] < pair[1]);
    let phase = |(pair, name): (&[i64], _)| {
        Slice::new(
            Interval::between(pair[0], pair[1]),
            file.frame_table.in_category(name, Category::INTERACTION_PHASE),
            None,
        )
    };
    Some((Slice::new(whole, frame, longest.slice.args), phases.map(phase).collect()))
}

pub fn track(file: &mut TraceFile, events: &Events, group: usize) -> Track {
    let is_interaction = |event: &&NamedEvent| {
        event.group == group && !event.slice.is_open() && event.data("interactionId").integer() > Some(0)
    };
    let by_id = grouped_by("interactionId", &mut events.named(&[NAME]).filter(is_interaction));
    let all: Vec<_> = by_id.iter().filter_map(|events| interaction(file, events)).collect();
    let slowest = all.iter().map(|(slice, _)| slice.duration).max();
    file.metadata.highlights.extend(slowest.map(|time| format!("slowest interaction {}", duration(time as f64))));
    Track::of_slices("Interactions", all)
}
