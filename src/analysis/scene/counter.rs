//! A counter as steps, at most one a column. Each keeps its extremes, so no spike is lost.

use api::scene::Step;
use model::{Counter, Style};

use super::axis::Axis;

/// The mean height in each column, from the area under the curve up to a time.
pub(crate) fn means(axis: &Axis, area_until: &dyn Fn(i64) -> i64, top: u32) -> Vec<Step> {
    let (mut steps, mut start) = (Vec::<Step>::new(), axis.covered.start.max(0));
    while start < axis.covered.end {
        let end = axis.column(start, 1.0).1;
        let area = area_until(end).wrapping_sub(area_until(start));
        let mean = (area as f64 / (end - start) as f64 / f64::from(top.max(1))) as f32;
        if steps.last().is_none_or(|step| step.last != mean) {
            steps.push(Step { x: axis.x(start), low: mean, high: mean, last: mean, index: Step::DERIVED, count: 1 });
        }
        start = end;
    }
    steps
}

/// The height of zero, and the steps. The scale takes in all values, so it stays put while the view moves.
pub(crate) fn steps(counter: &Counter, axis: &Axis) -> (f32, Vec<Step>) {
    let (points, all) = (&counter.points, counter.extremes());
    // Halved, since the distance between two finite floats can be infinite.
    let (bottom, top) = (all.min.min(0.0) / 2.0, all.max.max(0.0) / 2.0);
    // A value that barely changes would be a flat block if the scale began at zero.
    let spread = all.max / 2.0 - all.min / 2.0;
    let is_level = spread > 0.0 && (spread < top / 10.0 || counter.look.style == Style::Level);
    let (bottom, top) = match counter.look.style {
        Style::Share => (0.0, 0.5),
        _ if is_level => (all.min / 2.0 - spread / 5.0, top),
        _ => (bottom, top),
    };
    let height = |value: f64| (if top > bottom { (value / 2.0 - bottom) / (top - bottom) } else { 0.0 * value }) as f32;

    let mut steps = Vec::new();
    let mut first = points.partition_point(0, |point| point.time < axis.covered.start).saturating_sub(1);
    while let Some(point) = points.get(first).filter(|point| point.time <= axis.covered.end) {
        let (_, next_column) = axis.column(point.time, 1.0);
        let end = points.partition_point(first + 1, |point| point.time < next_column);
        let extremes = counter.extremes_of(first..end);
        steps.push(Step {
            x: axis.x(point.time),
            low: height(extremes.min),
            high: height(extremes.max),
            last: height(points.at(end - 1).value),
            index: end as u32 - 1,
            count: (end - first) as u32,
        });
        first = end;
    }
    (height(0.0), steps)
}
