//! How long the slices of the picked row take. A bar leads to its slowest.

use leptos::prelude::*;
use spanloom::{
    analysis::{Bin, Column, Histogram},
    protocol::HistogramOf,
    view::units::{counted, duration},
};

use super::lines::title_of;
use crate::{
    follow::{Followed, Newer},
    selecting::Move,
    state::Viewer,
    widgets::{action, group, live, muted, text_button},
};

pub fn histogram(viewer: Viewer, shown: Signal<bool>) -> AnyView {
    let view = viewer.view;
    let answer = Followed::new(viewer, Newer::Overtakes, move || {
        let pick = view.pick.get().filter(|_| shown.get() && viewer.measures_slices())?;
        Some(HistogramOf(view.inquiry(view.by.get()), pick))
    });
    live(move || {
        answer
            .latest()
            .and_then(|answer| answer.as_ref().clone().ok()?)
            .map(|it| figure(viewer, it))
            .into_iter()
            .collect()
    })
}

fn figure(viewer: Viewer, Histogram { heading, spread, bins }: Histogram) -> AnyView {
    let go_to = move |bin: Bin| bin.slowest.into_iter().for_each(|id| viewer.select(Move::Fit(id)));
    let fullest = bins.iter().map(|bin| bin.count).max().unwrap_or(1) as f64;
    let bar = |&bin: &Bin| {
        let label = format!(
            "{}, {} to {}. Go to the slowest",
            counted(bin.count, "slice"),
            duration(bin.extremes.0),
            duration(bin.extremes.1)
        );
        // The square root keeps a few outliers visible beside the bulk.
        let height = format!("{:.1}%", 100.0 * (bin.count as f64 / fullest).sqrt());
        view! { <button title=label.clone() aria-label=label disabled=bin.count == 0 on:click=move |_| go_to(bin)><span style:height=height /></button> }
    };
    let figure =
        |(column, value): (Column, f64)| view! { <div><dt>{column.title()}</dt> <dd>{duration(value)}</dd></div> };
    let (slowest, [_, shortest, .., longest]) = (bins.last().copied().unwrap_or_default(), spread.figures);
    let axis = [duration(shortest), format!("{}, on a log scale", counted(spread.count, "slice")), duration(longest)];
    view! {
        <aside class="side histogram" aria-label="Durations">
            <header>
                <h3>{title_of(&heading)}</h3>
                {text_button("Slowest", "Go to the slowest of them", action(move || go_to(slowest)))}
            </header>
            <div class="bins">{bins.iter().map(bar).collect_view()}</div>
            {group("axis", axis.map(|text| muted(text.into())).into())}
            <dl>{Column::OF_DURATIONS.into_iter().zip(spread.figures).map(figure).collect_view()}</dl>
        </aside>
    }
    .into_any()
}
