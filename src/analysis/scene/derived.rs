//! Adds to a finished scene what is worked out from the whole trace.

use api::{
    legend::Coloring,
    parallelism::WorkDefinition,
    scene::{RowContent, RowScene, Scene},
    trace::{Color, TrackId},
};

use super::{
    axis::Axis,
    colors::{Colored, recolor_rows},
    counter,
};
use crate::{context::Context, parallelism::each_curve};

pub async fn recolor_scene(scene: &mut Scene, context: &Context, coloring: &Coloring) {
    let rows = scene.rows.iter_mut().filter_map(|RowScene { track, row, figure, .. }| {
        let RowContent::Slices(shapes) = figure else { return None };
        Some(Colored {
            track: *track,
            row: *row,
            slices: shapes.iter_mut().map(|shape| (shape.index, &mut shape.color)).collect(),
        })
    });
    recolor_rows(context, &mut rows.collect::<Vec<_>>(), coloring).await;
}

/// Each becomes the only row of its track.
pub async fn add_curves(scene: &mut Scene, context: &Context, workload: &WorkDefinition) {
    let is_wanted = |track: &TrackId| *track == TrackId::BUSY_THREADS || scene.request.derived.has_thread_heat;
    let tracks = scene.request.rows.iter().map(|&(track, _)| track).filter(is_wanted).collect();
    let add = |track, area_until: &dyn Fn(i64) -> i64, top| {
        let steps = counter::means(&Axis::new(&scene.request, 0), area_until, top);
        let figure = RowContent::Counter { color: Color::GREEN, zero: 0.0, steps };
        scene.rows.retain(|row| row.track != track);
        scene.rows.push(RowScene { track, row: 0, figure, starts_extra_rows: false });
        scene.max_busy = if track == TrackId::BUSY_THREADS { top } else { scene.max_busy };
    };
    each_curve(context, workload, tracks, add).await;
}
