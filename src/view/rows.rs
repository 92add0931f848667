//! The words that name a row of a table. The screen, the CSV and the Markdown all take them from here.

use api::{
    query::RowKey,
    table::TableRow,
    units::{amount, count, exact_amount},
};

/// A name as a line of text can show it.
pub fn shown_name(name: &str) -> String {
    if name.trim().is_empty() { "(no name)".into() } else { name.into() }
}

/// Its name or, if it is a bucket of values, their range.
pub fn title_of(row_key: &RowKey) -> String {
    match row_key.amount {
        Some((value, unit, None)) => exact_amount(value, unit),
        Some((top, unit, Some(bottom))) => format!("{} to {}", amount(bottom, unit), amount(top, unit)),
        None => shown_name(&row_key.name),
    }
}

pub fn unfinished_tag(line: &TableRow) -> Option<String> {
    (line.unfinished > 0).then(|| format!("{} unfinished", count(line.unfinished.into())))
}

/// What follows its title.
pub fn tags_of(line: &TableRow) -> impl Iterator<Item = String> {
    line.diff_status.map(|diff_status| diff_status.word().into()).into_iter().chain(unfinished_tag(line))
}
