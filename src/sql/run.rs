//! Runs a query's statements on a new connection, and collects the result of the last.

use analysis::context::Context;
use api::{
    sql::{ResultOrder, SqlError, SqlRequest, SqlResult, Value, lex::tokens},
    trace::EventId,
};
use rusqlite::Error;

use crate::{
    args::Readers,
    catalog::Catalog,
    dialect::{Statement, statements},
    functions::functions,
    limits::{Limits, Stop},
    relation::EventKind,
    source::Source,
    sqlite::{Database, now, stop_of, value_of},
    tables::{self, ALIASES, TABLES},
};

/// Of a result, which the page must hold too.
const MAX_RESULT_BYTES: usize = 250_000_000;

fn open<'a>(source: Source<'a>) -> rusqlite::Result<Database<'a>> {
    let database = Database::open(source.limits)?;
    let names = TABLES.iter().map(|table| table.name).chain(ALIASES.map(|(alias, _)| alias));
    for (name, table) in names.filter_map(|name| Some((name, tables::named(name)?))) {
        database.add_table(name, Box::new(move || ((table.make)(source), table.parameter)))?;
    }
    for definition in functions(source) {
        database.add_function(&definition.name, definition.parameters.len(), definition.function)?;
    }
    Ok(database)
}

/// With the token that it is about, where SQLite tells or names that.
fn explain(error: Error, statement: &Statement, limits: &Limits) -> SqlError {
    let offset = if let Error::SqlInputError { offset, .. } = error { usize::try_from(offset).ok() } else { None };
    let error = limits.explain(stop_of(error));
    let mut code = tokens(&statement.text).filter(|token| token.is_code());
    let token = match (offset, error.message.strip_prefix("no such table: ")) {
        (Some(offset), _) => code.find(|token| token.place().end > offset),
        (_, Some(name)) => code.find(|token| token.is(name.trim_start_matches("main."))),
        _ if error.message == "incomplete input" => code.last(),
        _ => None,
    };
    SqlError { place: token.map(|token| statement.start + token.start..statement.start + token.place().end), ..error }
}

/// The first column that comes straight from a table's ids of events.
fn event_column(source: Source, prepared: &rusqlite::Statement) -> Option<(usize, EventKind)> {
    prepared.columns_with_metadata().enumerate().find_map(|(place, column)| {
        let headings = (tables::named(column.table_name()?)?.make)(source).headings();
        Some((place, headings.iter().find(|heading| column.origin_name() == Some(&heading.name))?.refers_to?))
    })
}

/// Of each row. In a union, SQLite tells the origin of only one part, so the row's time must agree with the event's.
fn events(
    source: Source,
    result: &SqlResult,
    (column, kind): (usize, EventKind),
    is_union: bool,
) -> Vec<Option<EventId>> {
    let time = result.column("ts");
    let event = |row: &[Value]| {
        let event = source.event(kind, row[column].as_integer()?)?;
        let agrees =
            || Some(row[time?].as_integer()? == source.start().checked_add(source.trace.interval(event)?.start)?);
        (!is_union || agrees()?).then_some(event)
    };
    result.rows().map(event).collect()
}

fn collect(
    source: Source,
    database: &Database,
    text: &str,
    request: &SqlRequest,
) -> rusqlite::Result<Result<SqlResult, Stop>> {
    let mut prepared = database.connection().prepare(text)?;
    let columns: Vec<String> = prepared.column_names().map(String::from).collect();
    let (ids, mut result, mut bytes) =
        (event_column(source, &prepared), SqlResult { columns, ..SqlResult::default() }, 0);
    if let Some(ResultOrder { column, is_descending }) = request.order {
        let direction = if is_descending { "DESC" } else { "ASC" };
        prepared =
            database.connection().prepare(&format!("SELECT * FROM ({text}) ORDER BY {} {direction}", column + 1))?;
    }
    let mut rows = prepared.query([])?;
    while let Some(row) = rows.next()? {
        result.is_truncated = request.max_rows.is_some_and(|most| result.rows().len() >= most as usize);
        if result.is_truncated {
            break;
        }
        if result.values.try_reserve(result.columns.len()).is_err() {
            return Ok(Err(Stop::Memory));
        }
        for column in 0..result.columns.len() {
            let value = result.values.push_mut(value_of(row.get_ref(column)?).into_owned());
            bytes += size_of::<[u64; 2]>() + value.as_text().map_or(0, str::len);
            if bytes > MAX_RESULT_BYTES {
                let limit = MAX_RESULT_BYTES / 1_000_000;
                return Ok(Err(Stop::Failed(format!(
                    "The result has over {limit} MB. Add a LIMIT, or select fewer columns."
                ))));
            }
        }
    }
    let is_union = tokens(&request.sql).any(|token| token.is("union"));
    result.events = ids.map(|ids| events(source, &result, ids, is_union)).unwrap_or_default();
    Ok(Ok(result))
}

fn execute(database: &Database, text: &str) -> rusqlite::Result<()> {
    let mut prepared = database.connection().prepare(text)?;
    let mut rows = prepared.query([])?;
    while rows.next()?.is_some() {}
    Ok(())
}

pub fn run(source: Source, request: &SqlRequest) -> Result<SqlResult, SqlError> {
    let (started, statements, limits) = (now(), statements(&request.sql)?, source.limits);
    let Some((last, earlier)) = statements.split_last() else { return Ok(SqlResult::default()) };
    let database = open(source).map_err(|error| limits.explain(stop_of(error)))?;
    for statement in earlier {
        execute(&database, &statement.text).map_err(|error| explain(error, statement, limits))?;
    }
    let result = collect(source, &database, &last.text, request).map_err(|error| explain(error, last, limits))?;
    Ok(SqlResult { milliseconds: (now() - started) as u32, ..result.map_err(|stop| limits.explain(stop))? })
}

/// `seconds` is for all that `read` runs.
pub async fn with_source<T>(context: &Context, seconds: u32, read: impl FnOnce(Source) -> T) -> T {
    let catalog = Catalog::of(context).await;
    let (limits, readers) = (Limits::new(seconds), Readers::default());
    read(Source { trace: &context.trace, catalog: &catalog, limits: &limits, readers: &readers })
}

pub async fn query(context: &Context, request: &SqlRequest) -> Result<SqlResult, SqlError> {
    with_source(context, request.time_limit, |source| run(source, request)).await
}
