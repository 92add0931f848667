//! The merged flame graph.

mod captions;
pub mod paint;

use std::sync::Arc;

use api::{
    flame::{Flame, FlameRequest},
    query::AggregateQuery,
    trace::{Interval, Window},
    units::amount,
    waits::{FlameStyle, WaitFlame},
};
use leptos::{
    html::{Canvas, Div},
    prelude::*,
};
use view::{
    diff::percent,
    flame::{Toward, box_at, neighbour, path_to},
    panel::Panel,
    rows::title_of,
    state::WaitView,
};
use web_sys::{KeyboardEvent, MouseEvent, WheelEvent};

use self::{
    captions::{diff_legend, legend, time_ruler},
    paint::{FlamePicture, ROW_HEIGHT},
};
use crate::{
    actions::{
        navigate::{turn_wheel, zoom_to},
        scope::select_row,
    },
    features::common::{
        bar::{bar, invert_button},
        response::NOTHING_LEFT,
    },
    platform::dom::{self, px},
    state::{
        derived::{is_comparing, wait_query},
        resource::{OnNewRequest, QueryResource},
        stores::Stores,
        view::ViewSignals,
    },
    ui::{
        painting,
        pen::ThemeCache,
        widgets::{action, group, live, muted, placeholder, text_button},
    },
};

/// Rows are fetched this many at a time, as far down as the user scrolls.
const BLOCK: u32 = 64;

#[derive(Clone, Copy)]
struct Graph {
    stores: Stores,
    flame: Signal<Option<Arc<Flame>>>,
    scroller: NodeRef<Div>,
    size: Memo<(f64, f64)>,
    scroll: RwSignal<f64>,
    /// The id of a node.
    cursor: RwSignal<Option<u64>>,
}

impl Graph {
    fn under(self, (x, y): (f64, f64)) -> Option<usize> {
        box_at(&*self.flame.get()?, ((y + self.scroll.get()) / ROW_HEIGHT) as u32, (x / self.size.get().0) as f32)
    }

    fn at_cursor(self) -> Option<usize> {
        let id = self.cursor.get()?;
        self.flame.get()?.nodes.iter().position(|node| node.id == id)
    }

    fn point_at(self, index: Option<usize>) -> Option<()> {
        let flame = self.flame.get()?;
        let Some(node) = index.map(|index| flame.nodes[index]) else {
            self.cursor.set(None);
            self.stores.view.selected_row.set(None);
            return Some(());
        };
        self.cursor.set(Some(node.id));
        select_row(self.stores.view, &flame.row_keys[node.heading as usize]);
        let y = f64::from(node.depth) * ROW_HEIGHT;
        self.scroller.get()?.set_scroll_top(self.scroll.get().max(y + ROW_HEIGHT - self.size.get().1).min(y) as i32);
        Some(())
    }

    fn zoom_to_cursor(self) -> Option<()> {
        let (flame, index) = (self.flame.get()?, self.at_cursor()?);
        let (left, width) = (f64::from(flame.nodes[index].left), f64::from(flame.nodes[index].width));
        match timed_window(self.stores.view) {
            Some(window) => zoom_to(
                self.stores.session,
                self.stores.view,
                Interval { start: window.at(left) as i64, end: window.at(left + width) as i64 },
            ),
            None => self.stores.view.flame_zoom.set(path_to(&flame, index)),
        }
        Some(())
    }

    /// None if the key is not the graph's.
    fn press(self, key: &str) -> Option<()> {
        let toward = match key {
            "ArrowUp" => Toward::Parent,
            "ArrowDown" => Toward::Child,
            "ArrowLeft" => Toward::Left,
            "ArrowRight" => Toward::Right,
            "Enter" => return self.zoom_to_cursor(),
            "Escape" | "0" if !self.stores.view.flame_zoom.read().is_empty() => {
                self.stores.view.flame_zoom.set(Vec::new());
                return Some(());
            }
            _ => return None,
        };
        let (flame, from) = (self.flame.get()?, self.at_cursor());
        self.point_at(from.map_or(Some(0), |from| neighbour(&flame, from, toward).or(Some(from))))
    }

    /// The node at the cursor, for those who cannot see the canvas.
    fn spoken(self) -> Option<String> {
        let flame = self.flame.get()?;
        let node = flame.nodes[self.at_cursor()?];
        let [total, own] = [node.total, node.self_weight].map(|value| amount(value, flame.unit));
        Some(format!(
            "{}, {total}, self {own}, at depth {}",
            title_of(&flame.row_keys[node.heading as usize]),
            node.depth
        ))
    }

