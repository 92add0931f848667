//! Gives all rows of the tables to a writer, without SQLite.

use std::pin::Pin;

use analysis::context::Context;
use api::{export::ExportError, sql::Value};
use store::YieldBudget;

use crate::{
    args::Readers,
    catalog::Catalog,
    limits::Limits,
    relation::{Heading, Selection, Type},
    source::Source,
    tables::TABLES,
};

/// They repeat what the others have. The args are a column of their slices and samples.
const DERIVED: [&str; 5] =
    ["thread_slice", "process_slice", "thread_or_process_slice", "sched_with_thread_process", "args"];

pub trait TableWriter {
    fn begin(&mut self, table: &str, columns: &[(&str, Type)]) -> Result<(), ExportError>;
    fn add_row(&mut self, row: &[Value]) -> Result<(), ExportError>;
    fn end(&mut self) -> Result<(), ExportError>;
}

/// A value, so that a host may fetch its code on first use.
pub type DumpTables =
    for<'a> fn(&'a Context, &'a mut dyn TableWriter) -> Pin<Box<dyn Future<Output = Result<(), ExportError>> + 'a>>;

pub const DUMP_TABLES: DumpTables = |context, writer| Box::pin(dump(context, writer));

/// The other hidden columns are aliases.
fn is_written(heading: &Heading) -> bool {
    !heading.is_hidden || ["args", "stack"].contains(&&*heading.name)
}

async fn dump(context: &Context, writer: &mut dyn TableWriter) -> Result<(), ExportError> {
    let (catalog, limits, readers) = (Catalog::of(context).await, Limits::without_deadline(), Readers::default());
    let source = Source { trace: &context.trace, catalog: &catalog, limits: &limits, readers: &readers };
    let (failure, mut budget) = (|stop| ExportError::Failed(limits.explain(stop).message), YieldBudget::default());
    for definition in TABLES.iter().filter(|table| table.parameter.is_none() && !DERIVED.contains(&table.name)) {
        let table = (definition.make)(source);
        let headings = table.headings();
        let written = headings.iter().enumerate().filter(|(_, heading)| is_written(heading));
        let (places, columns): (Vec<_>, Vec<_>) =
            written.map(|(place, heading)| (place, (&*heading.name, heading.value_type))).unzip();
        writer.begin(definition.name, &columns)?;
        let all =
            Selection { conditions: Vec::new(), order: &[], limit: None, argument: None, usage: Default::default() };
        let (mut cursor, mut row) = (table.select(all).map_err(failure)?, Vec::new());
        while !cursor.is_at_end() {
            row.clear();
            row.extend(places.iter().map(|&place| cursor.value(place)));
            writer.add_row(&row)?;
            cursor.advance().map_err(failure)?;
            budget.after(32).await;
        }
        writer.end()?;
    }
    Ok(())
}
