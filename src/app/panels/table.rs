//! A row for each function, or for each value of whatever it is grouped by.

use api::{
    expr::{split_name, unreplaced},
    query::BY_STACK,
    table::{CodeView, Column, TableKind, TableRow},
};
use leptos::prelude::*;
use view::{state::Panel, units::counted};

use super::{
    bar::bar,
    columns::columns_button,
    frames::frames,
    grouping::grouping_controls,
    histogram::histogram,
    list::{List, RowAction},
};
use crate::{
    state::Viewer,
    widgets::{group, muted},
};

const GROUPINGS: [&str; 14] = [
    "function", "name", "line", "address", BY_STACK, "file", "library", "category", "thread", "process", "cpu",
    "second", "duration", "size",
];
/// Offered for a trace that has a metric whose name starts so.
pub const GROUPINGS_OF_METRICS: [(&str, &str, &str); 3] =
    [("io.", "args.file", "By file used"), ("io.", "args.opening", "By opening"), ("sync.", "args.object", "By lock")];

pub fn table_panel(viewer: Viewer, shown: Signal<bool>) -> AnyView {
    let view = viewer.view;
    let is_by_stack = move || *view.by.read() == BY_STACK;
    let subject = Signal::derive(move || {
        let columns = [
            viewer.slice_columns(&[Column::Count]),
            viewer.measure_columns(if is_by_stack() {
                &[Column::SelfWeight]
            } else {
                &[Column::Total, Column::SelfWeight]
            }),
            viewer.slice_columns(if is_by_stack() { &[] } else { &Column::OF_DURATIONS }),
        ];
        shown
            .get()
            .then(|| (view.aggregate_query(view.by.get()), TableKind::Table(view.sought_in_names()), columns.concat()))
    });
    let list = List::new(viewer, view.table_order, subject);
    let act = move |(deed, line): (RowAction, TableRow)| {
        list.pick(&line);
        let has_code = untrack(|| viewer.has_code());
        let code_view = match &*view.by.get_untracked() {
            "address" => Some(CodeView::Instructions),
            "line" | BY_STACK => Some(CodeView::Source),
            _ => None,
        };
        match code_view.filter(|_| has_code) {
            _ if deed != RowAction::Enter || line.row_key.function.is_none() => {}
            Some(code_view) => {
                view.code_style.update(|style| style.view = code_view);
                viewer.go_to_panel(Panel::Source);
            }
            None => viewer.go_to_panel(Panel::Callers),
        }
    };
    let tally = Signal::derive(move || {
        let matching = if view.sought_in_names().is_empty() { "" } else { " for the search" };
        list.part.get().map(|part| counted(part.row_count.into(), "row") + matching).unwrap_or_default()
    });
    let actions = vec![muted(tally), columns_button(viewer), list.csv_button("table")];
    let has_histogram = Signal::derive(move || shown.get() && !is_by_stack());
    let body = group(
        "panel-body",
        vec![list.view("Name", Callback::new(act)), frames(list), histogram(viewer, has_histogram, view.by.into())],
    );
    vec![bar(viewer, controls(viewer), actions), body].into_any()
}

fn controls(viewer: Viewer) -> Vec<AnyView> {
    let (by, scope) = (viewer.view.by, viewer.view.scope);
    let options = Memo::new(move |_| {
        let defined = scope.with(|scope| {
            scope.definitions.iter().filter_map(|it| Some(split_name(it)?.0.to_owned())).collect::<Vec<_>>()
        });
        let named =
            GROUPINGS.map(String::from).into_iter().chain(defined).map(|name| {
                (name.clone(), format!("By {name}{}", if name == "second" { " of the start" } else { "" }))
            });
        let has = |metric| {
            viewer.trace_info(|trace_info| trace_info.summary.metrics.iter().any(|it| it.name.starts_with(metric)))
        };
        let members = viewer.trace_info(|trace_info| {
            trace_info.summary.file_infos.iter().map(|file_info| file_info.rank).collect::<Vec<_>>()
        });
        let of_files =
            [("trace", "By trace file", members.len() > 1), ("rank", "By rank", members.iter().any(Option::is_some))];
        let named = named.chain(of_files.into_iter().filter(|it| it.2).map(|it| (it.0.into(), it.1.into())));
        let offered = GROUPINGS_OF_METRICS.into_iter().filter(|it| has(it.0)).map(|it| (it.1.into(), it.2.into()));
        named.chain(offered).collect::<Vec<(String, String)>>()
    });
    let chosen = Signal::derive(move || Some(by.get()).filter(|by| !by.is_empty()).unwrap_or(GROUPINGS[0].into()));
    // An expression with a name joins the list, and filters can use that name.
    let apply = move |text: String| {
        let name = split_name(&text).map(|(name, _)| name.to_owned());
        if name.is_some() {
            scope.update(|scope| {
                scope.definitions = unreplaced(&scope.definitions, &text);
                scope.definitions.push(text.clone());
            });
        }
        by.set(name.unwrap_or(text));
    };
    grouping_controls(viewer, "Group by", options.into(), "By an arg or expression…", chosen, Callback::new(apply))
}
