//! A table of any length, of which only the rows in view are asked for. It has a cursor that the keys move.

use std::sync::{
    Arc,
    atomic::{AtomicU32, Ordering},
};

use api::{
    query::{AggregateQuery, SelectedRow},
    table::{Column, SortOrder, TableKind, TablePage, TableRequest, TableRow},
};
use leptos::{html::Div, prelude::*};
use web_sys::MouseEvent;

use crate::{
    actions::scope::select_row,
    platform::dom,
    state::{
        derived::has_first_picture,
        resource::{OnNewRequest, QueryResource},
        stores::Stores,
    },
};

/// Rows are fetched in blocks of this many, with one to spare on each side.
const BLOCK: u32 = 8;
/// Browsers cap an element's height. A longer list scrolls faster than its rows move.
pub const MAX_HEIGHT: f64 = 8e6;

/// How many lists there have been.
static MADE: AtomicU32 = AtomicU32::new(0);

/// What the user does to the row at the cursor.
#[derive(Clone, Copy, PartialEq)]
pub enum RowAction {
    /// Brings the cursor to it.
    Point,
    /// Double-clicks it, or presses Enter.
    Enter,
    Unfold(bool),
}

#[derive(Clone, Copy)]
pub struct List {
    pub stores: Stores,
    pub order: RwSignal<SortOrder>,
    pub cursor: RwSignal<Option<u32>>,
    pub part: Memo<Option<Arc<TablePage>>>,
    /// For rows that are more than a name.
    pub name_cell: Option<fn(Self, u32, &TableRow) -> AnyView>,
    pub answer: QueryResource<TableRequest>,
    number: u32,
    pub scroller: NodeRef<Div>,
    pub scroll: RwSignal<f64>,
    /// How much of the scroller the rows have.
    room: Signal<f64>,
    /// The cursor has moved to a row that has not come yet.
    pub is_pointing: RwSignal<bool>,
    /// What it selected itself, which it need not look for.
    own_selected_row: StoredValue<Option<SelectedRow>>,
}

pub type ListQuery = (AggregateQuery, TableKind, Vec<Column>);

impl List {
    /// `subject` is none while the list is not shown.
    pub fn new(stores: Stores, order: RwSignal<SortOrder>, subject: Signal<Option<ListQuery>>) -> Self {
        let (scroller, scroll, own_selected_row) = (NodeRef::<Div>::new(), RwSignal::new(0.0), StoredValue::new(None));
        let (size, row_count, subject) = (dom::size_of(scroller), RwSignal::new(0), Memo::new(move |_| subject.get()));
        let room = Signal::derive(move || (size.get().1 - 2.0 * LINE_HEIGHT).max(LINE_HEIGHT));
        let answer = QueryResource::new(stores.session, OnNewRequest::Overtakes, move || {
            let (query, table_kind, columns) =
                subject.get().filter(|_| has_first_picture(stores.session, stores.updater))?;
            let top = scroll.get() * speed(row_count.get(), room.get());
            let block = |y: f64| (y / LINE_HEIGHT) as u32 / BLOCK;
            let rows = block(top).saturating_sub(1) * BLOCK..(block(top + size.get().1) + 2) * BLOCK;
            let follows_pick = matches!(table_kind, TableKind::Table(_) | TableKind::Events(_));
            let selected_row =
                stores.view.selected_row.get().filter(|selected_row| {
                    follows_pick && own_selected_row.read_value().as_ref() != Some(selected_row)
                });
            let order =
                Some(order.get()).filter(|order| order.column == Column::Name || columns.contains(&order.column));
            let main = columns
                .iter()
                .find(|column| matches!(column, Column::Total(_) | Column::SelfWeight(_)))
                .or(columns.first());
            let order = order.unwrap_or(SortOrder::largest(main.copied().unwrap_or(Column::SelfWeight(0))));
            Some(TableRequest { query, kind: table_kind, columns, order, rows, selected_row })
        });
        let part = Memo::new(move |_| answer.latest().and_then(|answer| answer.as_ref().clone().ok()).map(Arc::new));
        let list = Self {
            stores,
            order,
            cursor: RwSignal::new(None),
            part,
            name_cell: None,
            answer,
            number: MADE.fetch_add(1, Ordering::Relaxed),
            scroller,
            scroll,
            room,
            is_pointing: RwSignal::new(false),
            own_selected_row,
        };
        Effect::new(move || row_count.set(list.row_count()));
        // Folding a branch is the one change that leaves the rows where they are.
        let contents = Memo::new(move |_| {
            let unfolded = |table_kind| match table_kind {
                TableKind::Tree(tree) => Err(tree.is_inverted),
                TableKind::Waterfall(numbers, _) => Ok(TableKind::Waterfall(numbers, Vec::new())),
                other => Ok(other),
            };
            (subject.get().map(|(query, table_kind, _)| (query, unfolded(table_kind))), order.get())
        });
        Effect::new(move || {
            contents.with(|_| ());
            list.cursor.set(None);
            list.scroll_to(0.0);
        });
        let landmark = Memo::new(move |_| {
            (part.get().and_then(|part| part.landmark.filter(|_| part.code.is_none())), list.sorted_by())
        });
        Effect::new(move |order_before: Option<Option<SortOrder>>| {
            let (row, order) = landmark.get();
            // One sorts to see what comes first, so the list stays at its top wherever the selected row went.
            if order_before.flatten().is_some_and(|before| Some(before) != order) {
                list.cursor.set(row);
            } else if let Some(row) = row {
                untrack(|| list.reveal(row));
            }
            order
        });
        list
    }

