//! The canvas as it is at one moment: where a time or a row lies on it, and what lies under a point.
//! Lengths are CSS pixels from its top left corner.

use std::{ops::Range, sync::Arc};

use api::{
    scene::{PrepareRequest, RowContent, Scene, SceneOptions, SceneRequest, Shape, Step},
    trace::{Color, EventId, TrackId, Window},
};

use crate::{
    layout::{Entry, Form, Layout, List},
    raster::{INSTANT_RADIUS, Transform},
};

pub const RULER_HEIGHT: f64 = 30.0;
/// Room for what happens at the trace's very first and last moments, and for a scroll bar.
pub const LEFT_MARGIN: f64 = 8.0;
pub const RIGHT_MARGIN: f64 = 20.0;
/// How far from a narrow slice the pointer may be.
const REACH: f64 = 3.0;

#[derive(Clone, Debug)]
pub struct Viewport {
    pub width: f64,
    pub height: f64,
    pub pixel_ratio: f64,
    pub window: Window,
    pub layout: Arc<Layout>,
    /// Of the height, if there are other tracks.
    pub largest_pinned_share: f64,
    pub pinned_scroll: f64,
    pub main_scroll: f64,
}

/// A list, and the part of the canvas that it scrolls in.
pub struct Pane<'a> {
    list: &'a List,
    pub top: f64,
    pub height: f64,
    pub scroll: f64,
}

impl<'a> Pane<'a> {
    pub fn shown(&self) -> Range<f64> {
        self.scroll..self.scroll + self.height
    }

    pub fn max_scroll(&self) -> f64 {
        (self.list.height() - self.height).max(0.0)
    }

    pub fn entries(&self) -> &'a [Entry] {
        if self.height > 0.0 { self.list.between(self.shown()) } else { &[] }
    }

    /// From a height in the list to one on the canvas.
    pub fn y(&self, in_list: f64) -> f64 {
        self.top + in_list - self.scroll
    }

    /// The top on the canvas and the height of a row, in view or not.
    pub fn place_of(&self, track: TrackId, row: u32) -> Option<(f64, f64)> {
        self.list.place_of(track, row).map(|(top, height)| (self.y(top), height))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    pub id: EventId,
    /// How many events share its place on screen.
    pub count: u32,
    /// That of a slice or an instant, as it is drawn.
    pub color: Option<Color>,
    /// If it is on a curve that is worked out, and so on no event, the height there.
    pub level: Option<f32>,
}

impl Viewport {
    pub fn plot_width(&self) -> f64 {
        (self.width - LEFT_MARGIN - RIGHT_MARGIN).max(1.0)
    }

    pub fn x_of(&self, time: i64) -> f64 {
        // Far enough out to keep an arrow's direction, near enough for the canvas to draw it.
        (LEFT_MARGIN + self.window.fraction_of(time as f64) * self.plot_width()).clamp(-1e5, 1e5)
    }

    pub fn fraction_at(&self, x: f64) -> f64 {
        (x - LEFT_MARGIN) / self.plot_width()
    }

    pub fn time_at(&self, x: f64) -> i64 {
        self.window.at(self.fraction_at(x)).round() as i64
    }

    /// The pinned tracks, then the rest.
    pub fn panes(&self) -> [Pane<'_>; 2] {
        let room = (self.height - RULER_HEIGHT).max(0.0);
        let share = if self.layout.main.height() > 0.0 { self.largest_pinned_share } else { 1.0 };
        let pinned = self.layout.pinned.height().min((room * share).floor());
        [
            (&self.layout.pinned, RULER_HEIGHT, pinned, self.pinned_scroll),
            (&self.layout.main, RULER_HEIGHT + pinned, room - pinned, self.main_scroll),
        ]
        .map(|(list, top, height, scroll)| Pane {
            list,
            top,
            height,
            scroll: scroll.min(list.height() - height).max(0.0),
        })
    }

    pub fn scene_request(
        &self,
        PrepareRequest { search, scope, derived }: PrepareRequest,
        scene_options: SceneOptions,
    ) -> SceneRequest {
        // Rows just out of view are included, so that scrolling finds them ready.
        const SPARE: f64 = 72.0;
        let mut rows = Vec::new();
        for pane in self.panes().iter().filter(|pane| pane.height > 0.0) {
            let heights = pane.scroll - SPARE..pane.scroll + pane.height + SPARE;
            let entries = pane.list.between(heights.clone()).iter();
            rows.extend(entries.filter_map(|entry| Some((entry.track?.id, entry.rows_between(heights.clone())))));
        }
        let Self { window, pixel_ratio, .. } = *self;
        SceneRequest {
            window,
            width: self.plot_width() * pixel_ratio,
            pixel_ratio,
            rows,
            search,
            scope,
            scene_options,
            derived,
        }
    }

    /// To the canvas's device pixels.
    pub fn transform(&self, scene: &Scene) -> Transform {
        let (made_for, width) = (&scene.request, self.plot_width() * self.pixel_ratio);
        Transform {
            scale: made_for.window.span() / self.window.span() * width / made_for.width,
            offset: LEFT_MARGIN * self.pixel_ratio + self.window.fraction_of(made_for.window.start) * width,
        }
    }

    pub(crate) fn entry_at(&self, y: f64) -> Option<(Entry, f64)> {
        let pane = self.panes().into_iter().find(|pane| (pane.top..pane.top + pane.height).contains(&y))?;
        let in_list = y - pane.top + pane.scroll;
        Some((*pane.list.between(in_list..in_list + 0.01).first()?, in_list))
    }

    pub fn hit(&self, scene: &Scene, x: f64, y: f64) -> Option<Hit> {
        let (entry, in_list) = self.entry_at(y)?;
        let (track, row) = (entry.track?, entry.track?.row_at(in_list - entry.top));
        let under_marks =
            || self.hit_in_row(scene, x, track.id, 1).filter(|_| track.form == Form::MarkedRows && row == 0);
        self.hit_in_row(scene, x, track.id, row).or_else(under_marks)
    }

    fn hit_in_row(&self, scene: &Scene, x: f64, track: TrackId, row: u32) -> Option<Hit> {
        let transform = self.transform(scene);
        let on_canvas = |scene_x: f32| transform.apply(scene_x) / self.pixel_ratio;
        let nearest = |shapes: &[Shape], reach: f64| {
            let distance = |shape: &Shape| (on_canvas(shape.left) - x).max(x - on_canvas(shape.right)).max(0.0);
            let nearest = shapes
                .iter()
                .filter(|shape| distance(shape) <= reach)
                .min_by(|a, b| distance(a).total_cmp(&distance(b)));
            nearest.map(|shape| (shape.index, shape.count, Some(shape.color), None))
        };
        let (index, count, color, level) = match &scene.row(track, row)?.figure {
            RowContent::Slices(shapes) => nearest(shapes, REACH)?,
            RowContent::Instants(shapes) => nearest(shapes, INSTANT_RADIUS + 1.0)?,
            RowContent::Counter { steps, .. } => {
                let step =
                    steps.iter().rfind(|step| on_canvas(step.x) <= x + 0.5).filter(|step| !step.last.is_nan())?;
                (step.index, step.count, None, (step.index == Step::DERIVED).then_some(step.last))
            }
        };
        Some(Hit { id: EventId { track, row, index }, count, color, level })
    }
}
