//! A counter as steps, at most one a column. Each keeps its extremes, so no spike is lost.

use bytemuck::{Pod, Zeroable};

use super::window::Axis;
use crate::model::Counter;

/// Heights run from 0 at the bottom of the track to 1 at its top.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Step {
    pub x: f32,
    pub low: f32,
    pub high: f32,
    /// The height that holds until the next step, and its point.
    pub last: f32,
    pub index: u32,
    pub count: u32,
}

/// The height of zero, and the steps. The scale takes in all values, so it stays put while the view moves.
pub(super) fn steps(counter: &Counter, axis: &Axis) -> (f32, Vec<Step>) {
    let (points, all) = (&counter.points, counter.extremes());
    // Halved, since the distance between two finite floats can be infinite.
    let (bottom, top) = (all.min.min(0.0) / 2.0, all.max.max(0.0) / 2.0);
    // A value that barely changes would be a flat block if the scale began at zero.
    let spread = all.max / 2.0 - all.min / 2.0;
    let bottom = if spread > 0.0 && spread < top / 10.0 { all.min / 2.0 - spread / 5.0 } else { bottom };
    let height = |value: f64| if top > bottom { ((value / 2.0 - bottom) / (top - bottom)) as f32 } else { 0.0 };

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
