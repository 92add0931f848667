//! Adds to a finished scene what is worked out from the whole trace.

use super::{Figure, RowScene, Scene, axis::Axis, counter};
use crate::{
    analysis::{Analyzer, Colored, Coloring, Workload},
    model::{Color, TrackId},
};

impl Scene {
    pub async fn recolor(&mut self, analyzer: &Analyzer, coloring: &Coloring) {
        let rows = self.rows.iter_mut().filter_map(|RowScene { track, row, figure, .. }| {
            let Figure::Slices(shapes) = figure else { return None };
            Some(Colored {
                track: *track,
                row: *row,
                slices: shapes.iter_mut().map(|shape| (shape.index, &mut shape.color)).collect(),
            })
        });
        analyzer.recolor_rows(&mut rows.collect::<Vec<_>>(), coloring).await;
    }

    /// Each becomes the only row of its track.
    pub async fn add_curves(&mut self, analyzer: &Analyzer, workload: &Workload) {
        let is_wanted = |track: &TrackId| *track == TrackId::BUSY_THREADS || self.request.derived.has_thread_heat;
        let tracks = self.request.rows.iter().map(|it| it.0).filter(is_wanted).collect();
        let add = |track, area_until: &dyn Fn(i64) -> i64, top| {
            let steps = counter::means(&Axis::new(&self.request, 0), area_until, top);
            let figure = Figure::Counter { color: Color::GREEN, zero: 0.0, steps };
            self.rows.retain(|row| row.track != track);
            self.rows.push(RowScene { track, row: 0, figure, starts_extra_rows: false });
            self.most_busy = if track == TrackId::BUSY_THREADS { top } else { self.most_busy };
        };
        analyzer.each_curve(workload, tracks, add).await;
    }
}
