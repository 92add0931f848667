//! Every event that the scope keeps, with its stack.

use api::{
    query::{AggregateQuery, TimeKinds},
    table::{Column, SortOrder, TableKind, TableRow},
    units::{count, counted},
};
use leptos::prelude::*;

use crate::{
    actions::select::move_selection,
    features::common::{
        bar::bar,
        columns::metric_columns,
        list::{List, RowAction},
        stack::frames,
    },
    state::{moves::Move, stores::Stores},
    ui::widgets::{group, muted},
};

pub fn events_panel(stores: Stores, shown: Signal<bool>) -> AnyView {
    let subject = Signal::derive(move || {
        let start = Vec::from_iter(stores.session.has_timeline().then_some(Column::Start));
        let columns = [start, metric_columns(stores.view, &[Column::Total]), vec![Column::Track, Column::Stack]];
        shown.get().then(|| {
            (
                AggregateQuery { excluded: TimeKinds::NONE, ..stores.view.aggregate_query(String::new()) },
                TableKind::Events(stores.view.name_search()),
                columns.concat(),
            )
        })
    });
    let list = List::new(stores, RwSignal::new(SortOrder::smallest(Column::Start)), subject);
    let act = move |(row_action, line): (RowAction, TableRow)| match line.event {
        Some(id) => {
            move_selection(stores, if row_action == RowAction::Enter { Move::Fit(id) } else { Move::Listed(id) })
        }
        None => list.pick(&line),
    };
    let tally = Signal::derive(move || match list.part.get().map(|part| (u64::from(part.row_count), part.omitted)) {
        None => String::new(),
        Some((listed, 0)) if stores.view.name_search().is_empty() => counted(listed, "event"),
        Some((listed, 0)) => counted(listed, "event") + " for the search",
        Some((listed, more)) => format!("The first {} of {}", count(listed), counted(listed + more, "event")),
    });
    let body = group("panel-body", vec![list.view("Event", Callback::new(act)), frames(list)]);
    vec![bar(stores, Vec::new(), vec![muted(tally), list.csv_button("events")]), body].into_any()
}
