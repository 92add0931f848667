//! Every event that the scope keeps, with its stack.

use api::{
    query::{AggregateQuery, TimeKinds},
    table::{Column, SortOrder, TableKind, TableRow},
};
use leptos::prelude::*;
use view::units::{count, counted};

use super::{
    bar::bar,
    frames::frames,
    list::{List, RowAction},
};
use crate::{
    selecting::Move,
    state::Viewer,
    widgets::{group, muted},
};

pub fn events_panel(viewer: Viewer, shown: Signal<bool>) -> AnyView {
    let subject = Signal::derive(move || {
        let start = Vec::from_iter(viewer.has_timeline().then_some(Column::Start));
        let columns = [start, viewer.measure_columns(&[Column::Total]), vec![Column::Track, Column::Stack]];
        shown.get().then(|| {
            (
                AggregateQuery { excluded: TimeKinds::NONE, ..viewer.view.aggregate_query(String::new()) },
                TableKind::Events(viewer.view.sought_in_names()),
                columns.concat(),
            )
        })
    });
    let list = List::new(viewer, RwSignal::new(SortOrder::smallest(Column::Start)), subject);
    let act = move |(deed, line): (RowAction, TableRow)| match line.event {
        Some(id) => viewer.select(if deed == RowAction::Enter { Move::Fit(id) } else { Move::Listed(id) }),
        None => list.pick(&line),
    };
    let tally = Signal::derive(move || match list.part.get().map(|part| (u64::from(part.row_count), part.omitted)) {
        None => String::new(),
        Some((listed, 0)) if viewer.view.sought_in_names().is_empty() => counted(listed, "event"),
        Some((listed, 0)) => counted(listed, "event") + " for the search",
        Some((listed, more)) => format!("The first {} of {}", count(listed), counted(listed + more, "event")),
    });
    let body = group("panel-body", vec![list.view("Event", Callback::new(act)), frames(list)]);
    vec![bar(viewer, Vec::new(), vec![muted(tally), list.csv_button("events")]), body].into_any()
}
