//! What the time of the critical path went on.

use leptos::prelude::*;
use spanloom::{
    analysis::Share,
    view::units::{duration, exact_time},
};

use super::waits::{Ranked, ranking};
use crate::{
    follow::{Followed, Newer},
    selecting::Move,
    state::Viewer,
    widgets::{action, group, live, placeholder, text_button},
};

pub fn path_panel(viewer: Viewer, shown: Signal<bool>) -> AnyView {
    let goal = viewer.view.goal;
    let answer = Followed::new(viewer, Newer::Overtakes, move || goal.get().filter(|_| shown.get())).holding_up(viewer);
    let line = move |share: &Share| Ranked {
        color: share.color,
        name: super::shown_name(&share.what),
        remark: share.track.clone(),
        time: share.time,
        go: share.longest.map(|id| ("Click to go to the longest", action(move || viewer.select(Move::Listed(id))))),
    };
    live(move || {
        let Some(end) = goal.get() else {
            return vec![placeholder("Select an event and choose Critical path, or right-click a moment.".into())];
        };
        let Some(shares) = answer.latest() else { return vec![placeholder(answer.silence())] };
        let whole = shares.iter().map(|share| share.time).sum();
        let title = format!("The {} that led to {}", duration(whole as f64), exact_time(end.time));
        let clear = text_button("Clear", "Stop lighting the path (Esc)", action(move || viewer.clear_path()));
        vec![
            group("panel-bar", vec![view! { <h2>{title}</h2> }.into_any(), group("panel-actions", vec![clear])]),
            group("waits path", vec![ranking(viewer, "Critical path", whole, shares.iter().map(line).collect())]),
        ]
    })
}
