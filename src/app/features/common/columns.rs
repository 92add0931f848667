//! Which columns the tables have: the metrics and formulas side by side, and the figures for each.

use std::sync::Arc;

use api::{
    expr::{ExpressionRole, split_name},
    table::Column,
    trace::TraceSummary,
};
use leptos::prelude::*;

use crate::{
    state::{derived::has_slice_metric, session::Session, stores::Stores, view::ViewSignals},
    ui::{
        expression::expression_box,
        widgets::{action, checkbox, group, heading, live, text_button},
    },
};

/// Each metric takes memory for every stack.
const MAX_METRICS: usize = 32;

/// `Total(0)` and `SelfWeight(0)` stand for those of every metric.
fn shows_column(view: ViewSignals, column: Column) -> bool {
    let by_default = !Column::OF_DURATIONS.contains(&column);
    by_default != view.toggled_columns.read().contains(&column)
}

/// For each metric, those of `kinds` that are shown.
pub fn metric_columns(view: ViewSignals, kinds: &[fn(u8) -> Column]) -> Vec<Column> {
    let shown: Vec<_> = kinds.iter().filter(|kind| kinds.len() == 1 || shows_column(view, kind(0))).collect();
    (0..view.metrics.read().len() as u8).flat_map(|index| shown.iter().map(move |kind| kind(index))).collect()
}

/// Those of `columns` that are shown, if there are calls to count or slices to time.
pub fn slice_columns(session: Session, view: ViewSignals, columns: &[Column]) -> Vec<Column> {
    columns.iter().copied().filter(|&column| applies(session, view, column) && shows_column(view, column)).collect()
}

fn applies(session: Session, view: ViewSignals, column: Column) -> bool {
    has_slice_metric(session, view)
        || column == Column::Count && session.trace_info(|info| info.summary.has_estimated_stacks)
}

/// The error says why nothing changed.
fn toggle_metric(session: Session, view: ViewSignals, metric: &str) -> Result<(), String> {
    let mut metrics = view.metrics.get_untracked();
    match metrics.iter().position(|shown| shown == metric) {
        // The first is the metric of every panel, so another metric must take its place.
        Some(0) => {
            let is_metric =
                |name: &String| untrack(|| session.trace_info(|trace_info| trace_info.summary.metric(name).is_some()));
            let next = metrics[1..].iter().position(is_metric).ok_or("At least one metric must stay checked.")?;
            metrics[0] = metrics.remove(next + 1);
        }
        Some(place) => _ = metrics.remove(place),
        None if metrics.len() >= MAX_METRICS => {
            return Err(format!("A table can show {MAX_METRICS} metrics and formulas. Uncheck one first."));
        }
        None => metrics.push(metric.into()),
    }
    let is_built_in = |summary: &TraceSummary| {
        summary.metric(metric).is_some() || summary.formulas.iter().any(|formula| formula == metric)
    };
    let is_unused = !metrics.iter().any(|checked| checked == metric)
        && !untrack(|| session.trace_info(|trace_info| is_built_in(&trace_info.summary)));
    view.unused_formulas.update(|formulas| {
        formulas.retain(|formula| formula != metric);
        formulas.extend(is_unused.then(|| metric.into()));
    });
    view.metrics.set(metrics);
    Ok(())
}

pub fn columns_button(stores: Stores) -> AnyView {
    text_button(
        "Columns",
        "Choose the columns, and add formulas",
        Arc::new(move |at| stores.popups.pop_up(at, "Columns", move || chooser(stores))),
    )
}

fn chooser(stores: Stores) -> Vec<AnyView> {
    let view = stores.view;
    let figure = move |column: Column| {
        let toggle = move || {
            view.toggled_columns.update(|toggled| match toggled.iter().position(|&other| other == column) {
                Some(place) => _ = toggled.remove(place),
                None => toggled.push(column),
            })
        };
        checkbox(column.title().into(), Signal::derive(move || shows_column(stores.view, column)), action(toggle))
    };
    let of_slices = [Column::Count]
        .into_iter()
        .chain(Column::OF_DURATIONS)
        .filter(|&column| applies(stores.session, stores.view, column));
    let figures = [Column::Total(0), Column::SelfWeight(0)].into_iter().chain(of_slices).map(figure).collect();
    let offered = Memo::new(move |before: Option<&Vec<String>>| {
        let built_in = || {
            stores.session.trace_info(|trace_info| {
                trace_info
                    .summary
                    .metrics
                    .iter()
                    .map(|metric| metric.name.clone())
                    .chain(trace_info.summary.formulas.clone())
                    .collect()
            })
        };
        let mut offered = before.cloned().unwrap_or_else(built_in);
        let added: Vec<_> = view
            .metrics
            .get()
            .into_iter()
            .chain(view.unused_formulas.get())
            .filter(|formula| !offered.contains(formula))
            .collect();
        offered.extend(added);
        offered
    });
    let error = RwSignal::new(None);
    let toggle = move |metric: &str| error.set(toggle_metric(stores.session, stores.view, metric).err());
    let checkbox = move |text: String| {
        let title = stores
            .session
            .trace_info(|trace_info| trace_info.summary.metric(&text).map(|metric| metric.title().to_owned()));
        let formula = split_name(&text).map(|(name, body)| format!("{name} = {}", body.trim()));
        let (read, label) = (text.clone(), title.or(formula).unwrap_or_else(|| text.clone()));
        checkbox(
            label,
            Signal::derive(move || {
                // The browser has already flipped a box whose change is refused.
                error.track();
                view.metrics.read().contains(&read)
            }),
            action(move || toggle(&text)),
        )
    };
    let add = move |formula: String| {
        if !formula.is_empty() && !view.metrics.read_untracked().contains(&formula) {
            toggle(&formula);
        }
    };
    vec![
        heading("Statistics"),
        group("checks", figures),
        heading("Metrics, side by side"),
        group("settings", vec![live(move || offered.get().into_iter().map(checkbox).collect())]),
        heading("Add a formula"),
        expression_box(stores, ExpressionRole::Formula, NodeRef::new(), String::new().into(), Callback::new(add)),
        live(move || Vec::from_iter(error.get().map(|text| view! { <p role="alert">{text}</p> }.into_any()))),
    ]
}
