//! The flows in view: those with an end on a track that is on screen, and no more than can be told apart.

use api::{
    scene::{Arrow, SceneRequest},
    trace::{EventId, FlowKind, TrackId},
};
use foldhash::{HashMap, HashSet};
use model::{Flows, Trace, Track};

use super::axis::Axis;

const MAX_EXAMINED: usize = 30_000;
const MAX_DRAWN: usize = 300;
/// In CSS pixels.
const OVERLAP: f64 = 6.0;
/// Likewise, the width for each wakeup. They cross many rows, and more would hide those.
const WIDTH_PER_WAKEUP: f64 = 36.0;

fn is_of_a_scheduler(arrow: &Arrow) -> bool {
    matches!(arrow.kind, FlowKind::Wakeup | FlowKind::SyncWakeup | FlowKind::Fork | FlowKind::Io)
}

/// The length of the sleep that an arrow ends, or zero.
fn sleep_ended_by(trace: &Trace, Arrow { to: (id, _), .. }: &Arrow) -> i64 {
    let Some(states) = trace.track(id.track).and_then(Track::thread_states).filter(|_| id.row == 0) else { return 0 };
    let mut recent = (id.index.saturating_sub(2)..=id.index).rev().map(|index| states.state_span(index as usize));
    recent.find(|(slice, span)| span.state.is_blocked() && !slice.is_open()).map_or(0, |(slice, _)| slice.duration)
}

/// If there are too many, keeps for each column the one between two visible tracks that ends the longest sleep.
fn thin_wakeups(trace: &Trace, arrows: &mut Vec<Arrow>, on_screen: &HashSet<TrackId>, request: &SceneRequest) -> bool {
    let columns = (request.width / request.pixel_ratio / WIDTH_PER_WAKEUP).max(1.0);
    if arrows.iter().filter(|arrow| is_of_a_scheduler(arrow)).count() as f64 <= columns {
        return false;
    }
    // A power of two, so that the same ones stay while the view moves.
    let shift = ((request.window.span() / columns) as u64).next_power_of_two().ilog2().min(62);
    let mut longest = HashMap::<i64, (i64, usize)>::default();
    for (index, arrow) in arrows.iter().enumerate().filter(|(_, arrow)| is_of_a_scheduler(arrow)) {
        if on_screen.contains(&arrow.from.0.track) && on_screen.contains(&arrow.to.0.track) {
            let best = longest.entry(arrow.to.1 >> shift).or_insert((-1, index));
            *best = (sleep_ended_by(trace, arrow), index).max(*best);
        }
    }
    let mut indexes = 0..;
    arrows.retain(|arrow| {
        indexes.next() == longest.get(&(arrow.to.1 >> shift)).map(|best| best.1) || !is_of_a_scheduler(arrow)
    });
    true
}

/// The arrows, and whether they are only a sample.
pub(crate) fn in_view(
    trace: &Trace,
    flows: &mut dyn Iterator<Item = &Flows>,
    request: &SceneRequest,
) -> (Vec<Arrow>, bool) {
    let on_screen: HashSet<_> = request.rows.iter().map(|(track, _)| *track).collect();
    let (mut arrows, mut sampled) = (Vec::new(), false);
    for (id, flows) in (0..).zip(flows) {
        let origin = trace.origin(id);
        let (flows, is_sample) = flows.touching(Axis::new(request, origin).covered, MAX_EXAMINED);
        sampled |= is_sample;
        let ends = flows.map(|flow| Arrow {
            from: (flow.from(id), flow.from_time - origin),
            to: (flow.to(id), flow.to_time - origin),
            kind: flow.kind,
        });
        arrows.extend(
            ends.filter(|arrow| on_screen.contains(&arrow.from.0.track) || on_screen.contains(&arrow.to.0.track)),
        );
    }
    // Straight arrows between the same places would only be drawn over each other.
    let (column, mut drawn) =
        ((request.window.span() * OVERLAP * request.pixel_ratio / request.width) as u64, HashSet::default());
    let place = |(id, time): (EventId, i64)| (id.track, id.row, time >> column.checked_ilog2().unwrap_or(0));
    arrows.retain(|arrow| {
        arrow.kind == FlowKind::Flow || drawn.insert((place(arrow.from), place(arrow.to), arrow.kind as u8))
    });
    sampled |= thin_wakeups(trace, &mut arrows, &on_screen, request);
    // Chosen by a hash of their times, so that the same ones stay while the view moves.
    let one_in = arrows.len().div_ceil(MAX_DRAWN).next_power_of_two() as u64;
    let scatter =
        |arrow: &Arrow| (arrow.from.1 as u64 ^ u64::from(arrow.to.0.index)).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40;
    arrows.retain(|arrow| scatter(arrow).is_multiple_of(one_in));
    arrows.truncate(2 * MAX_DRAWN);
    (arrows, sampled || one_in > 1)
}
