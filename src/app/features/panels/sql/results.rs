//! The rows of a result. Only those in view have elements. One that is an event, or has a time, leads to the timeline.

use std::sync::Arc;

use api::sql::{ResultOrder, SqlResult, Value};
use leptos::{html::Div, prelude::*};
use view::sql::results::{ResultColumn, columns, interval_of, row_order};
use web_sys::KeyboardEvent;

use crate::{
    actions::{navigate::zoom_to, select::move_selection},
    features::common::list::LINE_HEIGHT,
    platform::dom::{self, px},
    state::{moves::Move, stores::Stores},
    ui::{
        icons::{self, Icon},
        widgets::{live, placeholder},
    },
};

/// Rows are made in blocks of this many, with one to spare on each side.
const BLOCK: usize = 8;

#[derive(Clone, Copy)]
struct Results {
    stores: Stores,
    result: StoredValue<Arc<SqlResult>>,
    columns: StoredValue<Vec<ResultColumn>>,
    order: RwSignal<Option<ResultOrder>>,
    /// The places in the result of the rows as they are shown.
    rows: Memo<Vec<usize>>,
    cursor: RwSignal<Option<usize>>,
    scroller: NodeRef<Div>,
}

fn class_of(column: &ResultColumn) -> &'static str {
    match (column.is_duration, column.is_numeric) {
        (true, _) => "cell numeric duration",
        (_, true) => "cell numeric",
        _ => "cell",
    }
}

fn width_of(column: &ResultColumn) -> String {
    format!("{}ch", column.width)
}

impl Results {
    /// Selects the event of a row. With `zooms`, or if the row has only a time, it zooms to that.
    fn go_to(self, shown: usize, zooms: bool) -> Option<()> {
        let (Stores { session, view, .. }, result) = (self.stores, self.result.get_value());
        let row = *self.rows.read_untracked().get(shown)?;
        let event = result.events.get(row).copied().flatten();
        self.cursor.set(Some(shown));
        if let Some(event) = event.filter(|_| !zooms) {
            move_selection(self.stores, Move::Listed(event));
            return Some(());
        }
        let selected = view.selection.get_untracked().filter(|details| Some(details.summary.id) == event);
        let start = untrack(|| session.trace_info(|trace_info| trace_info.summary.clock_start));
        let interval = selected.map(|details| details.summary.interval).or_else(|| interval_of(&result, row, start))?;
        if zooms {
            view.drawer_maximized.set(false);
        }
        zoom_to(session, view, interval);
        Some(())
    }

    fn press(self, key: &str) -> Option<()> {
        let (scroller, cursor) = (self.scroller.get_untracked()?, self.cursor.get_untracked());
        let (room, last) =
            (f64::from(scroller.client_height()) - LINE_HEIGHT, self.rows.read_untracked().len().checked_sub(1)?);
        let page = (room / LINE_HEIGHT) as usize;
        let row = match key {
            "ArrowDown" => cursor.map_or(0, |row| row + 1),
            "ArrowUp" => cursor.map_or(0, |row| row.saturating_sub(1)),
            "PageDown" => cursor.map_or(0, |row| row + page),
            "PageUp" => cursor.map_or(0, |row| row.saturating_sub(page)),
            "Home" => 0,
            "End" => last,
            "Enter" => return self.go_to(cursor?, true),
            _ => return None,
        };
        let top = row.min(last) as f64 * LINE_HEIGHT;
        scroller.set_scroll_top(f64::from(scroller.scroll_top()).max(top + LINE_HEIGHT - room).min(top) as i32);
        self.go_to(row.min(last), false);
        Some(())
    }

