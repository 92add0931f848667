//! Paints the canvas, at most once a frame, from whatever scene is at hand.

mod arrows;
mod time_axis;
mod tracks;

use std::sync::Arc;

use leptos::prelude::*;
use spanloom::{
    analysis::Details,
    model::Interval,
    scene::Scene,
    view::{
        palette::Palette,
        viewport::{Hit, Viewport},
    },
};
use web_sys::HtmlCanvasElement;

use self::tracks::Scratch;
use super::Stage;
use crate::{
    dom, frames,
    pen::{Pen, ThemeCache},
    state::Mark,
};

/// All that one frame shows.
struct Picture {
    viewport: Viewport,
    scene: Option<Arc<Scene>>,
    palette: Palette,
    selection: Option<Arc<Details>>,
    hovered: Option<Hit>,
    range: Option<Interval>,
    marks: Vec<Mark>,
}

#[derive(Default)]
struct Painter {
    theme: ThemeCache,
    scratch: Option<Scratch>,
}

impl Painter {
    fn paint(&mut self, canvas: &HtmlCanvasElement, picture: &Picture) -> Option<()> {
        let viewport = &picture.viewport;
        // Until a new trace has a scene, the old pixels are less jarring than none.
        let scene = picture.scene.as_ref().filter(|_| viewport.width >= 1.0 && viewport.height >= 1.0)?;
        let theme = self.theme.get(canvas, &picture.palette);
        let context =
            dom::prepare_canvas(canvas, (viewport.width, viewport.height), viewport.pixel_ratio, &theme.background)?;
        let pen = Pen::new(context, theme, viewport.pixel_ratio);

        time_axis::grid_and_ruler(&pen, viewport);
        tracks::paint(&pen, picture, scene, self.scratch.get_or_insert_with(Scratch::new));
        arrows::paint(&pen, picture, scene);
        time_axis::marks_and_range(&pen, picture);
        Some(())
    }
}

/// Returns whether the canvas shows exactly what the state asks for.
pub(super) fn keep_painted(stage: Stage, hovered: Memo<Option<Hit>>) -> Signal<bool> {
    let (viewer, view) = (stage.viewer, stage.viewer.view);
    let picture = move || Picture {
        viewport: stage.viewport.get(),
        scene: stage.scene.latest(),
        palette: viewer.palette.get(),
        selection: view.selection.get(),
        hovered: hovered.get(),
        range: view.range.get(),
        marks: view.marks.get(),
    };
    let mut painter = Painter::default();
    let is_painted = frames::keep_painted(picture, move |picture| {
        stage.canvas.get_untracked().and_then(|canvas| painter.paint(&canvas, picture));
    });
    Signal::derive(move || stage.scene.is_current() && is_painted.get())
}
