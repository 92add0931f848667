//! What the fuzzer does with an input. None of it may panic, hang or take much memory.

use analysis::{
    context::Context, event::details::event_details, parallelism::parallelism, tables::page::table_page,
    trace_info::trace_info,
};
use api::{
    parallelism::WorkDefinition,
    query::{BY_STACK, Scope},
    sql::SqlRequest,
    table::TableKind,
};
use model::Trace;
use pollster::block_on;
use view::stored::{read::read, write::write};

use crate::support::{filtered, ids, open, request, table_of, try_open};

fn shop() -> Trace {
    open(include_bytes!("../fixtures/formats/chrome-json.json"))
}

/// Opens it and asks what a first look would. Gives its format.
pub fn file(bytes: &[u8]) -> Option<&'static str> {
    let context = Context::new(try_open(bytes).ok()?);
    trace_info(&context.trace);
    ids(&context.trace).into_iter().take(20).for_each(|id| _ = event_details(&context.trace, id));
    _ = block_on(table_page(&context, &table_of(Scope::default(), "name")));
    _ = block_on(table_page(&context, &request(Scope::default(), BY_STACK, TableKind::Tree(Default::default()))));
    _ = block_on(parallelism(&context, &WorkDefinition::default(), None));
    Some(context.trace.file_at(0).format)
}

/// The text is tried as a filter, a grouping, a formula and a definition.
pub fn filter(bytes: &[u8]) {
    let (text, context) = (String::from_utf8_lossy(bytes), Context::new(shop()));
    let mut measured = table_of(Scope::default(), "name");
    measured.query.metrics = vec![text.to_string()];
    let defined = Scope { definitions: vec![format!("A = {text}")], ..filtered("A") };
    for request in
        [table_of(filtered(&text), "name"), table_of(Scope::default(), &text), measured, table_of(defined, "A")]
    {
        _ = block_on(table_page(&context, &request));
    }
}

pub fn sql(bytes: &[u8]) {
    let request = SqlRequest { time_limit: 1, max_rows: Some(100), ..SqlRequest::new(&String::from_utf8_lossy(bytes)) };
    let context = Context::new(shop());
    _ = block_on(sql::query(&context, &request)).map_err(|error| error.located(&request.sql));
}

/// What is restored can be stored again, and its scope can be looked through.
pub fn view(bytes: &[u8]) {
    let context = Context::new(shop());
    let info = trace_info(&context.trace);
    if let Ok(restored) = read(&String::from_utf8_lossy(bytes), &info) {
        assert!(read(&write(&restored.view, &info), &info).is_ok());
        _ = block_on(table_page(&context, &table_of(restored.view.scope, &restored.view.by)));
    }
}
