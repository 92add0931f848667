//! A distributed trace's endpoints, how long their requests take, and the list of those.

use api::{
    histogram::{Bin, Distribution},
    requests::{LatencyRequest, RequestFilter},
    table::{Column, SortOrder, TableKind, TableRow},
    units::{counted, duration},
};
use leptos::prelude::*;
use view::panel::Panel;

use crate::{
    actions::panels::go_to_panel,
    features::common::{
        breadcrumbs::crumbs,
        list::{List, RowAction},
    },
    state::{
        resource::{OnNewRequest, QueryResource},
        stores::Stores,
        view::ViewSignals,
    },
    ui::widgets::{action, checkbox, group, live, muted, remark, text_button},
};

const DURATION: Column = Column::Other(1);
const P99: Column = Column::Other(4);

/// A bar narrows the list to its requests, and pressing it again widens that.
fn histogram(view: ViewSignals, Distribution { stats, bins, .. }: &Distribution) -> Vec<AnyView> {
    let Some([_, shortest, median, _, longest]) = stats.map(|stats| stats.figures) else { return Vec::new() };
    let fullest = bins.iter().map(|bin| bin.count).max().unwrap_or(1) as f64;
    let bar = |&Bin { count, extremes, .. }: &Bin| {
        let label = format!("{}, {} to {}", counted(count, "request"), duration(extremes.0), duration(extremes.1));
        let is_chosen = move || view.request_filter.read().durations == Some(extremes);
        let choose = move |_| {
            view.request_filter
                .update(|filter| filter.durations = Some(extremes).filter(|&own| filter.durations != Some(own)))
        };
        // The square root keeps a few outliers visible beside the bulk.
        let height = format!("{:.1}%", 100.0 * (count as f64 / fullest).sqrt());
        view! { <button title=label.clone() aria-label=label aria-pressed=move || is_chosen().to_string() disabled=count == 0 on:click=choose><span style:height=height /></button> }.into_any()
    };
    let axis = [duration(shortest), format!("median {}, on a log scale", duration(median)), duration(longest)];
    vec![group("bins", bins.iter().map(bar).collect()), group("axis", axis.map(|text| remark(&text)).into())]
}

fn list(
    stores: Stores,
    shown: Signal<bool>,
    order: Column,
    kind: impl Fn() -> TableKind + Send + Sync + 'static,
) -> List {
    let columns = || (0..6).map(Column::Other).chain([Column::Start]).collect();
    let subject =
        Signal::derive(move || shown.get().then(|| (stores.view.aggregate_query(String::new()), kind(), columns())));
    List::new(stores, RwSignal::new(SortOrder::largest(order)), subject)
}

pub fn requests_panel(stores: Stores, shown: Signal<bool>) -> AnyView {
    let (view, filter) = (stores.view, stores.view.request_filter);
    let endpoints = list(stores, shown, P99, || TableKind::Endpoints);
    let requests = list(stores, shown, DURATION, move || TableKind::Requests(filter.get()));
    let latencies = QueryResource::new(stores.session, OnNewRequest::Overtakes, move || {
        shown.get().then(|| {
            filter.with(|&RequestFilter { endpoint, has_errors, .. }| LatencyRequest {
                scope: view.scope(),
                endpoint,
                has_errors,
            })
        })
    });
    let choose_endpoint = move |(_, line): (RowAction, TableRow)| {
        filter.update(|filter| (filter.endpoint, filter.durations) = (Some(line.row_key.id), None));
    };
    // The arrow keys only move through the list.
    let (is_pressed, is_comparing) = (StoredValue::new(false), RwSignal::new(false));
    let open = move |(row_action, line): (RowAction, TableRow)| {
        if row_action == RowAction::Enter || is_pressed.get_value() {
            let first = view.requests.get_untracked().first().copied().filter(|_| is_comparing.get_untracked());
            view.requests.set(first.into_iter().chain([line.row_key.id as u32]).collect());
            is_comparing.set(false);
            // These are about the request that was shown before.
            view.selection.set(None);
            view.finding.set(None);
            view.drawer_maximized.set(true);
            go_to_panel(view, stores.elements, Panel::Waterfall);
        }
    };
    let compare = move || {
        let first = view.requests.read().first().copied();
        Vec::from_iter(first.map(|number| {
            checkbox(
                format!("Compare with #{number}"),
                is_comparing.into(),
                action(move || is_comparing.update(|is_on| *is_on ^= true)),
            )
        }))
    };
    let widen = move || {
        let is_narrowed = filter.with(|filter| filter.endpoint.is_some() || filter.durations.is_some());
        let clear = move || {
            filter.update(|filter| (filter.endpoint, filter.durations) = (None, None));
            endpoints.cursor.set(None);
        };
        Vec::from_iter(
            is_narrowed
                .then(|| text_button("Show all", "List the requests of all endpoints and durations", action(clear))),
        )
    };
    let only_failed = action(move || filter.update(|filter| filter.has_errors ^= true));
    let tally = Signal::derive(move || counted(requests.row_count().into(), "request"));
    let bar = vec![
        checkbox("Only with errors".into(), Signal::derive(move || filter.read().has_errors), only_failed),
        live(compare),
        live(widen),
        live(move || crumbs(stores)),
        group("panel-actions", vec![muted(tally), requests.csv_button("requests")]),
    ];
    let figure = live(move || latencies.latest().map_or(Vec::new(), |distribution| histogram(view, &distribution)));
    let body = view! {
        <div class="panel-body requests">
            <div class="endpoints">
                {endpoints.view("Endpoint", Callback::new(choose_endpoint))}
                <div class="histogram" role="group" aria-label="Latency">{figure}</div>
            </div>
            <div class="request-list" on:pointerdown=move |_| is_pressed.set_value(true) on:keydown:capture=move |_| is_pressed.set_value(false)>
                {requests.view("Request", Callback::new(open))}
            </div>
        </div>
    };
    vec![group("panel-bar analysis-bar", bar), body.into_any()].into_any()
}
