//! What the time of the critical path went on.

use leptos::prelude::*;
use spanloom::{
    analysis::{Brief, EventKind, Goal, Share, Shares},
    protocol::SharesOf,
    view::units::{counted, duration, exact_time},
};

use super::{
    crumbs::range_crumbs,
    ranking::{Ranked, ranking},
};
use crate::{
    follow::{Followed, Newer},
    names::shown_name,
    selecting::Move,
    state::Viewer,
    widgets::{action, group, heading, live, placeholder, remark, text_button},
};

fn length(shares: &Shares) -> i64 {
    shares.list.iter().map(|share| share.time).sum()
}

fn bar(viewer: Viewer, end: Goal, shares: Option<&Shares>) -> Vec<AnyView> {
    let parts = shares.map_or(String::new(), |it| {
        let work = duration((length(it) - it.between - it.waiting) as f64);
        let rest = [(it.between, "between them"), (it.waiting, "waiting")].into_iter().filter(|(time, _)| *time > 0);
        let rest: String = rest.map(|(time, what)| format!(", {} {what}", duration(time as f64))).collect();
        if rest.is_empty() { format!(": {work}") } else { format!(": {work} in its steps{rest}") }
    });
    let clear = text_button("Clear", "Stop lighting the path (Esc)", action(move || viewer.clear_path()));
    vec![
        view! { <h2>{format!("Path to {}{parts}", exact_time(end.time))}</h2> }.into_any(),
        range_crumbs(viewer).unwrap_or_else(|| remark("Drag across the timeline for a part of it")),
        group("panel-actions", vec![clear]),
    ]
}

fn body(viewer: Viewer, shares: &Shares) -> Vec<AnyView> {
    if shares.list.is_empty() {
        return vec![placeholder("The path spends no time here.".into())];
    }
    let go_to = move |id| Some(("Click to go there", action(move || viewer.select(Move::Listed(id)))));
    let line = |share: &Share| Ranked {
        color: share.color,
        name: shown_name(&share.what),
        remark: share.track.clone(),
        time: share.time,
        go: share.longest.and_then(go_to),
    };
    let hop = |(brief, time): &(Brief, i64)| {
        let is_state = matches!(brief.kind, EventKind::Phase { state: Some(_), .. });
        let remark = if is_state { String::new() } else { brief.name.clone() };
        Ranked { color: brief.color, name: brief.track.clone(), remark, time: *time, go: go_to(brief.id) }
    };
    let title = format!("From the end back, through {}", counted(shares.hop_count as u64, "step"));
    let lines = ranking(viewer, "Critical path", length(shares), shares.list.iter().map(line).collect());
    let hops = ranking(viewer, "Steps", length(shares), shares.hops.iter().map(hop).collect());
    let columns = vec![
        group("culprits", vec![heading("What it went on"), lines]),
        group("account", vec![view! { <h3>{title}</h3> }.into_any(), hops]),
    ];
    vec![group("waits-columns", columns)]
}

pub fn path_panel(viewer: Viewer, shown: Signal<bool>) -> AnyView {
    let goal = viewer.view.goal;
    let answer = Followed::new(viewer, Newer::Overtakes, move || {
        let goal = goal.get().filter(|_| shown.get())?;
        Some(SharesOf { goal, range: viewer.view.range.get(), said_to_wait: viewer.view.said_to_wait.get() })
    })
    .holding_up(viewer);
    live(move || match goal.get() {
        Some(end) => vec![
            group("panel-bar analysis-bar", vec![live(move || bar(viewer, end, answer.latest().as_deref()))]),
            answer.view(viewer, "waits", move |it| body(viewer, it)),
        ],
        None => vec![placeholder("Select an event and choose Critical path, or right-click a moment.".into())],
    })
}
