//! `spanloom top`: the page's table.

use api::{
    query::TimeKinds,
    sql::Value,
    table::{Cell, Column, ColumnInfo, SortOrder, TableKind, TablePage, TableRequest, TableRow},
    trace::Unit,
    units::amount,
};
use spanloom::export::csv::scale;
use view::{
    public::table_json,
    rows::{tags_of, title_of},
};

use crate::{
    Failure, Status,
    args::{Sort, TopArgs},
    open::{explain, open},
    output::{Document, Format, Kind, Table, csv, json, print, rows_left_out},
    system::System,
};

fn number(cell: &Cell) -> Option<f64> {
    if let Cell::Number(number) = *cell { Some(number) } else { None }
}

/// The numbers come first, since names vary in length.
fn table(page: &TablePage) -> Table {
    let has_share = |info: &ColumnInfo| info.column != Column::Count && info.whole.is_some_and(|whole| whole != 0.0);
    let titles = page.columns.iter().flat_map(|info| [Some(&*info.title), has_share(info).then_some("%")]).flatten();
    let mut table = Table::new(titles.map(|title| (title, Kind::Number)).chain([("Name", Kind::Name)]));
    for row in &page.rows {
        let mut cells = Vec::new();
        for (value, info) in row.cells.iter().map(number).zip(&page.columns) {
            cells.push(value.map(|value| amount(value, info.unit.unwrap_or(Unit::Real))).unwrap_or_default());
            let share = value.zip(info.whole).map(|(value, whole)| format!("{:.1}%", 100.0 * value / whole));
            cells.extend(has_share(info).then(|| share.unwrap_or_default()));
        }
        let words = [title_of(&row.row_key), row.row_key.detail.clone()].into_iter().filter(|word| !word.is_empty());
        cells.push(words.chain(tags_of(row).map(|tag| format!("({tag})"))).collect::<Vec<_>>().join("  "));
        table.rows.push(cells);
    }
    table
}

fn page_csv(page: &TablePage) -> String {
    let titles = page.columns.iter().map(|info| format!("{}{}", info.title, scale(info.unit).1));
    let values = |row: &TableRow| {
        let cells = row
            .cells
            .iter()
            .zip(&page.columns)
            .map(|(cell, info)| number(cell).map(|number| number * scale(info.unit).0).into());
        [title_of(&row.row_key), row.row_key.detail.clone()]
            .map(Value::from)
            .into_iter()
            .chain(cells)
            .collect::<Vec<_>>()
    };
    let titles: Vec<_> = ["Name".into(), "Detail".into()].into_iter().chain(titles).collect();
    csv(&titles, page.rows.iter().flat_map(values).collect())
}

pub async fn run(system: &impl System, args: TopArgs) -> Result<Status, Failure> {
    let trace = open(system, &args.files.own, &args.files.baseline).await?;
    let (mut query, format) = (trace.query(args.selection, args.all)?, Format::from(&args.format));
    query.by = args.by;
    let columns = [Column::Count, Column::SelfWeight(0), Column::Total(0)];
    let sorted = match args.sort {
        Sort::Count => columns[0],
        Sort::SelfWeight => columns[1],
        Sort::Total => columns[2],
    };
    let metric = trace.info.summary.metric(&query.metrics[0]).map_or(&*query.metrics[0], |metric| metric.title());
    let counted = if query.excluded == TimeKinds::NONE { "" } else { ", without idle time and waits" };
    let heading = format!("By {}, in {metric}{counted}", query.by);
    // One more, since one row may be the remainder.
    let (rows, order) = (0..args.limit.saturating_add(1), SortOrder::largest(sorted));
    let kind = TableKind::Table(String::new());
    let request = TableRequest { query, kind, columns: columns.into(), order, rows, selected_row: None };
    let mut page = trace.ask(request).await?.map_err(explain)?;
    let remainders = page.rows.extract_if(.., |row| row.is_remainder).count();
    page.rows.truncate(args.limit as usize);
    let left_out = u64::from(page.row_count) + page.omitted - (page.rows.len() + remainders) as u64;

    let text = match format {
        Format::Json => json(&table_json(&page, usize::MAX)),
        Format::Csv => page_csv(&page),
        Format::Text | Format::Markdown => {
            let mut document = Document::new(format);
            document.heading(&heading);
            if page.rows.is_empty() {
                document.paragraph("No events match.")
            } else {
                document.table(&table(&page))
            }
            document.finish()
        }
    };
    print(system, format, &text, rows_left_out(left_out))?;
    Ok(Status::Success)
}
