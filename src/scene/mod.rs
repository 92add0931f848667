//! A time window and a width in, a list of shapes out. Its length depends on the pixels, not on the events.

mod arrows;
mod axis;
mod counter;
mod derived;
mod slices;

use std::ops::Range;

use serde::{Deserialize, Serialize};

pub use self::{arrows::Arrow, counter::Step, slices::Shape};
use self::{axis::Axis, slices::Names};
use crate::{
    analysis::{Coloring, Matches, Scope, SearchQuery, Workload},
    model::{Color, Content, Flows, RowKind, Trace, TrackId, Window},
    store::plain,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SceneRequest {
    pub window: Window,
    /// In device pixels, as are all positions in a scene.
    pub width: f64,
    pub pixel_ratio: f64,
    /// The rows on screen.
    pub rows: Vec<(TrackId, Range<u32>)>,
    /// What does not match is dimmed.
    pub search: Option<SearchQuery>,
    /// So is what this leaves out.
    pub scope: Option<Scope>,
    pub showing: Showing,
    pub derived: Derived,
}

/// What is worked out from the whole trace, and added to a scene once it is made.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Derived {
    pub coloring: Coloring,
    /// If the track of busy threads is shown, or threads are strips of a heat map.
    pub workload: Option<Workload>,
    pub has_thread_heat: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Showing {
    pub all_arrows: bool,
    pub hides_idle: bool,
    /// Arrows go round the threads that the summary view with this many parts hides.
    pub summary: Option<u32>,
}

/// It reaches a little past both ends of the window, so that it can be drawn again while the next is made.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scene {
    pub request: SceneRequest,
    pub rows: Vec<RowScene>,
    pub names: Vec<String>,
    pub arrows: Vec<Arrow>,
    /// There were too many to draw, and these are a sample.
    pub arrows_sampled: bool,
    /// The value at the top of the track of busy threads.
    pub most_busy: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RowScene {
    pub track: TrackId,
    pub row: u32,
    pub figure: Figure,
    /// It is the first of a thread's rows for slices that do not nest in those above.
    pub starts_extra_rows: bool,
}

/// From left to right.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Figure {
    Slices(#[serde(with = "plain")] Vec<Shape>),
    Instants(#[serde(with = "plain")] Vec<Shape>),
    /// `zero` is the height of the value 0, from 0 at the bottom to 1 at the top.
    Counter {
        color: Color,
        zero: f32,
        #[serde(with = "plain")]
        steps: Vec<Step>,
    },
}

impl Scene {
    /// `lit` holds the matches of the request's search, and what its scope keeps.
    pub fn new(trace: &Trace, request: SceneRequest, lit: [Option<&Matches>; 2]) -> Self {
        let (mut rows, mut names) = (Vec::new(), Names::default());
        for (id, track, wanted) in request.rows.iter().filter_map(|(id, rows)| Some((*id, trace.track(*id)?, rows))) {
            let axis = Axis::new(&request, trace.origin(id.file));
            if let Some(counter) = track.counter() {
                let (zero, steps) = counter::steps(counter, &axis);
                rows.push(RowScene {
                    track: id,
                    row: 0,
                    starts_extra_rows: false,
                    figure: Figure::Counter { color: track.counter_color(), zero, steps },
                });
            }
            let mut outermost = (0..).zip(track.rows()).filter(|(_, row)| row.kind == RowKind::Slices { depth: 0 });
            let first_extra =
                outermost.nth(1).map(|(number, _)| number).filter(|_| matches!(track.content, Content::Thread(_)));
            for (number, row) in wanted.clone().filter_map(|number| Some((number, track.rows().get(number as usize)?)))
            {
                // No scope is applied to a resource, which is in no sum.
                let lit = [lit[0], lit[1].filter(|_| track.resource().is_none())];
                let lit = lit.map(|matches| matches.map(|matches| matches.in_row(id, number)));
                let mut shapes = slices::shapes(row, &axis, lit, (id.file, &trace.file(id).frame_table), &mut names);
                if request.showing.hides_idle {
                    shapes.retain(|shape| !shape.is_idle());
                }
                let figure =
                    if row.kind == RowKind::Instants { Figure::Instants(shapes) } else { Figure::Slices(shapes) };
                rows.push(RowScene { track: id, row: number, figure, starts_extra_rows: first_extra == Some(number) });
            }
        }
        let mut scene =
            Self { request, rows, names: names.into_list(), arrows: Vec::new(), arrows_sampled: false, most_busy: 0 };
        if scene.request.showing.summary.is_none() {
            scene.add_arrows(trace, &mut trace.files().map(|(_, file)| &file.flows));
        }
        scene
    }

    /// `flows` has those of each file. It is for the caller to add those of a summary.
    pub(crate) fn add_arrows(&mut self, trace: &Trace, flows: &mut dyn Iterator<Item = &Flows>) {
        if self.request.showing.all_arrows {
            (self.arrows, self.arrows_sampled) = arrows::in_view(trace, flows, &self.request);
        }
    }

    pub fn row(&self, track: TrackId, row: u32) -> Option<&RowScene> {
        self.rows.iter().find(|it| (it.track, it.row) == (track, row))
    }
}
