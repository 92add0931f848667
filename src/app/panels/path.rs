//! What the time of the critical path went on.

use leptos::prelude::*;
use spanloom::{
    analysis::{Brief, EventKind, Share},
    protocol::SharesOf,
    view::units::{counted, duration, exact_time},
};

use super::{
    bar::range_crumb,
    waits::{Ranked, ranking},
};
use crate::{
    follow::{Followed, Newer},
    selecting::Move,
    state::Viewer,
    widgets::{action, group, heading, live, muted, placeholder, text_button},
};

pub fn path_panel(viewer: Viewer, shown: Signal<bool>) -> AnyView {
    let goal = viewer.view.goal;
    let answer = Followed::new(viewer, Newer::Overtakes, move || {
        Some(SharesOf(goal.get().filter(|_| shown.get())?, viewer.view.range.get()))
    })
    .holding_up(viewer);
    let go_to = move |id| Some(("Click to go there", action(move || viewer.select(Move::Listed(id)))));
    let line = move |share: &Share| Ranked {
        color: share.color,
        name: super::shown_name(&share.what),
        remark: share.track.clone(),
        time: share.time,
        go: share.longest.and_then(go_to),
    };
    live(move || {
        let Some(end) = goal.get() else {
            return vec![placeholder("Select an event and choose Critical path, or right-click a moment.".into())];
        };
        let Some(shares) = answer.latest() else { return vec![placeholder(answer.silence())] };
        let whole = shares.list.iter().map(|share| share.time).sum();
        let title = format!("{} of the path to {}", duration(whole as f64), exact_time(end.time));
        let range = range_crumb(viewer).map(|crumb| view! { <ol class="crumbs">{crumb}</ol> }.into_any());
        let range = range.unwrap_or_else(|| muted("Drag across the timeline for a part of it".to_owned().into()));
        let clear = text_button("Clear", "Stop lighting the path (Esc)", action(move || viewer.clear_path()));
        let hop = |(brief, time): &(Brief, i64)| Ranked {
            color: brief.color,
            name: brief.track.clone(),
            remark: if matches!(brief.kind, EventKind::Phase { state: Some(_), .. }) {
                String::new()
            } else {
                brief.name.clone()
            },
            time: *time,
            go: go_to(brief.id),
        };
        let hops = format!("From the end back, through {}", counted(shares.hop_count as u64, "step"));
        let columns = vec![
            group(
                "culprits",
                vec![
                    heading("What it went on"),
                    ranking(viewer, "Critical path", whole, shares.list.iter().map(line).collect()),
                ],
            ),
            group(
                "account",
                vec![
                    view! { <h3>{hops}</h3> }.into_any(),
                    ranking(viewer, "Steps", whole, shares.hops.iter().map(hop).collect()),
                ],
            ),
        ];
        vec![
            group(
                "panel-bar analysis-bar",
                vec![view! { <h2>{title}</h2> }.into_any(), range, group("panel-actions", vec![clear])],
            ),
            group("waits", vec![group("waits-columns", columns)]),
        ]
    })
}
