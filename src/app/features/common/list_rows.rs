//! The rows of a list, and the headings of its columns.

use api::{
    query::{DiffMode, DiffStatus, SelectedRow},
    requests::Bar,
    table::{Cell, Column, ColumnInfo, SortOrder, TableRow},
    trace::{Color, Unit},
    units::{amount, exact_amount, exact_time},
};
use leptos::prelude::*;
use view::{
    diff::{percent, ratio, signed},
    palette::css,
    rows::{title_of, unfinished_tag},
    ruler::Clock,
};
use web_sys::MouseEvent;

use super::list::{List, RowAction};
use crate::{
    platform::dom::px,
    state::{appearance::Appearance, derived::shown_clock},
    ui::{
        icons::{self, Icon},
        widgets::{Swatch, group},
    },
};

/// A column with a longer one is wider.
const MAX_PLAIN_TITLE_LEN: usize = 15;
/// Deeper rows of a tree are indented by less, and in the end not at all.
const INDENTS: [(u32, f64); 2] = [(12, 8.0), (100, 4.0)];

pub fn diff_status_tag(diff_status: DiffStatus) -> AnyView {
    view! { <span class="tag novelty" class:gone=diff_status == DiffStatus::Gone>{diff_status.word()}</span> }
        .into_any()
}

fn class_of(info: &ColumnInfo) -> &'static str {
    match (info.column, info.unit, info.whole) {
        (Column::Bars, ..) => "bars",
        (Column::Stack, ..) => "text wide",
        (Column::Start, ..) => "number wide",
        (_, None, _) => "text",
        _ if info.form == DiffMode::Delta => "number delta",
        _ if info.title.chars().count() > MAX_PLAIN_TITLE_LEN => "number titled",
        _ if info.side.is_some() => "number of-side",
        (_, _, None) => "number",
        _ => "number shared",
    }
}

fn hint_for(column: Column) -> &'static str {
    match column {
        Column::Count => "Number of slices or calls, or of samples that end here",
        Column::Total(_) => "Including callees. Recursive calls count once",
        Column::SelfWeight(_) => "Excluding callees",
        Column::P99 => "The duration that 99% of its slices do not exceed",
        _ => "",
    }
}

pub fn head(list: List, label: &'static str, columns: &[ColumnInfo]) -> AnyView {
    let has_fixed_order = untrack(|| {
        list.part.with(|part| part.as_ref().is_some_and(|page| page.code.is_some() || page.has_fixed_order))
    });
    let lists_events = columns.iter().any(|info| info.column == Column::Stack);
    let heading = |column: Column, side: Option<u8>, title: String, class: &'static str| {
        let is_on_side =
            move |order: &SortOrder| side.is_none() || side == order.side.or(list.part.get().map(|page| page.focus));
        let direction = move || {
            list.sorted_by()
                .filter(|order| order.column == column && is_on_side(order) && !has_fixed_order)
                .map(|order| order.descending)
        };
        let rises_first = matches!(column, Column::Name | Column::Start);
        let sort = move |_| {
            list.order.set(SortOrder {
                column,
                side,
                descending: direction().map_or(!rises_first, |is_descending| !is_descending),
            })
        };
        let is_fixed = has_fixed_order || lists_events && !matches!(column, Column::Start | Column::Total(0));
        view! {
            <span role="columnheader" class=class aria-sort=move || direction().map(|is_descending| if is_descending { "descending" } else { "ascending" })>
                <button title=format!("{title}\n{}", hint_for(column)).trim_end().to_owned() disabled=is_fixed on:click=sort>
                    <span>{title.clone()}</span>
                    {move || direction().map(|is_descending| view! { <Icon glyph=if is_descending { icons::DOWN } else { icons::UP } /> })}
                </button>
            </span>
        }
    };
    let others = columns.iter().map(|info| heading(info.column, info.side, info.title.clone(), class_of(info)));
    let headings: Vec<_> = [heading(Column::Name, None, label.into(), "name-cell")].into_iter().chain(others).collect();
    view! { <div class="table-line" role="row">{headings}</div> }.into_any()
}

fn waterfall_cell(appearance: Appearance, bars: &[Option<Bar>]) -> AnyView {
    let part = |class: &'static str, (start, end): (f32, f32), color: Option<Color>| {
        let [left, width] = [start, end - start].map(|share| format!("{:.3}%", 100.0 * share));
        view! { <span class=class style:left=left style:width=width style:background=move || color.map(|color| css(appearance.palette.read().fill(color))) /> }.into_any()
    };
    let lane = |bar: &Option<Bar>| {
        let critical = bar.iter().flat_map(|bar| &bar.critical).map(|&extent| part("critical", extent, None));
        group("bar-lane", bar.iter().map(|bar| part("span-bar", bar.extent, Some(bar.color))).chain(critical).collect())
    };
    view! { <span role="gridcell" class="bars">{bars.iter().map(lane).collect_view()}</span> }.into_any()
}

