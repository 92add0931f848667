//! The call tree, from the roots down or from the leaves up.

use api::{
    table::{Column, SortOrder, TableKind, TableRow},
    tree::{RevealTarget, TreeExpansion},
};
use leptos::prelude::*;

use crate::{
    features::common::{
        bar::{bar, invert_button},
        columns::{columns_button, metric_columns, slice_columns},
        list::{List, RowAction},
    },
    state::stores::Stores,
    ui::widgets::{action, group, text_button},
};

pub fn tree_panel(stores: Stores, shown: Signal<bool>) -> AnyView {
    let view = stores.view;
    let expansion = move || {
        let is_inverted = view.is_inverted.get();
        Some(view.expansion.get())
            .filter(|expansion| expansion.is_inverted == is_inverted)
            .unwrap_or_else(|| TreeExpansion::new(is_inverted))
    };
    let change = move |change: &dyn Fn(&mut TreeExpansion)| {
        let mut expansion = untrack(expansion);
        change(&mut expansion);
        view.expansion.set(expansion);
    };
    let subject = Signal::derive(move || {
        let columns = [
            slice_columns(stores.session, stores.view, &[Column::Count]),
            metric_columns(stores.view, &[Column::Total, Column::SelfWeight]),
        ];
        shown.get().then(|| (view.aggregate_query(String::new()), TableKind::Tree(expansion()), columns.concat()))
    });
    let list = List::new(stores, RwSignal::new(SortOrder::largest(Column::Total(0))), subject);
    let search = Memo::new(move |_| view.name_search());
    // Of the search and the selection, the tree goes to the one that changed last. Its own selections leave it as it is.
    Effect::new(move |before: Option<String>| {
        view.is_inverted.track();
        let (text, picked) = (search.get(), list.foreign_selected_row().and_then(|selected_row| selected_row.function));
        let searched = Some(text.clone()).filter(|text| !text.is_empty() && before.as_ref() != Some(text));
        if let Some(sought) = searched.map(RevealTarget::Name).or(picked.map(RevealTarget::Function)) {
            change(&|expansion| expansion.seek(sought.clone()));
        }
        text
    });
    let act = move |(row_action, line): (RowAction, TableRow)| match (row_action, line.fold) {
        (RowAction::Unfold(is_open), Some((id, _))) => change(&|expansion| expansion.set_open(id, is_open)),
        (RowAction::Enter, Some((id, is_open))) => change(&|expansion| expansion.set_open(id, !is_open)),
        _ => list.pick(&line),
    };
    let open_hot_path = move || {
        let from = untrack(|| list.line_at_cursor()).and_then(|line| line.fold).map(|(id, _)| id);
        change(&|expansion| expansion.open_hot_path(from));
    };
    let controls = vec![
        invert_button(stores.view),
        text_button(
            "Hot path",
            "Expand the heaviest calls, from the selected row or from the top",
            action(open_hot_path),
        ),
    ];
    let body = group("panel-body", vec![list.view("Call tree", Callback::new(act))]);
    vec![bar(stores, controls, vec![columns_button(stores), list.csv_button("call-tree")]), body].into_any()
}
