//! The list of a trace's queries. Those that are chosen narrow every other panel.

use api::{
    jobs::JobsRequest,
    query::{AggregateQuery, Scope},
    table::{Column, SortOrder, TableKind, TableRow},
    units::{counted, typed::parse_range},
};
use leptos::{prelude::*, task::spawn_local};
use view::panel::Panel;

use crate::{
    actions::{navigate::zoom_to, panels::go_to_panel, select::select_range},
    features::common::{
        breadcrumbs::{crumbs, pin_button},
        list::{List, RowAction},
    },
    state::{derived::is_comparing, session::Session, stores::Stores, view::ViewSignals},
    ui::widgets::{action, group, live, muted, text_button},
};

/// Changes which are chosen, and shows them.
fn focus(session: Session, view: ViewSignals, change: impl FnOnce(&mut Scope)) {
    view.scope.update(change);
    view.range.set(None);
    spawn_local(async move {
        let scope = view.scope.get_untracked();
        let span = session.ask(JobsRequest { scope: scope.clone(), max_listed: 0 }).await.and_then(|jobs| jobs.span);
        span.filter(|_| view.scope.try_get_untracked() == Some(scope)).inspect(|&span| zoom_to(session, view, span));
    });
}

fn name_cell(list: List, _: u32, line: &TableRow) -> AnyView {
    let (stores, number, text) = (list.stores, line.row_key.id as u32, line.row_key.name.clone());
    view! {
        <span class="name-cell job" role="gridcell" title=text.clone()>
            <input
                type="checkbox"
                aria-label=format!("Count number {number}")
                prop:checked=move || stores.view.scope.read().has_job(number)
                on:mousedown=|event| event.stop_propagation()
                on:change=move |_| focus(stores.session, stores.view, |scope| scope.toggle_job(number))
            />
            <span class="muted">{number}</span>
            <span class="line-name">{text.clone()}</span>
        </span>
    }
    .into_any()
}

fn range_field(stores: Stores) -> AnyView {
    let apply = move |text: String| {
        let Some(range) = parse_range(&text) else {
            let message =
                format!("“{text}” is not a valid range. Write 0.5-2 for seconds, or 100-250ms, without commas.");
            return stores.notices.error.set((!text.trim().is_empty()).then_some(message));
        };
        spawn_local(async move {
            let Some(chosen) =
                stores.session.ask(JobsRequest { scope: stores.view.scope.get_untracked(), max_listed: 0 }).await
            else {
                return;
            };
            let range = chosen
                .span
                .map(|span| range.shifted(span.start).clipped(span))
                .filter(|interval| interval.duration() > 0);
            stores.notices.error.set(range.is_none().then(|| {
                format!("“{text}” starts after the end of the selection. A bare number is in seconds; try 100-250ms.")
            }));
            if let Some(range) = range {
                select_range(stores.view, stores.moves, range);
                zoom_to(stores.session, stores.view, range);
            }
        });
    };
    view! {
        <label class="field range-field" title="Relative to the start of the first selected item. A bare number is in seconds.">
            <input type="text" aria-label="Range" placeholder="Range, as in 100-250ms" on:change=move |event| apply(event_target_value(&event)) />
        </label>
    }
    .into_any()
}

pub fn jobs_panel(stores: Stores, shown: Signal<bool>) -> AnyView {
    let subject = Signal::derive(move || {
        let columns = vec![Column::Start, Column::Total(0), Column::SelfWeight(0), Column::Count];
        shown.get().then(|| (AggregateQuery::default(), TableKind::Jobs(stores.view.name_search()), columns))
    });
    let mut list = List::new(stores, RwSignal::new(SortOrder::smallest(Column::Start)), subject);
    list.name_cell = Some(name_cell);
    let act = move |(row_action, line): (RowAction, TableRow)| {
        focus(stores.session, stores.view, |scope| scope.jobs = vec![(line.row_key.id as u32, line.row_key.id as u32)]);
        if row_action == RowAction::Enter {
            go_to_panel(
                stores.view,
                stores.elements,
                if untrack(|| is_comparing(stores.session, stores.view)) { Panel::Diff } else { Panel::Legend },
            );
        }
    };
    let choose_all = move || {
        focus(stores.session, stores.view, |scope| {
            scope.jobs = vec![(1, stores.session.trace_info(|trace_info| trace_info.summary.jobs))]
        })
    };
    let tally = Signal::derive(move || {
        stores.session.trace_info(|trace_info| counted(list.row_count().into(), &trace_info.summary.job_noun))
    });
    let bar = vec![
        text_button("All", "Select all, which excludes the time between them", action(choose_all)),
        range_field(stores),
        live(move || Vec::from_iter(pin_button(stores.view))),
        live(move || crumbs(stores)),
        group("panel-actions", vec![muted(tally), list.csv_button("queries")]),
    ];
    let text = live(move || {
        let line = list.line_at_cursor().filter(|row| row.row_key.name.len() > 80);
        Vec::from_iter(line.map(|row| {
            view! { <aside class="side" aria-label="Description"><code>{row.row_key.name}</code></aside> }.into_any()
        }))
    });
    vec![
        group("panel-bar analysis-bar", bar),
        group("panel-body", vec![list.view("Description", Callback::new(act)), text]),
    ]
    .into_any()
}
