//! What the timeline's colours stand for, with the calls and the time of each, and the choice of those colours.

mod color_map;

use std::sync::Arc;

use api::{
    legend::{Legend, LegendEntry, LegendRequest},
    parallelism::ParallelismRequest,
    query::Function,
    trace::Unit,
    units::{amount, count, counted},
};
use leptos::prelude::*;
use view::{panel::Panel, rows::shown_name, verdict};

use crate::{
    actions::panels::go_to_panel,
    features::common::{
        breadcrumbs::crumbs,
        grouping::grouping_controls,
        response::{NOTHING_LEFT, unless_refused},
        schedule_legend::schedule_legend,
    },
    state::{
        appearance::Appearance,
        resource::{OnNewRequest, QueryResource},
        stores::Stores,
        view::ViewSignals,
    },
    ui::widgets::{Swatch, button, group, live, placeholder, remark, select},
};

const GROUPINGS: [(&str, &str); 2] = [("", "Colour by name"), ("category", "Colour by category")];

fn options(pairs: &[(&str, &str)]) -> Signal<Vec<(String, String)>> {
    Vec::from_iter(pairs.iter().map(|&(value, label)| (value.to_owned(), label.to_owned()))).into()
}

fn controls(stores: Stores, legend: Signal<Option<Legend>>) -> Vec<AnyView> {
    let coloring = stores.view.coloring;
    let by = Memo::new(move |_| coloring.read().by.clone());
    let set_by = move |text: String| {
        stores.view.highlighted_entry.set(None);
        stores.view.row_is_highlighted.set(false);
        // A few values, such as numbers, too often get colours that are alike.
        coloring.update(|coloring| {
            (coloring.is_adaptive, coloring.by) = (GROUPINGS.iter().all(|&(value, _)| value != text), text)
        });
    };
    let scheme = select(
        "Fixed colours are the same in every trace. Adaptive ones differ most for what takes most time.".into(),
        options(&[("false", "Fixed colours"), ("true", "Adaptive colours")]),
        Signal::derive(move || coloring.read().is_adaptive.to_string()),
        Callback::new(move |text: String| coloring.update(|coloring| coloring.is_adaptive = text == "true")),
    );
    let own = button(
        "Custom colours".to_owned().into(),
        "Edit or load a colour map",
        Some(Signal::derive(move || !coloring.read().rules.is_empty())),
        Arc::new(move |at| {
            stores
                .popups
                .pop_up(at, "Custom colours", move || color_map::editor(stores.view, stores.appearance, legend))
        }),
    );
    let mut controls = grouping_controls(
        stores,
        "Colour by",
        options(&GROUPINGS),
        "Colour by an arg…",
        by.into(),
        Callback::new(set_by),
    );
    controls.extend([scheme, own]);
    controls
}

fn entry(
    view: ViewSignals,
    appearance: Appearance,
    LegendEntry { name, test, color, is_pale, count: calls, total, .. }: LegendEntry,
    unit: Option<Unit>,
) -> AnyView {
    let function = Function { name: name.clone(), location: None };
    let (lights, is_name) = (StoredValue::new((function, test)), move || view.coloring.read().by.is_empty());
    let is_highlighted = Memo::new(move |_| {
        lights.with_value(|(function, test)| match is_name() {
            true => {
                view.row_is_highlighted.get()
                    && view
                        .selected_row
                        .get()
                        .and_then(|row| row.function)
                        .is_some_and(|selected| selected.overlaps(function))
            }
            false => view.highlighted_entry.read().as_ref() == Some(test),
        })
    });
    let toggle = move |_| {
        let ((function, test), is_on) = (lights.get_value(), !is_highlighted.get());
        view.selected_row.set((is_on && is_name()).then(|| function.into()));
        view.row_is_highlighted.set(is_on && is_name());
        view.highlighted_entry.set(Some(test).filter(|test| is_on && !is_name() && !test.is_empty()));
    };
    let title =
        format!("{name}\n{}Click to highlight it", if is_pale { "It only waits for other work.\n" } else { "" });
    view! {
        <li class:pale=is_pale>
            <button title=title aria-pressed=move || is_highlighted.get().to_string() on:click=toggle>
                <Swatch appearance color />
                <span class="ranked-name">{shown_name(&name)}</span>
                <span class="ranked-time muted">{unit.is_none().then(|| format!("{} ×", count(calls)))}</span>
                <span class="ranked-time">{amount(total, unit.unwrap_or(Unit::NANOSECONDS))}</span>
            </button>
        </li>
    }
    .into_any()
}

pub fn legend_panel(stores: Stores, shown: Signal<bool>) -> AnyView {
    let view = stores.view;
    let answer = QueryResource::new(stores.session, OnNewRequest::Overtakes, move || {
        shown.get().then(|| LegendRequest { scope: view.scope(), coloring: view.coloring.get() })
    });
    let parallelism = QueryResource::new(stores.session, OnNewRequest::Overtakes, move || {
        shown.get().then(|| ParallelismRequest { workload: view.workload(), range: view.range.get() })
    });
    let legend = Signal::derive(move || answer.latest()?.as_ref().clone().ok());
    let footer = move || {
        let steps = legend.get().filter(|legend| legend.unit_of_samples.is_none()).map(|legend| {
            counted(legend.steps, &stores.session.trace_info(|trace_info| trace_info.summary.step_noun.clone())) + "."
        });
        let sentence = parallelism
            .latest()
            .and_then(|response| Some(verdict::parallelism(response.as_ref().as_ref().ok()?)[0].clone()));
        [steps, sentence].into_iter().flatten().collect::<Vec<_>>().join(" ")
    };
    let list = move |Legend { entries, rest: (more, ..), unit_of_samples, .. }: &Legend| {
        let key = stores.session.has_switches().then(|| schedule_legend(stores.appearance));
        if key.is_some() && unit_of_samples.is_some() && view.arrangement.read().hides_stacks {
            let hint = stores
                .session
                .trace_info(|trace_info| trace_info.has_charts())
                .then(|| remark("Tracks › Sampled stacks adds the colours of functions."));
            return vec![group("schedule-key", key.into_iter().chain(hint).collect())];
        } else if entries.is_empty() {
            return vec![placeholder(NOTHING_LEFT.into())];
        }
        let entries: Vec<_> = entries
            .iter()
            .map(|legend_entry| entry(stores.view, stores.appearance, legend_entry.clone(), *unit_of_samples))
            .collect();
        let rest = (*more > 0).then(|| format!("and {}, which the table lists", counted((*more).into(), "other")));
        let contents = view! {
            <button class="legend-summary" title="Click to see how this is calculated" on:click=move |_| go_to_panel(stores.view, stores.elements, Panel::Parallelism)>{footer}</button>
            {key.map(|key| group("schedule-key", vec![key]))}
            <ul class="ranking legend" aria-label="Legend">{entries}<li class="muted">{rest}</li></ul>
        };
        vec![contents.into_any()]
    };
    let bar = controls(stores, legend).into_iter().chain([live(move || crumbs(stores))]).collect();
    vec![group("panel-bar analysis-bar", bar), answer.view("waits", move |response| unless_refused(response, list))]
        .into_any()
}
