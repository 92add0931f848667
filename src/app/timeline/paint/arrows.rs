//! The arrows of flows.

use spanloom::{
    model::EventId,
    scene::{Arrow, Scene},
    view::viewport::{RULER_HEIGHT, Viewport},
};

use super::Picture;
use crate::pen::Pen;

const HEAD_LENGTH: f64 = 6.0;

pub(super) fn paint(pen: &Pen, picture: &Picture, scene: &Scene) {
    let viewport = &picture.viewport;
    pen.clipped(RULER_HEIGHT, viewport.height - RULER_HEIGHT, || {
        draw(pen, viewport, scene.arrows.iter().copied(), (&pen.theme.arrow, 0.55), pen.hairline());
        if let Some(details) = &picture.selection {
            let own = details.brief.id;
            let incoming =
                details.incoming.iter().map(|it| Arrow { from: (it.other.id, it.from_time), to: (own, it.to_time) });
            let outgoing =
                details.outgoing.iter().map(|it| Arrow { from: (own, it.from_time), to: (it.other.id, it.to_time) });
            draw(pen, viewport, incoming.chain(outgoing), (&pen.theme.text, 0.9), 1.5);
        }
    });
}

/// An end that is scrolled out of view is just past the edge that it lies beyond. One on a track that is
/// filtered out has no place.
fn locate(viewport: &Viewport, (id, time): (EventId, i64)) -> Option<(f64, f64)> {
    viewport.panes().iter().find_map(|pane| {
        let (top, height) = pane.place_of(id.track, id.row)?;
        let overshoot = |edge: f64, outward: f64| {
            if edge <= RULER_HEIGHT || edge >= viewport.height { edge + outward } else { edge }
        };
        let y = (top + height / 2.0).clamp(overshoot(pane.top, -20.0), overshoot(pane.top + pane.height, 20.0));
        Some((viewport.x_of(time), y))
    })
}

fn draw(
    pen: &Pen,
    viewport: &Viewport,
    arrows: impl Iterator<Item = Arrow>,
    (color, alpha): (&str, f64),
    thickness: f64,
) {
    pen.color(color, alpha);
    pen.surface.stroke(color, thickness);
    for ((from_x, from_y), (to_x, to_y)) in
        arrows.filter_map(|it| locate(viewport, it.from).zip(locate(viewport, it.to)))
    {
        let bend = ((to_x - from_x).abs() * 0.4).clamp(14.0, 80.0);
        // Within a row, an arc keeps the arrow off the labels in between.
        let lift = if from_y == to_y { (bend * 0.6).min(16.0) } else { 0.0 };
        let neck = to_x - HEAD_LENGTH;
        pen.surface.curve([(from_x, from_y), (from_x + bend, from_y + lift), (neck - bend, to_y + lift), (neck, to_y)]);
        pen.surface.triangle([(to_x, to_y), (neck, to_y - HEAD_LENGTH / 2.0), (neck, to_y + HEAD_LENGTH / 2.0)]);
    }
}