    fn tooltip(self, (x, y): (f64, f64)) -> Option<AnyView> {
        let (flame, (width, height)) = (self.flame.get()?, self.size.get());
        let node = flame.nodes[self.under((x, y))?];
        let (row_key, whole) = (&flame.row_keys[node.heading as usize], flame.nodes[0].total);
        let share = |value: f64| format!("{} ({:.1}%)", amount(value, flame.unit), 100.0 * value / whole);
        let from = |after: f64, before: f64| {
            let [before_text, after_text] = [before, after].map(|value| amount(value, flame.unit));
            format!("{before_text} → {after_text} {}", percent(after - before, before))
        };
        let [total, own] = match flame.is_compared {
            true => [from(node.total, node.baseline_total), from(node.self_weight, node.baseline_self_weight)],
            false => [node.total, node.self_weight].map(share),
        };
        let is_below = y < height - 110.0 || y < height / 2.0;
        let shift =
            format!("translate({}%, {})", -100.0 * x / width, if is_below { "20px" } else { "calc(-100% - 12px)" });
        let tooltip = view! {
            <div class="tooltip" role="tooltip" style:left=px(x) style:top=px(y) style:transform=shift>
                <p class="tooltip-name"><span>{title_of(row_key)}</span></p>
                <p class="tooltip-name muted"><span>{row_key.detail.clone()}</span></p>
                <p><strong>{total}</strong> <span class="muted">" self " {own}</span></p>
            </div>
        };
        Some(tooltip.into_any())
    }
}

/// The time that runs across the graph, if it is one in time order.
fn timed_window(view: ViewSignals) -> Option<Window> {
    (view.panel.get() == Panel::Waits && view.wait_view.get() == WaitView::InOrder).then(|| view.window.get())?
}

pub fn request(view: ViewSignals, width: f64, max_rows: u32) -> FlameRequest {
    let waits = wait_query(view).filter(|_| view.panel.get() == Panel::Waits).map(|waiter| {
        let (window, style) = (timed_window(view), view.flame_style.get());
        WaitFlame {
            waiter,
            style: FlameStyle { merges_threads: style.merges_threads && window.is_none(), ..style },
            window,
        }
    });
    FlameRequest {
        query: AggregateQuery {
            metrics: view.metrics.get().into_iter().take(1).collect(),
            ..view.aggregate_query(String::new())
        },
        is_inverted: view.is_inverted.get() && waits.is_none(),
        zoom: view.flame_zoom.get(),
        min_share: 1.0 / width.max(600.0),
        max_rows,
        search: view.search_query().map(|query| query.text).unwrap_or_default(),
        waits,
    }
}

pub fn flame_panel(stores: Stores, shown: Signal<bool>) -> AnyView {
    let (body, actions) = graph(stores, shown);
    let key =
        live(move || Vec::from_iter(is_comparing(stores.session, stores.view).then(|| diff_legend(stores.appearance))));
    vec![bar(stores, vec![invert_button(stores.view)], vec![key, actions]), body].into_any()
}

