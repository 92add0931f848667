//! The timeline and the flame graph as files. They are painted as on the screen, but whole, and with names and a title.

use std::sync::Arc;

use api::{
    flame::FlameRequest,
    query::Scope,
    trace::{TraceInfo, Window},
    units::{counted, interval_text, named_amount},
};
use js_sys::{Array, Promise};
use leptos::prelude::*;
use view::{
    surface::{Point, affordable_ratio},
    svg::Svg,
};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, HtmlImageElement, Url};

use super::tracks::{MAX_HEIGHT, RATIO, Tracks};
use crate::{
    features::panels::flame::{
        self,
        paint::{FlamePicture, ROW_HEIGHT},
    },
    platform::{
        canvas::{context_of, new_canvas},
        dom,
    },
    state::{derived::uncounted_remark, session::NO_TRACE, stores::Stores, view::ViewSignals},
    ui::pen::{Pen, Theme},
};

#[derive(Clone, Copy, PartialEq)]
pub enum PictureKind {
    Timeline,
    Flame,
}
const MIN_WIDTH: f64 = 900.0;
const TITLE_HEIGHT: f64 = 26.0;
const NAMES_WIDTH: f64 = 200.0;

struct Page {
    name: String,
    theme: Theme,
    width: f64,
    /// The picture is cut off there.
    max_height: f64,
}

impl Page {
    /// `draw` has its origin under the title.
    fn with(&self, remark: &str, height: f64, draw: impl FnOnce(&Svg, &Pen)) -> (String, Point) {
        let height = height.min(self.max_height);
        let size = (self.width, TITLE_HEIGHT + height.ceil());
        let svg = Svg::new(size, &self.name, &self.theme.font);
        let pen = Pen::new(&svg, &self.theme, RATIO);
        pen.color(&self.theme.background, 1.0);
        pen.rect(0.0, 0.0, size.0, size.1);
        let remark_x = self.width - 8.0 - pen.text_width(remark).min(self.width * 0.7);
        pen.color(&self.theme.text, 1.0);
        pen.fitted_text(&self.name, 8.0, TITLE_HEIGHT / 2.0, remark_x - 24.0);
        pen.color(&self.theme.muted, 1.0);
        pen.fitted_text(remark, remark_x, TITLE_HEIGHT / 2.0, self.width - remark_x);
        svg.inset((0.0, TITLE_HEIGHT), (self.width, height), || draw(&svg, &pen));
        (svg.finish(), size)
    }
}

pub async fn file(stores: Stores, subject: PictureKind, is_png: bool, max_height: f64) -> Result<Blob, String> {
    let (trace, root) =
        stores.session.trace.get_untracked().zip(stores.elements.root.get_untracked()).ok_or(NO_TRACE)?;
    let page = Page {
        name: untrack(|| stores.session.export_title()).unwrap_or_default(),
        theme: Theme::of(&root),
        width: f64::from(root.client_width()).max(MIN_WIDTH),
        max_height,
    };
    let (svg, size) = match subject {
        PictureKind::Timeline => timeline_of(stores, &trace.trace_info, &page).await?,
        PictureKind::Flame => flame_of(stores, &page).await?,
    };
    as_file(svg, size, is_png).await
}

pub async fn as_file(svg: String, size: Point, is_png: bool) -> Result<Blob, String> {
    let svg = dom::blob(&Array::of1(&svg.into()), "image/svg+xml");
    if !is_png {
        return Ok(svg);
    }
    rasterized(&svg, size).await.ok_or("The browser could not make a PNG of this size. Save it as SVG.".into())
}

pub fn remarks(view: ViewSignals, others: impl IntoIterator<Item = Option<String>>) -> String {
    let Scope { filter, tracks, transforms, .. } = view.scope.get_untracked();
    let counts = [(tracks.len(), "checked track"), (transforms.len(), "transform")]
        .map(|(count, noun)| (count > 0).then(|| counted(count as u64, noun)));
    others
        .into_iter()
        .chain(counts)
        .chain([Some(filter).filter(|filter| !filter.is_empty())])
        .flatten()
        .collect::<Vec<_>>()
        .join(" · ")
}

async fn timeline_of(stores: Stores, trace_info: &TraceInfo, page: &Page) -> Result<(String, Point), String> {
    let (window, scope) = (stores.view.window.get_untracked(), stores.view.scope.get_untracked());
    let tracks = Tracks::new(stores, window.unwrap_or(Window::whole(0)), scope, page.width, NAMES_WIDTH).await?;
    let remark = remarks(stores.view, tracks.export_warnings());
    Ok(page.with(&remark, tracks.height(), |svg, pen| tracks.draw(svg, pen, trace_info)))
}

async fn flame_of(stores: Stores, page: &Page) -> Result<(String, Point), String> {
    let max_rows = (MAX_HEIGHT / ROW_HEIGHT) as u32;
    let request: FlameRequest = untrack(|| flame::request(stores.view, page.width, max_rows));
    let metric = request.query.metrics.first().filter(|_| request.waits.is_none()).cloned().unwrap_or_default();
    let idle = untrack(|| uncounted_remark(stores.session, stores.view)).filter(|_| request.waits.is_none());
    let graph = stores.session.answer(request).await?.map_err(|error| error.to_string())?;
    let total =
        graph.nodes.first().filter(|_| graph.rows > 1).ok_or("Nothing is left to draw in the flame graph.")?.total;
    let remark = remarks(
        stores.view,
        [
            Some(named_amount(total, graph.unit, &metric)),
            idle,
            stores.view.range.get_untracked().map(|interval| format!("from {}", interval_text(interval))),
            (graph.rows > max_rows).then(|| format!("the first {}", counted(max_rows.into(), "row"))),
        ],
    );
    let height = f64::from(graph.rows.min(max_rows)) * ROW_HEIGHT;
    let picture = untrack(|| FlamePicture::still(stores, Some(Arc::new(graph)), (page.width, height)));
    Ok(page.with(&remark, height, |_, pen| picture.draw(pen)))
}

async fn rasterized(svg: &Blob, (width, height): Point) -> Option<Blob> {
    let (image, url) = (HtmlImageElement::new().ok()?, Url::create_object_url_with_blob(svg).ok()?);
    image.set_src(&url);
    let decoded = JsFuture::from(image.decode()).await;
    _ = Url::revoke_object_url(&url);
    let canvas = decoded.ok().map(|_| new_canvas())?;
    let ratio = affordable_ratio(RATIO, (width, height));
    canvas.set_width((width * ratio) as u32);
    canvas.set_height((height * ratio) as u32);
    context_of(&canvas)?
        .draw_image_with_html_image_element_and_dw_and_dh(&image, 0.0, 0.0, width * ratio, height * ratio)
        .ok()?;
    let encoding = Promise::new(&mut |resolve, reject| {
        if canvas.to_blob(&resolve).is_err() {
            _ = reject.call0(&JsValue::UNDEFINED);
        }
    });
    JsFuture::from(encoding).await.ok()?.dyn_into().ok()
}
