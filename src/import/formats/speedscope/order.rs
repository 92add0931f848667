//! Repairs an evented profile whose times go back. The format forbids that, but writers do it.

use std::cmp::Ordering;

use itertools::Itertools;
use model::{BeginEnd, DiagnosticKind, Diagnostics, FrameId};
use store::InOrder;

const SORTED: DiagnosticKind =
    DiagnosticKind::info("unordered-events", "Events that were not in time order were sorted.");
const MOVED: DiagnosticKind = DiagnosticKind::warning(
    "time-goes-back",
    "Events that are earlier than the one before them were moved to its time, so that frames nest as the file lists them.",
);

/// The opening or closing of a frame.
#[derive(Clone, Copy)]
pub struct FrameEvent {
    pub edge: BeginEnd,
    /// In the profile's unit.
    pub at: f64,
    pub frame: FrameId,
    pub offset: u64,
}

/// If whole calls are listed out of order, sorting repairs that. If the order is right and some times are not, sorting
/// would break the nesting, and those times are raised instead.
pub fn put_in_order(mut events: Vec<FrameEvent>, diagnostics: &mut Diagnostics) -> Vec<FrameEvent> {
    let Some(first) = events.windows(2).find(|pair| pair[1].at < pair[0].at).map(|pair| pair[1]) else { return events };
    let sorted = match partners(&events) {
        Some(partners) => sorted_as_calls(&events, &partners),
        None => Some(events.clone().into_iter().in_order_by(|a, b| a.at.total_cmp(&b.at)).collect_vec()),
    };
    if let Some(sorted) = sorted.filter(|sorted| partners(sorted).is_some()) {
        diagnostics.add(&SORTED, first.offset, "");
        return sorted;
    }
    let mut latest = f64::MIN;
    for event in &mut events {
        if event.at < latest {
            diagnostics.add(&MOVED, event.offset, "");
        }
        latest = latest.max(event.at);
        event.at = latest;
    }
    events
}

/// For each event, the index of the other end of its call. None unless the events pair like brackets.
fn partners(events: &[FrameEvent]) -> Option<Vec<usize>> {
    let (mut partners, mut open) = (vec![0; events.len()], Vec::new());
    for (index, event) in events.iter().enumerate() {
        if event.edge == BeginEnd::Begin {
            open.push(index);
        } else {
            let opening = open.pop().filter(|&opening| events[opening].frame == event.frame)?;
            (partners[opening], partners[index]) = (index, opening);
        }
    }
    open.is_empty().then_some(partners)
}

/// None if a call ends before it starts or is not within its caller.
fn sorted_as_calls(events: &[FrameEvent], partners: &[usize]) -> Option<Vec<FrameEvent>> {
    let mut callers: Vec<usize> = Vec::new();
    for (index, event) in events.iter().enumerate() {
        if event.edge != BeginEnd::Begin {
            callers.pop();
            continue;
        }
        let end = events[partners[index]].at;
        let is_outside = |&caller: &usize| event.at < events[caller].at || end > events[partners[caller]].at;
        if end < event.at || callers.last().is_some_and(is_outside) {
            return None;
        }
        callers.push(index);
    }
    // At one time, the innermost call closes first, and then the outermost opens first.
    let other_end = |index: usize| events[partners[index]].at;
    let closes = |index: usize| other_end(index) < events[index].at;
    let compare = |&a: &usize, &b: &usize| {
        let by_time = events[a].at.total_cmp(&events[b].at);
        let tie = if closes(a) && closes(b) { partners[b].cmp(&partners[a]) } else { Ordering::Equal };
        by_time.then(closes(b).cmp(&closes(a))).then(other_end(b).total_cmp(&other_end(a))).then(tie)
    };
    Some((0..events.len()).in_order_by(compare).map(|index| events[index]).collect())
}
