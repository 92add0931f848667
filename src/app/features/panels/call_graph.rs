//! The heaviest functions as boxes, and the calls between them as arrows.

use api::{
    call_graph::{CallArrow, CallGraphLayout, CallGraphRequest, FunctionBox},
    query::{AggregateQuery, Function},
    units::{amount, counted},
};
use leptos::{html::Div, prelude::*};
use view::rows::shown_name;
use web_sys::KeyboardEvent;

use crate::{
    actions::scope::select_row,
    features::common::{
        bar::bar,
        response::{NOTHING_LEFT, unless_refused},
    },
    platform::dom,
    state::{
        resource::{OnNewRequest, QueryResource},
        stores::Stores,
    },
    ui::{
        names::abridged,
        widgets::{action, button, group, live, muted, placeholder, remark, select},
    },
};

const BOX_COUNTS: [u32; 4] = [12, 25, 50, 100];
/// Below this, text cannot be read, so the graph scrolls.
const MIN_SCALE: f64 = 0.7;

/// A curve that starts and ends at the outer points, and bends at the others.
fn path(points: &[[f32; 2]]) -> String {
    let [[x, y], bends @ .., [last_x, last_y]] = points else { return String::new() };
    let bend = |pair: &[[f32; 2]]| {
        format!(
            "Q{} {} {} {}",
            pair[0][0],
            pair[0][1],
            pair[0][0].midpoint(pair[1][0]),
            pair[0][1].midpoint(pair[1][1])
        )
    };
    format!("M{x} {y}{}L{last_x} {last_y}", points[1..].windows(2).take(bends.len()).map(bend).collect::<String>())
}

fn arrow(graph: &CallGraphLayout, arrow: &CallArrow) -> AnyView {
    let (share, [x, y]) = ((arrow.weight / graph.whole).clamp(0.0, 1.0), arrow.label_center);
    let [caller, callee] = [arrow.caller, arrow.callee].map(|place| &graph.boxes[place as usize].row_key.name);
    let weight = if arrow.weight.is_nan() { String::new() } else { amount(arrow.weight, graph.unit) };
    let title = format!("{caller} → {callee}{}: {weight}", if arrow.is_indirect { ", through others" } else { "" });
    view! {
        <g class="call" class:indirect=arrow.is_indirect>
            <title>{title}</title>
            <path d=path(&arrow.points) stroke-width=1.0 + 5.0 * share.max(0.0) marker-end="url(#call-arrowhead)" />
            <text x=x y=y + 4.0>{weight}</text>
        </g>
    }
    .into_any()
}

fn function_box(
    stores: Stores,
    graph: &CallGraphLayout,
    function: &FunctionBox,
    around: RwSignal<Option<Function>>,
) -> AnyView {
    let FunctionBox { row_key, label, self_weight, total, center: [x, y], size: [width, height] } = function.clone();
    let share = |weight: f64| 100.0 * weight / graph.whole;
    let [own, all] =
        [self_weight, total].map(|weight| format!("{} ({:.1}%)", amount(weight, graph.unit), share(weight)));
    let (spoken, figures) = (
        format!("{}, total {all}, self {own}", row_key.name),
        format!("total {:.1}% · self {:.1}%", share(total), share(self_weight)),
    );
    let (title, key) =
        (format!("{}\n{}\nTotal {all}\nSelf {own}", row_key.name, row_key.detail), StoredValue::new(row_key));
    let is_selected = move || {
        stores
            .view
            .selected_row
            .read()
            .as_ref()
            .is_some_and(|row| row.function.is_some() && row.function == key.read_value().function)
    };
    let select = move || select_row(stores.view, &key.read_value());
    let center = move || {
        // This box is about to be replaced.
        stores.elements.focus();
        around.set(key.read_value().function.clone());
    };
    let on_key = move |event: KeyboardEvent| {
        match &*event.key() {
            " " => select(),
            "Enter" => center(),
            _ => return,
        }
        event.prevent_default();
        event.stop_propagation();
    };
    view! {
        <g
            class="function"
            role="button"
            tabindex="0"
            aria-label=spoken
            aria-pressed=move || is_selected().to_string()
            style=("--heat", format!("{:.0}%", 6.0 * share(self_weight).clamp(0.0, 100.0).sqrt()))
            on:click=move |_| select()
            on:dblclick=move |_| center()
            on:keydown=on_key
            on:contextmenu=move |event| stores.popups.offer_actions(&event, key.get_value())
        >
            <title>{title}</title>
            <rect x=x - width / 2.0 y=y - height / 2.0 width=width height=height rx="5" />
            <text class="function-name" x=x y=y - 3.0>{shown_name(&label)}</text>
            <text x=x y=y + 12.0>{figures}</text>
        </g>
    }
    .into_any()
}

