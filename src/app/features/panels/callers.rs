//! Who calls the selected function, or a chain of calls through it, and whom it calls.

use api::{
    query::Function,
    table::{Column, SortOrder, TableKind, TableRow},
};
use leptos::prelude::*;

use crate::{
    actions::scope::select_row,
    features::common::{
        bar::bar,
        columns::{metric_columns, slice_columns},
        list::{List, RowAction},
    },
    state::{stores::Stores, view::ViewSignals},
    ui::{
        icons::{self, IconButton},
        names::abridged,
        widgets::{action, button, group, live, placeholder, remark},
    },
};

pub fn callers_panel(stores: Stores, shown: Signal<bool>) -> AnyView {
    let view = stores.view;
    // A chain holds for as long as what is selected is a part of it.
    let chain = Memo::new(move |_| {
        let Some(picked) = view.selected_row.get().and_then(|selected_row| selected_row.function) else {
            return Vec::new();
        };
        Some(view.chain.get()).filter(|chain| chain.contains(&picked)).unwrap_or(vec![picked])
    });
    let side = move |is_callers: bool| {
        let subject = Signal::derive(move || {
            let chain = Some(chain.get()).filter(|chain| shown.get() && !chain.is_empty())?;
            let columns = [
                slice_columns(stores.session, stores.view, &[Column::Count]),
                metric_columns(stores.view, &[Column::Total]),
            ];
            Some((
                view.aggregate_query(String::new()),
                if is_callers { TableKind::Callers(chain) } else { TableKind::Callees(chain) },
                columns.concat(),
            ))
        });
        let list = List::new(stores, RwSignal::new(SortOrder::largest(Column::Total(0))), subject);
        let act = move |(row_action, line): (RowAction, TableRow)| {
            if row_action == RowAction::Enter && line.row_key.function.is_some() {
                view.chain.set(Vec::new());
                select_row(stores.view, &line.row_key);
            }
        };
        let pointed = Memo::new(move |_| list.line_at_cursor().and_then(|line| line.row_key.function));
        let extend = move || {
            let mut longer = chain.get_untracked();
            let end = if is_callers { 0 } else { longer.len() };
            longer.splice(end..end, pointed.get_untracked());
            view.chain.set(longer);
        };
        let footer = live(move || {
            let text = |function: Function| format!("Add {} to the chain", abridged(&function.name));
            let extend = pointed.get().map(|function| {
                button(text(function).into(), "Show only the stacks with this call chain", None, action(extend))
            });
            vec![extend.unwrap_or_else(|| remark("Double-click a row to go to it"))]
        });
        let (label, file) = if is_callers { ("Callers", "callers") } else { ("Callees", "callees") };
        group(
            "neighbours",
            vec![
                list.view(label, Callback::new(act)),
                group("panel-bar", vec![footer, group("panel-actions", vec![list.csv_button(file)])]),
            ],
        )
    };
    let sides = group("panel-body", vec![side(true), side(false)]);
    let is_empty = Memo::new(move |_| chain.read().is_empty());
    let hint =
        placeholder("Select a function in the table, the flame graph or the timeline to see who calls it.".into());
    view! {
        {bar(stores, vec![live(move || chain_crumbs(stores.view, chain.get()))], Vec::new())}
        <div class="panel" hidden=move || !is_empty.get()>{hint}</div>
        <div class="panel" hidden=move || is_empty.get()>{sides}</div>
    }
    .into_any()
}

/// Either end of a chain can be taken off.
fn chain_crumbs(view: ViewSignals, chain: Vec<Function>) -> Vec<AnyView> {
    let link = |(place, function): (usize, &Function)| {
        let mut shorter = chain.clone();
        shorter.remove(place);
        let is_end = !shorter.is_empty() && (place == 0 || place == shorter.len());
        let shorten = move || {
            view.selected_row.set(shorter.first().cloned().map(Into::into));
            view.chain.set(shorter.clone());
        };
        view! {
            <li class="link" title=function.name.clone()>
                <span>{abridged(&function.name)}</span>
                {is_end.then(|| view! { <IconButton glyph=icons::CLOSE label="Remove from the chain" action=shorten /> })}
            </li>
        }
    };
    vec![
        view! { <ol class="crumbs" aria-label="Chain">{chain.iter().enumerate().map(link).collect_view()}</ol> }
            .into_any(),
    ]
}