fn cells(appearance: Appearance, clock: Option<Clock>, cells: &[Cell], columns: &[ColumnInfo]) -> Vec<AnyView> {
    let cell = |(place, (cell, info)): (usize, (&Cell, &ColumnInfo))| {
        let unit = info.unit.unwrap_or(Unit::Real);
        let (text, title, number) = match *cell {
            Cell::Bars(ref bars) => return waterfall_cell(appearance, bars),
            Cell::Blank => Default::default(),
            Cell::Text(ref text) => (text.clone(), text.clone(), None),
            Cell::Number(number) if info.column == Column::Start => {
                match clock.map(|clock| clock.moment(number as i64)) {
                    // There is room for the time of day.
                    Some(date) => (date.split(' ').nth(1).unwrap_or(&date).into(), date, None),
                    None => (exact_time(number as i64), String::new(), None),
                }
            }
            Cell::Number(number) if info.form == DiffMode::Ratio => (ratio(number), String::new(), Some(number - 1.0)),
            Cell::Number(number) if info.form == DiffMode::Delta => {
                (signed(number, unit), exact_amount(number, unit), Some(number))
            }
            Cell::Number(number) => (amount(number, unit), exact_amount(number, unit), Some(number)),
        };
        let share = number
            .zip(info.whole)
            .map(|(part, whole)| format!("{:.1}%", if whole == 0.0 { 0.0 } else { 100.0 * part / whole }));
        let change = number.filter(|_| info.form != DiffMode::Absolute).unwrap_or(0.0);
        let of_baseline = match cells[place - usize::from(info.side.unwrap_or(0))] {
            Cell::Number(baseline) if info.form == DiffMode::Delta => Some(percent(change, baseline)),
            _ => None,
        };
        view! {
            <span role="gridcell" class=class_of(info) class:zero=number == Some(0.0) class:more=change.gt(&0.0) class:less=change.lt(&0.0) title=title>
                <span>{text}</span>
                {share.map(|share| view! { <span class="share" style=("--share", share.clone())>{share.clone()}</span> })}
                {of_baseline.map(|text| view! { <span class="share">{text}</span> })}
            </span>
        }
        .into_any()
    };
    cells.iter().zip(columns).enumerate().map(cell).collect()
}

pub fn totals(appearance: Appearance, sums: &[Cell], columns: &[ColumnInfo]) -> AnyView {
    view! { <div class="table-line totals" role="row"><span class="name-cell" role="gridcell">"All"</span> {cells(appearance, None, sums, columns)}</div> }.into_any()
}

pub fn line(
    list: List,
    row: u32,
    line: &TableRow,
    columns: &[ColumnInfo],
    act: Callback<(RowAction, TableRow)>,
) -> AnyView {
    let (stores, row_key, fold) = (list.stores, &line.row_key, line.fold);
    let (id, function, is_one_of_many) =
        (row_key.id, row_key.function.clone(), !line.stack.is_empty() || line.code.is_some());
    let is_picked = move || {
        let is_it = |selected_row: &SelectedRow| {
            selected_row.id == id
                || selected_row
                    .function
                    .as_ref()
                    .zip(function.as_ref())
                    .is_some_and(|(a, b)| a.overlaps(b) && selected_row.id == 0)
        };
        !is_one_of_many && stores.view.selected_row.with(|selected_row| selected_row.as_ref().is_some_and(is_it))
    };
    let perform = move |row_action| {
        list.cursor.set(Some(row));
        if let Some(line) = untrack(|| list.line_at_cursor()) {
            act.run((row_action, line))
        }
    };
    let on_press = move |event: MouseEvent| match event.button() {
        0 => perform(if event.detail() == 2 { RowAction::Enter } else { RowAction::Point }),
        _ => list.cursor.set(Some(row)),
    };
    let on_menu = move |event: MouseEvent| {
        list.cursor.set(Some(row));
        untrack(|| list.offer_actions(&event));
    };
    let on_twisty = move |event: MouseEvent| {
        if let Some((_, is_open)) = fold.filter(|_| event.button() == 0) {
            event.stop_propagation();
            perform(RowAction::Unfold(!is_open));
        }
    };
    let twisty = line.is_in_tree.then(|| {
        let indent: f64 = INDENTS.iter().map(|&(deepest, width)| f64::from(line.depth.min(deepest)) * width).sum();
        let icon = fold.map(|(_, is_open)| view! { <Icon glyph=if is_open { icons::DOWN } else { icons::RIGHT } /> });
        view! { <span class="twisty" style=("--indent", px(indent)) on:mousedown=on_twisty>{icon}</span> }
    });
    let name = || {
        view! {
            <span class="name-cell" role="gridcell" title=format!("{}\n{}", row_key.name, row_key.detail)>
                {twisty}
                {row_key.color.map(|color| view! { <Swatch appearance=stores.appearance color /> })}
                <span class="line-name">{title_of(row_key)}</span>
                {line.diff_status.map(diff_status_tag)}
                {unfinished_tag(line).map(|text| view! { <span class="tag" title="The trace ends before these do. Their self time counts only if Unfinished slices is checked.">{text}</span> })}
                <span class="line-detail muted">{row_key.detail.clone()}</span>
            </span>
        }
        .into_any()
    };
    view! {
        <div
            class="table-line"
            class:picked=is_picked
            id=list.id_of(row)
            role="row"
            aria-selected=move || (list.cursor.get() == Some(row)).to_string()
            aria-expanded=fold.map(|(_, is_open)| is_open.to_string())
            on:mousedown=on_press
            on:contextmenu=on_menu
        >
            {list.name_cell.map_or_else(name, |own| own(list, row, line))}
            {cells(stores.appearance, shown_clock(stores.session, stores.view).filter(|clock| matches!(clock, Clock::Date(_))), &line.cells, columns)}
        </div>
    }
    .into_any()
}
