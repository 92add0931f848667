//! Time by name, for the trace or the selected range. Only the rows in view are asked for.

use leptos::{html::Div, prelude::*};
use spanloom::{
    analysis::{Column, Mode, Order, Query, TableRow},
    model::Color,
    protocol::TableRequest,
    view::units::{count, counted, duration, exact_time},
};

use super::{IntervalButtons, Swatch, shown_name};
use crate::{
    dom::{self, px},
    follow::{Followed, Newer},
    icons::{self, Icon},
    state::Viewer,
};

/// As in panels.css.
const LINE_HEIGHT: f64 = 24.0;
/// Rows are fetched in blocks of this many, with one to spare on each side.
const BLOCK: u32 = 16;

#[component]
pub fn TablePanel(viewer: Viewer, shown: Signal<bool>) -> impl IntoView {
    let (range, order, scroll) = (viewer.view.range, RwSignal::new(Order::default()), RwSignal::new(0.0));
    let scroller = NodeRef::<Div>::new();
    let size = dom::size_of(scroller);
    // The first picture of a trace should not wait for its table.
    let drawn_generation = Memo::new(move |before: Option<&u32>| match before {
        Some(&before) if before == viewer.generation.get() || !viewer.is_drawn() => before,
        _ => viewer.generation.get(),
    });
    let table = Followed::new(viewer, Newer::Overtakes, move || {
        let block = |y: f64| (y / LINE_HEIGHT) as u32 / BLOCK;
        let rows = block(scroll.get()).saturating_sub(1) * BLOCK..(block(scroll.get() + size.get().1) + 2) * BLOCK;
        let is_wanted = shown.get() && viewer.has_trace() && drawn_generation.get() == viewer.generation.get();
        is_wanted.then(|| TableRequest { range: range.get(), order: order.get(), rows })
    });
    Effect::new(move || {
        order.track();
        range.track();
        shown.track();
        scroller.get().inspect(|scroller| scroller.set_scroll_top(0));
        scroll.set(0.0);
    });
    let row_count = Memo::new(move |_| table.latest().map(|part| part.row_count));

    let heading = move |(column, title, hint): (Column, &'static str, &'static str)| {
        let direction = move || Some(order.get()).filter(|order| order.column == column).map(|order| order.descending);
        let sort =
            move |_| order.set(Order { column, descending: direction().map_or(column != Column::Name, |it| !it) });
        view! {
            <span role="columnheader" aria-sort=move || direction().map(|it| if it { "descending" } else { "ascending" })>
                <button title=hint on:click=sort>
                    {title}
                    {move || direction().map(|it| view! { <Icon glyph=if it { icons::DOWN } else { icons::UP } /> })}
                </button>
            </span>
        }
    };
    let scope = move || {
        match range.get() {
        None => view! { <h2>"Whole trace"</h2> }.into_any(),
        Some(interval) => view! {
            <h2>"Range of " {exact_time(interval.duration())}</h2>
            <span class="muted wide-only">{format!("from {} to {}", exact_time(interval.start), exact_time(interval.end))}</span>
            <span class="panel-actions">
                <IntervalButtons viewer interval />
                <button class="button" title="Back to the whole trace (Esc)" on:click=move |_| range.set(None)>"Clear"</button>
            </span>
        }
        .into_any(),
    }
    };
    let lines = move || {
        table.latest().map(|part| {
            (part.first_row..).zip(&part.rows).map(|(number, row)| line(viewer, number, row, part.busy)).collect_view()
        })
    };

    view! {
        <header class="panel-bar">
            {scope}
            <span class="muted name-count">{move || row_count.get().map(|rows| counted(rows.into(), "name"))}</span>
        </header>
        <div
            class="table"
            role="table"
            aria-rowcount=move || row_count.get().map(|rows| (rows + 1).to_string())
            aria-busy=move || (!table.is_current()).to_string()
            node_ref=scroller
            on:scroll=move |_| scroll.set(scroller.get_untracked().map_or(0, |scroller| scroller.scroll_top()).into())
        >
            <div class="table-line table-head" role="row">
                {[
                    (Column::Name, "Name", "Click a name to light up its slices"),
                    (Column::Count, "Count", "How many slices have this name"),
                    (Column::Total, "Total", "Time in these slices. One inside another of its name counts once"),
                    (Column::Own, "Self", "Time in these slices but not in their children"),
                ].map(heading)}
            </div>
            <div class="table-body" role="rowgroup" style:height=move || px(f64::from(row_count.get().unwrap_or(0)) * LINE_HEIGHT)>
                {lines}
            </div>
            {move || (row_count.get() == Some(0)).then(|| view! { <p class="placeholder">"There are no slices here."</p> })}
        </div>
    }
    .into_any()
}

fn line(viewer: Viewer, number: u32, row: &TableRow, busy: f64) -> AnyView {
    let query = StoredValue::new(Query { text: row.name.clone(), mode: Mode::WholeName });
    let is_lit = move || *viewer.view.search.read() == *query.read_value();
    let toggle = move |_| viewer.search_for(if is_lit() { Query::default() } else { query.get_value() });
    let time = |nanoseconds: f64| {
        let share = if busy > 0.0 { 100.0 * nanoseconds / busy } else { 0.0 };
        view! {
            <span role="cell" class="time" title=exact_time(nanoseconds as i64)>
                <span>{duration(nanoseconds)}</span>
                <span class="share" title="Of the self times of all slices on all tracks" style=("--share", format!("{share:.1}%"))>{format!("{share:.1}%")}</span>
            </span>
        }
    };
    view! {
        <div class="table-line" class:lit=is_lit role="row" style:top=px(f64::from(number) * LINE_HEIGHT) on:click=toggle>
            <span role="cell">
                <button title=row.name.clone()>
                    <Swatch viewer color=Color::of_name(&row.name) />
                    <span>{shown_name(&row.name)}</span>
                    {(row.unfinished > 0).then(|| view! {
                        <span class="tag" title="These are counted up to the end of the trace">{count(row.unfinished.into())} " unfinished"</span>
                    })}
                </button>
            </span>
            <span role="cell">{count(row.count as u64)}</span>
            {time(row.total)}
            {time(row.own)}
        </div>
    }
    .into_any()
}
