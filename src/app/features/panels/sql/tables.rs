//! The tables and their columns. A click puts a name into the editor.

use api::sql::{Schema, TableInfo};
use leptos::prelude::*;

use super::editor::Editor;

/// Completion gives the keyboard the same names, so these are no tab stops.
fn name(text: String, inserted: String, editor: Editor) -> AnyView {
    view! { <button tabindex="-1" on:click=move |_| _ = editor.insert(&inserted)>{text}</button> }.into_any()
}

fn table(table: &TableInfo, editor: Editor) -> AnyView {
    let title = table.parameter.as_ref().map_or(table.name.clone(), |parameter| format!("{}({parameter})", table.name));
    let columns: Vec<_> = table.columns.iter().map(|column| name(column.clone(), column.clone(), editor)).collect();
    view! {
        <dt>{name(title, table.name.clone(), editor)} <span class="muted">{table.description.clone()}</span></dt>
        <dd>{columns}</dd>
    }
    .into_any()
}

pub fn tables(schema: &Schema, editor: Editor) -> AnyView {
    let listed: Vec<_> = schema.tables.iter().filter(|table| !table.is_empty).map(|own| table(own, editor)).collect();
    let empty: Vec<_> = schema.tables.iter().filter(|table| table.is_empty).map(|table| &*table.name).collect();
    let empty = (!empty.is_empty()).then(|| format!("No rows in this trace: {}.", empty.join(", ")));
    view! {
        <div class="sql-tables" role="group" aria-label="Tables and columns" tabindex="0">
            <dl>{listed}</dl>
            <p class="muted">{empty}</p>
            <p class="muted">"Times are in nanoseconds. Queries read the whole trace, whatever the range or the filter."</p>
        </div>
    }
    .into_any()
}
