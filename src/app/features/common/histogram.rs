//! How long the slices of the selected row take. A bar leads to its slowest.

use api::{
    histogram::{Bin, Distribution, DurationStats, Histogram, HistogramRequest},
    table::Column,
    units::{counted, duration},
};
use leptos::prelude::*;
use view::rows::title_of;

use crate::{
    actions::select::move_selection,
    state::{
        derived::has_slice_metric,
        moves::Move,
        resource::{OnNewRequest, QueryResource},
        stores::Stores,
    },
    ui::widgets::{action, group, live, muted, text_button},
};

/// `by` is the grouping that the selection is a row of.
pub fn histogram(stores: Stores, shown: Signal<bool>, by: Signal<String>) -> AnyView {
    let view = stores.view;
    let answer = QueryResource::new(stores.session, OnNewRequest::Overtakes, move || {
        let selected_row =
            view.selected_row.get().filter(|_| shown.get() && has_slice_metric(stores.session, stores.view))?;
        Some(HistogramRequest { query: view.aggregate_query(by.get()), selected_row })
    });
    live(move || {
        answer
            .latest()
            .and_then(|answer| answer.as_ref().clone().ok()?)
            .map(|histogram| figure(stores, histogram))
            .into_iter()
            .collect()
    })
}

fn go_to(stores: Stores, bin: Bin) {
    bin.slowest.into_iter().for_each(|id| move_selection(stores, Move::Fit(id)));
}

/// `fullest` is the count that a bar of full height has.
fn bars(stores: Stores, Distribution { title, stats, bins }: &Distribution, fullest: f64) -> AnyView {
    let bar = |&bin: &Bin| {
        let label = format!(
            "{}, {} to {}. Go to the slowest",
            counted(bin.count, "slice"),
            duration(bin.extremes.0),
            duration(bin.extremes.1)
        );
        // The square root keeps a few outliers visible beside the bulk.
        let height = format!("{:.1}%", 100.0 * (bin.count as f64 / fullest).sqrt());
        view! { <button title=label.clone() aria-label=label disabled=bin.count == 0 on:click=move |_| go_to(stores, bin)><span style:height=height /></button> }
    };
    let describe = |stats: DurationStats| {
        format!(
            "{}, median {}, p99 {}",
            counted(stats.count, "slice"),
            duration(stats.figures[2]),
            duration(stats.figures[3])
        )
    };
    let caption = (!title.is_empty()).then(|| format!("{title}: {}", stats.map_or("none".into(), describe)));
    view! {
        {caption.map(|text| view! { <p class="axis">{text}</p> })}
        <div class="bins">{bins.iter().map(bar).collect_view()}</div>
    }
    .into_any()
}

fn figure(stores: Stores, Histogram { row_key, sides }: Histogram) -> AnyView {
    let used = || sides.iter().flat_map(|distribution| &distribution.bins).filter(|bin| bin.count > 0);
    let fullest = used().map(|bin| bin.count).max().unwrap_or(1) as f64;
    let (shortest, longest) =
        used().fold((f64::MAX, 0.0), |(a, b), bin| (bin.extremes.0.min(a), bin.extremes.1.max(b)));
    let (slowest, only) =
        (used().next_back().copied().unwrap_or_default(), sides[0].stats.filter(|_| sides.len() == 1));
    let figure =
        |(column, value): (Column, f64)| view! { <div><dt>{column.title()}</dt> <dd>{duration(value)}</dd></div> };
    let count = only.map_or(String::new(), |stats| counted(stats.count, "slice") + ", ");
    let axis = [duration(shortest), format!("{count}on a log scale"), duration(longest)];
    view! {
        <aside class="side histogram" aria-label="Durations">
            <header>
                <h3>{title_of(&row_key)}</h3>
                {text_button("Slowest", "Go to the slowest of them", action(move || go_to(stores, slowest)))}
            </header>
            {sides.iter().map(|distribution| bars(stores, distribution, fullest)).collect_view()}
            {group("axis", axis.map(|text| muted(text.into())).into())}
            {only.map(|stats| view! { <dl>{Column::OF_DURATIONS.into_iter().zip(stats.figures).map(figure).collect_view()}</dl> })}
        </aside>
    }
    .into_any()
}
