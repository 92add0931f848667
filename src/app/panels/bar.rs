//! The bar above each analysis: the metric, the panel's own controls, and a breadcrumb of all that narrows it.

use api::trace::Metric;
use leptos::prelude::*;
use view::{state::Panel, units::amount};

use super::{
    comparison::{self, side_titles},
    counting::Counting,
    crumbs::crumbs,
    libraries::libraries_button,
    naming::frames_button,
};
use crate::{
    state::Viewer,
    widgets::{action, button, group, live, muted, select},
};

/// Below this many samples, chance moves a share by several points.
const FEW_SAMPLES: f64 = 100.0;

pub fn bar(viewer: Viewer, controls: Vec<AnyView>, mut actions: Vec<AnyView>) -> AnyView {
    let counting = Counting::new(viewer);
    let metric = live(move || {
        let metrics = viewer.trace_info(|trace_info| trace_info.summary.metrics.clone());
        (metrics.len() > 1).then(|| metric_select(viewer, counting, metrics)).into_iter().collect()
    });
    let libraries = live(move || {
        Vec::from_iter(
            viewer.trace_info(|trace_info| !trace_info.summary.libraries.is_empty()).then(|| libraries_button(viewer)),
        )
    });
    let has_code = Memo::new(move |_| viewer.has_code());
    actions.splice(..0, [live(move || Vec::from_iter(has_code.get().then(|| frames_button(viewer)))), libraries]);
    let caution = Signal::derive(move || {
        let samples = viewer.trace_info(|trace_info| trace_info.summary.samples());
        let metric = viewer.view.metrics.read().first().cloned().unwrap_or_default();
        let is_sampled = viewer.trace_info(|trace_info| trace_info.summary.sampled_metrics.contains(&metric));
        let is_rough = is_sampled && samples > 0.0 && samples < FEW_SAMPLES;
        if is_rough { "· too few samples for exact shares".into() } else { String::new() }
    });
    let sides = Memo::new(move |_| {
        let panel = viewer.view.panel.get();
        (viewer.is_comparing() && panel != Panel::Events).then(|| (panel, side_titles(viewer)))
    });
    let parts = [metric].into_iter().chain(controls).chain([
        counting.switches(),
        live(move || {
            sides.get().map(|(panel, titles)| comparison::controls(viewer, panel, titles)).unwrap_or_default()
        }),
        live(move || crumbs(viewer)),
        muted(caution),
        group("panel-actions", actions),
    ]);
    group("panel-bar analysis-bar", parts.collect())
}

fn metric_select(viewer: Viewer, counting: Counting, metrics: Vec<Metric>) -> AnyView {
    let measures = viewer.view.metrics;
    let option = move |metric: &Metric| {
        // One sum would contradict a comparison's figures, which are for each side, and often for each run.
        let total = counting.total(metric).filter(|_| !viewer.is_comparing()).map(|total| amount(total, metric.unit));
        let parts = [Some(metric.title()), total.as_deref(), metric.meaning()];
        (metric.name.clone(), parts.into_iter().flatten().collect::<Vec<_>>().join(" · "))
    };
    let options = Memo::new(move |_| metrics.iter().map(option).collect::<Vec<_>>());
    let choose = move |name: String| {
        measures.update(|metrics| match metrics.iter().position(|it| *it == name) {
            Some(place) => metrics.swap(0, place),
            None => _ = metrics.splice(..metrics.len().min(1), [name]),
        });
    };
    let value = Signal::derive(move || measures.read().first().cloned().unwrap_or_default());
    select("Metric".into(), options.into(), value, Callback::new(choose))
}

/// The flame graph and the call tree turn over together.
pub fn invert_button(viewer: Viewer) -> AnyView {
    let view = viewer.view;
    let invert = move || {
        view.is_inverted.update(|is_inverted| *is_inverted = !*is_inverted);
        view.flame_zoom.set(Vec::new());
    };
    button(
        "Invert".to_owned().into(),
        "Start from where the time is spent, and go up to the callers",
        Some(view.is_inverted.into()),
        action(invert),
    )
}
