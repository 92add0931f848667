//! The selected function's source file or its instructions, with the sums of each line.

use api::{
    query::{BY_STACK, SelectedRow},
    table::{CodeLine, CodeView, Column, SortOrder, TableKind, TableRow},
    trace::base_name,
    units::counted,
};
use leptos::prelude::*;

use crate::{
    actions::dropped_files::{Purpose, pick_several},
    features::common::{
        bar::bar,
        columns::{columns_button, metric_columns},
        list::{List, ListQuery, RowAction},
    },
    state::{stores::Stores, view::ViewSignals},
    ui::{
        icons::{self, IconButton},
        names::abridged,
        widgets::{action, checkbox, live, select, switches, text_button},
    },
};

const VIEWS: [(CodeView, &str, &str); 2] = [
    (CodeView::Source, "Source", "The function's file"),
    (CodeView::Instructions, "Disassembly", "The function's instructions, under their lines"),
];
const THRESHOLDS: [u8; 8] = [100, 90, 75, 50, 25, 10, 5, 1];

fn threshold(view: ViewSignals) -> u8 {
    view.code_style.with(|style| style.thresholds[style.view as usize])
}

fn is_hot(heat: f32, threshold: u8) -> bool {
    heat > 0.0 && 100.0 * heat >= f32::from(threshold)
}

pub fn add_files_buttons(stores: Stores) -> Vec<AnyView> {
    let add = |text, is_folder| {
        text_button(
            text,
            "They are read locally and never uploaded",
            action(move || pick_several(stores, is_folder, Purpose::Add)),
        )
    };
    vec![add("Add files", false), add("Add a folder", true)]
}

fn code_cell(list: List, row: u32, TableRow { row_key, code, .. }: &TableRow) -> AnyView {
    let (stores, CodeLine { place, bytes }) = (list.stores, code.clone().unwrap_or_default());
    let heat = list.part.with_untracked(|part| {
        let heat = &part.as_ref()?.code.as_ref()?.heat;
        Some(heat[heat.binary_search_by_key(&row, |&(index, _)| index).ok()?].1)
    });
    let is_instruction = bytes.is_some();
    let is_hot = move || heat.is_some_and(|heat| is_hot(heat, threshold(stores.view)));
    view! {
        <span class="name-cell code" class:instruction=is_instruction class:hot=is_hot role="gridcell" title=format!("{}\n{}", row_key.name.trim(), row_key.detail)>
            <span class="code-place">{place}</span>
            {bytes.map(|bytes| view! { <span class="code-bytes" hidden=move || !stores.view.code_style.get().has_bytes>{bytes}</span> })}
            <span class="line-name">{row_key.name.clone()}</span>
            <span class="line-detail muted">{row_key.detail.clone()}</span>
        </span>
    }
    .into_any()
}

fn hot_controls(list: List) -> AnyView {
    let (stores, style) = (list.stores, list.stores.view.code_style);
    let rows = Memo::new(move |_| {
        let (part, threshold) = (list.part.get().unwrap_or_default(), threshold(stores.view));
        part.code
            .iter()
            .flat_map(|code| &code.heat)
            .filter(|&&(_, heat)| is_hot(heat, threshold))
            .map(|&(row, _)| row)
            .collect::<Vec<_>>()
    });
    let step = move |is_forward: bool| {
        let (rows, cursor) = (rows.get(), list.cursor.get());
        let next = match is_forward {
            true => rows.iter().find(|&&row| Some(row) > cursor).or(rows.first()),
            false => rows.iter().rfind(|&&row| Some(row) < cursor).or(rows.last()),
        };
        next.inspect(|&&row| list.center(row));
        list.point();
    };
    let options = Signal::derive(move || {
        let others =
            THRESHOLDS.into_iter().chain(Some(threshold(stores.view)).filter(|percent| !THRESHOLDS.contains(percent)));
        others.map(|percent| (percent.to_string(), format!("Hot from {percent}%"))).collect()
    });
    let choose =
        move |text: String| style.update(|style| style.thresholds[style.view as usize] = text.parse().unwrap_or(100));
    let (value, disabled) =
        (Signal::derive(move || threshold(stores.view).to_string()), Signal::derive(move || rows.read().is_empty()));
    view! {
        <span class="hot-steps">
            {select("A row is hot from this share of a column's largest value".into(), options, value, Callback::new(choose))}
            <IconButton glyph=icons::UP label="Previous hot line" disabled action=move || untrack(|| step(false)) />
            <IconButton glyph=icons::DOWN label="Next hot line" disabled action=move || untrack(|| step(true)) />
            <span class="muted">{move || counted(rows.read().len() as u64, "hot line")}</span>
        </span>
    }
    .into_any()
}

fn code_list(stores: Stores, subject: Signal<Option<ListQuery>>) -> List {
    let mut list = List::new(stores, RwSignal::new(SortOrder::default()), subject);
    list.name_cell = Some(code_cell);
    let landmark = Memo::new(move |_| {
        list.answer
            .answered()
            .map(|request| (request.query, request.kind, request.columns))
            .zip(list.part.get().and_then(|page| page.landmark))
    });
    Effect::new(move || landmark.get().into_iter().for_each(|(_, row)| untrack(|| list.center(row))));
    list
}