    pub fn row_count(self) -> u32 {
        self.part.with(|part| part.as_ref().map_or(0, |part| part.row_count))
    }

    pub fn sorted_by(self) -> Option<SortOrder> {
        self.answer.answered().map(|request| request.order)
    }

    pub fn line_at_cursor(self) -> Option<TableRow> {
        let (part, row) = (self.part.get()?, self.cursor.get()?);
        part.rows.get(row.checked_sub(part.first_row)? as usize).cloned()
    }

    /// Opens the menu of the row at the cursor.
    pub fn offer_actions(self, event: &MouseEvent) {
        if let Some(line) = self.line_at_cursor() {
            self.stores.popups.offer_actions(event, line.row_key);
        }
    }

    /// What was selected elsewhere.
    pub fn foreign_selected_row(self) -> Option<SelectedRow> {
        self.stores
            .view
            .selected_row
            .get()
            .filter(|selected_row| self.own_selected_row.read_value().as_ref() != Some(selected_row))
    }

    pub fn pick(self, line: &TableRow) {
        select_row(self.stores.view, &line.row_key);
        self.own_selected_row.set_value(self.stores.view.selected_row.get_untracked());
    }

    pub fn speed(self) -> f64 {
        speed(self.row_count(), self.room.get())
    }

    fn scroll_to(self, scroll: f64) {
        self.scroll.set(scroll.round());
        // The list may not have been given its new height yet.
        request_animation_frame(move || {
            let scroller = self.scroller.try_get_untracked().flatten();
            scroller.inspect(|scroller| scroller.set_scroll_top(self.scroll.get_untracked() as i32));
        });
    }

    fn reveal(self, row: u32) {
        let (top, y) = (self.scroll.get() * self.speed(), f64::from(row) * LINE_HEIGHT);
        self.cursor.set(Some(row));
        self.scroll_to(top.max(y + LINE_HEIGHT - self.room.get()).min(y) / self.speed());
    }

    /// Puts the cursor on a row, with room above and below it.
    pub fn center(self, row: u32) {
        self.cursor.set(Some(row));
        self.scroll_to(((f64::from(row) + 0.5) * LINE_HEIGHT - self.room.get() / 2.0).max(0.0) / self.speed());
    }

    /// As if the row at the cursor were clicked.
    pub fn point(self) {
        self.is_pointing.set(true);
    }

    /// Returns whether the key is the list's.
    pub fn press(self, key: &str, act: Callback<(RowAction, TableRow)>) -> bool {
        let (page, last) = ((self.room.get() / LINE_HEIGHT) as u32, self.row_count().saturating_sub(1));
        let (cursor, line) = (self.cursor.get(), self.line_at_cursor());
        let forward = |by: u32| cursor.map_or(0, |row| (row + by).min(last));
        let back = |by: u32| cursor.map_or(0, |row| row.saturating_sub(by));
        let row = match (key, line) {
            ("ArrowDown", _) => forward(1),
            ("ArrowUp", _) => back(1),
            ("PageDown", _) => forward(page),
            ("PageUp", _) => back(page),
            ("Home", _) => 0,
            ("End", _) => last,
            ("Enter", Some(line)) => return act.try_run((RowAction::Enter, line)).is_some(),
            ("ArrowRight", Some(TableRow { fold: Some((_, true)), .. })) => forward(1),
            ("ArrowRight", Some(line @ TableRow { fold: Some(_), .. }))
            | ("ArrowLeft", Some(line @ TableRow { fold: Some((_, true)), .. })) => {
                return act.try_run((RowAction::Unfold(key == "ArrowRight"), line)).is_some();
            }
            ("ArrowLeft", Some(TableRow { parent: Some(parent), .. })) => parent,
            _ => return false,
        };
        self.reveal(row);
        self.point();
        true
    }

    /// For a screen reader, which is told the row at the cursor by it.
    pub fn id_of(self, row: u32) -> String {
        format!("list-{}-{row}", self.number)
    }
}

/// How many pixels of rows pass for each that is scrolled.
fn speed(row_count: u32, room: f64) -> f64 {
    ((f64::from(row_count) * LINE_HEIGHT - room) / (MAX_HEIGHT - room)).max(1.0)
}

/// As in analysis.css.
pub const LINE_HEIGHT: f64 = 24.0;