/// The graph that [`request`] asks for, and what goes in the bar above it.
pub fn graph(stores: Stores, shown: Signal<bool>) -> (AnyView, AnyView) {
    let (view, scroller, canvas, scroll) =
        (stores.view, NodeRef::<Div>::new(), NodeRef::<Canvas>::new(), RwSignal::new(0.0));
    let (size, pointer) = (dom::size_of(scroller), RwSignal::new(None));
    let pixel_ratio = dom::pixel_ratio(size);
    let answer = QueryResource::new(stores.session, OnNewRequest::Overtakes, move || {
        let max_rows = (((scroll.get() + size.get().1) / ROW_HEIGHT) as u32 + BLOCK / 2) / BLOCK * BLOCK + BLOCK;
        shown.get().then(|| request(stores.view, size.get().0, max_rows))
    });
    let flame = Memo::new_with_compare(
        move |_| answer.latest().and_then(|response| response.as_ref().clone().ok()).map(Arc::new),
        |_, _| true,
    );
    let graph = Graph { stores, flame: flame.into(), scroller, size, scroll, cursor: RwSignal::new(None) };
    let hovered = Memo::new(move |_| Some(flame.get()?.nodes[graph.under(pointer.get()?)?].id));
    let picture = move || {
        let cursor = graph.cursor.get().filter(|_| view.selected_row.read().is_some());
        let still = FlamePicture::still(stores, flame.get(), size.get());
        (
            FlamePicture { scroll: scroll.get(), cursor, hovered: hovered.get(), ..still },
            pixel_ratio.get(),
            stores.appearance.restyled.get(),
        )
    };
    let mut theme = ThemeCache::default();
    let is_painted = painting::keep_painted(picture, move |(picture, ratio, restyled)| {
        if let Some(canvas) = canvas.get_untracked().filter(|_| picture.flame.is_some() && picture.size.0 >= 1.0) {
            theme.paint(&canvas, *restyled, picture.size, *ratio, &mut |pen| picture.draw(pen));
        }
    });
    stores
        .session
        .drawn
        .update(|canvases| canvases.push(Signal::derive(move || answer.is_current() && is_painted.get())));

    let locate = move |event: &MouseEvent| canvas.get_untracked().map(|canvas| dom::position_in(&canvas, event));
    let on_key = move |event: KeyboardEvent| {
        if untrack(|| graph.press(&event.key())).is_some() {
            event.prevent_default();
            event.stop_propagation();
        }
    };
    let on_menu = move |event: MouseEvent| {
        // The graphs of waits go through no scope, which is all that the menu changes.
        let (flame, index) =
            untrack(|| flame.get().zip(graph.at_cursor()).filter(|_| view.panel.get() != Panel::Waits))?;
        stores.popups.offer_actions(&event, flame.row_keys[flame.nodes[index].heading as usize].clone());
        Some(())
    };
    let on_wheel = move |event: WheelEvent| {
        let anchor = locate(&event)?.0 / size.get_untracked().0;
        untrack(|| timed_window(stores.view))?;
        turn_wheel(stores.session, stores.view, &event, anchor, size.get_untracked().0);
        Some(())
    };
    let remark = Memo::new(move |_| match answer.latest().as_deref() {
        None => Some(answer.unavailable_reason()),
        Some(Err(error)) => Some(error.to_string()),
        Some(Ok(flame)) => (flame.rows < 2).then(|| NOTHING_LEFT.into()),
    });
    let surface = view! {
        <div
            class="flame"
            role="application"
            tabindex="0"
            aria-label="Flame graph"
            aria-busy=move || (!answer.is_current()).to_string()
            node_ref=scroller
            on:scroll=move |_| scroll.set(scroller.get_untracked().map_or(0, |element| element.scroll_top()).into())
            on:keydown=on_key
            on:wheel=move |event| _ = on_wheel(event)
            on:contextmenu=move |event| _ = on_menu(event)
        >
            <div style:height=move || px(f64::from(flame.get().map_or(0, |flame| flame.rows)) * ROW_HEIGHT)>
                <canvas
                    node_ref=canvas
                    style:cursor=move || if hovered.get().is_some() { "pointer" } else { "default" }
                    on:mousemove=move |event| pointer.set(locate(&event))
                    on:mouseleave=move |_| pointer.set(None)
                    on:mousedown=move |event| _ = untrack(|| graph.point_at(locate(&event).and_then(|at| graph.under(at))))
                    on:dblclick=move |_| _ = untrack(|| graph.zoom_to_cursor())
                />
            </div>
            <p class="spoken" aria-live="polite">{move || graph.spoken()}</p>
        </div>
    };
    let overlays = live(move || {
        remark.get().map(placeholder).into_iter().chain(pointer.get().and_then(|at| graph.tooltip(at))).collect()
    });
    let is_zoomed = Memo::new(move |_| flame.get().is_some_and(|flame| flame.zoom_depth > 0));
    let zoom_out = live(move || match is_zoomed.get() {
        true => {
            vec![text_button("Zoom out", "Show the whole graph (Esc)", action(move || view.flame_zoom.set(Vec::new())))]
        }
        false => {
            let more = if view.panel.get() == Panel::Waits { "" } else { ", right-click for more" };
            vec![group("wide-only", vec![muted(format!("Double-click to zoom{more}").into())])]
        }
    });
    let matched = Signal::derive(move || {
        let share = |flame: Arc<Flame>| {
            Some(format!("{:.1}% is in matches", 100.0 * flame.matched? / flame.nodes[0].total.max(f64::MIN_POSITIVE)))
        };
        flame.get().and_then(share).unwrap_or_default()
    });
    let body = group("panel-body flame-body", vec![surface.into_any(), overlays]);
    let ruler = live(move || {
        Vec::from_iter(
            timed_window(stores.view)
                .filter(|_| shown.get())
                .map(|window| time_ruler(stores.session, stores.view, window, size.get().0)),
        )
    });
    let is_timed = Memo::new(move |_| shown.get() && timed_window(stores.view).is_some());
    let body = view! { <div class="alternative" class:timed=is_timed><div>{legend(stores.appearance)}</div>{ruler}{body}</div> };
    let estimate = move || {
        let title = "The file has calls but no stacks. Each function's cost is shared among its callers in proportion, so this may show stacks that never ran.";
        stores
            .session
            .trace_info(|info| info.summary.has_estimated_stacks)
            .then(|| view! { <span class="estimate" title=title>"Estimated from calls"</span> })
    };
    (body.into_any(), vec![estimate.into_any(), muted(matched), zoom_out].into_any())
}
