//! What changed between the baseline and the other side.

use api::{
    diff::{ASK_FOR_SOURCE_MAPS, Diff, DiffRequest, DiffRow},
    query::Extent,
    units::{counted, short_value},
};
use leptos::prelude::*;
use view::{
    diff::{
        headings, headline, markdown,
        order::{DiffColumn, DiffOrder},
        percent, reason, signed, with_spread,
    },
    panel::Panel,
    rows::title_of,
};
use web_sys::MouseEvent;

use crate::{
    actions::{copy::copy_or_save, panels::go_to_panel, scope::select_row},
    features::common::{bar::bar, histogram::histogram, response::unless_refused},
    state::{
        derived::uncounted_remark,
        resource::{OnNewRequest, QueryResource},
        stores::Stores,
        view::ViewSignals,
    },
    ui::{
        icons::{self, Icon},
        widgets::{Swatch, action, group, live, placeholder, text_button},
    },
};

/// As many as a comment on a change has room for.
const MAX_COPIED: usize = 20;

/// `largest` is the difference that a bar of full length stands for.
fn row(stores: Stores, change: &DiffRow, changes: &Diff, largest: f64) -> AnyView {
    let (row_key, unit, delta) = (StoredValue::new(change.row_key.clone()), changes.unit, change.delta());
    let (id, reason) = (change.row_key.id, reason(change, changes));
    let test =
        change.p_value.map_or(String::new(), |p_value| format!("\np = {} for this row alone", short_value(p_value)));
    let is_picked = move || stores.view.selected_row.read().as_ref().is_some_and(|row| row.id == id);
    let on_menu = move |event: MouseEvent| stores.popups.offer_actions(&event, row_key.get_value());
    view! {
        <tr class:picked=is_picked class:noise=change.is_noise() on:click=move |_| select_row(stores.view, &row_key.read_value()) on:dblclick=move |_| go_to_panel(stores.view, stores.elements, Panel::Callers) on:contextmenu=on_menu>
            <th scope="row" title=format!("{}\n{}", change.row_key.name, change.row_key.detail)>
                <button>{change.row_key.color.map(|color| view! { <Swatch appearance=stores.appearance color /> })} <span>{title_of(&change.row_key)}</span></button>
            </th>
            <td>{with_spread(change, 0, unit)}</td>
            <td>{with_spread(change, 1, unit)}</td>
            <td class:more=delta.gt(&0.0) class:less=delta.lt(&0.0)>{signed(delta, unit)}</td>
            <td class="muted">{percent(delta, change.self_weight[0])}</td>
            <td class="swing" class:less=delta.lt(&0.0) aria-hidden="true"><span style:width=format!("{:.1}%", 50.0 * delta.abs() / largest) /></td>
            <td class="words" title=format!("{reason}{test}")>{reason.clone()}</td>
        </tr>
    }
    .into_any()
}

fn column_heading(order: RwSignal<DiffOrder>, column: DiffColumn, title: String) -> AnyView {
    let is_descending = move || match order.get() {
        DiffOrder::Descending(sorted) if sorted == column => Some(true),
        DiffOrder::Ascending(sorted) if sorted == column => Some(false),
        _ => None,
    };
    let direction = move || is_descending().map(|is_descending| if is_descending { "descending" } else { "ascending" });
    let is_text = matches!(column, DiffColumn::Name | DiffColumn::Significance);
    view! {
        <th scope="col" class:number=!is_text aria-sort=direction>
            <button on:click=move |_| order.update(|order| *order = order.after_click_on(column))>
                <span>{title}</span>
                {move || is_descending().map(|is_descending| view! { <Icon glyph=if is_descending { icons::DOWN } else { icons::UP } /> })}
            </button>
        </th>
    }
    .into_any()
}

/// What the number of runs allows one to conclude, where that is little.
fn advice(view: ViewSignals, changes: &Diff) -> Option<&'static str> {
    if changes.runs == [1; 2] {
        let is_of_files = view.comparison.read_untracked().pinned.is_empty();
        is_of_files.then_some("One run per side is too few to distinguish a change from noise.")
    } else {
        let is_undecided =
            changes.rows.iter().any(DiffRow::needs_more_runs) && !changes.rows.iter().any(DiffRow::is_significant);
        is_undecided.then_some("Add more runs to each side.")
    }
}

fn list(stores: Stores, changes: &Diff, order: RwSignal<DiffOrder>) -> Vec<AnyView> {
    let lead = view! { <p><span class="headline">{headline(changes)}</span> " " <span class="muted">{advice(stores.view, changes)}</span></p> }.into_any();
    if changes.rows.is_empty() {
        return vec![lead, placeholder("No function's self value differs.".into())];
    }
    let largest = changes.rows.iter().map(|change| change.delta().abs()).fold(0.0, f64::max);
    let owned = changes.clone();
    let rows = live(move || {
        let sorted = order.get().sorted(&owned.rows);
        sorted.into_iter().map(|change| row(stores, change, &owned, largest)).collect()
    });
    let more = (changes.left_out > 0)
        .then(|| format!("The table has {}.", counted(changes.left_out as u64, "smaller change")));
    let unmatched = changes
        .unmatched_script
        .as_ref()
        .map(|script| format!("{script} is minified, so its functions are not matched. {ASK_FOR_SOURCE_MAPS}"));
    let headings = Vec::from(headings(changes).map(|(column, title)| column_heading(order, column, title)));
    let table = view! {
        {unmatched.map(|text| view! { <p class="headline">{text}</p> })}
        <table class="plain-table changes" aria-label="Diff">
            <thead><tr>{headings}</tr></thead>
            <tbody>{rows}</tbody>
        </table>
        <p class="muted">{more}</p>
    };
    vec![lead, table.into_any()]
}

pub fn diff_panel(stores: Stores, shown: Signal<bool>) -> AnyView {
    let view = stores.view;
    let order = view.diff_order;
    let awaits_selection = Memo::new(move |_| {
        let has_pins = view.comparison.read().pinned.last().is_some_and(|extent| *extent != Extent::default());
        has_pins && view.range.read().is_none() && view.scope.read().jobs.is_empty()
    });
    let answer = QueryResource::new(stores.session, OnNewRequest::Overtakes, move || {
        (shown.get() && !awaits_selection.get()).then(|| DiffRequest(view.aggregate_query(String::new())))
    });
    let contents = live(move || match awaits_selection.get() {
        true => vec![placeholder("Now select what to compare with the baseline.".into())],
        false => {
            vec![answer.view("report", move |outcome| unless_refused(outcome, |diff| list(stores, diff, order)))]
        }
    });

    let copy = move || {
        let Some(Ok(changes)) = untrack(|| answer.latest()).as_deref().cloned() else { return };
        let subject = untrack(|| {
            Vec::from_iter(
                stores.session.export_title().into_iter().chain(uncounted_remark(stores.session, stores.view)),
            )
        })
        .join(", ");
        let text = markdown(&subject, &changes, order.get_untracked(), MAX_COPIED);
        copy_or_save(stores.notices, text, stores.session.file_name("-changes.md"));
    };
    vec![
        bar(stores, Vec::new(), vec![text_button("Copy as Markdown", "The largest changes, as a table", action(copy))]),
        group("panel-body", vec![contents, histogram(stores, shown, String::new().into())]),
    ]
    .into_any()
}
