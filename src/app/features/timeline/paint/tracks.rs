//! The rows of the tracks, their labels, and the frames around the selected and the hovered event.

use std::ops::Range;

use api::{
    events::EventKind,
    scene::{RowContent, RowScene, Scene, Shape},
    trace::{Color, EventId},
};
use view::{
    layout::{Form, ROW_HEIGHT},
    palette::css,
    raster::{Brush, INSTANT_RADIUS, PixelRows},
    viewport::{Pane, Viewport},
};

use super::picture::Picture;
use crate::ui::pen::Pen;

const LABEL_INSET: f64 = 4.0;
const LABEL_SPACING: f64 = 400.0;
const DIMMED_LABEL_ALPHA: f64 = 0.35;

/// A row on screen.
struct Band<'a> {
    figure: &'a RowContent,
    top: f64,
    height: f64,
    /// Its lines in the sheet.
    lines: Range<usize>,
    starts_extra_rows: bool,
}

pub fn paint(pen: &Pen, picture: &Picture, scene: &Scene, sheet: &mut PixelRows) {
    let viewport = &picture.viewport;
    let (ratio, panes) = (viewport.pixel_ratio, viewport.panes());
    let brush = Brush {
        palette: &picture.palette,
        transform: viewport.transform(scene),
        pixel_ratio: ratio,
        searching: scene.request.search.is_some(),
        dims: scene.request.search.is_some() || scene.request.scope.is_some(),
        // A value that comes at the very end needs some width too.
        end: (viewport.x_of(picture.end) + 2.0) * ratio,
    };
    let columns = (viewport.width * ratio).round();
    for pane in &panes {
        sheet.reset(columns as usize);
        let bands = rasterize(pen, pane, scene, &brush, sheet);
        pen.clipped(pane.top, pane.height, || {
            pen.color(&pen.theme.border, 0.55);
            for entry in pane.entries() {
                pen.rect(0.0, pane.y(entry.top + entry.height) - pen.hairline(), viewport.width, pen.hairline());
            }
            pen.color(&pen.theme.muted, 0.7);
            for band in bands.iter().filter(|band| band.starts_extra_rows) {
                for dash in 0..(viewport.width / 12.0) as u32 {
                    pen.rect(f64::from(dash) * 12.0, band.top - pen.hairline(), 6.0, pen.hairline());
                }
            }
            let places: Vec<_> =
                bands.iter().map(|band| (band.lines.clone(), band.top..band.top + band.height)).collect();
            pen.surface.bands(sheet, columns / ratio, &places);
            bands.iter().for_each(|band| mark_warnings(pen, picture, scene, band));
            bands.iter().for_each(|band| label(pen, picture, scene, band));
            frame_hovered(pen, picture, scene, pane);
            frame_selected(pen, picture, pane);
        });
    }
}

fn rasterize<'a>(pen: &Pen, pane: &Pane, scene: &'a Scene, brush: &Brush, sheet: &mut PixelRows) -> Vec<Band<'a>> {
    // A track's first row goes on last, since it may be marks that lie over the next.
    let mut bands = Vec::new();
    for (entry, track) in pane.entries().iter().filter_map(|entry| Some((entry, entry.track?))) {
        for &RowScene { row, ref figure, starts_extra_rows, .. } in
            entry.rows_between(pane.shown()).rev().filter_map(|row| scene.row(track.id, row))
        {
            let (y, height) = track.place_of(row);
            let [top, bottom] = [y, y + height].map(|y| pen.snap(pane.y(entry.top + y)));
            let (bottom, is_heat) = (bottom - pen.hairline(), matches!(track.form, Form::Heat(_)));
            let lines = sheet.paint(figure, ((bottom - top) * brush.pixel_ratio).round() as usize, is_heat, brush);
            bands.push(Band { figure, top, height: bottom - top, lines, starts_extra_rows });
        }
    }
    bands
}

/// A shape's left and right edges on the canvas.
fn edges(viewport: &Viewport, scene: &Scene, shape: &Shape) -> [f64; 2] {
    [shape.left, shape.right].map(|x| viewport.transform(scene).apply(x) / viewport.pixel_ratio)
}

/// A red corner at the top right.
fn mark_warnings(pen: &Pen, Picture { viewport, palette, .. }: &Picture, scene: &Scene, band: &Band) {
    const SIZE: f64 = 9.0;
    let RowContent::Slices(shapes) = band.figure else { return };
    let mut marked =
        shapes.iter().filter(|shape| shape.flags & Shape::HAS_WARNING != 0 && !shape.is_dimmed()).peekable();
    marked.peek().inspect(|_| pen.color(&css(palette.line(Color::RED)), 1.0));
    for [left, right] in marked.map(|shape| edges(viewport, scene, shape)) {
        let right = right.min(viewport.width);
        pen.surface.triangle([((right - SIZE).max(left), band.top), (right, band.top), (right, band.top + SIZE)]);
    }
}

