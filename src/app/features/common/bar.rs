//! The bar above each analysis: the metric, the panel's own controls, and a breadcrumb of all that narrows it.

use api::{trace::Metric, units::amount};
use leptos::prelude::*;
use view::panel::Panel;

use super::{
    breadcrumbs::crumbs,
    comparison::{self, side_titles},
    counting::Counting,
    libraries::libraries_button,
    symbol_options::frames_button,
};
use crate::{
    state::{derived::is_comparing, session::Session, stores::Stores, view::ViewSignals},
    ui::widgets::{action, button, group, live, muted, select},
};

/// Below this many samples, chance moves a share by several points.
const FEW_SAMPLES: f64 = 100.0;

pub fn bar(stores: Stores, controls: Vec<AnyView>, mut actions: Vec<AnyView>) -> AnyView {
    let counting = Counting::new(stores);
    let metric = live(move || {
        let metrics = stores.session.trace_info(|trace_info| trace_info.summary.metrics.clone());
        (metrics.len() > 1).then(|| metric_select(stores.session, stores.view, counting, metrics)).into_iter().collect()
    });
    let libraries = live(move || {
        Vec::from_iter(
            stores
                .session
                .trace_info(|trace_info| !trace_info.summary.libraries.is_empty())
                .then(|| libraries_button(stores.session, stores.view, stores.popups)),
        )
    });
    let has_code = Memo::new(move |_| stores.session.has_code());
    actions.splice(
        ..0,
        [
            live(move || {
                Vec::from_iter(has_code.get().then(|| frames_button(stores.session, stores.view, stores.popups)))
            }),
            libraries,
        ],
    );
    let caution = Signal::derive(move || {
        let samples = stores.session.trace_info(|trace_info| trace_info.summary.samples());
        let metric = stores.view.metrics.read().first().cloned().unwrap_or_default();
        let is_sampled = stores.session.trace_info(|trace_info| trace_info.summary.sampled_metrics.contains(&metric));
        let is_rough = is_sampled && samples > 0.0 && samples < FEW_SAMPLES;
        if is_rough { "· too few samples for exact shares".into() } else { String::new() }
    });
    let sides = Memo::new(move |_| {
        let panel = stores.view.panel.get();
        (is_comparing(stores.session, stores.view) && panel != Panel::Events)
            .then(|| (panel, side_titles(stores.session, stores.view)))
    });
    let parts = [metric].into_iter().chain(controls).chain([
        counting.switches(),
        live(move || {
            sides
                .get()
                .map(|(panel, titles)| comparison::controls(stores.session, stores.view, panel, titles))
                .unwrap_or_default()
        }),
        live(move || crumbs(stores)),
        muted(caution),
        group("panel-actions", actions),
    ]);
    group("panel-bar analysis-bar", parts.collect())
}

fn metric_select(session: Session, view: ViewSignals, counting: Counting, metrics: Vec<Metric>) -> AnyView {
    let shown_metrics = view.metrics;
    let option = move |metric: &Metric| {
        // One sum would contradict a comparison's figures, which are for each side, and often for each run.
        let total =
            counting.total(metric).filter(|_| !is_comparing(session, view)).map(|total| amount(total, metric.unit));
        let parts = [Some(metric.title()), total.as_deref(), metric.meaning()];
        (metric.name.clone(), parts.into_iter().flatten().collect::<Vec<_>>().join(" · "))
    };
    let options = Memo::new(move |_| metrics.iter().map(option).collect::<Vec<_>>());
    let choose = move |name: String| {
        shown_metrics.update(|metrics| match metrics.iter().position(|shown| *shown == name) {
            Some(place) => metrics.swap(0, place),
            None => _ = metrics.splice(..metrics.len().min(1), [name]),
        });
    };
    let value = Signal::derive(move || shown_metrics.read().first().cloned().unwrap_or_default());
    select("Metric".into(), options.into(), value, Callback::new(choose))
}

/// The flame graph and the call tree turn over together.
pub fn invert_button(view: ViewSignals) -> AnyView {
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