    fn heading(self, place: usize, column: &ResultColumn) -> AnyView {
        let own = move || self.order.get().filter(|order| order.column == place).map(|order| order.is_descending);
        let is_numeric = column.is_numeric;
        let sort = move |_| {
            self.cursor.set(None);
            self.scroller.get_untracked().inspect(|scroller| scroller.set_scroll_top(0));
            self.order.set(Some(ResultOrder { column: place, is_descending: own().map_or(is_numeric, |was| !was) }));
        };
        let arrow = move || {
            own().map(|is_descending| view! { <Icon glyph=if is_descending { icons::DOWN } else { icons::UP } /> })
        };
        view! {
            <div class=class_of(column) style=("--width", width_of(column)) role="columnheader" aria-sort=move || own().map(|is_descending| if is_descending { "descending" } else { "ascending" })>
                <button title=column.name.clone() on:click=sort><span>{column.name.clone()}</span>{arrow}</button>
            </div>
        }
        .into_any()
    }

    fn line(self, shown: usize, values: &[Value]) -> AnyView {
        let cell = |(column, value): (&ResultColumn, &Value)| {
            let (text, readable) = column.texts(value);
            view! {
                <div class=class_of(column) style=("--width", width_of(column)) role="gridcell">
                    <span class:muted=*value == Value::Null title=value.as_text().map(|_| text.clone())>{text.clone()}</span>
                    {column.is_duration.then(|| view! { <span class="muted readable">{readable}</span> })}
                </div>
            }
            .into_any()
        };
        let cells: Vec<_> = self.columns.read_value().iter().zip(values).map(cell).collect();
        view! {
            <div class="table-line" role="row" id=format!("sql-row-{shown}") aria-rowindex=shown + 2
                aria-selected=move || (self.cursor.get() == Some(shown)).to_string()
                on:click=move |_| _ = self.go_to(shown, false) on:dblclick=move |_| _ = self.go_to(shown, true)>
                {cells}
            </div>
        }
        .into_any()
    }
}

pub fn results(stores: Stores, result: Arc<SqlResult>, order: RwSignal<Option<ResultOrder>>) -> AnyView {
    let (row_count, width) = (result.rows().len(), result.columns.len());
    let (columns, result) = (StoredValue::new(columns(&result)), StoredValue::new(result));
    let rows = Memo::new(move |_| row_order(&result.read_value(), order.get()));
    let results =
        Results { stores, result, columns, order, rows, cursor: RwSignal::new(None), scroller: NodeRef::new() };
    let (size, scroll) = (dom::size_of(results.scroller), RwSignal::new(0.0));
    let in_view = Memo::new(move |_| {
        let block = |y: f64| (y / LINE_HEIGHT) as usize / BLOCK;
        (block(scroll.get()).saturating_sub(1) * BLOCK).min(row_count)
            ..((block(scroll.get() + size.get().1) + 2) * BLOCK).min(row_count)
    });
    let lines = live(move || {
        let (result, rows) = (result.get_value(), rows.read());
        in_view.get().map(|shown| results.line(shown, &result.values[rows[shown] * width..][..width])).collect()
    });
    let on_key = move |event: KeyboardEvent| {
        if event.target() == event.current_target() && results.press(&event.key()).is_some() {
            event.prevent_default();
        }
    };
    let headings: Vec<_> =
        columns.read_value().iter().enumerate().map(|(place, column)| results.heading(place, column)).collect();
    view! {
        <div class="table" role="grid" tabindex="0" aria-label="Result" aria-rowcount=row_count + 1 node_ref=results.scroller
            aria-activedescendant=move || results.cursor.get().filter(|row| in_view.read().contains(row)).map(|row| format!("sql-row-{row}"))
            on:scroll=move |_| scroll.set(results.scroller.get_untracked().map_or(0, |scroller| scroller.scroll_top()).into())
            on:keydown=on_key>
            <div class="table-head"><div class="table-line" role="row">{headings}</div></div>
            <div class="table-body" role="rowgroup" style:height=px(row_count as f64 * LINE_HEIGHT)>
                <div style:top=move || px(in_view.get().start as f64 * LINE_HEIGHT)>{lines}</div>
            </div>
            {(row_count == 0).then(|| placeholder("No rows.".into()))}
        </div>
    }
    .into_any()
}
