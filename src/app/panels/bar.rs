//! The bar above each analysis: the metric, the panel's own controls, and a breadcrumb of all that narrows it.

use leptos::prelude::*;
use spanloom::{model::Metric, view::units::amount};

use super::{
    comparison::{self, side_titles},
    crumbs::crumbs,
    libraries::libraries_button,
    naming::frames_button,
};
use crate::{
    state::{Panel, Viewer},
    widgets::{action, button, checkbox, group, live, muted, select},
};

/// Below this many samples, chance moves a share by several points.
const FEW_SAMPLES: f64 = 100.0;

pub fn bar(viewer: Viewer, controls: Vec<AnyView>, mut actions: Vec<AnyView>) -> AnyView {
    let metric = live(move || {
        let metrics = viewer.outline(|outline| outline.summary.metrics.clone());
        (metrics.len() > 1).then(|| metric_select(viewer, metrics)).into_iter().collect()
    });
    let libraries = live(move || {
        Vec::from_iter(viewer.outline(|it| !it.summary.libraries.is_empty()).then(|| libraries_button(viewer)))
    });
    let has_code = Memo::new(move |_| viewer.has_code());
    actions.splice(..0, [live(move || Vec::from_iter(has_code.get().then(|| frames_button(viewer)))), libraries]);
    let caution = Signal::derive(move || {
        let samples = viewer.outline(|it| it.summary.samples());
        let is_exact =
            |it: &String| [Metric::RUNNING, Metric::RUNNABLE, Metric::BLOCKED, Metric::OFF_CPU].contains(&&**it);
        let is_sampled = !viewer.measures_slices() && !viewer.view.measures.read().first().is_some_and(is_exact);
        let is_rough = is_sampled && samples > 0.0 && samples < FEW_SAMPLES;
        if is_rough { "· too few samples for exact shares".into() } else { String::new() }
    });
    let sides = Memo::new(move |_| {
        let panel = viewer.view.panel.get();
        (viewer.is_comparing() && panel != Panel::Events).then(|| (panel, side_titles(viewer)))
    });
    // A list of events adds nothing up.
    let has_idle =
        Memo::new(move |_| viewer.outline(|it| it.summary.has_idle) && viewer.view.panel.get() != Panel::Events);
    let idle = live(move || Vec::from_iter(has_idle.get().then(|| idle_button(viewer))));
    let parts = [metric].into_iter().chain(controls).chain([
        idle,
        live(move || {
            sides.get().map(|(panel, titles)| comparison::controls(viewer, panel, titles)).unwrap_or_default()
        }),
        live(move || crumbs(viewer)),
        muted(caution),
        group("panel-actions", actions),
    ]);
    group("panel-bar analysis-bar", parts.collect())
}

fn idle_button(viewer: Viewer) -> AnyView {
    const HINT: &str =
        "Also count what is pale on the timeline: idle samples, and slices that only enclose or await other work";
    let counts_idle = viewer.view.counts_idle;
    let switch = checkbox("Idle time".into(), counts_idle.into(), action(move || counts_idle.update(|it| *it ^= true)));
    view! { <span title=HINT>{switch}</span> }.into_any()
}

fn metric_select(viewer: Viewer, metrics: Vec<Metric>) -> AnyView {
    let measures = viewer.view.measures;
    let options =
        metrics.into_iter().map(|it| (it.name.clone(), format!("{} · {}", it.name, amount(it.total, it.unit))));
    let choose = move |name: String| {
        measures.update(|measures| match measures.iter().position(|it| *it == name) {
            Some(place) => measures.swap(0, place),
            None => _ = measures.splice(..measures.len().min(1), [name]),
        });
    };
    let value = Signal::derive(move || measures.read().first().cloned().unwrap_or_default());
    select("Metric".into(), options.collect::<Vec<_>>().into(), value, Callback::new(choose))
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