pub fn call_graph_panel(stores: Stores, shown: Signal<bool>) -> AnyView {
    let (view, scroller) = (stores.view, NodeRef::<Div>::new());
    let (around, max_boxes, size) =
        (RwSignal::new(None::<Function>), RwSignal::new(BOX_COUNTS[1]), dom::size_of(scroller));
    let answer = QueryResource::new(stores.session, OnNewRequest::Overtakes, move || {
        let query = || AggregateQuery {
            metrics: view.metrics.get().into_iter().take(1).collect(),
            ..view.aggregate_query(String::new())
        };
        shown.get().then(|| CallGraphRequest { query: query(), around: around.get(), max_boxes: max_boxes.get() })
    });
    let draw = move |graph: &CallGraphLayout| {
        if graph.boxes.is_empty() {
            return vec![placeholder(NOTHING_LEFT.into())];
        }
        let [width, height] = graph.size.map(f64::from);
        let scale = move || ((size.get().0 - 20.0) / width).clamp(MIN_SCALE, 1.0);
        let hottest = graph.boxes.iter().max_by(|a, b| a.self_weight.total_cmp(&b.self_weight));
        let [x, y] = hottest.map_or([0.0; 2], |function| function.center.map(f64::from));
        request_animation_frame(move || {
            let Some(element) = scroller.try_get_untracked().flatten() else { return };
            let (scale, (width, height)) = untrack(|| (scale(), size.get()));
            element.set_scroll_left((x * scale - width / 2.0) as i32);
            // Its callers are above it, so they get most of the room.
            element.set_scroll_top((y * scale - 0.8 * height) as i32);
        });
        let picture = view! {
            <svg viewBox=format!("0 0 {width} {height}") width=move || width * scale() role="group" aria-label="Call graph">
                <marker id="call-arrowhead" viewBox="0 0 8 8" refX="5" refY="4" markerWidth="11" markerHeight="11" markerUnits="userSpaceOnUse" orient="auto">
                    <path d="M0 0L8 4L0 8Z" />
                </marker>
                {graph.arrows.iter().map(|own| arrow(graph, own)).collect_view()}
                {graph.boxes.iter().map(|own| function_box(stores, graph, own, around)).collect_view()}
            </svg>
        };
        vec![picture.into_any()]
    };

    let options = BOX_COUNTS.map(|count| (count.to_string(), format!("Up to {count} functions")));
    let choose = Callback::new(move |count: String| _ = count.parse().map(|count| max_boxes.set(count)));
    let controls = vec![
        select(
            "Number of functions".into(),
            options.to_vec().into(),
            Signal::derive(move || max_boxes.get().to_string()),
            choose,
        ),
        live(move || match around.get() {
            Some(function) => vec![button(
                format!("Around {} ×", abridged(&function.name)).into(),
                "Show the whole graph",
                None,
                action(move || around.set(None)),
            )],
            None => vec![group("wide-only", vec![remark("Double-click a box to see what is around it")])],
        }),
    ];
    let tally = Signal::derive(move || {
        let of = |graph: &CallGraphLayout| {
            format!("{} of {}", graph.boxes.len(), counted(graph.functions.into(), "function"))
        };
        answer.latest().and_then(|graph| graph.as_ref().as_ref().ok().map(of)).unwrap_or_default()
    });
    let body = view! { <div class="panel-body call-graph" node_ref=scroller>{answer.view("call-graph-picture", move |graph| unless_refused(graph, draw))}</div> };
    vec![bar(stores, controls, vec![muted(tally)]), body.into_any()].into_any()
}