fn only_side(list: List) -> Option<String> {
    list.part.get()?.code.as_ref()?.only_side.clone()
}

/// A listing, under the name of its side if it is of one alone.
fn pane(list: List, label: &'static str, act: Callback<(RowAction, TableRow)>, is_shown: Signal<bool>) -> AnyView {
    // It need not be the function that was asked for, which a side may lack.
    let remark = move || {
        let code = list.part.get()?.code.clone()?;
        Some(
            code.function
                .map_or(code.remark, |function| format!("{} {}", abridged(&function.name), base_name(&code.file))),
        )
    };
    view! {
        <div class="code-pane" hidden=move || !is_shown.get()>
            {move || only_side(list).map(|side| view! { <p><span class="side-tag">{side}</span> <span class="muted">{remark}</span></p> })}
            {list.view(label, act)}
        </div>
    }
    .into_any()
}

pub fn source_panel(stores: Stores, shown: Signal<bool>) -> AnyView {
    let (view, style, own_selected_row) = (stores.view, stores.view.code_style, StoredValue::new(None::<SelectedRow>));
    // A row that is selected here leaves the listing where it is, and is where the other view opens.
    let table_kind =
        Memo::new(move |before: Option<&TableKind>| match (before, view.selected_row.get(), style.get().view) {
            (Some(before @ TableKind::Code(_, was)), selected_row, view)
                if *was == view && selected_row.is_some() && selected_row == own_selected_row.get_value() =>
            {
                before.clone()
            }
            (_, selected_row, view) => TableKind::Code(selected_row, view),
        });
    let subject = Signal::derive(move || {
        shown.get().then(|| {
            (
                view.aggregate_query(BY_STACK.into()),
                table_kind.get(),
                metric_columns(stores.view, &[Column::Total, Column::SelfWeight]),
            )
        })
    });
    let list = code_list(stores, subject);
    // Where the sides have different code, the baseline's stands beside it.
    let is_split = Memo::new(move |_| only_side(list).is_some());
    let of_baseline = Signal::derive(move || {
        let (mut query, table_kind, columns) = subject.get().filter(|_| is_split.get())?;
        query.comparison.as_mut()?.focus = Some(0);
        let TableKind::Code(selected_row, view) = table_kind else { return None };
        let shown = list.part.get()?.code.as_ref()?.function.clone().map(SelectedRow::from);
        Some((query, TableKind::Code(selected_row.or(shown), view), columns))
    });
    let baseline = code_list(stores, of_baseline);
    let act = move |(row_action, line): (RowAction, TableRow)| {
        if line.row_key.function.is_some() {
            list.pick(&line);
            own_selected_row.set_value(view.selected_row.get_untracked());
            if row_action == RowAction::Enter {
                style.update(|style| style.view = VIEWS[1 - style.view as usize].0);
            }
        }
    };

    let about = Memo::new(move |_| {
        let code = list.part.get().and_then(|part| part.code.clone()).unwrap_or_default();
        // A file's other functions are listed too.
        let pointed =
            list.line_at_cursor().and_then(|row| row.row_key.function).filter(|_| style.get().view == CodeView::Source);
        (
            pointed.or(code.function).map(|function| function.name).unwrap_or_default(),
            code.file,
            code.remark,
            code.wants_file,
        )
    });
    let title = live(move || {
        let (name, file, ..) = about.get();
        // There is nothing to name before the answer has come, or where no function has code.
        Vec::from_iter((!name.trim().is_empty() || !file.is_empty()).then(|| {
            view! { <h2 title=format!("{name}\n{file}")>{abridged(&name)} " " <span class="muted">{abridged(base_name(&file))}</span></h2> }.into_any()
        }))
    });
    let remark = live(move || {
        let (_, _, remark, wants_file) = about.get();
        let buttons = if wants_file { add_files_buttons(stores) } else { Vec::new() };
        Vec::from_iter(
            (!remark.is_empty())
                .then(|| view! { <div class="remark" role="note"><p>{remark}</p>{buttons}</div> }.into_any()),
        )
    });
    let views = switches(&VIEWS, move || style.get().view, move |view| style.update(|style| style.view = view));
    let has_instructions = Memo::new(move |_| style.get().view == CodeView::Instructions);
    let bytes = live(move || {
        let (is_checked, toggle) =
            (Signal::derive(move || style.get().has_bytes), move || style.update(|style| style.has_bytes ^= true));
        Vec::from_iter(has_instructions.get().then(|| checkbox("Bytes".into(), is_checked, action(toggle))))
    });
    let controls = vec![views, bytes, hot_controls(list), title];
    let panes = [
        pane(baseline, "Code of the baseline", Callback::new(|_| ()), is_split.into()),
        pane(list, "Code", Callback::new(act), true.into()),
    ];
    let body = view! { <div class="panel-body listing" class:interleaved=has_instructions>{panes}</div> };
    vec![bar(stores, controls, vec![columns_button(stores), list.csv_button("source")]), remark, body.into_any()]
        .into_any()
}
