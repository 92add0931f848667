//! What runs across all tracks: the ruler with its grid, the marks and the selected range.

use spanloom::{
    model::Interval,
    view::{
        ruler::ruler,
        units::{duration, exact_time},
        viewport::{RULER_HEIGHT, Viewport},
    },
};

use super::Picture;
use crate::pen::Pen;

pub fn grid_and_ruler(pen: &Pen, viewport: &Viewport) {
    let ruler = ruler(viewport.window, viewport.plot_width());
    pen.color(&pen.theme.border, 0.4);
    for &(time, _) in &ruler.ticks {
        pen.rect(viewport.x_of(time), RULER_HEIGHT, pen.hairline(), viewport.height);
    }
    pen.color(&pen.theme.surface, 1.0);
    pen.rect(0.0, 0.0, viewport.width, RULER_HEIGHT);
    pen.color(&pen.theme.border, 1.0);
    for &(time, _) in &ruler.ticks {
        pen.rect(viewport.x_of(time), RULER_HEIGHT - 16.0, pen.hairline(), 16.0);
    }

    if let Some(base) = &ruler.base {
        pen.color(&pen.theme.text, 1.0);
        pen.text(base, 5.0, 7.0);
    }
    pen.color(&pen.theme.muted, 1.0);
    for (time, label) in &ruler.ticks {
        let x = viewport.x_of(*time) + 5.0;
        if x + pen.text_width(label) <= viewport.width {
            pen.text(label, x, RULER_HEIGHT - 9.0);
        }
    }
}

pub(super) fn marks_and_range(pen: &Pen, picture: &Picture) {
    let marks =
        picture.marks.iter().map(|it| (it.interval, &*it.note, &pen.theme.mark, if it.kept { 0.07 } else { 0.0 }));
    let note_on = |range| picture.marks.iter().find(|mark| mark.interval == range).map_or("", |mark| &mark.note);
    let bands = marks.chain(picture.range.map(|range| (range, note_on(range), &pen.theme.accent, 0.11)));
    for labels in [false, true] {
        for (interval, note, color, tint) in bands.clone() {
            band(pen, &picture.viewport, (interval, note), (color, tint), labels);
        }
    }
}

/// Two lines down the canvas with a tint between them, joined in the ruler by a bar; or the label on that bar.
fn band(
    pen: &Pen,
    viewport: &Viewport,
    (interval, note): (Interval, &str),
    (color, tint): (&str, f64),
    is_label: bool,
) {
    const TOP: f64 = 1.0;
    const LABEL_HEIGHT: f64 = 15.0;
    const WIDEST_OVERHANGING_LABEL: f64 = 320.0;
    let [left, right] =
        [interval.start, interval.end].map(|time| viewport.x_of(time).clamp(-4.0, viewport.width + 4.0));
    if right < 0.0 || left > viewport.width {
        return;
    }
    let middle = TOP + LABEL_HEIGHT / 2.0;
    if !is_label {
        pen.color(color, tint);
        pen.rect(left, middle, right - left, viewport.height);
        pen.color(color, 1.0);
        pen.rect(left, middle, right - left, pen.hairline());
        return [left, right].into_iter().for_each(|x| pen.rect(x, TOP + 3.0, pen.hairline(), viewport.height));
    }
    let length =
        if interval.duration() > 0 { duration(interval.duration() as f64) } else { exact_time(interval.start) };
    let label = if note.is_empty() { length } else { format!("{note} · {length}") };
    pen.color(color, 1.0);
    let width = (pen.text_width(&label) + 12.0).min((right - left).max(WIDEST_OVERHANGING_LABEL)).min(viewport.width);
    let x = (left.midpoint(right) - width / 2.0).min(viewport.width - width).max(0.0);
    pen.surface.rounded_rect((pen.snap(x), TOP), (width, LABEL_HEIGHT), 4.0);
    pen.color(&pen.theme.on_accent, 1.0);
    pen.fitted_text(&label, x + 6.0, middle - 0.5, width - 11.0);
}
