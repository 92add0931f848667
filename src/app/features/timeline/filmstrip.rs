//! A page's screenshots, each above the time at which the page looked so.

use api::events::ScreenshotsRequest;
use leptos::prelude::*;
use view::viewport::{LEFT_MARGIN, RIGHT_MARGIN, Viewport};

use crate::{
    state::{
        resource::{OnNewRequest, QueryResource},
        stores::Stores,
    },
    ui::widgets::{group, live, remark},
};

/// In CSS pixels.
const CELL_WIDTH: f64 = 76.0;

pub fn image(jpeg: &str) -> AnyView {
    view! { <img class="screenshot" alt="Screenshot of the page" src=format!("data:image/jpeg;base64,{jpeg}") /> }
        .into_any()
}

pub fn filmstrip(stores: Stores, viewport: Signal<Viewport>) -> AnyView {
    let has_any =
        move || stores.session.is_ready() && stores.session.trace_info(|info| !info.summary.screenshots.is_empty());
    // A cell has the last screenshot before its middle.
    let answer = QueryResource::new(stores.session, OnNewRequest::Waits, move || {
        let viewport = has_any().then(|| viewport.get())?;
        let cells = (viewport.plot_width() / CELL_WIDTH).max(1.0) as u32;
        let middles = (0..cells).map(|cell| viewport.window.at((f64::from(cell) + 0.5) / f64::from(cells)) as i64);
        Some(ScreenshotsRequest(stores.session.trace_info(|info| {
            middles
                .map(|middle| (info.summary.screenshots.partition_point(|&time| time <= middle) as u32).wrapping_sub(1))
                .collect()
        })))
    });
    let cell = |jpeg: &String| group("film-cell", Vec::from_iter((!jpeg.is_empty()).then(|| image(jpeg))));
    let cells = move || answer.latest().iter().flat_map(|all| all.iter().map(cell)).collect();
    let strip = move || {
        let margin = format!("0 {RIGHT_MARGIN}px 0 {LEFT_MARGIN}px");
        let cells = view! { <div class="film-cells" style:margin=margin>{live(cells)}</div> };
        group("filmstrip", vec![group("corner", vec![remark("Screenshots")]), cells.into_any()])
    };
    let is_shown = Memo::new(move |_| has_any());
    live(move || Vec::from_iter(is_shown.get().then(strip)))
}
