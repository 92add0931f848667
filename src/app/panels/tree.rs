//! The call tree, from the roots down or from the leaves up.

use leptos::prelude::*;
use spanloom::analysis::{Column, Line, Listing, Order, Sought, Unfolding};

use super::{
    bar::{bar, invert_button},
    columns::columns_button,
    list::{Deed, List},
};
use crate::{
    state::Viewer,
    widgets::{action, group, text_button},
};

pub fn tree_panel(viewer: Viewer, shown: Signal<bool>) -> AnyView {
    let view = viewer.view;
    let unfolding = move || {
        let is_inverted = view.is_inverted.get();
        Some(view.unfolding.get())
            .filter(|it| it.is_inverted == is_inverted)
            .unwrap_or_else(|| Unfolding::new(is_inverted))
    };
    let change = move |change: &dyn Fn(&mut Unfolding)| {
        let mut unfolding = untrack(unfolding);
        change(&mut unfolding);
        view.unfolding.set(unfolding);
    };
    let subject = Signal::derive(move || {
        let columns = [viewer.slice_columns(&[Column::Count]), viewer.measure_columns(&[Column::Total, Column::Own])];
        shown.get().then(|| (view.inquiry(String::new()), Listing::Tree(unfolding()), columns.concat()))
    });
    let list = List::new(viewer, RwSignal::new(Order::largest(Column::Total(0))), subject);
    let search = Memo::new(move |_| view.sought_in_names());
    // Of the search and the pick, the tree goes to the one that changed last. Its own picks leave it as it is.
    Effect::new(move |before: Option<String>| {
        view.is_inverted.track();
        let (text, picked) = (search.get(), list.foreign_pick().and_then(|pick| pick.function));
        let searched = Some(text.clone()).filter(|text| !text.is_empty() && before.as_ref() != Some(text));
        if let Some(sought) = searched.map(Sought::Name).or(picked.map(Sought::Function)) {
            change(&|it| it.seek(sought.clone()));
        }
        text
    });
    let act = move |(deed, line): (Deed, Line)| match (deed, line.fold) {
        (Deed::Unfold(is_open), Some((id, _))) => change(&|it| it.set_open(id, is_open)),
        (Deed::Enter, Some((id, is_open))) => change(&|it| it.set_open(id, !is_open)),
        _ => list.pick(&line),
    };
    let open_hot_path = move || {
        let from = untrack(|| list.line_at_cursor()).and_then(|line| line.fold).map(|(id, _)| id);
        change(&|it| it.open_hot_path(from));
    };
    let controls = vec![
        invert_button(viewer),
        text_button(
            "Hot path",
            "Expand the heaviest calls, from the selected row or from the top",
            action(open_hot_path),
        ),
    ];
    let body = group("panel-body", vec![list.view("Call tree", Callback::new(act))]);
    vec![bar(viewer, controls, vec![columns_button(viewer), list.csv_button("call-tree")]), body].into_any()
}
