//! The arrows of flows.

use api::{
    events::Connection,
    scene::{Arrow, Scene},
    trace::{FlowKind, TrackId},
};
use view::{
    palette::{css, flow_style},
    surface::Point,
    viewport::{RULER_HEIGHT, Viewport},
};

use super::picture::Picture;
use crate::ui::pen::Pen;

const HEAD_LENGTH: f64 = 6.0;
const KINDS: [FlowKind; 7] = [
    FlowKind::Flow,
    FlowKind::Call,
    FlowKind::Spawn,
    FlowKind::Wakeup,
    FlowKind::Io,
    FlowKind::Fork,
    FlowKind::SyncWakeup,
];
/// With more arrows than this, each is fainter, so that the rows still show.
const FEW: f64 = 40.0;

pub fn paint(pen: &Pen, picture: &Picture, scene: &Scene) {
    let viewport = &picture.viewport;
    pen.clipped(RULER_HEIGHT, viewport.height - RULER_HEIGHT, || {
        let crowded_alpha = (FEW / scene.arrows.len() as f64).sqrt().clamp(0.4, 0.9);
        for kind in KINDS {
            let (color, thickness) = flow_style(kind);
            let color = color.map_or(pen.theme.arrow.clone(), |color| css(picture.palette.line(color)));
            let alpha = if kind == FlowKind::Flow { 0.55 } else { crowded_alpha };
            let mut arrows = scene.arrows.iter().copied().filter(|arrow| arrow.kind == kind);
            draw(pen, viewport, &mut arrows, (&color, alpha), thickness * pen.hairline());
        }
    });
}

pub fn of_selection(pen: &Pen, picture: &Picture) {
    let (viewport, Some(details)) = (&picture.viewport, &picture.selection) else { return };
    let arrow = |connection: &Connection, from, to| Arrow {
        from: (from, connection.from_time),
        to: (to, connection.to_time),
        kind: connection.kind,
    };
    let incoming = details.incoming.iter().map(|connection| arrow(connection, connection.other.id, details.summary.id));
    let outgoing = details.outgoing.iter().map(|connection| arrow(connection, details.summary.id, connection.other.id));
    pen.clipped(RULER_HEIGHT, viewport.height - RULER_HEIGHT, || {
        draw(pen, viewport, &mut incoming.chain(outgoing), (&pen.theme.text, 0.9), 1.5);
    });
}

/// The middle of a row. One that is scrolled out of view is just past the edge that it lies beyond. One on a track that
/// is filtered out has no place.
pub fn height_of(viewport: &Viewport, track: TrackId, row: u32) -> Option<f64> {
    viewport.panes().iter().find_map(|pane| {
        let (top, height) = pane.place_of(track, row)?;
        let overshoot = |edge: f64, outward: f64| {
            if edge <= RULER_HEIGHT || edge >= viewport.height { edge + outward } else { edge }
        };
        Some((top + height / 2.0).clamp(overshoot(pane.top, -20.0), overshoot(pane.top + pane.height, 20.0)))
    })
}

fn draw(
    pen: &Pen,
    viewport: &Viewport,
    arrows: &mut dyn Iterator<Item = Arrow>,
    (color, alpha): (&str, f64),
    thickness: f64,
) {
    pen.color(color, alpha);
    pen.surface.stroke(color, thickness);
    for Arrow { from, to, kind } in arrows {
        let [from, to] =
            [from, to].map(|(id, time)| Some((viewport.x_of(time), height_of(viewport, id.track, id.row)?)));
        match from.zip(to) {
            Some((from, to)) if kind == FlowKind::Flow || from.1 == to.1 => curved(pen, from, to),
            Some((from, to)) => straight(pen, from, to),
            None => {}
        }
    }
}

fn curved(pen: &Pen, (from_x, from_y): Point, (to_x, to_y): Point) {
    let bend = ((to_x - from_x).abs() * 0.4).clamp(14.0, 80.0);
    // Within a row, an arc keeps the arrow off the labels in between.
    let lift = if from_y == to_y { (bend * 0.6).min(16.0) } else { 0.0 };
    let neck = to_x - HEAD_LENGTH;
    pen.surface.curve([(from_x, from_y), (from_x + bend, from_y + lift), (neck - bend, to_y + lift), (neck, to_y)]);
    pen.surface.triangle([(to_x, to_y), (neck, to_y - HEAD_LENGTH / 2.0), (neck, to_y + HEAD_LENGTH / 2.0)]);
}

/// A wakeup mostly takes less than a pixel, and a curve would hide when it was.
fn straight(pen: &Pen, from: Point, to: Point) {
    let scale = HEAD_LENGTH / (to.0 - from.0).hypot(to.1 - from.1);
    let (along_x, along_y) = ((to.0 - from.0) * scale, (to.1 - from.1) * scale);
    let neck = (to.0 - along_x, to.1 - along_y);
    pen.surface.curve([from, from, neck, neck]);
    pen.surface.triangle([
        to,
        (neck.0 - along_y / 2.0, neck.1 + along_x / 2.0),
        (neck.0 + along_y / 2.0, neck.1 - along_x / 2.0),
    ]);
}
