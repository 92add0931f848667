//! `spanloom query`: SQL over the trace.

use api::{
    sql::{MAX_TIME_LIMIT, SqlRequest, SqlResult, Value},
    units::counted,
};
use serde::Serialize;

use crate::{
    Failure, Status,
    args::QueryArgs,
    open::open,
    output::{Document, Format, Kind, Table, csv, json, print},
    system::System,
};

/// An integer has all its digits, although some readers of JSON round those over 2^53.
fn result_json(result: &SqlResult) -> String {
    #[derive(Serialize)]
    struct Rows<'a> {
        columns: &'a [String],
        rows: Vec<Vec<serde_json::Value>>,
    }

    let cell = |value: &Value| match value {
        Value::Null => serde_json::Value::Null,
        Value::Integer(number) => (*number).into(),
        Value::Real(number) => (*number).into(),
        Value::Text(text) => (**text).into(),
    };
    json(&Rows { columns: &result.columns, rows: result.rows().map(|row| row.iter().map(cell).collect()).collect() })
}

fn table(result: &SqlResult) -> Table {
    let kind = |column| {
        if result.rows().any(|row| Value::as_text(&row[column]).is_some()) { Kind::Name } else { Kind::Number }
    };
    let mut table =
        Table::new(result.columns.iter().enumerate().map(|(column, name): (usize, _)| (name, kind(column))));
    table.rows.extend(result.rows().map(|row| row.iter().map(Value::to_string).collect()));
    table
}

pub async fn run(system: &impl System, args: QueryArgs) -> Result<Status, Failure> {
    let trace = open(system, &args.files.own, &args.files.baseline).await?;
    let request = SqlRequest { max_rows: Some(args.limit), time_limit: MAX_TIME_LIMIT, ..SqlRequest::new(&args.sql) };
    let result = trace.ask(request).await?.map_err(|error| error.located(&args.sql))?;
    let (format, shown) = (Format::from(&args.format), counted(args.limit.into(), "row"));
    let note = result.is_truncated.then(|| format!("Left out: all after {shown}. Raise --limit, or give --limit all."));
    let text = match format {
        Format::Json => result_json(&result),
        _ if result.columns.is_empty() => String::new(),
        Format::Csv => csv(&result.columns, result.values),
        Format::Text | Format::Markdown => {
            let mut document = Document::new(format);
            document.table(&table(&result));
            document.finish()
        }
    };
    print(system, format, &text, note)?;
    Ok(Status::Success)
}
