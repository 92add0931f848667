//! The threads to choose from, each with its time in each state.

use leptos::prelude::*;
use spanloom::{
    analysis::ThreadTimes,
    model::ThreadState,
    protocol::ThreadsIn,
    view::{
        layout::Layout,
        palette::css,
        units::{count, duration},
    },
};

use crate::{
    follow::{Followed, Newer},
    state::Viewer,
    widgets::{Swatch, placeholder},
};

const MOST_LISTED: usize = 200;
const COLUMNS: [(&str, ThreadState); 3] =
    [("Running", ThreadState::Running), ("Runnable", ThreadState::Runnable), ("Blocked", ThreadState::Sleeping)];

fn times(thread: &ThreadTimes) -> [i64; 3] {
    [thread.running, thread.runnable, thread.blocked]
}

fn line(viewer: Viewer, thread: &ThreadTimes, longest: i64) -> AnyView {
    let part = |(time, (_, state)): (i64, (&str, ThreadState))| {
        let color = move || css(viewer.palette.read().fill(state.color()));
        view! { <span style:width=format!("{:.2}%", 100.0 * time as f64 / longest as f64) style:background=color /> }
    };
    let cell = |time: i64| view! { <span class="ranked-time">{if time > 0 { duration(time as f64) } else { "–".into() }}</span> };
    let (track, open) = (thread.track, duration(thread.blocked_open as f64));
    let hint =
        (thread.blocked_open > 0).then(|| format!("It was also blocked {open} in sleeps that the recording cuts off"));
    view! {
        <li>
            <button title=hint on:click=move |_| viewer.show_waits(track)>
                <span class="ranked-name"><span>{thread.name.clone()}</span> " " <span class="muted">{thread.tid}</span></span>
                <span class="states">{times(thread).into_iter().zip(COLUMNS).map(part).collect_view()} {part((thread.blocked_open, COLUMNS[2]))}</span>
                {times(thread).map(cell)}
            </button>
        </li>
    }
    .into_any()
}

pub fn list(viewer: Viewer, shown: Signal<bool>) -> AnyView {
    let answer =
        Followed::new(viewer, Newer::Overtakes, move || shown.get().then(|| ThreadsIn(viewer.view.range.get())))
            .holding_up(viewer);
    let sorted_by = RwSignal::new(0);
    let heading = move |(column, (title, state)): (usize, (&'static str, ThreadState))| {
        let is_sorted = move || (sorted_by.get() == column).to_string();
        view! {
            <button class="ranked-time" title="Put the most first" aria-pressed=is_sorted on:click=move |_| sorted_by.set(column)>
                <Swatch viewer color=state.color() /> {title}
            </button>
        }
    };
    answer.view(viewer, "waits threads", move |all| {
        let listed = viewer.outline(|outline| Layout::new(outline, &viewer.view.arrangement.read()));
        let mut threads: Vec<_> = all.iter().filter(|it| listed.has(it.track) && times(it) != [0; 3]).collect();
        if threads.is_empty() {
            return vec![placeholder("No listed thread lived in this range.".into())];
        }
        let column = sorted_by.get();
        threads.sort_by_key(|it| -times(it)[column]);
        let longest = threads.iter().map(|it| times(it).iter().sum::<i64>() + it.blocked_open).max().unwrap_or(1);
        let more = threads
            .len()
            .checked_sub(MOST_LISTED + 1)
            .map(|more| format!("{} more. Filter the tracks to find one.", count(more as u64 + 1)));
        let lines: Vec<_> = threads.iter().take(MOST_LISTED).map(|it| line(viewer, it, longest)).collect();
        let head = view! { <div class="threads-head"><span class="ranked-name">"Thread"</span> {COLUMNS.into_iter().enumerate().map(heading).collect_view()}</div> };
        let list = view! { <ul class="ranking" aria-label="Threads">{lines}</ul> <p class="muted">{more}</p> };
        vec![head.into_any(), list.into_any()]
    })
}
