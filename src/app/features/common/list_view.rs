//! The element of a list: its headings, the rows in view, and its export.

use api::table::{CsvRequest, TableKind, TableRow};
use leptos::{prelude::*, task::spawn_local};
use web_sys::{KeyboardEvent, MouseEvent};

use super::{
    list::{LINE_HEIGHT, List, MAX_HEIGHT, RowAction},
    list_rows::{head, line, totals},
    response::NOTHING_LEFT,
};
use crate::{
    platform::dom::{self, px},
    ui::widgets::{action, live, placeholder, text_button},
};

impl List {
    /// `label` heads the first column.
    pub fn view(self, label: &'static str, act: Callback<(RowAction, TableRow)>) -> AnyView {
        Effect::new(move || {
            if let Some(line) = self.is_pointing.get().then(|| self.line_at_cursor()).flatten() {
                self.is_pointing.set(false);
                untrack(|| act.run((RowAction::Point, line)));
            }
        });
        let frame = Memo::new(move |_| self.part.get().map(|part| (part.columns.clone(), part.totals.clone())));
        let lines = move || {
            let part = self.part.get().unwrap_or_default();
            (part.first_row..)
                .zip(&part.rows)
                .map(|(row, table_row)| line(self, row, table_row, &part.columns, act))
                .collect()
        };
        let offset = Memo::new(move |_| {
            let first_row = self.part.with(|part| part.as_ref().map_or(0, |part| part.first_row));
            px(f64::from(first_row) * LINE_HEIGHT - self.scroll.get() * (self.speed() - 1.0))
        });
        let remark = Memo::new(move |_| match self.answer.latest().as_deref() {
            None => Some(self.answer.unavailable_reason()),
            Some(Err(error)) => Some(error.to_string()),
            Some(Ok(part)) => (part.row_count == 0 && part.code.is_none()).then(|| NOTHING_LEFT.into()),
        });
        let is_tree = move || {
            self.answer
                .answered()
                .is_some_and(|request| matches!(request.kind, TableKind::Tree(_) | TableKind::Waterfall(..)))
        };
        let on_key = move |event: KeyboardEvent| {
            if event.target() == event.current_target() && untrack(|| self.press(&event.key(), act)) {
                event.prevent_default();
            }
        };
        // This is for the menu key. A right-click is for the row under the pointer, which handles it.
        let on_menu = move |event: MouseEvent| {
            let is_click = event.button() == 2 || event.ctrl_key();
            if event.target() == event.current_target() && !is_click {
                untrack(|| self.offer_actions(&event));
            }
        };
        view! {
            <div
                class="table"
                role=move || if is_tree() { "treegrid" } else { "grid" }
                tabindex="0"
                aria-label=label
                aria-rowcount=move || (self.row_count() + 1).to_string()
                aria-activedescendant=move || self.line_at_cursor().and(self.cursor.get()).map(|row| self.id_of(row))
                aria-busy=move || (!self.answer.is_current()).to_string()
                node_ref=self.scroller
                on:scroll=move |_| self.scroll.set(self.scroller.get_untracked().map_or(0, |element| element.scroll_top()).into())
                on:keydown=on_key
                on:contextmenu=on_menu
            >
                <div class="table-head">
                    {live(move || frame.get().map_or(Vec::new(), |(columns, sums)| {
                        [head(self, label, &columns)].into_iter().chain(sums.map(|sums| totals(self.stores.appearance, &sums, &columns))).collect()
                    }))}
                </div>
                <div class="table-body" role="rowgroup" style:height=move || px((f64::from(self.row_count()) * LINE_HEIGHT).min(MAX_HEIGHT))>
                    <div style:top=offset>{live(lines)}</div>
                </div>
                {live(move || remark.get().map(placeholder).into_iter().collect())}
            </div>
        }
        .into_any()
    }

    pub fn csv_button(self, name: &'static str) -> AnyView {
        let save = move || {
            let request = untrack(|| self.answer.answered());
            spawn_local(async move {
                let Some(request) = request else { return };
                match self
                    .stores
                    .session
                    .answer(CsvRequest(request))
                    .await
                    .and_then(|csv| csv.map_err(|error| error.to_string()))
                {
                    Ok(text) => {
                        dom::download_text(&self.stores.session.file_name(&format!("-{name}.csv")), &text, "text/csv")
                    }
                    Err(reason) => self.stores.notices.error.set(Some(reason)),
                }
            });
        };
        text_button("CSV", "Save all the rows as CSV", action(save))
    }
}