fn label(pen: &Pen, Picture { viewport, palette, .. }: &Picture, scene: &Scene, band: &Band) {
    let (shapes, is_instants) = match band.figure {
        _ if band.height < ROW_HEIGHT - 2.0 => return,
        RowContent::Slices(shapes) => (shapes, false),
        RowContent::Instants(shapes) => (shapes, true),
        RowContent::Counter { .. } => return,
    };
    let mut style = None;
    for (number, shape) in shapes.iter().enumerate() {
        let Some(name) = shape.name() else { continue };
        let [mut left, mut right] = edges(viewport, scene, shape);
        if is_instants {
            left += INSTANT_RADIUS - 1.0;
            right = shapes
                .get(number + 1)
                .map_or(viewport.width, |next| edges(viewport, scene, next)[0] - 2.0 * INSTANT_RADIUS);
        } else {
            left = left.max(0.0);
        }
        let own = (shape.is_dimmed(), shape.is_pale(), palette.ink(shape.color).filter(|_| !shape.is_dimmed()));
        if style.replace(own) != Some(own) {
            let color =
                if is_instants || shape.is_pale() { &pen.theme.muted } else { own.2.unwrap_or(&pen.theme.slice_text) };
            pen.color(color, if shape.is_dimmed() { DIMMED_LABEL_ALPHA } else { 1.0 });
        }
        let (name, room) = (&scene.names[name], right.min(viewport.width) - left - LABEL_INSET - 2.0);
        let name = if shape.is_unfinished() && !shape.is_idle() { &format!("{name} (unfinished)") } else { name };
        pen.fitted_text(name, left + LABEL_INSET, band.top + band.height / 2.0, room);
        // A sleep is too pale to be followed by eye across a wide screen.
        let repeats = if shape.is_idle() && pen.text_width(name) < LABEL_SPACING / 2.0 {
            (room - pen.text_width(name)) / LABEL_SPACING
        } else {
            0.0
        };
        for offset in (1..=repeats as u32).map(|nth| f64::from(nth) * LABEL_SPACING) {
            pen.text(name, left + LABEL_INSET + offset, band.top + band.height / 2.0);
        }
    }
}

fn frame(pen: &Pen, viewport: &Viewport, pane: &Pane, id: EventId, [left, right]: [f64; 2], thickness: f64) {
    let Some((top, height)) = pane.place_of(id.track, id.row).filter(|&(_, height)| height > 0.0) else { return };
    let (left, right) = (left.max(-10.0), right.min(viewport.width + 10.0));
    // One that is too narrow for a frame gets it round the outside.
    let spread = if right - left < 8.0 { thickness + 0.5 } else { 0.0 };
    if right >= left {
        pen.frame(left - spread, top, right - left + 2.0 * spread, height - pen.hairline(), thickness);
    }
}

fn frame_hovered(pen: &Pen, picture: &Picture, scene: &Scene, pane: &Pane) -> Option<()> {
    let (id, viewport) = (picture.hovered.filter(|hit| hit.level.is_none())?.id, &picture.viewport);
    let find = |shapes: &[Shape]| {
        shapes.iter().find(|shape| shape.index == id.index).map(|shape| edges(viewport, scene, shape))
    };
    pen.color(&pen.theme.text, 0.6);
    match &scene.row(id.track, id.row)?.figure {
        RowContent::Slices(shapes) => frame(pen, viewport, pane, id, find(shapes)?, pen.hairline()),
        RowContent::Instants(shapes) => {
            frame(pen, viewport, pane, id, around_instant(find(shapes)?[0]), pen.hairline())
        }
        RowContent::Counter { steps, .. } => {
            let (step, (top, height)) =
                (steps.iter().find(|step| step.index == id.index)?, pane.place_of(id.track, id.row)?);
            let x = viewport.transform(scene).apply(step.x) / viewport.pixel_ratio;
            pen.color(&pen.theme.text, 1.0);
            pen.rect(x - 2.0, top + f64::from(1.0 - step.last) * (height - 2.0) - 2.0, 5.0, 5.0);
        }
    }
    Some(())
}

fn around_instant(x: f64) -> [f64; 2] {
    [x - INSTANT_RADIUS - 2.0, x + INSTANT_RADIUS + 3.0]
}

fn frame_selected(pen: &Pen, picture: &Picture, pane: &Pane) {
    let Some(summary) = picture.selection.as_ref().map(|details| &details.summary) else { return };
    let edges = [summary.interval.start, summary.interval.end].map(|time| picture.viewport.x_of(time));
    let edges = if summary.kind == EventKind::Instant { around_instant(edges[0]) } else { edges };
    pen.color(&pen.theme.text, 1.0);
    frame(pen, &picture.viewport, pane, summary.id, edges, pen.snap(2.0));
}
