//! Lights the critical path, by veiling all else and drawing a line along it.

use api::flows::PathSegment;
use view::viewport::{RULER_HEIGHT, Viewport};

use super::arrows::height_of;
use crate::ui::pen::Pen;

const VEIL_ALPHA: f64 = 0.7;
const THICKNESS: f64 = 2.0;

pub fn paint(pen: &Pen, viewport: &Viewport, segments: &[PathSegment]) {
    let edges = |segment: &PathSegment| {
        [segment.interval.start, segment.interval.end].map(|time| viewport.x_of(time).clamp(-9.0, viewport.width + 9.0))
    };
    for pane in viewport.panes() {
        pen.clipped(pane.top, pane.height, || {
            pen.color(&pen.theme.background, VEIL_ALPHA);
            for (entry, track) in pane.entries().iter().filter_map(|entry| Some((entry, entry.track?))) {
                let (mut left, top, height) = (0.0, pane.y(entry.top), entry.height - pen.hairline());
                for segment in segments.iter().filter(|segment| segment.covers(track.id)) {
                    let [start, end] = edges(segment).map(|x| x.max(left));
                    pen.rect(left, top, start - left, height);
                    if let Some((row_top, row_height)) =
                        pane.place_of(track.id, segment.rows[0]).filter(|_| segment.is_one_row)
                    {
                        pen.rect(start, top, end - start, row_top - top);
                        pen.rect(
                            start,
                            row_top + row_height,
                            end - start,
                            (top + height - row_top - row_height).max(0.0),
                        );
                    }
                    left = end;
                }
                pen.rect(left, top, (viewport.width - left).max(0.0), height);
            }
        });
    }
    pen.clipped(RULER_HEIGHT, viewport.height - RULER_HEIGHT, || {
        // Below the middle of a row, to spare its labels.
        let corners = segments.iter().flat_map(|segment| {
            edges(segment)
                .into_iter()
                .zip(segment.rows)
                .map(|(x, row)| Some((x, height_of(viewport, segment.track, row)? + 8.0)))
        });
        let corners: Vec<_> = corners.flatten().collect();
        pen.surface.stroke(&pen.theme.accent, if corners.len() > 300 { 1.0 } else { THICKNESS });
        pen.color(&pen.theme.accent, 1.0);
        corners.windows(2).for_each(|ends| pen.surface.curve([ends[0], ends[0], ends[1], ends[1]]));
        corners.last().inspect(|&&(x, y)| pen.surface.rounded_rect((x - 4.0, y - 4.0), (8.0, 8.0), 4.0));
    });
}
