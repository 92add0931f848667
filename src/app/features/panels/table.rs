//! A row for each function, or for each value of whatever it is grouped by.

use api::{
    expr::{split_name, unreplaced},
    query::{BY_LABEL, BY_STACK},
    table::{CodeView, Column, TableKind, TableRow},
    trace::KeyArg,
    units::counted,
};
use itertools::Itertools;
use leptos::prelude::*;
use view::panel::Panel;

use crate::{
    actions::panels::go_to_panel,
    features::common::{
        bar::bar,
        columns::{columns_button, metric_columns, slice_columns},
        grouping::grouping_controls,
        histogram::histogram,
        list::{List, RowAction},
        stack::frames,
    },
    state::stores::Stores,
    ui::widgets::{group, muted},
};

pub fn table_panel(stores: Stores, shown: Signal<bool>) -> AnyView {
    let view = stores.view;
    let is_by_stack = move || *view.by.read() == BY_STACK;
    let subject = Signal::derive(move || {
        let columns = [
            slice_columns(stores.session, stores.view, &[Column::Count]),
            metric_columns(
                stores.view,
                if is_by_stack() { &[Column::SelfWeight] } else { &[Column::Total, Column::SelfWeight] },
            ),
            slice_columns(stores.session, stores.view, if is_by_stack() { &[] } else { &Column::OF_DURATIONS }),
        ];
        shown
            .get()
            .then(|| (view.aggregate_query(view.by.get()), TableKind::Table(view.name_search()), columns.concat()))
    });
    let list = List::new(stores, view.table_order, subject);
    let act = move |(row_action, line): (RowAction, TableRow)| {
        list.pick(&line);
        let has_code = untrack(|| stores.session.has_code());
        let code_view = match &*view.by.get_untracked() {
            "address" => Some(CodeView::Instructions),
            "line" | BY_STACK => Some(CodeView::Source),
            _ => None,
        };
        match code_view.filter(|_| has_code) {
            _ if row_action != RowAction::Enter || line.row_key.function.is_none() => {}
            Some(code_view) => {
                view.code_style.update(|style| style.view = code_view);
                go_to_panel(stores.view, stores.elements, Panel::Source);
            }
            None => go_to_panel(stores.view, stores.elements, Panel::Callers),
        }
    };
    let tally = Signal::derive(move || {
        let matching = if view.name_search().is_empty() { "" } else { " for the search" };
        list.part.get().map(|part| counted(part.row_count.into(), "row") + matching).unwrap_or_default()
    });
    let actions = vec![muted(tally), columns_button(stores), list.csv_button("table")];
    let has_histogram = Signal::derive(move || shown.get() && !is_by_stack());
    let body = group(
        "panel-body",
        vec![list.view("Name", Callback::new(act)), frames(list), histogram(stores, has_histogram, view.by.into())],
    );
    vec![bar(stores, controls(stores), actions), body].into_any()
}

fn controls(stores: Stores) -> Vec<AnyView> {
    let (by, scope) = (stores.view.by, stores.view.scope);
    let options = Memo::new(move |_| {
        let defined = scope.with(|scope| {
            scope
                .definitions
                .iter()
                .filter_map(|definition| Some(split_name(definition)?.0.to_owned()))
                .collect::<Vec<_>>()
        });
        let built_in = stores.session.trace_info(|trace_info| trace_info.summary.groupings.clone());
        let has_labels = stores.view.scope.with(|scope| !scope.name_args.is_empty());
        let labels = Some(BY_LABEL.to_owned()).filter(|label| has_labels && !built_in.contains(label));
        let named = built_in.into_iter().chain(labels).chain(defined).map(|name| {
            let label = match &*name {
                "second" => "By start time (1 s)".into(),
                "cpu" => "By CPU".into(),
                BY_LABEL => "By name and arg".into(),
                "process" => format!("By {}", stores.session.trace_info(|info| info.summary.process_noun.clone())),
                _ => format!("By {name}"),
            };
            (name, label)
        });

        let members = stores.session.trace_info(|trace_info| {
            trace_info.summary.file_infos.iter().map(|file_info| file_info.rank).collect::<Vec<_>>()
        });
        let of_files =
            [("trace", "By trace file", members.len() > 1), ("rank", "By rank", members.iter().any(Option::is_some))];
        let named = named.chain(
            of_files
                .into_iter()
                .filter(|&(_, _, is_offered)| is_offered)
                .map(|(value, label, _)| (value.into(), label.into())),
        );
        let key_args = stores.session.trace_info(|info| {
            info.summary.metrics.iter().flat_map(|metric| metric.key_args.clone()).collect::<Vec<_>>()
        });
        let offered = key_args.iter().map(KeyArg::grouping).unique();
        named.chain(offered).collect::<Vec<(String, String)>>()
    });
    let chosen = Signal::derive(move || Some(by.get()).filter(|by| !by.is_empty()).unwrap_or("function".into()));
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
    grouping_controls(stores, "Group by", options.into(), "By an arg or expression…", chosen, Callback::new(apply))
}
