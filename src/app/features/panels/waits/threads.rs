//! The threads to choose from, each with its time in each state.

use api::{
    trace::ThreadState,
    units::{count, duration},
    waits::{ThreadTimes, ThreadTimesRequest},
};
use leptos::prelude::*;
use view::{layout::Layout, palette::css};

use crate::{
    actions::panels::show_waits,
    state::{
        appearance::Appearance,
        resource::{OnNewRequest, QueryResource},
        stores::Stores,
        view::ViewSignals,
    },
    ui::widgets::{Swatch, placeholder},
};

const MAX_LISTED: usize = 200;
const COLUMNS: [(&str, ThreadState); 3] =
    [("Running", ThreadState::Running), ("Runnable", ThreadState::Runnable), ("Blocked", ThreadState::Sleeping)];

fn times(thread: &ThreadTimes) -> [i64; 3] {
    [thread.running, thread.runnable, thread.blocked]
}

fn line(view: ViewSignals, appearance: Appearance, thread: &ThreadTimes, longest: i64) -> AnyView {
    let part = |(time, (_, state)): (i64, (&str, ThreadState))| {
        let color = move || css(appearance.palette.read().fill(state.color()));
        view! { <span style:width=format!("{:.2}%", 100.0 * time as f64 / longest as f64) style:background=color /> }
    };
    let cell = |time: i64| view! { <span class="ranked-time">{if time > 0 { duration(time as f64) } else { "–".into() }}</span> };
    let (track, open) = (thread.track, duration(thread.blocked_open as f64));
    let hint =
        (thread.blocked_open > 0).then(|| format!("It was also blocked {open} in sleeps that the recording cuts off"));
    view! {
        <li>
            <button title=hint on:click=move |_| show_waits(view, track)>
                <span class="ranked-name"><span>{thread.name.clone()}</span> " " <span class="muted">{thread.tid}</span></span>
                <span class="states">{times(thread).into_iter().zip(COLUMNS).map(part).collect_view()} {part((thread.blocked_open, COLUMNS[2]))}</span>
                {times(thread).map(cell)}
            </button>
        </li>
    }
    .into_any()
}

pub fn list(stores: Stores, shown: Signal<bool>) -> AnyView {
    let answer = QueryResource::new(stores.session, OnNewRequest::Overtakes, move || {
        shown.get().then(|| ThreadTimesRequest(stores.view.range.get()))
    })
    .marking_busy();
    let sorted_by = RwSignal::new(0);
    let heading = move |(column, (title, state)): (usize, (&'static str, ThreadState))| {
        let is_sorted = move || (sorted_by.get() == column).to_string();
        view! {
            <button class="ranked-time" title="Sort by this, largest first" aria-pressed=is_sorted on:click=move |_| sorted_by.set(column)>
                <Swatch appearance=stores.appearance color=state.color() /> {title}
            </button>
        }
    };
    answer.view( "waits threads", move |all| {
        let listed = stores.session.trace_info(|trace_info| Layout::new(trace_info, &stores.view.arrangement.read()));
        let mut threads: Vec<_> = all.iter().filter(|thread| listed.has(thread.track) && times(thread) != [0; 3]).collect();
        if threads.is_empty() {
            return vec![placeholder("No listed thread existed in this range.".into())];
        }
        let column = sorted_by.get();
        threads.sort_by_key(|thread| -times(thread)[column]);
        let longest = threads.iter().map(|thread| times(thread).iter().sum::<i64>() + thread.blocked_open).max().unwrap_or(1);
        let more = threads
            .len()
            .checked_sub(MAX_LISTED + 1)
            .map(|more| format!("{} more. Filter the tracks to find one.", count(more as u64 + 1)));
        let lines: Vec<_> = threads.iter().take(MAX_LISTED).map(|thread| line(stores.view, stores.appearance, thread, longest)).collect();
        let head = view! { <div class="threads-head"><span class="ranked-name">"Thread"</span> {COLUMNS.into_iter().enumerate().map(heading).collect_view()}</div> };
        let list = view! { <ul class="ranking" aria-label="Threads">{lines}</ul> <p class="muted">{more}</p> };
        vec![head.into_any(), list.into_any()]
    })
}
