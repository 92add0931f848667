//! What the time of the critical path went on.

use api::{
    events::{EventKind, EventSummary},
    flows::{PathBreakdown, PathBreakdownRequest, PathShare, PathTarget},
    units::{counted, duration, exact_time},
};
use leptos::prelude::*;
use view::rows::shown_name;

use crate::{
    actions::{panels::clear_path, select::move_selection},
    features::common::{
        breadcrumbs::range_crumbs,
        ranking::{Ranked, ranking},
    },
    state::{
        moves::Move,
        resource::{OnNewRequest, QueryResource},
        stores::Stores,
        view::ViewSignals,
    },
    ui::widgets::{action, group, heading, live, placeholder, remark, text_button},
};

fn length(shares: &PathBreakdown) -> i64 {
    shares.list.iter().map(|share| share.time).sum()
}

fn bar(view: ViewSignals, end: PathTarget, shares: Option<&PathBreakdown>) -> Vec<AnyView> {
    let parts = shares.map_or(String::new(), |breakdown| {
        let work = duration((length(breakdown) - breakdown.between - breakdown.waiting) as f64);
        let rest =
            [(breakdown.between, "in flows"), (breakdown.waiting, "waiting")].into_iter().filter(|(time, _)| *time > 0);
        let rest: String = rest.map(|(time, what)| format!(", {} {what}", duration(time as f64))).collect();
        if rest.is_empty() { format!(": {work}") } else { format!(": {work} working{rest}") }
    });
    let clear = text_button("Clear", "Stop highlighting the path (Esc)", action(move || clear_path(view)));
    vec![
        view! { <h2>{format!("Path to {}{parts}", exact_time(end.time))}</h2> }.into_any(),
        range_crumbs(view).unwrap_or_else(|| remark("Drag across the timeline to select part of it")),
        group("panel-actions", vec![clear]),
    ]
}

fn body(stores: Stores, shares: &PathBreakdown) -> Vec<AnyView> {
    if shares.list.is_empty() {
        return vec![placeholder("The path spends no time here.".into())];
    }
    let go_to = move |id| Some(("Click to go there", action(move || move_selection(stores, Move::Listed(id)))));
    let line = |share: &PathShare| Ranked {
        color: share.color,
        name: shown_name(&share.what),
        remark: share.track.clone(),
        time: share.time,
        go: share.longest.and_then(go_to),
    };
    let hop = |(summary, time): &(EventSummary, i64)| {
        let is_state = matches!(summary.kind, EventKind::Sched { state: Some(_), .. });
        let remark = if is_state { String::new() } else { summary.name.clone() };
        Ranked { color: summary.color, name: summary.track.clone(), remark, time: *time, go: go_to(summary.id) }
    };
    let title = format!("Backwards from the end, through {}", counted(shares.hop_count as u64, "step"));
    let lines = ranking(stores.appearance, "Critical path", length(shares), shares.list.iter().map(line).collect());
    let hops = ranking(stores.appearance, "Steps", length(shares), shares.hops.iter().map(hop).collect());
    let columns = vec![
        group("main-ranking", vec![heading("Where the time went"), lines]),
        group("side-ranking", vec![view! { <h3>{title}</h3> }.into_any(), hops]),
    ];
    vec![group("waits-columns", columns)]
}

pub fn path_panel(stores: Stores, shown: Signal<bool>) -> AnyView {
    let path_target = stores.view.path_target;
    let answer = QueryResource::new(stores.session, OnNewRequest::Overtakes, move || {
        let path_target = path_target.get().filter(|_| shown.get())?;
        Some(PathBreakdownRequest {
            path_target,
            range: stores.view.range.get(),
            wait_overrides: stores.view.wait_overrides.get(),
        })
    })
    .marking_busy();
    live(move || match path_target.get() {
        Some(end) => vec![
            group("panel-bar analysis-bar", vec![live(move || bar(stores.view, end, answer.latest().as_deref()))]),
            answer.view("waits", move |breakdown| body(stores, breakdown)),
        ],
        None => vec![placeholder("Select an event and choose Critical path, or right-click a moment.".into())],
    })
}
