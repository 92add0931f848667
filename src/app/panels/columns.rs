//! Which columns the tables have: the metrics and formulas side by side, and the figures for each.

use std::sync::Arc;

use api::{
    expr::{ExpressionRole, split_name},
    table::Column,
    trace::TraceSummary,
};
use leptos::prelude::*;

use crate::{
    expression::expression_box,
    state::Viewer,
    widgets::{action, checkbox, group, heading, live, text_button},
};

/// Each metric takes memory for every stack.
const MAX_MEASURES: usize = 32;

impl Viewer {
    /// `Total(0)` and `SelfWeight(0)` stand for those of every measure.
    fn shows_column(self, column: Column) -> bool {
        let by_default = !Column::OF_DURATIONS.contains(&column);
        by_default != self.view.toggled_columns.read().contains(&column)
    }

    /// For each measure, those of `kinds` that are shown.
    pub fn measure_columns(self, kinds: &[fn(u8) -> Column]) -> Vec<Column> {
        let shown: Vec<_> = kinds.iter().filter(|kind| kinds.len() == 1 || self.shows_column(kind(0))).collect();
        (0..self.view.metrics.read().len() as u8).flat_map(|index| shown.iter().map(move |kind| kind(index))).collect()
    }

    /// Those of `columns` that are shown, if there are slices to count and to time.
    pub fn slice_columns(self, columns: &[Column]) -> Vec<Column> {
        columns.iter().copied().filter(|&column| self.measures_slices() && self.shows_column(column)).collect()
    }

    /// The error says why nothing changed.
    fn toggle_measure(self, measure: &str) -> Result<(), String> {
        let mut metrics = self.view.metrics.get_untracked();
        match metrics.iter().position(|it| it == measure) {
            // The first is the metric of every panel, so another metric must take its place.
            Some(0) => {
                let is_metric =
                    |name: &String| untrack(|| self.trace_info(|trace_info| trace_info.summary.metric(name).is_some()));
                let next = metrics[1..].iter().position(is_metric).ok_or("At least one metric must stay checked.")?;
                metrics[0] = metrics.remove(next + 1);
            }
            Some(place) => _ = metrics.remove(place),
            None if metrics.len() >= MAX_MEASURES => {
                return Err(format!("A table can show {MAX_MEASURES} metrics and formulas. Uncheck one first."));
            }
            None => metrics.push(measure.into()),
        }
        let is_built_in = |summary: &TraceSummary| {
            summary.metric(measure).is_some() || summary.formulas.iter().any(|formula| formula == measure)
        };
        let is_unused = !metrics.iter().any(|ticked| ticked == measure)
            && !untrack(|| self.trace_info(|trace_info| is_built_in(&trace_info.summary)));
        self.view.unused_formulas.update(|formulas| {
            formulas.retain(|formula| formula != measure);
            formulas.extend(is_unused.then(|| measure.into()));
        });
        self.view.metrics.set(metrics);
        Ok(())
    }
}

pub fn columns_button(viewer: Viewer) -> AnyView {
    text_button(
        "Columns",
        "Choose the columns, and add formulas",
        Arc::new(move |at| viewer.pop_up(at, "Columns", move || chooser(viewer))),
    )
}

fn chooser(viewer: Viewer) -> Vec<AnyView> {
    let view = viewer.view;
    let figure = move |column: Column| {
        let toggle = move || {
            view.toggled_columns.update(|toggled| match toggled.iter().position(|&it| it == column) {
                Some(place) => _ = toggled.remove(place),
                None => toggled.push(column),
            })
        };
        checkbox(column.title().into(), Signal::derive(move || viewer.shows_column(column)), action(toggle))
    };
    let of_slices = [Column::Count].into_iter().chain(Column::OF_DURATIONS).filter(|_| viewer.measures_slices());
    let figures = [Column::Total(0), Column::SelfWeight(0)].into_iter().chain(of_slices).map(figure).collect();
    let offered = Memo::new(move |before: Option<&Vec<String>>| {
        let built_in = || {
            viewer.trace_info(|trace_info| {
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
            .filter(|it| !offered.contains(it))
            .collect();
        offered.extend(added);
        offered
    });
    let error = RwSignal::new(None);
    let toggle = move |measure: &str| error.set(viewer.toggle_measure(measure).err());
    let measure = move |text: String| {
        let title =
            viewer.trace_info(|trace_info| trace_info.summary.metric(&text).map(|metric| metric.title().to_owned()));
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
        group("settings", vec![live(move || offered.get().into_iter().map(measure).collect())]),
        heading("Add a formula"),
        expression_box(viewer, ExpressionRole::Formula, NodeRef::new(), String::new().into(), Callback::new(add)),
        live(move || Vec::from_iter(error.get().map(|text| view! { <p role="alert">{text}</p> }.into_any()))),
    ]
}
