//! Views that several rules give as their evidence.

use api::{
    events::EventLocator,
    findings::{Evidence, EvidenceKind},
    trace::{EventId, Interval},
};

use crate::{event::details::event_summary, findings::run::Run};

/// Selects an event, and zooms to it with `margins` of its length on each side.
pub fn of_event(run: &Run, id: EventId, margins: f64) -> Evidence {
    let summary = event_summary(run.trace, id);
    Evidence {
        kind: EvidenceKind::Event,
        interval: summary
            .as_ref()
            .map(|event| widened(event.interval, (event.interval.duration() as f64 * margins) as i64)),
        place: Some((id.track, id.row)),
        event: summary.as_ref().map(EventLocator::from),
    }
}

pub fn widened(Interval { start, end }: Interval, margin: i64) -> Interval {
    Interval { start: start.saturating_sub(margin), end: end.saturating_add(margin) }
}
