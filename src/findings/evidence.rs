//! Views that several rules give as their evidence.

use analysis::{event::details::event_summary, requests::cached_requests};
use api::{
    events::EventLocator,
    findings::{Evidence, EvidenceKind},
    trace::{EventId, Interval},
};

use crate::run::Run;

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

/// The waterfall of the requests that these spans are in. Outside a distributed trace, it is the last of them.
pub async fn of_spans(run: &Run<'_>, spans: &[EventId]) -> Evidence {
    let mut evidence = of_event(run, spans[spans.len() - 1], 1.0);
    if run.has_requests() {
        let (requests, mut numbers) = (cached_requests(run.context).await, Vec::new());
        for &span in spans {
            numbers.extend(requests.number_of(run.context, span).await);
        }
        numbers.dedup();
        evidence.kind = if numbers.is_empty() { evidence.kind } else { EvidenceKind::Waterfall(numbers) };
    }
    evidence
}
