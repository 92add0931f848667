//! The spans of one request across its services, or of two requests that are compared.

use api::{
    query::AggregateQuery,
    table::{SortOrder, TableKind, TableRow},
    units::counted,
};
use leptos::prelude::*;
use view::{panel::Panel, rows::shown_name};

use crate::{
    actions::{panels::go_to_panel, select::move_selection},
    features::{
        common::list::{List, RowAction},
        panels::selection::{args::Args, moment},
    },
    state::{moves::Move, stores::Stores},
    ui::widgets::{action, group, live, muted, text_button},
};

/// The attributes of the selected span.
fn details(stores: Stores) -> Vec<AnyView> {
    let aside = stores.view.selection.get().map(|details| {
        let start = moment(stores.session, stores.view, details.summary.interval.start);
        view! {
            <aside class="side" aria-label="Span">
                <h3>{shown_name(&details.summary.name)}</h3>
                <p class="muted">{format!("{}, at {start}", details.group)}</p>
                <Args stores tree=details.args.clone() starts_folded=true />
            </aside>
        }
    });
    Vec::from_iter(aside.map(IntoAny::into_any))
}

pub fn waterfall_panel(stores: Stores, shown: Signal<bool>) -> AnyView {
    let (view, folded) = (stores.view, RwSignal::new(Vec::new()));
    Effect::new(move || view.requests.with(|_| folded.set(Vec::new())));
    let subject = Signal::derive(move || {
        shown
            .get()
            .then(|| (AggregateQuery::default(), TableKind::Waterfall(view.requests.get(), folded.get()), Vec::new()))
    });
    let list = List::new(stores, RwSignal::new(SortOrder::default()), subject);
    let act = move |(row_action, line): (RowAction, TableRow)| match (row_action, line.event) {
        (RowAction::Unfold(true), _) => folded.update(|folded| folded.retain(|&id| id != line.row_key.id)),
        (RowAction::Unfold(false), _) => folded.update(|folded| folded.push(line.row_key.id)),
        (RowAction::Enter, Some(id)) => move_selection(stores, Move::Fit(id)),
        (_, Some(id)) => move_selection(stores, Move::Listed(id)),
        (_, None) => {}
    };
    let title = move || match view.requests.get()[..] {
        [first, second] => format!("Requests #{first} and #{second}"),
        [only] => format!("Request #{only}"),
        _ => "Choose a request from the list".into(),
    };
    let key = move || {
        let order = if view.requests.read().len() > 1 { " The first request's bar is the upper one." } else { "" };
        format!("The line in the bars is the critical path.{order}")
    };
    let tally = Signal::derive(move || counted(list.row_count().into(), "span"));
    let to_list = action(move || go_to_panel(view, stores.elements, Panel::Requests));
    let bar = vec![
        view! { <h2>{title}</h2> }.into_any(),
        text_button("All requests", "Choose another, or one to compare with", to_list),
        muted(Signal::derive(key)),
        group("panel-actions", vec![muted(tally), list.csv_button("waterfall")]),
    ];
    let body =
        group("panel-body waterfall", vec![list.view("Span", Callback::new(act)), live(move || details(stores))]);
    vec![group("panel-bar analysis-bar", bar), body].into_any()
}
