//! The list of a trace's queries. Those that are chosen narrow every other panel.

use leptos::{prelude::*, task::spawn_local};
use spanloom::{
    analysis::{Column, Inquiry, Lens, Line, Listing, Order},
    protocol::EpisodesIn,
    view::units::{counted, parse_range},
};

use super::{
    crumbs::{crumbs, pin_button},
    list::{Deed, List},
};
use crate::{
    state::{Panel, Viewer},
    widgets::{action, group, live, muted, text_button},
};

/// Changes which are chosen, and shows them.
fn focus(viewer: Viewer, change: impl FnOnce(&mut Lens)) {
    viewer.view.lens.update(change);
    viewer.view.range.set(None);
    spawn_local(async move {
        let lens = viewer.view.lens.get_untracked();
        let span = viewer.ask(EpisodesIn(lens.clone(), 0)).await.and_then(|it| it.span);
        span.filter(|_| viewer.view.lens.try_get_untracked() == Some(lens)).inspect(|&span| viewer.zoom_to(span));
    });
}

fn name_cell(list: List, _: u32, line: &Line) -> AnyView {
    let (viewer, number, text) = (list.viewer, line.heading.id as u32, line.heading.name.clone());
    view! {
        <span class="name-cell episode" role="gridcell" title=text.clone()>
            <input
                type="checkbox"
                aria-label=format!("Count number {number}")
                prop:checked=move || viewer.view.lens.read().has_episode(number)
                on:mousedown=|event| event.stop_propagation()
                on:change=move |_| focus(viewer, |lens| lens.toggle_episode(number))
            />
            <span class="muted">{number}</span>
            <span class="line-name">{text.clone()}</span>
        </span>
    }
    .into_any()
}

fn range_field(viewer: Viewer) -> AnyView {
    let apply = move |text: String| {
        let Some(range) = parse_range(&text) else {
            let message = format!("“{text}” is no range. Write 0.5-2 for seconds, or 100-250ms, without commas.");
            return viewer.error.set((!text.trim().is_empty()).then_some(message));
        };
        spawn_local(async move {
            let Some(chosen) = viewer.ask(EpisodesIn(viewer.view.lens.get_untracked(), 0)).await else { return };
            let range = chosen.span.map(|span| range.shifted(span.start).clipped(span)).filter(|it| it.duration() > 0);
            viewer.error.set(range.is_none().then(|| {
                format!("“{text}” starts after the end of what is chosen. A bare number is in seconds; try 100-250ms.")
            }));
            if let Some(range) = range {
                viewer.select_range(range);
                viewer.zoom_to(range);
            }
        });
    };
    view! {
        <label class="field range-field" title="From the start of the first that is chosen. A bare number is in seconds.">
            <input type="text" aria-label="Range" placeholder="Range, as in 100-250ms" on:change=move |event| apply(event_target_value(&event)) />
        </label>
    }
    .into_any()
}

pub fn episodes_panel(viewer: Viewer, shown: Signal<bool>) -> AnyView {
    let subject = Signal::derive(move || {
        let columns = vec![Column::Start, Column::Total(0), Column::Own(0), Column::Count];
        shown.get().then(|| (Inquiry::default(), Listing::Episodes(viewer.view.sought_in_names()), columns))
    });
    let mut list = List::new(viewer, RwSignal::new(Order::smallest(Column::Start)), subject);
    list.name_cell = Some(name_cell);
    let act = move |(deed, line): (Deed, Line)| {
        focus(viewer, |lens| lens.episodes = vec![(line.heading.id as u32, line.heading.id as u32)]);
        if deed == Deed::Enter {
            viewer.go_to_panel(if untrack(|| viewer.is_comparing()) { Panel::Changes } else { Panel::Legend });
        }
    };
    let choose_all = move || focus(viewer, |lens| lens.episodes = vec![(1, viewer.outline(|it| it.summary.episodes))]);
    let tally = Signal::derive(move || viewer.outline(|it| counted(list.row_count().into(), &it.summary.episode_noun)));
    let bar = vec![
        text_button("All", "Choose all, which leaves out the time between them", action(choose_all)),
        range_field(viewer),
        live(move || Vec::from_iter(pin_button(viewer))),
        live(move || crumbs(viewer)),
        group("panel-actions", vec![muted(tally), list.csv_button("queries")]),
    ];
    let text = live(move || {
        let line = list.line_at_cursor().filter(|it| it.heading.name.len() > 80);
        Vec::from_iter(line.map(|it| {
            view! { <aside class="side" aria-label="Description"><code>{it.heading.name}</code></aside> }.into_any()
        }))
    });
    vec![
        group("panel-bar analysis-bar", bar),
        group("panel-body", vec![list.view("Description", Callback::new(act)), text]),
    ]
    .into_any()
}
