//! The timeline with its names, for a picture. On the screen the names are DOM.

use std::sync::Arc;

use api::{
    query::Scope,
    scene::Scene,
    trace::{TraceInfo, TrackId, TrackKind, Window, group_label},
    units::extent,
};
use leptos::prelude::*;
use view::{
    layout::{Entry, Form},
    palette::Palette,
    svg::Svg,
    viewport::{RULER_HEIGHT, Viewport},
};

use crate::{
    features::timeline::{
        paint::picture::Picture,
        stage::{BUSY_THREADS, near_idle_title},
    },
    state::{derived::track_layout, stores::Stores},
    ui::pen::Pen,
};

pub struct Tracks {
    viewport: Viewport,
    names_width: f64,
    scene: Arc<Scene>,
    picture: Picture,
}

impl Tracks {
    pub async fn new(
        stores: Stores,
        window: Window,
        scope: Scope,
        width: f64,
        names_width: f64,
    ) -> Result<Self, String> {
        let (view, layout) = (stores.view, untrack(|| track_layout(stores.session, stores.view, stores.timeline)));
        let viewport = Viewport {
            width: width - names_width,
            height: RULER_HEIGHT + (layout.pinned.height() + layout.main.height()).min(MAX_HEIGHT),
            pixel_ratio: RATIO,
            window,
            layout,
            largest_pinned_share: 1.0,
            pinned_scroll: 0.0,
            main_scroll: view.main_scroll.get_untracked(),
        };
        let request = untrack(|| viewport.scene_request(view.to_prepare(scope), view.scene_options()));
        let scene = Arc::new(stores.session.answer(request).await?);
        let picture = untrack(|| Picture::new(stores, viewport.clone(), Some(scene.clone()), None));
        Ok(Self { viewport, names_width, scene, picture })
    }

    /// The ruler counts from `zero`.
    pub fn for_report(self, palette: Palette, zero: i64, is_only_page: bool) -> Self {
        Self { picture: self.picture.for_report(palette, zero, is_only_page), ..self }
    }

    pub fn height(&self) -> f64 {
        self.viewport.height
    }

    pub fn has_heat(&self) -> bool {
        let is_heat = |entry: &Entry| entry.track.is_some_and(|track| matches!(track.form, Form::Heat(_)));
        self.viewport.panes().iter().any(|pane| pane.entries().iter().any(is_heat))
    }

    pub fn export_warnings(&self) -> [Option<String>; 2] {
        let layout = &self.viewport.layout;
        [
            (layout.pinned.height() + layout.main.height() > MAX_HEIGHT).then(|| "not all tracks fit".into()),
            self.scene.arrows_sampled.then(|| "a sample of the arrows".into()),
        ]
    }

    pub fn draw(&self, svg: &Svg, pen: &Pen, trace_info: &TraceInfo) {
        let (Self { viewport, names_width, .. }, theme) = (self, pen.theme);
        svg.inset((*names_width, 0.0), (viewport.width, viewport.height), || {
            self.picture.draw(pen, &mut Default::default())
        });
        pen.color(&theme.surface, 1.0);
        pen.rect(0.0, 0.0, *names_width, viewport.height);
        pen.color(&theme.border, 1.0);
        pen.rect(names_width - 1.0, 0.0, 1.0, viewport.height);
        [0.0, RULER_HEIGHT - 1.0].into_iter().for_each(|y| pen.rect(0.0, y, names_width + viewport.width, 1.0));
        for pane in viewport.panes() {
            pen.clipped(pane.top, pane.height, || {
                pane.entries().iter().for_each(|entry| self.name(pen, entry, pane.y(entry.top), pane.top, trace_info));
            });
        }
    }

    fn name(&self, pen: &Pen, entry: &Entry, top: f64, least_top: f64, trace_info: &TraceInfo) {
        let (theme, group, whole_width) =
            (pen.theme, &trace_info.groups[entry.group], self.names_width + self.viewport.width);
        let file_infos = &trace_info.summary.file_infos;
        let group_name = group_label(file_infos, group.info_index, &group.name);
        let near_idle = near_idle_title(entry.near_idle.unwrap_or(0));
        let (name, detail, values) = match entry.track {
            None if entry.near_idle.is_some() => (&*near_idle, "", None),
            None => (&*group_name, &*group.detail, None),
            Some(placed) if placed.id == TrackId::BUSY_THREADS => {
                (BUSY_THREADS, "", Some((0.0, self.scene.max_busy.into())))
            }
            Some(placed) => {
                let track = &group.tracks[placed.position];
                let values = if let TrackKind::Counter { min, max } = track.kind { Some((min, max)) } else { None };
                (&*track.name, &*track.detail, values.filter(|_| placed.form == Form::Curve))
            }
        };
        let (left, right) = if entry.track.is_some() { (18.0, self.names_width - 6.0) } else { (8.0, whole_width) };
        if entry.track.is_none() {
            pen.color(&theme.muted, 0.16);
            pen.rect(0.0, top, whole_width, entry.height);
        }
        pen.color(&theme.border, 0.55);
        pen.rect(0.0, top + entry.height - pen.hairline(), self.names_width, pen.hairline());
        if entry.height >= 11.0 {
            let (middle, after) =
                (top.max(least_top) + (entry.height / 2.0).min(13.0), left + pen.text_width(name) + 6.0);
            pen.color(&theme.text, 1.0);
            pen.fitted_text(name, left, middle, right - left);
            pen.color(&theme.muted, 1.0);
            pen.fitted_text(detail, after, middle, right - after);
            values.inspect(|&(low, high)| pen.fitted_text(&extent(low, high), left, middle + 16.0, right - left));
        }
    }
}

/// Pixels of a PNG, and columns of slices, for each CSS pixel.
pub const RATIO: f64 = 2.0;
/// Twice this is within what every browser allows a canvas.
pub const MAX_HEIGHT: f64 = 4000.0;
