//! The tables that a format's users will want, such as a build's costliest headers. Each is the general table with a
//! filter and a grouping.

use api::{
    query::{AggregateQuery, SelectedRow},
    table::{Column, SortOrder, TableKind, TableRow},
    trace::{TablePreset, base_name},
};
use leptos::prelude::*;
use view::{panel::Panel, rows::title_of};

use crate::{
    actions::{panels::go_to_panel, scope::narrow_filter},
    features::common::{
        bar::bar,
        list::{List, RowAction},
        list_rows::diff_status_tag,
    },
    state::{derived::is_comparing, stores::Stores},
    ui::widgets::{action, button, group, live, text_button},
};

/// Of a path, its last name and then its folder. Anything else comes back whole.
fn split(name: &str) -> (&str, &str) {
    let last = if name.contains(['<', '(']) { name } else { base_name(name) };
    (last, &name[..name.len() - last.len()])
}

fn name_cell(_: List, _: u32, line: &TableRow) -> AnyView {
    let title = title_of(&line.row_key);
    let (name, folder) = split(&title);
    view! {
        <span class="name-cell" role="gridcell" title=title.clone()>
            <span class="line-name">{name.to_owned()}</span>
            {line.diff_status.map(diff_status_tag)}
            <span class="line-detail muted">{folder.to_owned()}</span>
        </span>
    }
    .into_any()
}

fn chain_cell(_: List, _: u32, line: &TableRow) -> AnyView {
    let outer = || line.stack.iter().skip(1).map(|row_key| &*row_key.name);
    let paths = outer().collect::<Vec<_>>().join("\n");
    let text = outer().map(|outer| split(outer).0).collect::<Vec<_>>().join(" ← ");
    view! {
        <span class="name-cell" role="gridcell" title=paths>
            <span class="line-name" class:muted=text.is_empty()>{if text.is_empty() { "Directly".into() } else { text.clone() }}</span>
            {line.diff_status.map(diff_status_tag)}
        </span>
    }
    .into_any()
}

pub fn build_panel(stores: Stores, shown: Signal<bool>) -> AnyView {
    let view = stores.view;
    let all = Memo::new(move |_| stores.session.trace_info(|trace_info| trace_info.summary.presets.clone()));
    let chosen = Memo::new(move |_| {
        let all = all.get();
        all.iter().find(|preset| preset.title == *view.preset.read()).or(all.first()).cloned()
    });
    let query = move || {
        let TablePreset { filter, by, .. } = chosen.get().filter(|_| shown.get())?;
        let mut query = AggregateQuery { metrics: Vec::new(), ..view.aggregate_query(by) };
        (query.scope.filter, query.scope.is_preset) = (query.scope.filter_and(&filter), true);
        Some(query)
    };
    let by_total = || RwSignal::new(SortOrder::largest(Column::Total(0)));
    let subject = Signal::derive(move || {
        let rest =
            if is_comparing(stores.session, stores.view) { &[][..] } else { &[Column::SelfWeight(0), Column::Mean] };
        Some((query()?, TableKind::Table(view.name_search()), [&[Column::Total(0), Column::Count], rest].concat()))
    });
    let mut list = List::new(stores, by_total(), subject);
    list.name_cell = Some(name_cell);

    // The costliest is shown until another is pointed at.
    let pointed = Memo::new(move |before: Option<&Option<_>>| {
        let part = list.part.get()?;
        let first = part
            .rows
            .iter()
            .find(|row| part.first_row == 0 && !row.is_remainder)
            .filter(|_| list.cursor.get().is_none());
        list.line_at_cursor().or(first.cloned()).map(|row| row.row_key).or(before.cloned().flatten())
    });
    let chains_title = Memo::new(move |_| chosen.get().map(|preset| preset.chains_title).unwrap_or_default());
    let of_chains = Signal::derive(move || {
        let selected_row = SelectedRow {
            id: pointed.get().filter(|_| !chains_title.read().is_empty())?.id,
            function: None,
            event: None,
        };
        Some((query()?, TableKind::Chains(selected_row), vec![Column::Total(0), Column::Count]))
    });
    let mut chains = List::new(stores, by_total(), of_chains);
    chains.name_cell = Some(chain_cell);

    let show_in = move |panel, by: &str| {
        if let Some((row_key, TablePreset { filter, .. })) = untrack(|| pointed.get().zip(chosen.get())) {
            narrow_filter(stores.view, &filter);
            narrow_filter(stores.view, &row_key.test);
            view.by.set(by.into());
            go_to_panel(stores.view, stores.elements, panel);
        }
    };
    let act = move |(row_action, _): (RowAction, TableRow)| {
        if row_action == RowAction::Enter {
            show_in(Panel::Events, "")
        }
    };
    let switches = live(move || {
        let switch = |TablePreset { title, .. }| {
            let own = StoredValue::new(title.clone());
            let is_pressed =
                Signal::derive(move || chosen.read().as_ref().is_some_and(|preset| preset.title == *own.read_value()));
            button(title.into(), "", Some(is_pressed), action(move || view.preset.set(own.get_value())))
        };
        vec![group("switches", all.get().into_iter().map(switch).collect())]
    });
    let name = move || pointed.get().map(|row_key| split(&row_key.name).0.to_owned());
    let side = view! {
        <aside class="side chains" hidden=move || chains_title.read().is_empty() || pointed.read().is_none()>
            <header>
                <h3 title=name>{chains_title} ": " {name}</h3>
                {text_button("By file", "Its cost in each file", action(move || show_in(Panel::Table, "trace")))}
            </header>
            {chains.view("Within", Callback::new(|_| ()))}
        </aside>
    };
    vec![
        bar(stores, vec![switches], vec![list.csv_button("build")]),
        group("panel-body", vec![list.view("Name", Callback::new(act)), side.into_any()]),
    ]
    .into_any()
}
