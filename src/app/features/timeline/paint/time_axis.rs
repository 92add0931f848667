//! What runs across all tracks: the ruler with its grid, the marks and the selected range.

use std::ops::Range;

use api::{
    trace::Window,
    units::{duration, exact_time},
};
use view::{
    ruler::{Clock, ruler},
    viewport::{RULER_HEIGHT, Viewport},
};

use super::picture::Picture;
use crate::ui::pen::Pen;

const TOP: f64 = 1.0;
const LABEL_HEIGHT: f64 = 15.0;

pub fn grid_and_ruler(pen: &Pen, viewport: &Viewport, clock: Option<Clock>, zero: i64) {
    let window = Window { start: viewport.window.start - zero as f64, end: viewport.window.end - zero as f64 };
    let mut ruler = ruler(window, viewport.plot_width(), clock);
    ruler.ticks.iter_mut().for_each(|tick| tick.0 += zero);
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

pub fn marks_and_range(pen: &Pen, picture: &Picture) {
    // The range goes first, for the best place for its label, and stands for any mark that is on it.
    let note_on = |range| picture.marks.iter().find(|mark| mark.interval == range).map_or("", |mark| &mark.note);
    let marks = picture.marks.iter().filter(|mark| picture.range != Some(mark.interval));
    let marks = marks.map(|mark| (mark.interval, &*mark.note, &pen.theme.mark, if mark.kept { 0.07 } else { 0.0 }));
    let range = picture.range.map(|range| {
        let is_marked = picture.marks.iter().any(|mark| mark.interval == range);
        (range, note_on(range), if is_marked { &pen.theme.mark } else { &pen.theme.accent }, 0.11)
    });
    let bands = range.into_iter().chain(marks);
    let viewport = &picture.viewport;
    let placed = bands.filter_map(|(interval, note, color, tint)| {
        let edges = [interval.start, interval.end].map(|time| viewport.x_of(time).clamp(-4.0, viewport.width + 4.0));
        (edges[1] >= 0.0 && edges[0] <= viewport.width).then_some((interval, note, color, tint, edges))
    });
    placed.clone().for_each(|(_, _, color, tint, edges)| band(pen, viewport, edges, color, tint));
    let mut taken = Vec::new();
    for (interval, note, color, _, edges) in placed {
        let length =
            if interval.duration() > 0 { duration(interval.duration() as f64) } else { exact_time(interval.start) };
        let text = if note.is_empty() { length } else { format!("{note} · {length}") };
        label(pen, viewport, edges, &text, color, &mut taken);
    }
}

/// Two lines down the canvas with a tint between them, joined in the ruler by a bar.
fn band(pen: &Pen, viewport: &Viewport, [left, right]: [f64; 2], color: &str, tint: f64) {
    let middle = TOP + LABEL_HEIGHT / 2.0;
    pen.color(color, tint);
    pen.rect(left, middle, right - left, viewport.height);
    pen.color(color, 1.0);
    pen.rect(left, middle, right - left, pen.hairline());
    [left, right].into_iter().for_each(|x| pen.rect(x, TOP + 3.0, pen.hairline(), viewport.height));
}

/// It goes on the bar, or in the first line below that is free. `taken` holds the line and the extent of each before it.
fn label(
    pen: &Pen,
    viewport: &Viewport,
    [left, right]: [f64; 2],
    text: &str,
    color: &str,
    taken: &mut Vec<(u8, Range<f64>)>,
) {
    const MAX_OVERHANG_WIDTH: f64 = 420.0;
    const LINES: u8 = 4;
    let width = (pen.text_width(text) + 12.0).min((right - left).max(MAX_OVERHANG_WIDTH)).min(viewport.width);
    let x = (left.midpoint(right) - width / 2.0).min(viewport.width - width).max(0.0);
    let is_free = |line: &u8| taken.iter().all(|(at, range)| at != line || range.end < x || x + width < range.start);
    let Some(line) = (0..LINES).find(is_free) else { return };
    taken.push((line, x..x + width));
    let top = TOP + f64::from(line) * (LABEL_HEIGHT + 1.0);
    pen.color(color, 1.0);
    pen.surface.rounded_rect((pen.snap(x), top), (width, LABEL_HEIGHT), 4.0);
    pen.color(&pen.theme.on_accent, 1.0);
    pen.fitted_text(text, x + 6.0, top + LABEL_HEIGHT / 2.0 - 0.5, width - 11.0);
}
