//! The links in view: those with an end on a track that is on screen, and no more than can be told apart.

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::{SceneRequest, axis::Axis};
use crate::model::{EventId, LinkKind, Links, Trace};

/// Each end is an event and a time from the start of the trace.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Arrow {
    pub from: (EventId, i64),
    pub to: (EventId, i64),
    pub kind: LinkKind,
}

const MOST_EXAMINED: usize = 30_000;
const MOST_DRAWN: usize = 300;
/// In CSS pixels.
const OVERLAP: f64 = 6.0;

/// The arrows, and whether they are only a sample.
pub(super) fn in_view(
    trace: &Trace,
    links: &mut dyn Iterator<Item = &Links>,
    request: &SceneRequest,
) -> (Vec<Arrow>, bool) {
    let on_screen: HashSet<_> = request.rows.iter().map(|(track, _)| *track).collect();
    let (mut arrows, mut sampled) = (Vec::new(), false);
    for (id, links) in (0..).zip(links) {
        let origin = trace.origin(id);
        let (links, is_sample) = links.touching(Axis::new(request, origin).covered, MOST_EXAMINED);
        sampled |= is_sample;
        let ends = links.map(|link| Arrow {
            from: (link.from(id), link.from_time - origin),
            to: (link.to(id), link.to_time - origin),
            kind: link.kind,
        });
        arrows.extend(
            ends.filter(|arrow| on_screen.contains(&arrow.from.0.track) || on_screen.contains(&arrow.to.0.track)),
        );
    }
    // Straight arrows between the same places would only be drawn over each other.
    let (column, mut drawn) =
        ((request.window.span() * OVERLAP * request.pixel_ratio / request.width) as u64, HashSet::default());
    let place = |(id, time): (EventId, i64)| (id.track, id.row, time >> column.checked_ilog2().unwrap_or(0));
    arrows.retain(|it| it.kind == LinkKind::Flow || drawn.insert((place(it.from), place(it.to), it.kind as u8)));
    // Chosen by a hash of their times, so that the same ones stay while the view moves.
    let one_in = arrows.len().div_ceil(MOST_DRAWN).next_power_of_two() as u64;
    let scatter =
        |arrow: &Arrow| (arrow.from.1 as u64 ^ u64::from(arrow.to.0.index)).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40;
    arrows.retain(|arrow| scatter(arrow).is_multiple_of(one_in));
    arrows.truncate(2 * MOST_DRAWN);
    (arrows, sampled || one_in > 1)
}
