//! The flows in view: those with an end on a track that is on screen, and no more than can be told apart.

use api::{
    scene::{Arrow, SceneRequest},
    trace::{EventId, FlowKind},
};
use foldhash::HashSet;
use model::{Flows, Trace};

use super::axis::Axis;

const MAX_EXAMINED: usize = 30_000;
const MAX_DRAWN: usize = 300;
/// In CSS pixels.
const OVERLAP: f64 = 6.0;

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
    // Chosen by a hash of their times, so that the same ones stay while the view moves.
    let one_in = arrows.len().div_ceil(MAX_DRAWN).next_power_of_two() as u64;
    let scatter =
        |arrow: &Arrow| (arrow.from.1 as u64 ^ u64::from(arrow.to.0.index)).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40;
    arrows.retain(|arrow| scatter(arrow).is_multiple_of(one_in));
    arrows.truncate(2 * MAX_DRAWN);
    (arrows, sampled || one_in > 1)
}
