//! A table as CSV. Its columns, names and tags are those of the screen, and its numbers are exact.

use api::{
    query::{Comparison, DiffMode, MAX_CSV, QueryError},
    sql::{SqlResult, Value},
    table::{Cell, TableKind, TablePage, TableRequest, TableRow},
    trace::Unit,
};
use store::YieldBudget;
use view::rows::{tags_of, title_of};

const ROWS_AT_ONCE: u32 = 4000;

/// What some rows show beside their name. Each is a column, after the others, if any row has it.
struct Annotation {
    title: &'static str,
    text: fn(&TableKind, &TableRow) -> String,
}

const ANNOTATIONS: [Annotation; 3] = [
    Annotation { title: "Tags", text: |_, line| tags_of(line).collect::<Vec<_>>().join(", ") },
    Annotation {
        title: "Bytes",
        text: |_, line| line.code.as_ref().and_then(|code| code.bytes.clone()).unwrap_or_default(),
    },
    Annotation {
        title: "Number",
        text: |table_kind, line| {
            if matches!(table_kind, TableKind::Jobs(_)) { line.row_key.id.to_string() } else { String::new() }
        },
    },
];

/// All the rows, whichever the request names.
pub async fn csv(
    request: &TableRequest,
    list: impl AsyncFn(&TableRequest) -> Result<TablePage, QueryError>,
) -> Result<String, QueryError> {
    let mut csv = Csv::new(&request.kind, [false; ANNOTATIONS.len()]);
    let mut block = TableRequest { selected_row: None, rows: 0..ROWS_AT_ONCE, ..request.clone() };
    loop {
        let part = list(&block).await?;
        let needed = std::array::from_fn(|place| {
            csv.has_annotation[place]
                || part.rows.iter().any(|line| !(ANNOTATIONS[place].text)(csv.table_kind, line).is_empty())
        });
        if needed != csv.has_annotation {
            // The rows so far lack a column.
            csv = Csv::new(&request.kind, needed);
            if block.rows.start > 0 {
                block.rows = 0..ROWS_AT_ONCE;
                continue;
            }
        }
        csv.add(&part)?;
        if block.rows.end >= part.row_count {
            return Ok(csv.finish());
        }
        block.rows = block.rows.end..block.rows.end + ROWS_AT_ONCE;
        YieldBudget::default().after(YieldBudget::STEPS).await;
    }
}

/// The result of an SQL query, or any other list of values. NULL is an empty field.
pub fn result_csv(result: &SqlResult) -> String {
    let field = |value: &Value| match value {
        Value::Null => String::new(),
        Value::Text(text) => inert(text),
        number => number.to_string(),
    };
    let mut writer = writer();
    writer.write_record(result.columns.iter().map(|name| inert(name))).expect("memory takes every write");
    result.rows().for_each(|row| writer.write_record(row.iter().map(field)).expect("memory takes every write"));
    text_of(writer)
}

fn writer() -> csv::Writer<Vec<u8>> {
    // Without the byte order mark, Excel takes UTF-8 for its local code page.
    let start = "\u{feff}".as_bytes().to_vec();
    csv::WriterBuilder::new().quote_style(csv::QuoteStyle::NonNumeric).from_writer(start)
}

fn text_of(writer: csv::Writer<Vec<u8>>) -> String {
    writer.into_inner().ok().and_then(|bytes| String::from_utf8(bytes).ok()).unwrap_or_default()
}

struct Csv<'a> {
    writer: csv::Writer<Vec<u8>>,
    table_kind: &'a TableKind,
    has_annotation: [bool; ANNOTATIONS.len()],
}

/// A spreadsheet takes a text that starts with one of these for a formula, but not after an apostrophe.
fn inert(text: &str) -> String {
    let is_risky = text.starts_with(['\t', '\r', '\n'])
        || text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    format!("{}{text}", if is_risky { "'" } else { "" })
}

/// Times are written in nanoseconds and sizes in bytes, whatever the file has them in.
pub fn scale(unit: Option<Unit>) -> (f64, &'static str) {
    match unit {
        Some(Unit::Time(scale)) => (scale, " (ns)"),
        Some(Unit::Size(scale)) => (scale, " (bytes)"),
        _ => (1.0, ""),
    }
}

impl<'a> Csv<'a> {
    fn new(table_kind: &'a TableKind, has_annotation: [bool; ANNOTATIONS.len()]) -> Self {
        Self { writer: writer(), table_kind, has_annotation }
    }

    fn record(
        &mut self,
        depth: String,
        fields: impl Iterator<Item = String>,
        annotate: impl Fn(&Annotation) -> String,
    ) {
        let annotations = ANNOTATIONS.iter().zip(self.has_annotation).filter(|(_, is_used)| *is_used);
        let depth = matches!(self.table_kind, TableKind::Tree(_)).then_some(depth);
        let fields = depth.into_iter().chain(fields).chain(annotations.map(|(annotation, _)| annotate(annotation)));
        self.writer.write_record(fields).expect("memory takes every write");
    }

    fn add(&mut self, part: &TablePage) -> Result<(), QueryError> {
        let table_kind = self.table_kind;
        if part.first_row == 0 {
            let titles = part.columns.iter().map(|info| inert(&info.title) + scale(info.unit).1);
            let titles = ["Name".into(), "Detail".into()].into_iter().chain(titles);
            self.record("Depth".into(), titles, |annotation| annotation.title.into());
        }
        for line @ TableRow { row_key, cells, depth, code, .. } in &part.rows {
            let cells = cells.iter().zip(&part.columns).map(|(cell, info)| match cell {
                Cell::Blank | Cell::Bars(_) => String::new(),
                Cell::Number(ratio) if info.form == DiffMode::Ratio && *ratio > Comparison::MAX_RATIO => {
                    format!(">{}", Comparison::MAX_RATIO)
                }
                Cell::Number(number) => (number * scale(info.unit).0).to_string(),
                Cell::Text(text) => inert(text),
            });
            let name =
                code.as_ref().map_or_else(|| title_of(row_key), |code| format!("{}: {}", code.place, row_key.name));
            let fields = [inert(&name), inert(&row_key.detail)].into_iter().chain(cells);
            self.record(depth.to_string(), fields, |annotation| (annotation.text)(table_kind, line));
        }
        if self.writer.get_ref().len() > MAX_CSV { Err(QueryError::TooMuchCsv) } else { Ok(()) }
    }

    fn finish(self) -> String {
        text_of(self.writer)
    }
}
