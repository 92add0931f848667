//! A table as CSV.

use super::{
    compare::{Comparison, Form},
    listing::{Cell, ColumnInfo, Line, ListPart, ListRequest, Listing},
    refusal::{LARGEST_CSV, Refusal},
};
use crate::{model::Unit, store::Pace};

/// All the rows, whichever the request names.
pub async fn csv(
    request: &ListRequest,
    list: impl AsyncFn(&ListRequest) -> Result<ListPart, Refusal>,
) -> Result<String, Refusal> {
    const ROWS_AT_ONCE: u32 = 2000;
    let (mut csv, mut request) =
        (Csv::new(matches!(request.listing, Listing::Tree(_))), ListRequest { pick: None, ..request.clone() });
    for first in (0..).step_by(ROWS_AT_ONCE as usize) {
        request.rows = first..first + ROWS_AT_ONCE;
        let part = list(&request).await?;
        csv.add(&part)?;
        if request.rows.end >= part.row_count {
            break;
        }
        Pace::default().after(Pace::STEPS).await;
    }
    Ok(csv.finish())
}

struct Csv {
    writer: csv::Writer<Vec<u8>>,
    is_tree: bool,
}

/// A spreadsheet takes a text that starts with one of these for a formula, but not after an apostrophe.
fn inert(text: &str) -> String {
    let is_risky = text.starts_with(['\t', '\r', '\n'])
        || text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    format!("{}{text}", if is_risky { "'" } else { "" })
}

/// Times are written in nanoseconds and sizes in bytes, whatever the file has them in.
fn scale(info: &ColumnInfo) -> (f64, &'static str) {
    match info.unit {
        Some(Unit::Time(scale)) => (scale, " (ns)"),
        Some(Unit::Size(scale)) => (scale, " (bytes)"),
        _ => (1.0, ""),
    }
}

impl Csv {
    fn new(is_tree: bool) -> Self {
        // Without the byte order mark, Excel takes UTF-8 for its local code page.
        let start = "\u{feff}".as_bytes().to_vec();
        Self { writer: csv::WriterBuilder::new().quote_style(csv::QuoteStyle::NonNumeric).from_writer(start), is_tree }
    }

    fn record(&mut self, depth: String, fields: impl Iterator<Item = String>) {
        let fields: Vec<_> = self.is_tree.then_some(depth).into_iter().chain(fields).collect();
        self.writer.write_record(fields).expect("memory takes every write");
    }

    fn add(&mut self, part: &ListPart) -> Result<(), Refusal> {
        if part.first_row == 0 {
            let titles = part.columns.iter().map(|info| inert(&info.title) + scale(info).1);
            self.record("Depth".into(), ["Name".into(), "Detail".into()].into_iter().chain(titles));
        }
        for Line { heading, cells, depth, code, .. } in &part.lines {
            let cells = cells.iter().zip(&part.columns).map(|(cell, info)| match cell {
                Cell::Blank => String::new(),
                Cell::Number(ratio) if info.form == Form::Ratio && *ratio > Comparison::LARGEST_RATIO => {
                    format!(">{}", Comparison::LARGEST_RATIO)
                }
                Cell::Number(number) => (number * scale(info).0).to_string(),
                Cell::Text(text) => inert(text),
            });
            let name = code.as_ref().map_or(heading.name.clone(), |code| format!("{}: {}", code.place, heading.name));
            self.record(depth.to_string(), [inert(&name), inert(&heading.detail)].into_iter().chain(cells));
        }
        if self.writer.get_ref().len() > LARGEST_CSV { Err(Refusal::TooMuchCsv) } else { Ok(()) }
    }

    fn finish(self) -> String {
        self.writer.into_inner().ok().and_then(|bytes| String::from_utf8(bytes).ok()).unwrap_or_default()
    }
}
